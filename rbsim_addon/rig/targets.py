"""Objects that a controller follows."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

import rbsim
from rbsim.rotations import Rotation

from ..blender import messages, track_keys
from ..blender.owners import Owner, ancestry, name_of
from ..blender.units import Units
from ..scene import hierarchy
from ..scene.unbaked_poses import Poses
from . import references
from .rig import ReadRig


def checked(rig: ReadRig, owner: Owner, target: bpy.types.Object | None, role: str) -> Any:
    """Return the target, or refuse it if its motion is not known before the run."""
    found = references.present(rig, owner, target, role)
    if carrier := next(filter(hierarchy.moves, ancestry(found)), None):
        raise messages.refusal(
            owner,
            f"follows {found.name!r}, which moves with the simulated body {name_of(carrier)!r}. "
            "Choose a target that is still or keyframed.",
        )
    return found


def columns(motion: rbsim.Track, which: slice | int) -> Any:
    """A part of an object's motion: a Track, or its value if that part stands still."""
    values = motion.rows[:, which]
    return rbsim.Track(motion.times, values) if np.ptp(values, axis=0).max() > 1e-12 else values[0]


def add_empty(name: str, like: Owner, collection: bpy.types.Collection, size: float) -> bpy.types.Object:
    """Add an Empty where an object stands unbaked or a bone is shown, and turned like it."""
    pose, empty = Poses(bpy.context.evaluated_depsgraph_get()).of(like), bpy.data.objects.new(name, None)
    collection.objects.link(empty)
    empty.location = pose.world[:3, 3].tolist()
    empty.rotation_euler = Matrix(pose.rotation.tolist()).to_euler()
    empty.empty_display_type, empty.empty_display_size = "ARROWS", size
    return empty


def add_target(context: bpy.types.Context, body: bpy.types.Object) -> bpy.types.Object:
    return add_empty(f"{body.name} Target", body, context.collection, _width(body))


def add_waypoint(context: bpy.types.Context, craft: bpy.types.Object) -> None:
    """Add a waypoint ahead of the last and two seconds after it, or at the current frame if that is later."""
    scene, waypoints = context.scene, craft.rbsim.waypoints
    last = max(waypoints, key=lambda entry: entry.frame, default=None)
    frame = (last.frame if last else Units.of(scene).first_frame) + round(2 * Units.of(scene).fps)
    name, like = f"{craft.name} Waypoint {len(waypoints) + 1}", (last and last.target) or craft
    mark = add_empty(name, like, context.collection, _width(craft))
    mark.location += mark.rotation_euler.to_matrix() @ Vector((2 * _width(craft), 0, 0))
    entry = waypoints.add()
    entry.target, entry.frame = mark, max(frame, scene.frame_current_final)


def _width(body: bpy.types.Object) -> float:
    return max(body.dimensions.to_tuple()) or 2 * body.empty_display_size


def turn(empty: bpy.types.Object, attitude: Any, units: Units) -> None:
    """Turn an Empty to a quaternion, or key it for a Track of them."""
    if isinstance(attitude, rbsim.Track):
        empty.rotation_mode = "QUATERNION"
        track_keys.key_track(empty, "rotation_quaternion", attitude, units)
    else:
        empty.rotation_euler = Rotation(attitude).as_euler("xyz", intrinsic=False).tolist()
