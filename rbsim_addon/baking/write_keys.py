"""Writing a body's motion as plain keyframes."""

from __future__ import annotations

import numpy as np

from ..blender import fcurves
from ..blender.owners import path_in
from ..rig.sources import BodySource
from .channel_motion import Motion
from .thinning import kept_samples

# A channel that changes by less than this share of its tolerance gets one key.
STILL = 1e-6


def write_motion(source: BodySource, motion: Motion, first_frame: int, per_frame: int) -> None:
    """Key a body or a rotor that is unbaked. `per_frame` is the number of samples in a frame."""
    source.set_aside(motion.fixed)
    owner = source.owner
    obj = fcurves.animated_by(owner)
    for track in motion.tracks:
        setattr(owner, track.path, track.values[0])
        samples = kept_samples(track, per_frame)
        values, slopes = (rows.T.take(samples, axis=1) for rows in (track.values, track.slopes))
        is_still = np.maximum(np.ptp(values, axis=1), np.abs(slopes).max(axis=1)) < STILL * track.tolerance
        for index, points in enumerate(
            fcurves.key_points(first_frame + samples / per_frame, values, slopes, slopes)
        ):
            curve = fcurves.new_curve(obj, path_in(owner, track.path), index, fcurves.BAKE_GROUP)
            fcurves.put_keys(curve, points[:, : 1 if is_still[index] else None])
    obj.update_tag(refresh={"OBJECT", "TIME"})
