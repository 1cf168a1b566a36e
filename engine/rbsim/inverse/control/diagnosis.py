"""Saying why a search has failed, and what to try."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from ...errors import ModelWarning, WarningCode
from ...model.model import Model
from ...run.trajectory import Trajectory
from ...spec.checks import Array
from .relaxed_model import governed_motors
from .solution import Solution
from .task import Task

_NEAR_TOP_SPEED = 0.9


def diagnosis(
    model: Model,
    task: Task,
    run: Trajectory,
    solution: Solution,
    residuals: tuple[Array, Array, Array],
    avoided: Collection[frozenset[str]],
    tolerance: float,
) -> ModelWarning:
    """The warning for an answer whose replay misses a goal or strikes what it should avoid.

    `residuals` are those of the replay, of the plan, and of where the search ended.
    """
    (replayed, planned, ending), rows = residuals, task.goal_residuals
    was_met = task.miss(planned) <= tolerance and task.excess(planned) <= 1
    body, time, outcome = None, None, "it comes too near"
    if solution.miss > tolerance:
        body, aim, time = rows.worst(replayed)
        outcome = f"the {aim} of {body!r} misses by {solution.miss:.3g} at {time:.3g} s"
    pressed = [] if was_met else rows.pressed(ending) or rows.pressed(planned)
    hindrances = [f"{term.describe(column)} at {when:.3g} s" for term, column, when in pressed]
    advice = "Allow more time or effort, or start from other controls."
    if any(term is rows.clearances for term, _, _ in pressed):
        advice = "Move the goal or what is in the way, allow more time, or add goals that lead round it."
    elif hit := next((hit for hit in run.contacts if {hit.body, hit.other} & set(task.steered)), None):
        moving, other = sorted((hit.body, hit.other), key=lambda name: name not in task.steered)
        hindrances.insert(0, f"{moving!r} strikes {other!r} at {hit.time:.3g} s")
        is_known = frozenset((moving, other)) in avoided
        advice = "Give a larger clearance." if is_known else f"To keep clear of it, pass avoid=[{other!r}]."
        if was_met:
            message = f"A collision spoils the motion: {hindrances[0]}, and {outcome}. {advice}"
            return ModelWarning(message, moving, hit.time, code=WarningCode.GOAL_MISSED)
        advice += " Otherwise allow more time or effort."
    elif was_met:
        message = (
            f"The plan holds, but its controls alone do not: in a replay {outcome}. The motion is unstable, or meets a "
            "stop. Follow it with solution.gains, shorten it, or use position motors."
        )
        return ModelWarning(message, body, time, code=WarningCode.GOAL_MISSED)
    if not pressed:
        hindrances += [
            f"{motor.body!r} reaches its top speed"
            for motor in governed_motors(model)
            if np.abs(solution.v[:, model.v_slice(motor.body)]).max() > _NEAR_TOP_SPEED * motor.max_speed
        ][:1]
    way = f"On the way {', and '.join(hindrances)}. " if hindrances else ""
    message = f"The goal is out of reach, as far as the search can tell: at best {outcome}. {way}{advice}"
    return ModelWarning(message, body, time, code=WarningCode.GOAL_MISSED)
