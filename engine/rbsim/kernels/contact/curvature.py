"""How a point of contact travels over two curved surfaces, and what that adds to the rate of its slip.

Each surface has a matrix R of radii across the normal n: zero over a corner, and endless along a flat. With v the slip
of a on b and w their spins, the normal turns at n', and the point travels over the surfaces at s and s':

    (R + R') n' = v + R (w x n) + R' (w' x n)        s = -R (n' - w x n)        s' = s + v

The slip then changes by the material points' accelerations, by w x s - w' x s', and by the turning of its axes.
"""

from __future__ import annotations

from ..algebra.spatial import Motion, acceleration_at
from ..algebra.vectors import Sym3, Vec3, cross, diagonal, dot, norm, outer, solve, symmetric
from ..collision.colliders import CYLINDER, Collider, velocity_at
from ..collision.features import is_face
from ..collision.pairs import Pair, Point, flow_at
from ..language import Scalar, formula, kernel, larger, sqrt, where

# In sizes of the pair: the radius of a flat, and the least of two sharp corners together.
FLAT, SHARP = 1e6, 1e-3


@formula
def _along(direction: Vec3, radius: Scalar) -> Sym3:
    return symmetric(outer(direction, direction * radius))


@formula
def _rim(axis: Vec3, spoke: Vec3, radius: Scalar, outward: Vec3, tilting: Vec3) -> Sym3:
    """The radii of a cylinder's side or rim, which count only at its outermost point.

    That runs round a rim ever faster as it lies flatter, but never more than a radian in a step.
    """
    tangent = cross(axis, spoke) / norm(cross(axis, spoke))
    tilt, dipping = norm(cross(outward, axis)), dot(outward, cross(tilting, tangent))
    is_outermost = dot(outward, cross(tangent, axis)) > 0.999 * tilt + 1e-14
    rounded = _along(tangent, radius / sqrt(tilt * tilt + 0.25 * dipping * dipping))
    return where(is_outermost, rounded, diagonal(0.0))


@kernel
def radii_of(collider: Collider, place: Vec3, outward: Vec3, feature: Vec3, flat: float, turn: Vec3) -> Sym3:
    """`turn` is how far it turns on the other in a step."""
    if is_face(feature, outward):
        return diagonal(flat + collider.geometry.radius)
    radii = _along(feature, flat) + diagonal(collider.geometry.radius)
    if collider.kind == CYLINDER:
        axis, spoke = collider.pose.rotation.z, place - collider.pose.position
        radii = radii + _rim(axis, spoke, collider.geometry.half.x, outward, turn - axis * dot(turn, axis))
    return radii


@formula
def _travel(mine: Sym3, theirs: Sym3, normal: Vec3, slip: Vec3, spin: Vec3, other_spin: Vec3) -> Vec3:
    """n' - w' x n: how fast the normal turns, as b sees it."""
    both = mine + theirs
    turning = solve(both, slip + mine * cross(spin - other_spin, normal))
    return turning - normal * dot(turning, normal)


@kernel
def slip_rate(pair: Pair, point: Point, mine: Motion, theirs: Motion) -> Vec3:
    """How fast the slip at a point changes, in axes that turn with its normal, given the links' accelerations."""
    a, b, normal = pair.a, pair.b, point.normal
    place, size = a.pose.position + point.offset, min(a.size, b.size)
    spin, other_spin = a.link.velocity.angular, b.link.velocity.angular
    relative = (velocity_at(a, place) - velocity_at(b, place)).linear + flow_at(pair, point, 0)
    slip, turn = relative - normal * dot(relative, normal), (spin - other_spin) * pair.span
    radii = radii_of(a, place, -normal, point.feature, FLAT * size, turn)
    other_radii = radii_of(b, place, normal, point.other_feature, FLAT * size, turn)
    # A corner that is passed within a step is rounded to that length.
    apart = larger(point.gap, 0.0) + norm(slip) * pair.span + SHARP * size
    least = a.geometry.radius + b.geometry.radius
    other_radii = other_radii + diagonal(larger(apart - least, larger(point.gap, 0.0)))
    turning = _travel(radii, other_radii, normal, slip, spin, other_spin)
    over_theirs = other_radii * turning
    found = acceleration_at(mine, spin, place - a.link.pose.position).linear
    found -= acceleration_at(theirs, other_spin, place - b.link.pose.position).linear
    found += cross(spin, over_theirs - slip) - cross(other_spin, over_theirs) + flow_at(pair, point, 1)
    return found - cross(other_spin + cross(normal, turning), relative)
