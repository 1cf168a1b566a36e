"""Writing a body's motion as plain keyframes."""

from __future__ import annotations

import bpy
import numpy as np
from mathutils import Matrix

from . import backup, curves
from .channels import Channels
from .thinning import kept_samples
from .tracks import Motion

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
    obj = curves.animated_by(owner)
    for track in motion.tracks:
        setattr(owner, track.path, track.values[0])
        samples = kept_samples(track, per_frame)
        frames = first_frame + samples / per_frame
        columns = zip(track.values[samples].T, track.slopes[samples].T, strict=True)
        for index, (values, slopes) in enumerate(columns):
            is_still = max(np.ptp(values), np.abs(slopes).max()) < STILL * track.tolerance
            keyed = slice(1 if is_still else None)
            curves.add_baked(obj, prefix + track.path, index, frames[keyed], values[keyed], slopes[keyed])
    obj.update_tag(refresh={"OBJECT", "TIME"})
