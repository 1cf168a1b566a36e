"""The cost of a step of mechanisms with many loops, gears or limits. The scenes are those of the tests."""

from __future__ import annotations

import math
import sys
import time
from functools import partial
from pathlib import Path

import rbsim

STEP, STEPS, ROUNDS = 1e-3, 20, 5
COUNTS = (10, 100, 1000)


def _step_time(model: rbsim.Model) -> float:
    simulation = rbsim.Simulation(model, STEPS * STEP, fps=1 / (STEPS * STEP), integrator="rk4", step=STEP)
    start = time.perf_counter()
    simulation.advance(math.inf)
    return (time.perf_counter() - start) / STEPS


def loops() -> None:
    sys.path.append(str(Path(__file__).parents[1] / "tests/engine"))
    import mechanisms

    builders = {name: getattr(mechanisms, name) for name in ("gears", "ladder", "four_bars", "net")}
    builders["limits"] = partial(mechanisms.stiff_chain, limits=(-0.1, 0))
    for name, build in builders.items():
        models = (build(count).compile() for count in COUNTS)
        times = ", ".join(f"{min(_step_time(model) for _ in range(ROUNDS)) * 1e3:.2g}" for model in models)
        print(f"{f'RK4 step, {name}':<34}{times} ms for {COUNTS}", flush=True)
