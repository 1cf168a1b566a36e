"""Advancing all the islands, tick by tick. Like `advance`, it pauses and resumes without changing a bit."""

from __future__ import annotations

import math

from ..integrators.stepper import revisit, show_state
from ..integrators.steps import TIME_FUZZ
from ..language import call, kernel, routine, run_all
from ..stepping.advance import ARRIVED, PAUSED
from .catching_up import list_awake, run_smooth
from .islands import RIDING, SMOOTH
from .retries import remember_tick
from .samples import record_alone, record_forces, record_sleepers
from .world import ARRIVE, BEGIN_TICK, CATCH_UP, END_TICK, RETRY_TICK, REVIEW_TICK, World, awake_of, go_to

# Of the usual one.
SHORTEST_TICK = 0.25


@kernel
def end_of_tick(world: World) -> float:
    """The time at which this tick ends. No tick straddles a break, and none is left a sliver."""
    while world.breaks[world.next_break] <= world.time * (1 + TIME_FUZZ):
        world.next_break += 1
    limit = min(world.run.horizon, world.breaks[world.next_break])
    # A heap needs the fewest pairs if it crosses a tick in one step.
    left, tick = (
        limit - world.time,
        max(world.heap_step, SHORTEST_TICK * world.tick) if world.heaped > 0 else world.tick,
    )
    world.present_tick = tick
    if left <= tick * (1 + 1e-6):
        return limit
    return world.time + (0.5 * left if left < 1.5 * tick else tick)


@kernel
def count_recorded(world: World) -> None:
    known, world.recorded = world.recorded, min(world.sample, world.sleep_sample)
    for index in awake_of(world):
        if world.recorded <= known:
            break
        world.recorded = min(world.recorded, world.islands[index].smooth[0].sample)


@routine
def begin_tick(world: World) -> None:
    if world.recorded >= world.stop_sample:
        world.status = ARRIVED
    elif world.time * (1 + TIME_FUZZ) >= world.run.horizon:
        go_to(world, ARRIVE)
    else:
        world.end = end_of_tick(world)
        run_all(world.before_tick)
        list_awake(world)
        if not world.awake_count:
            remember_tick(world)
        go_to(world, CATCH_UP if world.awake_count else REVIEW_TICK)


@routine
def review_tick(world: World) -> None:
    run_all(world.after_tick)
    go_to(world, RETRY_TICK if world.has_split else END_TICK)


@routine
def end_tick(world: World) -> None:
    if record_sleepers(world) and record_forces(world, world.end):
        world.time, world.ticks, world.retries = world.end, world.ticks + 1, 0
        world.budget -= 1 + world.awake_count // 4
        count_recorded(world)
        go_to(world, BEGIN_TICK)


@routine
def arrive(world: World) -> None:
    """Show the state to a controller, or record the last sample. Runs at the horizon.

    No kick is pending there, unless its cluster runs on.
    """
    while world.cursor < len(world.islands):
        island = world.islands[world.cursor]
        if island.state == SMOOTH:
            if not run_smooth(world, island, math.inf):
                return
        elif island.state == RIDING:
            pass
        elif world.run.waits:
            island.stepper.start = world.time
            if len(island.riders):
                revisit(island.stepper)
            show_state(island.stepper)
            run_all(island.smooth[0].probes)
        elif not record_alone(world, island, math.inf):
            return
        world.cursor += 1
    if world.run.waits or record_forces(world, math.inf):
        world.sleep_sample = world.sleep_sample if world.run.waits else len(world.run.times)
        count_recorded(world)
        go_to(world, BEGIN_TICK)
        world.status = ARRIVED


@routine
def advance_world(world: World) -> None:
    world.status = PAUSED
    while world.status == PAUSED and world.budget > 0:
        call(world.phases[world.phase].routine, world.phases[world.phase].record)
