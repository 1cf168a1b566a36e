"""The sweep from the leaves to the root in which rows are chosen and factorised.

A row enters at the first link that it acts on. Its wrenches then pass inwards, joint by joint, and each joint gives it
one number for each freedom. The rows that are under way make up the front. They act on a few live links, which have
just six motions each, so the front stays small however many rows there are and however deep the tree is.
"""

from __future__ import annotations

from ..algebra.spatial import Wrench
from ..dynamics.system import Link
from ..language import Record, Table, kernel, part, real

# Arithmetic operations in one unit of a run's budget.
OPERATIONS_PER_UNIT = 128


class Visit(Record):
    link: int
    entering: int  # the number of rows
    live: int  # links that rows still act on afterwards


class Sweep(Record):
    visits: Table[Visit]
    entering: Table[int]  # the rows, in that order
    slots: Table[int]  # by a link's first freedom: a number that no other live link has
    slot_count: int


class Front(Record):
    """Rows with their numbers, in matrices that are stored by columns of `height`."""

    height: int
    count: int
    members: Table[int]
    width: int
    entries: Table[float]  # a column for each freedom, or mix of freedoms
    spare: Table[float]  # six columns for each slot, and room for the entries
    pivots: Table[int]  # for each column of those
    is_pivot: Table[int]
    operations: int


@kernel
def slot_of(sweep: Sweep, link: Link) -> int:
    return sweep.slots[link.dofs[0].index]


@kernel
def column_of(front: Front, matrix: Table[float], column: int) -> Table[float]:
    return part(matrix, column * front.height, front.count)


@kernel
def subtract(total: Table[float], column: Table[float], factor: float) -> None:
    for place in range(len(total)):
        total[place] -= factor * column[place]


@kernel
def add_member(front: Front, index: int) -> int:
    """Add a row of zeros, and return its place."""
    place = front.count
    front.members[place], front.count = index, place + 1
    for column in range(front.width):
        front.entries[column * front.height + place] = 0.0
    return place


@kernel
def remove_member(front: Front, place: int) -> None:
    """The last row takes its place."""
    last = front.count = front.count - 1
    front.members[place] = front.members[last]
    for column in range(front.width):
        front.entries[column * front.height + place] = front.entries[column * front.height + last]


@kernel
def add_wrench(front: Front, matrix: Table[float], slot: int, place: int, wrench: Wrench) -> None:
    at, height, torque, force = 6 * slot * front.height + place, front.height, wrench.torque, wrench.force
    matrix[at] += real(torque.x)
    matrix[at + height] += real(torque.y)
    matrix[at + 2 * height] += real(torque.z)
    matrix[at + 3 * height] += real(force.x)
    matrix[at + 4 * height] += real(force.y)
    matrix[at + 5 * height] += real(force.z)


@kernel
def interpolate(front: Front, width: int) -> None:
    """Write all rows of `spare` as mixes of a few, by Gauss-Jordan elimination with partial pivoting.

    Each column is left with the share that its pivot has in every row. One with the pivot -1 is not needed.
    """
    for place in range(front.count):
        front.is_pivot[place] = 0
    for index in range(width):
        column, pivot, largest = column_of(front, front.spare, index), -1, 0.0
        for place in range(front.count):
            if abs(column[place]) > largest and not front.is_pivot[place]:
                pivot, largest = place, abs(column[place])
        # Rows have a size of about one. Smaller pivots would be harmless, but might underflow.
        front.pivots[index] = pivot if largest > 1e-30 else -1
        if front.pivots[index] < 0:
            continue
        front.is_pivot[pivot], scale = 1, 1 / column[pivot]
        for place in range(front.count):
            column[place] *= scale
        column[pivot] = 1.0
        for other in range(width):
            factor = front.spare[other * front.height + pivot]
            if other != index and factor != 0:
                subtract(column_of(front, front.spare, other), column, factor)
                front.operations += front.count + 8
    front.operations += 2 * width * (front.count + width)
