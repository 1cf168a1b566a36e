"""Text that goes with a moving point, faces the camera, and may tell an arrow's value."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ..blender.node_trees import TreeBuilder
from ..blender.units import Array
from . import label_layout, screen
from .generated_objects import animate
from .label_layout import LINE, Label, Readout, Stage
from .screen import Color

# In letter heights.
OUTLINE = 0.06
OUTLINE_COLOR: Color = (0.04, 0.05, 0.08)


def make(
    scene: bpy.types.Scene, labels: Sequence[Label], frames: Array, full: float, stage: Stage | None
) -> list[bpy.types.Object]:
    """They are laid out and sized for the scene's camera as it stands now. With none, they face the front.

    On a `stage` they all look equally large, and come half way to the camera, so that no body hides them.
    """
    if not labels:
        return []
    camera: Any = scene.camera if scene.camera and scene.camera.type == "CAMERA" else None
    places, sizes = label_layout.lay_out(scene, camera, labels, frames, full, stage)
    made = []
    for column, label in enumerate(labels):
        text = screen.lettering(label.text, 1.0, label.color)
        text.name, text.rotation_euler.x = f"{label.name} Label", math.pi / 2
        _dress(text, label)
        scales = np.outer(sizes[:, column] * label.is_shown, np.full(3, 0.5 if stage else 1))
        animate(text, frames, {"location": places[:, column], "scale": scales})
        if camera:
            facing: Any = text.constraints.new("COPY_ROTATION")
            facing.target = screen.screen_of(scene)
        if stage:
            nearer: Any = text.constraints.new("COPY_LOCATION")
            nearer.target, nearer.influence = camera, 0.5
        made.append(text)
    return made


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
