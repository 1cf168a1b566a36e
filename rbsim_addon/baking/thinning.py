"""Fewer keys, within the errors that the scene allows."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

import rbsim

from ..scene import extents
from .channel_motion import TOLERANCE, ChannelCurve, Motion


def loosened(motion: Motion, body: rbsim.Body, settings: Any) -> Motion:
    """A body's motion with the leeway that Thin Keys allows it. `settings` are the scene's."""
    if not settings.use_thinning:
        return motion
    (location, turn), size = motion.tracks, extents.size(body)
    return replace(
        motion,
        tracks=(
            replace(location, leeway=location.tolerance * settings.thinning_distance / (TOLERANCE * size)),
            replace(turn, leeway=turn.tolerance * settings.thinning_angle / TOLERANCE),
        ),
    )


def kept_samples(track: ChannelCurve, per_frame: int) -> NDArray[np.intp]:
    """The samples to key: those of the usual ones that keep the curve within its leeway at every sample.

    A stretch that strays is split at the key nearest to its middle, which spaces keys evenly on smooth motion.
    """
    usual = track.keyed_samples(per_frame)
    if not track.leeway or len(usual) < 3:
        return usual
    kept, samples = np.array([0, len(usual) - 1]), np.arange(len(track.values) - 1)
    while True:
        keys = usual[kept]
        piece = np.searchsorted(keys, samples, side="right") - 1
        first, last = keys[piece], keys[piece + 1]
        share, span = ((samples - first) / (last - first))[:, None], ((last - first) / per_frame)[:, None]
        chord = track.values[last] - track.values[first]
        bulge = (track.slopes[first] * span - chord) * (1 - share) - (
            track.slopes[last] * span - chord
        ) * share
        curve = track.values[first] + share * chord + share * (1 - share) * bulge
        # A tenth is left for what lies between the samples.
        strays = (
            np.maximum.reduceat(np.linalg.norm(curve - track.values[:-1], axis=1), keys[:-1])
            > 0.9 * track.leeway
        )
        splits = np.flatnonzero(strays & (np.diff(kept) > 1))
        if not splits.size:
            return np.asarray(keys)
        kept = np.insert(kept, splits + 1, (kept[splits] + kept[splits + 1]) // 2)
