"""Shapes as triangles to draw: smooth where they are round, and sharp at their creases."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..spec.checks import Array
from ..spec.shapes import Box, Capsule, Cylinder, Mesh, Plane, Shape, Sphere
from .mesh_mass import doubled_areas, welded
from .outlines import own_triangles
from .texturing import texture_coordinates
from .winding import Indices, piece_labels

_SIDES, _BALL_SIDES = 48, 32
# Faces that meet at more than this are not blended. The add-on's meshes have the same.
_CREASE = math.radians(35)
# As a share of a shape's size: corners that are closer are one.
_GRAIN = 1e-9


@dataclass(frozen=True, eq=False)
class Skin:
    """Triangles that share a point only where they share its normal and its place in the texture.

    Attributes:
        uv: (points, 2), if the shape has a texture.
        sources: for each point, a corner that it came from, among those of the shape's own triangles end to end.
    """

    points: Array
    normals: Array
    uv: Array | None
    triangles: Indices
    sources: Indices


class Skins:
    """Makes each skin once. Boxes, balls and cylinders of all sizes share one, and are scaled."""

    def __init__(self) -> None:
        self._made: dict[Shape, Skin | None] = {}
        self._of_meshes: dict[int, Skin | None] = {}

    def of(self, shape: Shape) -> tuple[Skin | None, tuple[float, ...]]:
        """The skin of any shape but a Plane, and its scale. A mesh with no area has none."""
        if id(shape) in self._of_meshes:
            return self._of_meshes[id(shape)], (1.0,) * 3
        unit, scale = _unit(shape)
        if unit not in self._made:
            self._made[unit] = _skin(unit, own_triangles(unit, _SIDES, _BALL_SIDES))
        if isinstance(shape, Mesh):
            # Instances share their shapes, and a large one takes long to compare.
            self._of_meshes[id(shape)] = self._made[unit]
        return self._made[unit], scale


def patch_of(plane: Plane, center: Array, reach: float) -> Skin:
    """A square of a plane, about a point in its own frame."""
    square = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * reach + center * (1, 1, 0)
    corners = square[[(0, 1, 2), (0, 2, 3)],]
    skin = _skin(plane, corners)
    assert skin
    return skin


def _unit(shape: Shape) -> tuple[Shape, tuple[float, ...]]:
    texture = shape.texture
    if isinstance(shape, Mesh):
        return Mesh(shape.vertices, shape.triangles, uv=shape.uv, texture=texture), (1.0,) * 3
    if isinstance(shape, Box):
        return Box((1, 1, 1), texture=texture), tuple(shape.size)
    if isinstance(shape, Cylinder):
        return Cylinder(1, 1, texture=texture), (shape.radius, shape.radius, shape.length)
    assert isinstance(shape, Sphere | Capsule)
    return Capsule(1, getattr(shape, "length", 0) / shape.radius, texture=texture), (shape.radius,) * 3


def _skin(shape: Shape, corners: Array) -> Skin | None:
    grain = _GRAIN * (np.ptp(corners, axis=(0, 1)).max() or 1.0)
    places = welded(np.round(corners.reshape(-1, 3) / grain)).reshape(-1, 3)
    areas = doubled_areas(corners)
    kept = np.flatnonzero((places != places[:, [1, 2, 0]]).all(axis=1) & (np.linalg.norm(areas, axis=1) > 0))
    if not len(kept):
        return None
    uv = texture_coordinates(shape, corners)[kept].reshape(-1, 2) if shape.texture else None
    corners, areas = corners[kept], areas[kept]
    points, fans = corners.reshape(-1, 3), _smooth_fans(places[kept], areas)
    keys = fans if uv is None else welded(np.c_[fans, np.round(uv, 7)])
    _, firsts, triangles = np.unique(keys, return_index=True, return_inverse=True)
    if isinstance(shape, Capsule):
        normals = points[firsts] - points[firsts].clip(-shape.length / 2, shape.length / 2) * (0, 0, 1)
    else:
        normals = _fan_normals(corners, areas, fans)[fans[firsts]]
    return Skin(
        points[firsts],
        normals / np.linalg.norm(normals, axis=1, keepdims=True),
        None if uv is None else uv[firsts],
        triangles.reshape(-1, 3),
        3 * kept[firsts // 3] + firsts % 3,
    )


def _smooth_fans(places: Indices, areas: Array) -> Indices:
    """A label for each corner. Those about a vertex have the same, as far as no crease parts them."""
    corners = np.arange(places.size)
    following = corners.reshape(-1, 3)[:, [1, 2, 0]].ravel()
    tails, heads = places.ravel(), places.ravel()[following]
    edges, backs = tails * places.size + heads, heads * places.size + tails
    order = np.argsort(edges)
    twins = order[np.searchsorted(edges, backs, sorter=order).clip(max=len(order) - 1)]
    normals = areas / np.linalg.norm(areas, axis=1, keepdims=True)
    is_smooth = (edges[twins] == backs) & (
        np.einsum("ij,ij->i", normals[corners // 3], normals[twins // 3]) > math.cos(_CREASE)
    )
    return piece_labels(places.size, np.c_[corners, following[twins]][is_smooth])


def _fan_normals(corners: Array, areas: Array, fans: Indices) -> Array:
    """By label. Large faces count for more, which keeps the flats of a machined part flat."""
    edges = corners[:, [1, 2, 0]] - corners
    sizes = np.linalg.norm(areas, axis=1, keepdims=True)
    angles = np.arctan2(sizes, -np.einsum("tij,tij->ti", edges, edges[:, [2, 0, 1]]))
    sums = np.stack(
        [np.bincount(fans, (angles * axis[:, None]).ravel(), len(fans)) for axis in areas.T], axis=1
    )
    # Around the tip of a flat sliver they can cancel.
    return np.where(np.linalg.norm(sums, axis=1, keepdims=True) > 0, sums, areas.repeat(3, axis=0))
