"""Motion and force vectors, and their cross products."""

from __future__ import annotations

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ..spec import checks
from ..spec.checks import ORIGIN, Array
from ._arguments import require, shaped


class _SpatialVector:
    __slots__ = ("_vector",)
    # Otherwise a numpy number times one of these would be an array of objects.
    __array_ufunc__ = None

    def __init__(self, angular: ArrayLike = ORIGIN, linear: ArrayLike = ORIGIN) -> None:
        self._vector = np.concatenate([shaped("angular", angular, 3), shaped("linear", linear, 3)])
        self._vector.flags.writeable = False

    @classmethod
    def from_array(cls, array: ArrayLike) -> Self:
        """Make one from six numbers, the angular three first."""
        checked = shaped("array", array, 6)
        return cls(checked[:3], checked[3:])

    def as_array(self) -> Array:
        return self._vector.copy()

    @property
    def angular(self) -> Array:
        return self._vector[:3]

    @property
    def linear(self) -> Array:
        return self._vector[3:]

    def __add__(self, other: Self) -> Self:
        require("The other term", other, type(self))
        return self.from_array(self._vector + other._vector)

    def __sub__(self, other: Self) -> Self:
        require("The other term", other, type(self))
        return self + -other

    def __neg__(self) -> Self:
        return self.from_array(-self._vector)

    def __mul__(self, factor: float) -> Self:
        return self.from_array(self._vector * checks.number("The factor", factor))

    def __rmul__(self, factor: float) -> Self:
        return self * factor

    def __truediv__(self, divisor: float) -> Self:
        return self * (1 / checks.number("The divisor", divisor))

    def __repr__(self) -> str:
        return f"{type(self).__name__}(angular={self.angular.tolist()}, linear={self.linear.tolist()})"


class MotionVector(_SpatialVector):
    """A twist: angular velocity (rad/s), and the velocity (m/s) of the body's point at the frame's origin.

    Also an acceleration, a joint's axis or a small displacement.
    """

    __slots__ = ()

    def dot(self, force: ForceVector) -> float:
        """The power (W) of a force on this motion."""
        require("force", force, ForceVector)
        return float(self._vector @ force._vector)


class ForceVector(_SpatialVector):
    """A wrench: torque (N m) about the frame's origin, and force (N). Also a momentum or an impulse."""

    __slots__ = ()

    def dot(self, motion: MotionVector) -> float:
        """The power (W) of this force on a motion."""
        require("motion", motion, MotionVector)
        return motion.dot(self)


def cross_motion(velocity: MotionVector, motion: MotionVector) -> MotionVector:
    """v x m: how fast a motion vector changes when it is carried along at `velocity`."""
    require("velocity", velocity, MotionVector)
    require("motion", motion, MotionVector)
    return MotionVector(
        np.cross(velocity.angular, motion.angular),
        np.cross(velocity.angular, motion.linear) + np.cross(velocity.linear, motion.angular),
    )


def cross_force(velocity: MotionVector, force: ForceVector) -> ForceVector:
    """v x* f: how fast a force vector changes when it is carried along at `velocity`."""
    require("velocity", velocity, MotionVector)
    require("force", force, ForceVector)
    return ForceVector(
        np.cross(velocity.angular, force.angular) + np.cross(velocity.linear, force.linear),
        np.cross(velocity.angular, force.linear),
    )
