"""How the two sides of a pair move on each other."""

from __future__ import annotations

from ..algebra.spatial import Motion, acceleration_at
from ..algebra.vectors import ZERO, Vec3, cross, dot, norm
from ..collision.colliders import CYLINDER, TRIANGLES, Collider, hub_of, tumble, velocity_at
from ..collision.pairs import Pair, renew_points
from ..language import Scalar, call, formula, kernel, larger, real, sqrt, where
from .world import SLOP, World, island_of, size_of

# Bounds on motion allow this much more than they foresee.
CAUTION = 1.2
# Of the smaller body's size: points this near are always kept.
NEAR = 2e-3


@formula
def _rim_turning(spin: Vec3, axis: Vec3, spoke: Vec3, away: Vec3, span: float) -> Vec3:
    """The turning of a cylinder's spoke of contact. The lowest one also runs round the rim, to stay the lowest."""
    tilting, tangent = spin - axis * dot(spin, axis), cross(axis, spoke) / norm(spoke)
    tilt, dipping = norm(cross(away, axis)), dot(away, cross(tilting, tangent))
    running = -2 * dipping / (tilt + sqrt(tilt * tilt + dipping * dipping * span * span))
    return tilting + axis * where(dot(away, spoke) < -0.999 * tilt * norm(spoke) - 1e-14, running, 0.0)


@kernel
def carried(pair: Pair, collider: Collider, acceleration: Motion, hub: Vec3, point: Vec3) -> Vec3:
    """The acceleration of the surface at a point of contact, which a round shape leaves behind as it turns."""
    spin, spoke = collider.link.velocity.angular, point - hub
    found = acceleration_at(acceleration, spin, hub - collider.link.pose.position).linear
    found += cross(acceleration.angular, spoke)
    if collider.kind == CYLINDER:
        away = pair.normal if collider is pair.a else -pair.normal
        found += cross(
            spin, cross(_rim_turning(spin, collider.pose.rotation.z, spoke, away, pair.span), spoke)
        )
    return found


@kernel
def slip_rate(pair: Pair, point: Vec3, mine: Motion, theirs: Motion) -> Vec3:
    """How fast the relative velocity at a point changes, as b sees it, given the links' accelerations."""
    a, b = pair.a, pair.b
    hub = hub_of(a, point)
    found = carried(pair, a, mine, hub, point)
    if b.kind < CYLINDER or (b.kind == CYLINDER and abs(dot(pair.normal, b.pose.rotation.z)) < 0.999):
        return found - carried(pair, b, theirs, hub_of(b, point), point)
    relative, spin = velocity_at(a, hub) - velocity_at(b, hub), b.link.velocity.angular
    found -= acceleration_at(theirs, spin, hub - b.link.pose.position).linear
    turning = cross(relative.angular, spin) - theirs.angular
    return found + cross(turning, point - hub) - cross(spin, relative.linear) * 2


@kernel
def approach_at(pair: Pair, point: Vec3) -> Scalar:
    return dot(pair.normal, (velocity_at(pair.b, point) - velocity_at(pair.a, point)).linear)


@kernel
def pressing_at(pair: Pair, point: Vec3) -> Scalar:
    """The acceleration with which a point closes, if nothing touches."""
    a, b = pair.a.link, pair.b.link
    return -dot(pair.normal, slip_rate(pair, point, a.drift + a.response, b.drift + b.response))


@kernel
def sweep_of(collider: Collider, spin: Vec3, span: float) -> tuple[float, float]:
    """How far a spin moves its outline in a span, and how far from a straight line."""
    turn = min(tumble(collider, spin) * span, 2.0)
    return turn * collider.geometry.reach, 0.5 * turn * turn * collider.geometry.reach


@kernel
def travel_of(pair: Pair, span: float) -> tuple[float, float]:
    """How far a pair's spins and sliding move its outlines in a span, and how far from a straight line."""
    a, b = pair.a, pair.b
    mine = velocity_at(a, a.pose.position)
    if b.kind >= TRIANGLES:
        relative = mine - velocity_at(b, a.pose.position)
        swing, bend = sweep_of(a, relative.angular, span)
        return real(norm(relative.linear)) * span + swing, bend
    theirs = velocity_at(b, b.pose.position)
    swing, bend = sweep_of(a, mine.angular, span)
    other_swing, other_bend = sweep_of(b, theirs.angular, span)
    return real(norm(mine.linear - theirs.linear)) * span + swing + other_swing, bend + other_bend


@kernel
def felt_acceleration(collider: Collider) -> float:
    """The size of a collider's acceleration at its origin, less gravity."""
    link = collider.link
    arm = collider.pose.position - link.pose.position
    return real(norm(acceleration_at(link.drift + link.response, link.velocity.angular, arm).linear))


@kernel
def range_of(world: World, pair: Pair, span: float) -> float:
    """The largest gap that could close in a span."""
    acceleration = world.gravity + real(larger(felt_acceleration(pair.a), felt_acceleration(pair.b)))
    impact_margin = island_of(world, pair.a).impact_margin + island_of(world, pair.b).impact_margin
    return (
        CAUTION * travel_of(pair, span)[0] + acceleration * span * span + NEAR * size_of(pair) + impact_margin
    )


@kernel
def find_points(world: World, pair: Pair, span: float, reach: float) -> None:
    query = world.query
    query.a, query.b, query.triangle_index, query.sweep = pair.a, pair.b, pair.triangle, ZERO
    query.range, query.slop, query.span = reach, SLOP * size_of(pair), span
    query.last_normal = pair.normal if pair.count else ZERO
    call(world.routines.collide, query)
    renew_points(world.pool, pair, query)
    pair.range, pair.span, pair.measured = reach, span, world.ticks
