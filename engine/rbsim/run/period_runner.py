"""A run that goes from one period of a control loop to the next in a single compiled call."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..errors import SimulationError
from ..kernels.compiler.loading import bind
from ..kernels.contact.ticks import advance_world
from ..kernels.language import fill, table_of
from ..kernels.stepping import advance as stepping
from ..kernels.stepping.periods import Loop, Periods, Steered, take_period
from ..model.model import Model
from ..model.settings import Settings
from ..model.snapshots import Snapshot, Snapshots
from ..spec.checks import Array
from .runner import Runner
from .saved_runs import BREAK_COLUMNS
from .state import OF_ANOTHER_RUN

# In seconds: the time of the one sample, which is never reached.
_NEVER = 1e300


class _Saved(NamedTuple):
    snapshot: Snapshot
    q: Array
    v: Array
    seed: int | None


class PeriodRunner(Runner):
    """`take` begins a period with the controls in `loop`. If that leaves a status, `finish` does the rest."""

    take: Callable[[], None]

    def __init__(self, model: Model, settings: Settings, loop: Loop, keeps_all: bool) -> None:
        self._period, self._loop, self._glances_are_whole = settings.period, loop, keeps_all
        logged = None if keeps_all else 0
        super().__init__(model, replace(settings, times=np.array([_NEVER]), logged_bodies=logged))

    def _begin(self, packs_only: bool) -> None:
        packed, memory, world = self.packed, self.packed.memory, self.packed.world
        steered = [{"controls": island.steering} for island in packed.singles if island.steering]
        self._periods = periods = memory.record(
            Periods,
            period=self._period,
            status=stepping.PAUSED,
            run=fill(packed.record, waits=True, stop_sample=1),
            advance=stepping.advance,
            steered=memory.rows(Steered, steered),
            controls=memory.table(float, len(self.model.control_names)),
            probe=packed.probe,
        )
        if world:
            fill(periods, worlds=table_of(world.record), advance_world=advance_world)
            world.record.stop_sample, world.record.run.waits = 1, True
        self._loop.periods, self.take = periods, bind(take_period, self._loop)
        self._count = table_of(periods).column("count")
        self._snapshots = Snapshots(packed, periods)
        self._blank = self._snapshots.take()
        self._started: _Saved | None = None
        self._last_start: bytes | None = None

    @property
    def count(self) -> int:
        """The periods that have begun."""
        return self._count.item(0)

    def reset(self, q: Array, v: Array, seed: int | None) -> None:
        start = q.tobytes() + v.tobytes()
        self._failure = None
        if self._started and self._last_start == start:
            self.go_to(self._started)
        else:
            self._snapshots.put(self._blank)
            self.settings = replace(self.settings, q=q, v=v)
            self.packed.move_start(q, v)
            self._start_islands()
            self.start_contact()
            self._loop.status = stepping.PAUSED
            self.finish()
            # Only a start that comes twice is likely to come again.
            self._started = self.checkpoint() if self._last_start == start else None
            self._last_start = start
        self._reseed(seed)

    def _reseed(self, seed: int | None) -> None:
        if seed != self.settings.seed:
            self.settings = replace(self.settings, seed=seed)
            self._glances.reseed(seed)

    def finish(self) -> None:
        periods, world = self._periods, self.packed.world
        while (status := self._loop.status) != stepping.ARRIVED:
            self.packed.raise_failures()
            if world and status == stepping.NEEDS_ROOM:
                world.room.grow()
                periods.status = stepping.PAUSED
            elif world and periods.is_in_contact:
                self._has_arrived(status, world.islands[world.record.culprit])
            elif self.packed.smooth:
                self._has_arrived(status, self.packed.smooth[periods.run.island])
            self.take()

    def look(self) -> dict[str, Array]:
        """Views of the present sample."""
        self._glances.take(self.count * self._period)
        return self._glances.sample

    def events(self) -> dict[str, Array]:
        return {"contacts": self.packed.impacts(_NEVER), "breaks": np.zeros((0, BREAK_COLUMNS))}

    def checkpoint(self) -> _Saved:
        return _Saved(
            self._snapshots.take(), self._loop.q.lanes.copy(), self._loop.v.lanes.copy(), self.settings.seed
        )

    def go_to(self, saved: object) -> None:
        if not (isinstance(saved, _Saved) and self._snapshots.fits(saved.snapshot)):
            raise SimulationError(OF_ANOTHER_RUN)
        self._snapshots.put(saved.snapshot)
        loop, self._failure = self._loop, None
        loop.q.lanes[:], loop.v.lanes[:], loop.status = saved.q, saved.v, stepping.ARRIVED
        self._reseed(saved.seed)
