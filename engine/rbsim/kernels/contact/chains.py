"""Long chains, in time that goes with their length.

In its own coordinates a contact on a chain has a column for every joint up to the root. So sweeps take its links as
free bodies, and after each one a single articulated-body pass lets the joints answer all its impulses at once.
"""

from __future__ import annotations

from ..algebra.spatial import NO_WRENCH, Wrench, motion_at, power, wrench_from
from ..algebra.vectors import transpose
from ..dynamics.kinematics import put_vector, vector_at
from ..language import kernel, routine
from .islands import ContactIsland
from .solver import Solver
from .world import Worker


@kernel
def join(solver: Solver, island: ContactIsland) -> None:
    """Replace what its links have gained in x since `before` by what those impulses do to the chain."""
    x, before, felt = solver.x, solver.before, island.total
    for link in island.links:
        force = (vector_at(x, link.first) - vector_at(before, link.first)) / link.inverse_mass_root
        turn = link.own_root * (vector_at(x, link.first + 3) - vector_at(before, link.first + 3))
        link.demand = wrench_from(Wrench(link.pose.rotation * turn, force), link.center)
    for link in reversed(island.links):
        load = link.demand
        for dof in reversed(link.dofs):
            felt[dof.index] = power(dof.axis, load)
            load -= dof.share * felt[dof.index]
        link.parent.demand += wrench_from(load, link.offset)
    island.stepper.system.world.demand = NO_WRENCH
    for link in island.links:
        motion = motion_at(link.parent.correction, link.offset)
        for dof in link.dofs:
            motion += dof.axis * (felt[dof.index] * dof.mobility - power(motion, dof.share))
        link.correction = motion
        linear = motion_at(motion, link.center).linear / link.inverse_mass_root
        angular = transpose(link.own_root) * (transpose(link.pose.rotation) * motion.angular)
        put_vector(x, link.first, vector_at(before, link.first) + linear)
        put_vector(x, link.first + 3, vector_at(before, link.first + 3) + angular)


@routine
def join_chains(worker: Worker) -> None:
    world = worker.world
    for index in world.sections[worker.hand.item].members:
        if world.islands[index].is_chain:
            join(world.solver, world.islands[index])
