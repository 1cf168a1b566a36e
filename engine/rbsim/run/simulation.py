"""Running a model through time."""

from __future__ import annotations

import gc
import math
import time as clock
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ModelError, ModelWarning, SimulationError
from ..kernels.compiler.loading import bind, new_memory
from ..kernels.contact.ticks import advance_world
from ..kernels.language import FLOAT, Record, Routine, ScalarKind, fill
from ..kernels.stepping import advance as stepping
from ..model.contact.findings import points_of
from ..model.model import Model
from ..model.pack_island import PackedIsland
from ..model.pack_run import PackedRun
from ..model.settings import Controller, Settings, check_settings
from ..model.threads import parallel_map
from ..spec import checks
from ..spec.checks import Array
from .trajectory import NAME_LISTS, Drift, Trajectory

# Links times evaluations in one compiled call: a few milliseconds.
_BUDGET = 30_000
# Islands take turns at this many samples, so that progress means simulated time. Quick turns grow.
_SAMPLES_PER_TURN, _MOST_SAMPLES_PER_TURN = 32, 256
# In seconds: a turn that is longer than this is worth sharing among threads.
_WORTH_THREADS = 1e-3


class _Chunk(NamedTuple):
    run: stepping.Run
    islands: list[PackedIsland]
    advance: Callable[[], None]


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Packing makes many small objects that all stay, and looking through them would take half of its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def checked_settings(model: Model, duration: float | None, *others: Any, **named: Any) -> Settings:
    if not isinstance(model, Model):
        raise SimulationError(f"This needs a Model, not a {type(model).__name__}. Pass spec.compile().")
    return check_settings(
        model._tree, model._spec.duration if duration is None else duration, *others, **named
    )


class Simulation:
    """A run that advances in pieces, for progress bars and cancelling. It takes the arguments of `simulate`.

    However it is cut up, the result is the same to the last bit.
    """

    def __init__(
        self,
        model: Model,
        duration: float | None = None,
        *,
        fps: float = 240.0,
        integrator: str = "auto",
        step: float | None = None,
        tolerance: float | None = None,
        q: ArrayLike | None = None,
        v: ArrayLike | None = None,
        controls: ArrayLike | Controller | None = None,
        control_rate: float | None = None,
        conserve: bool = False,
    ) -> None:
        settings = checked_settings(
            model, duration, fps, integrator, step, tolerance, q, v, controls, control_rate, conserve
        )
        self._begin(model, settings, FLOAT, watched=False, starts=True)

    @classmethod
    def _of(
        cls,
        model: Model,
        settings: Settings,
        scalar: ScalarKind = FLOAT,
        watched: bool = False,
        starts: bool = True,
    ) -> Simulation:
        """With `watched`, `_tables` has all that was packed. Without `starts` it is only fit for reading those."""
        simulation = cls.__new__(cls)
        simulation._begin(model, settings, scalar, watched, starts)
        return simulation

    def _begin(
        self, model: Model, settings: Settings, scalar: ScalarKind, watched: bool, starts: bool
    ) -> None:
        self._model, self._settings, self._scalar, memory = model, settings, scalar, new_memory(scalar)
        memory.tables = [] if watched else None
        with _no_garbage_collection():
            self._packed = PackedRun(memory, model._spec, model._tree, model._islands, settings, model._plan)
        self._tables, memory.tables = (
            [table for table in memory.tables or () if len(table.scalar_places)],
            None,
        )
        self._run, self._times = self._packed.record, self._packed.times
        self._chunks = [
            _Chunk(*chunk, bind(stepping.advance, chunk[0], scalar)) for chunk in self._packed.chunks
        ]
        self._behind, self._is_slow = self._chunks, False
        self._failure: SimulationError | None = None
        self._recorded = self._ticks = self._ahead = 0
        self._wants_controls = False
        if self._settings.controller:
            self._run.horizon, self._run.waits = 0.0, True
        if scalar.width == 1:
            self._start_islands()
        if (world := self._packed.world) and starts:
            self._advance_world = bind(advance_world, world.record, self._scalar)
            world.start(self._call)

    def _start_islands(self) -> None:
        for island in self._packed.islands:
            for start in island.starters:
                start(self._call)
            island.record.slope_known = False

    def _call(self, routine: Routine, record: Record) -> None:
        bind(routine, record, self._scalar)()

    @property
    def progress(self) -> float:
        """The share of the samples that are done, from 0 to 1."""
        return self._recorded / len(self._times)

    def advance(self, seconds: float = 0.05, samples: int | None = None) -> bool:
        """Work for about that much time on the clock, and say whether the run is finished.

        With `samples`, stop once that many are done, and say whether they are.
        """
        was_finished = self._recorded == len(self._times)
        stop = None if samples is None else checks.count("samples", samples, len(self._times))
        has_arrived = self._work(checks.bound("seconds", seconds), stop)
        is_finished = self._recorded == len(self._times)
        for warning in self._review() if is_finished and not was_finished else ():
            warnings.warn(warning, stacklevel=2)
        return has_arrived

    def contact_points(self) -> Array:
        """(points, 3) in the world: where bodies press on one another, as far as the run has come."""
        return points_of(self._packed.world.record) if self._packed.world else np.zeros((0, 3))

    def _work(self, seconds: float, stop: int | None = None) -> bool:
        if self._failure:
            raise self._failure
        deadline, samples = clock.perf_counter() + seconds, stop or len(self._times)
        turn = _SAMPLES_PER_TURN
        while self._recorded < samples:
            began = clock.perf_counter()
            self._take_turn(min(self._recorded + turn, samples))
            if (now := clock.perf_counter()) >= deadline:
                break
            if now - began < _WORTH_THREADS and not self._packed.world:
                turn = min(2 * turn, _MOST_SAMPLES_PER_TURN)
        return self._recorded >= samples

    def _take_turn(self, stop: int) -> None:
        run = self._run
        if self._wants_controls:
            self._ask_controller()
        stop = len(self._times) if run.waits else stop
        smooth, world = self._packed.smooth, self._packed.world
        ahead = stop
        if world:
            # The ticks run past their last sample. If the others are always further, sums are made in one order.
            ahead = int(self._times.searchsorted(self._times[stop - 1] + 3 * world.record.tick, side="right"))
        if ahead > self._ahead:
            self._ahead, self._behind = ahead, self._chunks
        if self._behind and not self._advance_chunks(ahead):
            return
        recorded = min(smooth[0].record.sample, stop) if smooth else stop
        if world:
            fill(world.record.run, horizon=run.horizon, waits=run.waits)
            fill(world.record, stop_sample=stop, budget=_BUDGET)
            self._advance_world()
            if world.record.status == stepping.NEEDS_ROOM:
                world.make_room()
                return
            if not self._has_arrived(world.record.status, world.islands[world.record.culprit]):
                return
            recorded = min(recorded, world.record.recorded)
        self._wants_controls, self._recorded, self._behind = run.waits, recorded, self._chunks

    def _advance_chunks(self, stop: int) -> bool:
        """Whether all the islands that cannot collide have arrived."""
        chunks, run, began = self._behind, self._run, clock.perf_counter()
        for chunk in chunks:
            fill(chunk.run, horizon=run.horizon, waits=run.waits, stop_sample=stop, budget=_BUDGET)
        if self._is_slow:
            parallel_map(lambda chunk: chunk.advance(), chunks)
        else:
            for chunk in chunks:
                chunk.advance()
        self._is_slow = clock.perf_counter() - began > _WORTH_THREADS
        self._behind = [
            chunk
            for chunk in chunks
            if not self._has_arrived(chunk.run.status, chunk.islands[chunk.run.island])
        ]
        return not self._behind

    def _has_arrived(self, status: int, at_work: PackedIsland) -> bool:
        if status not in (stepping.ARRIVED, stepping.PAUSED):
            self._failure = self._explain_failure(at_work, status)
            raise self._failure
        return status == stepping.ARRIVED

    def _ask_controller(self) -> None:
        settings, probe, table = self._settings, self._packed.probe, self._packed.controls
        assert settings.controller
        time = self._ticks / settings.control_rate
        answer = settings.controller(time, probe.q.lanes[:, 0].copy(), probe.v.lanes[:, 0].copy())
        try:
            table.lanes[:, 0] = checks.vector(
                "its answer", np.atleast_1d(checks.array("its answer", answer)), len(table)
            )
        except ModelError as error:
            raise SimulationError(f"The controls function at {time:.6g} s: {error}", time=time) from None
        self._ticks, self._wants_controls = self._ticks + 1, False
        due = self._ticks / settings.control_rate
        self._run.waits = due < settings.duration * (1 - 1e-12)
        self._run.horizon = due if self._run.waits else settings.duration

    def _explain_failure(self, island: PackedIsland, status: int) -> SimulationError:
        for explain in island.explainers if status != stepping.MASSLESS else ():
            if error := explain():
                return error
        body, time = island.culprit(), float(island.stepper.start)
        if status == stepping.MASSLESS:
            message = self._model._tree.nodes[body].lack_of_inertia(f" at {time:.6g} s" if time else "")
        elif not self._settings.is_adaptive:
            message = (
                f"Body {body!r} diverged at {time:.6g} s. Use a smaller step, or the automatic integrator."
            )
        else:
            what = "diverged" if status == stepping.DIVERGED else "needs over a billion steps"
            message = (
                f"Body {body!r} {what} at {time:.6g} s. Look for a force, speed or stiffness that is far too large, "
                "or a mass or inertia that is far too small."
            )
        return SimulationError(message, body, time)

    def _review(self) -> list[ModelWarning]:
        found = [
            warning for island in self._packed.islands for review in island.reviewers for warning in review()
        ]
        found += self._packed.world.review() if self._packed.world else ()
        if self._settings.conserve and not any(ledger.conservation for ledger in self._packed.ledgers):
            message = (
                "Conserving momentum had no effect: no body floats free of all outside forces but gravity."
            )
            found.append(ModelWarning(message))
        return found

    def trajectory(self) -> Trajectory:
        """The samples that are done: all of them once `advance` has returned True."""
        return self._trajectory(0)

    def _trajectory(self, lane: int) -> Trajectory:
        header = {
            **{names: getattr(self._model, names) for names in NAME_LISTS},
            "drift": self._drift(False, lane),
            "removed_drift": self._drift(True, lane),
            "warnings": [[str(warning), warning.body, warning.time] for warning in self._review()],
        }
        return Trajectory._of(header, self._packed.arrays(self._recorded, lane))

    def _drift(self, removed: bool, lane: int) -> dict[str, float | None]:
        def worst(quantity: str) -> float | None:
            drifts = (ledger.drift(quantity, removed, lane) for ledger in self._packed.ledgers)
            return max((drift for drift in drifts if drift is not None), default=None)

        return {quantity.name: worst(quantity.name) for quantity in fields(Drift)}


def simulate(
    model: Model,
    duration: float | None = None,
    *,
    fps: float = 240.0,
    integrator: str = "auto",
    step: float | None = None,
    tolerance: float | None = None,
    q: ArrayLike | None = None,
    v: ArrayLike | None = None,
    controls: ArrayLike | Controller | None = None,
    control_rate: float | None = None,
    conserve: bool = False,
    progress: Callable[[float], Any] | None = None,
) -> Trajectory:
    """Run a model, and sample it at 0, 1/fps, ... duration.

    Args:
        duration: in seconds; the Spec's by default. It is always the last sample.
        fps: samples per second. Adaptive steps do not depend on it.
        integrator: "auto", the adaptive "dop853" or "dopri5", or the fixed-step "rk4" or "euler".
        step: in seconds. The step of a fixed-step method, by default at most 1 ms; the largest of an adaptive one,
            and of those in contact.
        tolerance: the error allowed in each adaptive step, relative and absolute. By default 1e-12, and 1e-6
            for a craft under a flight controller.
        q, v: the start state, in place of the Spec's.
        controls: in place of the actuators' targets, in the order of `model.control_names`: one row; k rows, each
            held for duration / k; or a function of (time, q, v) that returns a row. Controllers add to them.
        control_rate: how often that function is called, in Hz; 100 by default.
        conserve: keep the momentum and angular momentum of floating bodies to round-off, with any integrator.
            `Trajectory.removed_drift` tells how much that took.
        progress: called a few times a second with the share done. Raise in it to cancel.
    """
    simulation = Simulation(
        model,
        duration,
        fps=fps,
        integrator=integrator,
        step=step,
        tolerance=tolerance,
        q=q,
        v=v,
        controls=controls,
        control_rate=control_rate,
        conserve=conserve,
    )
    finished = False
    while not finished:
        finished = simulation.advance(0.1 if progress else math.inf)
        if progress:
            progress(simulation.progress)
    return simulation.trajectory()
