"""Solving (M + J' G J) dv = J' r for links that constraints tie together, in time that goes with their couplings.

It is the articulated-body algorithm with neighbours. Each link has an inertia H, and a coupling with each later
neighbour. Letting loose a freedom with axis S gives each of them u = H S / sqrt(S' H S), and takes u u' from what is
left. The link then passes its inertia and its couplings to its parent. For free bodies that is a sparse Cholesky
factorisation.
"""

from __future__ import annotations

from ..algebra.spatial import (
    NO_WRENCH,
    STILL,
    Articulated,
    Motion,
    Wrench,
    articulated,
    articulated_from,
    minus_outer,
    motion_at,
    power,
    wrench_from,
)
from ..algebra.vectors import Mat3, Vec3, symmetric, transpose
from ..dynamics.system import Dof, Link
from ..language import Scalar, Table, formula, inlined, kernel, larger, part, routine, sqrt, value
from .ordering import Elimination, Node, cost_of, neighbours_of
from .terms import Wrenches


@value
class Coupling:
    """The wrench on a later link for each unit of an earlier one's motion."""

    angular: Wrenches
    linear: Wrenches

    def __add__(self, other: Coupling) -> Coupling:
        return _coupling([a + b for a, b in zip(_columns(self), _columns(other), strict=True)])

    def __mul__(self, motion: Motion) -> Wrench:
        return self.angular * motion.angular + self.linear * motion.linear


def _columns(coupling: Coupling) -> list[Wrench]:
    return [wrench for half in (coupling.angular, coupling.linear) for wrench in (half.x, half.y, half.z)]


def _coupling(columns: list[Wrench]) -> Coupling:
    return Coupling(Wrenches(*columns[:3]), Wrenches(*columns[3:]))


def _numbers(wrench: Wrench) -> list[Scalar]:
    return [number for half in (wrench.torque, wrench.force) for number in (half.x, half.y, half.z)]


@formula
def _outer(earlier: Wrench, later: Wrench) -> Coupling:
    return _coupling([later * number for number in _numbers(earlier)])


@formula
def _products(earlier: Wrenches, later: Wrenches) -> Coupling:
    return _outer(earlier.x, later.x) + _outer(earlier.y, later.y) + _outer(earlier.z, later.z)


@formula
def _reversed(coupling: Coupling) -> Coupling:
    rows = zip(*map(_numbers, _columns(coupling)), strict=True)
    return _coupling([Wrench(Vec3(*row[:3]), Vec3(*row[3:])) for row in rows])


@formula
def _on_parent(coupling: Coupling, offset: Vec3) -> Coupling:
    """For the wrench on a link, that on its parent."""
    return _coupling([wrench_from(column, offset) for column in _columns(coupling)])


@formula
def _both_ways(coupling: Coupling) -> Articulated:
    """What the coupling of two links adds to the inertia of one that stands for both."""
    both = coupling + _reversed(coupling)
    turning, sliding = both.angular, both.linear
    return Articulated(
        symmetric(Mat3(turning.x.torque, turning.y.torque, turning.z.torque)),
        transpose(Mat3(turning.x.force, turning.y.force, turning.z.force)),
        symmetric(Mat3(sliding.x.force, sliding.y.force, sliding.z.force)),
    )


@formula
def _plus_squares(inertia: Articulated, loads: Wrenches) -> Articulated:
    for load in loads.x, loads.y, loads.z:
        inertia = minus_outer(inertia, load, load * -1.0)
    return inertia


@inlined
def slot_at(elimination: Elimination, index: int) -> Table[Wrench]:
    """Where a coupling is kept. Once its earlier link is eliminated, it holds u for each freedom."""
    return part(elimination.couplings, 6 * index, 6)


@inlined
def read(slot: Table[Wrench]) -> Coupling:
    return Coupling(Wrenches(slot[0], slot[1], slot[2]), Wrenches(slot[3], slot[4], slot[5]))


@inlined
def write(slot: Table[Wrench], coupling: Coupling) -> None:
    slot[0], slot[1], slot[2] = coupling.angular.x, coupling.angular.y, coupling.angular.z
    slot[3], slot[4], slot[5] = coupling.linear.x, coupling.linear.y, coupling.linear.z


@kernel
def slot_between(elimination: Elimination, earlier: Node, later: Node) -> Table[Wrench]:
    place = 0
    while earlier.room[place] != later.link.node:
        place += 1
    return slot_at(elimination, earlier.first + 1 + place)


@kernel
def load_inertias(elimination: Elimination) -> None:
    """Start from the mass matrix alone."""
    for node in part(elimination.nodes, 1, elimination.count):
        node.inertia = articulated(node.link.inertia)
    for index in range(6 * elimination.coupling_count):
        elimination.couplings[index] = NO_WRENCH
    elimination.done = 0


@kernel
def stiffen(elimination: Elimination, link: Link, loads: Wrenches) -> None:
    """Add one term's products with itself. Its loads are those of J times the root of G."""
    if link.node:
        node = elimination.nodes[link.node]
        node.inertia = _plus_squares(node.inertia, loads)


@kernel
def couple(elimination: Elimination, link: Link, loads: Wrenches, other: Link, other_loads: Wrenches) -> None:
    """Add the products of two terms, both ways."""
    if not (link.node and other.node):
        return
    node, later = elimination.nodes[link.node], elimination.nodes[other.node]
    if node.rank > later.rank:
        node, later, loads, other_loads = later, node, other_loads, loads
    products = _products(loads, other_loads)
    if node is later:
        node.inertia += _both_ways(products)
    else:
        slot = slot_between(elimination, node, later)
        write(slot, read(slot) + products)


@kernel
def armature_of(dof: Dof) -> Scalar:
    """The inertia that a freedom has on top of the links'."""
    if dof.pivot_floor > 0:
        return dof.pivot * (1 - power(dof.axis, dof.share))
    return dof.rotor_inertia + dof.implicit_inertia


@kernel
def pass_to_parent(elimination: Elimination, node: Node, later: Node, left: Coupling) -> None:
    parent = elimination.nodes[node.link.parent.node]
    on_parent = _on_parent(_reversed(left), node.link.offset)
    if later is parent:
        parent.inertia += _both_ways(on_parent)
        return
    if parent.rank < later.rank:
        parent, later, on_parent = later, parent, _reversed(on_parent)
    slot = slot_between(elimination, later, parent)
    write(slot, read(slot) + on_parent)


@kernel
def let_loose(elimination: Elimination, node: Node) -> None:
    link, own, inertia = node.link, slot_at(elimination, node.first), node.inertia
    scales, count = part(elimination.scales, 6 * link.node, 6), len(link.dofs)
    for at in range(count - 1, -1, -1):
        dof = link.dofs[at]
        needed = inertia * dof.axis
        pivot = larger(power(dof.axis, needed) + armature_of(dof), dof.least_pivot)
        scales[at] = 0.0 if dof.driven else 1 / sqrt(pivot)
        own[at] = needed * scales[at]
        inertia = minus_outer(inertia, own[at], own[at])
    if link.parent.node:
        elimination.nodes[link.parent.node].inertia += articulated_from(inertia, link.offset)
    for place in range(node.degree):
        later, slot = elimination.nodes[node.room[place]], slot_at(elimination, node.first + 1 + place)
        left, felt = read(slot), later.inertia
        for at in range(count - 1, -1, -1):
            slot[at] = left * link.dofs[at].axis * scales[at]
            left += _outer(own[at], slot[at] * -1.0)
            felt = minus_outer(felt, slot[at], slot[at])
        later.inertia = felt
        if link.parent.node:
            pass_to_parent(elimination, node, later, left)


@kernel
def couple_neighbours(elimination: Elimination, node: Node) -> None:
    for place in range(node.degree):
        earlier, mine = elimination.nodes[node.room[place]], slot_at(elimination, node.first + 1 + place)
        at = 0
        for other in range(place + 1, node.degree):
            while earlier.room[at] != node.room[other]:
                at += 1
            slot = slot_at(elimination, earlier.first + 1 + at)
            left, theirs = read(slot), slot_at(elimination, node.first + 1 + other)
            for dof in range(len(node.link.dofs)):
                left += _outer(mine[dof] * -1.0, theirs[dof])
            write(slot, left)


@routine
def factorize(elimination: Elimination) -> None:
    """Go on until `done` is `count`. Follows `load_inertias` and the terms."""
    while elimination.done < elimination.count and elimination.budget > 0:
        node = elimination.nodes[elimination.order[elimination.done]]
        let_loose(elimination, node)
        couple_neighbours(elimination, node)
        elimination.done, elimination.budget = elimination.done + 1, elimination.budget - cost_of(node)


@routine
def substitute(elimination: Elimination) -> None:
    """From each node's `load`, which it clears, to its `motion` and its `speeds`. Node 0 stands still."""
    nodes, order = elimination.nodes, part(elimination.order, 0, elimination.count)
    for index in order:
        node = nodes[index]
        link, own, load = node.link, slot_at(elimination, node.first), node.load
        speeds = part(elimination.speeds, 6 * index, len(link.dofs))
        for at in range(len(speeds) - 1, -1, -1):
            speeds[at] = power(link.dofs[at].axis, load) * elimination.scales[6 * index + at]
            load -= own[at] * speeds[at]
        nodes[link.parent.node].load += wrench_from(load, link.offset)
        node.load, coupling = NO_WRENCH, node.first
        for neighbour in neighbours_of(node):
            coupling += 1
            slot, load = slot_at(elimination, coupling), nodes[neighbour].load
            for at in range(len(speeds)):
                load -= slot[at] * speeds[at]
            nodes[neighbour].load = load
    nodes[0].load, nodes[0].motion = NO_WRENCH, STILL
    for index in reversed(order):
        node = nodes[index]
        link, own, coupling = node.link, slot_at(elimination, node.first), node.first
        speeds = part(elimination.speeds, 6 * index, len(link.dofs))
        for neighbour in neighbours_of(node):
            coupling += 1
            slot, motion = slot_at(elimination, coupling), nodes[neighbour].motion
            for at in range(len(speeds)):
                speeds[at] -= power(motion, slot[at])
        motion = motion_at(nodes[link.parent.node].motion, link.offset)
        for at in range(len(speeds)):
            speeds[at] = (speeds[at] - power(motion, own[at])) * elimination.scales[6 * index + at]
            motion += link.dofs[at].axis * speeds[at]
        node.motion = motion
    elimination.budget -= 3 * elimination.coupling_count + 4 * elimination.count
