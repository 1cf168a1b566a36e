"""Shards that have just broken off crush the edges that hold them back.

Rigid ones would interlock, so that no blow could make a hole. For a moment the force between two shards is therefore
bounded, and the overlap that comes of it counts as material that is gone.
"""

from __future__ import annotations

from ..algebra.vectors import dot
from ..collision.pairs import Pair, Point, points_in
from ..language import Scalar, kernel, larger, real, smaller
from .world import World, gives_way, island_of

# In seconds after a shard has come loose: for how long it crumbles in any case, and while it moves fast on another.
FRESH, LOOSE = 0.02, 0.5
# In the speed of a fall by half its size.
FAST = 0.5
# In weights of the upper piece: the least force on a point, so that nothing sinks into what it lands on.
LEAST_LOAD = 3.0
# So many pairs of them are solved as a heap is, and in at most so many sweeps.
RUBBLE, RUBBLE_SWEEPS = 12, 24


@kernel
def is_rubble(pair: Pair) -> bool:
    return min(pair.a.crushing_force, pair.b.crushing_force) > 0


@kernel
def is_crumbling(world: World, pair: Pair) -> bool:
    a, b = pair.a, pair.b
    if not (world.has_glue and is_rubble(pair)):
        return False
    age, apart = world.time - max(a.loosened_at, b.loosened_at), a.motion.linear - b.motion.linear
    return age < FRESH or (
        age < LOOSE and dot(apart, apart) > FAST * FAST * world.gravity * min(a.size, b.size)
    )


@kernel
def crushing_impulse(world: World, pair: Pair, point: Point, kick: Scalar) -> Scalar:
    """The most that the point can pass on."""
    lift = -real(dot(point.normal, world.islands[0].stepper.system.gravity))
    upper = pair.a if lift > 0 else pair.b
    weight = island_of(world, upper).mass * gives_way(world, upper) * abs(lift)
    return kick * max(min(pair.a.crushing_force, pair.b.crushing_force) / pair.count, LEAST_LOAD * weight)


@kernel
def forgive_overlap(world: World, pair: Pair) -> None:
    """Take what has been crushed off the gaps that were just found. That depth shrinks as the two part."""
    depth = max(-pair.gap, 0.0)
    was_crushed_earlier = world.is_dry_run and world.time > 0 and is_rubble(pair)
    pair.crushed = depth if was_crushed_earlier or is_crumbling(world, pair) else min(pair.crushed, depth)
    for point in points_in(world.pool, pair):
        point.gap = smaller(point.gap + pair.crushed, larger(point.gap, 0.0))
    pair.gap = min(pair.gap + pair.crushed, max(pair.gap, 0.0))
