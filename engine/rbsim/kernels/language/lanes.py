"""Records that hold sixteen items side by side, so that one instruction works on all of them.

But for `highest`, these are for runs on plain floats, and exist only in compiled code.
"""

from __future__ import annotations

from typing import Any, TypeVar

from .records import Abreast, Table
from .values import Scalar

Row = TypeVar("Row", bound=Abreast)
Six = tuple[Scalar, Scalar, Scalar, Scalar, Scalar, Scalar]


def lane_of(record: Row, lane: int) -> Row:
    """One of its items, whose fields are plain floats."""
    raise NotImplementedError("Only compiled code has lanes")


def load_lanes(record: Abreast, table: Table[Any], rows: Table[int]) -> None:
    """Fill each lane from one row of a table, whose records start with the same fields."""
    raise NotImplementedError("Only compiled code has lanes")


def gather(numbers: Table[Scalar], places: Table[int]) -> Six:
    """The six numbers from each place on, a place to a lane. Each is followed by two that are unused."""
    raise NotImplementedError("Only compiled code has lanes")


def scatter(numbers: Table[Scalar], places: Table[int], six: Six) -> None:
    """Add to the numbers that `gather` reads."""
    raise NotImplementedError("Only compiled code has lanes")


def highest(points: Table[float], x: float, y: float, z: float) -> int:
    """Which of some points, three numbers each, lies farthest along a direction. Any run may use this."""
    return int((points.lanes.reshape(-1, 3) @ (x, y, z)).argmax())
