"""Spatial (six-dimensional) vector algebra, after Featherstone. SI units; the angular part comes first."""

from ._inertia import ArticulatedInertia, RigidInertia
from ._transform import Transform, adjoint, exp, log
from ._vectors import ForceVector, MotionVector, cross_force, cross_motion

__all__ = [
    "ArticulatedInertia",
    "ForceVector",
    "MotionVector",
    "RigidInertia",
    "Transform",
    "adjoint",
    "cross_force",
    "cross_motion",
    "exp",
    "log",
]
