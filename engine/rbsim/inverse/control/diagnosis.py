"""Saying why a search has failed, and what to try."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from ...errors import ModelWarning, WarningCode
from ...model.model import Model
from ...run.trajectory import Trajectory
from ...spec.checks import Array
from .path_terms import Clearances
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
    (replayed, planned, ending), rows, code = residuals, task.goal_residuals, WarningCode.GOAL_MISSED
    was_met = task.miss(planned) <= tolerance and task.excess(planned) <= 1
    body, outcome, time = None, "", None
    if solution.miss > tolerance:
        body, aim, time = rows.worst(replayed)
        outcome = f"the {aim} of {body!r} misses by {solution.miss:.3g} at {time:.3g} s"
    tightest = None if was_met else rows.tightest(ending) or rows.tightest(planned)
    if tightest and isinstance(term := tightest[0], Clearances):
        (node, other), when = term.obstacles.pairs[tightest[1]], tightest[2]
        message = (
            f"No way to the goal was found that keeps clear: {node.name!r} strikes {other.name!r} or comes too near, at "
            f"{when:.3g} s{outcome and ', and at best ' + outcome}. Move the goal or the obstacle, allow more time, or "
            "add goals that lead the way."
        )
        return ModelWarning(message, node.name, when, code=code)
    hit = next((hit for hit in run.contacts if hit.body in task.steered or hit.other in task.steered), None)
    advice = "Allow more time or effort, or start from other controls."
    if hit:
        moving, other = sorted((hit.body, hit.other), key=lambda name: name not in task.steered)
        advice = f"If it should keep clear, pass avoid=[{other!r}]."
        if frozenset((moving, other)) in avoided:
            advice = "Give a larger clearance, or more intervals."
        strike = f"{moving!r} strikes {other!r}, at {hit.time:.3g} s"
        if was_met:
            message = f"A collision spoils the motion: {strike}{outcome and ', and so ' + outcome}. {advice}"
            return ModelWarning(message, moving, hit.time, code=code)
        advice = f"On the way {strike}. {advice} Otherwise allow more time or effort."
    elif was_met and not tightest:
        return ModelWarning(
            f"The plan meets its goals, but its controls alone do not: in a replay {outcome or 'it strays too near'}. "
            "The motion is unstable, or meets a stop. Follow it with solution.gains, shorten it, or use position motors.",
            body,
            time,
            code=code,
        )
    if tightest:
        advice = f"On the way {tightest[0].describe(tightest[1])}. Allow more time, or move the goal."
    for motor in () if hit or tightest else governed_motors(model):
        if np.abs(solution.v[:, model.v_slice(motor.body)]).max() > _NEAR_TOP_SPEED * motor.max_speed:
            advice = f"On the way {motor.body!r} reaches its top speed. Allow more time."
    message = f"The goal is out of reach, as far as the search can tell: at best {outcome}. {advice}"
    return ModelWarning(message, body, time, code=code)
