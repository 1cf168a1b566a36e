"""Shapes as collision sees them: a convex core, rounded by a radius. A ball's core is a point."""

from __future__ import annotations

from ..algebra.rotations import Pose
from ..algebra.spatial import Motion, Wrench, motion_at
from ..algebra.vectors import Mat3, Vec3, cross, dot, norm, transpose
from ..dynamics.kinematics import vector_at
from ..dynamics.system import Body, Link
from ..language import Record, Routine, Scalar, Table, formula, highest, kernel, part, real, sqrt, where

# From the roundest to the flattest. Of a pair, `a` comes first.
SPHERE, CAPSULE, CYLINDER, BOX, HULL, TRIANGLES, PLANE = range(7)

# A hull's first corners are far apart, and the search for its farthest starts at the best of them.
SPREAD_CORNERS = 32


class Lists(Record):
    """Many short lists, end to end."""

    starts: Table[int]
    items: Table[int]


class Geometry(Record):
    half: Vec3  # of the box around its core, which is centred on its origin
    radius: Scalar
    reach: float  # from its origin to the far end of its core

    corners: Table[float]
    neighbours: Lists  # of each corner, along edges
    # Of a hull's faces.
    normals: Table[float]
    outlines: Lists  # anticlockwise
    fans: Lists  # the faces at each corner
    # Of a mesh.
    triangles: Table[int]
    tree: Table[float]
    chunks: Table[int]  # nodes of the tree that cover it, each of which makes its own pair with another mesh
    wings: Table[int]  # for each edge of each triangle: the far corner of the triangle across it, or -1
    roles: Table[int]  # for each triangle, as in `meshes`
    outwards: Table[float]  # at each corner
    is_solid: bool  # its triangles face outward, and nothing belongs inside
    spacing: float  # the width of a usual triangle
    # Of one that deforms.
    flows: Table[float]  # at each corner, its velocity and its acceleration
    pace: float  # a bound on their speeds until the next break
    # Held here, so that only scenes with such meshes compile them.
    collide_mesh: Routine
    collide_meshes: Routine
    untangle: Routine
    find_triangles: Routine


class Collider(Record):
    index: int
    odometer: float  # at least how far any of its outline has gone in the run
    leeway: float  # how far it may go in this tick
    kind: int
    geometry: Geometry
    island: int
    body: Body
    link: Link
    mount: Pose  # in the link
    size: float  # to which tolerances are scaled: its link's, or less if it is thin
    thickness: float
    groups: int  # a bit for each
    yields_from: float  # until then it is fixed or animated
    friction_priority: int
    friction: Scalar
    restitution: Scalar
    rolling_friction: Scalar
    spinning_friction: Scalar

    pose: Pose
    motion: Motion  # at its origin
    tumbling: float  # the rate at which its spin changes its outline
    felt: float  # the size of its origin's acceleration, less gravity
    coming: Motion  # its mean motion in the coast that is being looked at
    swerve: float  # how far that takes its outline from the straight path that it was on
    load: Wrench  # of its contacts, about the link's origin
    belt: Vec3  # the velocity of its surface, in its own axes
    shard: int  # in the glue, of which zero is all that is fixed or not glued
    loosened_at: float  # when it last broke off
    crushing_force: float


@kernel
def listed(lists: Lists, index: int) -> Table[int]:
    return part(lists.items, lists.starts[index], lists.starts[index + 1] - lists.starts[index])


@kernel
def corner(geometry: Geometry, index: int) -> Vec3:
    return vector_at(geometry.corners, 3 * index)


@kernel
def farthest_corner(geometry: Geometry, toward: Vec3) -> int:
    count = len(geometry.corners) // 3
    best = highest(
        part(geometry.corners, 0, 3 * min(count, SPREAD_CORNERS)),
        real(toward.x),
        real(toward.y),
        real(toward.z),
    )
    climbed, height = count > SPREAD_CORNERS, dot(corner(geometry, best), toward)
    while climbed:
        climbed = False
        for index in listed(geometry.neighbours, best):
            if dot(corner(geometry, index), toward) > height:
                best, height, climbed = index, dot(corner(geometry, index), toward), True
    return best


@formula
def box_corner(half: Vec3, toward: Vec3) -> Vec3:
    return Vec3(
        where(toward.x < 0, -half.x, half.x),
        where(toward.y < 0, -half.y, half.y),
        where(toward.z < 0, -half.z, half.z),
    )


@formula
def outward(toward: Vec3, least: float) -> Vec3:
    """The unit vector across z, or x if `toward` has less than that share across it."""
    square = toward.x * toward.x + toward.y * toward.y
    across = Vec3(toward.x, toward.y, 0.0) / sqrt(square)
    return where(square > least * least * toward.z * toward.z, across, Vec3(1.0, 0.0, 0.0))


@kernel
def support(collider: Collider, triangle: Mat3, direction: Vec3) -> Vec3:
    """The point of its core that lies farthest in a direction. Of a mesh, only the given triangle counts."""
    if collider.kind == TRIANGLES:
        best = where(dot(triangle.y - triangle.x, direction) > 0, triangle.y, triangle.x)
        return where(dot(triangle.z - best, direction) > 0, triangle.z, best)
    geometry, toward = collider.geometry, transpose(collider.pose.rotation) * direction
    point = box_corner(geometry.half, toward)
    if collider.kind == HULL:
        point = corner(geometry, farthest_corner(geometry, toward))
    elif collider.kind == CYLINDER:
        point = outward(toward, 1e-14) * geometry.half.x + Vec3(0.0, 0.0, point.z)
    return collider.pose * point


@formula
def extent(axes: Mat3, half: Vec3, direction: Vec3) -> Scalar:
    """How far a box reaches from its centre along a direction."""
    x, y, z = dot(axes.x, direction), dot(axes.y, direction), dot(axes.z, direction)
    return abs(x) * half.x + abs(y) * half.y + abs(z) * half.z


@formula
def extents(axes: Mat3, half: Vec3, radius: Scalar) -> Vec3:
    """Half of the upright box around a turned, rounded one."""
    units = Vec3(1.0, 0.0, 0.0), Vec3(0.0, 1.0, 0.0), Vec3(0.0, 0.0, 1.0)
    return Vec3(*(extent(axes, half, unit) + radius for unit in units))


@formula
def frame_around(normal: Vec3) -> Mat3:
    """The normal, and two unit vectors across it."""
    side = where(abs(normal.z) < 0.7, Vec3(-normal.y, normal.x, 0.0), Vec3(0.0, -normal.z, normal.y))
    side = side / norm(side)
    return Mat3(normal, side, cross(normal, side))


@kernel
def hub_of(collider: Collider, point: Vec3) -> Vec3:
    """What carries a point of its surface along when it rolls: a round shape's axis, else the point itself."""
    if collider.kind > CYLINDER:
        return point
    center, axis, half = collider.pose.position, collider.pose.rotation.z, collider.geometry.half.z
    along = dot(point - center, axis)
    return center + axis * where(abs(along) < half, along, where(along < 0, -half, half))


@kernel
def outreach_of(collider: Collider) -> float:
    """How far its surface reaches from its origin."""
    return collider.geometry.reach + real(collider.geometry.radius)


@kernel
def smaller_of(a: Collider, b: Collider) -> Collider:
    """The one of a pair to follow from the other. Seen from something small that spins, no path is straight."""
    is_b = b.kind != PLANE and outreach_of(b) < outreach_of(a)
    return b if is_b else a


@kernel
def velocity_at(collider: Collider, point: Vec3) -> Motion:
    return motion_at(collider.link.velocity, point - collider.link.pose.position)


@kernel
def tumble(collider: Collider, spin: Vec3) -> float:
    """The rate at which a spin changes its outline."""
    return real(norm(cross(spin, collider.pose.rotation.z) if collider.kind <= CYLINDER else spin))
