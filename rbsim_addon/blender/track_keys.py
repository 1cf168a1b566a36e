"""Engine Tracks as keys that are the user's to edit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

import rbsim

from . import fcurves
from .units import Array, Units

# In frames. Two keys cannot share a frame, so the one before a jump comes this much earlier.
JUMP_LEAD = 0.02
_INTERPOLATIONS: dict[str, Any] = {"hold": "CONSTANT", "linear": "LINEAR"}


def set_number(
    settings: bpy.types.PropertyGroup,
    name: str,
    given: float | Sequence[float] | Array | rbsim.Track,
    units: Units,
) -> None:
    if isinstance(given, rbsim.Track):
        key_track(settings, name, given, units)
    else:
        setattr(settings, name, given)


def key_track(owner: Any, name: str, track: rbsim.Track, units: Units, path: str = "") -> None:
    """Key a property, with a column of the track for each of its parts. A bone's setting needs its data `path`."""
    start = track.at(0)[0].tolist()
    setattr(owner, name, start if len(start) > 1 else start[0])
    obj = owner.id_data
    fcurves.ensure_action(obj)
    times, firsts = np.unique(track.times, return_index=True)
    jumps = track.jumps if track.interpolation != "hold" else times[:0]
    earlier = units.time_at(units.frames_at(jumps) - JUMP_LEAD)
    values = np.concatenate([track.at(times), track.rows[firsts[np.isin(times, jumps)]]])
    times = np.r_[times, earlier]
    order = times.argsort()
    times, values = times[order], values[order]
    frames = units.frames_at(times)
    arriving, leaving = (track.at(times + side, derivative=1) / units.fps_at(times) for side in (-1e-10, 0))
    # Held ends get the slope of their inner side, which keeps the handles in line.
    arriving[0], leaving[-1] = leaving[0], arriving[-1]
    for index in range(values.shape[1]):
        curve = fcurves.new_curve(obj, path or owner.path_from_id(name), index)
        fcurves.add_keys(curve, frames, values[:, index], arriving[:, index], leaving[:, index])
        for key, time in zip(curve.keyframe_points, times, strict=True):
            key.interpolation = (
                "CONSTANT" if time in earlier else _INTERPOLATIONS.get(track.interpolation, "BEZIER")
            )


def key_present_value(obj: bpy.types.Object, path: str, frame: float) -> None:
    """Key a float property. Blender's own `keyframe_insert` finds no path to a bone's settings."""
    fcurves.ensure_action(obj)
    fcurves.ensure_curve(obj, path, 0).keyframe_points.insert(frame, obj.path_resolve(path))
    obj.update_tag(refresh={"TIME"})
