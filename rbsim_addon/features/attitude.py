"""Reaction wheels that turn a body to the orientation of another object."""

from __future__ import annotations

import bpy

from ..blender.owners import Owner, ancestry, name_of
from ..blender.units import typed
from ..properties.motor import RBSIM_PG_attitude, RBSIM_PG_wheel
from ..rig import references, targets
from ..rig.rig import BuiltRig, ReadRig
from ..scene import extents
from .feature import EntryList, Feature, Group, Order


def read(rig: ReadRig) -> None:
    for name, obj in rig.having("attitude"):
        stored = obj.rbsim.attitude
        if not stored.enabled:
            continue
        target = targets.checked(rig, obj, stored.target, "an attitude controller that follows")
        rig.spec.add_attitude_controller(
            name,
            [name_of(wheel) for wheel in _wheels(rig, obj)],
            target=targets.columns(rig.timeline.motion(target), slice(3, 7)),
            response_time=typed(stored.response_time),
        )


def _wheels(rig: ReadRig, hub: bpy.types.Object) -> list[Owner]:
    if listed := hub.rbsim.wheels:
        return [references.jointed(rig, hub, entry, "wheel", "as a reaction wheel") for entry in listed]
    return [
        body
        for _, body in rig.having("motor")
        if body.rbsim.joint == "REVOLUTE"
        and body.rbsim.motor.enabled
        and body.rbsim.motor.mode == "EFFORT"
        and _support(body) == hub
    ]


def _support(wheel: Owner) -> Owner | None:
    """The nearest body above it that has a freedom."""
    bodies = (link for link in ancestry(wheel) if link.rbsim.enabled and link != wheel)
    return next((body for body in bodies if body.rbsim.joint != "FIXED"), None)


def write(rig: BuiltRig) -> None:
    for controller in rig.spec.attitude_controllers:
        obj = rig.objects[controller.body]
        for wheel in controller.wheels:
            obj.rbsim.wheels.add().wheel = rig.objects[wheel]
        obj.rbsim.attitude.response_time = controller.response_time
        size = extents.size(rig.spec.bodies[controller.body]) / rig.units.metres
        target = targets.add_empty(f"{obj.name} Target", obj, rig.collection, size)
        targets.turn(target, controller.target, rig.units)
        obj.rbsim.attitude.enabled, obj.rbsim.attitude.target = True, target


FEATURE = Feature(
    order=Order.CONTROLLERS,
    read=read,
    write=write,
    settings=(
        Group("attitude", "Attitude", RBSIM_PG_attitude),
        EntryList(
            "wheels",
            "Wheels",
            RBSIM_PG_wheel,
            word="Wheel",
            tip="Name the wheels to use, instead of using all",
        ),
    ),
    on_bones=False,
)
