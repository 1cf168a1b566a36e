"""The loop that drives the kernels through a packed run. Simulations, batches, live runs and searches all use it."""

from __future__ import annotations

import math
import time as clock
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..errors import ModelError, ModelWarning, SimulationError, WarningCode
from ..kernels.compiler.garbage import no_garbage_collection
from ..kernels.compiler.loading import bind, new_memory
from ..kernels.contact.ticks import advance_world
from ..kernels.language import FLOAT, Record, Routine, ScalarKind, fill
from ..kernels.stepping import advance as stepping
from ..model.contact.findings import points_of, presses_of
from ..model.contact.pack_sleepers import asleep_in
from ..model.contact.wreckage import Wreckage
from ..model.glances import Glances
from ..model.memory_images import MemoryImage, ScalarLanes
from ..model.model import Model
from ..model.pack_island import PackedIsland
from ..model.pack_run import PackedRun
from ..model.parts.conservation import worst_drift
from ..model.settings import Settings
from ..model.threads import parallel_map
from ..spec import checks
from ..spec.checks import Array
from .drift import QUANTITIES
from .saved_runs import BREAK_COLUMNS
from .state import OF_ANOTHER_RUN, Checkpoint, ControlState, State
from .trajectory import Trajectory, header_of

# Links times evaluations in one compiled call: a few milliseconds.
_BUDGET = 30_000
# Islands take turns at this many samples, so that progress means simulated time. Quick turns grow.
_SAMPLES_PER_TURN, _MOST_SAMPLES_PER_TURN = 32, 256
# In seconds: a turn that is longer than this is worth sharing among threads.
_WORTH_THREADS = 1e-3
# Of a time: the round-off within which a call of the control function is at it.
_FUZZ = 1e-12
# A sleeper whose coordinates are this near to their start has not been woken.
_UNMOVED = 1e-5


class _Chunk(NamedTuple):
    run: stepping.Run
    islands: list[PackedIsland]
    advance: Callable[[], None]


class Runner:
    """One run of a model, on floats, dual numbers or packs.

    Args:
        start: the last sample of another run, to go on from. That may have had other masses, forces or targets.
        packs_only: leave out `start_contact`, so that `scalars` has the same length whatever touches.

    Attributes:
        packed: its records and samples.
        recorded: the number of samples that are done.
    """

    _glances_are_whole = True

    def __init__(
        self,
        model: Model,
        settings: Settings,
        scalar: ScalarKind = FLOAT,
        *,
        start: State | None = None,
        packs_only: bool = False,
        wreckage: Wreckage | None = None,
    ) -> None:
        if model.has_legs or (scalar is not FLOAT and any(island.waits for island in model.islands)):
            raise ModelError(
                "Derivatives cannot pass through a break, keyed physics, or a body that wakes or appears. "
                "Leave those out."
            )
        self.model, self.settings, self._scalar = model, settings, scalar
        with no_garbage_collection():
            self.packed = packed = PackedRun(
                new_memory(scalar), model.description, model.tree, model.islands, settings, model.contact_plan
            )
        self._run, self._start, self._wreckage = packed.record, start, wreckage
        self._chunks = [_Chunk(*chunk, bind(stepping.advance, chunk[0], scalar)) for chunk in packed.chunks]
        self._calls: dict[tuple[Routine, int], Callable[[], None]] = {}
        self._behind, self._is_slow = self._chunks, False
        self._failure: SimulationError | None = None
        self.recorded = self._next_call = self._ahead = 0
        self._wants_controls = False
        self._begin(packs_only)

    def _begin(self, packs_only: bool) -> None:
        packed, settings, scalar = self.packed, self.settings, self._scalar
        if self._start:
            self._resume(self._start)
        elif scalar.width == 1:
            self._start_islands()
        self._end = float(packed.times[-1])
        if settings.controller:
            self._wait_for_controls(float(packed.times[0]))
        if not packs_only:
            self.start_contact()

    def start_contact(self) -> None:
        """Find the first pairs, which may make their tables longer than they were packed."""
        if world := self.packed.world:
            self._advance_world = bind(advance_world, world.record, self._scalar)
            start = self._start
            moved = np.abs(np.abs(start.q) - np.abs(self.settings.q)) > _UNMOVED if start else None
            asleep = asleep_in(self.model.contact_plan.islands, (start or self.settings).v, moved)
            world.start(self._call, start.contact if start else None, asleep, self._wreckage)

    def _start_islands(self) -> None:
        for island in self.packed.singles:
            for start in island.starters:
                start(self._call)
            island.record.slope_known = False

    def _resume(self, state: State) -> None:
        packed, v = self.packed, state.v.copy()
        for node in self.model.tree.nodes.values():
            # It has been recorded at rest, and still has its start speed to come.
            if node.body.appears_at and node.body.appears_at >= state.time * (1 - _FUZZ):
                v[node.v] = self.settings.v[node.v]
        packed.start_at(state.time, state.q, v)
        if state.contact and packed.world:
            unchanged = state.islands_unchanged_in(self.model)
            state.contact.resume_islands(packed.world.record, packed.world.islands, unchanged)
        if state.control and self.settings.controller:
            packed.controls.lanes[:, 0] = state.control.held
        if self.settings.controller:
            due = math.ceil(state.time * self.settings.control_rate * (1 - _FUZZ))
            was_called = state.control and state.control.next_call == due + 1
            self._next_call = due + bool(was_called)
        levels = [
            (island, state.levels[island.name]) for island in packed.singles if island.name in state.levels
        ]
        # Settling a loop reads the states, and tuning a motor sets one.
        for island, own in levels:
            island.put_levels(own)
        self._start_islands()
        for island, own in levels:
            island.put_levels(own)

    def _call(self, routine: Routine, record: Record) -> None:
        if (key := (routine, record.address)) not in self._calls:
            self._calls[key] = bind(routine, record, self._scalar)
        self._calls[key]()

    def scalars(self) -> ScalarLanes:
        """All its packed numbers, to be read or given other lanes before it runs."""
        return ScalarLanes(self.packed.tables())

    @property
    def times(self) -> Array:
        return self.packed.times

    def levels(self, time: float) -> dict[str, Array]:
        return {island.name: island.levels_at(time) for island in self.packed.singles if island.has_levels}

    def poses(self) -> Array:
        """(bodies, 7), in the last sample that is done."""
        return self.packed.samples(self.recorded - 1, self.recorded)["bodies"][0, :, :7].copy()

    def arrays(self, samples: int, lane: int = 0) -> dict[str, Array]:
        """Views of the first samples, with the impacts so far."""
        impacts = self.packed.impacts(self.times[samples - 1] if samples else -math.inf)
        return self.packed.samples(0, samples, lane) | {
            "contacts": impacts,
            "breaks": np.zeros((0, BREAK_COLUMNS)),
        }

    def contact_points(self) -> Array:
        return points_of(self.packed.world.record) if self.packed.world else np.zeros((0, 3))

    def contact_forces(self) -> Array:
        return presses_of(self.packed.world.record) if self.packed.world else np.zeros((0, 8))

    def save(self, sample: int | None = None) -> State:
        """The whole state; or for a sample that has just been done, only what another run needs to go on from it."""
        packed, settings = self.packed, self.settings
        row = self.recorded - 1 if sample is None else sample
        time = float(packed.times[max(row, 0)])
        q, v = (settings.q, settings.v) if row < 0 else packed.state_at(row)
        return State(
            time,
            q,
            v,
            self.model,
            self.levels(time),
            packed.world.save() if packed.world else None,
            ControlState(self._next_call, packed.controls.lanes[:, 0].copy())
            if settings.controller
            else None,
            self._checkpoint() if sample is None else None,
        )

    def _checkpoint(self) -> Checkpoint:
        if self._failure:
            raise self._failure
        packed = self.packed
        return Checkpoint(
            replace(self.settings, controller=None),
            MemoryImage.of(packed.tables()),
            packed.world.room.lengths if packed.world else {},
            packed.copy_samples(),
            (packed.probe.q.lanes.copy(), packed.probe.v.lanes.copy()),
            self.recorded,
            self._ahead,
            [place for place, chunk in enumerate(self._chunks) if chunk in self._behind],
            self._wants_controls,
        )

    def restored(self, state: State) -> Runner:
        """A run like this one, which stands exactly where the saved one did."""
        if not isinstance(state.checkpoint, Checkpoint):
            raise SimulationError(OF_ANOTHER_RUN)
        state.check_fits(self.model, self.settings, state.checkpoint.settings)
        other = Runner(self.model, self.settings)
        other.put_checkpoint(state.checkpoint, state.control)
        return other

    def put_checkpoint(self, saved: Checkpoint, control: ControlState | None) -> None:
        """Go there, from the start."""
        packed = self.packed
        if packed.world:
            packed.world.room.resize(**saved.room)
        if not saved.image.fits(tables := packed.tables()):
            raise SimulationError("This state was saved by another release of rbsim. Run it again.")
        saved.image.write(tables)
        packed.put_samples(*saved.samples)
        packed.probe.q.lanes[:], packed.probe.v.lanes[:] = saved.probed
        self.recorded, self._ahead, self._wants_controls = saved.recorded, saved.ahead, saved.wants_controls
        self._behind = [self._chunks[place] for place in saved.behind]
        self._next_call = control.next_call if control else 0

    def advance(self, seconds: float = math.inf, stop: int | None = None) -> bool:
        """Work for about that long on the clock, and say whether `stop` samples are done, by default all."""
        if self._failure:
            raise self._failure
        deadline, samples = clock.perf_counter() + seconds, stop or len(self.packed.times)
        turn = _SAMPLES_PER_TURN
        while self.recorded < samples:
            began = clock.perf_counter()
            self._take_turn(min(self.recorded + turn, samples))
            if (now := clock.perf_counter()) >= deadline:
                break
            if now - began < _WORTH_THREADS and not self.packed.world:
                turn = min(2 * turn, _MOST_SAMPLES_PER_TURN)
        return self.recorded >= samples

    def _take_turn(self, stop: int) -> None:
        run = self._run
        if self._wants_controls:
            self._ask_controller()
        stop = len(self.packed.times) if run.waits else stop
        smooth, world = self.packed.smooth, self.packed.world
        ahead = stop
        if world:
            # The ticks run past their last sample. If the others are always further, sums are made in one order.
            ahead = int(
                self.packed.times.searchsorted(
                    self.packed.times[stop - 1] + 3 * world.record.longest_tick, side="right"
                )
            )
        if ahead > self._ahead:
            self._ahead, self._behind = ahead, self._chunks
        if self._behind and not self._advance_chunks(ahead):
            return
        recorded = min(smooth[0].record.sample, stop) if smooth else stop
        if world:
            fill(world.record.run, horizon=run.horizon, waits=run.waits)
            world.record.stop_sample = stop
            world.workers.run(self._advance_world, _BUDGET)
            if world.record.status == stepping.NEEDS_ROOM:
                world.room.grow()
                return
            if not self._has_arrived(world.record.status, world.islands[world.record.culprit]):
                return
            recorded = min(recorded, world.record.recorded)
        self._wants_controls, self.recorded, self._behind = run.waits, recorded, self._chunks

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
        self.packed.raise_failures()
        if status not in (stepping.ARRIVED, stepping.PAUSED):
            self._failure = self._explain_failure(at_work, status)
            raise self._failure
        return status == stepping.ARRIVED

    def _ask_controller(self) -> None:
        settings, probe, table = self.settings, self.packed.probe, self.packed.controls
        assert settings.controller
        time = self._next_call / settings.control_rate
        answer = settings.controller(
            time, probe.q.lanes[:, 0].copy(), probe.v.lanes[:, 0].copy(), lambda: self._look(time)
        )
        try:
            table.lanes[:, 0] = checks.vector(
                "its answer", np.atleast_1d(checks.array("its answer", answer)), len(table)
            )
        except ModelError as error:
            raise SimulationError(f"The controls function at {time:.6g} s: {error}", time=time) from None
        self._next_call, self._wants_controls = self._next_call + 1, False
        self._wait_for_controls(time)

    @cached_property
    def _glances(self) -> Glances:
        glances = Glances(self.packed, self.model.description, self.model.tree, self._glances_are_whole)
        glances.reseed(self.settings.seed)
        return glances

    def _look(self, time: float) -> dict[str, Array]:
        self._glances.take(time)
        sample = {name: rows.copy() for name, rows in self._glances.sample.items()}
        self._glances.clear()
        return sample

    def _wait_for_controls(self, now: float) -> None:
        """Have the steps end at the control function's next call. One that is due now is made in any case."""
        due = self._next_call / self.settings.control_rate
        is_due = due <= now * (1 + _FUZZ)
        self._run.waits = is_due or due < self._end * (1 - _FUZZ)
        self._run.horizon = now if is_due else due if self._run.waits else self._end

    def _explain_failure(self, island: PackedIsland, status: int) -> SimulationError:
        for explain in island.explainers if status != stepping.MASSLESS else ():
            if error := explain():
                return error
        body, time = island.culprit(), float(island.stepper.start)
        if status == stepping.MASSLESS:
            message = self.model.tree.nodes[body].lack_of_inertia(f" at {time:.6g} s" if time else "")
        elif not self.settings.is_adaptive:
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

    def review(self) -> list[ModelWarning]:
        """The warnings about the run so far."""
        found = [
            warning for island in self.packed.singles for review in island.reviewers for warning in review()
        ]
        found += self.packed.world.review() if self.packed.world else ()
        if self.settings.conserve and not any(ledger.conservation for ledger in self.packed.ledgers):
            message = (
                "Conserving momentum had no effect: no body floats free of all outside forces but gravity."
            )
            found.append(ModelWarning(message, code=WarningCode.NOTHING_CONSERVED))
        return found

    def drifts(self, lane: int = 0) -> dict[str, dict[str, Any]]:
        """As the header of a Trajectory has them."""
        header: dict[str, dict[str, Any]] = {}
        for key, removed in (("drift", False), ("removed_drift", True)):
            found = {name: worst_drift(self.packed.ledgers, name, removed, lane) for name in QUANTITIES}
            header[key] = {name: figure for name, (figure, _) in found.items()}
            header[f"{key}_scopes"] = {name: scope for name, (_, scope) in found.items()}
        return header

    def trajectory(self, lane: int = 0) -> Trajectory:
        header = header_of(self.model) | self.drifts(lane)
        return Trajectory.of(header, self.arrays(self.recorded, lane), self.review(), self.model.description)
