"""From the solver's coordinates back to the motion of an island."""

from __future__ import annotations

from ..algebra.spatial import Motion, motion_at
from ..algebra.vectors import dot, transpose
from ..constraints.active_set import spread
from ..dynamics.kinematics import put_vector, vector_at
from ..dynamics.system import Link
from ..language import Scalar, Table, formula, kernel
from .islands import ContactIsland
from .world import World


@formula
def _product(one: Motion, other: Motion) -> Scalar:
    return dot(one.angular, other.angular) + dot(one.linear, other.linear)


@kernel
def motion_in(x: Table[Scalar], link: Link) -> Motion:
    at_center = Motion(
        link.inverse_root * vector_at(x, link.first + 3), vector_at(x, link.first) * link.inverse_mass_root
    )
    return motion_at(at_center, -link.center)


@kernel
def read_answer(world: World, island: ContactIsland, change: Table[Scalar], kick: Scalar) -> None:
    """The change in each of an island's freedoms that x stands for, with a kick of its forces.

    Each link's `correction` is that of its motion, without the kick.
    """
    x = world.solver.x
    if island.is_lone:
        link = island.links[0]
        link.correction = motion_in(x, link)
        motion = link.correction + link.pull * kick
        put_vector(change, 0, transpose(link.placement.rotation) * motion.linear)
        put_vector(change, 3, transpose(link.pose.rotation) * motion.angular)
        return
    if island.is_chain:
        for link in island.links:
            link.correction = motion_in(x, link)
            in_joint = link.correction - motion_at(link.parent.correction, link.offset)
            for dof in link.dofs:
                change[dof.index] = (
                    0.0 if dof.driven else _product(dof.axis, in_joint) / _product(dof.axis, dof.axis)
                )
    else:
        for index in range(len(change)):
            change[index] = x[island.first + index]
        spread(island.stepper.system, change)
    for index in range(len(change)):
        change[index] += island.pull[index] * kick
