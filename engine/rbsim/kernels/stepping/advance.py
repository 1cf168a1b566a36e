"""Advancing a run. Islands do not act on one another, so each has its own steps.

A call returns when its chunk of work is done, and the next resumes exactly: where a call stops has no effect
on the steps that are taken.
"""

from __future__ import annotations

from ..dynamics.aba import massless_dof
from ..integrators.stepper import Stepper, copy, revisit, visit
from ..integrators.steps import TIME_FUZZ, finish_step, interpolated, prepare_dense_output, take_step
from ..language import Record, Routine, Table, Task, call, kernel, routine, run_all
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
    switches: Table[Task]  # they may cut a step short
    watchers: Table[Task]  # they see the system between steps
    recorders: Table[Task]  # they write the system's present state to the output
    probes: Table[Task]  # they write it for a controller in Python

    next_break: int
    sample: int  # the next to record
    in_step: bool
    slope_known: bool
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
    budget: int  # links times evaluations

    island: int  # the one at work, or at fault
    status: int


@routine
def restart(island: SmoothIsland) -> None:
    """Settle the state between two steps, and find the first slope anew."""
    stepper, system = island.stepper, island.stepper.system
    system.epoch = stepper.start * (1 + TIME_FUZZ)
    while island.breaks[island.next_break] <= system.epoch:
        island.next_break += 1
    revisit(stepper)
    stepper.worst = massless_dof(system)
    island.status = PAUSED if stepper.worst < 0 else MASSLESS
    if len(island.settlers) and stepper.worst < 0:
        before, system.had_impact = kinetic_energy(system), False
        run_all(island.settlers)
        if system.had_impact:
            stepper.y0[len(stepper.y0) - 1] += kinetic_energy(system) - before
        revisit(stepper)
        if system.torn:
            island.status = TORN
    island.slope_known = True


@kernel
def known_until(island: SmoothIsland) -> float:
    stepper = island.stepper
    return stepper.end * (1 - TIME_FUZZ) if island.in_step else stepper.start * (1 + TIME_FUZZ)


@kernel
def visit_time(island: SmoothIsland, time: float) -> None:
    """Evaluate the state at the step's start, or within it."""
    stepper = island.stepper
    if island.in_step:
        prepare_dense_output(stepper)
        for index in range(len(stepper.y)):
            stepper.y[index] = interpolated(stepper, index, (time - stepper.start) / stepper.size)
    else:
        copy(stepper.y0, stepper.y)
    visit(stepper, time, len(stepper.method.nodes))


@kernel
def record_due_samples(run: Run, island: SmoothIsland) -> bool:
    """Record the samples at the step's start, or within it. False if the call's last sample came first."""
    until = min(known_until(island), run.until * (1 + TIME_FUZZ))
    while island.sample < run.stop_sample:
        time = run.times[island.sample]
        if time > until:
            return True
        visit_time(island, time)
        island.output.sample = island.sample
        run_all(island.recorders)
        island.sample += 1
    return False


@kernel
def begin_step(run: Run, island: SmoothIsland) -> None:
    stepper = island.stepper
    if not take_step(stepper, min(run.horizon, island.breaks[island.next_break])):
        island.status = DIVERGED
        return
    island.in_step, stepper.kept_share = True, 1.0
    if len(island.switches):
        prepare_dense_output(stepper)
        run_all(island.switches)
    if stepper.kept_share < 1:
        stepper.end = stepper.start + stepper.kept_share * stepper.size
        for index in range(len(stepper.y1)):
            stepper.y1[index] = interpolated(stepper, index, stepper.kept_share)
    elif not len(island.switches):
        run_all(island.watchers)


@kernel
def end_step(run: Run, island: SmoothIsland) -> None:
    stepper = island.stepper
    finish_step(stepper)
    at_break = stepper.start * (1 + TIME_FUZZ) >= island.breaks[island.next_break]
    island.in_step, island.slope_known = False, not (at_break or island.settles_each_step)
    island.steps += 1
    if island.steps % PACE_WINDOW == 0:
        if stepper.start - island.window_start < PACE_WINDOW * run.slowest_pace:
            island.status = STALLED
        island.window_start = stepper.start


@routine
def advance(run: Run) -> None:
    run.status = PAUSED
    while run.island < len(run.islands):
        if run.budget <= 0 or run.status != PAUSED:
            return
        island = run.islands[run.island]
        stepper, evaluations = island.stepper, island.stepper.evaluations
        if not island.slope_known:
            call(run.restart, island)
            run_all(island.watchers)
        elif run.waits and not island.in_step and stepper.start * (1 + TIME_FUZZ) >= run.horizon:
            revisit(stepper)
            run_all(island.probes)
            island.slope_known = False
            run.island += 1
        elif not record_due_samples(run, island):
            run.island += 1
        elif run.until <= known_until(island):
            visit_time(island, run.until)
            run.island += 1
        elif island.in_step:
            end_step(run, island)
        else:
            begin_step(run, island)
        run.status = island.status
        run.budget -= (stepper.evaluations - evaluations) * (1 + len(stepper.system.links))
    run.island, run.status = 0, ARRIVED
