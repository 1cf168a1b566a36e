"""What `optimize` finds."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...errors import ModelWarning
from ...spec.checks import Array
from .ilqr import Iterate
from .task import Task


class Solution:
    """The controls that `optimize` finds, and the motion that they give.

    To replay it: `simulate(model, duration, controls=solution.controls, v=solution.start_v)`.

    Attributes:
        controls: (intervals, controls), within their limits.
        start_v: the start speeds, with those that were thrown.
        converged: whether that replay meets every goal that must be met. If there is none, whether the search settled.
        miss: the largest miss of such a goal.
        warning: why it has not converged, if a goal is missed.
        cost, costs: its cost, and that after each step of the search.
        time: (intervals + 1,), when each row of controls starts, and the end.
        q, v: the state at those times.
        gains: (intervals, controls, 2 nv). Off the plan, add gains @ (dq, dv) to the controls, with dq in the
            tangent space.
    """

    def __init__(
        self,
        task: Task,
        found: Iterate,
        duration: float,
        costs: Sequence[float],
        miss: float,
        converged: bool,
    ) -> None:
        self._rollouts, self._found = task.rollouts, found
        self.controls, self.start_v = found.plan.rollout.controls, task.start_v(found.plan.throws)
        self.converged, self.miss = converged, miss
        self.warning: ModelWarning | None = None
        self.cost, self.costs = task.cost(found.plan), tuple(costs)
        self.time = np.linspace(0, duration, len(self.controls) + 1)

    def __getstate__(self) -> dict[str, object]:
        return {
            **{name: item for name, item in vars(self).items() if name[0] != "_"},
            "_states": self._states,
        }

    def __repr__(self) -> str:
        verdict = "converged" if self.converged else "not converged"
        steps = f" after {len(self.costs)} steps" if len(self.costs) > 1 else ""
        return f"<Solution: {verdict}{steps}, cost {self.cost:.6g}, miss {self.miss:.2g}>"

    @cached_property
    def _states(self) -> tuple[Array, Array, Array]:
        q, v, slopes = map(
            np.array, zip(*map(self._rollouts.public_state, self._found.plan.rollout.states), strict=True)
        )
        return q, v, self._found.gains @ slopes[:-1]

    @property
    def q(self) -> Array:
        return self._states[0]

    @property
    def v(self) -> Array:
        return self._states[1]

    @property
    def gains(self) -> Array:
        return self._states[2]
