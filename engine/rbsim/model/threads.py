"""The threads that batches and islands share. Compiled code lets go of the GIL, so they really run side by side."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from ..spec import checks

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 1024
_chosen: int | None = None
_pools: dict[int, ThreadPoolExecutor] = {}  # by process, since a fork has none of the threads
_local = threading.local()


def set_threads(count: int | None) -> None:
    """How many cores batches and separate mechanisms may use. None, the default, is all. Results stay the same."""
    global _chosen
    _chosen = None if count is None else checks.count("threads", count, _MOST_THREADS)


def thread_count() -> int:
    """How many threads to use. It is one within a job, which has a core to itself already."""
    if getattr(_local, "is_busy", False):
        return 1
    return _chosen or (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )


def parallel_map(job: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Run a job on each item in threads, and return the results in order.

    The calling thread works too, and all stop soon after one raises.
    """
    helpers = min(thread_count(), len(items)) - 1
    if helpers < 1:
        return [job(item) for item in items]
    results: dict[int, Result] = {}
    waiting = list(reversed(range(len(items))))

    def work() -> None:
        _local.is_busy = True
        try:
            for index in iter(lambda: _next_of(waiting), None):
                results[index] = job(items[index])
        finally:
            _local.is_busy = False
            waiting.clear()

    if os.getpid() not in _pools:
        _pools[os.getpid()] = ThreadPoolExecutor(_MOST_THREADS, "rbsim")
    futures = [_pools[os.getpid()].submit(work) for _ in range(helpers)]
    try:
        work()
    finally:
        wait(futures)
    for future in futures:
        future.result()
    return [results[index] for index in range(len(items))]


def _next_of(waiting: list[int]) -> int | None:
    try:
        return waiting.pop()
    except IndexError:
        return None
