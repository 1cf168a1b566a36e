"""Forward dynamics by the articulated-body algorithm, one freedom at a time.

Inwards, each freedom with axis S is let loose: pivot = S' I S, share = I S / pivot, and the parent feels
I - share S' I. Outwards, each takes the acceleration that is left once the parent's is known.
A driven freedom is not let loose.
"""

from __future__ import annotations

import math

from ..algebra.spatial import (
    Articulated,
    Motion,
    Turning,
    Wrench,
    articulated_from,
    minus_outer,
    motion_at,
    power,
    wrench_from,
)
from ..algebra.vectors import dot, solve
from ..language import inlined, kernel, larger, magnitude, routine, where
from .system import REVOLUTE, Dof, Link, System


@inlined
def solve_dof(dof: Dof, axis: Motion | Turning, needed: Wrench, demand: Wrench) -> None:
    pivot = larger(power(axis, needed) + (dof.rotor_inertia + dof.implicit_inertia), dof.pivot_floor)
    mobility = where(dof.driven | dof.is_locked, 0.0, 1 / pivot)
    share, acceleration = needed * mobility, (dof.effort - power(axis, demand)) * mobility
    dof.pivot, dof.mobility, dof.share, dof.acceleration = pivot, mobility, share, acceleration


@inlined
def eliminate_dof(dof: Dof, inertia: Articulated, demand: Wrench) -> tuple[Articulated, Wrench]:
    needed = inertia * dof.axis
    solve_dof(dof, dof.axis, needed, demand)
    return minus_outer(inertia, needed, dof.share), demand + needed * dof.acceleration


@inlined
def pass_inwards(link: Link, inertia: Articulated, demand: Wrench) -> None:
    link.parent.articulated += articulated_from(inertia, link.offset)
    link.parent.demand += wrench_from(demand, link.offset)


@inlined
def pass_hinge(link: Link, is_root: bool) -> None:
    """`eliminate_dof` and `pass_inwards` for a hinge. The shift comes first, since it need not wait for the pivot."""
    dof, parent, offset = link.dofs[0], link.parent, link.offset
    axis, inertia, demand = Turning(dof.axis.angular), link.articulated, link.demand
    needed = inertia * axis
    solve_dof(dof, axis, needed, demand)
    if is_root:
        return
    moved = wrench_from(needed, offset)
    parent.articulated = minus_outer(
        parent.articulated + articulated_from(inertia, offset), moved, moved * dof.mobility
    )
    parent.demand = parent.demand + wrench_from(demand, offset) + moved * dof.acceleration


@inlined
def release_dof(dof: Dof, axis: Motion | Turning, response: Motion) -> Motion:
    acceleration = dof.acceleration - power(response, dof.share)
    dof.acceleration = acceleration + dof.given_acceleration
    return response + axis * acceleration


@routine
def accelerate_links(system: System) -> None:
    """Find the accelerations by the articulated-body algorithm.

    Follows `move_links`, and uses up the demands that it left.
    """
    for link in reversed(system.links):
        if link.joint == REVOLUTE:
            pass_hinge(link, link.parent is system.world)
            continue
        inertia, demand = link.articulated, link.demand
        for dof in reversed(link.dofs):
            inertia, demand = eliminate_dof(dof, inertia, demand)
        if link.parent is not system.world:
            pass_inwards(link, inertia, demand)

    for link in system.links:
        response = motion_at(link.parent.response, link.offset)
        if link.joint == REVOLUTE:
            response = release_dof(link.dofs[0], Turning(link.dofs[0].axis.angular), response)
        else:
            for dof in link.dofs:
                response = release_dof(dof, dof.axis, response)
        link.response = response


@routine
def accelerate_lone_body(system: System) -> None:
    """Find the accelerations of one free link that lies at its centre of mass.

    They are those of `accelerate_links`, but it leaves no factorisation.
    """
    link = system.links[0]
    inertia, demand = link.inertia, link.demand
    link.response = Motion(-solve(inertia.rotational, demand.torque), -demand.force / inertia.mass)
    for dof in link.dofs:
        dof.acceleration = dot(dof.axis.angular, link.response.angular) + dot(
            dof.axis.linear, link.response.linear
        )
        dof.pivot = math.inf


@kernel
def massless_dof(system: System) -> int:
    """After `accelerate_links`: the outermost freedom that moves no inertia, or -1."""
    for dof in reversed(system.dofs):
        if not dof.driven and magnitude(where(dof.pivot > dof.least_pivot, 0.0, 1.0)) > 0:
            return dof.index
    return -1
