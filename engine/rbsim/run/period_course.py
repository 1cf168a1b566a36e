"""A control loop on a model that can break, which needs a Course. It is used as a PeriodRunner is."""

from __future__ import annotations

import copy
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..errors import ModelError, ModelWarning, SimulationError
from ..kernels.stepping.advance import ARRIVED, PAUSED
from ..kernels.stepping.ledger import WORK
from ..kernels.stepping.periods import BAD_CONTROL, LARGEST_CONTROL, Loop
from ..model.contact.findings import EVENT_COLUMNS
from ..model.curves import pieces_of
from ..model.model import Model
from ..model.settings import Look, Settings
from ..spec.checks import Array
from ..spec.machines import Actuator
from .course import Course, Crowd
from .state import OF_ANOTHER_RUN, State

# The periods that one Course takes, before another goes on from its end.
_WINDOW = 128


class _WaitingError(Exception):
    """The run has come to a time for which it has no controls yet."""


@dataclass
class _Progress:
    settings: Settings
    count: int = 0
    controls: Array | None = None  # the last that were given
    sample: dict[str, Array] = field(default_factory=dict)
    # Of the Course at work, and of those before it.
    start: State | None = None
    work: float = 0.0
    impacts: Array = field(default_factory=lambda: np.zeros((0, EVENT_COLUMNS)))
    warnings: tuple[ModelWarning, ...] = ()


class _Saved(NamedTuple):
    progress: _Progress
    course: State


class PeriodCourse:
    def __init__(self, model: Model, settings: Settings, loop: Loop, keeps_all: bool) -> None:
        for animation in model.description.animations:
            if animation.physics:
                raise ModelError(
                    f"The keyed physics of {animation.body!r} needs to look ahead, which a Stepper cannot. "
                    "Use simulate.",
                    animation.body,
                )
        self.model, self._period, self._loop, self._keeps_all = model, settings.period, loop, keeps_all
        self._progress = _Progress(replace(settings, controller=None))

    @property
    def count(self) -> int:
        return self._progress.count

    def reset(self, q: Array, v: Array, seed: int | None) -> None:
        self._progress = _Progress(replace(self._progress.settings, q=q, v=v, seed=seed))
        self._course, self._loop.status = self._new_course(), PAUSED
        self.finish()

    def _new_course(self) -> Course:
        own = self._progress
        first = round(own.start.time / self._period) if own.start else 0
        settings = replace(
            own.settings,
            times=np.arange(first, first + _WINDOW + 1, dtype=np.float64) * self._period,
            controls=np.zeros((1, len(self.model.control_names))),
            controller=self._answer,
            # Its samples need the speeds at the end of each period.
            period=0.0,
        )
        return Course(self.model, settings, own.start, Crowd(), 1)

    def _answer(self, time: float, q: Array, v: Array, look: Look) -> Array:
        own = self._progress
        if round(time / self._period) < own.count:
            return self._targets(time) if own.controls is None else own.controls
        own.sample = look() | {"q": q[None], "v": v[None]}
        own.sample["totals"][:, WORK] += own.work
        raise _WaitingError

    def _targets(self, time: float) -> Array:
        settings, found = self._progress.settings, []
        for actuator in self.model.description.parts_of(Actuator):
            node = self.model.tree.nodes[actuator.body]
            if name := actuator.holds:
                found.append(getattr(settings, name)[getattr(node, name).start])
            else:
                found += [
                    pieces_of(level).at(np.array([time]))[0, 0] for level in actuator.levels(node.joint)
                ]
        return np.array(found)

    def take(self) -> None:
        loop, own = self._loop, self._progress
        if loop.status == PAUSED:
            return
        if not loop.holds:
            if not (np.abs(loop.given.lanes) <= LARGEST_CONTROL).all():
                loop.status = BAD_CONTROL
                return
            own.controls = loop.given.lanes[:, 0].copy()
        own.count, loop.status = own.count + 1, PAUSED

    def finish(self) -> None:
        try:
            while True:
                self._course.advance()
                self._go_on()
        except _WaitingError:
            self._show_state()

    def _go_on(self) -> None:
        own, course = self._progress, self._course
        own.work += course.arrays(course.recorded)["totals"][-1, WORK]
        own.impacts = self.events()["contacts"] if self._keeps_all else own.impacts
        own.warnings, own.start = tuple(self.review()), course.save(course.recorded - 1)
        self._course = self._new_course()

    def _show_state(self) -> None:
        loop, sample = self._loop, self._progress.sample
        loop.q.lanes[:, 0], loop.v.lanes[:, 0], loop.status = sample["q"][0], sample["v"][0], ARRIVED

    def look(self) -> dict[str, Array]:
        return self._progress.sample

    def levels(self, time: float) -> dict[str, Array]:
        return self._course.levels(time)

    def events(self) -> dict[str, Array]:
        found = self._course.events(self.count * self._period)
        return found | {"contacts": np.concatenate([self._progress.impacts, found["contacts"]])}

    def review(self) -> list[ModelWarning]:
        found = [*self._progress.warnings, *self._course.review()]
        return list({(warning.body, warning.code): warning for warning in reversed(found)}.values())[::-1]

    def checkpoint(self) -> object:
        return _Saved(copy.copy(self._progress), self._course.save())

    def go_to(self, saved: object) -> None:
        if not isinstance(saved, _Saved):
            raise SimulationError(OF_ANOTHER_RUN)
        self._progress = copy.copy(saved.progress)
        self._course = self._new_course().restored(saved.course)
        self._show_state()
