"""Where in the picture a graph stands."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

import rbsim

from ..baking.recording import Recording
from ..blender.framing import Window
from ..blender.units import Array
from . import screen

CORNERS = ("TOP_RIGHT", "BOTTOM_RIGHT", "TOP_LEFT", "BOTTOM_LEFT")
PLACES = [
    ("AUTO", "Automatic", "The free corner that hides the least of the bodies"),
    *((name, name.replace("_", " ").title(), "This corner of the picture") for name in CORNERS),
    ("FULL", "Whole Picture", "Over all of the picture"),
    ("WINDOW", "Custom", "Between the edges that Window gives"),
]
# Of the picture's shorter side.
_BORDER, _CARD_WIDTH, _CARD_HEIGHT = 0.025, 0.72, 0.46
# In a narrower picture a card takes the whole width, and the left corners lie nearer the middle.
_NARROW = 0.85
_MOST_BALLS = 20_000


def window_at(place: str, aspect: float) -> Window:
    """That of one of the CORNERS, or of "FULL", in a picture that is `aspect` times as wide as high."""
    across, up = min(aspect, 1) / aspect, min(aspect, 1)
    side, edge = _BORDER * across, _BORDER * up
    if place == "FULL":
        return side, edge, 1 - side, 1 - edge
    if aspect < _NARROW:
        width, height = 1 - 2 * side, min(1.2 * _CARD_HEIGHT * up, (1 - 5 * edge) / 4)
        edge += (height + edge) * place.endswith("LEFT")
    else:
        width, height = min(_CARD_WIDTH * across, (1 - 3 * side) / 2), _CARD_HEIGHT * up
    left = side if place.endswith("LEFT") else 1 - side - width
    bottom = edge if place.startswith("BOTTOM") else 1 - edge - height
    return left, bottom, left + width, bottom + height


def corner_of(window: Window, aspect: float) -> str | None:
    """The place that has this window, if any."""
    return next((own for own in (*CORNERS, "FULL") if np.allclose(window_at(own, aspect), window)), None)


def free_window(context: bpy.types.Context, run: Recording, taken: Sequence[Window]) -> Window:
    """The corner that no graph has, and that hides the least of where the bodies go."""
    windows = [window_at(corner, screen.aspect(context.scene)) for corner in CORNERS]
    free = [own for own in windows if not overlaps(own, np.reshape(taken, (-1, 4))).any()]
    if not free:
        raise rbsim.ModelError(
            "Every corner has a graph. Remove one, or choose the corner that this one takes."
        )
    boxes = _seen_boxes(context, run) if context.scene.camera else np.zeros((0, 4))
    return min(free, key=lambda own: float(overlaps(own, boxes).sum()))


def beside(window: Window) -> Window:
    """The largest strip of the picture that it leaves, or the whole if that is a sliver."""
    left, bottom, right, top = window
    strips = (0, 0, left, 1), (right, 0, 1, 1), (0, 0, 1, bottom), (0, top, 1, 1)
    area, strip = max(((own[2] - own[0]) * (own[3] - own[1]), own) for own in strips)
    left, bottom, right, top = strip if area > 0.25 else (0, 0, 1, 1)
    return left + _BORDER, bottom + _BORDER, right - _BORDER, top - _BORDER


def swept_balls(run: Recording) -> tuple[Array, Array]:
    """The centres and radii of balls along the bodies' ways, in Blender lengths."""
    stride = 1 + run.centers[..., 0].size // _MOST_BALLS
    centers = run.centers[:: min(stride, max(len(run.frames) - 1, 1))]
    return centers.reshape(-1, 3).astype(float), np.tile(run.sizes, len(centers)).astype(float)


def _seen_boxes(context: bpy.types.Context, run: Recording) -> Array:
    """The window around each ball that is before the camera, as that stands now."""
    scene, depsgraph = context.scene, context.evaluated_depsgraph_get()
    camera: Any = scene.camera.evaluated_get(depsgraph)
    lens = camera.calc_matrix_camera(depsgraph, x=scene.render.resolution_x, y=scene.render.resolution_y)
    centers, radii = swept_balls(run)
    seen = (
        np.insert(centers, 3, 1, axis=1) @ np.array(lens @ camera.matrix_world.normalized().inverted_safe()).T
    )
    reaches = radii[:, None] * (lens[0][0], lens[1][1])
    corners = np.hstack([seen[:, :2] - reaches, seen[:, :2] + reaches])[seen[:, 3] > 0]
    return np.asarray(0.5 + 0.5 * corners / seen[seen[:, 3] > 0, 3:])


def overlaps(window: Window, others: Array) -> Array:
    sides = np.minimum(others[:, 2:], window[2:]) - np.maximum(others[:, :2], window[:2])
    return np.asarray(np.maximum(sides, 0).prod(axis=1))
