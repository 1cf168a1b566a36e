"""Saving evaluations where the controls jump after every step or two.

The slope at a step's end is then of no use to the next, so a method that does not find it is tried first.
And a mechanism whose joints are all clear of their stops needs no settling.
"""

from __future__ import annotations

from ..constraints.rows import JOINTS
from ..constraints.settling import RESTING, TOUCHING
from ..constraints.solver import Constraints
from ..integrators.methods import Method
from ..integrators.stepper import Stepper
from ..language import Record, Table, Task, real, routine, run_all
from .advance import SmoothIsland

# In periods: how long the brief method is left alone after it has failed, at first and at most.
LEAST_WAIT, MOST_WAIT = 4, 256


class OrderChoice(Record):
    stepper: Stepper
    brief: Method
    usual: Method
    period: float
    others: Table[Task]  # they choose among the other methods
    wait: int
    patience: int


@routine
def choose_order(choice: OrderChoice) -> None:
    """Keep the brief method for as long as two of its steps cross a period, which costs less than one of the usual."""
    stepper = choice.stepper
    if stepper.method is choice.brief:
        choice.patience -= choice.patience > 0
        if stepper.proposal < 0.5 * choice.period:
            choice.patience = choice.wait = min(2 * choice.patience + LEAST_WAIT, MOST_WAIT)
            stepper.method, stepper.proposal = choice.usual, 2 * stepper.proposal
        return
    run_all(choice.others)
    choice.wait -= stepper.was_cut
    # The step ends a period, so the next finds its own first slope.
    if (
        choice.wait <= 0
        and stepper.proposal > choice.period
        and stepper.was_cut
        and not stepper.method.is_implicit
    ):
        choice.usual, stepper.method, stepper.proposal = stepper.method, choice.brief, choice.period


class Clearance(Record):
    island: SmoothIsland
    constraints: Constraints


@routine
def check_clearance(clearance: Clearance) -> None:
    """Follows `finish_step`, in a mechanism with no equalities."""
    constraints, stepper = clearance.constraints, clearance.island.stepper
    is_clear = not constraints.switched
    for row in constraints.bounded:
        link = row.body.link
        if row.active or row.kind != JOINTS:
            is_clear = False
        elif row.friction > 0:
            is_clear &= (
                real(stepper.y0[len(stepper.system.dofs) + link.dofs[0].index]) * row.sliding > RESTING
            )
        else:
            is_clear &= real(row.factor * stepper.q0[link.first_q] - row.length) > TOUCHING
    clearance.island.is_clear = is_clear
