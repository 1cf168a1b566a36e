"""Transforms that may be scaled, mirrored or sheared, in double precision, which mathutils lacks."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from rbsim.rotations import Rotation

from .units import Array

# Single-precision matrices agree to about this, relative to their size.
ROUND_OFF = 2e-5


def transform(linear: ArrayLike, position: ArrayLike) -> Array:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = linear, position
    return matrix


def quaternion_of(rotation: Array) -> Array:
    return Rotation.from_matrix(rotation).as_quaternion()


def unbroken(quaternions: Array) -> Array:
    """The same turns, each with the sign that is nearer to the one before."""
    flips = np.where(np.einsum("ij,ij->i", quaternions[1:], quaternions[:-1]) < 0, -1.0, 1.0)
    return np.asarray(quaternions * np.cumprod(np.concatenate([[1.0], flips]))[:, None])


def is_flat(linear: Array) -> bool:
    return not abs(np.linalg.det(linear)) > 1e-9 * np.linalg.norm(linear, axis=0).prod()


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
    stretch = np.linalg.svd(linear, compute_uv=False)
    return float(np.cbrt(np.linalg.det(linear))) if np.ptp(stretch) <= ROUND_OFF * stretch[0] else None
