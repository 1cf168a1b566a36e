"""Wheels, gyros or thrusters that turn a body to the orientation of another object."""

from __future__ import annotations

import bpy

from ..blender import messages
from ..blender.owners import Owner, ancestry, name_of
from ..blender.units import typed
from ..properties.motor import RBSIM_PG_attitude, RBSIM_PG_wheel
from ..rig import references, targets
from ..rig.rig import BuiltRig, ReadRig
from ..scene import extents
from .feature import EntryList, Feature, Group, Order

_MODES = {"WHEELS": "EFFORT", "GYROS": "SPEED"}


def read(rig: ReadRig) -> None:
    for name, obj in rig.having("attitude"):
        stored = obj.rbsim.attitude
        if not stored.enabled:
            continue
        target = targets.checked(rig, obj, stored.target, "an attitude controller that follows")
        spinning = [] if stored.drive == "THRUSTERS" else [name_of(each) for each in _wheels(rig, obj)]
        thrusters = [
            name
            for name, thruster in rig.thrusters.items()
            if thruster.rbsim.thruster.steers and _support(thruster, itself_too=True) == obj
        ]
        if stored.drive == "THRUSTERS" and not thrusters:
            raise messages.refusal(
                obj, "is turned by thrusters, and has none. Tick Attitude Control on some."
            )
        if stored.drive != "THRUSTERS" and len(spinning) < 3:
            raise messages.refusal(
                obj,
                f"needs three or more {stored.drive.lower()} to turn it, and has {len(spinning)}. Hinge them on it, "
                f"each with a motor in {_MODES[stored.drive].title()} mode.",
            )
        rig.spec.add_attitude_controller(
            name,
            spinning if stored.drive == "WHEELS" else (),
            gyros=spinning if stored.drive == "GYROS" else (),
            thrusters=thrusters,
            target=targets.columns(rig.timeline.motion(target), slice(3, 7)),
            frame=stored.frame.lower(),
            response_time=typed(stored.response_time),
        )


def _wheels(rig: ReadRig, hub: bpy.types.Object) -> list[Owner]:
    """Its wheels, or its gyros' gimbals."""
    if listed := hub.rbsim.wheels:
        return [references.jointed(rig, hub, entry, "wheel", "as a reaction wheel") for entry in listed]
    return [
        body
        for _, body in rig.having("motor")
        if body.rbsim.joint == "REVOLUTE"
        and body.rbsim.motor.enabled
        and body.rbsim.motor.mode == _MODES[hub.rbsim.attitude.drive]
        and _support(body) == hub
    ]


def _support(wheel: Owner, itself_too: bool = False) -> Owner | None:
    """The nearest body above it that has a freedom."""
    bodies = (link for link in ancestry(wheel) if link.rbsim.enabled and (itself_too or link != wheel))
    return next((body for body in bodies if body.rbsim.joint != "FIXED"), None)


def write(rig: BuiltRig) -> None:
    for controller in rig.spec.attitude_controllers:
        obj = rig.objects[controller.body]
        for wheel in (*controller.wheels, *controller.gyros):
            obj.rbsim.wheels.add().wheel = rig.objects[wheel]
        stored = obj.rbsim.attitude
        stored.drive = "WHEELS" if controller.wheels else "GYROS" if controller.gyros else "THRUSTERS"
        stored.response_time, stored.frame = controller.response_time, controller.frame.upper()
        size = extents.size(rig.spec.bodies[controller.body]) / rig.units.metres
        target = targets.add_empty(f"{obj.name} Target", obj, rig.collection, size)
        targets.turn(target, controller.target, rig.units)
        stored.enabled, stored.target = True, target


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
