"""Packing shapes into the records that collision runs on."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...geometry.hulls import Hull
from ...geometry.surfaces import Surface
from ...geometry.winding import Indices
from ...kernels.collision import colliders as records
from ...kernels.language import Memory, Routine, fill
from ...spec.checks import ORIGIN, Array, Vector
from ...spec.shapes import Box, Capsule, Cylinder, Mesh, Shape, Sphere
from ..pack_system import vec3
from .triangle_tables import tables_of

# Of its reach: half the thickness of a flat hull, which must have one to be on one side of a mesh.
_SHEET = 1e-4


class Piece(NamedTuple):
    kind: int
    geometry: records.Geometry
    thickness: float  # its least width, or that of its walls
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
        # Quicker, for a shape that many bodies have. Holding it keeps its id its own.
        self._of_shapes: dict[tuple[int, str], tuple[Shape, list[Piece]]] = {}

    def pieces(self, shape: Shape, collision: str, mesh_routines: Sequence[Routine]) -> list[Piece]:
        if known := self._of_shapes.get((id(shape), collision)):
            return known[1]
        key = (Surface.of(shape), collision) if isinstance(shape, Mesh) else core_of(shape)
        if key not in self._made:
            self._made[key] = (
                self._of_mesh(shape, collision, mesh_routines)
                if isinstance(shape, Mesh)
                else [self._core(*core_of(shape))]
            )
        self._of_shapes[id(shape), collision] = shape, self._made[key]
        return self._made[key]

    def deforming(self, surface: Surface, collision: str, routines: Sequence[Routine]) -> Piece:
        """One that is not shared."""
        piece = self._triangles(surface, surface.is_closed and collision != "hollow", deforms=True)
        fill(piece.geometry, **{routine.__name__: routine for routine in routines})
        return piece

    def _core(self, kind: int, half: Vector, radius: float = 0.0, center: Vector = ORIGIN) -> Piece:
        reach = math.hypot(*(half[1:] if kind == records.CYLINDER else half))
        geometry = self._memory.record(records.Geometry, half=vec3(half), radius=radius, reach=reach)
        return Piece(kind, geometry, math.inf if kind == records.PLANE else 2 * (min(half) + radius), center)

    def _around(self, kind: int, points: Array) -> Piece:
        """A piece with these corners, about the middle of their bounds."""
        low, high = points.min(axis=0), points.max(axis=0)
        center = (high + low) / 2
        piece, corners = (
            self._core(kind, ((high - low) / 2).tolist(), center=center.tolist()),
            points - center,
        )
        reach = math.sqrt((corners * corners).sum(axis=1).max())
        fill(piece.geometry, corners=self._memory.shared(float, np.ascontiguousarray(corners)), reach=reach)
        return piece

    def _of_mesh(self, mesh: Mesh, collision: str, routines: Sequence[Routine]) -> list[Piece]:
        surface = Surface.of(mesh)
        if (hulls := surface.hulls_for(collision)) is not None:
            return [self._hull(hull) for hull in hulls]
        piece = self._triangles(surface, is_solid=surface.is_closed and collision != "hollow")
        fill(piece.geometry, **{routine.__name__: routine for routine in routines})
        return [piece]

    def _hull(self, hull: Hull) -> Piece:
        piece = self._around(records.HULL, hull.corners)
        if len(hull.corners) == 8:
            reaches = np.abs(hull.corners - piece.center)
            if (reaches >= (1 - 1e-6) * reaches.max(axis=0)).all():
                return piece._replace(kind=records.BOX)
        sizes = [len(outline) for outline in hull.outlines]
        corners = np.fromiter(itertools.chain.from_iterable(hull.outlines), np.int64)
        faces = np.arange(len(sizes)).repeat(sizes)
        fill(
            piece.geometry,
            radius=_SHEET * piece.geometry.reach * (len(hull.normals) == 2),
            neighbours=self._lists(hull.edges[:, 0], hull.edges[:, 1], len(hull.corners)),
            normals=self._memory.shared(float, hull.normals.copy()),
            outlines=self._lists(faces, corners, len(sizes)),
            fans=self._lists(corners, faces, len(hull.corners)),
        )
        return piece._replace(thickness=hull.width)

    def _triangles(self, surface: Surface, is_solid: bool, deforms: bool = False) -> Piece:
        memory, vertices, tables = self._memory, surface.cleaned[0], tables_of(surface, is_solid, deforms)
        piece = self._around(records.TRIANGLES, vertices)
        fill(
            piece.geometry,
            neighbours=self._lists(tables.neighbours[:, 0], tables.neighbours[:, 1], len(vertices)),
            triangles=memory.integers(tables.triangles),
            tree=memory.numbers(float, tables.tree),
            chunks=memory.integers(tables.chunks),
            wings=memory.integers(tables.wings),
            roles=memory.integers(tables.roles),
            outwards=memory.numbers(float, surface.creases.outwards * (not deforms)),
            is_solid=is_solid,
            spacing=tables.spacing,
        )
        return piece._replace(thickness=surface.thickness)

    def _lists(self, owners: Indices, items: Indices, count: int) -> records.Lists:
        """Pack `count` lists, from the list that each item belongs to."""
        starts = np.bincount(owners + 1, minlength=count + 1).cumsum()
        items = items[owners.argsort(kind="stable")]
        return self._memory.record(
            records.Lists, starts=self._memory.integers(starts), items=self._memory.integers(items)
        )
