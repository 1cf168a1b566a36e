"""Text that goes with a moving point, faces the camera, and may tell an arrow's value."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..blender.framing import Window
from ..blender.node_trees import TreeBuilder
from ..blender.units import Array
from . import screen
from .generated_objects import animate
from .screen import Color

# Of the picture's height, and at most of an arrow's full length.
HEIGHT, TALLEST = 0.042, 0.3
# In letter heights.
LETTER_WIDTH, LINE, MARGIN, OUTLINE = 0.46, 0.95, 0.3, 0.06
OUTLINE_COLOR: Color = (0.04, 0.05, 0.08)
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


def make(
    scene: bpy.types.Scene, labels: Sequence[Label], frames: Array, full: float, stage: Stage | None
) -> list[bpy.types.Object]:
    """They are laid out and sized for the scene's camera as it stands now. With none, they face the front.

    On a `stage` they all look equally large, and come half way to the camera, so that no body hides them.
    """
    if not labels:
        return []
    points = np.stack([label.points for label in labels], axis=1)
    camera: Any = scene.camera if scene.camera and scene.camera.type == "CAMERA" else None
    view = np.array(camera.matrix_world.to_quaternion().to_matrix()).T if camera else _FRONT
    flat, depths, size, bounds = points @ view[:2].T, np.ones(points.shape[:2]), 0.5 * TALLEST * full, None
    if camera:
        top, _, bottom, _ = np.array(camera.data.view_frame(scene=scene))
        span = (top - bottom)[:2] / (1 if camera.data.type == "ORTHO" else -top[2])
        now = points[abs(frames - scene.frame_current).argmin()].mean(axis=0)
        distance = 1 if camera.data.type == "ORTHO" else math.dist(camera.matrix_world.translation, now)
        size = min(HEIGHT * span.min() * distance, TALLEST * full)
        if stage:
            seen = (points - stage.eyes[:, None]) @ view.T
            depths, size = np.maximum(-seen[..., 2], camera.data.clip_start), HEIGHT * span.min()
            flat = seen[..., :2] / depths[..., None]
            bounds = bottom[:2] / -top[2] + span * np.reshape(stage.window, (2, 2))
    offsets = _offsets(labels, flat / size, view, None if bounds is None else bounds / size, frames)
    made = []
    for column, label in enumerate(labels):
        text, sizes = screen.lettering(label.text, 1.0, label.color), size * depths[:, column, None]
        text.name, text.rotation_euler.x = f"{label.name} Label", math.pi / 2
        _dress(text, label)
        scales = sizes * label.is_shown[:, None] * np.full(3, 0.5 if stage else 1)
        animate(
            text, frames, {"location": label.points + sizes * offsets[:, column] @ view[:2], "scale": scales}
        )
        if camera:
            facing: Any = text.constraints.new("COPY_ROTATION")
            facing.target = screen.screen_of(scene)
        if stage:
            nearer: Any = text.constraints.new("COPY_LOCATION")
            nearer.target, nearer.influence = camera, 0.5
        made.append(text)
    return made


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
    low, high = (-np.inf, np.inf) if bounds is None else (bounds[0] + boxes / 2, bounds[1] - boxes / 2)
    inside = np.clip(middles, low, high)
    # One that is pushed back along its arrow makes way for it.
    inside[..., 1] += np.minimum(2 * abs(inside - middles)[..., 0], boxes[:, 1] / 2 + 2 * MARGIN)
    if len(labels) <= MOST_PARTED:
        inside[..., 1] += _parting(
            inside, boxes + 0.1, np.stack([own.is_shown for own in labels], axis=1), frames
        )
    return np.asarray(np.clip(inside, low, high) - points)


def _parting(middles: Array, boxes: Array, shown: Any, frames: Array) -> Array:
    """(samples, labels): how far up each must go, so that boxes about those middles do not overlap."""
    lifts = np.zeros(middles.shape[:2])
    for _, (a, b) in itertools.product(range(PARTING_ROUNDS), itertools.combinations(range(len(boxes)), 2)):
        (across, up), (wide, high) = (middles[:, a] - middles[:, b]).T, (boxes[a] + boxes[b]) / 2
        up = up + lifts[:, a] - lifts[:, b]
        push = np.maximum(high - abs(up), 0) * (abs(across) < 1.1 * wide) * shown[:, a] * shown[:, b]
        lifts[:, a] += np.copysign(push / 2, up)
        lifts[:, b] -= np.copysign(push / 2, up)
    reach = round(EASING / 2 * (len(frames) - 1) / max(float(np.ptp(frames)), 1))
    padded = np.pad(lifts, ((reach, reach), (0, 0)), "edge")
    return np.asarray(np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1, axis=0).mean(axis=2))


def _dress(text: Any, label: Label) -> None:
    """Add the readout, and a dark outline that lets it be read on any ground."""
    nodes = TreeBuilder(text.name)
    letters = nodes.geometry
    if label.readout:
        text.data.offset_y = LINE / 2
        letters = nodes.add(
            "GeometryNodeJoinGeometry", [letters, _readout(nodes, label.readout, label.color)]
        )[0]
    dark = nodes.add("GeometryNodeSetMaterial", letters, None, screen.flat_material(OUTLINE_COLOR))[0]
    # Each copy is at a depth of its own, since Cycles shows faces that lie in one another as noise.
    ring = nodes.add("GeometryNodeMeshCircle", 8, OUTLINE)[0]
    ring = nodes.add("GeometryNodeTransform", ring)[0]
    ring.node.inputs["Translation"].default_value = 0, 0, -OUTLINE
    ring.node.inputs["Rotation"].default_value = 0.3, 0.1, 0
    outline = nodes.add("GeometryNodeInstanceOnPoints", ring, None, dark)[0]
    whole = nodes.add("GeometryNodeJoinGeometry", [letters, outline])[0]
    nodes.finish(nodes.add("GeometryNodeRealizeInstances", whole)[0])
    nodes.put_on(text, "Readout and Outline")


def _readout(nodes: TreeBuilder, readout: Readout, color: Color) -> Any:
    scale = nodes.add("GeometryNodeObjectInfo", readout.arrow)[0].node.outputs["Scale"]
    value = nodes.math("MULTIPLY", nodes.add("ShaderNodeSeparateXYZ", scale)[2], readout.factor)
    decimals = max(2 - math.floor(math.log10(readout.factor * readout.longest * 1.001 or 1)), 0)
    number = nodes.add("FunctionNodeValueToString", value, decimals)[0]
    line = nodes.add("GeometryNodeStringJoin", " ", number)[0]
    unit = nodes.add("FunctionNodeInputString", string=readout.unit)[0]
    link = nodes.tree.links.new(unit, line.node.inputs["Strings"])
    link.swap_multi_input_sort_id(number.links[0])
    outlines = nodes.add("GeometryNodeStringToCurves", line, 0.9)[0]
    filled = nodes.add("GeometryNodeRealizeInstances", nodes.add("GeometryNodeFillCurve", outlines)[0])[0]
    right = nodes.add("ShaderNodeSeparateXYZ", nodes.add("GeometryNodeBoundBox", filled)[2])[0]
    shift = nodes.add("ShaderNodeCombineXYZ", nodes.math("MULTIPLY", right, -0.5), -0.75 * LINE)[0]
    placed = nodes.add("GeometryNodeSetPosition", filled, None, None, shift)[0]
    return nodes.add("GeometryNodeSetMaterial", placed, None, screen.flat_material(color))[0]
