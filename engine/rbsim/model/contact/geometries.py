"""Packing shapes into the records that collision runs on."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...geometry.convex_parts import Surface
from ...geometry.hulls import Hull
from ...geometry.winding import Indices
from ...kernels.collision import colliders as records
from ...kernels.collision.meshes import LEAF_TRIANGLES
from ...kernels.language import Memory, fill
from ...spec.checks import ORIGIN, Array, Vector
from ...spec.shapes import Box, Capsule, Cylinder, Mesh, Shape, Sphere
from ..pack_system import vec3

# Of its reach: half the thickness of a flat hull, which must have one to be on one side of a mesh.
_SHEET = 1e-4


class Piece(NamedTuple):
    kind: int
    geometry: records.Geometry
    thickness: float  # its least width
    center: Vector = ORIGIN  # in its shape's frame


def core_of(shape: Shape) -> tuple[int, Vector, float]:
    """The kind of a primitive, half of the box around its core, and its rounding."""
    if isinstance(shape, Box):
        return records.BOX, tuple(edge / 2 for edge in shape.size), 0.0
    if isinstance(shape, Cylinder):
        return records.CYLINDER, (shape.radius, shape.radius, shape.length / 2), 0.0
    if isinstance(shape, Capsule):
        return records.CAPSULE if shape.length else records.SPHERE, (0.0, 0.0, shape.length / 2), shape.radius
    if isinstance(shape, Sphere):
        return records.SPHERE, ORIGIN, shape.radius
    return records.PLANE, ORIGIN, 0.0


class Geometries:
    """Packs each distinct shape once."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._made: dict[object, list[Piece]] = {}

    def pieces(self, shape: Shape, collision: str) -> list[Piece]:
        key = (Surface.of(shape), collision) if isinstance(shape, Mesh) else core_of(shape)
        if key not in self._made:
            self._made[key] = (
                self._of_mesh(shape, collision) if isinstance(shape, Mesh) else [self._core(*core_of(shape))]
            )
        return self._made[key]

    def _core(self, kind: int, half: Vector, radius: float = 0.0, center: Vector = ORIGIN) -> Piece:
        reach = np.linalg.norm(half[1:] if kind == records.CYLINDER else half)
        geometry = self._memory.record(records.Geometry, half=vec3(half), radius=radius, reach=reach)
        return Piece(kind, geometry, math.inf if kind == records.PLANE else 2 * (min(half) + radius), center)

    def _around(self, kind: int, points: Array) -> Piece:
        low, high = points.min(axis=0), points.max(axis=0)
        piece = self._core(kind, (high - low) / 2, center=(high + low) / 2)
        piece.geometry.corners = self._memory.numbers(float, points - piece.center)
        return piece

    def _of_mesh(self, mesh: Mesh, collision: str) -> list[Piece]:
        surface = Surface.of(mesh)
        if collision == "triangles":
            return [self._triangles(*surface.cleaned)] if len(surface.cleaned[1]) else []
        hulls = [surface.hull] if collision == "hull" else surface.parts
        return [self._hull(hull) for hull in hulls if hull is not None]

    def _hull(self, hull: Hull) -> Piece:
        piece = self._around(records.HULL, hull.corners)
        reaches = np.abs(hull.corners - piece.center)
        if len(hull.corners) == 8 and np.allclose(reaches, reaches.max(axis=0), rtol=1e-6, atol=0):
            return piece._replace(kind=records.BOX)
        by_face = np.array(
            [(face, corner) for face, outline in enumerate(hull.outlines) for corner in outline]
        )
        fill(
            piece.geometry,
            reach=np.linalg.norm(reaches, axis=1).max(),
            radius=_SHEET * np.linalg.norm(reaches, axis=1).max() * (len(hull.normals) == 2),
            neighbours=self._lists(hull.edges, len(hull.corners)),
            normals=self._memory.numbers(float, hull.normals),
            outlines=self._lists(by_face, len(hull.outlines)),
            fans=self._lists(by_face[:, ::-1], len(hull.corners)),
        )
        return piece._replace(thickness=float(np.ptp(hull.corners @ hull.normals.T, axis=0).min()))

    def _triangles(self, vertices: Array, triangles: Indices) -> Piece:
        piece = self._around(records.TRIANGLES, vertices)
        triangles = triangles[_in_morton_order(vertices[triangles].mean(axis=1))]
        tails, heads = triangles.ravel(), triangles[:, [1, 2, 0]].ravel()
        edges = np.unique(np.r_[tails * len(vertices) + heads, heads * len(vertices) + tails])
        fill(
            piece.geometry,
            neighbours=self._lists(np.stack(np.divmod(edges, len(vertices)), axis=1), len(vertices)),
            triangles=self._memory.integers(triangles),
            tree=self._memory.shared(float, _tree_of_boxes((vertices - piece.center)[triangles])),
        )
        return piece

    def _lists(self, entries: Indices, count: int) -> records.Lists:
        """Pack `count` lists, from rows of (list, item)."""
        starts = np.r_[0, np.cumsum(np.bincount(entries[:, 0], minlength=count))]
        items = entries[np.argsort(entries[:, 0], kind="stable"), 1]
        return self._memory.record(
            records.Lists, starts=self._memory.integers(starts), items=self._memory.integers(items)
        )


def _in_morton_order(points: Array) -> Indices:
    """The order of the points along a curve that fills space, so that runs of them lie close together."""
    cells = ((points - points.min(axis=0)) / (np.ptp(points, axis=0).max() or 1.0) * (2**20 - 1)).astype(
        np.int64
    )
    codes = np.zeros(len(points), dtype=np.int64)
    for bit in range(20):
        codes |= ((cells >> bit & 1) @ np.array([1, 2, 4])) << 3 * bit
    return np.argsort(codes, kind="stable")


def _tree_of_boxes(corners: Array) -> Array:
    """A tree of boxes around triangles, as `kernels.collision.meshes` reads it.

    Spare leaves are inside out, and meet nothing.
    """
    firsts = np.arange(0, len(corners), LEAF_TRIANGLES)
    leaves = 1 << (len(firsts) - 1).bit_length()
    tree = np.tile([[np.inf], [-np.inf]], (2 * leaves, 1, 3))
    tree[leaves : leaves + len(firsts), 0] = np.minimum.reduceat(corners.min(axis=1), firsts)
    tree[leaves : leaves + len(firsts), 1] = np.maximum.reduceat(corners.max(axis=1), firsts)
    while leaves > 1:
        children = tree[leaves : 2 * leaves].reshape(-1, 2, 2, 3)
        tree[leaves // 2 : leaves, 0] = children[:, :, 0].min(axis=1)
        tree[leaves // 2 : leaves, 1] = children[:, :, 1].max(axis=1)
        leaves //= 2
    return tree
