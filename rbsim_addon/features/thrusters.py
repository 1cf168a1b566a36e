"""Thrusters: objects that push their body, and the tanks that they draw on."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import bpy

import rbsim
from rbsim.rotations import Rotation

from ..blender import messages, track_keys
from ..blender.effect_marks import MARK
from ..blender.units import typed
from ..properties.space import RBSIM_PG_thruster
from ..rig import axes, build_objects, effects, references
from ..rig.rig import BuiltRig, ReadRig
from ..scene import extents, hierarchy
from ..shapes.read_shapes import shapes_in, surfaces
from .feature import Feature, Group, Order


def read(rig: ReadRig) -> None:
    # Those with tanks of their own come first, for the others to name.
    for name, obj in sorted(rig.thrusters.items(), key=lambda each: each[1].rbsim.thruster.feed is not None):
        stored, body = obj.rbsim.thruster, hierarchy.body_of(obj)
        place = _place_on(rig, body, obj)
        rig.spec.add_thruster(
            body.name_full,
            name=name,
            position=place[:3, 3],
            axis=place[:3, :3] @ axes.DIRECTIONS[stored.axis],
            max_thrust=typed(stored.max_thrust),
            target=rig.timeline.number(obj, "thruster.thrust") or None,
            **_supply(rig, obj),
        )


def _place_on(rig: ReadRig, body: bpy.types.Object, obj: bpy.types.Object) -> Any:
    return rig.parents.frame_in(rig.parents.of_object(body), rig.poses[obj])


def _supply(rig: ReadRig, obj: bpy.types.Object) -> dict[str, Any]:
    stored = obj.rbsim.thruster
    burning = {"specific_impulse": typed(stored.specific_impulse)}
    if stored.feed is not None:
        source = references.present(rig, obj, stored.feed, "as its feed")
        name = next((name for name, each in rig.thrusters.items() if each == source), None)
        if name is None or source.rbsim.thruster.feed:
            raise messages.refusal(
                obj, f"is fed by {source.name!r}. Choose a thruster that has its own propellant."
            )
        return burning | {"feed": name}
    if not stored.use_propellant:
        return {}
    return burning | {"propellant": typed(stored.propellant)} | (_tank(rig, obj) if stored.tank else {})


def _tank(rig: ReadRig, obj: bpy.types.Object) -> dict[str, Any]:
    tank = references.present(rig, obj, obj.rbsim.thruster.tank, "as its tank")
    if (holder := hierarchy.body_of(tank)) is None:
        raise messages.refusal(obj, f"has the tank {tank.name!r}, which is on no body. Parent it to one.")
    faces = surfaces(bpy.context.evaluated_depsgraph_get(), [tank])
    shapes = shapes_in(rig.bodies[holder.name_full].start.rigid, [tank], faces, rig.poses, rig.units)
    return {
        "tank": replace(shapes[0], decorative=False, visible=True)
        if shapes
        else _place_on(rig, holder, tank)[:3, 3],
        "tank_body": None if holder == hierarchy.body_of(obj) else holder.name_full,
    }


def write(rig: BuiltRig) -> None:
    made: dict[str, bpy.types.Object] = {}
    steering = {name for controller in rig.spec.attitude_controllers for name in controller.thrusters}
    for thruster in rig.spec.thrusters:
        size, turn = (
            extents.size(rig.spec.bodies[thruster.body]),
            Rotation.from_matrix(axes.frame_along(thruster.axis)),
        )
        parent = rig.objects[thruster.body]
        obj = made[thruster.name] = build_objects.add_frame(
            rig, thruster.name, parent, thruster.position, turn, size / 2
        )
        obj.empty_display_type = "SINGLE_ARROW"
        stored = obj.rbsim.thruster
        stored.enabled, stored.max_thrust, stored.steers = (
            True,
            thruster.max_thrust,
            thruster.name in steering,
        )
        track_keys.set_number(stored, "thrust", thruster.target or 0.0, rig.units)
        if thruster.specific_impulse is not None:
            stored.specific_impulse = thruster.specific_impulse
        if thruster.feed is not None:
            stored.feed = made[thruster.feed]
        elif thruster.propellant is not None:
            stored.propellant, stored.tank = thruster.propellant, _add_tank(rig, thruster)
        effects.add_flame(obj, rig.collection, rig.units)


def _add_tank(rig: BuiltRig, thruster: rbsim.Thruster) -> bpy.types.Object | None:
    body, name = rig.spec.bodies[thruster.tank_body or thruster.body], f"{thruster.name} Tank"
    if isinstance(thruster.tank, rbsim.Shape):
        unseen = replace(thruster.tank, decorative=True, visible=False, name=name)
        (tank,) = build_objects.add_shapes(rig, rig.objects[body.name], [unseen])
        tank[MARK] = True
        return tank
    if thruster.tank is None and thruster.tank_body is None:
        return None
    place = rbsim.mass_properties(body).center_of_mass if thruster.tank is None else thruster.tank
    turn = Rotation((1, 0, 0, 0))
    return build_objects.add_frame(rig, name, rig.objects[body.name], place, turn, extents.size(body) / 5)


FEATURE = Feature(
    order=Order.ACTUATORS,
    read=read,
    write=write,
    settings=(Group("thruster", "Thruster", RBSIM_PG_thruster),),
    on_bones=False,
    decides_hover=True,
)
