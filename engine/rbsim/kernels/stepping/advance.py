"""Advancing a run. Islands do not act on one another, so each has its own steps.

A call returns when its share of work is done, and the next resumes exactly: where a call stops has no effect
on the steps that are taken.
"""

from __future__ import annotations

from ..dynamics.aba import massless_dof
from ..integrators.stepper import Stepper, copy, slope_row
from ..integrators.steps import TIME_FUZZ, finish_step, interpolated, prepare_dense_output, take_step
from ..language import Record, Table, Task, call, kernel, stage
from .recording import Output

ARRIVED, PAUSED, MASSLESS, DIVERGED, STALLED = range(5)

# A run has stalled when this many steps in a row average less than `Run.slowest_pace`.
PACE_WINDOW = 20_000


class Island(Record):
    stepper: Stepper
    breaks: Table[float]  # times at which a law jumps, in order; no step straddles one
    recorders: Table[Task]  # they write the system's present state to the output

    next_break: int
    sample: int  # the next to record
    in_step: bool
    slope_known: bool
    steps: int
    window_start: float


class Run(Record):
    islands: Table[Island]
    times: Table[float]
    output: Output
    slowest_pace: float

    horizon: float  # steps end here
    stop_sample: int  # the first that this call leaves unrecorded
    budget: int  # links times evaluations

    island: int  # the one at work, or at fault
    status: int


@kernel
def visit(stepper: Stepper, time: float, slope: int) -> None:
    """Evaluate the state `y`, writing its slope into that row."""
    stepper.system.time, stepper.slope = time, slope_row(stepper, slope)
    call(stepper.evaluate, stepper)


@kernel
def restart(island: Island) -> None:
    """Find the first slope anew, because the last step's no longer holds."""
    stepper = island.stepper
    stepper.system.epoch = stepper.start * (1 + TIME_FUZZ)
    while island.breaks[island.next_break] <= stepper.system.epoch:
        island.next_break += 1
    copy(stepper.y0, stepper.y)
    visit(stepper, stepper.start, 0)
    island.slope_known = True


@kernel
def record_due_samples(run: Run, island: Island) -> bool:
    """Record the samples at the step's start, or within it. False if the call's last sample came first."""
    stepper = island.stepper
    until = stepper.end * (1 - TIME_FUZZ) if island.in_step else stepper.start * (1 + TIME_FUZZ)
    while island.sample < run.stop_sample:
        time = run.times[island.sample]
        if time > until:
            return True
        if island.in_step:
            prepare_dense_output(stepper)
            for index in range(len(stepper.y)):
                stepper.y[index] = interpolated(stepper, index, (time - stepper.start) / stepper.size)
        else:
            copy(stepper.y0, stepper.y)
        visit(stepper, time, len(stepper.method.nodes))
        run.output.sample = island.sample
        for recorder in island.recorders:
            call(recorder.stage, recorder.record)
        island.sample += 1
    return False


@kernel
def has_stalled(run: Run, island: Island) -> bool:
    island.steps += 1
    if island.steps % PACE_WINDOW:
        return False
    covered = island.stepper.start - island.window_start
    island.window_start = island.stepper.start
    return covered < PACE_WINDOW * run.slowest_pace


@stage
def advance(run: Run) -> None:
    while run.island < len(run.islands):
        island = run.islands[run.island]
        stepper = island.stepper
        evaluations, run.status = stepper.evaluations, PAUSED
        if run.budget <= 0:
            return

        if not island.slope_known:
            restart(island)
            stepper.worst = massless_dof(stepper.system)
            if stepper.worst >= 0:
                run.status = MASSLESS
                return

        if not record_due_samples(run, island):
            run.island += 1
        elif island.in_step:
            finish_step(stepper)
            island.in_step = False
            island.slope_known = stepper.start * (1 + TIME_FUZZ) < island.breaks[island.next_break]
            if has_stalled(run, island):
                run.status = STALLED
                return
        elif take_step(stepper, min(run.horizon, island.breaks[island.next_break])):
            island.in_step = True
        else:
            run.status = DIVERGED
            return
        run.budget -= (stepper.evaluations - evaluations) * (1 + len(stepper.system.links))
    run.island, run.status = 0, ARRIVED
