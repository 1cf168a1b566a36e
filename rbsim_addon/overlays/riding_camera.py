"""A camera that goes with a body."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ..baking import recording
from ..blender import framing
from ..blender.owners import Owner, is_bone, name_of, world_length
from . import screen
from .generated_objects import empty, pin, world_matrix

# On the camera: its body, and whether it turns with that.
MARK = "_rbsim_riding"
# Of the body's size: the room that is left for its arrows.
ROOM = 2.2


def way_to_camera(scene: bpy.types.Scene) -> Vector:
    """The direction that the scene's camera looks from, or a usual one if it has none."""
    return (
        scene.camera.matrix_world.to_quaternion() @ Vector((0, 0, 1)) if scene.camera else framing.USUAL_WAY
    )


def add(
    scene: bpy.types.Scene,
    body: Owner,
    turns: bool,
    window: framing.Window = framing.WHOLE,
    least_reach: float = 0.0,
) -> list[bpy.types.Object]:
    """Make the scene's camera a new one, which frames the body from where the last one looked.

    Returns it, and unless it `turns` the Empty at the body's centre that it goes with. They are in no collection yet.
    """
    center, size = _ball_of(scene, body)
    camera: Any = bpy.data.objects.new(f"{body.name} Camera", bpy.data.cameras.new(f"{body.name} Camera"))
    camera.data.display_size, last = size, scene.camera
    if last and last.type == "CAMERA":
        camera.data.clip_end = last.data.clip_end
    framing.aim(
        scene,
        camera,
        np.zeros((1, 3)),
        np.array([max(ROOM * size, least_reach + size)]),
        way_to_camera(scene),
        window,
    )
    made, camera[MARK] = [camera], {"body": name_of(body), "turns": turns}
    if turns:
        camera.location += center
    else:
        made.append(empty(f"{body.name} Camera Mount", size / 4))
        made[-1].location = center
        along = camera.constraints.new("COPY_LOCATION")
        along.target, along.use_offset = made[-1], True
    pin(made[-1], body, world_matrix(body).inverted_safe())
    scene.camera = camera
    if screen.existing(scene):
        screen.screen_of(scene)
    return made


def _ball_of(scene: bpy.types.Scene, body: Any) -> tuple[Vector, float]:
    """Its centre of mass if the bake tells that, or else the middle of its bounds; and how far it reaches."""
    if is_bone(body):
        return body.id_data.matrix_world @ body.center, world_length(body)
    parts = [obj for obj in (body, *body.children_recursive) if obj.dimensions.length and not obj.hide_render]
    corners = np.array(
        [obj.matrix_world @ Vector(at) for obj in parts for at in obj.bound_box]
        or [body.matrix_world.translation]
    )
    center, run = (corners.min(axis=0) + corners.max(axis=0)) / 2, recording.load(scene)
    for column in np.flatnonzero(run.bodies == name_of(body)) if run else ():
        found = run.at(run.centers[:, column], scene.frame_current_final)
        # A baked rig may have been moved since.
        center = (
            found if (corners.min(axis=0) <= found).all() and (found <= corners.max(axis=0)).all() else center
        )
    return Vector(center), float(np.linalg.norm(corners - center, axis=1).max()) or body.empty_display_size
