"""Writing a body's motion as plain keyframes."""

from __future__ import annotations

import bpy
import numpy as np
from mathutils import Matrix

from ..blender import fcurves
from ..blender.transform_channels import Channels
from ..scene import backup
from .channel_motion import Motion
from .thinning import kept_samples

# A channel that changes by less than this share of its tolerance gets one key.
STILL = 1e-6


def write_motion(
    obj: bpy.types.Object, start: Channels, motion: Motion, first_frame: int, per_frame: int
) -> None:
    """`obj` must be unbaked. `per_frame` is the number of samples in a frame."""
    backup.set_aside(obj, start)
    start.write(obj)
    obj.rotation_mode = motion.rotation_mode
    obj.delta_location, obj.delta_rotation_quaternion = (0, 0, 0), (1, 0, 0, 0)
    obj.delta_rotation_euler = motion.delta_euler.tolist()
    if motion.scale is not None:
        obj.rbsim.backup.holds_scale = True
        obj.scale, obj.delta_scale = motion.scale.tolist(), (1, 1, 1)
    if motion.parent_inverse is not None:
        obj.rbsim.backup.holds_parent_inverse = True
        obj.matrix_parent_inverse = Matrix(motion.parent_inverse.tolist())
    write_tracks(obj, "", motion, first_frame, per_frame)


def write_tracks(
    owner: bpy.types.Object | bpy.types.PoseBone,
    prefix: str,
    motion: Motion,
    first_frame: int,
    per_frame: int,
) -> None:
    """`prefix` leads from the object with the action to the owner of the channels."""
    obj = fcurves.animated_by(owner)
    for track in motion.tracks:
        setattr(owner, track.path, track.values[0])
        samples = kept_samples(track, per_frame)
        values, slopes = (rows.T.take(samples, axis=1) for rows in (track.values, track.slopes))
        is_still = np.maximum(np.ptp(values, axis=1), np.abs(slopes).max(axis=1)) < STILL * track.tolerance
        for index, points in enumerate(
            fcurves.key_points(first_frame + samples / per_frame, values, slopes, slopes)
        ):
            curve = fcurves.new_curve(obj, prefix + track.path, index, fcurves.BAKE_GROUP)
            fcurves.put_keys(curve, points[:, : 1 if is_still[index] else None])
    obj.update_tag(refresh={"OBJECT", "TIME"})
