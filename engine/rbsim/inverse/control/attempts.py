"""The searches that a problem is given, one after another, until one holds in a plain run."""

from __future__ import annotations

import itertools
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...errors import SimulationError
from ...model.reaching.descent import Freedoms
from ...run.runner import Runner
from ...run.simulation import checked_settings
from ...spec import checks
from ...spec.checks import Array
from ...spec.goals import Goal
from .arm_paths import Planner
from .arms import Arms
from .detours import detour
from .diagnosis import diagnosis
from .ilqr import Iterate, Search
from .solution import Solution
from .statement import Statement
from .task import Plan, Task

# The search aims this far inside the tolerance, since a replay takes other steps and has no feedback.
_MARGIN = 0.02
# In tolerances: an answer for the relaxed model that misses by less is a good start for the real one.
_NEARLY = 100
# The steps of a search that only finds a start, and of one that mends an arm's answer on the real model.
_FIRST_STEPS, _MENDING_STEPS = 25, 12
_MOST_DETOURS = 4
# A search keeps the residuals of clearances under 1, and a replay may differ a little.
_CLEAR = 1.05

Searching = Generator[Solution, None, "Attempt"]


class Attempt(NamedTuple):
    """A search's best, as a replay judges it and as it was planned."""

    solution: Solution
    found: Iterate


class Attempts(Statement):
    def _roll(self, task: Task, throws: Array, controls: Array) -> Plan:
        if plan := task.roll(throws, controls):
            return plan
        self._replay(task, throws, controls)
        raise SimulationError(
            "These controls make the run far too slow to optimise. Start from gentler ones."
        )

    def _replay(self, task: Task, throws: Array, controls: Array) -> Runner:
        """Replay the throws and controls in a plain run at the default settings."""
        start: dict[str, Any] = {"q": task.q, "v": task.start_v(throws)}
        runner = Runner(
            self.model, replace(self._settings, times=task.goal_residuals.times, controls=controls, **start)
        )
        runner.advance()
        return runner

    def _finish(
        self, task: Task, found: Iterate, costs: Sequence[float], last: Plan | None = None
    ) -> Solution:
        """Judge an answer by its replay. `last` is where its search ended."""
        replay, rows = self._replay(task, found.plan.throws, found.plan.rollout.controls), task.goal_residuals
        residuals, planned = rows.residuals(replay.arrays(len(rows.times))), found.plan.rollout.residuals
        miss, run = task.miss(residuals), replay.trajectory()
        avoided = {frozenset((node.name, other.name)) for node, other in self._avoided}
        hits = [hit for hit in run.contacts if frozenset((hit.body, hit.other)) in avoided]
        is_clear = not hits and residuals[rows.is_clearance].max(initial=0) <= _CLEAR
        converged = miss <= self._tolerance and is_clear and (found.is_settled or bool(rows.is_hard.any()))
        if task.rollouts.model is not self.model:
            converged &= bool(np.abs(residuals - planned)[rows.is_goal].max() <= self._tolerance)
        solution = Solution(task, found, self.duration, costs, miss, converged)
        if miss > self._tolerance or not is_clear:
            ending = (last or found.plan).rollout.residuals
            solution.warning = diagnosis(
                self.model, task, run, solution, (residuals, planned, ending), avoided, self._tolerance
            )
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
        is_warm = bool(self._arms or self._avoid)
        if (guess is not None and not is_warm) or most == 1 or not (is_warm or self._relaxed):
            task = self._from(self._task, q, v)
            yield (yield from self._search(task, self._start(task, controls), costs, most)).solution
            return
        task = self._from(self._relaxed or self._task, q, v)
        share = most // 2 if self._relaxed and not is_warm else most
        if guess is not None:
            first = yield from self._search(task, self._start(task, controls), costs, share, is_warm)
        elif self._arms:
            first = yield from self._search_along_path(task, self._arms, costs, share)
        elif self._avoid:
            first = yield from self._search_by_detours(task, costs, share)
        else:
            first = yield from self._search(task, self._start(task, controls), costs, share)
        if first.solution.converged or not (self._relaxed or is_warm):
            yield first.solution
        elif is_warm:
            yield (yield from self._mend(task, first, costs, most))
        else:
            real, is_near = self._from(self._task, q, v), first.solution.miss < _NEARLY * self._tolerance
            start = self._start(real, first.solution.controls if is_near else controls)
            second = yield from self._search(real, start, costs, most)
            yield min(second.solution, first.solution, key=lambda result: (not result.converged, result.miss))

    def _start(self, task: Task, controls: Array) -> Plan:
        return self._roll(task, np.zeros(len(self._thrown)), controls)

    def _mend(
        self, task: Task, first: Attempt, costs: list[float], most: int
    ) -> Generator[Solution, None, Solution]:
        """Make a sound plan hold in a plain run, if it nearly does under its own feedback."""
        solution, found = first
        if task.miss(found.plan.rollout.residuals) > self._tolerance:
            return solution
        controls = self._fed_back(task, solution)
        plan = found.plan._replace(rollout=found.plan.rollout._replace(controls=controls))
        mended = self._finish(task, found._replace(plan=plan), costs)
        if not mended.converged and mended.miss < _NEARLY * self._tolerance and self._relaxed:
            real = self._from(self._task, task.q, task.v)
            start, steps = self._roll(real, plan.throws, controls), min(len(costs) + _MENDING_STEPS, most)
            mended = (yield from self._search(real, start, costs, steps, is_warm=True)).solution
        return mended if mended.converged else solution

    def _fed_back(self, task: Task, solution: Solution) -> Array:
        """The controls that a plan's feedback gives in a plain run. Replayed, they make up for its errors."""
        controls, rate = solution.controls.copy(), self.intervals / self._settings.duration
        freedoms = Freedoms(self.model, self.model.tree.carriers, 1.0)

        def steer(time: float, q: Array, v: Array) -> Array:
            at = min(round(time * rate), self.intervals - 1)
            if time * rate < self.intervals - 0.5:
                gap = np.r_[freedoms.between(solution.q[at], q), v - solution.v[at]]
                controls[at] = np.clip(
                    solution.controls[at] + solution.gains[at] @ gap, task.least[at], task.most[at]
                )
            return controls[at]

        start: dict[str, Any] = {"q": task.q, "v": solution.start_v}
        settings = checked_settings(
            self.model, self._settings.duration, controls=steer, control_rate=rate, **start
        )
        Runner(self.model, settings).advance()
        return controls

    def _search_along_path(self, task: Task, arms: Arms, costs: list[float], most: int) -> Searching:
        """From a policy that leads the arms along a path."""
        task.goal_residuals.start_at(task.q)
        planner, duration = Planner(arms, task.q, task.goal_residuals.clearances), self._settings.duration
        path = planner.path(self._goals, np.linspace(0, duration, self.intervals + 1))
        policy = arms.following(task.rollouts, path, (task.q, task.v), self._first, duration / self.intervals)
        plan = policy and task.roll(np.zeros(len(self._thrown)), *policy)
        steps = min(most, 2 * _FIRST_STEPS) if planner.is_hopeless else most
        return (
            yield from self._search(
                task, plan or self._start(task, self._first), costs, steps, plan is not None
            )
        )

    def _search_by_detours(self, task: Task, costs: list[float], most: int) -> Searching:
        """First with no obstacles, and through more and more places that lead round them; then with them."""
        clearances, passed = task.goal_residuals.clearances, list[Goal]()
        assert clearances
        task.goal_residuals.start_at(task.q)
        plan = self._start(task, self._first)
        for _ in range(_MOST_DETOURS + 1):
            free = replace(
                self._task_on(task.rollouts.model, [*self._goals, *passed], has_terms=False),
                q=task.q,
                v=task.v,
            )
            start = self._roll(free, plan.throws, plan.rollout.controls)
            steps = len(costs) + min(_FIRST_STEPS if passed else most, (most - len(costs)) // 2)
            found = yield from self._descend(free, start, costs, steps)
            plan = task.roll(found[0].plan.throws, found[0].plan.rollout.controls) or plan
            samples = task.rollouts.samples_at(clearances.times)
            if not (place := detour(clearances, samples["bodies"], samples["q"])):
                break
            passed.append(place)
        return (yield from self._search(task, plan, costs, most, is_warm=True))

    def _from(self, task: Task, q: ArrayLike | None, v: ArrayLike | None) -> Task:
        if q is None and v is None:
            return task
        start = checked_settings(
            self.model, self.duration, q=task.q if q is None else q, v=task.v if v is None else v
        )
        return replace(task, q=start.q, v=start.v)

    def _descend(
        self, task: Task, plan: Plan, costs: list[float], most: int, is_warm: bool = False
    ) -> Generator[Solution, None, tuple[Iterate, Iterate]]:
        """Yields each attempt and adds its cost, until there are `most`. Returns the best and the last."""
        best = found = Iterate(plan, np.zeros((*self._rest.shape, task.rollouts.size)), False)
        aimed = _MARGIN * self._tolerance

        def rank(each: Iterate) -> tuple[float, float]:
            return max(task.excess(each.plan.rollout.residuals), 1), max(
                task.miss(each.plan.rollout.residuals), aimed
            )

        for found in itertools.islice(Search(task, plan, aimed, is_warm), max(most - len(costs), 0)):
            if rank(found) <= rank(best):
                best = found
            costs.append(task.cost(found.plan))
            yield Solution(task, found, self.duration, costs, task.miss(found.plan.rollout.residuals), False)
        return best, found

    def _search(
        self, task: Task, plan: Plan, costs: list[float], most: int, is_warm: bool = False
    ) -> Searching:
        best, last = yield from self._descend(task, plan, costs, most, is_warm)
        return Attempt(self._finish(task, best, costs, last.plan), best)
