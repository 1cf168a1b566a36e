"""Reaction wheels that turn a body to the orientation of another object."""

from __future__ import annotations

import bpy

import rbsim
from rbsim.rotations import Rotation

from .. import extents, hierarchy, notes, references, track_keys
from ..rig import BuiltRig, ReadRig
from ..units import typed


def read(rig: ReadRig) -> None:
    for name, obj in rig.objects.items():
        stored = obj.rbsim.attitude
        if not stored.enabled:
            continue
        target = references.present(rig, obj, stored.target, "an attitude controller that follows")
        if carrier := next(filter(hierarchy.moves, hierarchy.lineage(target)), None):
            raise notes.refusal(
                obj,
                f"follows {target.name!r}, which moves with the simulated body {carrier.name!r}. "
                "Choose a target that is still or keyframed.",
            )
        motion = rig.timeline.motion(target)
        turns = motion.rows[:, 3:]
        rig.spec.add_attitude_controller(
            name,
            [wheel.name_full for wheel in _wheels(rig, obj)],
            target=rbsim.Track(motion.times, turns) if len(turns) > 1 else turns[0],
            response_time=typed(stored.response_time),
        )


def _wheels(rig: ReadRig, hub: bpy.types.Object) -> list[bpy.types.Object]:
    if listed := hub.rbsim.wheels:
        return [references.jointed(rig, hub, entry.wheel, "as a reaction wheel") for entry in listed]
    return [
        body
        for body in rig.objects.values()
        if body.rbsim.joint == "REVOLUTE"
        and body.rbsim.motor.enabled
        and body.rbsim.motor.mode == "EFFORT"
        and _support(body) == hub
    ]


def _support(wheel: bpy.types.Object) -> bpy.types.Object | None:
    """The nearest body above it that has a freedom."""
    bodies = (link for link in hierarchy.lineage(wheel.parent) if link.rbsim.enabled)
    return next((body for body in bodies if body.rbsim.joint != "FIXED"), None)


def write(rig: BuiltRig) -> None:
    for controller in rig.spec.attitude_controllers:
        obj = rig.objects[controller.body]
        for wheel in controller.wheels:
            obj.rbsim.wheels.add().wheel = rig.objects[wheel]
        obj.rbsim.attitude.response_time = controller.response_time
        size = extents.size(rig.spec.bodies[controller.body]) / rig.units.metres
        target = add_target(obj, rig.collection, size)
        if isinstance(controller.target, rbsim.Track):
            target.rotation_mode = "QUATERNION"
            track_keys.key_track(target, "rotation_quaternion", controller.target, rig.units)
        else:
            target.rotation_euler = Rotation(controller.target).as_euler("xyz", intrinsic=False).tolist()


def add_target(body: bpy.types.Object, collection: bpy.types.Collection, size: float) -> bpy.types.Object:
    """An Empty where the body stands and turned like it, for the body to follow."""
    target = bpy.data.objects.new(f"{body.name} Target", None)
    collection.objects.link(target)
    bpy.context.view_layer.update()
    target.location, turn, _ = body.matrix_world.decompose()
    target.rotation_euler = turn.to_euler()
    target.empty_display_type, target.empty_display_size = "ARROWS", size
    body.rbsim.attitude.enabled, body.rbsim.attitude.target = True, target
    return target
