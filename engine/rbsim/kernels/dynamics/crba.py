"""The mass matrix by the composite-rigid-body algorithm.

M[i, j] = S_i' I S_j, where I is all that freedom j moves, taken as one rigid body, and i lies on its way to the root.
"""

from __future__ import annotations

from ..algebra.rotations import Pose
from ..algebra.spatial import inertia_from, motion_at, power, turned_inertia, wrench_from
from ..algebra.vectors import ZERO
from ..language import part, routine
from .kinematics import place_link
from .queries import Query, accept, load_positions


@routine
def mass_matrix(query: Query) -> None:
    """Find each state's mass matrix, by the composite-rigid-body algorithm.

    The answer must start as zeros. Axes and poses are left about each tree's root, where entries need no shifts.
    """
    system = query.system
    size, dofs = len(system.dofs), system.dofs
    for state in range(query.states):
        matrix = part(query.answer, state * size * size, size * size)
        load_positions(query, state)
        for link in system.links:
            rotation, offset = place_link(link)
            place = ZERO if link.parent is system.world else link.parent.pose.position + offset
            link.pose, link.offset, link.inertia = (
                Pose(rotation, place),
                offset,
                turned_inertia(rotation, link.own_inertia),
            )
            for dof in link.dofs:
                dof.rooted_axis = motion_at(dof.axis, -place)
        total = 0.0
        for link in reversed(system.links):
            inertia = link.inertia
            for dof in link.dofs:
                needed, j = inertia * dof.axis, dof.index
                matrix[j * (size + 1)] = entry = power(dof.axis, needed) + dof.rotor_inertia
                needed, total, i = wrench_from(needed, link.pose.position), total + entry, dof.before
                while i >= 0:
                    matrix[i * size + j] = matrix[j * size + i] = power(dofs[i].rooted_axis, needed)
                    i = dofs[i].before
            if link.parent is not system.world:
                link.parent.inertia += inertia_from(inertia, link.offset)
        if not accept(query, state, total):
            return
