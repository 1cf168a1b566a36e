"""Text that goes with a moving point, faces the camera, and may tell an arrow's value."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..blender.node_trees import TreeBuilder
from ..blender.units import Array
from . import screen
from .generated_objects import animate
from .screen import Color

# Of the picture's height, and at most of an arrow's full length.
HEIGHT, TALLEST = 0.042, 0.3
# In letter heights.
LETTER_WIDTH, LINE, MARGIN, OUTLINE = 0.46, 0.95, 0.3, 0.045
OUTLINE_COLOR: Color = (0.04, 0.05, 0.08)
# More than so many are not moved out of one another's way.
MOST_PARTED = 16
PARTING_ROUNDS = 12
# In frames: how long a label takes to step aside.
EASING = 5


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


def make(
    scene: bpy.types.Scene, labels: Sequence[Label], frames: Array, full: float, in_front: bool
) -> list[bpy.types.Object]:
    """They are laid out and sized for the scene's camera as it stands now. With none, they face the front.

    `in_front` brings them half way to that camera along their lines of sight, so that no body hides them.
    """
    if not labels:
        return []
    points = np.stack([label.points for label in labels], axis=1)
    view = np.array([(1.0, 0, 0), (0, 0, 1), (0, -1, 0)])
    size, camera = (
        0.5 * TALLEST * full,
        scene.camera if scene.camera and scene.camera.type == "CAMERA" else None,
    )
    if camera:
        view = np.array(camera.matrix_world.to_quaternion().to_matrix()).T
        now = int(abs(frames - scene.frame_current).argmin())
        distance = math.dist(camera.matrix_world.translation, points[now].mean(axis=0))
        size = min(
            HEIGHT * _picture_height(scene, camera, distance), math.inf if in_front else TALLEST * full
        )
    boxes = size * np.array(
        [
            (LETTER_WIDTH * max(len(own.text), 9 * bool(own.readout)), LINE * (1 + bool(own.readout)))
            for own in labels
        ]
    )
    ways = np.stack([label.away for label in labels], axis=1)
    ways = (ways / np.maximum(np.linalg.norm(ways, axis=2, keepdims=True), 1e-30)) @ view.T
    # What points at the camera has its label above it.
    flat = ways[..., :2] + (0, 0.6) * ways[..., 2:] ** 2
    offsets = flat / np.maximum(abs(flat).max(axis=2, keepdims=True), 0.5) * (boxes / 2 + MARGIN * size)
    shown = np.stack([label.is_shown for label in labels], axis=1)
    if len(labels) <= MOST_PARTED:
        offsets[..., 1] += _parting(points @ view[:2].T + offsets, boxes + 0.1 * size, shown, frames)
    made = []
    for column, label in enumerate(labels):
        text = screen.lettering(label.text, 1.0, label.color)
        text.name = f"{label.name} Label"
        _dress(text, label)
        places, scales = (
            points[:, column] + offsets[:, column] @ view[:2],
            np.outer(shown[:, column], [size / (1 + in_front)] * 3),
        )
        animate(text, frames, {"location": places, "scale": scales})
        text.rotation_euler.x = math.pi / 2
        if camera:
            facing: Any = text.constraints.new("COPY_ROTATION")
            facing.target = screen.screen_of(scene)
        if camera and in_front:
            nearer: Any = text.constraints.new("COPY_LOCATION")
            nearer.target, nearer.influence = camera, 0.5
        made.append(text)
    return made


def _picture_height(scene: bpy.types.Scene, camera: Any, distance: float) -> float:
    """What its picture spans at that distance, or its width if that is less."""
    top, _, bottom, _ = camera.data.view_frame(scene=scene)
    span = min(top.y - bottom.y, top.x - bottom.x)
    return float(span if camera.data.type == "ORTHO" else span * distance / -top.z)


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
