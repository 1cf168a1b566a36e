"""Moving the corners of a deforming mesh, and finding the triangles that a pair's points lie on."""

from __future__ import annotations

import math

from ..algebra.vectors import ZERO, Mat3, Vec3, norm, transpose
from ..collision.colliders import Collider, Geometry, corner
from ..collision.gjk import nearest_on_triangle
from ..collision.meshes import Bound, bound_of, corners_of, next_leaf, node_bound, triangles_of
from ..collision.pairs import points_in
from ..dynamics.kinematics import vector_at
from ..integrators.steps import TIME_FUZZ
from ..language import Record, Table, formula, kernel, larger, part, real, routine, smaller
from .islands import ContactIsland
from .world import Worker, World


class Deformer(Record):
    """Its time is cut into pieces, each of which ends at a knot and is a cubic through four keys."""

    world: World
    island: ContactIsland
    collider: Collider
    keys: Table[float]  # each has all the vertices of the mesh as it was given
    key_length: int
    sources: Table[int]  # for each corner: where it stands in a key
    offsets: Table[float]  # and what is added to that
    knots: Table[float]  # the start of each piece, and the end of the last
    picks: Table[int]  # four keys for each piece
    cubics: Table[float]  # for each of those, its weight as a polynomial in the time since the piece began
    is_still: Table[int]

    piece: int
    placed_piece: int
    placed_at: float


@formula
def _joined(one: Bound, other: Bound) -> Bound:
    low, high = (
        (one.center - one.half, other.center - other.half),
        (one.center + one.half, other.center + other.half),
    )
    least = Vec3(smaller(low[0].x, low[1].x), smaller(low[0].y, low[1].y), smaller(low[0].z, low[1].z))
    most = Vec3(larger(high[0].x, high[1].x), larger(high[0].y, high[1].y), larger(high[0].z, high[1].z))
    return Bound((least + most) * 0.5, (most - least) * 0.5)


@kernel
def _put(table: Table[float], at: int, vector: Vec3) -> None:
    table[at], table[at + 1], table[at + 2] = real(vector.x), real(vector.y), real(vector.z)


@kernel
def refit_tree(mesh: Geometry) -> None:
    leaves = len(mesh.tree) // 12
    for node in range(2 * leaves - 1, 0, -1):
        bound = node_bound(mesh, node)
        if bound.half.x < 0:
            continue
        if node >= leaves:
            first, stop = triangles_of(mesh, node)
            bound = bound_of(corners_of(mesh, first), 0.0)
            for triangle in range(first + 1, stop):
                bound = _joined(bound, bound_of(corners_of(mesh, triangle), 0.0))
        else:
            bound, other = node_bound(mesh, 2 * node), node_bound(mesh, 2 * node + 1)
            if other.half.x >= 0:
                bound = _joined(bound, other)
        _put(mesh.tree, 6 * node, bound.center)
        _put(mesh.tree, 6 * node + 3, bound.half)


@kernel
def move_corners(own: Deformer, since: float, left: float) -> None:
    """`left` is the time until the piece ends."""
    mesh, piece, shift, pace = own.collider.geometry, own.piece, 0.0, 0.0
    for index in range(len(own.sources)):
        place, velocity, acceleration = vector_at(own.offsets, 3 * index), ZERO, ZERO
        for pick in range(4 * piece, 4 * piece + 4):
            key, c = (
                vector_at(own.keys, own.picks[pick] * own.key_length + own.sources[index]),
                part(own.cubics, 4 * pick, 4),
            )
            place += key * (c[0] + since * (c[1] + since * (c[2] + since * c[3])))
            velocity += key * (c[1] + since * (2 * c[2] + 3 * since * c[3]))
            acceleration += key * (2 * c[2] + 6 * since * c[3])
        shift = max(shift, real(norm(place - corner(mesh, index))))
        pace = max(pace, real(norm(velocity) + norm(acceleration) * left))
        _put(mesh.corners, 3 * index, place)
        _put(mesh.flows, 6 * index, velocity)
        _put(mesh.flows, 6 * index + 3, acceleration)
    mesh.pace = pace
    own.collider.odometer += shift


@routine
def deform(own: Deformer) -> None:
    """Bring the mesh to the time of its island. No tick straddles a knot, so its start tells the piece."""
    world, time = own.world, own.island.stepper.system.time
    while own.knots[own.piece + 1] <= world.time * (1 + TIME_FUZZ):
        own.piece += 1
    is_still = own.is_still[own.piece] > 0
    if own.piece != own.placed_piece or not (is_still or time == own.placed_at):
        since = 0.0 if is_still else time - own.knots[own.piece]
        move_corners(
            own, since, 0.0 if is_still else min(own.knots[own.piece + 1] - time, world.longest_tick)
        )
        refit_tree(own.collider.geometry)
        own.placed_piece, own.placed_at = own.piece, time
    own.island.deforming_pace = max(own.island.deforming_pace, own.collider.geometry.pace)


@kernel
def nearest_triangle(mesh: Geometry, point: Vec3, reach: float) -> int:
    found, least = -1, math.inf
    while found < 0 and reach < 1e30:
        around = Bound(point, Vec3(reach, reach, reach))
        leaf = next_leaf(mesh, 0, around, ZERO)
        while leaf:
            first, stop = triangles_of(mesh, leaf)
            for triangle in range(first, stop):
                corners = corners_of(mesh, triangle)
                seen = Mat3(corners.x - point, corners.y - point, corners.z - point)
                distance = real(norm(nearest_on_triangle(seen)[0]))
                if distance < least:
                    found, least = triangle, distance
            leaf = next_leaf(mesh, leaf, around, ZERO)
        reach *= 4
    return max(found, 0)


@routine
def find_triangles(worker: Worker) -> None:
    """For the points of its `pair`."""
    pair = worker.pair
    is_mine = len(pair.a.geometry.flows) > 0
    own = pair.a if is_mine else pair.b
    for point in points_in(worker.world.pool, pair):
        point.triangle = pair.triangle
        if pair.triangle < 0:
            place = (
                pair.a.pose.position + point.offset - point.normal * (point.gap * (0.0 if is_mine else 1.0))
            )
            local = transpose(own.pose.rotation) * (place - own.pose.position)
            point.triangle = nearest_triangle(own.geometry, local, 0.1 * own.geometry.spacing)
