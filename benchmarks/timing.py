"""Timing rivals side by side, and printing the ratios."""

from __future__ import annotations

import os
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

ROUNDS, MOST_GROWTH = 15, 13


def best_times(
    *rivals: Callable[[], object], rounds: int = ROUNDS, clock: Callable[[], float] = time.perf_counter
) -> list[float]:
    """The least time of each, in seconds. They take turns, so that a busy moment hits them alike."""
    best = [np.inf] * len(rivals)
    for _ in range(rounds):
        for index, rival in enumerate(rivals):
            start = clock()
            rival()
            best[index] = min(best[index], clock() - start)
    return best


def restart_on_one_core() -> None:
    """On several cores Blender often lets go of a keyed body a frame late, and without its speed."""
    if hasattr(os, "sched_getaffinity") and len(cores := os.sched_getaffinity(0)) > 1:
        os.sched_setaffinity(0, {min(cores)})
        sys.exit(subprocess.call([sys.executable, *sys.argv]))


def check_agreement(work: str, ours: ArrayLike, theirs: ArrayLike, tolerance: float) -> None:
    error = np.abs(np.subtract(ours, theirs)).max() / np.abs(theirs).max()
    if not error <= tolerance:
        raise SystemExit(f"{work}: the answers differ by {error:.1e}, so their times cannot be compared.")


def report(work: str, ours: float, peer: str, theirs: float, target: float) -> None:
    verdict = "" if theirs / ours >= target else f"  MISSES {target:.3g}x"
    times = f"rbsim {ours * 1e6:9.2f} us   {peer:<10}{theirs * 1e6:11.2f} us"
    print(f"{work:<34}{times} {theirs / ours:7.2f}x{verdict}", flush=True)


def _peak_bytes(work: Callable[[], object]) -> int:
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def report_growth(work: str, small: Callable[[], object], large: Callable[[], object]) -> None:
    """For ten times the work."""
    short, long = best_times(small, large, rounds=3)
    times, memory = long / short, _peak_bytes(large) / _peak_bytes(small)
    verdict = "" if max(times, memory) <= MOST_GROWTH else f"  MISSES {MOST_GROWTH}x"
    print(f"{work:<34}{times:.1f}x the time ({long:.2f} s), {memory:.1f}x the memory{verdict}", flush=True)
