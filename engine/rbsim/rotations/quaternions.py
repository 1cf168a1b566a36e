"""Arithmetic on checked arrays of quaternions, with the four parts along the last axis."""

from __future__ import annotations

import numpy as np

from ..spec.checks import Array
from ._batches import length


def join(scalar: Array, vector: Array) -> Array:
    joined = np.empty((*np.broadcast_shapes(scalar.shape, vector.shape)[:-1], 4))
    joined[..., :1], joined[..., 1:] = scalar, vector
    return joined


def _product(left: Array, right: Array) -> Array:
    a, u, b, v = left[..., :1], left[..., 1:], right[..., :1], right[..., 1:]
    return join(a * b - np.sum(u * v, axis=-1, keepdims=True), a * v + b * u + np.cross(u, v))


# These maps are linear, or linear in pairs of parts. As one product with a table they cost a tenth as much.
_UNITS, _SIGNS = np.eye(4), np.array([1.0, -1, -1, -1])
_FIRST_OF_PAIR, _SECOND_OF_PAIR = np.repeat(_UNITS, 4, axis=1), np.tile(_UNITS, 4)
_PRODUCTS = _product(_UNITS[:, None], _UNITS).reshape(16, 4)
_SKEWS = np.cross(np.eye(3), np.eye(3)[:, None]).reshape(3, 9)
_MATRICES = np.stack(
    [_product(_product(_UNITS[:, None], axis), _UNITS * _SIGNS)[..., 1:] for axis in _UNITS[1:]], axis=-1
).reshape(16, 9)
_OUTER = (_MATRICES + _MATRICES.reshape(4, 4, 9).swapaxes(0, 1).reshape(16, 9)).T / 2


def _pairs(left: Array, right: Array) -> Array:
    return np.asarray((left @ _FIRST_OF_PAIR) * (right @ _SECOND_OF_PAIR))


def multiply(left: Array, right: Array) -> Array:
    return _pairs(left, right) @ _PRODUCTS


def conjugate(quaternion: Array) -> Array:
    return quaternion * _SIGNS


def skew(vector: Array) -> Array:
    """The matrix that takes b to `vector` x b."""
    return (vector @ _SKEWS).reshape(*vector.shape, 3)


def times(matrix: Array, vector: Array) -> Array:
    return np.einsum("...ij,...j->...i", matrix, vector)


def to_matrix(unit: Array) -> Array:
    return (_pairs(unit, unit) @ _MATRICES).reshape(*unit.shape[:-1], 3, 3)


def from_matrix(matrix: Array) -> Array:
    """The quaternion of a rotation matrix, not yet of unit length.

    The table is 4 q q^T, and its largest row gives q without cancellation.
    """
    batch = matrix.shape[:-2]
    table = (matrix.reshape(-1, 9) @ _OUTER + _UNITS.ravel()).reshape(-1, 4, 4)
    largest = table.reshape(-1, 16)[:, ::5].argmax(axis=1)
    return short_way(table[np.arange(len(table)), largest].reshape(*batch, 4))


def axial(skew_matrix: Array) -> Array:
    """The inverse of `skew`."""
    return skew_matrix[..., [2, 0, 1], [1, 2, 0]]


def short_way(quaternion: Array) -> Array:
    """Of q and -q, which are the same rotation, the one that turns by half a turn or less."""
    return np.where(quaternion[..., :1] < 0, -quaternion, quaternion)


def half_sine_ratio(angle: Array) -> Array:
    """sin(angle / 2) / (angle / 2), which is 1 at zero."""
    return np.sinc(angle / (2 * np.pi))


def from_rotation_vector(vector: Array) -> Array:
    angle = length(vector)
    return join(np.cos(angle / 2), vector * half_sine_ratio(angle) / 2)


def to_rotation_vector(unit: Array) -> Array:
    short = short_way(unit)
    angle = 2 * np.arctan2(length(short[..., 1:]), short[..., :1])
    return np.asarray(2 * short[..., 1:] / half_sine_ratio(angle))


def left_jacobian(vector: Array) -> Array:
    """Takes a rotation vector's rate to the angular velocity in world axes. Its transpose gives body axes."""
    angle = length(vector)[..., None]
    # The quotient's rounding grows as 1 / angle^2, and is then multiplied by angle^2: only 0 / 0 matters.
    safe = np.maximum(angle, 1e-4)
    cross = skew(vector)
    bend = (safe - np.sin(safe)) / safe**3
    return np.asarray(np.eye(3) + half_sine_ratio(angle) ** 2 / 2 * cross + bend * (cross @ cross))
