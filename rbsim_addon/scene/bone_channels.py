"""A bone's own transform and curves, without its bake."""

from __future__ import annotations

from collections.abc import Iterable

import bpy
import numpy as np

from ..blender import fcurves
from ..blender.transform_channels import BONE_PATHS, Channels
from . import backup

Keyed = list[tuple[str, bpy.types.FCurve]]

_NO_DELTAS = {
    "delta_location": (0.0, 0.0, 0.0),
    "delta_rotation_euler": (0.0, 0.0, 0.0),
    "delta_rotation_quaternion": (1.0, 0.0, 0.0, 0.0),
    "delta_scale": (1.0, 1.0, 1.0),
}


def unbaked(
    bone: bpy.types.PoseBone, keyed: Iterable[tuple[str, bpy.types.FCurve]] = (), frame: float = 0
) -> Channels:
    """A bone's channels without its bake: from the backup if it is baked, and these curves at that frame."""
    source = bone.rbsim.backup if bone.rbsim.backup.is_baked else bone
    values = {path: list(getattr(source, path)) for path in BONE_PATHS}
    values["scale"] = list(bone.scale[:])
    for path, curve in keyed:
        values[path][curve.array_index] = curve.evaluate(frame)
    rows = {path: tuple(row) for path, row in values.items()}
    return Channels(source.rotation_mode, rows | _NO_DELTAS, np.eye(4))


def own_curves(bone: bpy.types.PoseBone) -> Keyed:
    """The user's transform curves that are in effect, each with its channel."""
    prefix = f"{bone.path_from_id()}.{backup.PARKED if bone.rbsim.backup.is_baked else ''}"
    paths = {prefix + path: path for path in BONE_PATHS}
    return [
        (paths[curve.data_path], curve)
        for curve in fcurves.curves_of(fcurves.animated_by(bone))
        if curve.data_path in paths and fcurves.is_in_effect(curve)
    ]
