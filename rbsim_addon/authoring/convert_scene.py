"""Convert a whole scene. Blender's own settings stay in the file, but its simulation is switched off."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import Any

import bpy
import numpy as np

import rbsim

from ..blender import fcurves
from ..blender.units import SLOW_MOTION, SLOWNESS, Units
from ..scene import effectors, hierarchy, keyability
from ..scene.staging import back_to_this_frame
from ..translate import ignored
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
# In 1/s: what stands for a damping of 1, which stops a body at once.
MOST_DAMPING = 50.0
_SWITCHES = ("rigid_body.kinematic", "rigid_body.enabled")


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
        parents = [obj.parent for obj in bodies]
        convert_constraints(scene, set(bodies), Units.of(scene), losses)
        if parents != [obj.parent for obj in bodies]:
            _let_go(world)
    return len(bodies), [f"{text}: {_listed(names)}." for text, names in losses.items()]


def _let_go(world: Any) -> None:
    """Even switched off, it makes a dependency cycle of members that are parent and child."""
    for name in ("constraints", "collection"):
        if members := getattr(world, name):
            members.use_fake_user = True
            setattr(world, name, None)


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
    if theirs.collision_shape in ("MESH", "CONVEX_HULL") and obj.modifiers:
        ours.mesh_source = theirs.mesh_source
    keyed = [curve for curve in fcurves.curves_of(obj) if curve.data_path.startswith("rigid_body.")]
    if theirs.type == "ACTIVE" and (frame := _release_frame(theirs, keyed)) is not None:
        ours.joint, ours.use_animation, ours.handover_frame = "FREE", True, frame
        keyed = [curve for curve in keyed if curve.data_path not in _SWITCHES]
    if ours.joint == "FREE":
        # Blender's bodies balance on their origins.
        ours.center_of_mass = (0, 0, 0)
        ours.damping, ours.angular_damping = map(_rate_of, (theirs.linear_damping, theirs.angular_damping))
        ours.lock_location, ours.lock_rotation = obj.lock_location[:], obj.lock_rotation[:]
        ours.asleep = (
            moves and theirs.use_deactivation and theirs.use_start_deactivated and not ours.use_animation
        )
    is_primitive = theirs.collision_shape in ("BOX", "SPHERE", "CAPSULE", "CYLINDER")
    for is_lost, text in (
        (theirs.restitution, "Bounciness is squared, and a pair takes the larger instead of the product"),
        (theirs.use_margin and theirs.collision_margin, "The collision margin is left out"),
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


def _rate_of(damping: float) -> float:
    """Blender's damping is the share of a speed that is lost in a second."""
    return -math.log(max(1 - damping, math.exp(-MOST_DAMPING)))


def _release_frame(theirs: Any, keyed: list[bpy.types.FCurve]) -> float | None:
    """The last frame on which it is not simulated, if Animated and Dynamic are keyed to let it go once and for all."""
    curves = {curve.data_path: curve for curve in keyed if curve.data_path in _SWITCHES}
    frames = sorted({key.co[0] for curve in curves.values() for key in curve.keyframe_points})

    def is_on(path: str, frame: float) -> bool:
        return bool(curves[path].evaluate(frame) if path in curves else theirs.id_data.path_resolve(path))

    is_held = [is_on(_SWITCHES[0], frame) or not is_on(_SWITCHES[1], frame) for frame in frames]
    if len(set(is_held)) < 2 or is_held != sorted(is_held, reverse=True):
        return None
    return frames[is_held.index(False)] - 1


def _convert_speed(scene: Any, world: Any) -> None:
    curve = next(
        (own for own in fcurves.curves_of(scene) if own.data_path == "rigidbody_world.time_scale"), None
    )
    if curve is None:
        scene.rbsim.slow_motion = 1 / max(world.time_scale, 1 / SLOWNESS[1])
        return
    frames = np.arange(math.floor(curve.range()[0]), math.ceil(curve.range()[1]) + 1).astype(float)
    slowness, flat = 1 / np.maximum([curve.evaluate(frame) for frame in frames], 1 / SLOWNESS[1]), 0 * frames
    fcurves.add_keys(fcurves.ensure_curve(scene, SLOW_MOTION, 0), frames, slowness, flat, flat, "LINEAR")


def _convert_world(scene: bpy.types.Scene, world: Any, losses: Losses) -> None:
    _convert_speed(scene, world)
    for is_lost, text in (
        (
            world.point_cache.frame_start != scene.frame_start,
            "The simulation starts with the scene's first frame",
        ),
        (Units.of(scene).metres != 1, "Lengths follow the unit scale, which Blender's simulation ignores"),
    ):
        if is_lost:
            losses[text].append(scene.name)
    for obj in effectors.among(scene, scene.objects):
        for text in ignored.of_field(obj):
            losses[f"This {text.rstrip('.')}"].append(obj.name)


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMES} more" if len(names) > MOST_NAMES else ""
    return ", ".join(map(repr, names[:MOST_NAMES])) + more
