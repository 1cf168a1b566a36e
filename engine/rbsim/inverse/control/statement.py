"""An optimal control problem as the user states it, checked and put into numbers."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...errors import ModelError
from ...model.model import Model
from ...model.settings import MOST_BYTES
from ...model.tree import Node
from ...run.simulation import checked_settings
from ...spec import checks
from ...spec.checks import Array
from ...spec.goals import Goal, partly_given
from ...spec.joints import Free, Planar
from ...spec.machines import Actuator
from ...spec.scene import known
from .arms import Arms, find_arms
from .control_ranges import control_limits, control_units, own_controls, resting_controls, starting_controls
from .goal_residuals import GoalResiduals
from .obstacles import BodyPair, Obstacles, obstacle_pairs, own_pairs
from .path_terms import Clearances, Term
from .relaxed_model import relaxed_model
from .rollouts import Rollouts
from .task import Task

DEFAULT_INTERVALS, MOST_INTERVALS = 50, 100_000
# Bounds are looked at in each interval, and at least so many times in all.
_LEAST_LOOKS = 100


class Statement:
    """What `Problem` is given. It explains the arguments."""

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
        avoid: Sequence[str] = (),
        clearance: float | None = None,
        calm: bool = True,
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
        self._goals = goals
        self._hard_count = int(GoalResiduals(goals, model.tree, settings.duration).is_hard.sum())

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
        self._settings = replace(settings, controls=self._rest)
        self._chosen = [name for name in model.control_names if name not in held]
        self._is_calm, self._clearance = (
            checks.flag("calm", calm),
            checks.optional(checks.positive)("clearance", clearance),
        )
        if not isinstance(avoid, Iterable):
            raise ModelError(f"avoid must be a list of the names of bodies, not {avoid!r:.80}.")
        self._avoid = [avoid] if isinstance(avoid, str) else list(avoid)
        if clearance is not None and not self._avoided:
            raise ModelError("clearance is the gap to keep from the bodies in avoid. Name some.")
        self._looks = self.intervals * math.ceil(_LEAST_LOOKS / self.intervals)
        if 8 * self._looks * len(self._avoided) * (2 * model.nv + count) > MOST_BYTES / 4:
            raise ModelError(
                f"Keeping {len(self._avoided):,} pairs of bodies apart needs too much memory. Avoid fewer."
            )

    def __getstate__(self) -> dict[str, Any]:
        made = ("_task", "_relaxed", "_last", "_arms", "_avoided", "_obstacles", "_steered")
        return {name: item for name, item in vars(self).items() if name not in made}

    @cached_property
    def _steered(self) -> list[Node]:
        """The bodies that move with what is chosen, or have goals."""
        tree = self.model.tree
        names = [
            part.body
            for part in self.model.description.parts_of(Actuator)
            if set(part.control_names) & set(self._chosen)
        ]
        moved = {tree.nodes[name].carrier for name in (*names, *(goal.body for goal in self._goals))}
        moved |= {tree.dof_nodes[freedom] for freedom in self._thrown}
        islands = [island for island in self.model.islands if not moved.isdisjoint(island.carriers)]
        return [node for island in islands for node in island.nodes if node.carrier]

    @cached_property
    def _avoided(self) -> list[BodyPair]:
        return obstacle_pairs(self.model, self._avoid, self._steered)

    @cached_property
    def _arms(self) -> Arms | None:
        return find_arms(self.model, self._chosen, self._settings.q) if self._is_calm else None

    @cached_property
    def _obstacles(self) -> Obstacles | None:
        own = own_pairs(self.model, self._arms.nodes) if self._arms else []
        taken = set(map(frozenset, self._avoided))
        pairs = [*self._avoided, *(pair for pair in own if frozenset(pair) not in taken)]
        return Obstacles(self.model, pairs) if pairs else None

    @property
    def _moves_only_arms(self) -> bool:
        return self._arms is not None and set(self._steered) <= set(self._arms.nodes)

    @cached_property
    def _task(self) -> Task:
        return self._task_on(self.model, self._goals)

    @cached_property
    def _relaxed(self) -> Task | None:
        arms, apart, solid = self._arms, list(self._avoided), self.model.contact_plan.shapes
        if arms and self._moves_only_arms:
            apart += [
                (node, other) for node in arms.nodes if node in solid for other in solid if not other.carrier
            ]
        model = relaxed_model(self.model, arms.joints if arms else (), apart)
        return None if model is None else self._task_on(model, self._goals)

    def _terms(self, is_relaxed: bool) -> tuple[list[Term], float]:
        """What holds along the path, and the usual cost of an arm's move."""
        terms, usual_cost, duration = list[Term](), 0.0, self._settings.duration
        if self._obstacles:
            placed = [goal for goal in self._goals if goal.position or goal.orientation or goal.q]
            asked = [duration if goal.time is None else goal.time for goal in placed if goal.weight is None]
            times = [time for own in asked for time in np.ravel(own)]
            terms.append(
                Clearances(self._obstacles, len(self._avoided), self._clearance, times, duration, self._looks)
            )
        if self._arms:
            weights = self._weights * self.intervals / duration
            calm, usual_cost = self._arms.calm(self._settings.q, weights, duration, self.intervals)
            terms.append(calm)
            if is_relaxed:
                terms += self._arms.bounds(self._goals, np.linspace(0, duration, self._looks + 1)[1:])
        return terms, usual_cost

    def _task_on(self, model: Model, goals: Sequence[Goal], has_terms: bool = True) -> Task:
        terms, usual_cost = self._terms(model is not self.model) if has_terms else ([], 0.0)
        residuals = GoalResiduals(goals, model.tree, self._settings.duration, terms)
        is_servoed = self._arms is not None and self._arms.has_only_servos and self._moves_only_arms
        limits, is_rough = (self._least, self._most), model is not self.model
        rollouts = Rollouts(model, self._settings, residuals, limits, is_rough, is_servoed)
        # Closing its loops may have changed the start.
        q, v, _ = rollouts.public_state(rollouts.start)
        return Task(
            rollouts,
            residuals,
            q,
            v,
            self._thrown,
            self._least,
            self._most,
            self._rest,
            self._weights,
            {node.name for node in self._steered},
            usual_cost,
        )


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
