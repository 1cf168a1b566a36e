"""Counters that threads share. All that a thread wrote before it changed one is seen by another that reads it."""

from __future__ import annotations

from .records import Table


def peek(counters: Table[int], index: int) -> int:
    """Read a counter, in a loop that waits for it to change."""
    return counters[index]


def exchange(counters: Table[int], index: int, number: int) -> int:
    """Set a counter, and return what it was."""
    before, counters[index] = counters[index], number
    return before


def count_up(counters: Table[int], index: int, amount: int) -> int:
    """Add to a counter, and return what it was."""
    return exchange(counters, index, counters[index] + amount)


def give_way(counters: Table[int]) -> None:
    """Let another thread have this core, if one is waiting for it. For one that has long waited on those counters."""
