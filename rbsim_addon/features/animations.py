"""Bodies that follow their own keys, for good or whenever physics does not have them."""

from __future__ import annotations

import math

import bpy
import numpy as np

import rbsim

from ..blender import messages, sampling, track_keys
from ..blender.owners import Owner, is_bone, name_of
from ..blender.units import Array
from ..rig import handovers
from ..rig.rig import BuiltRig, ReadRig
from ..rig.sources import BodySource
from ..scene import hierarchy, joint_coordinates, physics_shares, skeleton
from ..scene.silencing import active_constraints
from .feature import Feature, Order

# How far keys may take a body off its joint, in metres or radians.
MOST_SLACK = 1e-3


def read(rig: ReadRig) -> None:
    for source in rig.bodies.values():
        _follow_keys(rig, source)
        _warn_of_limp_targets(rig, source)


def _warn_of_limp_targets(rig: ReadRig, source: BodySource) -> None:
    """A constraint sees a bone as it is animated, which matters only while physics has the bone and not the body."""
    owner, units = source.owner, rig.units
    for constraint in () if is_bone(owner) or not bpy.data.armatures else active_constraints(owner):
        target = getattr(constraint, "target", None)
        bone = target.pose.bones.get(getattr(constraint, "subtarget", "")) if target and target.pose else None
        limb = next(filter(hierarchy.moves, skeleton.lineage(bone)), None)
        if limb and (limp := rig.bodies.get(name_of(limb))):
            times = units.time_at(np.arange(units.first_frame, units.last_frame) + 0.5)
            is_held = source.shares.at(times) < 1 if source.shares else not hierarchy.moves(owner)
            if np.any(is_held & (limp.shares.at(times) > 0 if limp.shares else True)):
                messages.warn(
                    owner,
                    f"follows the bone {bone.name!r}, whose simulated motion is ignored here: the run sees it unbaked. "
                    "Parent it to the bone instead.",
                )


def _follow_keys(rig: ReadRig, source: BodySource) -> None:
    """Add a body's animation to the Spec, if it is animated."""
    name, obj = source.name, source.owner
    body, settings = rig.spec.bodies[name], obj.rbsim
    # A Fixed body has a free joint in the Spec if it is keyed.
    if not body.joint.nq or not (source.shares or settings.use_animation or hierarchy.is_fixed(obj)):
        return
    if settings.use_animation and not source.shares and obj in physics_shares.setters(obj):
        messages.warn(obj, "is Animated throughout, so its Physics is ignored. Untick Animated.")
    (first, last), shares = rig.timeline.span, source.shares
    until = handovers.only_release(shares) if shares else math.inf
    if shares and until is not None:
        # The sampler needs room for a piece, and the corner must not fall just short of the release.
        last = min(last, round(rig.units.frame_at(until) * 64) / 64)
        until = until if last == rig.timeline.span[1] else float(rig.units.time_at(last))
    # It may need a little of the past, for the speed with which it arrives.
    motion = source.keyed_motion((first - (until is None or last < first + 1), last))
    rows = joint_coordinates.coordinates(body, motion.rows, int(np.abs(motion.times).argmin()))
    track, shows = rbsim.Track(motion.times, rows), np.ones(len(rows), dtype=bool)
    if shares and until is None:
        spans = list(handovers.spans_of(shares, motion.jumps))
        shows = np.any([(span.first < motion.times) & (motion.times < span.last) for span in spans], axis=0)
        track = handovers.within(track, spans)
    track = source.without_jumps(track)
    if source.keeps_to_joint and shows.any():
        _check_on_joint(
            rig, obj, motion.times[shows], motion.rows[shows], joint_coordinates.poses(body, rows[shows])
        )
    if until is None:
        rig.spec.add_animation(name, track, physics=shares)
    else:
        rig.spec.add_animation(name, track, until=until)


def _check_on_joint(rig: ReadRig, obj: Owner, times: Array, keyed: Array, allowed: Array) -> None:
    shift = np.linalg.norm(keyed[:, :3] - allowed[:, :3], axis=1)
    turn = np.min([np.linalg.norm(keyed[:, 3:] - side * allowed[:, 3:], axis=1) for side in (1, -1)], axis=0)
    if (off := np.flatnonzero(np.maximum(shift, 2 * turn) > MOST_SLACK)).size:
        raise messages.refusal(
            obj,
            f"is animated in a way that its joint does not allow, from frame "
            f"{rig.units.frame_at(times[off[0]]):.0f}. Check the joint's axis and anchor, or make it Free.",
        )


def write(rig: BuiltRig) -> None:
    for animation in rig.spec.animations:
        obj, body = rig.objects[animation.body], rig.spec.bodies[animation.body]
        obj.rbsim.use_animation = True
        if math.isfinite(animation.until):
            obj.rbsim.handover_frame = rig.units.frame_at(animation.until)
        if animation.physics:
            obj.rbsim.use_animation = False
            track_keys.key_track(obj.rbsim, "physics", animation.physics, rig.units)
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
