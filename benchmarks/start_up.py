"""The wait before a new process has its first result."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from functools import partial

from timing import best_times

FIRST_RESULT = "import rbsim; rbsim.simulate(rbsim.presets.gyroscope().compile())"


def start_up() -> None:
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "RBSIM_CACHE_DIR": cache}
        process = partial(subprocess.run, [sys.executable, "-c", FIRST_RESULT], env=environment, check=True)
        (cold,), (warm,) = best_times(process, rounds=1), best_times(process, rounds=3)
    print(f"{'New process to a gyroscope run':<34}empty cache {cold:.1f} s, warm cache {warm:.2f} s")
