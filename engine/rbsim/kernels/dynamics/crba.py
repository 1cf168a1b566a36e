"""The mass matrix by the composite-rigid-body algorithm.

M[i, j] = S_i' I S_j, where I is all that freedom j moves, taken as one rigid body, and i lies on its way to the root.
"""

from __future__ import annotations

from ..algebra.spatial import inertia_from, power, wrench_from
from ..language import call, part, stage
from .queries import Query, accept, load_positions


@stage
def mass_matrix(query: Query) -> None:
    """The answer must start as zeros."""
    system = query.system
    size = len(system.dofs)
    for state in range(query.states):
        matrix = part(query.answer, state * size * size, size * size)
        load_positions(query, state)
        call(query.move, system)
        total = 0.0
        for link in reversed(system.links):
            for column in link.dofs:
                needed = link.inertia * column.axis
                total += power(column.axis, needed)
                ancestor = link
                while ancestor is not system.world:
                    for row in ancestor.dofs:
                        entry = power(row.axis, needed)
                        matrix[row.index * size + column.index] = entry
                        matrix[column.index * size + row.index] = entry
                    needed = wrench_from(needed, ancestor.offset)
                    ancestor = ancestor.parent
                matrix[column.index * (size + 1)] += column.rotor_inertia
            if link.parent is not system.world:
                link.parent.inertia += inertia_from(link.inertia, link.offset)
        if not accept(query, state, total):
            return
