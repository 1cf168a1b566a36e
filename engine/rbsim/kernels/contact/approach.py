"""How the two sides of a pair move on each other."""

from __future__ import annotations

from ..algebra.spatial import acceleration_at
from ..algebra.vectors import ZERO, Vec3, cross, dot, norm
from ..collision.colliders import PLANE, TRIANGLES, Collider, outreach_of, smaller_of, tumble, velocity_at
from ..collision.pairs import Pair, Point, renew_points
from ..language import Scalar, call, kernel, real
from .curvature import slip_rate
from .tolerances import SLOP, size_of
from .world import WORK_IN_BUDGET, World, island_of

# Bounds on motion allow this much more than they foresee.
CAUTION = 1.2
# Of the smaller body's size: points this near are always kept.
NEAR = 2e-3


@kernel
def approach_at(pair: Pair, point: Point) -> Scalar:
    place = pair.a.pose.position + point.offset
    return dot(point.normal, (velocity_at(pair.b, place) - velocity_at(pair.a, place)).linear)


@kernel
def pressing_at(pair: Pair, point: Point) -> Scalar:
    """The acceleration with which a point closes, if nothing touches."""
    a, b = pair.a.link, pair.b.link
    return -dot(point.normal, slip_rate(pair, point, a.drift + a.response, b.drift + b.response))


@kernel
def sweep_of(collider: Collider, spin: Vec3, span: float) -> tuple[float, float]:
    """How far a spin moves its outline in a span, and how far from a straight line."""
    turn = min(tumble(collider, spin) * span, 2.0)
    return turn * collider.geometry.reach, 0.5 * turn * turn * collider.geometry.reach


@kernel
def travel_of(pair: Pair, span: float) -> tuple[float, float]:
    """How far a pair's spins and sliding move its outlines in a span, and how far from a straight line."""
    a, b, is_one_sided = pair.a, pair.b, pair.b.kind >= TRIANGLES
    if b.kind == TRIANGLES and b.geometry.reach < a.geometry.reach:
        a, b = b, a
    mine = velocity_at(a, a.pose.position)
    if is_one_sided:
        relative = mine - velocity_at(b, a.pose.position)
        swing, bend = sweep_of(a, relative.angular, span)
        # As a turning b sees it, a straight path bends.
        drift = (mine - velocity_at(b, b.pose.position)).linear
        veer = real(norm(cross(b.link.velocity.angular, relative.linear + drift))) * 0.5 * span * span
        return real(norm(relative.linear)) * span + swing + veer, bend + veer
    theirs = velocity_at(b, b.pose.position)
    swing, bend = sweep_of(a, mine.angular, span)
    other_swing, other_bend = sweep_of(b, theirs.angular, span)
    return real(norm(mine.linear - theirs.linear)) * span + swing + other_swing, bend + other_bend


@kernel
def vigour_of(pair: Pair) -> float:
    """A bound on how fast any point of one side moves on the other, which is what a blow has to work with."""
    small = smaller_of(pair.a, pair.b)
    large, place = pair.b if small is pair.a else pair.a, small.pose.position
    # It can only strike with what it has, however far off the small one is.
    arm = place - large.pose.position
    if large.kind != PLANE and norm(arm) > outreach_of(large):
        arm *= outreach_of(large) / norm(arm)
    relative = velocity_at(small, place) - velocity_at(large, large.pose.position + arm)
    return real(norm(relative.linear) + norm(relative.angular) * outreach_of(small))


@kernel
def swing_of(pair: Pair, span: float) -> float:
    """How far their turning on each other can bring in a corner that is none of their points."""
    spin = pair.a.link.velocity.angular - pair.b.link.velocity.angular
    return sweep_of(smaller_of(pair.a, pair.b), spin, span)[0]


@kernel
def lasting_share(world: World, collider: Collider, span: float) -> float:
    """The share of a span for which its acceleration keeps its direction. What whirls round gets nowhere."""
    return 1 / max(0.5 * island_of(world, collider).spin * span, 1.0)


@kernel
def felt_acceleration(world: World, collider: Collider, span: float) -> float:
    """A bound on the mean acceleration of a collider's origin over a span, less gravity."""
    link = collider.link
    arm = collider.pose.position - link.pose.position
    acceleration = acceleration_at(link.drift + link.response, link.velocity.angular, arm).linear
    return real(norm(acceleration)) * lasting_share(world, collider, span)


@kernel
def range_of(world: World, pair: Pair, span: float, travel: float) -> float:
    """The largest gap that could close in a span in which a pair travels that far, if no blow comes between."""
    acceleration = max(felt_acceleration(world, pair.a, span), felt_acceleration(world, pair.b, span))
    return CAUTION * travel + (world.gravity + acceleration) * span * span + NEAR * size_of(pair)


@kernel
def blow_margin(world: World, pair: Pair) -> float:
    return island_of(world, pair.a).impact_margin + island_of(world, pair.b).impact_margin


@kernel
def collide_pair(world: World, pair: Pair, span: float, reach: float) -> None:
    query = world.query
    query.a, query.b, query.triangle_index, query.sweep = pair.a, pair.b, pair.triangle, ZERO
    query.range, query.slop, query.span, query.work = reach, SLOP * size_of(pair), span, 0
    query.last_normal = pair.normal if pair.count else ZERO
    call(world.routines.collide, query)
    world.budget -= 2 + query.work // WORK_IN_BUDGET


@kernel
def find_points(world: World, pair: Pair, span: float, reach: float) -> None:
    collide_pair(world, pair, span, reach)
    renew_points(world.pool, pair, world.query)
    world.budget -= 2 * pair.count
    pair.range, pair.span, pair.measured = reach, span, world.ticks
