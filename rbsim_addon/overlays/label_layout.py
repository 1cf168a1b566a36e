"""Where labels stand and how large they are, so that a camera can read them all."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..blender.framing import Window
from ..blender.units import Array
from .screen import Color

# Of the picture's height, and at most of an arrow's full length.
HEIGHT, TALLEST = 0.042, 0.3
# In letter heights.
LETTER_WIDTH, LINE, MARGIN = 0.46, 0.95, 0.3
# Of the full length: how far they come towards a camera that stands still, to be clear of their bodies.
CLEAR = 0.6
# More than so many are not moved out of one another's way.
MOST_PARTED = 16
PARTING_ROUNDS = 12
# In frames: how long a label takes to step aside.
EASING = 5
_FRONT = np.array([(1.0, 0, 0), (0, 0, 1), (0, -1, 0)])


class Readout(NamedTuple):
    """A second line, with the length of an arrow times `factor`. It gets three digits at the `longest`."""

    arrow: bpy.types.Object
    factor: float
    unit: str
    longest: float


class Label(NamedTuple):
    """At each sample it stands just beyond its point in the direction `away`, if it `is_shown`."""

    name: str
    text: str
    color: Color
    points: Array
    away: Array
    is_shown: Any
    readout: Readout | None = None


class Stage(NamedTuple):
    """Where labels must stay in the picture of a camera that is at these `eyes` and does not turn."""

    window: Window
    eyes: Array


def lay_out(
    scene: bpy.types.Scene,
    camera: Any,
    labels: Sequence[Label],
    frames: Array,
    full: float,
    stage: Stage | None,
) -> tuple[Array, Array]:
    """The middle of each label and the height of its letters, at each sample. `camera` is the scene's, or None."""
    view = np.array(camera.matrix_world.to_quaternion().to_matrix()).T if camera else _FRONT
    points = np.stack([label.points for label in labels], axis=1)
    if stage:
        layout = _on_stage(scene, points, view, stage)
    else:
        layout = _in_the_open(
            scene, camera, points, view, int(abs(frames - scene.frame_current).argmin()), full
        )
    offsets = _offsets(labels, layout.seen, view, layout.bounds, frames)
    return layout.points + layout.sizes[..., None] * offsets @ view[:2], layout.sizes


class _Layout(NamedTuple):
    """Each is (samples, labels, ...): points and letter heights in the world, and points as seen, in letter heights."""

    points: Array
    sizes: Array
    seen: Array
    bounds: Array | None = None


def _picture(scene: bpy.types.Scene) -> tuple[Array, Array]:
    """The bottom left of its camera's picture, and its width and height, at a distance of one."""
    top, _, bottom, _ = np.array(scene.camera.data.view_frame(scene=scene))
    distance = 1 if scene.camera.data.type == "ORTHO" else -top[2]
    return bottom[:2] / distance, (top - bottom)[:2] / distance


def _on_stage(scene: bpy.types.Scene, points: Array, view: Array, stage: Stage) -> _Layout:
    (corner, span), seen = _picture(scene), (points - stage.eyes[:, None]) @ view.T
    sizes, size = (HEIGHT * span.min() * depth for depth in (np.maximum(-seen[..., 2], 1e-6), 1))
    bounds = (corner + span * np.reshape(stage.window, (2, 2))) / size
    return _Layout(points, sizes, seen[..., :2] / sizes[..., None], bounds)


def _in_the_open(
    scene: bpy.types.Scene, camera: Any, points: Array, view: Array, now: int, full: float
) -> _Layout:
    size, flat = 0.5 * TALLEST * full, points @ view[:2].T
    if camera:
        seen, is_flat = (
            (points - np.array(camera.matrix_world.translation)) @ view.T,
            camera.data.type == "ORTHO",
        )
        distance = 1.0 if is_flat else float(np.linalg.norm(seen[now].mean(axis=0)))
        size = min(HEIGHT * _picture(scene)[1].min() * distance, TALLEST * full)
        if not (is_flat or camera.parent or camera.constraints or camera.animation_data):
            depths = np.maximum(-seen[..., 2:], camera.data.clip_start)
            flat, points = (
                seen[..., :2] * distance / depths,
                points - np.minimum(CLEAR * full / depths, 0.5) * seen @ view,
            )
    return _Layout(points, np.full(points.shape[:2], size), flat / size)


def _offsets(
    labels: Sequence[Label], points: Array, view: Array, bounds: Array | None, frames: Array
) -> Array:
    """(samples, labels, 2): from each point to the middle of its label. All is in letter heights, across the view."""
    boxes = np.array(
        [
            (LETTER_WIDTH * max(len(own.text), 9 * bool(own.readout)), LINE * (1 + bool(own.readout)))
            for own in labels
        ]
    )
    ways = np.stack([label.away for label in labels], axis=1)
    ways = (ways / np.maximum(np.linalg.norm(ways, axis=2, keepdims=True), 1e-30)) @ view.T
    # What points at the camera has its label above it.
    ways = ways[..., :2] + (0, 0.6) * ways[..., 2:] ** 2
    middles = points + ways / np.maximum(abs(ways).max(axis=2, keepdims=True), 0.5) * (boxes / 2 + MARGIN)
    bottom_left, top_right = (-np.inf, np.inf) if bounds is None else bounds
    low, high = bottom_left + boxes / 2, top_right - boxes / 2
    inside = np.clip(middles, low, high)
    # One that is pushed back along its arrow makes way for it.
    aside = np.minimum(2 * abs(inside - middles)[..., 0], boxes[:, 1] / 2 + 2 * MARGIN)
    inside[..., 1] += aside * np.clip(1 + 10 * ways[..., 1], -1, 1)
    if len(labels) <= MOST_PARTED:
        shown = np.stack([own.is_shown for own in labels], axis=1)
        room = (low - inside)[..., 1], (high - inside)[..., 1]
        inside[..., 1] += _parting(inside, boxes + 0.1, shown, room, frames)
    return np.asarray(np.clip(inside, low, high) - points)


def _parting(middles: Array, boxes: Array, shown: Any, room: tuple[Array, Array], frames: Array) -> Array:
    """(samples, labels): how far up each must go, within its `room`, so that the boxes do not overlap."""
    lifts = np.clip(0.0, *room)
    for _, (a, b) in itertools.product(range(PARTING_ROUNDS), itertools.combinations(range(len(boxes)), 2)):
        (across, up), (wide, high) = (middles[:, a] - middles[:, b]).T, (boxes[a] + boxes[b]) / 2
        up = up + lifts[:, a] - lifts[:, b]
        push = np.maximum(high - abs(up), 0) * (abs(across) < 1.1 * wide) * shown[:, a] * shown[:, b]
        lifts[:, a] += np.copysign(push / 2, up)
        lifts[:, b] -= np.copysign(push / 2, up)
        # What an edge takes from one label, the next rounds give to the other.
        lifts[:, [a, b]] = np.clip(lifts[:, [a, b]], *(limit[:, [a, b]] for limit in room))
    reach = round(EASING / 2 * (len(frames) - 1) / max(float(np.ptp(frames)), 1))
    padded = np.pad(lifts, ((reach, reach), (0, 0)), "edge")
    return np.asarray(np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1, axis=0).mean(axis=2))
