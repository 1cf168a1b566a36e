"""Meshes that are their own convex hulls. Most hulls are given so, and need no cleaning and no search for corners."""

from __future__ import annotations

import itertools

import numpy as np

from ..kernels.collision.manifold import MOST_FACE_CORNERS
from ..spec.checks import Array
from .frames import cross
from .hulls import FLAT_FACE, MOST_CORNERS, Hull, edges_of
from .mesh_mass import doubled_areas, flaw_of
from .winding import Indices

# Of its size: how far a corner may stand over a face, as in single precision.
_BULGE = 1e-6
# Of its size squared: a triangle with less area has no sure normal.
_SLIVER = 1e-9
# Towards the corners and the faces of a cube.
_SPREAD = np.array([*itertools.product((-1.0, 1.0), repeat=3), *np.eye(3), *-np.eye(3)])


def own_hull(vertices: Array, triangles: Indices) -> Hull | None:
    """The mesh as a hull. None unless it is closed, convex and wound outward, and each vertex is a corner."""
    count = len(vertices)
    if not 4 <= count <= MOST_CORNERS or len(triangles) != 2 * count - 4:
        return None
    points = vertices - vertices[0]
    extent = points.max(axis=0) - points.min(axis=0)
    size, corners = float(extent @ extent) ** 0.5, points[triangles]
    facing = doubled_areas(corners)
    areas = np.sqrt((facing * facing).sum(axis=1))
    if areas.min() <= _SLIVER * size * size:
        return None
    normals = facing / areas[:, None]
    heights = normals @ np.ascontiguousarray(points.T)
    heights -= (normals * corners[:, 0]).sum(axis=1, keepdims=True)
    if heights.max() > _BULGE * size or flaw_of(triangles):
        return None

    # Triangles whose planes hold the same corners are one face, and the largest gives its normal.
    within = heights > -FLAT_FACE * size
    patterns, by_area = np.packbits(within, axis=1), areas.argsort(kind="stable")
    keys = patterns[by_area].view(f"V{patterns.shape[1]}").ravel().tolist()
    leaders = np.array(list(dict(zip(keys, by_area.tolist(), strict=True)).values()))
    faces, members = np.divmod(within[leaders].ravel().nonzero()[0], count)
    sizes = np.bincount(faces)
    # A face of n corners is n - 2 triangles, and three faces or more meet at a corner.
    if (
        len(members) - 2 * len(leaders) != len(triangles)
        or np.bincount(members, minlength=count).min() < 3
        or sizes.max() > MOST_FACE_CORNERS
    ):
        return None

    order = np.array(list(dict.fromkeys([*(_SPREAD @ points.T).argmax(axis=1).tolist(), *range(count)])))
    renumbered = order.argsort()
    rings = members[_anticlockwise(points[members], faces, corners[leaders], normals[leaders])]
    flat, ends = renumbered[rings].tolist(), sizes.cumsum().tolist()
    outlines = [flat[start:end] for start, end in zip([0, *ends], ends, strict=False)]
    return Hull(
        vertices[order], edges_of(renumbered[triangles]), normals[leaders], outlines, float(areas.sum()) / 2
    )


def _anticlockwise(points: Array, faces: Indices, triangles: Array, normals: Array) -> Indices:
    """The order of the points by their faces, and round each. Each face has one of its triangles, and its normal."""
    middles = triangles.sum(axis=1) / 3
    across = triangles[:, 0] - middles
    spokes = points - middles[faces]
    x, y = (spokes * across[faces]).sum(axis=1), (spokes * cross(normals, across)[faces]).sum(axis=1)
    return np.lexsort((np.arctan2(y, x), faces))
