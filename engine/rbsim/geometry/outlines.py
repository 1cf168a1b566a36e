"""Shapes as coarse triangles, for what the air sees of them."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable

import numpy as np

from ..spec.checks import Array
from ..spec.shapes import Box, Capsule, Cylinder, Mesh, Plane, Shape, Sphere
from .frames import frame_of
from .mesh_mass import doubled_areas

_SIDES = 24


def _lathed(profile: Iterable[tuple[float, float]], sides: int, phase: float = 0.0) -> Array:
    """A line of (radius, z), turned about z."""
    angles = phase + np.arange(sides + 1) * math.tau / sides
    rings = [np.c_[radius * np.cos(angles), radius * np.sin(angles), z + 0 * angles] for radius, z in profile]
    return np.concatenate(
        [
            np.stack(corners, axis=1)
            for low, high in itertools.pairwise(rings)
            for corners in ((low[:-1], low[1:], high[1:]), (low[:-1], high[1:], high[:-1]))
        ]
    )


def own_triangles(shape: Shape, sides: int, ball_sides: int = _SIDES) -> Array:
    """(triangles, 3, 3) in its own frame. A cylinder gets so many `sides`, and a sphere or a capsule `ball_sides`."""
    if isinstance(shape, Mesh):
        return np.asarray(shape.vertices, dtype=float)[np.asarray(shape.triangles)]
    if isinstance(shape, Box):
        return _lathed([(0, -0.5), (0.5**0.5, -0.5), (0.5**0.5, 0.5), (0, 0.5)], 4, math.pi / 4) * shape.size
    assert isinstance(shape, Sphere | Cylinder | Capsule)
    radius, half = shape.radius, getattr(shape, "length", 0.0) / 2
    if isinstance(shape, Cylinder):
        return _lathed([(0, -half), (radius, -half), (radius, half), (0, half)], sides)
    latitudes = np.arange(ball_sides // 4 + 1) * math.pi / (ball_sides // 2)
    cap = [(radius * math.cos(angle), half + radius * math.sin(angle)) for angle in latitudes]
    return _lathed([*((across, -z) for across, z in reversed(cap)), *cap], ball_sides)


def triangles_of(shapes: Iterable[Shape], sides: int = _SIDES) -> Array:
    """(triangles, 3, 3): the corners of all but planes and decorations, in the frame of their body.

    A cylinder gets so many sides.
    """
    found = [np.zeros((0, 3, 3))]
    for shape in shapes:
        if not (shape.decorative or isinstance(shape, Plane)):
            found.append(frame_of(shape).points(own_triangles(shape, sides)))
    return np.concatenate(found)


def silhouette_areas(shapes: Iterable[Shape]) -> Array:
    """The area that they show along x, y and z. What hides behind something else counts too."""
    return np.asarray(np.abs(doubled_areas(triangles_of(shapes))).sum(axis=0) / 4)
