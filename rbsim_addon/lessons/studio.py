"""Lights, a backdrop and a camera for a lesson. What the user has set up stays as it is."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ..blender import framing
from ..blender.units import Array
from ..overlays.generated_objects import MARK
from ..scene import hierarchy
from ..scene.staging import back_to_this_frame
from ..shapes.build_shapes import shader_of

BACKDROP, FLOOR = (0.016, 0.021, 0.034), (0.014, 0.018, 0.03, 1.0)
# Each sun's name, strength, and the way towards it. The last one outlines the bodies from behind.
SUNS = (("Key", 3.2, (-0.45, -0.6, 1.0)), ("Fill", 1.2, (0.9, -0.7, 0.25)), ("Rim", 1.6, (0.3, 1.0, 0.5)))
LENS = 60
# At so many frames the scene is looked at to find what must be in view.
GLANCES = 24
# Of the room that the motion takes: fixed things that are larger are scenery, and need not be in view.
SCENERY = 2.0


def light(scene: bpy.types.Scene) -> None:
    """Add suns if it has no light, and a dark backdrop if it has no world."""
    if not any(obj.type == "LIGHT" for obj in scene.objects):
        for name, strength, towards in SUNS:
            sun: Any = bpy.data.objects.new(name, bpy.data.lights.new(name, "SUN"))
            sun.data.energy, sun.data.angle, sun.data.use_shadow = strength, math.radians(12), name == "Key"
            sun.location = 5 * Vector(towards)
            sun.rotation_euler = Vector(towards).to_track_quat("Z", "Y").to_euler()
            scene.collection.objects.link(sun)
    if scene.world is None:
        scene.world = bpy.data.worlds.new("Backdrop")
        scene.world.color = BACKDROP
        shader_of(scene.world, "BACKGROUND").inputs["Color"].default_value = (*BACKDROP, 1.0)


def darken_floor(scene: bpy.types.Scene, keeps_pattern: bool) -> None:
    """Have a new preset's floor fade into the backdrop. Under a craft, it stays as it is but in Workbench."""
    for obj in scene.objects:
        if obj.type == "MESH" and (obj.rbsim.shape == "PLANE" or obj.hide_select):
            material = obj.data.materials[0] = obj.data.materials[0].copy()
            material.diffuse_color = FLOOR
            if not keeps_pattern:
                inputs = shader_of(material, "BSDF_PRINCIPLED").inputs
                inputs["Base Color"].default_value, inputs["Specular IOR Level"].default_value = FLOOR, 0


def bounds(scene: bpy.types.Scene) -> Array:
    """Points whose hull holds the bodies all through the frame range."""
    parts = [obj for obj in scene.objects if obj.type == "MESH" and not (obj.hide_render or obj.get(MARK))]
    moving, fixed = [], []
    for obj in parts:
        body = hierarchy.body_of(obj)
        if obj.find_armature() or (body and hierarchy.can_be_pushed(body)):
            moving.append(obj)
        elif body and obj.rbsim.shape != "PLANE":
            fixed.append(obj)
    found = [np.zeros((0, 3))]
    with back_to_this_frame(scene):
        for frame in np.linspace(scene.frame_start, scene.frame_end, GLANCES).round():
            scene.frame_set(int(frame))
            found += map(_corners, moving)
    points = np.concatenate(found)
    room = SCENERY * np.ptp(points, axis=0).max() if len(points) else math.inf
    return np.concatenate([points, *(_corners(obj) for obj in fixed if max(obj.dimensions[:]) < room)])


def _corners(obj: bpy.types.Object) -> Array:
    matrix = np.array(obj.matrix_world)
    return np.asarray(np.array(obj.bound_box) @ matrix[:3, :3].T + matrix[:3, 3])


def add_camera(
    scene: bpy.types.Scene, balls: Sequence[tuple[Array, float]], towards: Vector, window: framing.Window
) -> bpy.types.Object:
    """Make the scene's camera a new one, with balls of those centres and radii in the window."""
    centers = np.concatenate([own for own, _ in balls])
    last = scene.camera
    camera = scene.camera = bpy.data.objects.new("Lesson Camera", bpy.data.cameras.new("Lesson Camera"))
    camera.data.lens, camera.data.display_size = LENS, 0.2 * np.ptp(centers, axis=0).max()
    if last and last.type == "CAMERA":
        camera.data.clip_end = last.data.clip_end
        # A planet's horizon needs a wide view.
        camera.data.lens = last.data.lens if scene.rbsim.follow else LENS
    framing.aim(
        scene,
        camera,
        centers,
        np.concatenate([np.full(len(own), radius) for own, radius in balls]),
        towards,
        window,
    )
    return camera
