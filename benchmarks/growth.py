"""The time and memory of a large scene, beside the same with a tenth of its bodies."""

from __future__ import annotations

from functools import partial

from large_runs import parse_options, run_rbsim, warm_up
from large_scenes import SCENES
from timing import report_growth

import rbsim

if __name__ == "__main__":
    options = parse_options(__doc__)
    rbsim.set_threads(1)
    for name in options.scene or ("pile", "balls", "rope"):
        warm_up(name)
        small, large = SCENES[name](options.size / 10), SCENES[name](options.size)
        work = f"{name}, {len(small.things)} to {len(large.things)} bodies"
        report_growth(work, partial(run_rbsim, small), partial(run_rbsim, large))
