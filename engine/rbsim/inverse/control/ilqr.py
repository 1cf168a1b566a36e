"""Box-limited iLQR, inside an augmented Lagrangian that drives the misses of hard goals to zero.

The start speeds that may be chosen are the controls of a step of their own, before the first interval.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...kernels.algebra.bounded import solve_bounded
from ...kernels.compiler.loading import bind, new_memory
from ...kernels.optimal.riccati import Riccati, sweep_back
from ...model.bounded_problems import new_problem
from ...spec.checks import Array
from .path_terms import GIVE
from .rollouts import Linearized
from .task import Plan, Task

_SHARES = (1.0, 0.5, 0.25, 0.1, 0.03, 0.01)
# Of the cost: a promised gain that is not worth a step, while the goal is far off and at the end.
_ROUGH, _FINE = 1e-2, 1e-4
# Of the cost: a whole round that gains less is the last.
_CRAWL = 1e-3
# In radians: a step that turns a body by more than this may gain or lose it a whole turn.
_LARGEST_TURN = 2.0
_NO_REACH = 1e-9
_STEPS_PER_ROUND, _STALLED_ROUNDS = 12, 6
_MOST_LEAD_INS, _LEAD_IN_STEPS, _LED_IN = 12, 8, 0.2
_FIRST_PENALTY, _PENALTY_GROWTH, _MOST_PENALTY_GROWTH = 3.0, 5.0, 1e16
# In units of the cost: the first penalty of a goal in a warm search, and that of a bound.
_WARM_PENALTY, _BOUND_PENALTY = 300.0, 1e-2
# An unstable motion that goes on for long has slopes that overflow.
_MOST_REACH = 1e200


class Iterate(NamedTuple):
    plan: Plan
    gains: Array  # (intervals, controls, x)
    is_settled: bool  # no small change would make it better


class _Backward:
    def __init__(self, task: Task) -> None:
        memory, self._task = new_memory(), task
        (intervals, self._count), self._size = task.rest.shape, task.rollouts.size
        self._width = count = max(self._count, len(task.thrown))
        steps, width = intervals + 1, self._size + 1
        size = count + width
        shapes = {
            "costs": (steps, size, size),
            "maps": (steps, width, size),
            **dict.fromkeys(("least", "most", "damping"), (steps, count)),
            "gains": (steps, count, width),
            "value": (width, width),
            "closed": (size, width),
            **dict.fromkeys(("quality", "product"), (size, size)),
        }
        self._arrays = {name: np.zeros(shape) for name, shape in shapes.items()}
        self._arrays["closed"][count:] = np.eye(width)
        self._arrays["maps"][:, -1, -1] = 1
        self._arrays["maps"][0, :-1, : len(task.thrown)] = task.throwing
        self._weights = np.ones((steps, count))
        self._weights[1:, : self._count] = task.weights
        self._record = memory.record(
            Riccati,
            steps=steps,
            controls=count,
            width=width,
            problem=new_problem(memory, count),
            solve=solve_bounded,
            **{name: memory.shared(float, numbers) for name, numbers in self._arrays.items()},
        )
        self._sweep = bind(sweep_back, self._record)

    def __call__(
        self, plan: Plan, linear: Linearized, weights: Array, forces: Array, damping: float
    ) -> tuple[Array, Array, Array, float]:
        """The change in the throws and in the controls, the gains, and the fall in cost that they promise.

        `weights` and `forces` are the curvature and the slope of the cost in each residual.
        """
        task, arrays, count, thrown = self._task, self._arrays, self._count, len(self._task.thrown)
        used, controls = np.r_[:count, self._width : self._width + self._size], plan.rollout.controls
        arrays["maps"][1:, :-1, used] = linear.ends
        felt = np.flatnonzero(weights)
        rows, weights, forces = np.zeros((len(felt), arrays["costs"].shape[1])), weights[felt], forces[felt]
        rows[:, used] = linear.residuals[felt]
        costs, diagonal = arrays["costs"], np.arange(self._width)
        costs[:] = 0
        costs[:, diagonal, diagonal] = self._weights
        costs[0, :thrown, -1], costs[1:, :count, -1] = plan.throws, (controls - task.rest) * task.weights
        terms = rows[:, :, None] * (weights[:, None] * rows)[:, None]
        terms[:, :, -1] = forces[:, None] * rows
        np.add.at(costs, 1 + task.rollouts.interval_of[felt], terms)
        costs[:, -1] = costs[:, :, -1]
        arrays["least"][0, :thrown], arrays["most"][0, :thrown] = -math.inf, math.inf
        arrays["least"][1:, :count], arrays["most"][1:, :count] = task.least - controls, task.most - controls
        arrays["damping"][:] = damping * self._weights
        self._sweep()
        gains = arrays["gains"].copy()
        return (
            gains[0, :thrown, -1],
            gains[1:, :count, -1],
            gains[1:, :count, :-1],
            -0.5 * arrays["value"][-1, -1],
        )


class _Bounds:
    """The multipliers and penalties of the rows that must not be above zero. Other rows have none."""

    def __init__(self, is_bound: NDArray[np.bool_]) -> None:
        self._is_bound, self._growth, self._least = is_bound, 1.0, math.inf
        self._multipliers, self.penalties = np.zeros((2, len(is_bound)))
        self.is_stuck = False

    def take_on(self, cost: float) -> None:
        self.penalties[self._is_bound] = _BOUND_PENALTY * (cost or 1.0)

    def forces(self, residuals: Array) -> Array:
        return np.asarray(np.maximum(self._multipliers + self.penalties * residuals, 0.0))

    def cost(self, residuals: Array) -> float:
        forces = self.forces(residuals)
        return float((forces[forces > 0] ** 2 / self.penalties[forces > 0]).sum() / 2)

    def tighten(self, residuals: Array) -> float:
        """End a round, and return the largest of their residuals."""
        excess, self._multipliers = float(residuals[self._is_bound].max(initial=0)), self.forces(residuals)
        if excess > 0.5 and self._growth < _MOST_PENALTY_GROWTH:
            self.penalties *= _PENALTY_GROWTH
            self._growth *= _PENALTY_GROWTH
        self.is_stuck = excess > max(0.98 * self._least, 1) and self._growth > 1e3
        self._least = min(self._least, max(excess, 1))
        return excess


class Search:
    """An iLQR search with an augmented Lagrangian.

    Each hard residual has a multiplier and a penalty, which is zero until its goal is taken on. A search that
    `is_warm` starts near an answer, and holds on to its goals from the first step.
    """

    def __init__(self, task: Task, plan: Plan, tolerance: float, is_warm: bool = False) -> None:
        self._task, self._plan, self._tolerance, self._is_warm = task, plan, tolerance, is_warm
        self._bounds = _Bounds(task.goal_residuals.is_bound)
        self._backward, self._damping = _Backward(task), 0.0
        self._multipliers, self._penalties = np.zeros((2, len(task.goal_residuals.is_hard)))
        self._gains = np.zeros((*task.rest.shape, task.rollouts.size))

    @property
    def _misses(self) -> Array:
        return self._plan.rollout.residuals * (self._penalties > 0)

    def _merit(self, plan: Plan) -> float:
        residuals = plan.rollout.residuals
        return self._task.cost(plan) + float(
            residuals @ (self._multipliers + 0.5 * self._penalties * residuals) + self._bounds.cost(residuals)
        )

    @np.errstate(all="ignore")
    def _reach(self, linear: Linearized, rows: Array) -> float:
        """How much of the squared miss in some rows a unit of cost can take away, at first."""
        task, misses = self._task, self._plan.rollout.residuals * rows
        direction = misses if np.abs(misses).max() > 1e-9 else 1.0 * rows
        by_state, by_controls = task.rollouts.pull_back(
            linear, direction[None] / (np.linalg.norm(direction) or 1)
        )
        reach = (by_controls**2 / task.weights * (task.least < task.most)).sum()
        return float(np.fmin(reach + ((by_state @ task.throwing) ** 2).sum(), _MOST_REACH))

    def _take_on(self, linear: Linearized, rows: Array) -> None:
        """Take on some rows, with a penalty that makes the first step close most of their miss, whatever the units."""
        new = rows & (self._penalties == 0)
        cost, reach = self._task.cost(self._plan) + self._task.usual_cost, self._reach(linear, new)
        first = _FIRST_PENALTY / (reach or _FIRST_PENALTY)
        self._penalties[new] = max(first, _WARM_PENALTY * cost) if self._is_warm else first
        self._bounds.take_on(cost + float(self._penalties @ self._misses**2) * (not self._is_warm))

    @np.errstate(all="ignore")
    def _step(self, linear: Linearized, precision: float) -> bool:
        """Take one iLQR step. Returns False if no step was worth taking, or none helps."""
        task, plan, merit = self._task, self._plan, self._merit(self._plan)
        weights, pressure = (
            self._penalties + task.goal_residuals.weights,
            0.5 * float(self._penalties @ self._misses**2),
        )
        forces, scale = self._multipliers + weights * plan.rollout.residuals, task.cost(plan) + pressure
        pushes = self._bounds.forces(plan.rollout.residuals)
        weights, forces = weights + self._bounds.penalties * (pushes > 0), forces + pushes
        worthwhile = precision * scale
        if task.miss(self._misses) > self._tolerance:
            # However cheap the goal is to miss, a step that closes in on it is worth taking.
            worthwhile = min(worthwhile, 0.1 * pressure)
        if task.excess(plan.rollout.residuals) > 1:
            worthwhile = min(worthwhile, 0.1 * float(self._bounds.penalties.max()))
        for _ in range(8):
            throws, change, gains, promise = self._backward(plan, linear, weights, forces, self._damping)
            if math.isfinite(promise):
                self._gains = gains
                if promise <= max(worthwhile, 1e-13 * scale) and not self._damping:
                    return False
                for share in _SHARES:
                    controls = plan.rollout.controls + share * change
                    tried = task.roll(plan.throws + share * throws, controls, gains, plan.rollout.states)
                    if not tried or task.rollouts.largest_turn(plan.rollout, tried.rollout) > _LARGEST_TURN:
                        continue
                    # Once it has sunk into something thin, the slopes no longer lead back out.
                    if self._is_warm and task.intrusion(tried) > max(1 / GIVE, task.intrusion(plan)):
                        continue
                    if merit - self._merit(tried) > 0.1 * share * promise > 0:
                        if share >= 0.5:
                            self._damping = self._damping / 10 if self._damping > 0.1 else 0.0
                        elif share < 0.2:
                            self._damping = max(5 * self._damping, 1.0)
                        self._plan = tried
                        return True
                if promise <= max(1e-3 * worthwhile, 1e-10 * scale):
                    break
            self._damping = max(30 * self._damping, 1.0)
        self._damping = 0.0
        return False

    def _lead_in(self) -> Iterator[Iterate]:
        """Take on a row of orientations one by one, since each is only known up to whole turns."""
        task = self._task
        for sample in task.goal_residuals.turning_samples[:-1][
            :: 1 + len(task.goal_residuals.turning_samples) // _MOST_LEAD_INS
        ]:
            for _ in range(_LEAD_IN_STEPS):
                if (linear := task.rollouts.linearize(self._plan.rollout)) is None:
                    return
                self._take_on(linear, task.goal_residuals.is_hard & (task.goal_residuals.samples <= sample))
                self._step(linear, _ROUGH)
                yield Iterate(self._plan, self._gains, False)
                if task.miss(self._misses) < _LED_IN:
                    break
                self._penalties *= _PENALTY_GROWTH

    def __iter__(self) -> Iterator[Iterate]:
        """Yield each step's result, until the search has settled or the goal has stopped coming nearer."""
        yield from () if self._is_warm else self._lead_in()
        task, linear = self._task, self._task.rollouts.linearize(self._plan.rollout)
        if linear is None:
            return
        self._take_on(linear, task.goal_residuals.is_hard)
        first_reach, growth, stalled = self._reach(linear, task.goal_residuals.is_hard), 1.0, 0
        last_miss, best_miss = task.miss(self._misses), math.inf
        nearest = self._plan, linear, last_miss
        # The cost of calm is a matter of taste, and not worth its last percent.
        is_calm = task.usual_cost > 0
        while stalled < _STALLED_ROUNDS:
            is_near, last_cost = last_miss < 100 * self._tolerance, task.cost(self._plan)
            for _ in range(_STEPS_PER_ROUND // 3 if is_calm else _STEPS_PER_ROUND):
                has_moved = self._step(linear, (_FINE if is_near else _ROUGH) / 10**stalled)
                if not has_moved:
                    break
                if (linear := task.rollouts.linearize(self._plan.rollout)) is None:
                    return
                yield Iterate(self._plan, self._gains, False)
            miss = task.miss(self._misses)
            crawls = task.cost(self._plan) > (1 - _CRAWL * (10 if is_calm else 1)) * last_cost
            excess = self._bounds.tighten(self._plan.rollout.residuals)
            if miss < self._tolerance and is_near and excess <= 1 and (crawls or not has_moved):
                yield Iterate(self._plan, self._gains, True)
                return
            self._multipliers += self._penalties * self._misses
            if miss < nearest[2]:
                nearest = self._plan, linear, miss
            elif self._reach(linear, task.goal_residuals.is_hard) < _NO_REACH * first_reach:
                # Saving effort has led to where nothing helps, as when a push is too weak to beat friction.
                self._plan, linear, _ = nearest
            if miss > max(0.1 * last_miss, self._tolerance) and growth < _MOST_PENALTY_GROWTH:
                # A row that is missed by little is not what holds the search back.
                self._penalties[np.abs(self._misses) > 0.1 * miss] *= _PENALTY_GROWTH
                growth *= _PENALTY_GROWTH
            # Where the motion is unstable, the first penalties are far too low to be felt.
            is_felt = (
                self._penalties @ self._misses**2 > task.cost(self._plan) or growth >= _MOST_PENALTY_GROWTH
            )
            is_stuck = miss > max(0.98 * best_miss, self._tolerance) and growth > 1e3 and is_felt
            is_stuck = is_stuck or self._bounds.is_stuck
            last_miss, best_miss, stalled = miss, min(miss, best_miss), stalled + 1 if is_stuck else 0
