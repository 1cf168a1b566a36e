"""An object's own transform, as a value that can be read, kept and written back."""

from __future__ import annotations

from dataclasses import dataclass

import bpy
import numpy as np

from rbsim.rotations import Rotation

from . import matrices
from .units import Array, typed_vector

SCALE_PATHS = ("scale", "delta_scale")
BONE_PATHS = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle")
POSE_PATHS = (*BONE_PATHS, "delta_location", "delta_rotation_euler", "delta_rotation_quaternion")
PATHS = POSE_PATHS + SCALE_PATHS


@dataclass(frozen=True)
class Channels:
    rotation_mode: str
    values: dict[str, tuple[float, ...]]
    parent_inverse: Array

    @classmethod
    def shown(cls, obj: bpy.types.Object) -> Channels:
        values = {path: tuple(getattr(obj, path)) for path in PATHS}
        return cls(obj.rotation_mode, values, np.array(obj.matrix_parent_inverse, dtype=float))

    @classmethod
    def unbaked(cls, obj: bpy.types.Object) -> Channels:
        """The object's channels without its bake: from the backup, as far as the bake replaced them."""
        shown, backup = cls.shown(obj), obj.rbsim.backup
        if not backup.is_baked:
            return shown
        kept = {path: tuple(getattr(backup, path)) for path in (PATHS if backup.holds_scale else POSE_PATHS)}
        inverse = np.reshape(backup.parent_inverse, (4, 4))
        return cls(
            backup.rotation_mode,
            shown.values | kept,
            inverse if backup.holds_parent_inverse else shown.parent_inverse,
        )

    def write(self, target: bpy.types.Object | bpy.types.PropertyGroup) -> None:
        """Set the channels of an object or its backup, all but the parent inverse."""
        # Setting the mode converts the rotation, so it goes first.
        target.rotation_mode = self.rotation_mode
        for path, value in self.values.items():
            setattr(target, path, value)

    def vector(self, path: str) -> Array:
        return typed_vector(self.values[path])

    @property
    def rotation(self) -> Array:
        mode = self.rotation_mode
        if mode == "AXIS_ANGLE":
            angle, *axis = self.vector("rotation_axis_angle")
            return Rotation.from_axis_angle(axis, angle).as_matrix() if any(axis) else np.eye(3)
        path = "rotation_quaternion" if mode == "QUATERNION" else "rotation_euler"
        return _turn(self.vector(f"delta_{path}"), mode) @ _turn(self.vector(path), mode)

    @property
    def scale(self) -> Array:
        return self.vector("scale") * self.vector("delta_scale")

    @property
    def basis(self) -> Array:
        position = self.vector("location") + self.vector("delta_location")
        return matrices.transform(self.rotation * self.scale, position)


def _turn(values: Array, mode: str) -> Array:
    if mode == "QUATERNION":
        # Blender reads a quaternion of zeros as half a turn about X.
        return Rotation(values if values.any() else (0, 1, 0, 0)).as_matrix()
    if not values.any():
        return np.eye(3)
    return Rotation.from_euler(values[euler_places(mode)], mode, intrinsic=False).as_matrix()


def euler_places(order: str) -> list[int]:
    """The index of each axis of a rotation order among Blender's Euler angles.

    Blender keeps them as X, Y and Z, whatever the order in which it applies them.
    """
    return ["XYZ".index(axis) for axis in order]
