"""The log of impacts."""

from __future__ import annotations

from ..algebra.vectors import Vec3, norm
from ..collision.pairs import Pair
from ..language import kernel
from .world import World

# In ticks: blows on one pair this soon after the first belong to it, as when a landing is spread over two steps.
SAME_EVENT = 1.5


@kernel
def log_impact(world: World, pair: Pair, point: Vec3, impulse: Vec3) -> None:
    """Add an impulse to a pair's impact event.

    A pair starts at most one event in a tick, and there is room for that.
    """
    if not pair.event or world.now - world.events[pair.event - 1].time > SAME_EVENT * world.tick:
        pair.event = world.event_count = world.event_count + 1
        event = world.events[pair.event - 1]
        event.time, event.body, event.other = world.now, pair.a.body.index, pair.b.body.index
    event = world.events[pair.event - 1]
    event.point += (point - event.point) * (norm(impulse) / (norm(impulse) + norm(event.impulse)))
    event.impulse += impulse
