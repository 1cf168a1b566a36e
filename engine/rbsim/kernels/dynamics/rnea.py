"""Inverse dynamics by the recursive Newton-Euler algorithm: each joint carries the demands of all beyond it."""

from __future__ import annotations

from ..algebra.spatial import power, wrench_from
from ..language import call, routine
from .queries import Query, accept, load_positions


@routine
def inverse_dynamics(query: Query) -> None:
    system = query.system
    for state in range(query.states):
        row = state * len(system.dofs)
        load_positions(query, state)
        for dof in system.dofs:
            dof.speed, dof.given_acceleration = query.v[row + dof.index], query.given[row + dof.index]
        call(query.move, system)
        total = 0.0
        for link in reversed(system.links):
            demand = link.demand
            for dof in link.dofs:
                effort = power(dof.axis, demand) + dof.rotor_inertia * dof.given_acceleration
                query.answer[row + dof.index] = effort
                total += effort
            if link.parent is not system.world:
                link.parent.demand += wrench_from(demand, link.offset)
        if not accept(query, state, total):
            return
