"""How the two sides of a pair move on each other."""

from __future__ import annotations

from ..algebra.spatial import motion_at
from ..algebra.vectors import cross, dot, norm
from ..collision.colliders import PLANE, TRIANGLES, Collider, outreach_of, smaller_of, tumble, velocity_at
from ..collision.pairs import Pair, Point, flow_at, pace_of
from ..language import Scalar, kernel, real
from .curvature import slip_rate
from .islands import is_in_heap
from .tolerances import size_of
from .world import World, island_of

# Bounds on motion allow this much more than they foresee.
CAUTION = 1.2


@kernel
def approach_at(pair: Pair, point: Point) -> Scalar:
    place = pair.a.pose.position + point.offset
    closing = (velocity_at(pair.b, place) - velocity_at(pair.a, place)).linear
    return dot(point.normal, closing - flow_at(pair, point, 0))


@kernel
def pressing_at(pair: Pair, point: Point) -> Scalar:
    """The acceleration with which a point closes, if nothing touches."""
    a, b = pair.a.link, pair.b.link
    return -dot(point.normal, slip_rate(pair, point, a.drift + a.response, b.drift + b.response))


@kernel
def sweep_of(collider: Collider, tumbling: float, span: float) -> tuple[float, float]:
    """How far tumbling at some rate moves its outline in a span, and how far from a straight line."""
    turn = min(tumbling * span, 2.0)
    return turn * collider.geometry.reach, 0.5 * turn * turn * collider.geometry.reach


@kernel
def travel_of(pair: Pair, span: float) -> tuple[float, float]:
    """How far a pair's spins and sliding move its outlines in a span, and how far from a straight line."""
    a, b, is_one_sided = pair.a, pair.b, pair.b.kind >= TRIANGLES
    if b.kind == TRIANGLES and b.geometry.reach < a.geometry.reach:
        a, b = b, a
    mine, theirs, flow = a.motion, b.motion, pace_of(pair) * span
    if is_one_sided and len(b.link.dofs):
        relative = mine - motion_at(theirs, a.pose.position - b.pose.position)
        swing, bend = sweep_of(a, tumble(a, relative.angular), span)
        # As a turning b sees it, a straight path bends.
        veer = real(norm(cross(theirs.angular, relative.linear + (mine - theirs).linear))) * 0.5 * span * span
        return real(norm(relative.linear)) * span + swing + veer + flow, bend + veer + flow
    swing, bend = sweep_of(a, a.tumbling, span)
    other_swing, other_bend = sweep_of(b, b.tumbling, span)
    return real(
        norm(mine.linear - theirs.linear)
    ) * span + swing + other_swing + flow, bend + other_bend + flow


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
    return real(norm(relative.linear) + norm(relative.angular) * outreach_of(small)) + pace_of(pair)


@kernel
def swing_of(pair: Pair, span: float) -> float:
    """How far their turning on each other can bring in a corner that is none of their points."""
    spin = pair.a.link.velocity.angular - pair.b.link.velocity.angular
    small = smaller_of(pair.a, pair.b)
    return sweep_of(small, tumble(small, spin), span)[0]


@kernel
def lasting_share(world: World, collider: Collider, span: float) -> float:
    """The share of a span for which its acceleration keeps its direction. What whirls round gets nowhere."""
    return 1 / max(0.5 * island_of(world, collider).spin * span, 1.0)


@kernel
def felt_acceleration(world: World, collider: Collider, span: float) -> float:
    """A bound on the mean acceleration of a collider's origin over a span, less gravity."""
    return collider.felt * lasting_share(world, collider, span)


@kernel
def range_of(world: World, pair: Pair, span: float, travel: float) -> float:
    """The largest gap that could close in a span in which a pair travels that far, if no blow comes between."""
    acceleration = max(felt_acceleration(world, pair.a, span), felt_acceleration(world, pair.b, span))
    pull = world.gravity + acceleration
    if is_in_heap(island_of(world, pair.a), island_of(world, pair.b)):
        pull = max(world.gravity, acceleration) * (0.5 + world.for_heaps.foresight)
    return CAUTION * travel + pull * span * span + world.near * size_of(pair)


@kernel
def blow_margin(world: World, pair: Pair) -> float:
    return island_of(world, pair.a).impact_margin + island_of(world, pair.b).impact_margin
