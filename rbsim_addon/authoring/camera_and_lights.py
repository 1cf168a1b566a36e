"""A camera, lights and a backdrop for a scene that lacks them."""

from __future__ import annotations

import math
from collections.abc import Sequence

import bpy
import numpy as np
from mathutils import Vector

import rbsim

from ..blender.units import Array
from ..rig.rig import BuiltRig
from ..scene import extents
from ..shapes.build_shapes import material_of, mesh_of, shader_of

SKY = (0.36, 0.41, 0.5)
FLOOR = (0.5, 0.52, 0.56, 1.0)
TOWARDS_CAMERA = Vector((0.42, -1.0, 0.36)).normalized()
TOWARDS_SUN = Vector((-0.45, -0.6, 1.0)).normalized()
# The share of the picture that the motion may take.
FILL = 0.92


def add_camera_and_lights(
    context: bpy.types.Context, rig: BuiltRig, origin: Sequence[float], aim_camera: bool
) -> None:
    """Add the camera, sun and backdrop that are missing. The user's camera moves only with `aim_camera`."""
    scene = rig.scene
    centers, radii = (part / rig.units.metres for part in extents.swept_balls(rig.spec))
    centers += origin
    middle, radius = extents.around(centers, radii)
    center = Vector(middle.tolist())
    ours = set(rig.collection.objects)
    others = [obj for obj in scene.objects if obj not in ours]
    is_alone = all(obj.type in ("CAMERA", "LIGHT") for obj in others)
    if is_alone:
        _zoom_views(context, center, radius)
    camera = scene.camera or next((obj for obj in others if obj.type == "CAMERA"), None)
    if camera is None:
        camera, aim_camera = _add(scene, bpy.data.cameras.new("Camera")), True
        camera.data.display_size = 0.4 * radius
    scene.camera = camera
    if aim_camera and camera.type == "CAMERA":
        _aim(scene, camera, centers, radii)
    if not any(obj.type == "LIGHT" for obj in others):
        sun = _add(scene, bpy.data.lights.new("Sun", "SUN"))
        sun.data.energy, sun.data.angle = 3.0, math.radians(12)
        sun.location = center + 4 * radius * TOWARDS_SUN
        sun.rotation_euler = TOWARDS_SUN.to_track_quat("Z", "Y").to_euler()
    if scene.world is None:
        scene.world = bpy.data.worlds.new("World")
        scene.world.color = SKY
        shader_of(scene.world, "BACKGROUND").inputs["Color"].default_value = (*SKY, 1.0)
    stands = any(isinstance(body.joint, rbsim.Fixed) for body in rig.spec.bodies.values())
    grounds = [obj for obj in ours if obj.rbsim.shape == "PLANE"]
    for ground in grounds:
        # It is endless, so it is drawn large only for a camera that is made to look at it.
        ground.scale = [(20 if is_alone and aim_camera else 0.4) * radius * rig.units.metres] * 3
    # With no floor, nothing shows that a craft moves.
    if (stands or rig.spec.flight_controllers or rig.spec.rotors) and not grounds and is_alone and aim_camera:
        floor = _add(scene, mesh_of(rbsim.Plane(), "Floor", 0.05 / radius))
        floor.data.materials.append(material_of(FLOOR, roughness=0.8))
        floor.location, floor.hide_select = origin, True


def zoom_to(context: bpy.types.Context, rig: BuiltRig) -> None:
    """Frame the rig as it stands in the viewport, if the scene holds nothing else to look at."""
    ours = set(rig.collection.objects)
    meshes = [obj for obj in ours if obj.type == "MESH"]
    if meshes and all(obj in ours or obj.type in ("CAMERA", "LIGHT") for obj in rig.scene.objects):
        corners = np.array([obj.matrix_world @ Vector(corner) for obj in meshes for corner in obj.bound_box])
        middle, radius = extents.around(corners, np.zeros(len(corners)))
        _zoom_views(context, Vector(middle.tolist()), radius)


def _zoom_views(context: bpy.types.Context, center: Vector, radius: float) -> None:
    """Zoom the 3D view to this ball, since from Blender's usual distance a preset is a speck.

    In the background, with no view at hand, all the views that the file saves are zoomed.
    """
    spaces = [area.spaces.active for screen in bpy.data.screens for area in screen.areas]
    for space in spaces if bpy.app.background else [context.space_data]:
        if isinstance(space, bpy.types.SpaceView3D) and space.region_3d:
            space.region_3d.view_location, space.region_3d.view_distance = center, 5 * radius


def _add(scene: bpy.types.Scene, data: bpy.types.ID) -> bpy.types.Object:
    obj = bpy.data.objects.new(data.name, data)
    scene.collection.objects.link(obj)
    return obj


def _aim(scene: bpy.types.Scene, camera: bpy.types.Object, centers: Array, radii: Array) -> None:
    """Aim the camera, and bring it as near as it can come with all these balls in view."""
    corner, turn = camera.data.view_frame(scene=scene)[0], TOWARDS_CAMERA.to_track_quat("Z", "Y").to_matrix()
    seen, slopes = centers @ np.array(turn), FILL * np.abs([corner.x / corner.z, corner.y / corner.z])
    # Where the four sides of the view cross the plane of depth zero, when each just touches a ball.
    room = seen[:, 2:] * slopes + radii[:, None] * np.hypot(1, slopes)
    high, low = (seen[:, :2] + room).max(axis=0), (seen[:, :2] - room).min(axis=0)
    matrix, radius = turn.to_4x4(), extents.around(centers, radii)[1]
    matrix.translation = turn @ Vector((*(high + low) / 2, ((high - low) / 2 / slopes).max()))
    camera.matrix_world = matrix
    camera.data.clip_start = min(camera.data.clip_start, 0.1 * radius)
    camera.data.clip_end = max(camera.data.clip_end, 200 * radius)
