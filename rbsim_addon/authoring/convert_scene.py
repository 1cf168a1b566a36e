"""Convert a whole scene. Blender's own settings stay in the file, but its simulation is switched off."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import bpy
import numpy as np

import rbsim

from ..blender import fcurves
from ..blender.units import Units
from ..scene import hierarchy, keyability
from ..scene.staging import back_to_this_frame
from .convert_constraints import Losses, convert_constraints

_SHAPES = {
    "BOX": "BOX",
    "SPHERE": "SPHERE",
    "CAPSULE": "CAPSULE",
    "CYLINDER": "CYLINDER",
    "CONVEX_HULL": "HULL",
    "CONE": "HULL",
}
MOST_NAMES = 4


def convert(context: bpy.types.Context) -> tuple[int, list[str]]:
    """Convert Blender's own rigid bodies. Return the number of new bodies, and what did not carry over."""
    scene, world = context.scene, context.scene.rigidbody_world
    members = set(world.collection.all_objects) if world and world.collection else set()
    theirs = [obj for obj in sorted(scene.objects, key=hierarchy.rank) if obj in members and obj.rigid_body]
    bodies = [obj for obj in theirs if not obj.rbsim.enabled and not _is_in_compound(obj)]
    if not bodies:
        raise rbsim.ModelError("The scene has none of Blender's own rigid bodies that are not yet converted.")
    for obj in bodies:
        keyability.check_editable(obj)
    losses: Losses = defaultdict(list)
    world.enabled = False
    _convert_world(scene, world, losses)
    with back_to_this_frame(scene):
        scene.frame_set(scene.frame_start)
        for obj in bodies:
            _convert_body(obj, losses)
        for obj in scene.objects:
            # In Blender's simulation a child has no part, unless it is a piece of a compound.
            if not obj.rbsim.enabled and hierarchy.body_of(obj) in bodies and not _is_in_compound(obj):
                obj.rbsim.use_shape = False
            elif obj.rigid_body and _is_in_compound(obj):
                obj.rbsim.collision = _SHAPES.get(obj.rigid_body.collision_shape, "AUTO")
        convert_constraints(scene, set(bodies), Units.of(scene), losses)
    return len(bodies), [f"{text}: {_listed(names)}." for text, names in losses.items()]


def _is_in_compound(obj: Any) -> bool:
    above = obj.parent and obj.parent.rigid_body
    return bool(obj.rigid_body and above and above.collision_shape == "COMPOUND")


def _convert_body(obj: Any, losses: Losses) -> None:
    theirs, ours = obj.rigid_body, obj.rbsim
    moves = theirs.type == "ACTIVE" and theirs.enabled and not theirs.kinematic
    ours.enabled, ours.joint, ours.mass = True, "FREE" if moves else "FIXED", theirs.mass
    ours.collision = _SHAPES.get(theirs.collision_shape, "AUTO")
    ours.use_shape = theirs.collision_shape != "COMPOUND"
    # A pair has the product in Blender, and the geometric mean here.
    ours.friction, ours.restitution = theirs.friction**2, theirs.restitution**2
    groups = theirs.collision_collections[:]
    ours.collision_groups = [*groups, *[False] * (len(ours.collision_groups) - len(groups))]
    corners = np.array(obj.bound_box)
    is_off_centre = np.linalg.norm(corners.mean(axis=0)) > 1e-3 * np.linalg.norm(np.ptp(corners, axis=0))
    if moves:
        # Blender's bodies balance on their origins.
        ours.center_of_mass = (0, 0, 0)
    keyed = [curve for curve in fcurves.curves_of(obj) if curve.data_path.startswith("rigid_body.")]
    if theirs.type == "ACTIVE" and (frame := _release_frame(keyed)) is not None:
        ours.joint, ours.use_animation, ours.handover_frame, ours.center_of_mass = (
            "FREE",
            True,
            frame,
            (0, 0, 0),
        )
        keyed = [curve for curve in keyed if curve.data_path != "rigid_body.kinematic"]
    is_primitive = theirs.collision_shape in ("BOX", "SPHERE", "CAPSULE", "CYLINDER")
    for is_lost, text in (
        (moves and (theirs.linear_damping or theirs.angular_damping), "Damping is left out; add Drag for it"),
        (theirs.restitution, "Bounciness is squared, and a pair takes the larger instead of the product"),
        (theirs.use_margin and theirs.collision_margin, "The collision margin is left out"),
        (moves and theirs.use_deactivation and theirs.use_start_deactivated, "Start Deactivated is left out"),
        (
            theirs.use_deform and theirs.collision_shape == "MESH",
            "A deforming mesh keeps its first frame's shape",
        ),
        (theirs.collision_shape == "CONE", "A cone collides as the hull of its mesh"),
        (is_primitive and is_off_centre, "The collision shape is centred on the mesh instead of the origin"),
        (keyed, "Keys on rigid body settings are left out"),
    ):
        if is_lost:
            losses[text].append(obj.name)


def _release_frame(keyed: list[bpy.types.FCurve]) -> float | None:
    """The last frame on which Animated is on, if it is keyed to go off once and for all."""
    curve = next((curve for curve in keyed if curve.data_path == "rigid_body.kinematic"), None)
    states = [(key.co[0], bool(key.co[1])) for key in curve.keyframe_points] if curve else []
    is_on = [state for _, state in states]
    if len(set(is_on)) < 2 or is_on != sorted(is_on, reverse=True):
        return None
    return states[is_on.index(False)][0] - 1


def _convert_world(scene: bpy.types.Scene, world: Any, losses: Losses) -> None:
    if world.time_scale:
        scene.rbsim.slow_motion = 1 / world.time_scale
    for is_lost, text in (
        (world.effector_weights.gravity != 1, "The weight of gravity is left out"),
        (
            world.point_cache.frame_start != scene.frame_start,
            "The simulation starts with the scene's first frame",
        ),
        (Units.of(scene).metres != 1, "Lengths follow the unit scale, which Blender's simulation ignores"),
    ):
        if is_lost:
            losses[text].append(scene.name)
    for obj in scene.objects:
        if obj.field and obj.field.type != "NONE":
            losses["Force fields are left out"].append(obj.name)


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMES} more" if len(names) > MOST_NAMES else ""
    return ", ".join(map(repr, names[:MOST_NAMES])) + more
