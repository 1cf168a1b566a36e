"""Writing a body's motion as plain keyframes."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..blender import fcurves, stamps
from ..blender.owners import Owner, path_in
from ..blender.transform_channels import DELTA_PATHS, MODE, SCALE_PATHS, Channel, Channels
from ..blender.units import Array
from ..rig.sources import BodySource
from ..scene import bake_record, silencing
from .channel_motion import ChannelCurve, Motion
from .earlier_keys import EarlierKeys
from .thinning import kept_samples

# A channel that changes by less than this share of its tolerance gets one key.
STILL = 1e-6
_NO_KEYS = np.zeros((3, 0))


def write_motion(
    source: BodySource, motion: Motion, first_frame: float, per_frame: int, earlier: EarlierKeys | None = None
) -> str:
    """Key an unbaked body or rotor whose action is claimed, and return the checksum of its baked curves.

    `per_frame` is the number of samples in a frame.
    """
    source.set_aside(motion.fixed)
    owner, (begins, kept) = source.owner, earlier or (first_frame, {})
    location, rotation = motion.tracks
    silencing.silence(owner, np.array([begins - 1, *motion.switches]))
    _write_track(owner, location, first_frame, per_frame, kept)
    # The mode goes before the rotation, since setting it converts that.
    for path in _held_paths(source):
        owner.rbsim.backup.holds_scale |= path in SCALE_PATHS
        bake_record.hold(owner, path, begins)
    _write_track(owner, _continuing(rotation, kept), first_frame, per_frame, kept)
    for track in motion.scales:
        owner.rbsim.backup.holds_widths |= track.path in bake_record.WIDTHS
        _write_track(owner, track, first_frame, per_frame, kept)
    bake_record.note(owner, curves := bake_record.curves_of(owner), begins)
    fcurves.animated_by(owner).update_tag(refresh={"OBJECT", "TIME"})
    return stamps.checksum(curves.baked.values()) if curves.live else str(owner.rbsim.backup.checksum)


def _continuing(turn: ChannelCurve, earlier: dict[Channel, Array]) -> ChannelCurve:
    """The same turns, with the sign of quaternion that the earlier keys end on."""
    ends = [keys[1, -1] for index in range(4) if (keys := earlier.get((turn.path, index), _NO_KEYS)).size]
    if len(ends) < 4 or turn.values[0] @ ends >= 0:
        return turn
    return replace(turn, values=-turn.values, slopes=-turn.slopes)


def _write_track(
    owner: Owner, track: ChannelCurve, first_frame: float, per_frame: int, earlier: dict[Channel, Array]
) -> None:
    setattr(owner, track.path, track.values[0].tolist())
    obj, samples = fcurves.animated_by(owner), kept_samples(track, per_frame)
    values, slopes = (rows.T.take(samples, axis=1) for rows in (track.values, track.slopes))
    ranges = np.maximum(values.max(axis=1) - values.min(axis=1), np.abs(slopes).max(axis=1))
    curves = fcurves.new_curves(obj, path_in(owner, track.path), range(len(values)), fcurves.BAKE_GROUP)
    frames = first_frame + samples / per_frame
    points = fcurves.key_points(frames, values, slopes, slopes)
    for index, (curve, is_still) in enumerate(
        zip(curves, (ranges < STILL * track.tolerance).tolist(), strict=True)
    ):
        count = 1 if is_still else None
        kept = points[index, :, :count]
        if (before := earlier.get((track.path, index), _NO_KEYS)).size:
            keys = np.hstack([before, np.array([frames, values[index], slopes[index]])[:, :count]])
            kept = fcurves.key_points(keys[0], keys[1], keys[2], keys[2])
        fcurves.put_keys(curve, kept)
        stamps.stamp(curve, kept[0])


def _held_paths(source: BodySource) -> list[str]:
    """The channels that the keys rely on, where the user's own values or an NLA strip would spoil them."""
    owner, start = source.owner, source.start.channels
    shown = Channels.shown(owner)
    in_strips = {curve.data_path for curve in fcurves.curves_in_strips(fcurves.animated_by(owner))}
    differing = {path for path in DELTA_PATHS if shown.values[path] != start.values[path]}
    differing |= {MODE} if shown.rotation_mode != start.rotation_mode else set()
    paths = (MODE, *DELTA_PATHS, *SCALE_PATHS) if source.has_deltas else (MODE,)
    return [path for path in paths if path in differing or path_in(owner, path) in in_strips]
