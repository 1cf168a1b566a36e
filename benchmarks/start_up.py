"""The wait before a new process has its first result."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from functools import partial

from timing import best_times

FIRST_RESULT = "import rbsim; rbsim.simulate(rbsim.presets.{}().compile(), 1)"
# The most seconds from an empty cache, and from a warm one.
TARGETS = {"gyroscope": (10, 1.5), "box_stack": (45, 1.5)}


def start_up() -> None:
    for preset, targets in TARGETS.items():
        with tempfile.TemporaryDirectory() as cache:
            command, environment = (
                [sys.executable, "-c", FIRST_RESULT.format(preset)],
                # A warm start has Python's bytecode too, as an installed package does.
                {**os.environ, "RBSIM_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": ""},
            )
            process = partial(subprocess.run, command, env=environment, check=True)
            (cold,), (warm,) = best_times(process, rounds=1), best_times(process, rounds=3)
        verdict = (
            "" if cold < targets[0] and warm < targets[1] else f"  MISSES {targets[0]} s or {targets[1]} s"
        )
        print(f"{f'New process to {preset}':<34}empty cache {cold:.1f} s, warm cache {warm:.2f} s{verdict}")
