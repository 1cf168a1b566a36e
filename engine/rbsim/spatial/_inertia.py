"""Rigid and articulated inertia: each takes a velocity to a momentum, or an acceleration to a force."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import overload

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ModelError
from ..geometry.frames import parallel_axis
from ..rotations.quaternions import skew
from ..spec import checks
from ..spec.checks import ORIGIN, Array
from ._arguments import require, shaped, symmetric, symmetric_part
from ._vectors import ForceVector, MotionVector


def _solve(matrix: Array, known: Array, problem: str) -> Array:
    """Solve a linear system. Refuses a matrix that is not positive definite, judged apart from its units."""
    diagonal = np.diag(matrix)
    if diagonal.min() > 0:
        scale = np.sqrt(diagonal)
        if np.linalg.eigvalsh(matrix / np.outer(scale, scale))[0] > 1e-14:
            return np.asarray(np.linalg.solve(matrix, known))
    raise ModelError(problem)


class _Inertia(ABC):
    __slots__ = ()
    __array_ufunc__ = None

    @abstractmethod
    def as_matrix(self) -> Array:
        """The symmetric 6x6 matrix, about the frame's origin."""

    def __matmul__(self, motion: MotionVector) -> ForceVector:
        require("What an inertia multiplies", motion, MotionVector)
        return ForceVector.from_array(self.as_matrix() @ motion.as_array())

    def solve(self, force: ForceVector) -> MotionVector:
        """The motion m for which `self @ m` is `force`."""
        require("force", force, ForceVector)
        problem = "This inertia has no inverse: some motion meets no mass. Give it mass and three moments."
        return MotionVector.from_array(_solve(self.as_matrix(), force.as_array(), problem))


class RigidInertia(_Inertia):
    """Mass (kg), its centre (m), and the inertia about that centre (kg m^2): three moments, or 3x3."""

    __slots__ = ("_center_of_mass", "_inertia", "_mass")

    def __init__(self, mass: float, center_of_mass: ArrayLike = ORIGIN, inertia: ArrayLike = ORIGIN) -> None:
        self._mass = checks.non_negative("mass", mass)
        self._center_of_mass = shaped("center_of_mass", center_of_mass, 3)
        tensor = checks.array("inertia", inertia)
        self._inertia = symmetric("inertia", np.diag(tensor) if tensor.shape == (3,) else tensor, 3)

    @property
    def mass(self) -> float:
        return self._mass

    @property
    def center_of_mass(self) -> Array:
        return self._center_of_mass

    @property
    def inertia(self) -> Array:
        return self._inertia

    def as_matrix(self) -> Array:
        moment = skew(self.mass * self.center_of_mass)
        about_origin = self._about(np.zeros(3))
        return np.block([[about_origin, moment], [moment.T, self.mass * np.eye(3)]])

    def _about(self, point: Array) -> Array:
        return self.inertia + self.mass * parallel_axis(self.center_of_mass - point)

    @overload
    def __add__(self, other: RigidInertia) -> RigidInertia: ...
    @overload
    def __add__(self, other: ArticulatedInertia) -> ArticulatedInertia: ...
    def __add__(self, other: RigidInertia | ArticulatedInertia) -> RigidInertia | ArticulatedInertia:
        """The two welded together."""
        if not isinstance(other, RigidInertia):
            return ArticulatedInertia(self) + other
        mass = self.mass + other.mass
        share = other.mass / mass if mass else 0.5
        center = self.center_of_mass + share * (other.center_of_mass - self.center_of_mass)
        return RigidInertia(mass, center, self._about(center) + other._about(center))

    def __repr__(self) -> str:
        return f"RigidInertia({self.mass}, {self.center_of_mass.tolist()}, {self.inertia.tolist()})"


class ArticulatedInertia(_Inertia):
    """The inertia felt at a body that has others jointed to it. From a symmetric 6x6, or a rigid inertia."""

    __slots__ = ("_matrix",)

    def __init__(self, matrix: ArrayLike | RigidInertia) -> None:
        self._matrix = symmetric("matrix", matrix.as_matrix() if isinstance(matrix, _Inertia) else matrix, 6)

    def as_matrix(self) -> Array:
        return self._matrix.copy()

    def through_joint(self, *axes: MotionVector) -> ArticulatedInertia:
        """What is felt across a joint that moves freely along `axes`: I - I S (S^T I S)^-1 S^T I."""
        if not axes:
            return self
        for axis in axes:
            require("Each axis", axis, MotionVector)
        freedoms = np.array([axis.as_array() for axis in axes])
        momenta = freedoms @ self._matrix
        problem = "The joint's axes must be independent, and each must move some mass."
        yielded = momenta.T @ _solve(momenta @ freedoms.T, momenta, problem)
        return ArticulatedInertia(self._matrix - symmetric_part(yielded))

    def __add__(self, other: RigidInertia | ArticulatedInertia) -> ArticulatedInertia:
        require("The other term", other, RigidInertia, ArticulatedInertia)
        return ArticulatedInertia(self._matrix + other.as_matrix())

    def __repr__(self) -> str:
        return f"ArticulatedInertia({self._matrix.tolist()})"
