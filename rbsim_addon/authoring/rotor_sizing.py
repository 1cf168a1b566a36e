"""Making objects the rotors of a craft, with settings that fly."""

from __future__ import annotations

import itertools
import math
import warnings
from collections.abc import Collection
from typing import NamedTuple

import bpy
import numpy as np

import rbsim

from ..blender import messages
from ..blender.effect_marks import is_effect
from ..blender.owners import ancestry
from ..blender.units import Array, Units
from ..rig import axes
from ..scene import hierarchy, keyability
from ..scene.unbaked_poses import Poses
from ..shapes.read_shapes import surfaces
from ..translate.read_scene import read_body_alone, read_family

UP = np.array([0.0, 0.0, 1.0])
THRUST_TO_WEIGHT = 2.5
# In m/s, at a propeller's top speed.
TIP_SPEED = 120.0
# The air's speed through a propeller over that of its tips. Small blades on a heavy craft must turn faster.
MOST_INFLOW = 0.15
# Thrust over (density, area and tip speed squared) in a hover, which leaves pitch to spare.
MAIN_LOADING, TAIL_LOADING = 0.0025, 0.006
# The main rotor's torque at that loading, over its thrust times its radius.
MAIN_DRAG = 0.06


class _Hub(NamedTuple):
    """A rotor's place and size, in metres and world axes.

    `arm` is level, from the centre of mass. `radius` is 0 with no blades.
    """

    obj: bpy.types.Object
    arm: Array
    radius: float


def make_rotors(
    context: bpy.types.Context, chosen: Collection[bpy.types.Object], is_helicopter: bool
) -> None:
    """Make rotors of the chosen parts of one body, sized to hover.

    Parts that are under another chosen one are left as its blades. The craft must stand about level.
    """
    parts = [obj for obj in chosen if not (obj.rbsim.enabled or is_effect(obj)) and hierarchy.body_of(obj)]
    parts = [obj for obj in parts if not any(link in parts for link in hierarchy.lineage(obj.parent))]
    craft = _check(parts, is_helicopter)
    were_rotors = {obj: obj.rbsim.rotor.enabled for obj in parts}
    try:
        for obj in parts:
            obj.rbsim.rotor.enabled = True
        rig = read_family(context, craft)
        carried = [
            body
            for name, body in rig.spec.bodies.items()
            if name in rig.bodies and craft in ancestry(rig.bodies[name].owner)
        ]
        mass = sum(rbsim.mass_properties(body).mass for body in carried)
        if not mass:
            raise messages.refusal(craft, "has no mass besides its blades. Give it a hull, or type its mass.")
        own = [obj for obj in rig.rotors.values() if hierarchy.body_of(obj) == craft]
        hubs = _hubs(context, craft, parts if is_helicopter else own, rig.poses)
    except rbsim.ModelError:
        for obj, was_rotor in were_rotors.items():
            obj.rbsim.rotor.enabled = was_rotor
        raise
    weight = mass * (math.hypot(*rig.spec.gravity) or 9.81)
    if is_helicopter:
        main, tail = sorted(hubs, key=lambda hub: math.hypot(*hub.arm))
        _size_helicopter(main, tail, rig.poses, weight)
    else:
        hubs.sort(key=lambda hub: math.atan2(hub.arm[1], hub.arm[0]))
        for place, hub in enumerate(hubs):
            if hub.obj in parts:
                _size_propeller(hub, rig.poses, (-1) ** place, mass / len(hubs), weight / len(hubs))
    craft.rbsim.flight.thrust = weight
    if not craft.rbsim.drags and rbsim.mass_properties(rig.spec.bodies[craft.name_full]).volume:
        craft.rbsim.drags.add().use_hull = True
    if is_helicopter or len(hubs) >= 4:
        _trim(context, craft, parts, resize=len(parts) == len(hubs) and not is_helicopter)


def _check(parts: list[bpy.types.Object], is_helicopter: bool) -> bpy.types.Object:
    crafts = {hierarchy.body_of(obj) for obj in parts}
    if len(crafts) != 1:
        raise rbsim.ModelError("Select the rotors of one craft: objects that are parented to its body.")
    if is_helicopter and len(parts) != 2:
        raise rbsim.ModelError(f"A helicopter takes a main and a tail rotor. Select two, not {len(parts)}.")
    craft = crafts.pop()
    assert craft is not None
    for obj in (craft, *parts):
        keyability.check_editable(obj)
    return craft


def _hubs(
    context: bpy.types.Context, craft: bpy.types.Object, rotors: list[bpy.types.Object], poses: Poses
) -> list[_Hub]:
    metres, hubs = Units.of(context.scene).metres, []
    center = poses[craft].world[:3, 3] * metres
    center += poses[craft].rotation @ rbsim.mass_properties(read_body_alone(context, craft)).center_of_mass
    for obj in rotors:
        origin, radius = poses[obj].world[:3, 3], 0.0
        faces = surfaces(
            context.evaluated_depsgraph_get(),
            [obj, *itertools.filterfalse(is_effect, obj.children_recursive)],
        )
        spokes = [
            surface.vertices @ poses[part].world[:3, :3].T + poses[part].world[:3, 3] - origin
            for part, surface in faces.items()
        ]
        if spokes:
            tips = np.concatenate(spokes) * metres
            radius = float(np.linalg.norm(tips, axis=1).max())
            if np.linalg.norm(tips.min(axis=0) + tips.max(axis=0)) > radius:
                messages.warn(
                    obj, "spins about its origin, which is far from its middle. Use Object > Set Origin."
                )
        hubs.append(_Hub(obj, (origin * metres - center) * (1 - UP), radius))
    return hubs


def _point(hub: _Hub, poses: Poses, direction: Array, kind: str, spin: int) -> None:
    rotor = hub.obj.rbsim.rotor
    rotor.kind, rotor.axis = kind, axes.nearest(direction @ poses[hub.obj].rotation)
    rotor.spin = "ANTICLOCKWISE" if spin > 0 else "CLOCKWISE"


def _size_propeller(hub: _Hub, poses: Poses, spin: int, mass: float, weight: float) -> None:
    """Size a propeller for its share of the craft's `mass` and `weight`.

    The proportions are those of a common small drone.
    """
    _point(hub, poses, UP, "PROPELLER", spin)
    rotor, radius = hub.obj.rbsim.rotor, hub.radius or 0.5 * math.hypot(*hub.arm) or 0.1
    induced = math.sqrt(THRUST_TO_WEIGHT * weight / (2 * rotor.air_density * math.pi * radius**2))
    tip_speed = max(TIP_SPEED, induced / MOST_INFLOW)
    rotor.min_speed, rotor.max_speed, rotor.radius = 0, float(f"{tip_speed / radius:.2g}"), radius
    rotor.max_thrust = THRUST_TO_WEIGHT * weight
    rotor.torque_coefficient = 0.2 * radius * rotor.thrust_coefficient
    rotor.inertia, rotor.lag = (
        0.01 * mass * radius**2 * TIP_SPEED / tip_speed,
        round(0.09 * math.sqrt(radius), 3),
    )
    rotor.speed = rotor.max_speed / math.sqrt(THRUST_TO_WEIGHT)


def _size_helicopter(main: _Hub, tail: _Hub, poses: Poses, weight: float) -> None:
    boom = math.hypot(*tail.arm) or 1.0
    radius = main.radius or 0.8 * boom
    for hub, direction, size, thrust, loading in (
        (main, UP, radius, weight, MAIN_LOADING),
        (
            tail,
            np.cross(UP, tail.arm),
            tail.radius or radius / 6,
            MAIN_DRAG * weight * radius / boom,
            TAIL_LOADING,
        ),
    ):
        _point(hub, poses, direction, "HELICOPTER", 1)
        rotor = hub.obj.rbsim.rotor
        rotor.radius = size
        rotor.steady_speed = math.sqrt(thrust / (loading * rotor.air_density * math.pi * size**4))
    rotor = main.obj.rbsim.rotor
    for name in ("solidity", "min_collective", "max_collective", "max_cyclic"):
        rotor.property_unset(name)
    rotor.lag, rotor.hub_stiffness = round(0.09 * math.sqrt(radius), 3), weight * radius
    rotor = tail.obj.rbsim.rotor
    rotor.solidity, rotor.min_collective, rotor.max_collective, rotor.max_cyclic = 0.14, -0.3, 0.45, 0


def _trim(
    context: bpy.types.Context, craft: bpy.types.Object, parts: list[bpy.types.Object], resize: bool
) -> None:
    """Set each rotor's own controls to those of a hover, and have the craft hold its place."""
    if craft.rbsim.joint == "FREE" and craft.rbsim.flight.mode == "ROTORS":
        craft.rbsim.flight.mode = "HOLD"
    try:
        hover = rbsim.hover(read_family(context, craft).spec, craft.name_full)
    except rbsim.ModelError as error:
        warnings.warn(rbsim.ModelWarning(str(error), craft.name), stacklevel=2)
        return
    # A lopsided craft cannot use all of its thrust.
    growth = (
        THRUST_TO_WEIGHT / hover.thrust_to_weight if resize and hover.thrust_to_weight < math.inf else 1.0
    )
    for obj in parts:
        rotor, name = obj.rbsim.rotor, obj.name_full
        if rotor.kind == "PROPELLER":
            rotor.thrust_coefficient *= growth
            rotor.torque_coefficient *= growth
            rotor.speed = hover.controls.get(name, rotor.speed) / math.sqrt(growth)
        else:
            rotor.collective = hover.controls.get(f"{name}.collective", 0)
            rotor.cyclic = [hover.controls.get(f"{name}.cyclic_{axis}", 0) for axis in "xy"]
