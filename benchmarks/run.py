"""Run the engine's benchmarks: all, or those named."""

from __future__ import annotations

import sys

from flight import flight
from start_up import start_up
from trees import dynamics, rk4_steps, scaling

BENCHMARKS = {benchmark.__name__: benchmark for benchmark in (dynamics, rk4_steps, scaling, flight, start_up)}

if __name__ == "__main__":
    if not BENCHMARKS.keys() >= set(sys.argv[1:]):
        sys.exit(f"Choose from: {', '.join(BENCHMARKS)}")
    for name in sys.argv[1:] or BENCHMARKS:
        BENCHMARKS[name]()
