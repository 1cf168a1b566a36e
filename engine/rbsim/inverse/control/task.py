"""An optimal control problem in numbers: what may be chosen, and what each choice costs."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...spec.checks import Array
from .goal_residuals import GoalResiduals
from .rollouts import Rollout, Rollouts


class Plan(NamedTuple):
    """Changes of the start speeds that may be chosen, and the run that follows."""

    throws: Array
    rollout: Rollout


@dataclass
class Task:
    rollouts: Rollouts
    goal_residuals: GoalResiduals
    q: Array
    v: Array
    thrown: list[int]  # the freedoms whose start speeds may be chosen
    # Each (intervals, controls). A control that is held has all three alike.
    least: Array
    most: Array
    rest: Array
    weights: Array  # of each control's squared effort, over one interval
    steered: Collection[str]  # the bodies that move with what is chosen
    usual_cost: float  # of an arm's move, where that is known

    def __post_init__(self) -> None:
        # The slope of the first x in the throws.
        slopes = self.rollouts.public_state(self.rollouts.start_from(self.q, self.v))[2]
        self.throwing = slopes[:, len(self.v) + np.array(self.thrown, dtype=int)]

    def start_v(self, throws: Array) -> Array:
        v = self.v.copy()
        v[self.thrown] += throws
        return v

    def roll(
        self, throws: Array, controls: Array, gains: Array | None = None, about: Array | None = None
    ) -> Plan | None:
        self.goal_residuals.start_at(self.q)
        rollout = self.rollouts.roll(
            self.rollouts.start_from(self.q, self.start_v(throws)), controls, gains, about
        )
        return None if rollout is None else Plan(throws, rollout)

    def cost(self, plan: Plan) -> float:
        """The cost of a plan, without the goals that must be met."""
        effort = ((plan.rollout.controls - self.rest) ** 2 @ self.weights).sum()
        return (
            float(
                effort + plan.throws @ plan.throws + self.goal_residuals.weights @ plan.rollout.residuals**2
            )
            / 2
        )

    def miss(self, residuals: Array) -> float:
        return float(np.abs(residuals[self.goal_residuals.is_hard]).max(initial=0))

    def excess(self, residuals: Array) -> float:
        """How far its bounds are pressed. Up to 1, they hold."""
        return float(residuals[self.goal_residuals.is_bound].max(initial=0))

    def intrusion(self, plan: Plan) -> float:
        """The same, of its clearances alone."""
        return float(plan.rollout.residuals[self.goal_residuals.is_clearance].max(initial=0))
