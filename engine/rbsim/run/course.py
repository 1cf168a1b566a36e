"""A run that is made of legs, one after each break or hand-over, and that keeps its own samples.

It goes from mark to mark. If a guard has seen an overload before the next, it goes back to the last, runs to that time,
and starts a leg without the hold. The marks are fixed, so the result does not depend on how it is advanced.
"""

from __future__ import annotations

import copy
import math
import time as clock
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import ModelWarning, SimulationError
from ..geometry.frames import Frames
from ..kernels.stepping.ledger import WORK
from ..model.breaking.holds import Hold, key_of
from ..model.contact.findings import EVENT_COLUMNS
from ..model.model import Model
from ..model.pack_run import sample_shapes
from ..model.settings import Look, Settings
from ..spec.animations import INSTANT
from ..spec.checks import Array
from ..spec.glue import BREAK_KINDS, Break
from ..spec.tracks import Track
from . import handovers
from .legs import Leg, point_of
from .runner import Runner
from .saved_runs import BREAK_COLUMNS, NAME_LISTS
from .state import OF_ANOTHER_RUN, Checkpoint, State
from .trajectory import Trajectory, header_of, without_sign_jumps

# In seconds, from one mark to the next.
_MARK = 1 / 24
# Bodies times samples that a leg holds.
_WINDOW = 100_000
# Of the way from the origin, and in m: glued bodies that have moved further on each other are apart.
_SLIP, _LEAST_SLIP = 1e-5, 1e-4


class Crowd(NamedTuple):
    """The last so many bodies, of which only poses are kept, in every so many samples."""

    size: int = 0
    every: int = 1


@dataclass
class _Progress:
    """All that changes in a course, but for its samples and the leg at work."""

    start: State | None  # of the leg
    breaks: tuple[Break, ...]
    first: int = 0  # the leg's first sample is this one, or comes just before it
    has_prelude: bool = False  # the latter
    end: float = math.inf  # of the leg, and what breaks then:
    ending: tuple[Hold, ...] = ()
    is_replay: bool = False
    mark: State | None = None
    recorded: int = 0
    poses: Array = field(default_factory=lambda: np.zeros((0, 7)))  # in the last sample
    work: float = 0.0  # before the leg
    mark_work: float = 0.0
    impacts: list[Array] = field(default_factory=list)
    warnings: dict[tuple[str | None, str], ModelWarning] = field(default_factory=dict)
    drifts: list[dict[str, dict[str, Any]]] = field(default_factory=list)
    answers: dict[float, ArrayLike] = field(default_factory=dict)  # of the control function, since the mark
    mixes: dict[str, Track] = field(default_factory=dict)  # the last of each body


class _OverloadError(Exception):
    """The leg has passed a break, so the control function must not see where it is."""


class _Saved(NamedTuple):
    settings: Settings
    progress: _Progress
    samples: dict[str, Any]
    leg: State


def new_run(
    model: Model, settings: Settings, start: State | None = None, crowd: Crowd | None = None, stride: int = 0
) -> Runner | Course:
    if model.has_legs or (crowd and crowd.size):
        return Course(model, settings, start, crowd or Crowd(), stride)
    return Runner(model, settings, start=start)


class Course:
    """It is used as a Runner is. `stride` is the samples from one mark to the next, if not the usual.

    One that is given the known `mixes` is a trial, which leaves all others to physics.
    """

    def __init__(
        self,
        model: Model,
        settings: Settings,
        start: State | None,
        crowd: Crowd,
        stride: int,
        mixes: dict[str, Track] | None = None,
    ) -> None:
        self.model, self.settings, self._crowd, self._is_trial = model, settings, crowd, mixes is not None
        self._kept = kept = len(model.body_names) - crowd.size
        last = list(model.tree.nodes.values())[kept - 1] if kept else None
        counts = (kept, last.q.stop if last else 0, last.v.stop if last else 0)
        self._names = {names: getattr(model, names) for names in NAME_LISTS}
        self._names |= {
            names: self._names[names][:count] for names, count in zip(NAME_LISTS, counts, strict=False)
        }
        shapes = sample_shapes(*map(len, self._names.values()), sensor_width=model.tree.sensor_width)
        times = settings.sample_times(sum(map(math.prod, shapes.values())))
        self.times = times + (start.time - times[0]) if start else times
        self._samples: dict[str, Any] = {
            name: np.zeros((len(times), *shape)) for name, shape in shapes.items()
        }
        self._samples["poses"] = np.zeros((-(-len(times) // crowd.every), crowd.size, 7), np.float32)
        self._window = len(times) if settings.controller else max(_WINDOW // len(model.body_names), 2)
        per_second = (len(times) - 1) / max(times[-1] - times[0], INSTANT)
        self._stride = stride or min(max(round(per_second * _MARK), 1), self._window)
        self._progress = _Progress(start, self._broken_before(start), mark=start, mixes=mixes or {})
        self._begin_leg()

    @property
    def recorded(self) -> int:
        return self._progress.recorded

    def _broken_before(self, start: State | None) -> tuple[Break, ...]:
        """Those that a start names, those that are due, and the bonds whose sides it has apart.

        A joint that is due, and whose body has no row yet, is left to the first leg, which finds its speed.
        """
        model, time, q = self.model, float(self.times[0]), (start or self.settings).q
        holds = {hold.key: hold for hold in model.holds}
        events = [event for event in (start.breaks if start else ()) if key_of(event) in holds]
        for event in events:
            holds.pop(key_of(event), None)
        events += [
            hold.broken(hold.time, hold.point)
            for hold in holds.values()
            if hold.time <= time + INSTANT and (hold.loop or (start and hold.body in start.loose))
        ]
        bonds = [hold for hold in holds.values() if hold.patch]
        if bonds and q is not model.start_q and not (start and start.loose):
            places, turns = model.forward_kinematics(q)
            now, first = (
                Frames.of(turns, places),
                Frames.stacked([node.start_pose for node in model.tree.nodes.values()]),
            )
            points, sides = np.array([bond.point for bond in bonds]), []
            for side in 1, 2:
                at = [model.tree.nodes[str(bond.key[side])].index for bond in bonds]
                turned = now.rotations[at] @ first.rotations[at].swapaxes(1, 2)
                sides.append(Frames(turned, now.positions[at]).points(points - first.positions[at]))
            slips = np.linalg.norm(sides[0] - sides[1], axis=1) - _SLIP * np.linalg.norm(sides[0], axis=1)
            events += [bonds[at].broken(time, sides[0][at]) for at in np.flatnonzero(slips > _LEAST_SLIP)]
        return tuple(events)

    def _begin_leg(self) -> None:
        """Go from the progress's `start` towards the next timed break or hand-over, unless it has an end already."""
        own, times = self._progress, self.times
        now = own.start.time if own.start else 0.0
        if not own.is_replay:
            broken = set(map(key_of, own.breaks))
            timed = [
                hold
                for hold in self.model.holds
                if hold.time < times[-1] - INSTANT and hold.key not in broken
            ]
            handover = handovers.next_handover(self.model, now)
            end = handover if handover < times[-1] - INSTANT else float(times[-1])
            own.end = max(min([end, *(hold.time for hold in timed)]), now)
            own.ending = tuple(hold for hold in timed if hold.time <= own.end + INSTANT)
        own.first = int(times.searchsorted(now - INSTANT))
        own.has_prelude = bool(times[own.first] > now + INSTANT)
        inner = times[own.first + (not own.has_prelude) : times.searchsorted(own.end - INSTANT)]
        settings = replace(
            self.settings,
            times=np.r_[now, inner, own.end] if own.end > now else np.array([now]),
            controller=self.settings.controller and self._ask_controller,
            window=self._window + 2,
            logged_bodies=self._kept if self._crowd.size else None,
        )
        start = own.start and handovers.handed_over(self.model, own.start)
        self._leg = Leg(
            self.model, settings, start, own.breaks, handovers.animations_at(self.model, now, own.mixes)
        )
        self._trial = None if self._is_trial else self._new_trial(now)
        self._is_guarded = any(island.guarded for island in self._leg.model.islands) and not own.is_replay

    def _new_trial(self, now: float) -> Course | None:
        """The run that finds the mixes that start now, if any do."""
        own, mixing = self._progress, handovers.unknown_mixes(self.model, now, self._progress.mixes)
        if len(times := handovers.times_of_mixes(mixing, now, float(self.times[-1]))) < 2:
            return None
        settings = replace(
            self.settings, times=times, controller=self.settings.controller and self._ask_controller
        )
        start = own.start and replace(own.start, breaks=own.breaks)
        return Course(self.model, settings, start, self._crowd._replace(every=len(times)), 0, own.mixes)

    def _take_mixes(self, trial: Course) -> None:
        own, rows = self._progress, trial.arrays(trial.recorded)["q"]
        for animation in handovers.unknown_mixes(self.model, float(trial.times[0]), own.mixes):
            node = self.model.tree.nodes[animation.body]
            mix = handovers.mix_of(animation, trial.times, rows[:, node.q], node.joint.nq > node.joint.nv)
            own.mixes = own.mixes | {node.name: mix}
        self._begin_leg()

    def _ask_controller(self, time: float, q: Array, v: Array, look: Look) -> ArrayLike:
        """The control function may have a memory, so it hears of each time once, however often the run passes it."""
        assert self.settings.controller
        answers = self._progress.answers
        if time not in answers:
            if self._is_guarded and self._leg.first_overload()[0] < time:
                raise _OverloadError
            answers[time] = copy.copy(self.settings.controller(time, q, v, lambda: self._with_work(look())))
        return answers[time]

    def _with_work(self, sample: dict[str, Array]) -> dict[str, Array]:
        sample["totals"][:, WORK] += self._progress.work
        return sample

    def advance(self, seconds: float = math.inf, stop: int | None = None) -> bool:
        deadline, samples = clock.perf_counter() + seconds, stop or len(self.times)
        while (
            self.recorded < samples and self._take_turn(samples, deadline) and clock.perf_counter() < deadline
        ):
            pass
        return self.recorded >= samples

    def _take_turn(self, stop: int, deadline: float) -> bool:
        """Go to the next mark, or the end of the leg, and say whether that is done."""
        if self._trial:
            if not self._trial.advance(deadline - clock.perf_counter()):
                return False
            self._take_mixes(self._trial)
        own, runner = self._progress, self._leg.runner
        offset = own.first - own.has_prelude
        if self._is_guarded:
            stop = -(-own.recorded // self._stride) * self._stride + 1
        stop = min(stop - offset, max(own.recorded - offset, 1) + self._window, len(runner.times))
        if stop - runner.packed.output.first > self._window + 2:
            runner.packed.drop_samples(own.recorded - offset - 1)
        try:
            if not runner.advance(deadline - clock.perf_counter(), stop):
                return False
        except _OverloadError:
            self._go_back(*self._leg.first_overload())
            return True
        time, overloaded = self._leg.first_overload() if self._is_guarded else (math.inf, [])
        if time <= runner.times[stop - 1] and len(runner.times) > 1:
            self._go_back(time, overloaded)
            return True
        is_last = stop == len(runner.times) and (bool(own.ending) or own.end < self.times[-1] - INSTANT)
        on_sample = (
            abs(self.times[min(stop + offset, len(self.times)) - 1] - runner.times[stop - 1]) <= INSTANT
        )
        self._keep(own.recorded - offset, stop - (not on_sample))
        if self._is_guarded or is_last:
            own.mark = self._leg.state(stop - 1)
            own.mark_work = own.work + runner.packed.samples(stop - 1, stop)["totals"][0, WORK]
            own.answers = {at: own.answers[at] for at in own.answers if at >= own.mark.time - INSTANT}
        if is_last:
            rows, nodes = self._leg.rows(stop - 1), self.model.tree.nodes
            self._end_leg(
                [
                    hold.broken(own.end, point_of(hold, self.model, rows[nodes[hold.body].index]))
                    for hold in own.ending
                ]
            )
            own.is_replay = False
            self._begin_leg()
        return True

    def _go_back(self, time: float, holds: list[Hold]) -> None:
        own = self._progress
        self._end_leg([])
        now = own.start.time if own.start else 0.0
        own.is_replay, own.end, own.ending = True, time if time > now + INSTANT else now, tuple(holds)
        self._begin_leg()

    def _end_leg(self, events: list[Break]) -> None:
        """Keep what the leg has found up to the mark, from which the next starts."""
        own, runner = self._progress, self._leg.runner
        own.impacts.append(runner.packed.impacts(own.mark.time if own.mark else -math.inf))
        own.warnings = self._warnings()
        own.drifts.append(runner.drifts())
        own.breaks = (*(own.mark.breaks if own.mark and own.mark is not own.start else own.breaks), *events)
        own.start, own.work = own.mark, own.mark_work

    def _keep(self, start: int, stop: int) -> None:
        """Copy these samples of the leg."""
        own, every = self._progress, self._crowd.every
        if stop <= start:
            return
        found, rows = (
            self._leg.runner.packed.samples(start, stop),
            slice(own.recorded, own.recorded + stop - start),
        )
        if own.recorded:
            found["bodies"] = without_sign_jumps(found["bodies"], own.poses)
        for name, kept in self._samples.items():
            if name != "poses":
                kept[rows] = self._leg.whole(name, found[name])[:, : kept.shape[1]]
        self._samples["totals"][rows, WORK] += own.work
        poses = found["bodies"][-rows.start % every :: every, self._kept :, :7]
        self._samples["poses"][-(-rows.start // every) :][: len(poses)] = poses
        own.poses, own.recorded = found["bodies"][-1, :, :7].copy(), rows.stop

    def _warnings(self) -> dict[tuple[str | None, str], ModelWarning]:
        found = {(warning.body, str(warning)): warning for warning in self._leg.runner.review()}
        earlier = {(warning.body, warning.code) for warning in self._progress.warnings.values()}
        return self._progress.warnings | {
            key: own for key, own in found.items() if (own.body, own.code) not in earlier
        }

    def review(self) -> list[ModelWarning]:
        return list(self._warnings().values())

    def contact_points(self) -> Array:
        return self._leg.runner.contact_points()

    def contact_forces(self) -> Array:
        return self._leg.runner.contact_forces()

    def levels(self, time: float) -> dict[str, Array]:
        return self._leg.runner.levels(time)

    def poses(self) -> Array:
        return self._progress.poses

    def kept_poses(self) -> NDArray[np.float32]:
        return np.asarray(self._samples["poses"][: -(-self.recorded // self._crowd.every)])

    def arrays(self, samples: int) -> dict[str, Array]:
        found = {name: rows[:samples] for name, rows in self._samples.items() if name != "poses"}
        until = float(self.times[samples - 1]) if samples else -math.inf
        return {"time": self.times[:samples]} | found | self.events(until)

    def events(self, until: float) -> dict[str, Array]:
        """The impacts and the breaks up to a time."""
        nodes = self.model.tree.nodes
        impacts = np.concatenate(
            [np.zeros((0, EVENT_COLUMNS)), *self._progress.impacts, self._leg.runner.packed.impacts(until)]
        )
        breaks = [
            [
                own.time,
                nodes[own.body].index,
                nodes[own.other].index if own.other else -1,
                BREAK_KINDS.index(own.kind),
                own.number,
                *own.point,
            ]
            for own in self._leg.breaks_until(until)
            if own.time <= until + INSTANT
        ]
        return {
            "contacts": impacts[impacts[:, 0] <= until],
            "breaks": np.reshape(breaks, (-1, BREAK_COLUMNS)),
        }

    def trajectory(self) -> Trajectory:
        legs = [*self._progress.drifts, self._leg.runner.drifts()]
        drifts = copy.deepcopy(legs[-1])
        for kind in "drift", "removed_drift":
            for name in drifts[kind]:
                figures = [leg[kind][name] for leg in legs]
                drifts[kind][name] = None if None in figures else max(figures)
        return Trajectory.of(
            header_of(self.model) | self._names | drifts,
            self.arrays(self.recorded),
            self.review(),
            self.model.description,
        )

    def save(self, sample: int | None = None) -> State:
        own, runner = self._progress, self._leg.runner
        at = (own.recorded - 1 if sample is None else sample) - own.first + own.has_prelude
        if 0 <= at < runner.recorded and not (at == 0 and own.has_prelude):
            state = self._leg.state(at)
        else:
            state = own.start or replace(
                runner.save(-1), q=self.settings.q, v=self.settings.v, model=self.model
            )
        if sample is not None:
            return state
        samples = {name: rows[: own.recorded].copy() for name, rows in self._samples.items()}
        saved = _Saved(
            replace(self.settings, controller=None),
            _copied(own),
            samples,
            replace(runner.save(), model=self.model),
        )
        return replace(state, checkpoint=saved)

    def restored(self, state: State) -> Course:
        if not isinstance(saved := state.checkpoint, _Saved) or not isinstance(
            saved.leg.checkpoint, Checkpoint
        ):
            raise SimulationError(OF_ANOTHER_RUN)
        state.check_fits(self.model, self.settings, saved.settings)
        other = copy.copy(self)
        other._progress = _copied(saved.progress)
        other._samples = {name: np.zeros_like(rows) for name, rows in self._samples.items()}
        for name, rows in saved.samples.items():
            other._samples[name][: len(rows)] = rows
        other._begin_leg()
        other._leg.runner.put_checkpoint(saved.leg.checkpoint, saved.leg.control)
        return other


def _copied(progress: _Progress) -> _Progress:
    return replace(
        progress, impacts=list(progress.impacts), drifts=list(progress.drifts), answers=dict(progress.answers)
    )
