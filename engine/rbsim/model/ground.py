"""The fixed shapes of a scene, as the ground that rotors feel."""

from __future__ import annotations

import math

import numpy as np

from ..geometry.frames import frame_of
from ..geometry.outlines import triangles_of
from ..kernels.algebra.vectors import Vec3
from ..kernels.forces.ground import Facet, Flat, Ground
from ..kernels.language import Memory, fill_rows
from ..spec.shapes import Plane
from .pack_system import vec3
from .tree import Tree

# On average. Long, thin triangles make the grid coarser.
_MOST_CELLS_PER_FACET = 16


class GroundMap:
    """Its planes, and its triangles in a grid."""

    def __init__(self, tree: Tree) -> None:
        fixed = [node for node in tree.nodes.values() if node.carrier is None]
        self._planes = [
            node.start_pose.then(frame_of(shape))
            for node in fixed
            for shape in node.body.shapes
            if isinstance(shape, Plane) and not shape.decorative
        ]
        placed = [node.start_pose.points(triangles_of(node.body.shapes)) for node in fixed]
        corners = np.concatenate([np.zeros((0, 3, 3)), *placed])
        first, second = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
        areas = np.cross(first, second)[:, 2]
        # Upright triangles and slivers hide nothing from above.
        kept = np.abs(areas) > 1e-9 * ((first * first).sum(axis=1) + (second * second).sum(axis=1))
        corners, first, second, areas = corners[kept], first[kept], second[kept], areas[kept, None]
        self.is_empty = not (self._planes or len(corners))

        base = corners[:, 0]
        weights = [
            np.c_[edge[:, 1], -edge[:, 0], np.cross(edge, base)[:, 2]] / areas for edge in (second, -first)
        ]
        heights = weights[0] * first[:, 2:] + weights[1] * second[:, 2:] + base * (0, 0, 1)
        self._facets = *weights, heights
        self._sort(corners[..., :2].min(axis=1), corners[..., :2].max(axis=1))

    def _sort(self, lows: np.ndarray, highs: np.ndarray) -> None:
        self._side, self._corner = math.isqrt(len(lows)), lows.min(axis=0, initial=math.inf)
        self._starts = self._members = np.zeros(0, dtype=np.int64)
        self._per_metre = 0.0
        while self._side:
            self._per_metre = self._side * (1 - 1e-9) / float((highs - self._corner).max())
            first, last = (
                ((ends - self._corner) * self._per_metre).astype(np.int64) for ends in (lows, highs)
            )
            spans = last - first + 1
            counts = spans.prod(axis=1)
            if counts.mean() <= _MOST_CELLS_PER_FACET:
                owners = np.repeat(np.arange(len(counts)), counts)
                rows, columns = np.divmod(
                    np.arange(len(owners)) - (counts.cumsum() - counts)[owners], spans[owners, 1]
                )
                cells = (first[owners, 0] + rows) * self._side + first[owners, 1] + columns
                self._members = owners[cells.argsort(kind="stable")]
                self._starts = np.r_[0, np.bincount(cells, minlength=self._side**2).cumsum()]
                return
            self._side //= 2

    def pack(self, memory: Memory) -> Ground:
        facets = memory.table(Facet, len(self._facets[0]))
        first, second, height = (Vec3(*columns.T) for columns in self._facets)
        fill_rows(facets, np.arange(len(facets)), first=first, second=second, height=height)
        planes = [
            {"normal": vec3(plane.rotation[:, 2]), "offset": plane.rotation[:, 2] @ plane.position}
            for plane in self._planes
        ]
        return memory.record(
            Ground,
            planes=memory.rows(Flat, planes),
            facets=facets,
            side=self._side,
            corner=vec3(np.r_[self._corner, 0.0] if self._side else np.zeros(3)),
            cells_per_metre=self._per_metre,
            starts=memory.integers(self._starts),
            members=memory.integers(self._members),
        )
