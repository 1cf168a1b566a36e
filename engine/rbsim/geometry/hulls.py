"""Convex hulls as collision needs them: few corners, and whole faces. Manifold triangulates them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..kernels.collision.manifold import MOST_FACE_CORNERS
from ..spec.checks import Array
from .frames import cross
from .mesh_mass import doubled_areas
from .winding import Indices

MOST_CORNERS = 1024
# Of a hull's extent along each axis: a point that stands out by less is round-off, and no corner.
_ROUGHNESS = 4e-6
# Points times faces that are compared at once.
_MOST_HEIGHTS = 4_000_000
# Of a hull's size: a corner this near to a face lies in it.
FLAT_FACE = 1e-5
_EDGE_ENDS = np.array([0, 1, 1, 2, 2, 0])


class Hull(NamedTuple):
    """A convex hull. Its first corners are far apart. A flat one has two faces, back to back."""

    corners: Array
    edges: Indices
    normals: Array
    outlines: list[list[int]]
    area: float  # of one side, if it is flat

    @property
    def width(self) -> float:
        """The least across any of its faces."""
        heights = self.corners @ self.normals.T
        return float((heights.max(axis=0) - heights.min(axis=0)).min())

    def depths(self, points: Array) -> Array:
        """How far inside each point lies."""
        return ((self.corners @ self.normals.T).max(axis=0) - points @ self.normals.T).min(axis=1)


def convex_hull(points: Array) -> Hull | None:
    """The hull of the points, with its most prominent corners if it has too many. None if they lie on a line."""
    centered = points - points.mean(axis=0)
    flat = FLAT_FACE * float(np.linalg.norm(np.ptp(points, axis=0)))
    seeds = [int(np.einsum("ij,ij->i", centered, centered).argmax())]
    left = points - points[seeds[0]]
    axes: list[Array] = []
    while len(seeds) < 4:
        distances = np.linalg.norm(left, axis=1)
        if distances.max() <= flat:
            return _polygon(points, cross(axes[0], axes[1]), flat) if len(axes) == 2 else None
        seeds.append(int(distances.argmax()))
        axes.append(left[seeds[-1]] / distances.max())
        left = left - np.outer(left @ axes[-1], axes[-1])
    # In these axes even a thin, slanting solid fills the unit cube.
    upright = centered @ np.array([axes[0], axes[1], cross(axes[0], axes[1])]).T
    cube = (upright - upright.min(axis=0)) / np.ptp(upright, axis=0)
    order, triangles = _prominent_corners(cube, seeds)
    used = order[np.isin(order, triangles)]
    renumbered = np.zeros(len(points), dtype=np.int64)
    renumbered[used] = np.arange(len(used))
    return _with_faces(points[used], renumbered[triangles], flat)


def triangulated(points: Array, among: Indices) -> Indices:
    """The triangles of the hull of some of the points."""
    from manifold3d import Manifold

    mesh = Manifold.hull_points(points[among]).to_mesh64()
    indices = dict(zip(map(tuple, points[among].tolist()), among.tolist(), strict=True))
    corners = np.array([indices[tuple(corner)] for corner in mesh.vert_properties.tolist()], dtype=np.int64)
    return corners[mesh.tri_verts.astype(np.int64)]


def _prominent_corners(points: Array, seeds: list[int]) -> tuple[Indices, Indices]:
    """Grow a hull from its seeds by the points that stand out most. Returns its corners as found, and its triangles.

    Manifold's own hull has no tolerance and no limit on its corners, and simplifying it moves them off the mesh.
    """
    order, outside = np.array(seeds), np.unique(triangulated(points, np.arange(len(points))))
    while True:
        triangles = triangulated(points, order)
        normals = doubled_areas(points[triangles])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-300)
        levels = (points[order] @ normals.T).max(axis=0)
        pieces = np.array_split(outside, 1 + len(outside) * len(normals) // _MOST_HEIGHTS)
        above = (points[piece] @ normals.T - levels for piece in pieces)
        faces, heights = map(
            np.concatenate, zip(*((own.argmax(axis=1), own.max(axis=1)) for own in above), strict=True)
        )
        ranked = np.argsort(-heights, kind="stable")[: np.count_nonzero(heights > _ROUGHNESS)]
        if not len(ranked) or len(order) == MOST_CORNERS:
            return order, triangles
        # The highest over each face, unless others matter much more.
        apexes = ranked[np.sort(np.unique(faces[ranked], return_index=True)[1])]
        apexes = apexes[heights[apexes] > 0.5 * heights[apexes[0]]]
        order, outside = np.r_[order, outside[apexes]][:MOST_CORNERS], outside[ranked]


def _with_faces(corners: Array, triangles: Indices, flat: float) -> Hull:
    """Merge the triangles that lie in one plane, the largest first."""
    facing = doubled_areas(corners[triangles])
    areas = np.linalg.norm(facing, axis=1) / 2
    normals, outlines, merged = [], [], areas <= 0
    for index in np.argsort(-areas, kind="stable"):
        if merged[index]:
            continue
        normal = facing[index] / (2 * areas[index])
        heights = corners @ normal
        within = heights > heights.max() - flat
        members = np.flatnonzero(within)
        outline = triangles[index].tolist()
        if len(members) > 3:
            merged |= within[triangles].all(axis=1)
            outline = _outline(corners, members, normal, flat)
        if len(outline) > 2 and within[outline].all():
            normals.append(normal)
            outlines.append(_fewer(outline, MOST_FACE_CORNERS))
    return Hull(corners, edges_of(triangles), np.array(normals), outlines, float(areas.sum()))


def edges_of(triangles: Indices) -> Indices:
    """Rows of the tail and the head of each triangle's edges."""
    return triangles.take(_EDGE_ENDS, axis=1).reshape(-1, 2)


def _polygon(points: Array, normal: Array, flat: float) -> Hull | None:
    corners = points[_fewer(_outline(points, np.arange(len(points)), normal, flat), MOST_CORNERS)]
    if len(corners) < 3:
        return None
    ring = np.arange(len(corners))
    edges, outline = np.stack([ring, np.roll(ring, 1)], axis=1), _fewer(ring.tolist(), MOST_FACE_CORNERS)
    area = (
        float(cross(corners - corners[0], np.roll(corners, -1, axis=0) - corners[0]).sum(axis=0) @ normal) / 2
    )
    return Hull(
        corners, np.r_[edges, edges[:, ::-1]], np.array([normal, -normal]), [outline, outline[::-1]], area
    )


def _fewer(outline: list[int], most: int) -> list[int]:
    return outline if len(outline) <= most else [outline[at * len(outline) // most] for at in range(most)]


def _outline(points: Array, members: Indices, normal: Array, flat: float) -> list[int]:
    """The corners of some points in a plane, anticlockwise, by Andrew's monotone chain."""
    across = cross(normal, np.eye(3)[np.abs(normal).argmin()])
    across /= np.linalg.norm(across)
    places = (points[members] @ (across + 1j * cross(normal, across))).tolist()
    ordered = sorted(range(len(places)), key=lambda at: (places[at].real, places[at].imag))

    def bulge(before: int, at: int, after: int) -> float:
        chord = places[after] - places[before]
        return ((places[at] - places[before]).conjugate() * chord).imag / (abs(chord) or 1.0)

    ring: list[int] = []
    for half in (ordered, ordered[::-1]):
        chain: list[int] = []
        for at in half:
            while len(chain) > 1 and bulge(chain[-2], chain[-1], at) <= 0:
                chain.pop()
            chain.append(at)
        ring += chain[:-1]
    for place in reversed(range(len(ring))):
        if len(ring) > 3 and bulge(ring[place - 1], ring[place], ring[(place + 1) % len(ring)]) < flat:
            del ring[place]
    return members[ring].tolist()
