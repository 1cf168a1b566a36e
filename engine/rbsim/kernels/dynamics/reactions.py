"""What each joint carries, welds included: the forces that all beyond it need, less those applied there."""

from __future__ import annotations

from ..algebra.spatial import NO_WRENCH, inertia_from, newton_euler, power, turned_inertia, wrench_from
from ..language import kernel, routine
from .system import Body, System


@routine
def clear_applied(system: System) -> None:
    for body in system.bodies:
        body.applied = NO_WRENCH
    for body in system.supports:
        body.applied = NO_WRENCH


@kernel
def pass_on(body: Body) -> None:
    welded = body.parent.link is body.link
    body.parent.load += body.load if welded else wrench_from(body.load, body.link.offset)


@routine
def find_reactions(system: System) -> None:
    """Find the wrench that each body gets through its joint, as its `load`. Follows the accelerations."""
    for body in system.bodies:
        link = body.link
        inertia = turned_inertia(link.pose.rotation, body.inertia)
        body.load = newton_euler(inertia, link.velocity.angular, link.drift + link.response) - body.applied
    for body in system.supports:
        body.load = NO_WRENCH - body.applied
    for body in reversed(system.bodies):
        pass_on(body)
    for body in reversed(system.supports):
        pass_on(body)


@routine
def measure_inertias(system: System) -> None:
    """What each freedom moves when all joints beyond it are locked. Follows `move_links`, and spoils its inertias."""
    for link in reversed(system.links):
        for dof in link.dofs:
            dof.driven_inertia = power(dof.axis, link.inertia * dof.axis) + dof.rotor_inertia
        if link.parent is not system.world:
            link.parent.inertia += inertia_from(link.inertia, link.offset)
