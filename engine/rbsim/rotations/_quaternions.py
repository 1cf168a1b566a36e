"""Arithmetic on checked arrays of quaternions, with the four parts along the last axis."""

from __future__ import annotations

import numpy as np

from ..spec.checks import Array
from ._batches import length


def join(scalar: Array, vector: Array) -> Array:
    joined = np.empty((*np.broadcast_shapes(scalar.shape, vector.shape)[:-1], 4))
    joined[..., :1], joined[..., 1:] = scalar, vector
    return joined


def multiply(left: Array, right: Array) -> Array:
    a, u, b, v = left[..., :1], left[..., 1:], right[..., :1], right[..., 1:]
    return join(a * b - np.sum(u * v, axis=-1, keepdims=True), a * v + b * u + np.cross(u, v))


def conjugate(quaternion: Array) -> Array:
    return join(quaternion[..., :1], -quaternion[..., 1:])


def skew(vector: Array) -> Array:
    """The matrix that takes b to `vector` x b."""
    return np.asarray(np.cross(np.eye(3), vector[..., None, :]))


def times(matrix: Array, vector: Array) -> Array:
    return (matrix @ vector[..., None])[..., 0]


def to_matrix(unit: Array) -> Array:
    cross = skew(unit[..., 1:])
    return np.eye(3) + 2 * (unit[..., :1, None] * cross + cross @ cross)


def from_matrix(matrix: Array) -> Array:
    """Not yet of unit length. The table is 4 q q^T, and its largest row gives q without cancellation."""
    trace = np.trace(matrix, axis1=-2, axis2=-1)
    transpose = np.swapaxes(matrix, -1, -2)
    table = np.empty((*matrix.shape[:-2], 4, 4))
    table[..., 0, 0] = 1 + trace
    table[..., 0, 1:] = table[..., 1:, 0] = axial(matrix - transpose)
    table[..., 1:, 1:] = matrix + transpose + np.multiply.outer(1 - trace, np.eye(3))
    largest = np.argmax(np.diagonal(table, axis1=-2, axis2=-1), axis=-1)
    row = np.take_along_axis(table, largest[..., None, None], axis=-2)[..., 0, :]
    return short_way(row)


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
