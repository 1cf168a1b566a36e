"""Rotations in every usual form, and their rates. Radians; quaternions are w, x, y, z, body to world.

Every array may have leading batch axes, which broadcast as in numpy.
"""

from ._rates import (
    angular_velocity_from_euler,
    angular_velocity_from_matrix,
    angular_velocity_from_quaternion,
    angular_velocity_from_rotation_vector,
    angular_velocity_from_samples,
    euler_rates,
    matrix_rate,
    quaternion_rate,
    rotation_vector_rate,
)
from ._rotation import Rotation

__all__ = [
    "Rotation",
    "angular_velocity_from_euler",
    "angular_velocity_from_matrix",
    "angular_velocity_from_quaternion",
    "angular_velocity_from_rotation_vector",
    "angular_velocity_from_samples",
    "euler_rates",
    "matrix_rate",
    "quaternion_rate",
    "rotation_vector_rate",
]
