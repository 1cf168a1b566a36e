"""Putting a floating island's momentum, angular momentum and centre of mass back where they belong.

The whole island is moved and spun as one rigid body, through its free roots. That is the least change of speeds,
and it leaves every joint and loop as it was.
"""

from __future__ import annotations

from ..algebra.spatial import Inertia, Motion, Wrench, inertia_from, motion_at
from ..algebra.vectors import Vec3, cross, norm, solve, transpose
from ..dynamics.kinematics import put_vector, vector_at
from ..dynamics.system import System
from ..integrators.stepper import Stepper, displace, revisit, visit
from ..language import Record, Scalar, Table, formula, kernel, real, routine
from .ledger import as_one_body


class Conservation(Record):
    stepper: Stepper
    era: int  # one more than the system's engagements when it began
    since: float
    first_center: Vec3
    first_momentum: Wrench  # about the centre of mass
    removed: Wrench  # all that steps have strayed by, summed
    most_momentum: float
    most_angular_momentum: float


@kernel
def add_rigid_motion(system: System, y: Table[Scalar], center: Vec3, motion: Motion) -> None:
    """Add a motion about a point to the speeds of the free roots in a state."""
    for link in system.links:
        if link.parent is system.world:
            at, own = len(system.dofs) + link.dofs[0].index, motion_at(motion, link.pose.position - center)
            put_vector(y, at, vector_at(y, at) + transpose(link.placement.rotation) * own.linear)
            put_vector(y, at + 3, vector_at(y, at + 3) + transpose(link.pose.rotation) * own.angular)


@kernel
def shift_roots(system: System, q: Table[Scalar], shift: Vec3) -> None:
    """Move the free roots in some positions."""
    for link in system.links:
        if link.parent is system.world:
            put_vector(
                q, link.first_q, vector_at(q, link.first_q) + transpose(link.placement.rotation) * shift
            )


@kernel
def about_center(system: System) -> tuple[Vec3, Inertia, Wrench]:
    """The centre of mass, and the inertia and momentum about it."""
    inertia, momentum = as_one_body(system)
    arm = inertia.moment / inertia.mass
    momentum = Wrench(momentum.torque - cross(arm, momentum.force), momentum.force)
    return system.links[0].pose.position + arm, inertia_from(inertia, -arm), momentum


@formula
def motion_against(excess: Wrench, inertia: Inertia) -> Motion:
    """The rigid motion that takes a momentum away. All are about the centre of mass."""
    return Motion(-solve(inertia.rotational, excess.torque), -excess.force / inertia.mass)


@kernel
def correct(conservation: Conservation) -> Wrench:
    """Mend the stepper's `y`, at which the system stands, and return the momentum that it was off by."""
    stepper, system = conservation.stepper, conservation.stepper.system
    center, inertia, momentum = about_center(system)
    if conservation.era <= system.engagements:
        conservation.era, conservation.since = system.engagements + 1, system.time
        conservation.first_center, conservation.first_momentum = center, momentum

    first, time = conservation.first_momentum, system.time - conservation.since
    excess = momentum - Wrench(first.torque, first.force + system.free_fall * (inertia.mass * time))
    shift = (
        conservation.first_center
        + (first.force / inertia.mass + system.free_fall * (0.5 * time)) * time
        - center
    )
    for link in system.links:
        if link.parent is system.world:
            at = link.dofs[0].index
            put_vector(stepper.y, at, vector_at(stepper.y, at) + transpose(link.placement.rotation) * shift)
    add_rigid_motion(system, stepper.y, center, motion_against(excess, inertia))
    return excess


@routine
def conserve_between_steps(conservation: Conservation) -> None:
    stepper, nv = conservation.stepper, len(conservation.stepper.system.dofs)
    conservation.removed += correct(conservation)
    conservation.most_momentum = max(conservation.most_momentum, real(norm(conservation.removed.force)))
    conservation.most_angular_momentum = max(
        conservation.most_angular_momentum, real(norm(conservation.removed.torque))
    )
    displace(stepper.system, stepper.q0, stepper.y, stepper.q0)
    for index in range(nv, 2 * nv):
        stepper.y0[index] = stepper.y[index]
    revisit(stepper)


@routine
def conserve_at_sample(conservation: Conservation) -> None:
    stepper = conservation.stepper
    if not stepper.system.is_engaged:
        correct(conservation)
        visit(stepper, stepper.system.time, len(stepper.method.nodes))
