"""Finding the controls and start speeds that reach a goal with the least effort."""

from __future__ import annotations

import itertools
import math
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...errors import ModelError, ModelWarning, SimulationError, WarningCode
from ...model.model import Model
from ...model.settings import MOST_BYTES
from ...run.runner import Runner
from ...run.simulation import checked_settings
from ...spec import checks
from ...spec.checks import Array
from ...spec.goals import Goal, partly_given
from ...spec.joints import Free, Planar
from ...spec.scene import known
from .control_ranges import control_limits, control_units, own_controls, resting_controls, starting_controls
from .goal_residuals import GoalResiduals
from .ilqr import Iterate, Search
from .relaxed_model import advice, relaxed_model
from .rollouts import Linearized, Rollouts
from .solution import Solution
from .task import Plan, Task

DEFAULT_INTERVALS, MOST_INTERVALS = 50, 100_000
# The search aims this far inside the tolerance, since a replay takes other steps and has no feedback.
_MARGIN = 0.02
# In tolerances: an answer for the relaxed model that misses by less is a good start for the real one.
_NEARLY = 100


class Problem:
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
        tolerance: the largest miss of a goal, in its own units, that counts as reaching it.
    """

    def __init__(
        self,
        model: Model,
        duration: float | None = None,
        *,
        goal_q: ArrayLike | None = None,
        goal_v: ArrayLike | None = None,
        goals: Sequence[Goal] = (),
        intervals: int | None = None,
        throws: Sequence[str] | None = None,
        effort: ArrayLike = 1.0,
        hold: Sequence[str] = (),
        limits: tuple[ArrayLike, ArrayLike] | None = None,
        q: ArrayLike | None = None,
        v: ArrayLike | None = None,
        tolerance: float = 1e-4,
    ) -> None:
        settings = checked_settings(model, duration, q=q, v=v)
        self.model, self.duration = model, checks.positive("duration", settings.duration)
        self._tolerance, count = checks.positive("tolerance", tolerance), len(model.control_names)
        self._thrown = _thrown_freedoms(model, model.description.throws if throws is None else throws)
        held = [
            known(name, model.control_names, "hold", "control")
            for name in ([hold] if isinstance(hold, str) else hold)
        ]
        is_held = np.array([name in held for name in model.control_names], dtype=bool)
        if is_held.all() and not self._thrown:
            raise ModelError(
                "There is nothing to choose. Add a motor or a rotor that is not held, or a throw."
            )
        default = DEFAULT_INTERVALS if count else 1
        self.intervals = checks.count(
            "intervals", default if intervals is None else intervals, MOST_INTERVALS
        )
        if 24 * self.intervals * (2 * model.nv + count) ** 2 > MOST_BYTES:
            raise ModelError(
                f"{self.intervals} intervals of this model need over {MOST_BYTES >> 30} GB. Use fewer."
            )
        goals = _all_goals(model, goal_q, goal_v, goals)
        # With only a throw to choose, what happens after the last goal is of no account.
        last = max(float(np.max(self.duration if goal.time is None else goal.time)) for goal in goals)
        settings = replace(
            settings, duration=self.duration if count or not last else min(last, self.duration)
        )
        self._goal_residuals = GoalResiduals(goals, model.tree, settings.duration)

        least, most = control_limits(model)
        if limits is not None:
            if not isinstance(limits, Sequence | np.ndarray) or len(limits) != 2:
                raise ModelError("limits must be (lower, upper).")
            least = np.maximum(least, _per_control("limits", limits[0], count))
            most = np.minimum(most, _per_control("limits", limits[1], count))
        for name in np.array(model.control_names)[(least > most) & ~is_held]:
            raise ModelError(f"The limits leave control {str(name)!r} no room. Widen them.")
        self._weights = _per_control("effort", effort, count) * self.duration / self.intervals
        if not ((self._weights > 0) & np.isfinite(self._weights)).all():
            raise ModelError("effort must be above zero. Make it small for a control that is nearly free.")
        self._weights /= control_units(model) ** 2
        middles = (np.arange(self.intervals) + 0.5) * self.duration / self.intervals
        own = own_controls(model, middles)
        self._rest = np.where(is_held, own, np.clip(resting_controls(model, own), least, most))
        self._least, self._most = (np.where(is_held, self._rest, ends) for ends in (least, most))
        self._first = np.clip(starting_controls(model, self._rest), self._least, self._most)
        self._settings = replace(settings, controls=self._rest, times=self._goal_residuals.times)

    def __getstate__(self) -> dict[str, Any]:
        return {name: item for name, item in vars(self).items() if name not in ("_task", "_relaxed", "_last")}

    @cached_property
    def _task(self) -> Task:
        return self._task_on(self.model)

    @cached_property
    def _relaxed(self) -> Task | None:
        model = relaxed_model(self.model)
        return None if model is None else self._task_on(model)

    def _task_on(self, model: Model) -> Task:
        rollouts = Rollouts(
            model, self._settings, self._goal_residuals, (self._least, self._most), model is not self.model
        )
        # Closing its loops may have changed the start.
        q, v, _ = rollouts.public_state(rollouts.start)
        return Task(
            rollouts,
            self._goal_residuals,
            q,
            v,
            self._thrown,
            self._least,
            self._most,
            self._rest,
            self._weights,
        )

    def _roll(self, task: Task, throws: Array, controls: Array) -> Plan:
        if plan := task.roll(throws, controls):
            return plan
        self._replay(task, throws, controls)
        raise SimulationError(
            "These controls make the run far too slow to optimise. Start from gentler ones."
        )

    def _replay(self, task: Task, throws: Array, controls: Array) -> Runner:
        """Replay the throws and controls in a plain run at the default settings."""
        runner = Runner(
            self.model, replace(self._settings, q=task.q, v=task.start_v(throws), controls=controls)
        )
        runner.advance()
        return runner

    def _finish(self, task: Task, found: Iterate, costs: Sequence[float]) -> Solution:
        replay = self._replay(task, found.plan.throws, found.plan.rollout.controls)
        residuals = self._goal_residuals.residuals(replay.arrays(len(self._goal_residuals.times)))
        miss = task.miss(residuals)
        converged = miss <= self._tolerance and (found.is_settled or bool(self._goal_residuals.is_hard.any()))
        if task.rollouts.model is not self.model:
            converged &= bool(np.abs(residuals - found.plan.rollout.residuals).max() <= self._tolerance)
        solution = Solution(task, found, self.duration, costs, miss, converged)
        if miss > self._tolerance:
            body, aim, time = self._goal_residuals.worst(residuals)
            message = (
                f"The goal is out of reach, as far as the search can tell: at best the {aim} of {body!r} misses by "
                f"{miss:.3g} at {time:.3g} s. {advice(self.model, replay.trajectory(), solution.v)}"
            )
            solution.warning = ModelWarning(message, body, time, code=WarningCode.GOAL_MISSED)
        return solution

    def iterate(
        self,
        *,
        guess: ArrayLike | None = None,
        q: ArrayLike | None = None,
        v: ArrayLike | None = None,
        max_iterations: int = 500,
    ) -> Iterator[Solution]:
        """As `solve`, but it yields the attempt after each step. The last is the result, and it gives no warning."""
        most, controls = checks.count("max_iterations", max_iterations, 10**9), self._first
        if guess is not None:
            given = checked_settings(self.model, self.duration, controls=guess).controls
            controls = given[(2 * np.arange(self.intervals) + 1) * len(given) // (2 * self.intervals)]
        costs: list[float] = []
        results = []
        if guess is None and most > 1 and self._relaxed:
            results = [(yield from self._search(self._from(self._relaxed, q, v), controls, costs, most // 2))]
        if not results or not results[0].converged:
            if results and results[0].miss < _NEARLY * self._tolerance:
                controls = results[0].controls
            results.insert(0, (yield from self._search(self._from(self._task, q, v), controls, costs, most)))
        yield min(results, key=lambda result: (not result.converged, result.miss))

    def _from(self, task: Task, q: ArrayLike | None, v: ArrayLike | None) -> Task:
        if q is None and v is None:
            return task
        start = checked_settings(
            self.model, self.duration, q=task.q if q is None else q, v=task.v if v is None else v
        )
        return replace(task, q=start.q, v=start.v)

    def _search(
        self, task: Task, controls: Array, costs: list[float], most: int
    ) -> Generator[Solution, None, Solution]:
        """Yields each attempt and adds its cost, until there are `most`. Returns the best."""
        plan = self._roll(task, np.zeros(len(self._thrown)), controls)
        best = Iterate(plan, np.zeros((*controls.shape, task.rollouts.size)), False)
        aimed = _MARGIN * self._tolerance
        for found in itertools.islice(Search(task, plan, aimed), most - len(costs)):
            miss = task.miss(found.plan.rollout.residuals)
            if miss <= max(task.miss(best.plan.rollout.residuals), aimed):
                best = found
            costs.append(task.cost(found.plan))
            yield Solution(task, found, self.duration, costs, miss, False)
        return self._finish(task, best, costs)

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
        plan, wishes = self._at(x), self._goal_residuals.weights
        direct = np.r_[plan.throws, ((plan.rollout.controls - self._rest) * self._weights).ravel()]
        return (
            direct + self._slopes(x, lambda residuals: (wishes * residuals)[None])[0]
            if wishes.any()
            else direct
        )

    def misses(self, x: ArrayLike) -> Array:
        """The residuals of the goals that must be met: all zero at a solution."""
        return self._at(x).rollout.residuals[self._goal_residuals.is_hard]

    def misses_jacobian(self, x: ArrayLike) -> Array:
        return self._slopes(x, lambda residuals: np.eye(len(residuals))[self._goal_residuals.is_hard])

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
        return int(self._goal_residuals.is_hard.sum())

    def fitness(self, x: ArrayLike) -> Array:
        """For pygmo: the cost, and then the misses."""
        return np.r_[self.cost(x), self.misses(x)]

    def gradient(self, x: ArrayLike) -> Array:
        """For pygmo: the slopes of `fitness`, row by row."""
        return np.r_[self.cost_gradient(x), self.misses_jacobian(x).ravel()]


def _per_control(what: str, given: ArrayLike, count: int) -> Array:
    numbers = [checks.bound(what, entry) for entry in np.ravel(given).tolist()]
    if len(numbers) not in (1, count):
        raise ModelError(f"{what} must be one number, or one for each of the {count} controls.")
    return np.resize(np.array(numbers), count)


def _thrown_freedoms(model: Model, throws: Sequence[str]) -> list[int]:
    found: list[int] = []
    for name in [throws] if isinstance(throws, str) else throws:
        if (
            known(name, {*model.body_names, *model.dof_names}, "throws", "body or freedom")
            not in model.body_names
        ):
            found.append(model.dof_names.index(name))
            continue
        node = model.tree.nodes[name]
        if not node.joint.nv:
            raise ModelError(f"throws: {name!r} is fixed. Give it a joint that moves.", name)
        slides = 3 if isinstance(node.joint, Free) else 2 if isinstance(node.joint, Planar) else node.joint.nv
        found += range(node.v.start, node.v.start + slides)
    return list(dict.fromkeys(found))


def _all_goals(
    model: Model, goal_q: ArrayLike | None, goal_v: ArrayLike | None, goals: Sequence[Goal]
) -> list[Goal]:
    if isinstance(goals, Goal) or not all(isinstance(goal, Goal) for goal in goals):
        raise ModelError("goals must be a list such as [rbsim.Goal('box', position=(1, 0, 0))].")
    found = list(goals)
    for kind, given, length in (("q", goal_q, model.nq), ("v", goal_v, model.nv)):
        entries = (None,) * length if given is None else partly_given(f"goal_{kind}", given, length)
        for node in model.tree.carriers:
            own: dict[str, Any] = {kind: entries[getattr(node, kind)]}
            if any(entry is not None for entry in own[kind]):
                found.append(Goal(node.name, **own))
    if not (found or model.description.goals):
        raise ModelError("There is no goal. Give goal_q, goal_v or goals.")
    return found or list(model.description.goals)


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
