"""Choosing an island's method as it runs.

An island is stiff once its steps are short while a joint with a quick damper or servo is free to move. From then on it
has two methods. The explicit one follows the transient after each impact or jump in a law, for which an
implicit step would have the right end but not the right way there. The implicit one takes over when the transient has
died down, and only stability keeps the steps short.
"""

from __future__ import annotations

import math

from ..language import Record, kernel, larger, magnitude, routine, slope_size, where
from .methods import Method
from .stepper import Stepper, copy, slope_row, try_visit

# In seconds: a joint's inertia over its damping that is stiff, a step that is costly, and a span too short for springs.
QUICK_DAMPER, SHORT_STEP, INSTANT = 2.5e-3, 1e-2, 1e-12
# The steps from one look at the joints to the next, and the looks in a row that must find one stiff.
STEPS_PER_LOOK, STIFF_LOOKS = 3, 2
# Times the step, the rate of the quickest motion at which an explicit method is near its limit, for each stage it has.
NEARLY_UNSTABLE = 0.33
# The implicit steps that may fail to pay for their stages, beyond those that do.
MOST_POOR_STEPS = 6


class MethodChoice(Record):
    stepper: Stepper
    explicit: Method
    implicit: Method
    tolerance: float  # for both
    period: float  # of a control loop, whose jumps the implicit method takes as they come; else zero

    is_stiff: bool
    explicit_step: float  # when that method was last left
    steps: int  # that speak for a change
    patience: int  # the steps to wait before the implicit method is tried again
    implicit_steps: int


@kernel
def has_quick_joint(stepper: Stepper, span: float, least_share: float) -> bool:
    """Whether a stage of that span adds over that share to some joint's inertia, in each lane of a pack."""
    system = stepper.system
    system.implicit_span = span
    copy(stepper.y1, stepper.y)
    while not try_visit(stepper, stepper.end, len(stepper.method.nodes)):
        pass
    system.implicit_span, share = 0.0, 0.0 * system.power
    for dof in system.dofs:
        share = larger(share, dof.implicit_inertia * dof.mobility)
    return magnitude(where(share > least_share, 0.0, 1.0)) == 0


@kernel
def quickest_rate(stepper: Stepper) -> float:
    """Per step, from an explicit method's last two stages, which are both at its end (Hairer and Wanner)."""
    method, size, width = stepper.method, len(stepper.y), len(stepper.method.nodes)
    in_slopes = in_states = 0.0
    for index in range(size - 1):
        slope = stepper.slopes[method.end * size + index] - stepper.slopes[(method.end - 1) * size + index]
        state = 0.0 * slope
        for stage in range(method.end):
            at = method.end * width + stage
            state += (method.weights[at] - method.weights[at - width]) * stepper.slopes[stage * size + index]
        in_slopes += magnitude(slope) + slope_size(slope)
        in_states += magnitude(state) + slope_size(state)
    return in_slopes / in_states if in_states > 0 else 0.0


@kernel
def looks_stiff(stepper: Stepper) -> bool:
    """Whether there is a quick motion, and a joint that accounts for it.

    A joint alone would mislead, as it may drive far more through loops than it carries. A spring counts only if it is
    too quick for the steps to follow, since one that rings needs its accuracy.
    """
    rate = quickest_rate(stepper)
    if not rate * QUICK_DAMPER > stepper.size:
        return False
    return has_quick_joint(stepper, INSTANT, INSTANT / QUICK_DAMPER) or (
        rate > NEARLY_UNSTABLE * stepper.method.end and has_quick_joint(stepper, stepper.size, 0.5)
    )


@routine
def choose_method(choice: MethodChoice) -> None:
    """Comes between a step and `finish_step`."""
    stepper, method = choice.stepper, choice.stepper.method
    periods = stepper.end / choice.period if choice.period else 0.5
    was_cut = stepper.was_cut and abs(periods - math.floor(periods + 0.5)) > 1e-6
    if not choice.is_stiff:
        choice.steps = choice.steps + 1 if stepper.proposal < min(SHORT_STEP, stepper.largest_step) else 0
        if choice.steps and not choice.steps % STEPS_PER_LOOK and not looks_stiff(stepper):
            choice.steps = 0
        if choice.steps == STEPS_PER_LOOK * STIFF_LOOKS:
            choice.is_stiff, stepper.tolerance, method = True, choice.tolerance, choice.explicit
    elif method is choice.explicit:
        choice.steps += not stepper.was_cut and quickest_rate(stepper) > NEARLY_UNSTABLE * method.end
        if choice.steps > choice.patience and stepper.proposal < stepper.largest_step:
            choice.explicit_step, method = stepper.size, choice.implicit
            stepper.proposal *= method.end / stepper.method.end
    else:
        is_poor = stepper.size * choice.explicit.end < choice.explicit_step * method.end
        choice.steps, choice.implicit_steps = (
            max(choice.steps + 2 * is_poor - 1, 0),
            choice.implicit_steps + 1,
        )
        if was_cut or choice.steps > MOST_POOR_STEPS:
            choice.patience = 2 * choice.patience + 1 if is_poor else choice.patience // 2
            stepper.proposal, method = min(stepper.proposal, choice.explicit_step), choice.explicit
    if was_cut and choice.is_stiff:
        choice.steps = 0
    if method is not stepper.method:
        copy(slope_row(stepper, stepper.method.end), slope_row(stepper, method.end))
        stepper.method, choice.steps = method, 0
