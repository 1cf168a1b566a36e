"""Factorising J M^-1 J' for the free rows in one sweep, without forming it.

The articulated-body factorisation is M = L D L'. In the coordinates x = sqrt(D) L' dv the mass matrix is the identity,
and a row's vector is b = L^-1 J' / sqrt(D). The vectors are made orthogonal by reflections, which keeps the digits
that their products would lose near a singular pose.

A row is complete when no wrench is left of it: either they have reached the world, or the front has more rows than its
live links have motions, and others are subtracted to cancel them. The factor is the list of all such subtractions. It
has no derivatives; the solver's refinement supplies those.
"""

from __future__ import annotations

import math

from ..algebra.spatial import Wrench, power, wrench_from
from ..dynamics.system import Link, System
from ..language import Record, Scalar, Table, kernel, part, real, routine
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
from .terms import MOST_TERMS

# Of a row's vector: what round-off may leave of one that depends on the others.
DEPENDENT = 1e-14
# Of a bounded row's vector: a freedom of its own, in the factor alone. It makes redundant rows harmless.
RIDGE = 1e-7
# The rows and columns that a front may have beyond its need. Shrinking it less often spreads the cost.
SPARE_ROWS, SPARE_COLUMNS = 8, 18


class Load(Record):
    link: Link
    wrench: Wrench


class Equation(Record):
    """A row as the solver sees it, divided by its unit."""

    is_free: bool  # its residual is to be cancelled, since no bound holds its multiplier
    is_bounded: bool
    is_released: bool  # it was held until the last release
    loads: int  # how many it has, and how many of them are under way
    passing: int
    whole: float  # the square of its vector
    compliance: float  # the square of what is left of that; zero if it depends on the others
    ridge: float
    noise: float  # the round-off in its residual
    step: Scalar  # in its multiplier


class Subtraction(Record):
    target: int
    source: int
    factor: float


class Factor(Record):
    system: System
    sweep: Sweep
    front: Front
    equations: Table[Equation]
    loads: Table[Load]  # `MOST_TERMS` for each
    wrenches: Table[Wrench]  # the solver's, which are zero between uses
    passing: Table[Load]
    products: Table[float]  # one for each row of the front
    subtractions: Table[Subtraction]
    used: int


@kernel
def loads_of(factor: Factor, index: int) -> Table[Load]:
    return part(factor.loads, MOST_TERMS * index, factor.equations[index].loads)


@kernel
def passing_of(factor: Factor, index: int) -> Table[Load]:
    return part(factor.passing, MOST_TERMS * index, factor.equations[index].passing)


@kernel
def add_passing(factor: Factor, index: int, link: Link, wrench: Wrench) -> None:
    for load in passing_of(factor, index):
        if load.link is link:
            load.wrench += wrench
            return
    load = factor.passing[MOST_TERMS * index + factor.equations[index].passing]
    load.link, load.wrench = link, wrench
    factor.equations[index].passing += 1


@kernel
def enter(factor: Factor, index: int) -> None:
    add_member(factor.front, index)
    factor.equations[index].passing, factor.equations[index].whole = 0, 0.0
    for load in loads_of(factor, index):
        add_passing(factor, index, load.link, load.wrench)


@kernel
def pass_joint(factor: Factor, link: Link) -> None:
    front, first = factor.front, factor.front.width * factor.front.height
    for place in range(front.count):
        index = front.members[place]
        for at in range(len(link.dofs)):
            front.entries[first + at * front.height + place] = 0.0
        equation, loads = factor.equations[index], passing_of(factor, index)
        for load in loads:
            if load.link is not link:
                continue
            wrench, at, last = load.wrench, first + place, loads[len(loads) - 1]
            for dof in reversed(link.dofs):
                felt = power(dof.axis, wrench)
                entry = front.entries[at] = real(felt) * math.sqrt(real(dof.mobility))
                wrench, at = wrench - dof.share * felt, at + front.height
                equation.whole += entry * entry
            load.link, load.wrench, equation.passing = last.link, last.wrench, equation.passing - 1
            if len(link.parent.dofs):
                add_passing(factor, index, link.parent, wrench_from(wrench, link.offset))
            break
    front.width += len(link.dofs)
    front.operations += 40 * front.count


@kernel
def add_ridge(factor: Factor, place: int) -> None:
    front, equation = factor.front, factor.equations[factor.front.members[place]]
    column, front.width = column_of(front, front.entries, front.width), front.width + 1
    for other in range(front.count):
        column[other] = 0.0
    column[place] = equation.ridge = RIDGE * math.sqrt(equation.whole)


@kernel
def note_subtraction(factor: Factor, target: int, source: int, share: float) -> None:
    entry, members = factor.subtractions[factor.used], factor.front.members
    entry.target, entry.source, entry.factor = members[target], members[source], share
    factor.used += 1


@kernel
def cancel_wrenches(factor: Factor) -> None:
    """Complete as many rows as can be, by subtracting the others."""
    front, width = factor.front, 6 * factor.sweep.slot_count
    for column in range(width):
        for place in range(front.count):
            front.spare[column * front.height + place] = 0.0
    for place in range(front.count):
        for load in passing_of(factor, front.members[place]):
            add_wrench(front, front.spare, slot_of(factor.sweep, load.link), place, load.wrench)
    interpolate(front, width)
    for place in range(front.count):
        if front.is_pivot[place]:
            continue
        equation = factor.equations[front.members[place]]
        equation.passing = 0
        for column in range(width):
            pivot, share = front.pivots[column], front.spare[column * front.height + place]
            if pivot >= 0 and share != 0:
                note_subtraction(factor, place, pivot, share)
                equation.whole += share * share * factor.equations[front.members[pivot]].whole
                for at in range(0, front.width * front.height, front.height):
                    front.entries[at + place] -= share * front.entries[at + pivot]
                front.operations += 2 * front.width


@kernel
def reflect(factor: Factor, place: int, first: int, stop: int, onto: int) -> float:
    """Mix the columns from `first` to `stop` so that a row is zero in all but one. Returns its entry there."""
    front, square = factor.front, 0.0
    entries, height, products = front.entries, front.height, part(factor.products, 0, front.count)
    for at in range(front.count):
        products[at] = 0.0
    for column in range(first, stop):
        entry = entries[column * height + place]
        if entry != 0:
            square += entry * entry
            subtract(products, column_of(front, entries, column), -entry)
            front.operations += 2 * front.count + 16
    if not square > 1e-280:
        return 0.0
    kept = column_of(front, entries, onto)
    size = -math.copysign(math.sqrt(square), kept[place])
    subtract(products, kept, size)
    scale = 1 / (square - size * kept[place])
    for column in range(first, stop):
        entry = entries[column * height + place] - (size if column == onto else 0.0)
        if entry != 0:
            subtract(column_of(front, entries, column), products, entry * scale)
            entries[column * height + place] = 0.0
    kept[place] = size
    return size


@kernel
def finish_row(factor: Factor, place: int) -> None:
    """Take a complete row's direction out of the others, and it out of the front."""
    front = factor.front
    equation, size = (
        factor.equations[front.members[place]],
        reflect(factor, place, 0, front.width, front.width - 1),
    )
    if size * size <= DEPENDENT * DEPENDENT * equation.whole:
        equation.compliance = 0.0
    else:
        equation.compliance, front.width = size * size, front.width - 1
        column = column_of(front, front.entries, front.width)
        for other in range(front.count):
            if other != place and column[other] != 0:
                note_subtraction(factor, other, place, column[other] / size)
    remove_member(front, place)


@routine
def factorize_rows(factor: Factor) -> None:
    front, first = factor.front, 0
    factor.used = front.count = front.width = 0
    for visit in factor.sweep.visits:
        known = front.count
        for index in part(factor.sweep.entering, first, visit.entering):
            if factor.equations[index].is_free:
                enter(factor, index)
        first += visit.entering
        if not front.count:
            continue
        pass_joint(factor, factor.system.links[visit.link])
        for place in range(known, front.count):
            if factor.equations[front.members[place]].is_bounded:
                add_ridge(factor, place)
        under_way = 0
        for index in part(front.members, 0, front.count):
            under_way += factor.equations[index].passing > 0
        if under_way > 6 * visit.live + SPARE_ROWS:
            cancel_wrenches(factor)
        for place in range(front.count - 1, -1, -1):
            if not factor.equations[front.members[place]].passing:
                finish_row(factor, place)
        # So many vectors need no more columns than that.
        if front.width > 2 * front.count + SPARE_COLUMNS or not front.count:
            for place in range(front.count):
                reflect(factor, place, place, front.width, place)
            front.width = front.count


@kernel
def substitute_forwards(factor: Factor) -> None:
    """From each free row's residual, in its `step`, to that of its orthogonal part."""
    for entry in part(factor.subtractions, 0, factor.used):
        factor.equations[entry.target].step -= entry.factor * factor.equations[entry.source].step


@kernel
def substitute_backwards(factor: Factor) -> None:
    """From the multipliers of the orthogonal parts to those of the rows."""
    for entry in reversed(part(factor.subtractions, 0, factor.used)):
        factor.equations[entry.source].step -= entry.factor * factor.equations[entry.target].step
    factor.front.operations += 8 * factor.used
