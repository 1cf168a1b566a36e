"""Baking into an armature's action."""

from __future__ import annotations

import bpy

from ..blender import fcurves
from ..blender.transform_channels import BONE_PATHS, Channels
from ..scene import backup
from .channel_motion import Motion
from .write_keys import write_tracks


def write_motion(
    bone: bpy.types.PoseBone, start: Channels, motion: Motion, first_frame: int, per_frame: int
) -> None:
    """`bone` must be unbaked."""
    armature, kept, prefix = fcurves.animated_by(bone), bone.rbsim.backup, f"{bone.path_from_id()}."
    kept.is_baked, kept.rotation_mode = True, start.rotation_mode
    for path in BONE_PATHS:
        setattr(kept, path, start.values[path])
    backup.claim_action(armature)
    replaced = {prefix + path: prefix + backup.PARKED + path for path in BONE_PATHS}
    for curve in fcurves.curves_of(armature):
        if curve.data_path in replaced:
            curve.data_path = replaced[curve.data_path]
    bone.rotation_mode = motion.rotation_mode
    write_tracks(bone, prefix, motion, first_frame, per_frame)
