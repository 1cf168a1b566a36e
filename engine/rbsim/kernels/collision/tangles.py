"""The short way out for two meshes that lie deep in one another.

Where they cross, their triangles disagree on the way, and could lock. So all of a is tried at growing distances in many
directions, until it is clear of b.
"""

from __future__ import annotations

from ..algebra.rotations import Pose
from ..algebra.vectors import ZERO, Vec3, dot, norm
from ..language import kernel, real, routine
from .colliders import corner
from .crossings import crossing_depth
from .insides import encloses
from .mesh_pairs import TANGLED
from .meshes import (
    bound_of,
    bounds_meet,
    corners_of,
    is_leaf,
    next_leaf,
    node_after,
    node_bound,
    normal_of,
    placed_bound,
    placed_corners,
    triangles_of,
)
from .query import GRAZING, Query

# The ratio of one distance to the last, and how often the final one is halved.
GROWTH, HALVINGS = 2.0, 4
# In units of work: after this much, the way found so far must do.
MOST_WORK = 1_500_000
DIRECTIONS = 27


@kernel
def triangle_crosses(query: Query, pose: Pose, triangle: int) -> bool:
    mesh, mine = query.b.geometry, placed_corners(pose, corners_of(query.a.geometry, triangle))
    bound, normal = bound_of(mine, 0.0), normal_of(mine)
    leaf, query.work = next_leaf(mesh, 0, bound, ZERO), query.work + 20
    while leaf:
        first, stop = triangles_of(mesh, leaf)
        for index in range(first, stop):
            theirs = corners_of(mesh, index)
            if bounds_meet(bound, bound_of(theirs, 0.0)) and crossing_depth(
                mine, normal, theirs, normal_of(theirs), GRAZING * query.slop
            ):
                return True
        leaf, query.work = next_leaf(mesh, leaf, bound, ZERO), query.work + 15
    return False


@kernel
def is_clear(query: Query, move: Vec3) -> bool:
    mesh, other, way_out = query.a.geometry, query.b.geometry, query.exit
    pose, node = Pose(way_out.pose.rotation, way_out.pose.position + move), 1
    # What crossed last time most likely does again.
    if triangle_crosses(query, pose, way_out.culprit):
        return False
    while node:
        first, stop = triangles_of(mesh, node)
        query.work += 15
        if first < stop and next_leaf(other, 0, placed_bound(pose, node_bound(mesh, node), 0.0), ZERO):
            if not is_leaf(mesh, node):
                node *= 2
                continue
            for triangle in range(first, stop):
                if triangle_crosses(query, pose, triangle):
                    way_out.culprit = triangle
                    return False
        node = node_after(node, 1)
    return not (other.is_solid and encloses(other, pose * corner(mesh, 0)))


@kernel
def direction_of(number: int) -> Vec3:
    """Towards a face, an edge or a corner of a cube. The middle one is zero."""
    way = Vec3(number % 3 - 1.0, number // 3 % 3 - 1.0, number // 9 - 1.0)
    return way / max(real(norm(way)), 1.0)


@kernel
def clear_direction(query: Query, distance: float, last_work: int) -> Vec3:
    """The middle of the directions in which that far is clear and that adjoin the first such, or zero."""
    first = total = ZERO
    for number in range(2 * DIRECTIONS):
        # Those of each mesh's own axes, since a tight fit leaves no other way.
        way = direction_of(number % DIRECTIONS)
        way = query.exit.pose.rotation * way if number >= DIRECTIONS else way
        if (
            query.work < last_work
            and dot(way, way) > 0
            and dot(way, first) >= 0
            and is_clear(query, way * distance)
        ):
            first, total = first if dot(first, first) > 0 else way, total + way
    if dot(first, first) > 0 and is_clear(query, total * (distance / norm(total))):
        return total / norm(total)
    return first


@routine
def untangle(query: Query) -> None:
    way_out, last_work = query.exit, query.work + MOST_WORK
    way_out.culprit, near, far, way = 0, 0.0, TANGLED * query.slop, ZERO
    while dot(way, way) <= 0 and query.work < last_work:
        far *= GROWTH
        way = clear_direction(query, far, last_work)
    if dot(way, way) <= 0:
        apart = way_out.pose.position
        way_out.direction, way_out.distance = (
            apart / norm(apart) if norm(apart) > 0 else direction_of(22),
            far / GROWTH,
        )
        return
    for _ in range(HALVINGS):
        middle = 0.5 * (near + far)
        if query.work < last_work and is_clear(query, way * middle):
            far = middle
        elif query.work < last_work:
            near = middle
    way_out.direction, way_out.distance = way, 0.5 * (near + far)
