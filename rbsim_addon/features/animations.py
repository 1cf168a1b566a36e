"""Bodies that follow their own keys, for good or until physics takes over."""

from __future__ import annotations

import math

import numpy as np

import rbsim

from ..blender import messages, sampling, track_keys
from ..blender.owners import Owner
from ..blender.units import Array, typed
from ..rig.animated_parents import refuse_jumps
from ..rig.rig import BuiltRig, ReadRig
from ..rig.sources import BodySource
from ..scene import hierarchy, joint_coordinates
from .feature import Feature, Order

# How far keys may take a body off its joint, in metres or radians.
MOST_SLACK = 1e-3


def read(rig: ReadRig) -> None:
    for source in rig.bodies.values():
        _follow_keys(rig, source)


def _follow_keys(rig: ReadRig, source: BodySource) -> None:
    """Add a body's animation to the Spec, if it is animated."""
    name, obj = source.name, source.owner
    body, settings = rig.spec.bodies[name], obj.rbsim
    # A Fixed body has a free joint in the Spec if it is keyed.
    is_fixed = hierarchy.is_fixed(obj)
    if not body.joint.nq or not (settings.use_animation or is_fixed):
        return
    (first, last), until = rig.timeline.span, math.inf
    if settings.use_handover and not is_fixed:
        handover = max(typed(settings.handover_frame), first)
        until = float(rig.units.time_at(handover))
        # It needs a little of the past, for the speed with which it arrives.
        first, last = first - (handover < first + 1), min(last, round(handover * 64) / 64)
        until = until if handover > last + 1 else float(rig.units.time_at(last))
    motion = source.keyed_motion((first, last))
    refuse_jumps(obj, motion, rig.units)
    rows = joint_coordinates.coordinates(body, motion.rows, int(np.abs(motion.times).argmin()))
    _check_on_joint(rig, obj, motion, joint_coordinates.poses(body, rows))
    rig.spec.add_animation(name, rbsim.Track(motion.times, rows), until=until)


def _check_on_joint(rig: ReadRig, obj: Owner, keyed: rbsim.Track, allowed: Array) -> None:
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


FEATURE = Feature(order=Order.LAST, read=read, write=write, decides_hover=True)
