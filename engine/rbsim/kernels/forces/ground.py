"""What is fixed below a rotor: endless planes, and triangles that are sorted into a grid by their x and y."""

from __future__ import annotations

import math

from ..algebra.vectors import Mat3, Vec3, dot
from ..language import Record, Scalar, Table, formula, kernel, larger, real

# Of a radius: where a disc is sounded, and the height below which the ground's effect grows no more.
SOUNDED, LOWEST = 0.7, 0.5


class Flat(Record):
    normal: Vec3
    offset: Scalar


class Facet(Record):
    """Each vector, dotted with (x, y, 1), gives a barycentric coordinate or the height."""

    first: Vec3
    second: Vec3
    height: Vec3


class Ground(Record):
    planes: Table[Flat]
    facets: Table[Facet]
    side: int  # cells along each edge of the grid
    corner: Vec3
    cells_per_metre: float
    starts: Table[int]  # of each cell among the members, and the end
    members: Table[int]


@kernel
def height_over_facets(ground: Ground, point: Vec3) -> Scalar:
    height = math.inf + 0.0 * point.z
    x = real(point.x - ground.corner.x) * ground.cells_per_metre
    y = real(point.y - ground.corner.y) * ground.cells_per_metre
    if 0 <= x < ground.side and 0 <= y < ground.side:
        cell, place = int(x) * ground.side + int(y), Vec3(point.x, point.y, 1.0)
        for at in range(ground.starts[cell], ground.starts[cell + 1]):
            facet = ground.facets[ground.members[at]]
            first, second = real(dot(facet.first, place)), real(dot(facet.second, place))
            above = point.z - dot(facet.height, place)
            if min(first, second, 1 - first - second) > -1e-9 and 0 <= real(above) < real(height):
                height = above
    return height


@kernel
def height_over_ground(ground: Ground, point: Vec3) -> Scalar:
    """Straight down. It is infinite where there is none."""
    height = height_over_facets(ground, point)
    for plane in ground.planes:
        above = dot(plane.normal, point) - plane.offset
        if 0 <= real(above) < real(height * plane.normal.z):
            height = above / plane.normal.z
    return height


@formula
def _nearness(height: Scalar, facing: Scalar, radius: Scalar) -> Scalar:
    share = larger(facing, 0.0) * radius / (4 * larger(height, LOWEST * radius))
    return share * share


@kernel
def nearness_of_ground(ground: Ground, hub: Vec3, axes: Mat3, radius: Scalar) -> Scalar:
    """(radius / 4 height)^2, for a disc that blows straight at ground which lies under all of it."""
    from_facets = 0.0 * radius
    for spoke in (axes.x, axes.y, -axes.x, -axes.y):
        height = height_over_facets(ground, hub + spoke * (SOUNDED * radius))
        if real(height) < math.inf:
            from_facets += 0.25 * _nearness(height, axes.z.z, radius)
    nearness = from_facets
    for plane in ground.planes:
        height = dot(plane.normal, hub) - plane.offset
        if height >= 0:
            nearness = larger(nearness, _nearness(height, dot(plane.normal, axes.z), radius))
    return nearness
