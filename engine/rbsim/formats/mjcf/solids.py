"""The volume and inertia of each kind of geom, as MuJoCo reckons them.

Sizes are halves, and a shell's volume is its area.
"""

from __future__ import annotations

import math

import numpy as np

from ...geometry.frames import parallel_axis
from ...geometry.mesh_mass import Solid, doubled_areas, integrate_simplices
from ...geometry.winding import Indices
from ...spec.checks import Array

# Thomsen's exponent for the area of an ellipsoid, and the thickness that MuJoCo gives its shell.
_THOMSEN, _THIN = 1.6075, 1e-6


def primitive_solid(kind: str, size: Array, is_shell: bool) -> Solid:
    """From its parts, each with its volume and the mean squares of x, y and z over it."""
    if kind == "box":
        parts = [(8 * size.prod(), size**2 / 3)]
        if is_shell:
            parts = [(8 * size.prod() / size[axis], size**2 / (3 - 2 * np.eye(3)[axis])) for axis in range(3)]
    elif kind == "ellipsoid":
        parts = [_ellipsoid(size, is_shell)]
    else:
        parts = _round_parts(kind, size[0], 0.0 if kind == "sphere" else size[1], is_shell)
    spread = np.sum([volume * squares for volume, squares in parts], axis=0)
    return Solid(float(sum(volume for volume, _ in parts)), np.zeros(3), np.diag(spread.sum() - spread))


def _round_parts(kind: str, radius: float, half: float, is_shell: bool) -> list[tuple[float, Array]]:
    disc, square = math.pi * radius**2, radius**2
    if is_shell:
        tube = 4 * math.pi * radius * half, np.array([square / 2, square / 2, half**2 / 3])
        ball, across, middle = 4 * disc, square / 3, radius / 2
    else:
        tube = 2 * disc * half, np.array([square / 4, square / 4, half**2 / 3])
        ball, across, middle = 4 / 3 * disc * radius, square / 5, 3 / 8 * radius
    if kind == "cylinder":
        return [tube, (2 * disc * is_shell, np.array([square / 4, square / 4, half**2]))]
    return [tube, (ball, np.array([across, across, across + half * (half + 2 * middle)]))]


def _ellipsoid(size: Array, is_shell: bool) -> tuple[float, Array]:
    if not is_shell:
        return 4 / 3 * math.pi * size.prod(), size**2 / 5
    area = 4 * math.pi * np.mean((size.prod() / size) ** _THOMSEN) ** (1 / _THOMSEN)
    outer = size + _THIN
    return area, (outer.prod() * outer**2 - size.prod() * size**2) / (5 * (outer.prod() - size.prod()))


def hull(vertices: Array) -> tuple[Array, Indices]:
    from manifold3d import Manifold

    found = Manifold.hull_points(np.ascontiguousarray(vertices)).to_mesh64()
    return np.array(found.vert_properties), np.array(found.tri_verts, dtype=np.int64)


def mesh_solid(vertices: Array, triangles: Indices, mode: str) -> Solid:
    """In the "legacy" mode every face adds its pyramid to the middle, so a concave mesh weighs too much."""
    if mode == "convex":
        vertices, triangles = hull(vertices)
    corners = vertices[triangles]
    normals = doubled_areas(corners)
    areas, nothing = np.linalg.norm(normals, axis=1) / 2, Solid(0.0, np.zeros(3), np.zeros((3, 3)))
    if not areas.sum() > 0:
        return nothing
    center = areas @ corners.mean(axis=1) / areas.sum()
    if mode == "shell":
        return integrate_simplices(corners - center, areas, center, points=3)
    for _ in range(2):
        apex, volumes = center, np.einsum("ij,ij->i", corners[:, 0] - center, normals) / 6
        volumes = np.abs(volumes) if mode == "legacy" else volumes * np.sign(volumes.sum())
        if volumes.sum() <= 1e-12 * areas.sum() ** 1.5:
            return nothing._replace(center=center)
        solid = integrate_simplices(corners - apex, volumes, apex, points=4)
        center = solid.center
    # The second pass only finds the inertia about the centre that the first has found.
    return Solid(solid.volume, apex, solid.inertia + solid.volume * parallel_axis(center - apex))
