"""The meshes, tubes and materials of which illustrations are made."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from mathutils import Quaternion, Vector
from numpy.typing import ArrayLike

from ..blender.units import Array
from ..shapes.build_shapes import shader_of
from .generated_objects import animate
from .screen import Color, linear, unlit

SIDES = 24
# The share of its colour that a material gives off by itself, so that it shows in any light.
GLOW = 0.45
# In Blender lengths: Blender merges points of a curve that lie so near.
_MERGED = 1e-4


def glowing_material(color: Color, opacity: float = 1.0) -> bpy.types.Material:
    name = "rbsim Glow " + "".join(f"{round(255 * part):02X}" for part in (*color[:3], opacity))
    if (name, None) in bpy.data.materials:
        return bpy.data.materials[name, None]
    material = bpy.data.materials.new(name)
    material.diffuse_color, material.roughness = (*linear(color), opacity), 0.5
    inputs = shader_of(material, "BSDF_PRINCIPLED").inputs
    inputs["Base Color"].default_value = (*((1 - GLOW) * part for part in linear(color)), 1)
    inputs["Emission Color"].default_value = (*linear(color), 1)
    inputs["Emission Strength"].default_value, inputs["Alpha"].default_value = GLOW, opacity
    inputs["Specular IOR Level"].default_value = 0.2
    if opacity < 1:
        material.surface_render_method = "BLENDED"
    return material


def lathed_points(outline: ArrayLike, sides: int = SIDES) -> Array:
    """The vertices of rings about z, each given as a radius and a height."""
    (radii, heights), angles = np.transpose(outline)[..., None], np.arange(sides) * 2 * np.pi / sides
    return np.dstack([radii * np.cos(angles), radii * np.sin(angles), heights + 0 * angles]).reshape(-1, 3)


def lathed(name: str, outline: ArrayLike, material: bpy.types.Material, sides: int = SIDES) -> Any:
    """Make an object of those rings, which is smooth but for its corners."""
    points, mesh = lathed_points(outline, sides), bpy.data.meshes.new(name)
    faces = [
        [ring + side, ring + (side + 1) % sides, ring + sides + (side + 1) % sides, ring + sides + side]
        for ring in range(0, len(points) - sides, sides)
        for side in range(sides)
    ]
    mesh.from_pydata(points.tolist(), [], faces, shade_flat=False)
    mesh.set_sharp_from_angle(angle=0.6)
    mesh.materials.append(material)
    return unlit(bpy.data.objects.new(name, mesh))


def ball(name: str, radii: ArrayLike, material: bpy.types.Material) -> Any:
    angles = np.linspace(0, np.pi, SIDES + 1)
    made = lathed(name, np.column_stack([np.sin(angles), -np.cos(angles)]), material, 2 * SIDES)
    made.scale = np.full(3, radii)
    return made


def tubes(name: str, paths: list[Array], radius: float, material: bpy.types.Material) -> Any:
    tube: Any = bpy.data.curves.new(name, "CURVE")
    tube.dimensions, tube.bevel_depth, tube.bevel_resolution = "3D", radius, 2
    for path in paths:
        spline = tube.splines.new("POLY")
        spline.points.add(len(path) - 1)
        spline.points.foreach_set("co", np.insert(path, 3, 1, axis=1).ravel())
    tube.materials.append(material)
    return unlit(bpy.data.objects.new(name, tube))


def trail(name: str, frames: Array, path: Array, radius: float, color: Color) -> Any:
    """Make a tube along a path, keyed to grow as it is gone along."""
    # Merged points would put the tip out of step after a pause.
    points, reached = [path[0]], []
    for place in path:
        if np.linalg.norm(place - points[-1]) > max(0.1 * radius, _MERGED):
            points.append(place)
        reached.append(len(points) - 1)
    made = tubes(name, [np.array(points)], radius, glowing_material(color))
    animate(made.data, frames, {"bevel_factor_end": np.divide(reached, reached[-1] or 1)})
    return made


def turns_along(vectors: Array) -> Array:
    """Quaternions that take z along each, by the least turn from the one before, so that none flips between keys."""
    turns, turn = [], Quaternion()
    for vector in vectors.tolist():
        if any(vector):
            turn = (turn @ Vector((0, 0, 1))).rotation_difference(Vector(vector).normalized()) @ turn
            turn.normalize()
        turns.append(turn[:])
    return np.array(turns)
