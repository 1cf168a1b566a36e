"""Advancing a run. Islands do not act on one another, so each has its own steps.

A call returns when its chunk of work is done, and the next resumes exactly: where a call stops has no effect
on the steps that are taken.
"""

from __future__ import annotations

from ..dynamics.aba import massless_dof
from ..integrators.stepper import (
    Stepper,
    copy,
    is_due,
    revisit,
    revisit_unsettled,
    show_state,
    try_revisit,
    try_visit,
)
from ..integrators.steps import (
    FAILED,
    TAKEN,
    TIME_FUZZ,
    finish_step,
    interpolated,
    prepare_dense_output,
    take_step,
)
from ..language import Record, Routine, Scalar, Table, Task, call, kernel, routine, run_all
from .ledger import kinetic_energy
from .recording import Output

ARRIVED, PAUSED, MASSLESS, DIVERGED, STALLED, TORN, NEEDS_ROOM = range(7)

# A run has stalled when this many steps in a row average less than `Run.slowest_pace`.
PACE_WINDOW = 20_000


class SmoothIsland(Record):
    stepper: Stepper
    output: Output
    breaks: Table[float]  # times at which a law jumps, in order; no step straddles one
    settlers: Table[Task]  # between steps, they change the state and leave the system evaluated there
    settles_each_step: bool  # and not only at breaks
    clearers: Table[Task]  # they may find that it needs no settling
    switches: Table[Task]  # they may cut a step short
    watchers: Table[Task]  # they see the system between steps
    choosers: Table[Task]  # after a step, they may change the method
    recorders: Table[Task]  # they write the system's present state to the output
    probes: Table[Task]  # they write it for a controller in Python

    next_break: int
    sample: int  # the next to record
    in_step: bool
    awaits_switches: bool  # its step is taken, but may yet be cut short
    is_idle: bool  # it has no state, and its run has no samples
    slope_known: bool
    is_clear: bool  # no row of its constraints holds or is about to
    stands_at_start: bool  # its system is evaluated there, with no locks
    settled: int  # the parts of a restart that are done
    unsettled_energy: Scalar  # kinetic
    steps: int
    window_start: float
    status: int


class Run(Record):
    islands: Table[SmoothIsland]
    restart: Routine
    times: Table[float]
    output: Output
    slowest_pace: float

    horizon: float  # steps end here
    waits: bool  # for new controls at the horizon, before it records a sample there
    until: float  # an island is left evaluated at this time, without cutting its step
    stop_sample: int  # the first that this call leaves unrecorded
    budget: int  # in units of the steppers' work

    island: int  # the one at work, or at fault
    status: int


@kernel
def begin_restart(island: SmoothIsland) -> None:
    stepper, system = island.stepper, island.stepper.system
    system.epoch = stepper.start * (1 + TIME_FUZZ)
    while island.breaks[island.next_break] <= system.epoch:
        island.next_break += 1
    if island.is_clear:
        revisit(stepper)
        island.slope_known = island.stands_at_start = True
        stepper.first_regime = system.regime
        return
    # An island with constraints has a settler, and is evaluated again after it.
    revisit_unsettled(stepper)
    stepper.worst = massless_dof(system)
    island.status = PAUSED if stepper.worst < 0 else MASSLESS
    island.slope_known = stepper.worst >= 0 or not len(island.settlers)
    if not island.slope_known:
        island.unsettled_energy, system.had_impact, island.settled = kinetic_energy(system), False, 1


@routine
def restart(island: SmoothIsland) -> None:
    """Settle the state between two steps, and find the first slope anew. It has ended once `slope_known`."""
    stepper, system, count = island.stepper, island.stepper.system, len(island.settlers)
    island.slope_known = False
    while not (island.slope_known or is_due(stepper)):
        if not island.settled:
            begin_restart(island)
        elif island.settled <= count:
            settler = island.settlers[island.settled - 1]
            stepper.is_settled = False
            call(settler.routine, settler.record)
            island.settled += not stepper.is_unfinished
            if island.settled > count and system.had_impact:
                stepper.y0[len(stepper.y0) - 1] += kinetic_energy(system) - island.unsettled_energy
        elif stepper.is_settled or try_revisit(stepper):
            island.slope_known, island.settled = True, 0
            if system.torn:
                island.status = TORN


@kernel
def abandon_step(island: SmoothIsland) -> None:
    """Forget whatever was under way, once the state at the step's start has been replaced."""
    stepper = island.stepper
    island.in_step = island.awaits_switches = island.slope_known = False
    island.is_clear = island.stands_at_start = False
    stepper.is_unfinished = stepper.was_rejected = False
    island.settled = stepper.stage = 0


@kernel
def known_until(island: SmoothIsland) -> float:
    stepper = island.stepper
    return stepper.end * (1 - TIME_FUZZ) if island.in_step else stepper.start * (1 + TIME_FUZZ)


@kernel
def visit_time(island: SmoothIsland, time: float) -> bool:
    """Evaluate the state at the step's start, or within it. False if that is unfinished."""
    stepper = island.stepper
    if not island.in_step:
        copy(stepper.y0, stepper.y)
    elif prepare_dense_output(stepper):
        for index in range(len(stepper.y)):
            stepper.y[index] = interpolated(stepper, index, (time - stepper.start) / stepper.size)
    else:
        return False
    return try_visit(stepper, time, len(stepper.method.nodes))


@kernel
def record_sample(run: Run, island: SmoothIsland) -> None:
    if visit_time(island, run.times[island.sample]):
        island.output.sample = island.sample - island.output.first
        run_all(island.recorders)
        island.sample += 1
        island.stepper.work += 2 * len(island.stepper.system.bodies)


@kernel
def begin_step(run: Run, island: SmoothIsland) -> None:
    island.stands_at_start = False
    outcome = take_step(island.stepper, min(run.horizon, island.breaks[island.next_break]))
    if outcome == FAILED:
        island.status = DIVERGED
    elif outcome == TAKEN:
        island.in_step, island.awaits_switches = True, len(island.switches) > 0
        if not island.awaits_switches:
            run_all(island.watchers)


@kernel
def cut_at_switches(island: SmoothIsland) -> None:
    stepper = island.stepper
    if not prepare_dense_output(stepper):
        return
    island.awaits_switches, stepper.kept_share = False, 1.0
    run_all(island.switches)
    if stepper.kept_share < 1:
        stepper.end, stepper.was_cut = stepper.start + stepper.kept_share * stepper.size, True
        for index in range(len(stepper.y1)):
            stepper.y1[index] = interpolated(stepper, index, stepper.kept_share)


@kernel
def end_step(run: Run, island: SmoothIsland) -> None:
    stepper, lacks_slope = island.stepper, island.stepper.method.skips_end
    run_all(island.choosers)
    finish_step(stepper)
    run_all(island.clearers)
    at_break = stepper.start * (1 + TIME_FUZZ) >= island.breaks[island.next_break]
    island.in_step, island.slope_known = False, not (at_break or lacks_slope or island.settles_each_step)
    island.steps += 1
    if island.steps % PACE_WINDOW == 0:
        if stepper.start - island.window_start < PACE_WINDOW * run.slowest_pace:
            island.status = STALLED
        island.window_start = stepper.start


@kernel
def work_on(run: Run, island: SmoothIsland) -> bool:
    """Do the next thing, or a part of it. True if the island has arrived."""
    stepper = island.stepper
    if island.is_idle:
        return True
    is_waiting = run.waits and not island.in_step and stepper.start * (1 + TIME_FUZZ) >= run.horizon
    if is_waiting and (island.slope_known or island.is_clear):
        show_state(stepper)
        run_all(island.probes)
        island.slope_known = False
        return True
    if not island.slope_known:
        call(run.restart, island)
        if island.slope_known:
            run_all(island.watchers)
    elif island.awaits_switches:
        cut_at_switches(island)
    elif island.sample >= run.stop_sample:
        return True
    elif run.times[island.sample] <= min(known_until(island), run.until * (1 + TIME_FUZZ)):
        record_sample(run, island)
    elif run.until <= known_until(island):
        stepper.needs_factors = True
        return island.stands_at_start or visit_time(island, run.until)
    elif island.in_step:
        end_step(run, island)
    else:
        begin_step(run, island)
    return False


@routine
def advance(run: Run) -> None:
    run.status = PAUSED
    while run.island < len(run.islands):
        if run.budget <= 0 or run.status != PAUSED:
            return
        island = run.islands[run.island]
        stepper = island.stepper
        stepper.deadline = stepper.work + run.budget
        run.island += work_on(run, island)
        stepper.needs_factors = False
        run.status, run.budget, stepper.deadline = island.status, stepper.deadline - stepper.work, 0
    run.island, run.status = 0, ARRIVED
