"""Between angular velocity (rad/s) and the rate of each form of rotation.

`frame` says in whose axes the angular velocity is: "world" or "body".
"""

from __future__ import annotations

from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ModelError
from ..spec import checks
from ..spec.checks import Array
from . import quaternions
from ._batches import batch, common_shape, length, non_zero, refuse, rotation_matrices
from ._euler import EulerSequence
from ._rotation import Rotation

Axes: TypeAlias = Literal["world", "body"]

# Nearer to a singularity than this, rounding has taken half the digits of the rates.
SINGULAR = 1e-8


def _in_body(frame: Axes) -> bool:
    return checks.choice("frame", frame, ("world", "body")) == "body"


def _beside(rotations: tuple[int, ...], what: str, given: ArrayLike, *shape: int) -> Array:
    """Check a batch that goes with a batch of rotations, and return it as an array."""
    checked = batch(what, given, *shape)
    common_shape(rotation=rotations, **{what: checked.shape[: -len(shape)]})
    return checked


def _solve(matrix: Array, angular_velocity: ArrayLike) -> Array:
    spin = _beside(matrix.shape[:-2], "angular_velocity", angular_velocity, 3)
    return quaternions.times(np.asarray(np.linalg.inv(matrix)), spin)


def quaternion_rate(quaternion: ArrayLike, angular_velocity: ArrayLike, *, frame: Axes = "world") -> Array:
    """dq/dt, at which the quaternion keeps its length."""
    q = non_zero("quaternion", quaternion, 4)
    half = quaternions.join(np.zeros(1), _beside(q.shape[:-1], "angular_velocity", angular_velocity, 3) / 2)
    return quaternions.multiply(q, half) if _in_body(frame) else quaternions.multiply(half, q)


def angular_velocity_from_quaternion(
    quaternion: ArrayLike, rate: ArrayLike, *, frame: Axes = "world"
) -> Array:
    """The angular velocity from q and dq/dt. A change of length is no turn, so it does not count."""
    q = non_zero("quaternion", quaternion, 4)
    change, inverse = _beside(q.shape[:-1], "rate", rate, 4), quaternions.conjugate(q) / length(q) ** 2
    half = quaternions.multiply(inverse, change) if _in_body(frame) else quaternions.multiply(change, inverse)
    return 2 * half[..., 1:]


def matrix_rate(matrix: ArrayLike, angular_velocity: ArrayLike, *, frame: Axes = "world") -> Array:
    """dR/dt."""
    rotation = rotation_matrices("matrix", matrix)
    cross = quaternions.skew(_beside(rotation.shape[:-2], "angular_velocity", angular_velocity, 3))
    return rotation @ cross if _in_body(frame) else cross @ rotation


def angular_velocity_from_matrix(matrix: ArrayLike, rate: ArrayLike, *, frame: Axes = "world") -> Array:
    """The angular velocity from R and dR/dt. A stretch is no turn, so it does not count."""
    inverse = np.swapaxes(rotation_matrices("matrix", matrix), -1, -2)
    change = _beside(inverse.shape[:-2], "rate", rate, 3, 3)
    cross = inverse @ change if _in_body(frame) else change @ inverse
    return quaternions.axial(cross - np.swapaxes(cross, -1, -2)) / 2


def _vector_jacobian(vector: Array, frame: Axes) -> Array:
    return quaternions.left_jacobian(-vector if _in_body(frame) else vector)


def rotation_vector_rate(vector: ArrayLike, angular_velocity: ArrayLike, *, frame: Axes = "world") -> Array:
    """The rate of axis times angle. There is none at a whole number of turns, other than zero."""
    vectors = batch("vector", vector, 3)
    whole = np.abs(quaternions.half_sine_ratio(length(vectors)[..., 0])) < SINGULAR
    refuse(whole, "vector", "is a whole number of turns, where it has no rate. Take those turns off it.")
    return _solve(_vector_jacobian(vectors, frame), angular_velocity)


def angular_velocity_from_rotation_vector(
    vector: ArrayLike, rate: ArrayLike, *, frame: Axes = "world"
) -> Array:
    """The angular velocity from axis times angle, and its rate."""
    vectors = batch("vector", vector, 3)
    return quaternions.times(_vector_jacobian(vectors, frame), _beside(vectors.shape[:-1], "rate", rate, 3))


def _turning_axes(angles: ArrayLike, sequence: str, intrinsic: bool, frame: Axes) -> Array:
    return EulerSequence.named(sequence, intrinsic).turning_axes(batch("angles", angles, 3), _in_body(frame))


def euler_rates(
    angles: ArrayLike, angular_velocity: ArrayLike, sequence: str, *, intrinsic: bool, frame: Axes = "world"
) -> Array:
    """The rates of the three angles. There are none at gimbal lock, which is refused."""
    axes = _turning_axes(angles, sequence, intrinsic, frame)
    locked = np.abs(np.linalg.det(axes)) < SINGULAR
    fix = "Use another sequence, or quaternion_rate()."
    refuse(locked, "angles", f"are at the gimbal lock of {sequence!r}, where they have no rates. {fix}")
    return _solve(axes, angular_velocity)


def angular_velocity_from_euler(
    angles: ArrayLike, rates: ArrayLike, sequence: str, *, intrinsic: bool, frame: Axes = "world"
) -> Array:
    """The angular velocity from the three angles and their rates. This holds at gimbal lock too."""
    axes = _turning_axes(angles, sequence, intrinsic, frame)
    return quaternions.times(axes, _beside(axes.shape[:-2], "rates", rates, 3))


def angular_velocity_from_samples(time: ArrayLike, rotations: Rotation, *, frame: Axes = "world") -> Array:
    """The angular velocity at each sample of a changing rotation, whose last batch axis follows `time` (seconds).

    The body is taken to turn the short way between samples, so it must turn by less than half a turn.
    A steady spin comes out exact. From three samples on, other motion is right to second order in
    their spacing, which may be uneven.
    """
    if not isinstance(rotations, Rotation):
        raise TypeError("rotations must be a Rotation. For quaternions, pass Rotation(quaternions).")
    times = checks.array("time", time)
    if times.ndim != 1 or len(times) < 2 or rotations.shape[-1:] != times.shape:
        raise ModelError(
            f"Give two or more times and a rotation for each, not shapes {times.shape} and {rotations.shape}."
        )
    refuse(np.diff(times, prepend=-np.inf) <= 0, "time", "is not after the one before. Times must increase.")
    spans = np.diff(times)[:, None]
    before, after = rotations[..., :-1], rotations[..., 1:]
    turns = before.inverse() @ after if _in_body(frame) else after @ before.inverse()
    means = turns.as_rotation_vector() / spans
    if len(times) == 2:
        return np.repeat(means, 2, axis=-2)
    # Each mean holds at the middle of its span: follow the line through the nearest two.
    slopes = 2 * np.diff(means, axis=-2) / (spans[:-1] + spans[1:])
    first = means[..., :1, :] - slopes[..., :1, :] * spans[0] / 2
    rest = means + np.concatenate([slopes, slopes[..., -1:, :]], axis=-2) * spans / 2
    return np.concatenate([first, rest], axis=-2)
