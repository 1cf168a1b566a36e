"""Keeping the momentum and the centre of mass of a cluster in free fall.

Kicks keep them exactly. Easing overlaps apart does not, and nor do a mechanism's coast and the blending of a sample, so
these are followed by the rigid motion that takes their error back.
"""

from __future__ import annotations

from ..algebra.spatial import NO_WRENCH, Motion, Wrench, inertia_from, wrench_from
from ..algebra.vectors import ZERO, Vec3, solve
from ..integrators.stepper import copy, visit
from ..language import Scalar, kernel, routine
from ..stepping.conservation import add_rigid_motion, shift_roots
from ..stepping.ledger import NO_INERTIA
from .islands import ContactIsland
from .world import World, kick_of, members_of


@kernel
def weight_of(island: ContactIsland) -> Wrench:
    system, mass = island.stepper.system, 0.0 * island.pending_kick
    for link in system.links:
        mass += link.inertia.mass
    return Wrench(ZERO, system.free_fall * mass)


@kernel
def cluster_totals(world: World, is_kicked: bool) -> tuple[Vec3, Wrench, Scalar, Motion]:
    """The centre of mass, the momentum about it with or without the last kick, and the mass, as last evaluated.

    Last comes the rigid motion by which that momentum exceeds the world's `momentum`.
    """
    inertia, momentum = NO_INERTIA, NO_WRENCH
    origin = world.islands[world.members[0]].stepper.system.links[0].pose.position
    for index in members_of(world):
        island = world.islands[index]
        for link in island.stepper.system.links:
            motion, offset = link.velocity, link.pose.position - origin
            if is_kicked:
                motion += link.pull * kick_of(world, island) + link.correction
            inertia += inertia_from(link.inertia, offset)
            momentum += wrench_from(link.inertia * motion, offset)
    arm = inertia.moment / inertia.mass
    momentum = wrench_from(momentum, -arm)
    excess = momentum - world.momentum
    spin = solve(inertia_from(inertia, -arm).rotational, excess.torque)
    return origin + arm, momentum, inertia.mass, Motion(spin, excess.force / inertia.mass)


@routine
def note_momentum(world: World) -> None:
    world.center, world.momentum, mass, _ = cluster_totals(world, True)
    world.center_velocity = world.momentum.force / mass


@routine
def restore_momentum(world: World) -> None:
    """Mend a state that lies `since` after the kick."""
    for index in members_of(world):
        stepper = world.islands[index].stepper
        copy(stepper.y0, stepper.y)
        visit(stepper, stepper.system.time, len(stepper.method.nodes))
        world.budget -= 3 * len(stepper.system.links)
    center, _, _, excess = cluster_totals(world, False)
    falling = world.islands[world.members[0]].stepper.system.free_fall
    velocity = world.center_velocity + falling * (0.5 * (world.since - world.step))
    for index in members_of(world):
        stepper = world.islands[index].stepper
        add_rigid_motion(stepper.system, stepper.y0, center, excess * -1.0)
        shift_roots(stepper.system, stepper.q0, world.center + velocity * world.since - center)
