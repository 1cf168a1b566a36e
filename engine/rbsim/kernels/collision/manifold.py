"""The points of a contact: the two features that face each other, clipped as seen along the normal."""

from __future__ import annotations

import math

from ..algebra.vectors import Mat3, Vec3, cross, dot, norm, transpose
from ..language import Scalar, Table, clamp, formula, kernel, larger, real, routine, where
from .colliders import (
    BOX,
    CYLINDER,
    HULL,
    PLANE,
    SPHERE,
    TRIANGLES,
    Collider,
    corner,
    farthest_corner,
    listed,
    outward,
)
from .query import Query, radii

MOST_POINTS = 8
MOST_FACE_CORNERS = 16
# A cylinder's end is an octagon with a corner at its lowest point, unless it lies flatter than this.
LEVEL = 1e-4
# A face that is steeper to the normal than this cosine says little about gaps along it.
STEEPEST = 0.05
DIAGONAL = math.sqrt(0.5)


@formula
def _box_face(axes: Mat3, half: Vec3, toward: Vec3) -> tuple[Vec3, Mat3]:
    """The normal of the face that looks most that way; then half of each of its edges, and its middle."""
    x, y, z = axes.x * half.x, axes.y * half.y, axes.z * half.z
    by_x = (abs(toward.x) > abs(toward.y)) & (abs(toward.x) > abs(toward.z))
    by_y = abs(toward.y) > abs(toward.z)
    face = where(by_x, Mat3(y, z, x), where(by_y, Mat3(z, x, y), Mat3(x, y, z)))
    side = where(where(by_x, toward.x, where(by_y, toward.y, toward.z)) < 0, -1.0, 1.0)
    return where(by_x, axes.x, where(by_y, axes.y, axes.z)) * side, Mat3(face.x * side, face.y, face.z * side)


@kernel
def feature(collider: Collider, triangle: Mat3, direction: Vec3, outline: Table[Vec3]) -> tuple[int, Vec3]:
    """Write the face or the line of a core that looks in a direction. Returns its corner count and its normal."""
    geometry, pose = collider.geometry, collider.pose
    half, toward = geometry.half, transpose(pose.rotation) * direction
    if collider.kind == BOX:
        normal, face = _box_face(pose.rotation, half, toward)
        middle = pose.position + face.z
        outline[0], outline[1] = middle + face.x + face.y, middle - face.x + face.y
        outline[2], outline[3] = middle - face.x - face.y, middle + face.x - face.y
        return 4, normal
    if collider.kind == TRIANGLES:
        normal = cross(triangle.y - triangle.x, triangle.z - triangle.x)
        turned = dot(normal, direction) < 0
        outline[0], outline[1 + turned], outline[2 - turned] = triangle.x, triangle.y, triangle.z
        return 3, normal * ((-1.0 if turned else 1.0) / norm(normal))
    if collider.kind == HULL:
        best, facing, normals = 0, -math.inf, geometry.normals
        for face_index in listed(geometry.fans, farthest_corner(geometry, toward)):
            at = 3 * face_index
            cosine = real(dot(Vec3(normals[at], normals[at + 1], normals[at + 2]), toward))
            if cosine > facing:
                best, facing = face_index, cosine
        indices = listed(geometry.outlines, best)
        for place in range(len(indices)):
            outline[place] = pose * corner(geometry, indices[place])
        return len(indices), pose.rotation * Vec3(
            normals[3 * best], normals[3 * best + 1], normals[3 * best + 2]
        )
    if collider.kind == CYLINDER and abs(toward.z) > DIAGONAL:
        normal = pose.rotation.z * (-1.0 if toward.z < 0 else 1.0)
        spoke = pose.rotation * outward(toward, LEVEL) * half.x
        for place in range(8):
            outline[place] = pose.position + normal * half.z + spoke
            spoke = (spoke + cross(normal, spoke)) * DIAGONAL
        return 8, normal
    middle = pose * (outward(toward, 0.0) * half.x)
    outline[0], outline[1] = middle - pose.rotation.z * half.z, middle + pose.rotation.z * half.z
    return 1 if collider.kind == SPHERE else 2, direction


@kernel
def cut(source: Table[Vec3], count: int, inward: Vec3, height: Scalar, target: Table[Vec3]) -> int:
    """Copy what lies above a plane of a polygon, a line or a point. Returns the new count."""
    kept, before = 0, source[count - 1]
    was = dot(inward, before) - height
    for place in range(count):
        point = source[place]
        now = dot(inward, point) - height
        if (now < 0) != (was < 0) and (count > 2 or place > 0) and kept < len(target):
            target[kept] = before + (point - before) * (was / (was - now))
            kept += 1
        if now >= 0 and kept < len(target):
            target[kept] = point
            kept += 1
        before, was = point, now
    return kept


@kernel
def add_spot(query: Query, core_point: Vec3, distance: Scalar) -> None:
    # The leeway of the clipping reaches a little below a steep face.
    gap = larger(distance - radii(query), query.gap)
    if gap <= query.range:
        spot = query.spots[query.count]
        spot.point, spot.gap = core_point - query.normal * query.a.geometry.radius, gap
        query.count += 1


@kernel
def clip_to_face(query: Query, count: int, face_count: int, face_normal: Vec3, of_b: bool) -> None:
    """Clip the other's feature to a face of b, or of a."""
    face, points = (query.other_outline, query.outline) if of_b else (query.outline, query.other_outline)
    up, spare = query.normal if of_b else -query.normal, query.spare_outline
    slope, before = dot(face_normal, up), face[face_count - 1]
    if slope < STEEPEST:
        return
    for place in range(face_count):
        inward = cross(up, face[place] - before)
        # The leeway closes the crack between two triangles, and keeps flush edges from being cut at random.
        count = cut(points, count, inward, dot(inward, before) - query.slop * norm(inward), spare)
        points, spare, before = spare, points, face[place]
        if not count:
            return
    for place in range(count):
        distance = dot(face_normal, points[place] - before) / slope
        add_spot(query, points[place] if of_b else points[place] - up * distance, distance)


@kernel
def clip_lines(query: Query) -> None:
    """Add the spots where two round sides touch along a line, which they do only while they lie together."""
    mine, start, line = query.outline, query.other_outline[0], query.other_outline[1] - query.other_outline[0]
    if not dot(line, line) > 0:
        return
    count = cut(mine, 2, line, dot(line, start), query.spare_outline)
    if count:
        count = cut(query.spare_outline, count, -line, -dot(line, start + line), mine)
    for place in range(count):
        apart = mine[place] - start - line * clamp(dot(mine[place] - start, line) / dot(line, line), 0.0, 1.0)
        if norm(cross(apart, query.normal)) < 100 * query.slop:
            add_spot(query, mine[place], dot(apart, query.normal))


@kernel
def thin_out(query: Query) -> None:
    """Put the deepest spot first, merge twins, and of too many keep those that are low and far apart."""
    spots, kept = query.spots, 0
    while kept < min(query.count, MOST_POINTS):
        best, merit = -1, -math.inf
        for index in range(kept, query.count):
            spot, apart = spots[index], math.inf
            for earlier in range(kept):
                offset = spot.point - spots[earlier].point
                apart = min(apart, real(dot(offset, offset)))
            rise = real(spot.gap - spots[0].gap) + 50 * query.slop
            worth = apart / (rise * rise) if kept else -real(spot.gap)
            if worth > merit and apart > (10 * query.slop) ** 2:
                best, merit = index, worth
        if best < 0:
            break
        chosen, other = spots[best], spots[kept]
        chosen.point, chosen.gap, other.point, other.gap = other.point, other.gap, chosen.point, chosen.gap
        kept += 1
    query.count = kept


@routine
def clip(query: Query) -> None:
    """Find the spots within range along the query's normal, the deepest first. There may be none."""
    a, b, normal = query.a, query.b, query.normal
    query.count, query.work = 0, query.work + 30
    if b.kind == PLANE and a.kind == HULL:
        query.work += len(a.geometry.corners) // 6
        for index in range(len(a.geometry.corners) // 3):
            point = a.pose * corner(a.geometry, index)
            add_spot(query, point, dot(normal, point - b.pose.position))
    else:
        count, face_normal = feature(a, query.triangle, -normal, query.outline)
        if b.kind == PLANE:
            for place in range(count):
                add_spot(query, query.outline[place], dot(normal, query.outline[place] - b.pose.position))
        else:
            other_count, other_normal = feature(b, query.triangle, normal, query.other_outline)
            if other_count > 2 and (count < 3 or dot(other_normal, normal) > STEEPEST):
                clip_to_face(query, count, other_count, other_normal, True)
            elif count > 2:
                clip_to_face(query, other_count, count, face_normal, False)
            elif count == 2 and other_count == 2:
                clip_lines(query)
    thin_out(query)
