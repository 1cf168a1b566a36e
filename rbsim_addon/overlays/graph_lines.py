"""A graph's curve: a line that grows to the present frame, and the dot at its tip."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ..blender import fcurves
from ..blender.node_trees import TreeBuilder, points_mesh
from ..blender.units import Array
from . import generated_objects, screen

# Of the picture's height: a tenth of a pixel in 1080.
_TOLERANCE = 1e-4
# A line against time that needs more keeps only the highest and the lowest point in each pixel.
MOST_STROKES = 4000
_DOT_SIDES, _CORNER_SIDES = 20, 8


def line_and_dot(
    name: str, frames: Array, places: Array, width: float, radius: float, color: screen.Color
) -> tuple[bpy.types.Object, bpy.types.Object]:
    """Make both for (samples, 2) places. Where a place is not finite the line has a gap, and the dot is gone."""
    is_there = np.asarray(np.isfinite(places).all(axis=1))
    places = np.where(is_there[:, None], places, 0)
    edges = np.flatnonzero(np.diff(is_there))
    ends = np.unique(np.r_[0, edges, edges + 1, len(frames) - 1])
    kept = drawn = _thinned(frames, places, ends)
    if len(kept) > MOST_STROKES and (np.diff(places[is_there, 0]) >= 0).all():
        drawn = np.union1d(ends, _extremes(places[:, 1]))
    strokes = np.array([drawn[:-1], drawn[1:]])
    return (
        _line(name, frames, places, strokes[:, is_there[strokes].all(axis=0)], width, color),
        _dot(f"{name} Dot", frames[kept], places[kept], is_there[kept], radius, color),
    )


def _thinned(frames: Array, places: Array, kept: Any) -> Any:
    """Add to the samples that are kept, until a point that goes evenly between them is where it should be."""
    while True:
        errors = [abs(np.interp(frames, frames[kept], part[kept]) - part) for part in places.T]
        is_off = np.maximum.reduceat(np.maximum(*errors), kept)[:-1] > _TOLERANCE
        more = np.union1d(kept, (kept[:-1] + kept[1:])[is_off] // 2)
        if len(more) == len(kept):
            return kept
        kept = more


def _extremes(heights: Array) -> Any:
    bins = np.array_split(np.arange(len(heights)), MOST_STROKES // 2)
    return [own[pick(heights[own])] for own in bins for pick in (np.argmin, np.argmax)]


def _line(
    name: str, frames: Array, places: Array, strokes: Any, width: float, color: screen.Color
) -> bpy.types.Object:
    """Each vertex stands for a stroke, of which the modifier draws as much as has happened."""
    starts, ends = np.insert(places, 2, 0, axis=1)[strokes]
    ways = ends - starts
    mesh = points_mesh(
        name,
        starts,
        way=("FLOAT_VECTOR", ways),
        angle=("FLOAT", np.arctan2(ways[:, 1], ways[:, 0])),
        begins=("FLOAT", frames[strokes[0]]),
        ends=("FLOAT", frames[strokes[1]]),
    )
    nodes = TreeBuilder(name)
    share = nodes.add(
        "ShaderNodeMapRange",
        nodes.frame(),
        nodes.attribute("begins", "FLOAT"),
        nodes.attribute("ends", "FLOAT"),
    )[0]
    way = nodes.add("ShaderNodeVectorMath", nodes.attribute("way", "FLOAT_VECTOR"), share, operation="SCALE")[
        0
    ]
    tips = nodes.add("GeometryNodeSetPosition", nodes.geometry, None, None, way)[0]
    square = nodes.add("GeometryNodeMeshGrid", 1, width, 2, 2)[0]
    square = nodes.add("GeometryNodeSetPosition", square, None, None, (-0.5, 0, 0))[0]
    turn = nodes.add("ShaderNodeCombineXYZ", 0, 0, nodes.attribute("angle", "FLOAT"))[0]
    length = nodes.add("ShaderNodeVectorMath", way, operation="LENGTH")[0]
    stretch = nodes.add("ShaderNodeCombineXYZ", length, 1, 1)[0]
    corner = nodes.add("GeometryNodeMeshCircle", _CORNER_SIDES, width / 2, fill_type="NGON")[0]
    has_begun = nodes.math("GREATER_THAN", share, 0)
    pieces = [
        nodes.add("GeometryNodeInstanceOnPoints", tips, has_begun, square, None, None, turn, stretch)[0],
        nodes.add("GeometryNodeInstanceOnPoints", tips, has_begun, corner)[0],
    ]
    whole = nodes.add("GeometryNodeRealizeInstances", nodes.add("GeometryNodeJoinGeometry", pieces)[0])[0]
    nodes.finish(nodes.add("GeometryNodeSetMaterial", whole, None, screen.flat_material(color))[0])
    line = screen.unlit(bpy.data.objects.new(name, mesh))
    nodes.put_on(line, "Grow")
    return line


def _dot(
    name: str, frames: Array, places: Array, is_there: Any, radius: float, color: screen.Color
) -> bpy.types.Object:
    mesh, angles = bpy.data.meshes.new(name), np.arange(_DOT_SIDES) * 2 * np.pi / _DOT_SIDES
    mesh.from_pydata(
        [(radius * np.cos(at), radius * np.sin(at), 0) for at in angles], [], [range(_DOT_SIDES)]
    )
    mesh.materials.append(screen.flat_material(color))
    dot = screen.unlit(bpy.data.objects.new(name, mesh))
    fcurves.assign(dot, bpy.data.actions.new(name))
    if not is_there.all():
        # It shows only from one finite sample to the next.
        sizes, flat = (is_there & np.r_[is_there[1:], True]).astype(float), np.zeros(len(frames))
        for curve in fcurves.new_curves(dot, "scale", range(2)):
            fcurves.add_keys(curve, frames, sizes, flat, flat, "CONSTANT")
    for curve, values in zip(fcurves.new_curves(dot, "location", range(2)), places.T, strict=True):
        generated_objects.key_linearly(curve, frames, values)
    return dot
