"""Triangle meshes: finding the triangles in a box, and telling real edges from those within a surface.

The tree is a full binary one in an array: node 1 is the root, and node n has the children 2 n and 2 n + 1. Each has
its box's low and high corner, and each leaf a run of triangles.
"""

from __future__ import annotations

from ..algebra.vectors import Vec3, dot, norm, transpose
from ..dynamics.kinematics import vector_at
from ..language import formula, kernel, larger, smaller
from .colliders import Geometry, corner, listed
from .query import Query

LEAF_TRIANGLES = 4
# The sine of a slope too slight to tell from level.
LEVEL = 1e-5


@formula
def boxes_meet(low: Vec3, high: Vec3, other_low: Vec3, other_high: Vec3) -> bool:
    below, above = other_high - low, high - other_low
    return (below.x >= 0) & (below.y >= 0) & (below.z >= 0) & (above.x >= 0) & (above.y >= 0) & (above.z >= 0)


@formula
def _box_around(a: Vec3, b: Vec3, c: Vec3) -> tuple[Vec3, Vec3]:
    columns = (a.x, b.x, c.x), (a.y, b.y, c.y), (a.z, b.z, c.z)
    return (
        Vec3(*(smaller(smaller(u, v), w) for u, v, w in columns)),
        Vec3(*(larger(larger(u, v), w) for u, v, w in columns)),
    )


@kernel
def next_leaf(mesh: Geometry, node: int, low: Vec3, high: Vec3) -> int:
    """The next leaf that meets a box, after this one or, for 0, from the start. 0 when there is no more."""
    leaves, descends = len(mesh.tree) // 12, node == 0
    node = max(node, 1)
    while True:
        if descends and boxes_meet(
            low, high, vector_at(mesh.tree, 6 * node), vector_at(mesh.tree, 6 * node + 3)
        ):
            if node >= leaves:
                return node
            node *= 2
        else:
            while node & 1:
                node >>= 1
            if not node:
                return 0
            node, descends = node + 1, True


@kernel
def triangles_of(mesh: Geometry, leaf: int) -> tuple[int, int]:
    first = (leaf - len(mesh.tree) // 12) * LEAF_TRIANGLES
    return first, min(first + LEAF_TRIANGLES, len(mesh.triangles) // 3)


@kernel
def triangle_meets(mesh: Geometry, triangle: int, low: Vec3, high: Vec3) -> bool:
    indices, at = mesh.triangles, 3 * triangle
    own_low, own_high = _box_around(
        corner(mesh, indices[at]), corner(mesh, indices[at + 1]), corner(mesh, indices[at + 2])
    )
    return boxes_meet(low, high, own_low, own_high)


@kernel
def rise(mesh: Geometry, start: int, end: int, up: Vec3) -> int:
    """1 if the way from one corner to another climbs, -1 if it falls, and 0 if it is level."""
    edge = corner(mesh, end) - corner(mesh, start)
    height, level = dot(edge, up), LEVEL * norm(edge)
    return 1 if height > level else -1 if height < -level else 0


@kernel
def is_inner_edge(query: Query) -> bool:
    """Whether the normal comes from an edge or a corner of the triangle beyond which the mesh climbs on."""
    mesh, at = query.b.geometry, 3 * query.triangle_index
    up, top = transpose(query.b.pose.rotation) * query.normal, mesh.triangles[at]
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
        if rise(mesh, top, neighbour, up) > 0:
            if partner < 0:
                return True
            for other in listed(mesh.neighbours, partner):
                if other == neighbour:
                    return True
    return False
