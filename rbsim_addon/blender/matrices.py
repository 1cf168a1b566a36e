"""Transforms that may be scaled, mirrored or sheared, in double precision, which mathutils lacks."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rbsim.rotations import Rotation

from .units import Array

# Single-precision matrices agree to about this, relative to their size.
ROUND_OFF = 2e-5
_IDENTITY = np.eye(4)


def transform(linear: ArrayLike, position: ArrayLike) -> Array:
    matrix = _IDENTITY.copy()
    matrix[:3, :3], matrix[:3, 3] = linear, position
    return matrix


def array_of(matrix: Any) -> Array:
    """One of Blender's matrices. NumPy by itself would take three times as long."""
    return np.array([row[:] for row in matrix])


def is_identity(matrix: Array) -> bool:
    return bool(matrix.tolist() == _IDENTITY[: len(matrix), : len(matrix)].tolist())


# The next three convert one rotation. `Rotation` is made for batches, and would take twenty times as long.
def quaternion_of(rotation: Array) -> Array:
    """The one that turns by half a turn or less."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotation.tolist()
    # The rows of 4 q q'. The largest gives q without cancellation.
    rows = (
        (1 + xx + yy + zz, zy - yz, xz - zx, yx - xy),
        (zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx),
        (xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy),
        (yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz),
    )
    row = rows[max(range(4), key=lambda place: rows[place][place])]
    return np.divide(row, math.hypot(*row) * (-1 if row[0] < 0 else 1), dtype=float)


def of_quaternion(w: float, x: float, y: float, z: float) -> Array:
    """The rotation of a quaternion of any length above zero."""
    rows = [
        [w * w + x * x - y * y - z * z, 2 * (x * y - w * z), 2 * (x * z + w * y)],
        [2 * (x * y + w * z), w * w - x * x + y * y - z * z, 2 * (y * z - w * x)],
        [2 * (x * z - w * y), 2 * (y * z + w * x), w * w - x * x - y * y + z * z],
    ]
    return np.divide(rows, w * w + x * x + y * y + z * z, dtype=float)


def of_turns(turns: Iterable[tuple[int, float]]) -> Array:
    """The rotation of turns about the world's axes, one after another. Each is an axis's index and an angle."""
    rows = _IDENTITY[:3, :3].tolist()
    for axis, angle in turns:
        cosine, sine, first, second = math.cos(angle), math.sin(angle), (axis + 1) % 3, (axis + 2) % 3
        pairs = list(zip(rows[first], rows[second], strict=True))
        rows[first] = [cosine * a - sine * b for a, b in pairs]
        rows[second] = [sine * a + cosine * b for a, b in pairs]
    return np.array(rows)


def unbroken(quaternions: Array) -> Array:
    """The same turns, each with the sign that is nearer to the one before."""
    flips = np.einsum("ij,ij->i", quaternions[1:], quaternions[:-1]) < 0
    if not flips.any():
        return quaternions.copy(order="K")
    return np.asarray(quaternions * np.cumprod(np.r_[1.0, np.where(flips, -1.0, 1.0)])[:, None])


def is_flat(linear: Array) -> bool:
    return not abs(np.linalg.det(linear)) > 1e-9 * np.linalg.norm(linear, axis=0).prod()


def nearest_rotation(linear: Array) -> Array:
    """Of one matrix that is no mirror, or of each in a stack."""
    left, _, right = np.linalg.svd(linear)
    return np.asarray(left @ right)


def split(linear: Array, expected: Array) -> tuple[Array, Array, bool]:
    """A rotation and a signed scale whose product is nearest to `linear`, and whether shear was left over.

    A mirror can be put on any axis, so the signs are those that bring the rotation nearest to `expected`.
    """
    lengths = np.linalg.norm(linear, axis=0)
    columns = linear / lengths
    agreement = (columns * expected).sum(axis=0)
    signs = np.where(agreement < 0, -1.0, 1.0)
    if np.linalg.det(columns * signs) < 0:
        signs[np.abs(agreement).argmin()] *= -1
    left, stretch, right = np.linalg.svd(columns * signs)
    return left @ right, lengths * signs, bool(np.ptp(stretch) > ROUND_OFF)


def even_scale(linear: Array) -> float | None:
    """The factor by which it scales every direction alike, negative for a mirror; None if there is none."""
    if is_identity(linear):
        return 1.0
    stretch = np.linalg.svd(linear, compute_uv=False)
    return float(np.cbrt(np.linalg.det(linear))) if np.ptp(stretch) <= ROUND_OFF * stretch[0] else None


def along_y(linear: Array) -> Array:
    """For each in a stack, the rotation with the same Y axis whose other two are nearest, as suits a bone."""

    def unit(vectors: Array) -> Array:
        return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-300))

    # What is scaled to nothing still needs axes.
    linear = linear + 1e-15 * np.eye(3)
    y = unit(linear[..., 1])
    x = unit(unit(np.cross(y, linear[..., 2])) + unit(np.cross(y, np.cross(linear[..., 0], y))))
    return np.stack([x, y, np.cross(x, y)], axis=-1)


def stack_of(linear: Array, positions: Array) -> Array:
    found = np.tile(_IDENTITY, (len(positions), 1, 1))
    found[:, :3, :3], found[:, :3, 3] = linear, positions
    return found


def of_rows(rows: Array, unit: float = 1.0) -> Array:
    """The rigid matrices of rows of a position and a quaternion, with lengths in that unit."""
    return stack_of(Rotation(rows[:, 3:]).as_matrix(), rows[:, :3] / unit)


def rows_of_rigid(stack: Array, unit: float = 1.0) -> Array:
    """The opposite of `of_rows`."""
    return np.hstack([stack[:, :3, 3] * unit, Rotation.from_matrix(stack[:, :3, :3]).as_quaternion()])
