"""One type that every form of rotation converts into and out of."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..spec.checks import IDENTITY, Array
from . import quaternions
from ._batches import batch, common_shape, length, non_zero, rotation_matrices
from ._euler import EulerSequence


class Rotation:
    """A rotation, or a batch of them, that takes a vector from a body's axes to the world's.

    `Rotation(quaternion)` takes w, x, y, z of any length above zero, and keeps its sign.
    """

    __slots__ = ("_quaternion",)
    # Otherwise numpy would take `array @ rotation` for a product of arrays.
    __array_ufunc__ = None

    def __init__(self, quaternion: ArrayLike = IDENTITY) -> None:
        checked = non_zero("quaternion", quaternion, 4)
        self._quaternion: Array = checked / length(checked)

    @classmethod
    def _of(cls, quaternion: Array) -> Rotation:
        """The rotation of a quaternion that needs no checks."""
        rotation = cls.__new__(cls)
        rotation._quaternion = quaternion / length(quaternion)
        return rotation

    @classmethod
    def from_matrix(cls, matrix: ArrayLike) -> Rotation:
        """The rotation of matrices (..., 3, 3) whose columns are the body's axes.

        A scale, shear or mirror is refused.
        """
        return cls._of(quaternions.from_matrix(rotation_matrices("matrix", matrix)))

    @classmethod
    def from_axis_angle(cls, axis: ArrayLike, angle: ArrayLike) -> Rotation:
        """A right-handed turn about an axis (..., 3) of any length above zero."""
        axes, angles = non_zero("axis", axis, 3), batch("angle", angle)
        common_shape(axis=axes.shape[:-1], angle=angles.shape)
        return cls(quaternions.from_rotation_vector(axes / length(axes) * angles[..., None]))

    @classmethod
    def from_rotation_vector(cls, vector: ArrayLike) -> Rotation:
        """The rotation of a unit axis times an angle: the exponential map."""
        return cls(quaternions.from_rotation_vector(batch("vector", vector, 3)))

    @classmethod
    def from_euler(cls, angles: ArrayLike, sequence: str, *, intrinsic: bool) -> Rotation:
        """The rotation made of three turns, in the order of `sequence`, such as "zyx" or "zxz".

        Intrinsic turns are about the body's moving axes, extrinsic ones about the world's.
        """
        return cls(EulerSequence.named(sequence, intrinsic).to_quaternion(batch("angles", angles, 3)))

    def as_quaternion(self) -> Array:
        return self._quaternion.copy()

    def as_matrix(self) -> Array:
        return quaternions.to_matrix(self._quaternion)

    def as_axis_angle(self) -> tuple[Array, Array]:
        """The unit axis and the angle, from 0 to pi. With no turn the axis is +z."""
        vector = self.as_rotation_vector()
        angle = length(vector)
        axis = np.where(angle > 0, vector / np.where(angle > 0, angle, 1), (0.0, 0.0, 1.0))
        return axis, np.take(angle, 0, axis=-1)

    def as_rotation_vector(self) -> Array:
        """The unit axis times the angle, from 0 to pi: the logarithm."""
        return quaternions.to_rotation_vector(self._quaternion)

    def as_euler(self, sequence: str, *, intrinsic: bool) -> Array:
        """Angles in the order of `sequence`. The outer two lie in [-pi, pi].

        The middle one lies in [0, pi] if the outer axes are the same, else in [-pi/2, pi/2]. At either
        end (gimbal lock) the outer turns share an axis: the first angle takes both, and the third is 0.
        """
        return EulerSequence.named(sequence, intrinsic).from_quaternion(self._quaternion)

    def inverse(self) -> Rotation:
        return Rotation._of(quaternions.conjugate(self._quaternion))

    def apply(self, vector: ArrayLike) -> Array:
        """Turn vectors (..., 3)."""
        vectors = batch("vector", vector, 3)
        common_shape(rotation=self.shape, vector=vectors.shape[:-1])
        return quaternions.times(self.as_matrix(), vectors)

    def __matmul__(self, other: Rotation) -> Rotation:
        """`other` first and then this one, as with matrices."""
        if not isinstance(other, Rotation):
            raise TypeError(
                f"@ joins two Rotations, not a {type(other).__name__}. To turn a vector, use apply()."
            )
        common_shape(left=self.shape, right=other.shape)
        return Rotation._of(quaternions.multiply(self._quaternion, other._quaternion))

    @property
    def shape(self) -> tuple[int, ...]:
        """The batch axes: () for a single rotation."""
        return self._quaternion.shape[:-1]

    def __getitem__(self, index: Any) -> Rotation:
        if not self.shape:
            raise TypeError("A single Rotation has no entries. For its parts, use as_quaternion().")
        return Rotation(self._quaternion[(*np.index_exp[index], slice(None))])

    def __repr__(self) -> str:
        return f"Rotation({np.array2string(self._quaternion, separator=', ', prefix='Rotation(')})"
