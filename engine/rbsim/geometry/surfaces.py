"""A mesh as collision sees it: cleaned, turned outward if it is closed, and as hulls if it is convex."""

from __future__ import annotations

import functools
import hashlib
import itertools
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..spec.checks import Array
from ..spec.shapes import Mesh
from .creases import Creases, creases_of
from .hulls import Hull, convex_hull
from .mesh_mass import Solid, convex_solid, doubled_areas, flaw_of, mesh_solid
from .polytopes import own_hull
from .winding import Indices, odd_faces, outward_signs, piece_labels

# Towards the faces, edges and corners of a cube.
DIRECTIONS = np.array(
    [np.divide(way, np.linalg.norm(way)) for way in itertools.product((-1, 0, 1), repeat=3) if any(way)]
)
# Of a mesh's widest and of its thinnest measure: the deepest dent that its hull may hide.
_SLIGHT_DENT, _SLIGHT_THINNING = 7e-4, 5e-3
# Of its widest measure: vertices in one cell of this size are one.
_GRAIN = 2.0**-24
_MOST_PIECES, _PROBES_AT_ONCE = 64, 2000


class Surface:
    """A mesh with twin vertices made one, and no triangles without area. Equal ones share all work on them."""

    def __init__(self, vertices: Array, triangles: Indices) -> None:
        self._given = vertices, triangles
        self.digest = hashlib.sha256(vertices.tobytes() + triangles.tobytes()).hexdigest()[:32]

    @classmethod
    def of(cls, mesh: Mesh) -> Surface:
        if id(mesh) not in _OF_MESHES:
            new = cls(np.asarray(mesh.vertices), np.asarray(mesh.triangles))
            _OF_MESHES[id(mesh)] = _recent(_IN_USE.setdefault(new.digest, new))
            weakref.finalize(mesh, _OF_MESHES.pop, id(mesh), None)
        return _OF_MESHES[id(mesh)]

    def __hash__(self) -> int:
        return hash(self.digest)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Surface) and other.digest == self.digest

    @functools.cached_property
    def _own_hull(self) -> Hull | None:
        return own_hull(*self._given)

    @functools.cached_property
    def solid(self) -> tuple[Solid, str | None]:
        """The mesh as it was given, as `mesh_solid` finds it."""
        return (convex_solid(*self._given), None) if self._own_hull else mesh_solid(*self._given)

    @functools.cached_property
    def bounds(self) -> tuple[list[float], list[float]]:
        """The least and the most of each coordinate, of the mesh as it was given."""
        return self._given[0].min(axis=0).tolist(), self._given[0].max(axis=0).tolist()

    @functools.cached_property
    def _wound(self) -> tuple[Indices, float, bool]:
        """Its welded triangles, wound alike and if it is closed outward; the volume under them; and whether it is."""
        vertices, triangles = self._given
        if self._own_hull:
            return triangles, self.solid[0].volume, True
        triangles = _first_twins(vertices)[triangles]
        triangles = triangles[(triangles != triangles[:, [1, 2, 0]]).all(axis=1)]
        if not len(triangles):
            return triangles, 0.0, False
        corners = vertices[triangles] - vertices[triangles[:, 0]].mean(axis=0)
        normals = doubled_areas(corners)
        areas, volumes = (
            np.linalg.norm(normals, axis=1) / 2,
            np.einsum("ij,ij->i", corners[:, 0], normals) / 6,
        )
        is_closed = not flaw_of(triangles)
        if not is_closed:
            odd = odd_faces(triangles, areas)
            triangles, corners, volumes = (
                _flipped(triangles, odd),
                _flipped(corners, odd),
                np.where(odd, -volumes, volumes),
            )
            is_closed = not flaw_of(triangles)
        if is_closed:
            signs = outward_signs(corners, triangles, volumes)
            triangles, volumes = _flipped(triangles, signs < 0), volumes * signs
        volume = abs(float(volumes.sum()))
        return triangles, volume, is_closed and volume > 1e-9 * float(areas.sum()) ** 1.5

    @property
    def wound_triangles(self) -> tuple[Indices, Indices]:
        """Its welded triangles, outward if it is closed, and the place of each among those that it was given."""
        triangles = _first_twins(self._given[0])[self._given[1]]
        return self._wound[0], np.flatnonzero((triangles != triangles[:, [1, 2, 0]]).all(axis=1))

    @property
    def is_closed(self) -> bool:
        """Whether it has an inside."""
        return self._wound[2]

    @functools.cached_property
    def cleaned(self) -> tuple[Array, Indices]:
        if self._own_hull:
            return self._given
        used, triangles = self.kept
        return self._given[0][used], triangles

    @functools.cached_property
    def kept(self) -> tuple[Indices, Indices]:
        """The places of its cleaned vertices among those that it was given, and its cleaned triangles."""
        if self._own_hull:
            return np.arange(len(self._given[0])), self._given[1]
        vertices, triangles = self._given[0], self._wound[0]
        corners = vertices[triangles]
        longest = np.linalg.norm(corners - corners[:, [1, 2, 0]], axis=2).max(axis=1, initial=0.0)
        triangles = triangles[np.linalg.norm(doubled_areas(corners), axis=1) > 1e-9 * longest**2]
        if not self.is_closed:
            # A sheet may have each face twice, to be seen from both sides.
            triangles = triangles[_first_twins_of(np.sort(triangles, axis=1)) == np.arange(len(triangles))]
        used, renumbered = np.unique(triangles, return_inverse=True)
        return used, renumbered.reshape(-1, 3)

    @functools.cached_property
    def creases(self) -> Creases:
        return creases_of(*self.cleaned)

    @functools.cached_property
    def area(self) -> float:
        vertices, triangles = self.cleaned
        return float(np.linalg.norm(doubled_areas(vertices[triangles]), axis=1).sum() / 2)

    @property
    def thickness(self) -> float:
        """That of its walls: of a plate with its area and volume."""
        return 2 * self._wound[1] / self.area

    @functools.cached_property
    def extremes(self) -> Array:
        """Its farthest vertex in each of the `DIRECTIONS`."""
        vertices = self.cleaned[0]
        return vertices[(DIRECTIONS @ vertices.T).argmax(axis=1)]

    @functools.cached_property
    def hull(self) -> Hull | None:
        return self._own_hull or (convex_hull(self.cleaned[0]) if len(self.cleaned[1]) else None)

    @functools.cached_property
    def _piece_of(self) -> Indices:
        """For each triangle, the loose piece that it is part of."""
        vertices, triangles = self.cleaned
        return np.unique(piece_labels(len(vertices), triangles)[triangles[:, 0]], return_inverse=True)[1]

    @functools.cached_property
    def is_convex(self) -> bool:
        """Whether its hull can stand for it."""
        vertices, triangles = self.cleaned
        if self._own_hull or not len(triangles):
            return True
        if not self.is_closed:
            centered = vertices - vertices.mean(axis=0)
            normal = np.linalg.eigh(centered.T @ centered)[1][:, 0]
            if np.ptp(centered @ normal) > 1e-4 * np.ptp(vertices, axis=0).max():
                return False
            return self.hull is None or (
                len(self.hull.normals) == 2 and abs(self.area / self.hull.area - 1) < 1e-4
            )
        if self._piece_of.any():
            return False
        # The bottom of a dent is a concave edge. The hull of a few vertices shows most dents, and is found much sooner.
        valleys = vertices[self.creases.valleys].mean(axis=1)
        if not len(valleys):
            return True
        slight = _SLIGHT_DENT * float(np.ptp(vertices, axis=0).max())
        rough = convex_hull(self.extremes)
        if rough and _has_deeper(rough, valleys, slight):
            return False
        hull = self.hull
        return not (hull and _has_deeper(hull, valleys, min(slight, _SLIGHT_THINNING * hull.width)))

    @functools.cached_property
    def parts(self) -> list[Hull] | None:
        """The hulls of its loose pieces, if these are few and all convex."""
        if self.is_convex:
            return [self.hull] if self.hull else []
        (vertices, triangles), count = self.cleaned, int(self._piece_of.max()) + 1
        if not 1 < count <= _MOST_PIECES:
            return None
        pieces = []
        for number in range(count):
            used, own = np.unique(triangles[self._piece_of == number], return_inverse=True)
            own = own.reshape(-1, 3)
            corners = vertices[used][own] - vertices[used[0]]
            is_cavity = self.is_closed and np.linalg.det(corners).sum() < 0
            pieces.append(Surface(vertices[used], own))
            if is_cavity or not pieces[-1].is_convex:
                return None
        return [piece.hull for piece in pieces if piece.hull]

    def hulls_for(self, collision: str) -> list[Hull] | None:
        """The hulls that it collides as, or None for its triangles."""
        if collision == "hull" or not len(self.cleaned[1]):
            return [self.hull] if self.hull else []
        return None if collision in ("triangles", "hollow") else self.parts

    def encloses(self, point: Array) -> bool:
        """Whether a point lies in the solid that it bounds: a ray along z leaves that more often than it enters."""
        low, high = self._shadows
        vertices, triangles = self.cleaned
        # A ray through an edge would count twice, and made things line up.
        point = point + 1e-7 * np.array([0.754877, 0.569840, 0.0]) * (high[:, 0] - low[:, 0]).max()
        is_near = (low[0] <= point[0]) & (point[0] <= high[0]) & (low[1] <= point[1]) & (point[1] <= high[1])
        corners = vertices[triangles[is_near]] - point
        shares = np.cross(corners[:, [1, 2, 0]], corners[:, [2, 0, 1]])[:, :, 2]
        facing = (shares > 0).all(axis=1).astype(int) - (shares < 0).all(axis=1)
        return bool(facing @ ((shares * corners[:, :, 2]).sum(axis=1) * facing > 0) > 0)

    @functools.cached_property
    def _shadows(self) -> tuple[Array, Array]:
        """The least and the most x and y of each triangle, as (2, triangles)."""
        vertices, triangles = self.cleaned
        corners = vertices.T[:2, triangles.T]
        return corners.min(axis=1), corners.max(axis=1)


_IN_USE: weakref.WeakValueDictionary[str, Surface] = weakref.WeakValueDictionary()
# By the id of each living mesh, since comparing meshes is slow.
_OF_MESHES: dict[int, Surface] = {}


@functools.lru_cache(maxsize=64)
def _recent(surface: Surface) -> Surface:
    return surface


def _flipped(rows: NDArray[Any], which: NDArray[np.bool_]) -> NDArray[Any]:
    rows = rows.copy()
    rows[which] = rows[which, ::-1]
    return rows


def _first_twins(vertices: Array) -> Indices:
    """For each vertex, the first at its place."""
    grain = _GRAIN * (np.ptp(vertices, axis=0).max() or 1.0)
    # The odd offset keeps round numbers away from the cells' walls.
    return _first_twins_of(np.floor((vertices - vertices.min(axis=0)) / grain + 0.381966).astype(np.int64))


def _first_twins_of(rows: Indices) -> Indices:
    order = np.lexsort(rows.T)
    is_first = np.r_[True, (rows[order[1:]] != rows[order[:-1]]).any(axis=1)][: len(rows)]
    firsts = np.empty(len(rows), dtype=np.int64)
    firsts[order] = order[is_first][np.cumsum(is_first) - 1]
    return firsts


def _has_deeper(hull: Hull, points: Array, depth: float) -> bool:
    batches = 1 + len(points) // _PROBES_AT_ONCE
    return any(hull.depths(points[first::batches]).max() > depth for first in range(batches))
