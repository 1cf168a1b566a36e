"""Writing a body's motion as plain keyframes."""

from __future__ import annotations

import numpy as np

from ..blender import fcurves, stamps
from ..blender.owners import Owner, path_in
from ..blender.transform_channels import DELTA_PATHS, MODE, SCALE_PATHS, Channels
from ..rig.sources import BodySource
from ..scene import bake_record
from .channel_motion import ChannelCurve, Motion
from .thinning import kept_samples

# A channel that changes by less than this share of its tolerance gets one key.
STILL = 1e-6


def write_motion(source: BodySource, motion: Motion, first_frame: float, per_frame: int) -> str:
    """Key an unbaked body or rotor whose action is claimed, and return the checksum of its baked curves.

    `per_frame` is the number of samples in a frame.
    """
    source.set_aside(motion.fixed)
    owner = source.owner
    location, rotation = motion.tracks
    _write_track(owner, location, first_frame, per_frame)
    # The mode goes before the rotation, since setting it converts that.
    for path in _held_paths(source):
        owner.rbsim.backup.holds_scale |= path in SCALE_PATHS
        bake_record.hold(owner, path, first_frame)
    _write_track(owner, rotation, first_frame, per_frame)
    bake_record.note(owner, curves := bake_record.curves_of(owner), first_frame)
    fcurves.animated_by(owner).update_tag(refresh={"OBJECT", "TIME"})
    return stamps.checksum(curves.baked.values()) if curves.live else str(owner.rbsim.backup.checksum)


def _write_track(owner: Owner, track: ChannelCurve, first_frame: float, per_frame: int) -> None:
    setattr(owner, track.path, track.values[0].tolist())
    obj, samples = fcurves.animated_by(owner), kept_samples(track, per_frame)
    values, slopes = (rows.T.take(samples, axis=1) for rows in (track.values, track.slopes))
    ranges = np.maximum(values.max(axis=1) - values.min(axis=1), np.abs(slopes).max(axis=1))
    curves = fcurves.new_curves(obj, path_in(owner, track.path), range(len(values)), fcurves.BAKE_GROUP)
    points = fcurves.key_points(first_frame + samples / per_frame, values, slopes, slopes)
    for curve, own, is_still in zip(curves, points, (ranges < STILL * track.tolerance).tolist(), strict=True):
        kept = own[:, :1] if is_still else own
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
