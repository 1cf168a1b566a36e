"""Choosing between an island's explicit and implicit methods as it runs.

An island is stiff when its steps are short, and yet longer than the time in which some joint's spring or damper acts.
That motion has then died down, and holds the steps back only by being unstable in longer ones.
"""

from __future__ import annotations

from ..language import Record, larger, magnitude, routine, where
from .methods import Method
from .stepper import Stepper, copy, try_slope

# In seconds: explicit steps that are longer than this are cheap enough.
SHORT_STEP = 3e-3
# The steps from one look at the joints to the next, and the looks in a row that must find one stiff.
STEPS_PER_LOOK, STIFF_LOOKS = 4, 3
# By this many, the implicit steps that are shorter than the explicit ones may outnumber the rest.
MOST_POOR_STEPS = 100


class MethodChoice(Record):
    stepper: Stepper
    explicit: Method
    implicit: Method
    explicit_tolerance: float
    implicit_tolerance: float

    explicit_step: float  # when that method was left
    returns: int  # to it; each doubles the wait before the next try
    steps: int  # that speak for a change


@routine
def choose_method(choice: MethodChoice) -> None:
    """Follows the end of a step."""
    stepper, system = choice.stepper, choice.stepper.system
    if stepper.method is choice.implicit:
        choice.steps = max(choice.steps + (1 if stepper.proposal < choice.explicit_step else -1), 0)
        if choice.steps > MOST_POOR_STEPS:
            stepper.method, stepper.tolerance = choice.explicit, choice.explicit_tolerance
            choice.steps, choice.returns = 0, choice.returns + 1
        return

    choice.steps = choice.steps + 1 if stepper.proposal < min(SHORT_STEP, stepper.largest_step) else 0
    if not choice.steps or choice.steps % STEPS_PER_LOOK:
        return
    system.implicit_span = stepper.proposal
    copy(stepper.y0, stepper.y)
    while not try_slope(stepper, stepper.start, len(stepper.method.nodes)):
        pass
    system.implicit_span = share = 0.0
    for dof in system.dofs:
        share = larger(share, dof.implicit_inertia * dof.mobility)
    # Runs that share a pack must all be stiff, since the tolerance changes too.
    if magnitude(where(share > 0.5, 0.0, 1.0)) > 0:
        choice.steps = 0
    elif choice.steps >= (STEPS_PER_LOOK * STIFF_LOOKS) << choice.returns:
        stepper.method, stepper.tolerance = choice.implicit, choice.implicit_tolerance
        choice.steps, choice.explicit_step = 0, stepper.proposal
