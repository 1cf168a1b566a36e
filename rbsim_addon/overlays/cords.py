"""Springs, ropes and rods as objects that render. They hang between their ends, and so follow any later bake."""

from __future__ import annotations

import math
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ..blender.node_trees import TreeBuilder
from ..blender.units import Array
from ..shapes.build_shapes import material_of
from .figures import COILS
from .fixed_figures import Link, owner_at
from .generated_objects import empty, pin, world_matrix

STEEL, HEMP = (0.55, 0.57, 0.6, 1.0), (0.5, 0.33, 0.14, 1.0)
POINTS_IN_A_COIL, POINTS_IN_A_ROPE = 16, 33
# Of a spring's length: the straight wire at each end.
LEAD = 0.08


def make(link: Link) -> list[bpy.types.Object]:
    """Make the mesh, and an Empty at each of its ends."""
    name, ends = f"{link.name} {link.kind.title()}", []
    for word, (address, points) in (("Start", link.near), ("End", link.far)):
        ends.append(empty(f"{name} {word}"))
        ends[-1].location = points[0]
        if holder := owner_at(address):
            pin(ends[-1], holder)
    nodes = TreeBuilder(name)
    near, far = (
        nodes.add("GeometryNodeObjectInfo", end, transform_space="RELATIVE")[0].node.outputs["Location"]
        for end in ends
    )
    count = {"spring": COILS * POINTS_IN_A_COIL + 1, "rope": POINTS_IN_A_ROPE, "rod": 2}[link.kind]
    line = nodes.add("GeometryNodeMeshLine", count, near, far, mode="END_POINTS")[0]
    share = nodes.math("DIVIDE", nodes.add("GeometryNodeInputIndex")[0], count - 1)
    chord = _vector(nodes, "SUBTRACT", far, near)
    if link.kind != "rod":
        offset = (
            _winding(nodes, share, chord, link.radius)
            if link.kind == "spring"
            else _sag(nodes, share, chord, link.length)
        )
        line = nodes.add("GeometryNodeSetPosition", line, None, None, offset)[0]
    wire = nodes.add("GeometryNodeCurvePrimitiveCircle", 8, 0.16 * link.radius)[0]
    tube = nodes.add("GeometryNodeCurveToMesh", nodes.add("GeometryNodeMeshToCurve", line)[0], wire)[0]
    nodes.finish(
        nodes.add("GeometryNodeSetMaterial", tube, None, material_of(HEMP if link.kind == "rope" else STEEL))[
            0
        ]
    )
    cord = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    nodes.put_on(cord, link.kind.title())
    return [cord, *ends]


def ends_of(link: Link) -> Array:
    """Where they are now."""
    ends = [(owner_at(address), Vector(points[0])) for address, points in (link.near, link.far)]
    return np.array([world_matrix(holder) @ point if holder else point for holder, point in ends])


def _vector(nodes: TreeBuilder, operation: str, *inputs: Any) -> Any:
    return nodes.add("ShaderNodeVectorMath", *inputs, operation=operation)[0]


def _winding(nodes: TreeBuilder, share: Any, chord: Any, radius: float) -> Any:
    """From the straight line to a helix, whose first and last points stay on it."""
    is_wound = nodes.math("COMPARE", share, 0.5, 0.5 - 1.5 / (COILS * POINTS_IN_A_COIL))
    is_inner = nodes.math("COMPARE", share, 0.5, 0.5 - 0.5 / (COILS * POINTS_IN_A_COIL))
    # Square to the chord unless that lies along this odd direction.
    side = _vector(nodes, "NORMALIZE", _vector(nodes, "CROSS_PRODUCT", chord, (0.53, 0.79, 0.31)))
    angle = nodes.math("MULTIPLY", share, COILS * math.tau)
    around = nodes.add("ShaderNodeVectorRotate", side, None, chord, angle)[0]
    squeeze = nodes.math("MULTIPLY", nodes.math("MULTIPLY_ADD", share, -2 * LEAD, LEAD), is_inner)
    outwards = _vector(nodes, "SCALE", around, nodes.math("MULTIPLY", is_wound, radius))
    return _vector(nodes, "ADD", outwards, _vector(nodes, "SCALE", chord, squeeze))


def _sag(nodes: TreeBuilder, share: Any, chord: Any, length: float) -> Any:
    """Down to a parabola that is about as long as the rope: exactly so when nearly taut, and when its ends meet."""
    span = _vector(nodes, "LENGTH", chord)
    spare = nodes.math("SQRT", nodes.math("SUBTRACT", length**2, nodes.math("MULTIPLY", span, span)))
    depth = nodes.math(
        "MULTIPLY", spare, nodes.math("MULTIPLY_ADD", span, (math.sqrt(3) / 4 - 0.5) / length, 0.5)
    )
    bow = nodes.math("MULTIPLY", share, nodes.math("SUBTRACT", 1, share))
    return _vector(nodes, "SCALE", (0, 0, -4), nodes.math("MULTIPLY", bow, depth))
