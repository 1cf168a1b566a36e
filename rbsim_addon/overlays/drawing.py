"""Putting the lines on the screen."""

from __future__ import annotations

from typing import Any

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from . import lines, tumbling, vectors

# The colour and the width in pixels of each style, from back to front.
STYLES: dict[str, tuple[tuple[float, ...], float]] = {
    "colliders": ((0.2, 0.9, 0.5, 0.8), 1.0),
    "paths": ((1.0, 0.85, 0.3, 0.8), 1.5),
    "links": ((0.85, 0.55, 1.0, 1.0), 2.0),
    "limits": ((0.8, 0.95, 1.0, 1.0), 2.0),
    "joints": ((0.25, 0.85, 1.0, 1.0), 2.0),
    **{style: ((*color, 1.0), 2.0) for style, (_, color) in tumbling.AXES.items()},
    "ellipsoid": ((*tumbling.ELLIPSOID, 0.8), 1.0),
    "polhode": ((*tumbling.POLHODE, 1.0), 2.0),
    "centers": ((1.0, 1.0, 1.0, 1.0), 1.5),
    **{style: ((*kind.color, 1.0), 3.0) for style, kind in vectors.KINDS.items()},
    "contacts": ((1.0, 0.1, 0.1, 1.0), 3.0),
    "instances": ((1.0, 0.6, 0.15, 1.0), 2.0),
    "goals": ((0.4, 1.0, 0.4, 1.0), 2.0),
}
_handles: list[Any] = []


def register() -> None:
    _handles.append(bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW"))


def unregister() -> None:
    while _handles:
        bpy.types.SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
    lines.stop()


def _draw() -> None:
    context: Any = bpy.context
    if lines.state.growing is not None:
        found = {"instances": lines.state.growing}
    elif context.scene.rbsim.overlay.enabled and context.space_data.overlay.show_overlays:
        found = lines.current(context.scene)
    else:
        return
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    gpu.state.blend_set("ALPHA")
    shader.bind()
    shader.uniform_float("viewportSize", (context.region.width, context.region.height))
    for style, (color, width) in STYLES.items():
        if style in found:
            shader.uniform_float("color", color)
            shader.uniform_float("lineWidth", width * context.preferences.system.pixel_size)
            ends: Any = np.ascontiguousarray(found[style].reshape(-1, 3), dtype=np.float32)
            batch_for_shader(shader, "LINES", {"pos": ends}).draw(shader)
    gpu.state.blend_set("NONE")
