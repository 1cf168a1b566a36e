"""Rotors: child objects that push their body, and whose own meshes are the blades."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import Any

import rbsim
from rbsim.rotations import Rotation

from ..blender import matrices, messages, track_keys
from ..blender.units import typed
from ..properties.flight import RBSIM_PG_rotor
from ..rig import axes, build_objects, effects
from ..rig.rig import BuiltRig, ReadRig
from ..scene import extents, hierarchy
from ..shapes.read_shapes import shapes_in
from .feature import Feature, Group, Order

_PROPELLER = ("thrust_coefficient", "torque_coefficient", "min_speed", "inertia")
_HELICOPTER = ("radius", "solidity", "max_cyclic", "hub_stiffness")
# Settings that count only if their box is ticked, by their names in the engine.
_OPTIONAL: dict[type, dict[str, str]] = {
    rbsim.Rotor: {name: name for name in ("fails_at", "radius", "drag_coefficient")},
    rbsim.HelicopterRotor: {"fails_at": "fails_at", "inertia": "blade_inertia"},
}


def read(rig: ReadRig) -> None:
    blades = defaultdict(list)
    for part in sorted(rig.faces, key=hierarchy.rank) if rig.rotors else ():
        blades[hierarchy.rotor_of(part)].append(part)
    for name, obj in rig.rotors.items():
        stored, pose, holder = obj.rbsim.rotor, rig.poses.solid(obj), rig.parents.of_mount(obj)
        assert holder.name is not None
        place = rig.parents.frame_in(holder, pose)
        axis = place[:3, :3] @ axes.DIRECTIONS[stored.axis]
        # Straight down, round-off would choose the rotor's x and y.
        axis[abs(axis) < 1e-6] = 0
        disc = pose.rigid @ matrices.transform(place[:3, :3].T @ axes.frame_along(axis), (0, 0, 0))
        common: dict[str, Any] = {
            "name": name,
            "position": place[:3, 3],
            "axis": axis,
            "spin": 1 if stored.spin == "ANTICLOCKWISE" else -1,
            "lag": typed(stored.lag),
            "air_density": typed(stored.air_density),
            "shapes": shapes_in(disc, blades[obj], rig.faces, rig.poses, rig.units),
        }
        is_flown = flown_craft(rig, holder.name) is not None
        add = _add_propeller if stored.kind == "PROPELLER" else _add_helicopter_rotor
        add(rig, holder.name, stored, is_flown, common)


def craft_of(spec: rbsim.Spec, name: str) -> str:
    """The body itself, or the one that it is welded to."""
    body = spec.bodies[name]
    while isinstance(body.joint, rbsim.Fixed) and body.parent is not None:
        body = spec.bodies[body.parent]
    return body.name


def flown_craft(rig: ReadRig, body: str) -> Any:
    """The craft that a body is or is welded to, if that steers its rotors itself. Else None."""
    craft = rig.bodies.get(craft_of(rig.spec, body))
    flight = craft and getattr(craft.owner.rbsim, "flight", None)
    return craft.owner if flight and flight.mode != "ROTORS" else None


def _typed(stored: Any, fields: tuple[str, ...]) -> dict[str, Any]:
    return {field: typed(getattr(stored, field)) for field in fields}


def _ticked(stored: Any, kind: type) -> dict[str, Any]:
    fields = _OPTIONAL[kind].items()
    return {name: typed(getattr(stored, field)) for name, field in fields if getattr(stored, f"use_{field}")}


def _add_propeller(rig: ReadRig, body: str, stored: Any, is_flown: bool, common: dict[str, Any]) -> None:
    optional = _ticked(stored, rbsim.Rotor) | ({} if stored.use_radius else {"drag_coefficient": None})
    rig.spec.add_rotor(
        body,
        max_speed=typed(stored.max_speed) if stored.use_max_speed else math.inf,
        target=None if is_flown else rig.timeline.number(stored.id_data, "rotor.speed") or None,
        **_typed(stored, _PROPELLER),
        **optional,
        **common,
    )


def _add_helicopter_rotor(
    rig: ReadRig, body: str, stored: Any, is_flown: bool, common: dict[str, Any]
) -> None:
    rig.spec.add_helicopter_rotor(
        body,
        speed=typed(stored.steady_speed),
        collective_limits=(typed(stored.min_collective), typed(stored.max_collective)),
        collective=None if is_flown else rig.timeline.number(stored.id_data, "rotor.collective") or None,
        cyclic=(0, 0) if is_flown else rig.timeline.vector(stored.id_data, "rotor.cyclic"),
        **_typed(stored, _HELICOPTER),
        **_ticked(stored, rbsim.HelicopterRotor),
        **common,
    )


def write(rig: BuiltRig) -> None:
    spec = rig.spec
    flown = {pilot.body for pilot in (*spec.mixers, *spec.flight_controllers)}
    for rotor in extents.rotors_of(spec):
        turn, reach = Rotation.from_matrix(axes.frame_along(rotor.axis)), extents.blade_reach(rotor)
        size = 0.5 * (reach or extents.DEFAULT_REACH)
        obj = build_objects.add_frame(rig, rotor.name, rig.objects[rotor.body], rotor.position, turn, size)
        obj.empty_display_type = "SINGLE_ARROW"
        build_objects.add_shapes(rig, obj, rotor.shapes)
        stored = obj.rbsim.rotor
        stored.enabled, stored.lag, stored.air_density = True, rotor.lag, rotor.air_density
        stored.spin = "ANTICLOCKWISE" if rotor.spin > 0 else "CLOCKWISE"
        for field in _PROPELLER if isinstance(rotor, rbsim.Rotor) else _HELICOPTER:
            setattr(stored, field, getattr(rotor, field))
        for name, field in _OPTIONAL[type(rotor)].items():
            if getattr(rotor, name) is not None:
                setattr(stored, field, getattr(rotor, name))
        if isinstance(rotor, rbsim.Rotor):
            if math.isfinite(rotor.max_speed):
                stored.max_speed = rotor.max_speed
            stored.use_max_speed = math.isfinite(rotor.max_speed)
            track_keys.set_number(stored, "speed", rotor.target or 0.0, rig.units)
        else:
            stored.kind, stored.steady_speed = "HELICOPTER", rotor.speed
            stored.min_collective, stored.max_collective = rotor.collective_limits
            track_keys.set_number(stored, "collective", rotor.target or 0.0, rig.units)
            track_keys.set_number(stored, "cyclic", rotor.cyclic, rig.units)
        if rotor.radius and rotor.shapes:
            effects.add_disc(obj, rotor.radius, rig.collection, rig.units)
        if craft_of(spec, rotor.body) in flown and any(rotor.targets):
            messages.warn(obj, "has controls of its own, which count only in the flight mode Rotor Speeds.")


FEATURE = Feature(
    order=Order.ACTUATORS,
    read=read,
    write=write,
    settings=(Group("rotor", "Rotor", RBSIM_PG_rotor),),
    on_bones=False,
    decides_hover=True,
)
