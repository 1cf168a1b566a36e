"""What the four bare dynamics functions share: a batch of states in, one answer for each out."""

from __future__ import annotations

import math

from ..language import Record, Routine, Scalar, Table, call, kernel, magnitude, part, routine
from .aba import massless_dof
from .system import System

ANSWERED, NOT_FINITE, MASSLESS = range(3)


class Query(Record):
    """A batch of states and their answers.

    The system holds the whole model in the user's order and coordinates. Tables have a row per state.
    """

    system: System
    move: Routine
    accelerate: Routine
    states: int
    q: Table[Scalar]
    v: Table[Scalar]
    given: Table[Scalar]
    answer: Table[Scalar]

    status: int
    failed_state: int
    failed_dof: int


@kernel
def load_positions(query: Query, state: int) -> None:
    q = query.system.q
    source = part(query.q, state * len(q), len(q))
    for index in range(len(q)):
        q[index] = source[index]


@kernel
def accept(query: Query, state: int, total: Scalar) -> bool:
    """Note whether a state's answer, summed, is a number."""
    query.status, query.failed_state = ANSWERED if math.isfinite(magnitude(total)) else NOT_FINITE, state
    return query.status == ANSWERED


@routine
def forward_dynamics(query: Query) -> None:
    system = query.system
    for state in range(query.states):
        row = state * len(system.dofs)
        load_positions(query, state)
        for dof in system.dofs:
            dof.speed, dof.effort = query.v[row + dof.index], query.given[row + dof.index]
            dof.given_acceleration = 0.0
        call(query.move, system)
        call(query.accelerate, system)
        total = 0.0
        for dof in system.dofs:
            query.answer[row + dof.index] = dof.acceleration
            total += dof.acceleration
        query.failed_dof = massless_dof(system)
        if query.failed_dof >= 0:
            query.status, query.failed_state = MASSLESS, state
            return
        if not accept(query, state, total):
            return
