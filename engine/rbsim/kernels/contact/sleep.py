"""A cluster that has long been still sleeps. It then costs nothing, until something may touch it."""

from __future__ import annotations

import math

from ..algebra.spatial import STILL
from ..language import kernel
from .islands import ASLEEP, ENGAGED, ContactIsland, collider_at, collider_count
from .tolerances import STILL_FALLS
from .world import World, leader_of, members_of


@kernel
def put_to_sleep(island: ContactIsland) -> None:
    for place in range(len(island.change)):
        island.stepper.y0[len(island.change) + place] = 0.0
    for link in island.links:
        link.velocity = STILL
    for at in range(collider_count(island)):
        collider = collider_at(island, at)
        collider.motion, collider.tumbling = STILL, 0.0
    island.state, island.pending_kick, island.impact_margin = ASLEEP, 0.0, 0.0
    island.was_recorded_asleep = False


@kernel
def try_sleep(world: World) -> None:
    """Put the cluster to sleep once all of it has long been still on something fixed."""
    is_ready = world.is_grounded
    for index in members_of(world):
        island = world.islands[index]
        is_still = (
            island.pace < world.quality.still_speed and island.may_sleep and island.next_break == math.inf
        )
        island.still_time = island.still_time + world.end - world.time if is_still else 0.0
        is_ready &= island.still_time > STILL_FALLS * island.fall_time
    if not is_ready:
        return
    for index in members_of(world):
        put_to_sleep(world.islands[index])
    world.has_awake, world.sleep_sample = False, min(world.sleep_sample, world.next_sample)


@kernel
def wake(world: World, island: ContactIsland) -> None:
    """Wake the cluster with which it fell asleep. Its colliders look for their pairs again."""
    index, world.has_awake = leader_of(world, island).index, False
    while index >= 0:
        island = world.islands[index]
        island.state, index = ENGAGED, island.next_in_cluster
        for at in range(collider_count(island)):
            world.search.listed[collider_at(island, at).index].round = 0
