"""How a texture lies on a shape."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from ..spec.checks import Array
from ..spec.shapes import Capsule, Cylinder, Mesh, Plane, Shape, Sphere

# For a face that looks along x, y or z: the axes that run across and up its image.
_ACROSS_AND_UP = np.array([(1, 2), (0, 2), (0, 1)])


def texture_coordinates(shape: Shape, corners: ArrayLike) -> Array:
    """(faces, n, 2): where the corners of the faces that draw a shape lie in its texture.

    A Mesh with `uv` has those. The image goes round a sphere, a capsule and a cylinder, and onto each side of
    all else. Beyond 0 to 1 it repeats.

    Args:
        corners: (faces, n, 3), in the shape's own frame. The faces must cover the whole shape.
    """
    if isinstance(shape, Mesh) and shape.uv is not None:
        return np.asarray(shape.uv)
    points = np.asarray(corners, dtype=float)
    if isinstance(shape, Plane):
        uv = points[..., :2]
    elif isinstance(shape, Sphere | Capsule | Cylinder):
        uv = _wrapped(shape, points)
    else:
        uv = _on_each_side(points)
    return np.asarray(uv * (shape.texture.repeat if shape.texture else 1.0))


def _on_each_side(points: Array) -> Array:
    normals = np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0])
    sides = np.abs(normals).argmax(axis=1)
    low, size = points.min(axis=(0, 1)), np.ptp(points, axis=(0, 1))
    uv = np.take_along_axis((points - low) / np.where(size, size, 1), _ACROSS_AND_UP[sides, None], axis=2)
    is_mirrored = (normals[np.arange(len(sides)), sides] < 0) != (sides == 1)
    uv[is_mirrored, :, 0] = 1 - uv[is_mirrored, :, 0]
    return uv


def _wrapped(shape: Sphere | Capsule | Cylinder, points: Array) -> Array:
    middles = points.mean(axis=1, keepdims=True)
    turn, middle = (np.arctan2(each[..., 1], each[..., 0]) / math.tau for each in (points, middles))
    # Each face keeps to one side of the seam, and a corner on the axis goes with its face.
    is_off_axis = np.hypot(points[..., 0], points[..., 1]) > 1e-6 * shape.radius
    across = 0.5 + middle + is_off_axis * ((turn - middle + 0.5) % 1 - 0.5)
    length, heights = getattr(shape, "length", 0.0), points[..., 2]
    if isinstance(shape, Cylinder):
        uv = np.stack([across, heights / length + 0.5], axis=-1)
        is_end = np.ptp(heights, axis=1) < 1e-6 * length
        uv[is_end] = points[is_end, :, :2] / (2 * shape.radius) + 0.5
        return uv
    straight = heights.clip(-length / 2, length / 2)
    arcs = straight + shape.radius * np.arcsin(((heights - straight) / shape.radius).clip(-1, 1))
    return np.stack([across, arcs / (length + math.pi * shape.radius) + 0.5], axis=-1)
