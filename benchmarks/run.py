"""Run the engine's benchmarks: all, or those named."""

from __future__ import annotations

import sys

from accuracy import equal_error
from flight import flight
from loops import loops
from passive import passive
from standing import driving, standing
from start_up import start_up
from stepping import stepping
from swing_up import swing_up
from trees import batches, one_after_another, one_call, rk4_steps, scaling

import rbsim

BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        one_after_another,
        batches,
        one_call,
        rk4_steps,
        equal_error,
        passive,
        standing,
        driving,
        stepping,
        scaling,
        loops,
        flight,
        swing_up,
        start_up,
    )
}

if __name__ == "__main__":
    if not BENCHMARKS.keys() >= set(sys.argv[1:]):
        sys.exit(f"Choose from: {', '.join(BENCHMARKS)}")
    for name in sys.argv[1:] or BENCHMARKS:
        rbsim.set_threads(1)
        BENCHMARKS[name]()
