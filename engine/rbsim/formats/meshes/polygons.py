"""From polygons to triangles that cover just them."""

from __future__ import annotations

import numpy as np

from ...geometry.winding import Indices
from ...spec.checks import Array


def fans(polygons: Indices) -> Indices:
    """(polygons, corners - 2, 3): the triangles about each row's first corner."""
    firsts = np.broadcast_to(polygons[:, :1], polygons[:, 2:].shape)
    return np.stack([firsts, polygons[:, 1:-1], polygons[:, 2:]], axis=-1)


def triangulated(vertices: Array, corners: Indices, sizes: Indices) -> Indices:
    """The triangles of polygons whose `corners` stand end to end. A fan would spill out of a concave one."""
    starts, found = np.cumsum(sizes) - sizes, [np.zeros((0, 3), dtype=np.int64)]
    for size in np.unique(sizes[sizes >= 3]):
        polygons = corners[starts[sizes == size, None] + np.arange(size)]
        triangles = fans(polygons)
        if size > 3:
            points = vertices[triangles].astype(float)
            areas = np.cross(points[:, :, 1] - points[:, :, 0], points[:, :, 2] - points[:, :, 0])
            normals = areas.sum(axis=1)
            folds = np.einsum("pti,pi->pt", areas, normals).min(axis=1) < -1e-9 * (normals**2).sum(axis=1)
            found += [
                _of_concave(vertices, *each) for each in zip(polygons[folds], normals[folds], strict=True)
            ]
            triangles = triangles[~folds]
        found.append(triangles.reshape(-1, 3))
    return np.concatenate(found)


def _of_concave(vertices: Array, polygon: Indices, normal: Array) -> Indices:
    from manifold3d import triangulate

    # Seen along the normal's largest part, from the side on which the polygon runs anticlockwise.
    up = int(np.abs(normal).argmax())
    axes = [(up + 1) % 3, (up + 2) % 3][:: 1 if normal[up] > 0 else -1]
    flat = np.ascontiguousarray(vertices[polygon][:, axes], dtype=float)
    triangles: Indices = polygon[triangulate([flat], allow_convex=False)]
    return triangles
