"""Choosing independent equalities, by Gaussian elimination on the Jacobian in one sweep.

It sees the geometry alone, so that masses have no say in what is redundant. A freedom's column picks the row that is
largest in it. If that row is far larger elsewhere, the column waits, since a weak pivot would magnify the round-off of
single-precision input into a constraint.
"""

from __future__ import annotations

from ..algebra.spatial import Wrench, power, wrench_from
from ..algebra.vectors import Vec3
from ..dynamics.system import Link, System
from ..language import Record, Table, kernel, part, real, routine
from .fronts import (
    Front,
    Sweep,
    add_member,
    add_wrench,
    column_of,
    interpolate,
    remove_member,
    slot_of,
    subtract,
)
from .rows import Row
from .terms import Term, row_terms

# A row with less than this left of it adds nothing. Single-precision input is well below.
REDUNDANT = 1e-5
# Of the largest number in its row: a pivot that is taken at once.
STRONG = 0.3
MOST_WAITING = 12


class Choice(Record):
    system: System
    rows: Table[Row]
    sweep: Sweep
    front: Front
    wrenches: Table[float]  # the front's six columns for each slot, with forces times `size`
    largest: Table[float]  # in each of its rows
    room: Table[Term]
    size: float  # a typical length
    dof_units: Table[float]  # a typical move of each freedom

    rank: int
    weakest: int  # the chosen row of which least was left, and how much
    strength: float


@kernel
def wrench_column(choice: Choice, column: int) -> Table[float]:
    return column_of(choice.front, choice.wrenches, column)


@kernel
def add_load(choice: Choice, link: Link, place: int, wrench: Wrench) -> None:
    scaled = Wrench(wrench.torque, wrench.force * choice.size)
    add_wrench(choice.front, choice.wrenches, slot_of(choice.sweep, link), place, scaled)


@kernel
def enter(choice: Choice, index: int) -> None:
    row, place = choice.rows[index], add_member(choice.front, index)
    for column in range(6 * choice.sweep.slot_count):
        wrench_column(choice, column)[place] = 0.0
    for term in row_terms(row, choice.room):
        add_load(choice, term.link, place, term.loads.x * (1 / row.unit))


@kernel
def leave(choice: Choice, place: int) -> None:
    last = choice.front.count - 1
    for column in range(6 * choice.sweep.slot_count):
        wrench_column(choice, column)[place] = wrench_column(choice, column)[last]
    remove_member(choice.front, place)


@kernel
def take_vector(choice: Choice, first: int, place: int) -> Vec3:
    numbers, height = choice.wrenches, choice.front.height
    at = first * height + place
    x, y, z = numbers[at], numbers[at + height], numbers[at + 2 * height]
    numbers[at] = numbers[at + height] = numbers[at + 2 * height] = 0.0
    return Vec3(x, y, z)


@kernel
def pass_joint(choice: Choice, link: Link) -> None:
    front, first = choice.front, 6 * slot_of(choice.sweep, link)
    for place in range(front.count):
        wrench = Wrench(
            take_vector(choice, first, place), take_vector(choice, first + 3, place) / choice.size
        )
        at = front.width * front.height + place
        for dof in link.dofs:
            front.entries[at] = (
                0.0 if dof.driven else real(power(dof.axis, wrench)) * choice.dof_units[dof.index]
            )
            at += front.height
        if len(link.parent.dofs):
            add_load(choice, link.parent, place, wrench_from(wrench, link.offset))
    front.width += len(link.dofs)


@kernel
def any_column(choice: Choice, column: int) -> Table[float]:
    """The wrenches' columns, and then the freedoms'."""
    beyond = column - 6 * choice.sweep.slot_count
    return (
        wrench_column(choice, column) if beyond < 0 else column_of(choice.front, choice.front.entries, beyond)
    )


@kernel
def drop_spent_rows(choice: Choice) -> None:
    front, largest = choice.front, choice.largest
    for place in range(front.count):
        largest[place] = 0.0
    for index in range(6 * choice.sweep.slot_count + front.width):
        column = any_column(choice, index)
        for place in range(front.count):
            largest[place] = max(largest[place], abs(column[place]))
    front.operations += 3 * (6 * choice.sweep.slot_count + front.width) * (front.count + 4)
    for place in range(front.count - 1, -1, -1):
        if not largest[place] > REDUNDANT:
            largest[place] = largest[front.count - 1]
            leave(choice, place)


@kernel
def drop_column(front: Front, index: int) -> None:
    front.width -= 1
    column, last = column_of(front, front.entries, index), column_of(front, front.entries, front.width)
    for place in range(front.count):
        column[place] = last[place]


@kernel
def largest_in(column: Table[float]) -> tuple[int, float]:
    best, largest = 0, 0.0
    for place in range(len(column)):
        if abs(column[place]) > largest:
            best, largest = place, abs(column[place])
    return best, largest


@kernel
def next_pivot(choice: Choice) -> int:
    """The column to eliminate, or -1 if all are to wait."""
    front, best, best_share, best_size = choice.front, -1, 0.0, 0.0
    for index in range(front.width - 1, -1, -1):
        if not largest_in(column_of(front, front.entries, index))[1] > REDUNDANT:
            drop_column(front, index)
    for index in range(front.width):
        place, size = largest_in(column_of(front, front.entries, index))
        share = size / choice.largest[place]
        if share > best_share or (share == best_share and size > best_size):
            best, best_share, best_size = index, share, size
    return best if best_share >= STRONG or front.width > MOST_WAITING else -1


@kernel
def eliminate(choice: Choice, index: int) -> None:
    front, first = choice.front, 6 * choice.sweep.slot_count
    column = column_of(front, front.entries, index)
    place, size = largest_in(column)
    choice.rows[front.members[place]].active, choice.rank = True, choice.rank + 1
    if choice.rank == 1 or size < choice.strength:
        choice.weakest, choice.strength = front.members[place], size
    for other in range(first + front.width):
        target = any_column(choice, other)
        if other != first + index and target[place] != 0:
            subtract(target, column, target[place] / column[place])
    drop_column(front, index)
    leave(choice, place)


@kernel
def drop_surplus_rows(choice: Choice) -> None:
    """Of more rows than the front has columns in use, keep those that the others are mixes of."""
    front, width = choice.front, 6 * choice.sweep.slot_count + choice.front.width
    for index in range(width):
        column, copied = any_column(choice, index), column_of(front, front.spare, index)
        for place in range(front.count):
            copied[place] = column[place]
    interpolate(front, width)
    for place in range(front.count - 1, -1, -1):
        if not front.is_pivot[place]:
            leave(choice, place)


@routine
def choose_rows(choice: Choice) -> None:
    """Make the independent ones of the measured rows active, and no others."""
    front, first = choice.front, 0
    for row in choice.rows:
        row.active = False
    choice.rank = front.count = front.width = 0
    for visit in choice.sweep.visits:
        for index in part(choice.sweep.entering, first, visit.entering):
            if index < len(choice.rows):
                enter(choice, index)
        first += visit.entering
        if not front.count:
            front.width = 0
            continue
        pass_joint(choice, choice.system.links[visit.link])
        while True:
            drop_spent_rows(choice)
            column = next_pivot(choice)
            if column < 0:
                break
            eliminate(choice, column)
        if front.count > 6 * visit.live + front.width:
            drop_surplus_rows(choice)
