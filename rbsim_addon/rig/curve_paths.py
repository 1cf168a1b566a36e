"""Curve objects, and what moves on them, as timed paths that are smooth enough to fly."""

from __future__ import annotations

import math
from typing import Any

import bpy
import numpy as np

import rbsim

from ..blender import messages
from ..blender.units import Array
from ..scene import hierarchy
from ..scene.silencing import active_constraints
from ..scene.timeline import can_move
from ..scene.unbaked_poses import has_socket
from .rig import ReadRig

# Points to a segment, so that the corners between them are too slight to shake a craft.
RESOLUTION = 256
# In seconds: the spacing of the path's keys, and the longest that it takes to get up to speed.
SPACING, RUN_UP = 0.1, 2.0
# In seconds: the width of the blur that rounds its corners.
ROUNDING = 0.2
MOST_KEYS = 20_000


def timed_path(rig: ReadRig, curve: bpy.types.Object, start: float, end: float) -> rbsim.Track:
    """A path along the curve, from rest to rest between these times, at a steady speed in the middle."""
    world = rig.poses[curve].world
    points = (_points(curve) @ world[:3, :3].T + world[:3, 3]) * rig.units.metres
    if curve.modifiers or curve.data.shape_keys or any(map(can_move, hierarchy.lineage(curve))):
        messages.warn(
            curve,
            "is flown as it stands at the first frame, without modifiers or shape keys. For a path that "
            "changes, follow an Empty that has a Follow Path constraint.",
        )
    lengths = np.r_[0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))]
    times, run_up = _key_times(start, end), min(RUN_UP, (end - start) / 3)
    gone = _eased(times - start, run_up) - _eased(times - end + run_up, run_up)
    along = lengths[-1] * gone / gone[-1]
    return smoothed(rbsim.Track(times, np.transpose([np.interp(along, lengths, part) for part in points.T])))


def rides_on_curve(obj: bpy.types.Object) -> bool:
    """Whether the object, or one above it, follows a curve.

    Blender moves such an object along a polygon, whose corners would shake a craft.
    """
    return any(
        (has_socket(link) and link.parent.type == "CURVE")
        or any(constraint.type in ("FOLLOW_PATH", "CLAMP_TO") for constraint in active_constraints(link))
        for link in hierarchy.lineage(obj)
    )


def smoothed(path: rbsim.Track) -> rbsim.Track:
    times = _key_times(path.times[0], path.times[-1])
    return rbsim.Track(
        times, np.transpose([_rounded(part, times[1] - times[0]) for part in path.at(times).T])
    )


def _key_times(start: float, end: float) -> Array:
    return np.linspace(start, end, min(max(math.ceil((end - start) / SPACING), 16), MOST_KEYS) + 1)


def _rounded(values: Array, spacing: float) -> Array:
    """Blur the values to round their corners, which would ask for a violent jerk.

    This Gaussian has no second moment, so it leaves gentle bends be.
    """
    reach = math.ceil(5 * ROUNDING / spacing)
    squares = (np.arange(-reach, reach + 1) * spacing / ROUNDING) ** 2
    weights = (3 - squares) * np.exp(-squares / 2)
    rounded = np.convolve(np.pad(values, reach, "edge"), weights / weights.sum(), "valid")
    # It is to rest at the curve's own ends.
    return np.asarray(rounded + np.linspace(values[0] - rounded[0], values[-1] - rounded[-1], len(values)))


def _eased(times: Array, run_up: float) -> Array:
    """The distance covered at a speed that rises smoothly from 0 to 1."""
    share = np.clip(times / run_up, 0, 1)
    return np.asarray(run_up * (share**3 - share**4 / 2) + np.maximum(times - run_up, 0))


def _points(curve: bpy.types.Object) -> Array:
    """Points along the curve's one spline, in its own frame, from a copy that has no thickness."""
    if len(curve.data.splines) != 1:
        raise messages.refusal(
            curve, f"has {len(curve.data.splines)} splines, but a path needs one. Edit it."
        )
    bare: Any = curve.data.copy()
    holder = bpy.data.objects.new("Path", bare)
    try:
        holder.shape_key_clear()
        bare.dimensions, bare.bevel_mode = "3D", "ROUND"
        bare.bevel_depth = bare.extrude = bare.offset = 0
        bare.splines[0].resolution_u = RESOLUTION
        mesh = holder.to_mesh()
        points = np.empty((len(mesh.vertices) if mesh else 0, 3), dtype=np.float32)
        if len(points) < 2:
            raise messages.refusal(curve, "has too few points for a path. Add more.")
        mesh.vertices.foreach_get("co", points.ravel())
        return np.vstack([points, points[: bare.splines[0].use_cyclic_u]]).astype(float)
    finally:
        bpy.data.objects.remove(holder)
        bpy.data.curves.remove(bare)
