"""When a cluster's next impact is due.

A step ends at the very time of an impact. Where many crowd into one step, those within a grace of one another are taken
together, a little early, and landings without a bounce are left to the kicks.
"""

from __future__ import annotations

import math

from ..algebra.vectors import dot
from ..collision.pairs import Pair, Point, points_in
from ..language import Scalar, kernel, larger, real, smaller, sqrt
from .approach import approach_at, pressing_at
from .crumbling import is_crumbling
from .curvature import slip_rate
from .jobs import flag, flagged_in, sections_of
from .tolerances import COARSE_GRACE, FAST, FINE_GRACE, SLOP, size_of, thickness_of
from .world import Section, World, island_of

# Impacts that are due within a step, and that have been taken in it: more than this are a crowd.
MOST_DUE, MOST_CUTS = 8, 40
# Impacts at one time, each of which passes the last on to pairs that it did not know.
MOST_REPEATS = 6
# Of the speed that the first bounce loses: a later one that is slower than this is left out.
FAINT = 0.02
# Of the slop: the gap at which an impact is taken when it comes alone.
EXACTLY = 1e-4
# In steps: a bounce against anything but gravity is followed if it takes this long to its top.
SHORTEST_FLIGHT = 0.05
# In speeds gained by a step's fall: a landing that is worth a step of its own. That costs the whole cluster a step, and
# means less to a larger one, so this goes with the square of the other islands.
LEAST_LANDING = 0.25
# In other islands: what a cluster counts as that runs on, whose speeds are half a step old in any case.
RUNNING_ON = 16


@kernel
def restitution_of(pair: Pair) -> Scalar:
    return larger(pair.a.restitution, pair.b.restitution)


@kernel
def least_landing(world: World) -> float:
    others = world.link_count if world.is_heap else world.member_count - 1
    if world.runs_on and world.is_steered:
        others = max(others, RUNNING_ON)
    return LEAST_LANDING * world.gravity * world.longest_step * others * others


@kernel
def least_bounce_of(world: World, pair: Pair) -> float:
    return max(pair.least_bounce, world.least_bounce)


@kernel
def is_faint(world: World, pair: Pair, approach: float) -> bool:
    """Whether what an impact has left closing is not worth another."""
    restitution = real(restitution_of(pair))
    return restitution <= 0 or approach <= max(
        least_bounce_of(world, pair), FAINT * (1 - restitution) * world.first_speed
    )


@kernel
def time_to_impact(world: World, pair: Pair, point: Point, pending_kick: Scalar) -> Scalar:
    """The time until a point hits, or infinity if it closes too slowly.

    Contacts elsewhere may hold one side back, so it errs on the early side.
    """
    approach, bounces = approach_at(pair, point), restitution_of(pair) > 0
    point.approach = real(approach)
    if not bounces and point.approach <= least_landing(world):
        return math.inf
    # In the middle of the last coast, what rests did not close at all.
    coasted = (
        dot(point.normal, slip_rate(pair, point, pair.a.link.coasting, pair.b.link.coasting)) * pending_kick
    )
    pushed, rests = larger(pressing_at(pair, point), 0.0), dot(point.force, point.normal) > 0
    point.approach += real(coasted) * rests
    acceleration, gap = pushed + world.gravity, larger(point.gap, 0.0)
    arrival, flight = point.approach, world.longest_step
    if bounces and not rests and pushed * world.longest_step > pair.least_bounce:
        # A spin swings a corner in, and back after its bounce, within one step.
        arrival, flight = math.sqrt(arrival**2 + 2 * real(pushed * gap)), SHORTEST_FLIGHT * world.usual_step
    if arrival <= max(pair.least_bounce, (real(pushed) + world.gravity * rests) * flight):
        return math.inf
    speed = approach + larger(coasted, 0.0) + acceleration * pending_kick
    root = sqrt(speed * speed + 2 * acceleration * gap)
    return 2 * gap / (speed + root) if speed > 0 else (root - speed) / acceleration


@kernel
def time_points(world: World, section: Section) -> None:
    """Give each point its wait. It flags the pairs that have one, and counts those with an impact within a step."""
    falling, landing = world.islands[world.members[0]].stepper.system.gravity, least_landing(world)
    section.due = section.flagged = 0
    for slot in section.slots:
        pair, soonest = world.pool.pairs[slot], math.inf
        pair.least_bounce = (
            abs(real(dot(pair.normal, falling))) * world.longest_step + 3e-5 * world.unit_speed
        )
        if pair.is_timed or restitution_of(pair) > 0 or pair.approach > landing:
            pending_kick = larger(
                island_of(world, pair.a).pending_kick, island_of(world, pair.b).pending_kick
            )
            for point in points_in(world.pool, pair):
                point.wait, point.closes, point.in_impact = (
                    time_to_impact(world, pair, point, pending_kick),
                    False,
                    False,
                )
                if is_crumbling(world, pair):
                    point.wait = math.inf
                soonest = min(soonest, real(point.wait))
            section.due += soonest < world.usual_step
            pair.is_timed = soonest < math.inf
            if pair.is_timed:
                flag(world, section, pair)


@kernel
def mark_points(world: World, pair: Pair) -> float:
    """Mark those that are part of an impact, and bring the world's `wait` down to the others'.

    Returns the approach of the fastest one that is due.
    """
    slop, bounces, fastest = SLOP * size_of(pair), restitution_of(pair) > 0, 0.0
    for point in points_in(world.pool, pair):
        point.closes = point.wait < math.inf
        if not world.is_exact:
            point.closes &= bounces and (
                point.approach > least_bounce_of(world, pair) or point.wait > world.grace
            )
        soon = point.wait <= world.grace and point.gap < FAST * thickness_of(pair)
        point.in_impact = point.closes and point.approach > 0 and (soon or point.gap < slop)
        is_spent = world.impacts > 0 and (
            world.impacts >= MOST_REPEATS or is_faint(world, pair, point.approach)
        )
        if point.in_impact and not is_spent and (not world.is_exact or point.gap < EXACTLY * slop):
            fastest = max(fastest, point.approach)
        elif point.closes and not (point.in_impact and is_spent):
            world.wait = smaller(world.wait, point.wait)
    return fastest


@kernel
def find_next_impact(world: World) -> None:
    """Find whether an impact is due now, or else the least time until one may be. Follows `time_points`."""
    due = 0
    for section in sections_of(world):
        due += section.due
    world.is_exact = due <= MOST_DUE and world.cuts < MOST_CUTS
    world.grace = world.longest_step * FINE_GRACE if world.is_exact else world.usual_step * COARSE_GRACE
    world.least_bounce = 0.0 if world.is_exact else world.gravity * world.longest_step
    world.wait, fastest = math.inf + world.lateness, 0.0
    for section in sections_of(world):
        for slot in flagged_in(world, section):
            fastest = max(fastest, mark_points(world, world.pool.pairs[slot]))
    world.is_due = fastest > 0
    if not world.impacts:
        world.first_speed = fastest
