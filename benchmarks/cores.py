"""One large heap on two cores, beside what the second core gains for two separate runs. Times are on the clock."""

from __future__ import annotations

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from threading import Barrier

import numpy as np
from large_runs import parse_options, run_rbsim, warm_up
from large_scenes import SCENES

import rbsim

LEAST_SHARE_OF_GAIN, LEAST_GAIN_OF_A_FREE_CORE = 0.8, 1.2


def timed_run(name: str, size: float, threads: int, start: Barrier | None = None) -> tuple[float, np.ndarray]:
    rbsim.set_threads(threads)
    warm_up(name)
    scene = SCENES[name](size)
    if start:
        start.wait()
    began = time.perf_counter()
    positions = run_rbsim(scene).positions
    return time.perf_counter() - began, positions


def two_at_once(name: str, size: float) -> float:
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(2, context) as pool:
        start = manager.Barrier(2)
        runs = [pool.submit(timed_run, name, size, 1, start) for _ in range(2)]
        return max(run.result()[0] for run in runs)


def compare(name: str, size: float) -> None:
    (alone, positions), (shared, shared_positions) = (timed_run(name, size, threads) for threads in (1, 2))
    if not np.array_equal(positions, shared_positions):
        raise SystemExit(f"{name}: two threads give other bits than one.")
    gain, most = alone / shared, 2 * alone / two_at_once(name, size)
    verdict = "" if gain >= LEAST_SHARE_OF_GAIN * most else f"  MISSES {LEAST_SHARE_OF_GAIN:.0%}"
    if most < LEAST_GAIN_OF_A_FREE_CORE:
        verdict = "  THE SECOND CORE WAS NOT FREE"
    print(
        f"{name:<10}{alone:.2f} s on one core, {shared:.2f} s on two: {gain:.2f}x as fast. "
        f"Two separate runs gain {most:.2f}x, so that is {gain / most:.0%}{verdict}",
        flush=True,
    )


if __name__ == "__main__":
    options = parse_options(__doc__)
    for chosen in options.scene or ["pile"]:
        compare(chosen, options.size)
