"""What the rows of a constraint do to the links: the one form in which every solver gets its Jacobians."""

from __future__ import annotations

from ..algebra.spatial import NO_WRENCH, Motion, Wrench, power, wrench_from
from ..algebra.vectors import Mat3, Vec3, dot
from ..dynamics.system import Link
from ..language import Record, Scalar, Table, formula, kernel, part, value
from .rows import JOINTS, TENDON, Row

# A coupling acts across two joints, and a tendon on as many links.
MOST_TERMS = 4


@value
class Wrenches:
    """What a unit impulse in each of three rows applies."""

    x: Wrench
    y: Wrench
    z: Wrench

    def __mul__(self, impulse: Vec3) -> Wrench:
        return self.x * impulse.x + self.y * impulse.y + self.z * impulse.z


class Term(Record):
    link: Link
    loads: Wrenches  # about its origin


@formula
def rates_of(motion: Motion, loads: Wrenches) -> Vec3:
    return Vec3(power(motion, loads.x), power(motion, loads.y), power(motion, loads.z))


@formula
def mixed(loads: Wrenches, impulses: Mat3) -> Wrenches:
    return Wrenches(loads * impulses.x, loads * impulses.y, loads * impulses.z)


@kernel
def add_term(terms: Table[Term], count: int, link: Link, loads: Wrenches) -> int:
    """Returns the new count. The world gets no term."""
    if not len(link.dofs):
        return count
    terms[count].link, terms[count].loads = link, loads
    return count + 1


@kernel
def add_to_term(terms: Table[Term], count: int, link: Link, wrench: Wrench) -> int:
    """As `add_term` for one row, but a link that has a term keeps that one."""
    for term in part(terms, 0, count):
        if term.link is link:
            term.loads = Wrenches(term.loads.x + wrench, NO_WRENCH, NO_WRENCH)
            return count
    return add_term(terms, count, link, Wrenches(wrench, NO_WRENCH, NO_WRENCH))


@kernel
def add_joint_terms(terms: Table[Term], count: int, link: Link, effort: Scalar) -> int:
    """An effort in a joint of one freedom, as a wrench on its link and the opposite on its parent."""
    axis = link.dofs[0].axis
    if link.dofs[0].driven or link.dofs[0].is_locked or not abs(effort) > 0:
        return count
    wrench = Wrench(axis.angular, axis.linear) * (
        effort / (dot(axis.angular, axis.angular) + dot(axis.linear, axis.linear))
    )
    count = add_to_term(terms, count, link, wrench)
    reaction = wrench_from(wrench, link.offset) * -1.0
    return add_to_term(terms, count, link.parent, reaction)


@kernel
def row_terms(row: Row, room: Table[Term]) -> Table[Term]:
    """The terms of a row that has been measured, written at the start of `room`."""
    here, there = row.body.link, row.other.link
    if row.kind == JOINTS:
        count = add_joint_terms(room, add_joint_terms(room, 0, here, row.factor), there, row.other_factor)
    elif row.kind == TENDON:
        count = 0
        for share in row.shares:
            count = add_joint_terms(room, count, share.link, share.ratio)
    else:
        count = add_term(room, 0, here, Wrenches(row.wrench, NO_WRENCH, NO_WRENCH))
        count = add_term(room, count, there, Wrenches(row.other_wrench, NO_WRENCH, NO_WRENCH))
    return part(room, 0, count)
