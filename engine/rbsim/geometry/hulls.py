"""Convex hulls, by Quickhull on a grid of whole numbers, where no test of a side can go wrong."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..kernels.collision.manifold import MOST_FACE_CORNERS
from ..spec.checks import Array
from .mesh_mass import Indices, doubled_areas

MOST_CORNERS = 1024
# Three such factors, and a little more, fit in 63 bits.
_GRID = 2**19
# Of a hull's size: a corner this near to a face lies in it.
_FLAT = 1e-5


class Hull(NamedTuple):
    """Its first corners are far apart. A flat one has two faces, back to back."""

    corners: Array
    edges: Indices
    normals: Array
    outlines: list[list[int]]
    area: float  # of one side, if it is flat

    def depths(self, points: Array) -> Array:
        """How far inside each point lies."""
        return ((self.corners @ self.normals.T).max(axis=0) - points @ self.normals.T).min(axis=1)


def convex_hull(points: Array) -> Hull | None:
    """None if the points lie on a line. Of a hull with too many corners, the most prominent are kept."""
    centered = points - points.mean(axis=0)
    flat = _FLAT * float(np.linalg.norm(np.ptp(points, axis=0)))
    seeds = [int(np.einsum("ij,ij->i", centered, centered).argmax())]
    left = points - points[seeds[0]]
    axes: list[Array] = []
    while len(seeds) < 4:
        distances = np.linalg.norm(left, axis=1)
        if distances.max() <= flat:
            return _polygon(points, np.cross(axes[0], axes[1]), flat) if len(axes) == 2 else None
        seeds.append(int(distances.argmax()))
        axes.append(left[seeds[-1]] / distances.max())
        left = left - np.outer(left @ axes[-1], axes[-1])
    # In these axes even a thin, slanting solid fills the grid.
    upright = centered @ np.array([axes[0], axes[1], np.cross(axes[0], axes[1])]).T
    grid = np.rint((upright - upright.min(axis=0)) / np.ptp(upright, axis=0) * _GRID).astype(np.int64)
    order, triangles = _quickhull(grid, seeds)
    used = np.array(order)[np.isin(order, triangles)]
    renumbered = np.zeros(len(points), dtype=np.int64)
    renumbered[used] = np.arange(len(used))
    return _with_faces(points[used], renumbered[triangles], flat)


def _quickhull(grid: Indices, seeds: list[int]) -> tuple[list[int], Indices]:
    """The corners in the order found, and the triangles."""
    a, b, c, d = order = list(seeds)
    if np.cross(grid[b] - grid[a], grid[c] - grid[a]) @ (grid[d] - grid[a]) > 0:
        b, c = c, b
    fresh = np.array([(a, b, c), (b, a, d), (c, b, d), (a, c, d)])
    triangles, normals = np.zeros((0, 3), np.int64), np.zeros((0, 3), np.int64)
    outside, heights = np.arange(len(grid)), np.zeros(len(grid))
    owners, stale = np.zeros(len(grid), np.int64), np.ones(len(grid), bool)
    while True:
        origins = grid[fresh[:, 0]]
        facing = np.cross(grid[fresh[:, 1]] - origins, grid[fresh[:, 2]] - origins)
        above = (grid[outside[stale]] @ facing.T - (origins * facing).sum(axis=1)) / np.linalg.norm(
            facing, axis=1
        )
        owners[stale], heights[stale] = len(triangles) + above.argmax(axis=1), above.max(axis=1)
        triangles, normals = np.concatenate([triangles, fresh]), np.concatenate([normals, facing])
        # Less than two steps of the grid is only its own roughness.
        beyond = heights > 2
        outside, owners, heights = outside[beyond], owners[beyond], heights[beyond]
        if not len(outside) or len(order) == MOST_CORNERS:
            return order, triangles
        order.append(apex := int(outside[heights.argmax()]))
        seen = ((grid[apex] - grid[triangles[:, 0]]) * normals).sum(axis=1) > 0
        edges = [(row[at - 1], row[at]) for row in triangles[seen].tolist() for at in range(3)]
        inner = set(edges)
        fresh = np.array([(tail, head, apex) for tail, head in edges if (head, tail) not in inner])
        stale, owners = seen[owners], (np.cumsum(~seen) - 1)[owners]
        triangles, normals = triangles[~seen], normals[~seen]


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
    edges = np.stack([triangles.ravel(), triangles[:, [1, 2, 0]].ravel()], axis=1)
    return Hull(corners, edges, np.array(normals), outlines, float(areas.sum()))


def _polygon(points: Array, normal: Array, flat: float) -> Hull | None:
    corners = points[_fewer(_outline(points, np.arange(len(points)), normal, flat), MOST_CORNERS)]
    if len(corners) < 3:
        return None
    ring = np.arange(len(corners))
    edges, outline = np.stack([ring, np.roll(ring, 1)], axis=1), _fewer(ring.tolist(), MOST_FACE_CORNERS)
    area = (
        float(np.cross(corners - corners[0], np.roll(corners, -1, axis=0) - corners[0]).sum(axis=0) @ normal)
        / 2
    )
    return Hull(
        corners, np.r_[edges, edges[:, ::-1]], np.array([normal, -normal]), [outline, outline[::-1]], area
    )


def _fewer(outline: list[int], most: int) -> list[int]:
    return outline if len(outline) <= most else [outline[at * len(outline) // most] for at in range(most)]


def _outline(points: Array, members: Indices, normal: Array, flat: float) -> list[int]:
    """The corners of some points in a plane, anticlockwise, by Andrew's monotone chain."""
    across = np.cross(normal, np.eye(3)[np.abs(normal).argmin()])
    across /= np.linalg.norm(across)
    places = (points[members] @ (across + 1j * np.cross(normal, across))).tolist()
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
