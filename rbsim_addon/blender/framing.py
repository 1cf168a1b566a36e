"""Aiming a camera so that given things fill its picture."""

from __future__ import annotations

import bpy
import numpy as np
from mathutils import Vector

from .units import Array

# Left, bottom, right and top, as shares of the picture.
Window = tuple[float, float, float, float]
WHOLE: Window = (0.04, 0.04, 0.96, 0.96)


def aim(
    scene: bpy.types.Scene,
    camera: bpy.types.Object,
    centers: Array,
    radii: Array,
    towards: Vector,
    window: Window = WHOLE,
) -> None:
    """Have it look from that direction, and bring it as near as it can come with all these balls in the window."""
    corner, turn = camera.data.view_frame(scene=scene)[0], towards.to_track_quat("Z", "Y").to_matrix()
    seen, edges = centers @ np.array(turn), np.abs([corner.x / corner.z, corner.y / corner.z])
    low_slopes, high_slopes = (2 * np.reshape(window, (2, 2)) - 1) * edges
    # Where the four sides of the view cross the plane of depth zero, when each just touches a ball.
    high = (seen[:, :2] + seen[:, 2:] * high_slopes + radii[:, None] * np.hypot(1, high_slopes)).max(axis=0)
    low = (seen[:, :2] + seen[:, 2:] * low_slopes - radii[:, None] * np.hypot(1, low_slopes)).min(axis=0)
    distance = float(((high - low) / (high_slopes - low_slopes)).max())
    matrix, radius = turn.to_4x4(), float(np.ptp(seen, axis=0).max() / 2 + radii.max())
    matrix.translation = turn @ Vector((*(high + low - distance * (high_slopes + low_slopes)) / 2, distance))
    camera.matrix_world = matrix
    camera.data.clip_start = min(camera.data.clip_start, 0.1 * radius)
    camera.data.clip_end = max(camera.data.clip_end, 200 * radius)
