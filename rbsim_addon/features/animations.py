"""Bodies that follow their own keys, for good or until physics takes over."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import bpy
import numpy as np

import rbsim

from ..blender import messages, sampling, track_keys
from ..blender.units import Array, typed
from ..rig.animated_parents import refuse_jumps
from ..rig.rig import BuiltRig, ReadRig
from ..scene import joint_coordinates

# How far keys may take a body off its joint, in metres or radians.
MOST_SLACK = 1e-3


def read(rig: ReadRig) -> None:
    for name, obj in rig.objects.items():
        follow_keys(rig, name, obj, partial(_motion_over, rig, obj))


def _motion_over(rig: ReadRig, obj: bpy.types.Object, span: tuple[float, float]) -> rbsim.Track:
    return rig.timeline.motion(obj, base=rig.parents.of_mount(obj).place, span=span)


def follow_keys(
    rig: ReadRig,
    name: str,
    obj: bpy.types.Object | bpy.types.PoseBone,
    motion_over: Callable[[tuple[float, float]], rbsim.Track],
) -> None:
    """If the body is animated. `motion_over` gives its keyed poses on its parent, from one frame to another."""
    body, settings = rig.spec.bodies[name], obj.rbsim
    # A Fixed body has a free joint in the Spec if it is keyed.
    if not body.joint.nq or not (settings.use_animation or settings.joint == "FIXED"):
        return
    (first, last), until = rig.timeline.span, math.inf
    if settings.use_handover and settings.joint != "FIXED":
        handover = max(typed(settings.handover_frame), first)
        until = float(rig.units.time_at(handover))
        # It needs a little of the past, for the speed with which it arrives.
        first, last = first - (handover < first + 1), min(last, round(handover * 64) / 64)
        until = until if handover > last + 1 else float(rig.units.time_at(last))
    motion = motion_over((first, last))
    refuse_jumps(obj, motion, rig.units)
    rows = joint_coordinates.coordinates(body, motion.rows, int(np.abs(motion.times).argmin()))
    _check_on_joint(rig, obj, motion, joint_coordinates.poses(body, rows))
    rig.spec.add_animation(name, rbsim.Track(motion.times, rows), until=until)


def _check_on_joint(
    rig: ReadRig, obj: bpy.types.Object | bpy.types.PoseBone, keyed: rbsim.Track, allowed: Array
) -> None:
    shift = np.linalg.norm(keyed.rows[:, :3] - allowed[:, :3], axis=1)
    turn = np.min(
        [np.linalg.norm(keyed.rows[:, 3:] - side * allowed[:, 3:], axis=1) for side in (1, -1)], axis=0
    )
    if (off := np.flatnonzero(np.maximum(shift, 2 * turn) > MOST_SLACK)).size:
        raise messages.refusal(
            obj,
            f"is animated in a way that its joint does not allow, from frame "
            f"{rig.units.frame_at(keyed.times[off[0]]):.0f}. Check the joint's axis and anchor, or make it Free.",
        )


def write(rig: BuiltRig) -> None:
    for animation in rig.spec.animations:
        obj, body = rig.objects[animation.body], rig.spec.bodies[animation.body]
        obj.rbsim.use_animation = True
        if math.isfinite(animation.until):
            obj.rbsim.handover_frame = rig.units.frame_at(animation.until)
        if body.joint.nq == 1:
            obj.rbsim.start = animation.track.at(0)[0, 0]
        motion = _motion(rig, body, animation.track)
        places = motion.rows[:, :3] / rig.units.metres + (rig.origin if body.parent is None else 0)
        obj.rotation_mode = "QUATERNION"
        for path, rows in (("location", places), ("rotation_quaternion", motion.rows[:, 3:])):
            track_keys.key_track(obj, path, rbsim.Track(motion.times, rows, motion.interpolation), rig.units)


def _motion(rig: BuiltRig, body: rbsim.Body, track: rbsim.Track) -> rbsim.Track:
    if isinstance(body.joint, rbsim.Free):
        return track
    keyed = [rig.units.frame_at(time) for time in track.times]
    return sampling.track_of(
        lambda frames: joint_coordinates.poses(body, track.at(rig.units.time_at(frames))),
        rig.units,
        (keyed[0], max(keyed[-1], keyed[0] + 1)),
        keyed,
        turns=True,
    )
