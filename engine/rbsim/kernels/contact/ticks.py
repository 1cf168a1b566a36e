"""Advancing all the islands, tick by tick. Like `advance`, it pauses and resumes without changing a bit."""

from __future__ import annotations

import math

from ..integrators.stepper import revisit
from ..integrators.steps import TIME_FUZZ
from ..language import call, kernel, routine, run_all
from ..stepping.advance import ARRIVED, PAUSED
from .islands import ASLEEP, SMOOTH
from .pair_updates import run_smooth
from .samples import record_alone, record_forces
from .world import ARRIVE, BEGIN_TICK, CATCH_UP, END_TICK, World, go_to


@kernel
def end_of_tick(world: World) -> float:
    """The time at which this tick ends. No tick straddles a break, and none is left a sliver."""
    while world.breaks[world.next_break] <= world.time * (1 + TIME_FUZZ):
        world.next_break += 1
    limit = min(world.run.horizon, world.breaks[world.next_break])
    left = limit - world.time
    if left <= world.tick * (1 + 1e-6):
        return limit
    return world.time + (0.5 * left if left < 1.5 * world.tick else world.tick)


@kernel
def count_recorded(world: World) -> None:
    world.recorded = world.sample
    for island in world.islands:
        world.recorded = min(world.recorded, island.smooth[0].sample)


@routine
def begin_tick(world: World) -> None:
    if world.recorded >= world.stop_sample:
        world.status = ARRIVED
    elif world.time * (1 + TIME_FUZZ) >= world.run.horizon:
        go_to(world, ARRIVE)
    else:
        world.end, is_awake = end_of_tick(world), False
        for island in world.islands:
            is_awake |= island.state != ASLEEP
        go_to(world, CATCH_UP if is_awake else END_TICK)


@routine
def end_tick(world: World) -> None:
    while world.cursor < len(world.islands):
        island = world.islands[world.cursor]
        if island.state == ASLEEP and not record_alone(world, island, world.end):
            return
        world.cursor += 1
    if record_forces(world, world.end):
        world.time, world.ticks, world.retries = world.end, world.ticks + 1, 0
        world.budget -= 1 + len(world.islands) // 4
        count_recorded(world)
        go_to(world, BEGIN_TICK)


@routine
def arrive(world: World) -> None:
    """Show the state to a controller, or record the last sample. Runs at the horizon, where no kick is pending."""
    while world.cursor < len(world.islands):
        island = world.islands[world.cursor]
        if island.state == SMOOTH:
            if not run_smooth(world, island, math.inf):
                return
        elif world.run.waits:
            island.stepper.start = world.time
            revisit(island.stepper)
            run_all(island.smooth[0].probes)
        elif not record_alone(world, island, math.inf):
            return
        world.cursor += 1
    if world.run.waits or record_forces(world, math.inf):
        count_recorded(world)
        go_to(world, BEGIN_TICK)
        world.status = ARRIVED


@routine
def advance_world(world: World) -> None:
    world.status = PAUSED
    while world.status == PAUSED and world.budget > 0:
        call(world.phases[world.phase].routine, world.phases[world.phase].record)
