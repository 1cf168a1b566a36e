"""Finding the controls and start speeds that reach a goal with the least effort."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...errors import SimulationError
from ...model.model import Model
from ...spec import checks
from ...spec.checks import Array
from .attempts import Attempts
from .ilqr import Iterate
from .rollouts import Linearized
from .solution import Solution
from .task import Plan


class Problem(Attempts):
    """Reach the goals, at the least cost of effort * (control - its resting level)^2 / 2, integrated over time.

    `solve` uses rbsim's own method. The other methods state the same problem for any solver, over one vector
    x of the thrown start speeds and then the controls, row by row.

    Args:
        duration: in seconds; the Spec's by default.
        goal_q, goal_v: the state at the end. Entries that are None or NaN are left open.
        goals: any number of `Goal`s. With none of these three, the Spec's own.
        intervals: the rows of controls, each held for duration / intervals. By default 50, or 1 if there are none.
        throws: bodies, or names from `model.dof_names`, whose start speeds may be chosen too; by default the Spec's
            own. A change costs its square over two.
        effort: the weight of each control, or one for all. A thruster and its gimbal count by the share of their reach.
        hold: names of controls that are not chosen. Each keeps its actuator's own target, at no cost.
        limits: (lower, upper) for the controls, each one number or one per control. The actuators' own always hold.
        q, v: the start state, in place of the Spec's.
        avoid: bodies that all that is steered must keep clear of, all along its path.
        clearance: the gap to keep from those, in m. By default it is about 1% of the size of what moves.
        calm: whether an arm's accelerations cost too. Without that, the least effort is often a wild swing.
        tolerance: the largest miss of a goal, in its own units, that counts as reaching it.
    """

    def solve(
        self,
        *,
        guess: ArrayLike | None = None,
        q: ArrayLike | None = None,
        v: ArrayLike | None = None,
        max_iterations: int = 500,
        progress: Callable[[Solution], Any] | None = None,
    ) -> Solution:
        """Search by iLQR. If a goal is out of reach, it warns and returns the nearest attempt.

        Args:
            guess: a table of controls to start from.
            q, v: another start state, as a receding horizon needs.
            progress: called with each attempt. Raise in it to cancel.
        """
        for solution in self.iterate(guess=guess, q=q, v=v, max_iterations=max_iterations):
            if progress:
                progress(solution)
        if solution.warning:
            warnings.warn(solution.warning, stacklevel=2)
        return solution

    @property
    def start(self) -> Array:
        """An x to start from."""
        return np.r_[self._task.v[self._thrown], self._first.ravel()]

    def get_bounds(self) -> tuple[Array, Array]:
        """The least and the most of each entry of x."""
        endless = np.full(len(self._thrown), math.inf)
        return np.r_[-endless, self._least.ravel()], np.r_[endless, self._most.ravel()]

    def _at(self, x: ArrayLike) -> Plan:
        numbers, thrown = (
            np.array(checks.vector("x", x, len(self._thrown) + self._rest.size)),
            len(self._thrown),
        )
        if "_last" not in vars(self) or not np.array_equal(self._last[0], numbers):
            plan = self._roll(
                self._task,
                numbers[:thrown] - self._task.v[self._thrown],
                numbers[thrown:].reshape(self._rest.shape),
            )
            self._last: tuple[Array, Plan, Linearized | None] = numbers, plan, None
        return self._last[1]

    def _slopes(self, x: ArrayLike, mixtures: Callable[[Array], Array]) -> Array:
        task, plan = self._task, self._at(x)
        linear = self._last[2] or task.rollouts.linearize(plan.rollout)
        if linear is None:
            raise SimulationError("The run has no derivative at these controls. Start from others.")
        self._last = self._last[0], plan, linear
        by_state, by_controls = task.rollouts.pull_back(linear, mixtures(plan.rollout.residuals))
        return np.hstack([by_state @ task.throwing, by_controls.reshape(len(by_state), self._rest.size)])

    def cost(self, x: ArrayLike) -> float:
        """The cost of the effort, the throws and the goals that have a weight."""
        return self._task.cost(self._at(x))

    def cost_gradient(self, x: ArrayLike) -> Array:
        plan, wishes = self._at(x), self._task.goal_residuals.weights
        direct = np.r_[plan.throws, ((plan.rollout.controls - self._rest) * self._weights).ravel()]
        return (
            direct + self._slopes(x, lambda residuals: (wishes * residuals)[None])[0]
            if wishes.any()
            else direct
        )

    def misses(self, x: ArrayLike) -> Array:
        """The residuals of the goals that must be met: all zero at a solution."""
        return self._at(x).rollout.residuals[self._task.goal_residuals.is_hard]

    def misses_jacobian(self, x: ArrayLike) -> Array:
        return self._slopes_of(x, self._task.goal_residuals.is_hard)

    def intrusions(self, x: ArrayLike) -> Array:
        """How far bodies come within their clearances, at many times: none is above zero at a solution."""
        return self._at(x).rollout.residuals[self._task.goal_residuals.is_bound]

    def intrusions_jacobian(self, x: ArrayLike) -> Array:
        return self._slopes_of(x, self._task.goal_residuals.is_bound)

    def _slopes_of(self, x: ArrayLike, rows: NDArray[np.bool_]) -> Array:
        return self._slopes(x, lambda _: 1.0 * (np.flatnonzero(rows)[:, None] == np.arange(len(rows))))

    def solution(self, x: ArrayLike) -> Solution:
        """Make a Solution from another solver's answer. It has no feedback gains."""
        plan, task = self._at(x), self._task
        return self._finish(
            task, Iterate(plan, np.zeros((*self._rest.shape, task.rollouts.size)), True), [task.cost(plan)]
        )

    def for_scipy(self) -> dict[str, Any]:
        """The arguments of `scipy.optimize.minimize`."""
        constraints = (
            [{"type": "eq", "fun": self.misses, "jac": self.misses_jacobian}] if self.get_nec() else []
        )
        if self.get_nic():
            keep_out = {"fun": lambda x: -self.intrusions(x), "jac": lambda x: -self.intrusions_jacobian(x)}
            constraints.append({"type": "ineq", **keep_out})
        bounds = list(zip(*self.get_bounds(), strict=True))
        return {
            "fun": self.cost,
            "x0": self.start,
            "jac": self.cost_gradient,
            "bounds": bounds,
            "constraints": constraints,
        }

    def get_nec(self) -> int:
        """For pygmo: the number of misses."""
        return self._hard_count

    def get_nic(self) -> int:
        """For pygmo: the number of intrusions."""
        return int(self._task.goal_residuals.is_bound.sum())

    def fitness(self, x: ArrayLike) -> Array:
        """For pygmo: the cost, the misses, and the intrusions."""
        return np.r_[self.cost(x), self.misses(x), self.intrusions(x)]

    def gradient(self, x: ArrayLike) -> Array:
        """For pygmo: the slopes of `fitness`, row by row."""
        return np.r_[
            self.cost_gradient(x), self.misses_jacobian(x).ravel(), self.intrusions_jacobian(x).ravel()
        ]


def optimize(
    model: Model,
    duration: float | None = None,
    *,
    guess: ArrayLike | None = None,
    max_iterations: int = 500,
    progress: Callable[[Solution], Any] | None = None,
    **problem: Any,
) -> Solution:
    """The controls that reach a goal with the least effort: `Problem(model, duration, ...).solve(...)`."""
    return Problem(model, duration, **problem).solve(
        guess=guess, max_iterations=max_iterations, progress=progress
    )
