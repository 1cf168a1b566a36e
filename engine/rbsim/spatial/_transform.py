"""Rigid transforms, and the maps between them and motion vectors."""

from __future__ import annotations

from typing import overload

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ModelError
from ..rotations import Rotation
from ..rotations.quaternions import left_jacobian, skew
from ..spec.checks import IDENTITY, ORIGIN, Array
from ._arguments import require, shaped, symmetric_part
from ._inertia import ArticulatedInertia, RigidInertia
from ._vectors import ForceVector, MotionVector


class Transform:
    """The pose of an inner frame in an outer one. `transform @ x` takes x from the inner to the outer.

    `orientation` is a Rotation or a quaternion (w, x, y, z).
    """

    __slots__ = ("_orientation", "_position")
    __array_ufunc__ = None

    def __init__(self, position: ArrayLike = ORIGIN, orientation: Rotation | ArrayLike = IDENTITY) -> None:
        self._position = shaped("position", position, 3)
        if not isinstance(orientation, Rotation):
            orientation = Rotation(shaped("orientation (w, x, y, z)", orientation, 4))
        if orientation.shape:
            raise ModelError(f"orientation must be one rotation, not a batch of shape {orientation.shape}.")
        self._orientation = orientation

    @classmethod
    def from_matrix(cls, matrix: ArrayLike) -> Transform:
        """The transform of a 4x4 matrix that multiplies column vectors. A scale, shear or mirror is refused."""
        checked = shaped("matrix", matrix, 4, 4)
        if np.abs(checked[3] - (0, 0, 0, 1)).max() > 1e-6:
            raise ModelError(f"matrix must end with the row 0 0 0 1, not {checked[3]}. Is it transposed?")
        return cls(checked[:3, 3], Rotation.from_matrix(checked[:3, :3]))

    def as_matrix(self) -> Array:
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = self.orientation.as_matrix(), self.position
        return matrix

    @property
    def position(self) -> Array:
        return self._position

    @property
    def orientation(self) -> Rotation:
        return self._orientation

    def inverse(self) -> Transform:
        back = self.orientation.inverse()
        return Transform(-back.apply(self.position), back)

    def apply(self, point: ArrayLike) -> Array:
        """Where points (..., 3) of the inner frame lie in the outer one."""
        return self.orientation.apply(point) + self.position

    @overload
    def __matmul__(self, inner: Transform) -> Transform: ...
    @overload
    def __matmul__(self, inner: MotionVector) -> MotionVector: ...
    @overload
    def __matmul__(self, inner: ForceVector) -> ForceVector: ...
    @overload
    def __matmul__(self, inner: RigidInertia) -> RigidInertia: ...
    @overload
    def __matmul__(self, inner: ArticulatedInertia) -> ArticulatedInertia: ...
    def __matmul__(self, inner: object) -> object:
        rotation = self.orientation.as_matrix()
        match inner:
            case Transform():
                return Transform(self.apply(inner.position), self.orientation @ inner.orientation)
            case MotionVector():
                angular = rotation @ inner.angular
                return MotionVector(angular, rotation @ inner.linear + np.cross(self.position, angular))
            case ForceVector():
                linear = rotation @ inner.linear
                return ForceVector(rotation @ inner.angular + np.cross(self.position, linear), linear)
            case RigidInertia():
                turned = rotation @ inner.inertia @ rotation.T
                return RigidInertia(inner.mass, self.apply(inner.center_of_mass), turned)
            case ArticulatedInertia():
                inward = adjoint(self.inverse())
                return ArticulatedInertia(symmetric_part(inward.T @ inner.as_matrix() @ inward))
        raise TypeError(
            f"@ takes a Transform, a spatial vector or an inertia, not a {type(inner).__name__}. "
            "To move a point, use apply()."
        )

    def __repr__(self) -> str:
        quaternion = self.orientation.as_quaternion().tolist()
        return f"Transform(position={self.position.tolist()}, orientation={quaternion})"


def exp(motion: MotionVector) -> Transform:
    """Where a frame ends up after one second of this screw motion."""
    require("motion", motion, MotionVector)
    position = left_jacobian(motion.angular) @ motion.linear
    return Transform(position, Rotation.from_rotation_vector(motion.angular))


def log(transform: Transform) -> MotionVector:
    """The screw motion of half a turn or less whose `exp` is this transform."""
    require("transform", transform, Transform)
    angular = transform.orientation.as_rotation_vector()
    return MotionVector(angular, np.linalg.solve(left_jacobian(angular), transform.position))


def adjoint(of: Transform | MotionVector) -> Array:
    """The 6x6 matrix of `of @ m` for a Transform (Ad), or of `cross_motion(of, m)` for a motion (ad)."""
    require("The argument", of, Transform, MotionVector)
    if isinstance(of, Transform):
        diagonal = of.orientation.as_matrix()
        below = skew(of.position) @ diagonal
    else:
        diagonal, below = skew(of.angular), skew(of.linear)
    return np.block([[diagonal, np.zeros((3, 3))], [below, diagonal]])
