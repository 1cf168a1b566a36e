"""Aiming a camera so that given things fill its picture."""

from __future__ import annotations

import bpy
import numpy as np
from mathutils import Vector

from .units import Array

# Left, bottom, right and top, as shares of the picture.
Window = tuple[float, float, float, float]
WHOLE: Window = (0.04, 0.04, 0.96, 0.96)
# From what is looked at to the camera.
USUAL_WAY = Vector((0.42, -1.0, 0.36)).normalized()


def aim(
    scene: bpy.types.Scene,
    camera: bpy.types.Object,
    centers: Array,
    radii: Array,
    towards: Vector,
    window: Window = WHOLE,
) -> None:
    """Have it look from that direction, and bring it as near as it can come with all these balls in the window."""
    (left, bottom, right, top), lens = window, camera.data
    lens.shift_x = lens.shift_y = 0
    corner, turn = lens.view_frame(scene=scene)[0], towards.to_track_quat("Z", "Y").to_matrix()
    edges = np.abs([corner.x / corner.z, corner.y / corner.z])
    # A shift keeps upright things upright, away from the middle of the picture.
    fitted = {"HORIZONTAL": edges[0], "VERTICAL": edges[1]}.get(lens.sensor_fit, edges.max())
    lens.shift_x, lens.shift_y = (0.5 - np.add((left, bottom), (right, top)) / 2) * edges / fitted
    seen, slopes = centers @ np.array(turn), edges * (right - left, top - bottom)
    # Where the four sides of the view cross the plane of depth zero, when each just touches a ball.
    room = seen[:, 2:] * slopes + radii[:, None] * np.hypot(1, slopes)
    high, low = (seen[:, :2] + room).max(axis=0), (seen[:, :2] - room).min(axis=0)
    matrix, radius = turn.to_4x4(), float(np.ptp(seen, axis=0).max() / 2 + radii.max())
    matrix.translation = turn @ Vector((*(high + low) / 2, ((high - low) / 2 / slopes).max()))
    camera.matrix_world = matrix
    camera.data.clip_start = min(camera.data.clip_start, 0.1 * radius)
    camera.data.clip_end = max(camera.data.clip_end, 200 * radius)
