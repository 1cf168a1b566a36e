"""A camera, lights and a backdrop for a scene that lacks them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Vector

import rbsim

from ..blender.framing import USUAL_WAY, aim
from ..blender.units import Array
from ..rig.rig import BuiltRig
from ..scene import extents
from ..shapes.build_shapes import material_of, mesh_of, shader_of
from ..shapes.looks import fields_material

SKY, SPACE = (0.36, 0.41, 0.5), (0.01, 0.012, 0.02)
FLOOR = (0.5, 0.52, 0.56, 1.0)
ACROSS_ORBIT = Vector((0.15, -1.0, 0.1)).normalized()
TOWARDS_SUN = Vector((-0.45, -0.6, 1.0)).normalized()
# The camera goes along with a craft whose flight is this many times its size, by a constraint of this name.
SPECK, CHASE = 25, "rbsim Chase"
# How much of a shorter flight it goes along with. The craft is then large, and still crosses the picture.
SHORT_CHASE = 0.8
# In metres: beyond a planet's globe.
GLOBE_CLIP = 1e4


def add_camera_and_lights(
    context: bpy.types.Context, rig: BuiltRig, origin: Sequence[float], aim_camera: bool
) -> None:
    """Add the camera, sun and backdrop that are missing. The user's camera moves only with `aim_camera`."""
    scene = rig.scene
    centers, radii = (part / rig.units.metres for part in extents.swept_balls(rig.spec))
    whole, reach = extents.around(centers, radii)
    if chased := _chased(rig, reach * rig.units.metres):
        centers = centers + chased.share * (chased.center - centers)
        radii = radii + chased.share * (chased.radius - radii)
    centers = centers + origin
    middle, radius = extents.around(centers, radii)
    center = Vector(middle.tolist())
    ours = set(rig.collection.objects)
    others = [obj for obj in scene.objects if obj not in ours]
    is_alone = all(obj.type in ("CAMERA", "LIGHT") for obj in others)
    if is_alone and chased and chased.share < 1:
        # The viewport does not go along.
        _zoom_views(context, Vector((whole + origin).tolist()), reach)
    elif is_alone:
        _zoom_views(context, center, radius)
    camera = scene.camera or next((obj for obj in others if obj.type == "CAMERA"), None)
    if camera is None:
        camera, aim_camera = _add(scene, bpy.data.cameras.new("Camera")), True
        camera.data.display_size = 0.4 * radius
    scene.camera = camera
    if aim_camera and camera.type == "CAMERA":
        if CHASE in camera.constraints:
            camera.constraints.remove(camera.constraints[CHASE])
        if rig.spec.planets:
            # From here the horizon stays in view all the way round.
            camera.data.lens = 22
            camera.data.clip_end = max(camera.data.clip_end, GLOBE_CLIP / rig.units.metres)
            aim(scene, camera, centers, 1.8 * radii, ACROSS_ORBIT)
        else:
            aim(scene, camera, centers, radii, USUAL_WAY)
        if chased:
            _chase(camera, chased, 50 * reach)
    if not any(obj.type == "LIGHT" for obj in others):
        sun = _add(scene, bpy.data.lights.new("Sun", "SUN"))
        sun.data.energy, sun.data.angle = 3.0, math.radians(12)
        sun.location = center + 4 * radius * TOWARDS_SUN
        sun.rotation_euler = TOWARDS_SUN.to_track_quat("Z", "Y").to_euler()
    if scene.world is None:
        scene.world = bpy.data.worlds.new("World")
        scene.world.color = sky = SPACE if rig.spec.planets else SKY
        shader_of(scene.world, "BACKGROUND").inputs["Color"].default_value = (*sky, 1.0)
    stands = any(isinstance(body.joint, rbsim.Fixed) for body in rig.spec.bodies.values())
    grounds = [obj for obj in ours if obj.rbsim.shape == "PLANE"]
    for ground in grounds:
        # It is endless, so it is drawn large only for a camera that is made to look at it.
        ground.scale = [(20 if is_alone and aim_camera else 0.4) * reach * rig.units.metres] * 3
        if chased:
            ground.data.materials[0] = fields_material(4 * radius, FLOOR)
    # With no floor, nothing shows that a craft moves.
    if (stands or rig.spec.flight_controllers or rig.spec.rotors) and not grounds and is_alone and aim_camera:
        floor = _add(scene, mesh_of(rbsim.Plane(), "Floor", 0.05 / reach))
        floor.data.materials.append(
            fields_material(4 * radius, FLOOR) if chased else material_of(FLOOR, roughness=0.8)
        )
        floor.location, floor.hide_select = origin, True


class _Chased(NamedTuple):
    """A craft, a ball around it at the start, and the share of its motion that the camera goes along with."""

    craft: bpy.types.Object
    center: Array
    radius: float
    share: float


def _chased(rig: BuiltRig, reach: float) -> _Chased | None:
    """A craft that would be too small to follow in a view of its whole flight."""
    spec, metres = rig.spec, rig.units.metres
    # A flame, or a rotor that stops, shows only from near.
    has_details = spec.thrusters or any(rotor.fails_at is not None for rotor in spec.rotors)
    has_scenery = any(isinstance(body.joint, rbsim.Fixed) for body in spec.bodies.values())
    for name in [each.body for each in spec.flight_controllers] + [goal.body for goal in spec.goals]:
        body, size = spec.bodies[name], extents.size(spec.bodies[name])
        middle = body.position + extents.corners(body).mean(axis=0)
        if has_details or reach > SPECK * size:
            return _Chased(rig.objects[name], middle / metres, 1.7 * size / metres, 1.0)
        if spec.flight_controllers and not has_scenery:
            # With all that it carries.
            center, radius = extents.around(*extents.swept_balls(spec, flies=False))
            return _Chased(rig.objects[name], center / metres, radius / metres, SHORT_CHASE)
    return None


def _chase(camera: bpy.types.Object, chased: _Chased, farthest: float) -> None:
    camera.location -= chased.share * chased.craft.location
    along: Any = camera.constraints.new("COPY_LOCATION")
    along.name, along.target, along.use_offset, along.influence = CHASE, chased.craft, True, chased.share
    camera.data.clip_end = max(camera.data.clip_end, farthest)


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
