"""The times of a log's rows, with every digit of their stamps."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from ....errors import ModelError
from ....spec.checks import Array
from .cells import Rows, is_number, not_a_number, plain
from .columns import JOINT_KINDS, NANOSECONDS, SECONDS, Column, JointNames, is_unit

# No log is this many seconds long, and no date is this many seconds after 1970.
_TOO_MANY_SECONDS = 10**11
# The dates from 2001 on, in nanoseconds.
_DATE_IN_NANOSECONDS = 10**18


def times_of(rows: Rows, columns: Sequence[Column], names: JointNames, is_from_ros: bool) -> Array:
    """Each row's time in seconds. Stamps from ROS, and any with more digits than a float has, count from the first."""
    titles = [column.title for column in columns if column.kind in JOINT_KINDS]
    stamps = [
        it for it in columns if it.kind == "stamp" and all(title.startswith(it.topic) for title in titles)
    ]
    clocks = [column for column in columns if column.kind == "time"]
    # A stamp says when a joint was measured, and the other clock when that arrived. Not every node sets its stamps.
    seconds = _seconds(rows, stamps, names) if stamps else []
    if clocks and not any(seconds):
        seconds = _seconds(rows, clocks, names)
    if not seconds:
        raise ModelError("its stamps belong to another topic than its joints. Export its times too.")
    is_date = abs(seconds[0]) > 10**8
    if is_from_ros or (is_date and any(Decimal(repr(float(each))) != each for each in seconds)):
        first = min(seconds)
        seconds = [each - first for each in seconds]
    return np.array(seconds, dtype=float)


def _decimals(rows: Rows, column: Column) -> list[Decimal]:
    for line, cells in rows.items():
        if not is_number(cells[column.place]):
            raise not_a_number(cells[column.place], line, column.title)
    return [Decimal(plain(cells[column.place])) for cells in rows.values()]


def _seconds(rows: Rows, columns: Sequence[Column], names: JointNames) -> list[Decimal]:
    """The times in one column, or in a pair with whole seconds and the nanoseconds that are left."""
    whole, parts = ([it for it in columns if it.unit in units] for units in (SECONDS, NANOSECONDS))
    if len(whole) == len(parts) == 1:
        pairs = list(zip(_decimals(rows, whole[0]), _decimals(rows, parts[0]), strict=True))
        if all(seconds == int(seconds) and 0 <= rest < 10**9 for seconds, rest in pairs):
            return [seconds + rest / 10**9 for seconds, rest in pairs]
    # Beside a column of times, one that is just called "sec" is a part of a date.
    column, *others = [it for it in columns if not is_unit(it.title.casefold())] or columns
    if others:
        raise ModelError(f"columns {column.title!r} and {others[0].title!r} hold the same time. Delete one.")
    numbers, factor = _decimals(rows, column), Decimal(str(names.factor(column)))
    if not column.unit and numbers[0] >= _DATE_IN_NANOSECONDS:
        factor = Decimal("1e-9")
    elif not column.unit and numbers[0] >= _TOO_MANY_SECONDS:
        raise ModelError(
            f"column {column.title!r} starts at {numbers[0]}, which cannot be seconds. "
            f"Give its unit, as in '{column.title} [ms]'."
        )
    return [number * factor for number in numbers]
