"""Triangle meshes: finding the triangles in a box, and telling real edges from those within a surface.

The tree is a full binary one in an array: node 1 is the root, and node n has the children 2 n and 2 n + 1. Each has
its box's centre and half of its edges, and each leaf a run of triangles.
"""

from __future__ import annotations

from ..algebra.rotations import Pose
from ..algebra.vectors import Mat3, Vec3, cross, dot, norm, transpose
from ..dynamics.kinematics import vector_at
from ..language import formula, kernel, larger, smaller, value
from .colliders import Geometry, corner, extents, listed
from .features import is_face
from .query import Query

LEAF_TRIANGLES = 4
# The sine of a slope too slight to tell from level.
LEVEL = 1e-5
# The sine by which a corner or an edge may lean away and still count, since it may be the next to touch.
LEAN = 0.15
# A triangle's roles are bits: these, shifted by the place of a corner or of the edge that follows it. They mark what
# can touch another mesh first, in just one of the triangles that share it. Shifted by SHARED, they mark it in all.
CORNER, EDGE, SHARED = 1, 8, 6


@value
class Bound:
    """An upright box."""

    center: Vec3
    half: Vec3


@formula
def sizes(v: Vec3) -> Vec3:
    return Vec3(abs(v.x), abs(v.y), abs(v.z))


@formula
def _is_within(v: Vec3, most: Vec3) -> bool:
    return (abs(v.x) <= most.x) & (abs(v.y) <= most.y) & (abs(v.z) <= most.z)


@formula
def bounds_meet(one: Bound, other: Bound) -> bool:
    return _is_within(one.center - other.center, one.half + other.half)


@formula
def sweep_meets(moving: Bound, travel: Vec3, other: Bound) -> bool:
    """Whether a box meets another anywhere along its way."""
    apart, half, way = moving.center + travel * 0.5 - other.center, moving.half + other.half, sizes(travel)
    across = Vec3(
        half.y * way.z + half.z * way.y, half.z * way.x + half.x * way.z, half.x * way.y + half.y * way.x
    )
    return _is_within(apart, half + way * 0.5) & _is_within(cross(apart, travel), across)


@formula
def bound_of(corners: Mat3, margin: float) -> Bound:
    rows = transpose(corners)
    low = Vec3(*(smaller(smaller(row.x, row.y), row.z) for row in (rows.x, rows.y, rows.z)))
    high = Vec3(*(larger(larger(row.x, row.y), row.z) for row in (rows.x, rows.y, rows.z)))
    return Bound((low + high) * 0.5, (high - low) * 0.5 + Vec3(margin, margin, margin))


@formula
def placed_bound(pose: Pose, bound: Bound, margin: float) -> Bound:
    return Bound(pose * bound.center, extents(pose.rotation, bound.half, margin))


@formula
def placed_corners(pose: Pose, corners: Mat3) -> Mat3:
    return Mat3(pose * corners.x, pose * corners.y, pose * corners.z)


@formula
def pose_in(frame: Pose, pose: Pose) -> Pose:
    inverse = transpose(frame.rotation)
    return Pose(inverse * pose.rotation, inverse * (pose.position - frame.position))


@formula
def normal_of(corners: Mat3) -> Vec3:
    normal = cross(corners.y - corners.x, corners.z - corners.x)
    return normal / norm(normal)


@kernel
def node_bound(mesh: Geometry, node: int) -> Bound:
    return Bound(vector_at(mesh.tree, 6 * node), vector_at(mesh.tree, 6 * node + 3))


@kernel
def is_leaf(mesh: Geometry, node: int) -> bool:
    return 12 * node >= len(mesh.tree)


@kernel
def node_after(node: int, root: int) -> int:
    """The next node under a root, passing over those under this one. 0 when there is no more."""
    while node & 1 and node != root:
        node >>= 1
    return 0 if node == root else node + 1


@kernel
def next_leaf(mesh: Geometry, leaf: int, bound: Bound, travel: Vec3) -> int:
    """The next leaf that a moving box meets, after this one or, for 0, from the start. 0 when there is no more."""
    node = node_after(leaf, 1) if leaf else 1
    while node:
        if not sweep_meets(bound, travel, node_bound(mesh, node)):
            node = node_after(node, 1)
        elif is_leaf(mesh, node):
            break
        else:
            node *= 2
    return node


@kernel
def triangles_of(mesh: Geometry, node: int) -> tuple[int, int]:
    """The first triangle under a node, and the one after its last."""
    count = LEAF_TRIANGLES
    while not is_leaf(mesh, node):
        node, count = 2 * node, 2 * count
    first = (node - len(mesh.tree) // 12) * LEAF_TRIANGLES
    return first, min(first + count, len(mesh.triangles) // 3)


@kernel
def corners_of(mesh: Geometry, triangle: int) -> Mat3:
    indices, at = mesh.triangles, 3 * triangle
    return Mat3(corner(mesh, indices[at]), corner(mesh, indices[at + 1]), corner(mesh, indices[at + 2]))


@kernel
def rise(mesh: Geometry, start: int, end: int, up: Vec3) -> int:
    """1 if the way from one corner to another climbs, -1 if it falls, and 0 if it is level."""
    edge = corner(mesh, end) - corner(mesh, start)
    height, level = dot(edge, up), LEVEL * norm(edge)
    return 1 if height > level else -1 if height < -level else 0


@formula
def _lies_along(edge: Vec3, up: Vec3, feature: Vec3) -> bool:
    is_in_line = abs(dot(edge, feature)) > (1 - LEAN * LEAN) * norm(edge)
    return (dot(edge, up) < LEAN * norm(edge)) & (is_face(feature, up) | is_in_line)


@kernel
def is_inner_edge(query: Query, feature: Vec3) -> bool:
    """Whether the normal comes from an edge or a corner of the triangle beyond which the mesh climbs on.

    A gentle climb along a's feature does not count, since a lid rests on all of a rim, not just on its highest corner.
    """
    mesh, at = query.b.geometry, 3 * query.triangle_index
    up, top = transpose(query.b.pose.rotation) * query.normal, mesh.triangles[at]
    feature = transpose(query.b.pose.rotation) * feature
    for place in range(1, 3):
        if dot(corner(mesh, mesh.triangles[at + place]) - corner(mesh, top), up) > 0:
            top = mesh.triangles[at + place]
    partner, level = -1, 0
    for place in range(3):
        index = mesh.triangles[at + place]
        if index != top and rise(mesh, top, index, up) == 0:
            partner, level = index, level + 1
    if level == 2:
        return False
    for neighbour in listed(mesh.neighbours, top):
        edge = corner(mesh, neighbour) - corner(mesh, top)
        if partner >= 0:
            # What counts beyond an edge is the slope across it, however slender the triangle.
            along = corner(mesh, partner) - corner(mesh, top)
            edge -= along * (dot(edge, along) / dot(along, along))
        if rise(mesh, top, neighbour, up) > 0 and not _lies_along(edge, up, feature):
            if partner < 0:
                return True
            for other in listed(mesh.neighbours, partner):
                if other == neighbour:
                    return True
    return False
