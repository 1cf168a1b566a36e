"""Telling the guards of joints and loops what a solve of contact has done."""

from __future__ import annotations

from ..algebra.spatial import NO_WRENCH, Wrench, wrench_from
from ..algebra.vectors import ZERO, Vec3
from ..collision.colliders import Collider
from ..contact.solver import POINT, ROW, blocks_of
from ..contact.world import World, island_of, kick_of, members_of
from ..forces.applied import body_on
from ..language import kernel, routine, run_all


@kernel
def add_impulse(world: World, collider: Collider, impulse: Vec3, point: Vec3) -> None:
    island = island_of(world, collider)
    if len(island.listeners):
        is_own = collider.body.link is collider.link
        body = collider.body if is_own else body_on(island.stepper.system, collider.link)
        body.load += wrench_from(Wrench(ZERO, impulse), point - collider.link.pose.position)


@routine
def tell_guards(world: World) -> None:
    is_heard = False
    for index in members_of(world):
        island = world.islands[index]
        if len(island.listeners):
            is_heard = True
            for body in island.stepper.system.bodies:
                body.load = NO_WRENCH
            for row in island.rows:
                row.multiplier = 0.0
    if not is_heard:
        return
    for block in blocks_of(world.solver):
        if block.enabled and block.kind == ROW:
            block.row.multiplier = block.impulse.x
        elif block.enabled and block.kind == POINT:
            impulse, point = block.frame * block.impulse, block.pair.a.pose.position + block.point.offset
            add_impulse(world, block.pair.a, impulse, point)
            add_impulse(world, block.pair.b, -impulse, point)
    for index in members_of(world):
        island = world.islands[index]
        island.stepper.system.last_kick = kick_of(world, island) * (0.0 if world.in_rounds else 1.0)
        run_all(island.listeners)
