"""A mesh against a plane, and against a convex shape."""

from __future__ import annotations

from ..algebra.rotations import Pose
from ..algebra.vectors import ZERO, Mat3, Vec3, dot, transpose
from ..language import Scalar, call, kernel, real, routine
from .candidates import add_candidate, take_candidates
from .colliders import BOX, CYLINDER, PLANE, TRIANGLES, Collider, corner, extent, support, velocity_at
from .flows import flow_on
from .insides import find_nearest_exit, recall
from .meshes import (
    CORNER,
    Bound,
    bound_of,
    bounds_meet,
    corners_of,
    is_leaf,
    node_after,
    node_bound,
    placed_bound,
    placed_corners,
    pose_in,
    sizes,
    triangles_of,
)
from .query import Query

_WORLD = Pose(Mat3(Vec3(1.0, 0.0, 0.0), Vec3(0.0, 1.0, 0.0), Vec3(0.0, 0.0, 1.0)), ZERO)


@kernel
def gather(query: Query, point: Vec3, gap: Scalar, normal: Vec3, feature: Vec3, other_feature: Vec3) -> None:
    speed = dot((velocity_at(query.a, point) - velocity_at(query.b, point)).linear, normal)
    if query.b.geometry.pace > 0 and query.triangle_index >= 0:
        speed -= dot(flow_on(query.b, query.triangle_index, point, 0), normal)
    add_candidate(query, point, gap, normal, feature, other_feature, real(gap + speed * query.span))


@kernel
def gather_on_plane(query: Query) -> None:
    mesh, pose, normal = query.a.geometry, query.a.pose, query.b.pose.rotation.z
    up, height, node = (
        transpose(pose.rotation) * normal,
        dot(normal, pose.position - query.b.pose.position),
        1,
    )
    while node:
        bound, query.work = node_bound(mesh, node), query.work + 1
        if height + dot(up, bound.center) - extent(_WORLD.rotation, bound.half, up) <= query.range:
            if not is_leaf(mesh, node):
                node *= 2
                continue
            first, stop = triangles_of(mesh, node)
            for at in range(3 * first, 3 * stop):
                point = corner(mesh, mesh.triangles[at])
                if mesh.roles[at // 3] & CORNER << at % 3 and height + dot(up, point) <= query.range:
                    gather(query, pose * point, height + dot(up, point), normal, ZERO, normal)
        node = node_after(node, 1)


@kernel
def is_sunk(query: Query) -> bool:
    """Whether the centre of a convex shape lies in a solid. If so, its one spot leads it out the short way."""
    a, b, way_out = query.a, query.b, query.exit
    if not recall(way_out, b.geometry, a.geometry, pose_in(b.pose, a.pose)):
        query.work += 50
        find_nearest_exit(way_out, 2 * b.geometry.reach)
    if way_out.distance <= 0:
        return False
    normal = b.pose.rotation * way_out.direction
    depth = dot(normal, a.pose.position - support(a, query.triangle, -normal)) + a.geometry.radius
    # Under its centre, so that it does not tip over on the way.
    gather(query, a.pose.position - normal * depth, -depth - way_out.distance, normal, ZERO, normal)
    return True


@kernel
def lies_between_corners(a: Collider, bound: Bound, reach: float) -> bool:
    """Whether a box in a convex shape's frame is out of reach of all its corners and rims, and not deep in it."""
    half = a.geometry.half
    far = sizes(bound.center) + bound.half + Vec3(reach, reach, reach)
    if a.kind == BOX:
        ends = int(far.x >= half.x) + int(far.y >= half.y) + int(far.z >= half.z)
        return 0 < ends < 3
    if a.kind == CYLINDER:
        return (far.z >= half.z) != (far.x * far.x + far.y * far.y >= half.x * half.x)
    return False


@kernel
def gather_on_patch(query: Query, node: int) -> float:
    """Returns the least gap of any of its triangles."""
    a, b, least, query.guess = query.a, query.b, query.range, ZERO
    core, rounding = Bound(ZERO, a.geometry.half), a.geometry.radius + query.range
    around, back = placed_bound(pose_in(b.pose, a.pose), core, rounding), pose_in(a.pose, b.pose)
    reached, (first, stop) = (
        Bound(ZERO, core.half + Vec3(rounding, rounding, rounding)),
        triangles_of(b.geometry, node),
    )
    query.work += 2 * (stop - first)
    for triangle in range(first, stop):
        corners = corners_of(b.geometry, triangle)
        seen = bound_of(placed_corners(back, corners), 0.0)
        # Where a mesh has no ridge, only corners and rims can touch it first.
        is_spared = not b.geometry.roles[triangle] and lies_between_corners(a, seen, query.range)
        if not is_spared and bounds_meet(around, bound_of(corners, 0.0)) and bounds_meet(reached, seen):
            query.triangle_index = triangle
            call(query.collide_convex, query)
            least = min(least, real(query.gap))
            for place in range(query.count):
                spot = query.spots[place]
                gather(query, spot.point, spot.gap, spot.normal, spot.feature, spot.other_feature)
    query.triangle_index = -node
    return least


@routine
def collide_mesh(query: Query) -> None:
    query.candidate_count, least = 0, query.range
    if query.b.kind == PLANE:
        gather_on_plane(query)
    elif query.a.kind == TRIANGLES:
        call(query.a.geometry.collide_meshes, query)
        return
    elif not (query.b.geometry.is_solid and is_sunk(query)):
        if query.triangle_index >= 0:
            call(query.collide_convex, query)
            return
        least = gather_on_patch(query, -query.triangle_index)
    take_candidates(query, _WORLD, least)
