"""The overlays' arrows and paths as plain keyed objects, which render."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from mathutils import Quaternion, Vector

import rbsim

from ..baking import recording
from ..blender import fcurves
from ..blender.units import Array
from ..shapes.build_shapes import material_of
from . import generated_objects
from .drawing import STYLES
from .fixed_figures import fixed_figures_of
from .lines import chosen

# The radius and height of each ring of an arrow of length 1.
_OUTLINE = ((0.0, 0.0), (0.018, 0.0), (0.018, 0.8), (0.06, 0.8), (0.0, 1.0))
_SIDES = 16
# Of its body's size.
_TRAIL_RADIUS = 0.02
# In Blender lengths.
_MERGED = 1e-4


def add_illustrations(context: bpy.types.Context) -> int:
    """Make the arrows and trails that the overlays show, in place of the last ones, and say how many."""
    run, settings = recording.required(context.scene), context.scene.rbsim.overlay
    names, made = fixed_figures_of(context).names, []
    for column in chosen(run.bodies, names) if settings.paths else ():
        path, radius = run.centers[:, column], _TRAIL_RADIUS * run.sizes[column] * settings.size
        if np.ptp(path, axis=0).max() > radius:
            made.append(_trail(f"{run.bodies[column]} Trail", run.frames, path, radius))
    for style, owners, tails, vectors in (
        ("angular_momentum", run.bodies, run.centers, run.spin_arrows),
        ("thrust", run.rotors, run.hubs, run.thrust_arrows),
    ):
        columns = chosen(owners, names) if getattr(settings, style) else ()
        mesh = _arrow_mesh(style) if len(columns) else None
        for column in columns:
            made.append(bpy.data.objects.new(f"{owners[column]} {mesh.name.split('.')[0]}", mesh))
            _key_arrow(made[-1], run.frames, tails[:, column], vectors[:, column] * settings.size)
    if not made:
        raise rbsim.ModelError(
            "The overlays show no arrow or path. Tick Paths, Angular Momentum or Thrust, for bodies that have them."
        )
    generated_objects.replace(context.scene, "rbsim Arrows and Trails", made)
    return len(made)


def _material(style: str) -> bpy.types.Material:
    """A material in the colour of an overlay's style, converted from the screen's colours to linear."""
    return material_of([*(part**2.2 for part in STYLES[style][0][:3]), 1.0])


def _arrow_mesh(style: str) -> bpy.types.Mesh:
    angles = np.arange(_SIDES) * 2 * np.pi / _SIDES
    vertices = [(radius * np.cos(at), radius * np.sin(at), z) for radius, z in _OUTLINE for at in angles]
    faces = [
        [ring + side, ring + (side + 1) % _SIDES, ring + _SIDES + (side + 1) % _SIDES, ring + _SIDES + side]
        for ring in range(0, len(vertices) - _SIDES, _SIDES)
        for side in range(_SIDES)
    ]
    mesh = bpy.data.meshes.new(style.replace("_", " ").title())
    mesh.from_pydata(vertices, [], faces)
    mesh.materials.append(_material(style))
    return mesh


def _key_arrow(arrow: bpy.types.Object, frames: Array, tails: Array, vectors: Array) -> None:
    turns, turn = [], Quaternion()
    for vector in vectors:
        # The least turn from the frame before, so that it never flips between two keys.
        if vector.any():
            turn = (turn @ Vector((0, 0, 1))).rotation_difference(Vector(vector).normalized()) @ turn
        turns.append(turn.normalized()[:])
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True).repeat(3, axis=1)
    arrow.rotation_mode = "QUATERNION"
    fcurves.assign(arrow, bpy.data.actions.new(arrow.name))
    for path, rows in (("location", tails), ("rotation_quaternion", np.array(turns)), ("scale", lengths)):
        for index, values in enumerate(rows.T):
            generated_objects.key_linearly(fcurves.new_curve(arrow, path, index), frames, values)


def _trail(name: str, frames: Array, path: Array, radius: float) -> bpy.types.Object:
    """Make a tube along a body's path, keyed to grow as the body goes."""
    # Blender merges points that lie together, which would put the tip out of step after a pause.
    points, reached = [path[0]], []
    for place in path:
        if np.linalg.norm(place - points[-1]) > max(0.1 * radius, _MERGED):
            points.append(place)
        reached.append(len(points) - 1)
    tube: Any = bpy.data.curves.new(name, "CURVE")
    tube.dimensions, tube.bevel_depth, tube.bevel_resolution = "3D", radius, 2
    spline = tube.splines.new("POLY")
    spline.points.add(len(points) - 1)
    spline.points.foreach_set("co", np.insert(np.array(points), 3, 1, axis=1).ravel())
    tube.materials.append(_material("paths"))
    fcurves.assign(tube, bpy.data.actions.new(name))
    generated_objects.key_linearly(
        fcurves.new_curve(tube, "bevel_factor_end", 0), frames, np.divide(reached, reached[-1] or 1)
    )
    return bpy.data.objects.new(name, tube)
