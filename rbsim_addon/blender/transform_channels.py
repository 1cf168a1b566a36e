"""The transform of an object or a bone, as a value that can be read, kept and written back."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import bpy
import numpy as np

from rbsim.rotations import Rotation

from . import fcurves, matrices
from .owners import Owner
from .units import Array, typed_vector

MODE = "rotation_mode"
SCALE_PATHS = ("scale", "delta_scale")
BONE_PATHS = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle")
DELTA_PATHS = ("delta_location", "delta_rotation_euler", "delta_rotation_quaternion")
POSE_PATHS = BONE_PATHS + DELTA_PATHS
PATHS = POSE_PATHS + SCALE_PATHS
KEYABLE_PATHS = (MODE, *PATHS)
NO_DELTAS = {
    "delta_location": (0.0, 0.0, 0.0),
    "delta_rotation_euler": (0.0, 0.0, 0.0),
    "delta_rotation_quaternion": (1.0, 0.0, 0.0, 0.0),
    "delta_scale": (1.0, 1.0, 1.0),
}
_ROTATION_PATHS = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}

# A path and an index.
Channel = tuple[str, int]


class Placement(NamedTuple):
    """What the channels come to, deltas included. `rotation` is a matrix."""

    location: Array
    rotation: Array
    scale: Array

    def differences(self, other: Placement) -> list[str]:
        """The names of the parts that differ by more than single precision does."""
        return [
            name
            for name, mine, theirs in zip(self._fields, self, other, strict=True)
            if np.abs(mine - theirs).max() > 1e-6 * max(np.abs(mine).max(), np.abs(theirs).max())
        ]


def part_of(path: str) -> str:
    """The part of a Placement that a channel bears on."""
    return path.removeprefix("delta_").partition("_")[0]


@dataclass(frozen=True)
class Channels:
    rotation_mode: str
    values: dict[str, tuple[float, ...]]
    parent_inverse: Array

    @classmethod
    def shown(cls, owner: Owner) -> Channels:
        if isinstance(owner, bpy.types.PoseBone):
            values = {path: getattr(owner, path)[:] for path in (*BONE_PATHS, "scale")}
            return cls(owner.rotation_mode, values | NO_DELTAS, np.eye(4))
        values = {path: getattr(owner, path)[:] for path in PATHS}
        return cls(owner.rotation_mode, values, matrices.array_of(owner.matrix_parent_inverse))

    @classmethod
    def unbaked(cls, owner: Owner) -> Channels:
        """The channels without the bake: from the backup, as far as the bake replaced them."""
        shown, backup = cls.shown(owner), owner.rbsim.backup
        if not backup.is_baked:
            return shown
        paths = BONE_PATHS if isinstance(owner, bpy.types.PoseBone) else POSE_PATHS
        kept = {path: getattr(backup, path)[:] for path in (PATHS if backup.holds_scale else paths)}
        inverse = shown.parent_inverse
        if backup.holds_parent_inverse:
            inverse = np.reshape(backup.parent_inverse[:], (4, 4))
        return cls(backup.rotation_mode, shown.values | kept, inverse)

    def keyed(self, curves: Mapping[Channel, bpy.types.FCurve], frame: float) -> Channels:
        """These channels, with the values that the curves give them at a frame."""
        mode, values = self.rotation_mode, {path: list(value) for path, value in self.values.items()}
        for (path, index), curve in curves.items():
            if not fcurves.is_in_effect(curve):
                continue
            if path == MODE:
                mode = fcurves.ROTATION_MODES.get(int(curve.evaluate(frame)), mode)
            else:
                values[path][index] = curve.evaluate(frame)
        return Channels(mode, {path: tuple(row) for path, row in values.items()}, self.parent_inverse)

    def having(self, **values: Any) -> Channels:
        rows = {path: tuple(np.ravel(row).tolist()) for path, row in values.items()}
        return replace(self, values=self.values | rows)

    def write(self, target: Owner | bpy.types.PropertyGroup) -> None:
        """Set the channels of an owner or its backup, all but the parent inverse."""
        # Setting the mode converts the rotation, so it goes first.
        target.rotation_mode = self.rotation_mode
        for path in (*BONE_PATHS, "scale") if isinstance(target, bpy.types.PoseBone) else PATHS:
            setattr(target, path, self.values[path])

    def path_of(self, part: str) -> str:
        """The channel that holds a part of the Placement, in this rotation mode."""
        return _ROTATION_PATHS.get(self.rotation_mode, "rotation_euler") if part == "rotation" else part

    def reaching(self, target: Placement, part: str, by_delta: bool = False) -> Channels:
        """These channels, with one changed so that a part of their Placement is the target's."""
        path = self.path_of(part)
        changed, other = (f"delta_{path}", path) if by_delta else (path, f"delta_{path}")
        if part == "location":
            return self.having(**{changed: target.location - self.vector(other)})
        if part == "scale":
            return self.having(**{changed: target.scale / np.where(rest := self.vector(other), rest, 1)})
        mode = self.rotation_mode
        rest = _turn(self.vector(other), mode) if other in self.values else np.eye(3)
        turn = Rotation.from_matrix(target.rotation @ rest.T if by_delta else rest.T @ target.rotation)
        return self.having(**{changed: _values_of(turn, mode, self.vector(changed))})

    def vector(self, path: str) -> Array:
        return typed_vector(self.values[path])

    @property
    def rotation(self) -> Array:
        path = self.path_of("rotation")
        turn = _turn(self.vector(path), self.rotation_mode)
        delta = f"delta_{path}"
        if self.values.get(delta) == NO_DELTAS.get(delta):
            return turn
        return np.asarray(_turn(self.vector(delta), self.rotation_mode) @ turn)

    @property
    def scale(self) -> Array:
        return self.vector("scale") * self.vector("delta_scale")

    @property
    def basis(self) -> Array:
        location, rotation, scale = self.placement
        return matrices.transform(rotation * scale, location)

    @property
    def placement(self) -> Placement:
        return Placement(self.vector("location") + self.vector("delta_location"), self.rotation, self.scale)


def _turn(values: Array, mode: str) -> Array:
    parts = values.tolist()
    if not all(map(math.isfinite, parts)):
        return np.full((3, 3), math.nan)
    if mode == "QUATERNION":
        # Blender reads a quaternion of zeros as half a turn about X.
        return matrices.of_quaternion(*(parts if any(parts) else (0, 1, 0, 0)))
    if mode == "AXIS_ANGLE":
        return (
            np.asarray(Rotation.from_axis_angle(values[1:], values[0]).as_matrix())
            if values[1:].any()
            else np.eye(3)
        )
    return matrices.of_turns((axis, parts[axis]) for axis in euler_places(mode) if parts[axis])


def _values_of(turn: Rotation, mode: str, near: Array) -> Array:
    """Of all the values that give a turn in this mode, those nearest to some others."""
    if mode == "QUATERNION":
        return np.asarray(turn.as_quaternion() * (-1 if turn.as_quaternion() @ near < 0 else 1))
    if mode == "AXIS_ANGLE":
        axis, angle = turn.as_axis_angle()
        return np.array([angle, *axis])
    angles = turn.as_euler(mode, intrinsic=False)
    both = np.array([angles, math.pi + angles * (1, -1, 1)])[:, np.argsort(euler_places(mode))]
    both += math.tau * np.round((near - both) / math.tau)
    return np.asarray(both[np.abs(both - near).sum(axis=1).argmin()])


def euler_places(order: str) -> list[int]:
    """The index of each axis of a rotation order among Blender's Euler angles.

    Blender keeps them as X, Y and Z, whatever the order in which it applies them.
    """
    return ["XYZ".index(axis) for axis in order]
