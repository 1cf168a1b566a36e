"""Advancing a run by one period of a control loop, in a single call. It records no samples."""

from __future__ import annotations

from ..contact.world import World
from ..control.controls import Controls
from ..integrators.stepper import copy
from ..language import Record, Routine, Table, call, kernel, routine
from .advance import ARRIVED, PAUSED, Run
from .recording import Output

# A status besides a run's: a control is not a finite number.
BAD_CONTROL = -1
LARGEST_CONTROL = 1e30
# In links times evaluations: a call returns after a few milliseconds, so that it can be interrupted.
BUDGET = 30_000


class Steered(Record):
    controls: Controls


class Periods(Record):
    period: float
    count: int  # the periods up to the horizon
    status: int
    is_in_contact: bool  # the others have arrived

    run: Run  # of the islands that cannot collide
    advance: Routine
    worlds: Table[World]  # one or none
    advance_world: Routine
    steered: Table[Steered]
    controls: Table[float]  # the last that were given
    probe: Output


class Loop(Record):
    """What Python writes and reads. It is no part of a saved state."""

    periods: Periods
    holds: bool  # the controls stay as they are
    given: Table[float]
    q: Table[float]
    v: Table[float]
    status: int


class Copy(Record):
    loop: Loop


class Loops(Record):
    holds: bool
    rows: Table[Copy]
    take_period: Routine
    unfinished: int


@kernel
def take_controls(periods: Periods, given: Table[float]) -> bool:
    for control in given:
        if not abs(control) <= LARGEST_CONTROL:
            return False
    copy(given, periods.controls)
    for steered in periods.steered:
        if not len(steered.controls.table):
            steered.controls.table = periods.controls
            for row in steered.controls.rows:
                row.rate = 0.0
    return True


@kernel
def work_towards_horizon(periods: Periods) -> int:
    run, horizon = periods.run, periods.count * periods.period
    if not periods.is_in_contact:
        run.horizon, run.budget = horizon, BUDGET
        call(periods.advance, run)
        if run.status != ARRIVED:
            return run.status
        periods.is_in_contact = True
    for world in periods.worlds:
        world.run.horizon, world.budget = horizon, BUDGET
        call(periods.advance_world, world)
        return world.status
    return ARRIVED


@routine
def take_period(loop: Loop) -> None:
    """Begin the next period, or go on with one that has paused."""
    periods = loop.periods
    if periods.status == ARRIVED:
        if not (loop.holds or take_controls(periods, loop.given)):
            loop.status = BAD_CONTROL
            return
        periods.count, periods.status, periods.is_in_contact = periods.count + 1, PAUSED, False
    if periods.status == PAUSED:
        periods.status = work_towards_horizon(periods)
    loop.status = periods.status
    copy(periods.probe.q, loop.q)
    copy(periods.probe.v, loop.v)


@routine
def take_periods(loops: Loops) -> None:
    loops.unfinished = 0
    for row in loops.rows:
        row.loop.holds = loops.holds
        call(loops.take_period, row.loop)
        loops.unfinished += row.loop.status != ARRIVED
