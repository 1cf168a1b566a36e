"""Planets: fixed bodies that pull all the others."""

from __future__ import annotations

import numpy as np

from rbsim.rotations import Rotation

from ..blender import messages
from ..blender.units import typed
from ..properties.space import RBSIM_PG_planet
from ..rig import axes, build_objects, effects
from ..rig.rig import BuiltRig, ReadRig
from .feature import Feature, Group, Order

_NUMBERS = ("mu", "radius", "j2")


def read(rig: ReadRig) -> None:
    for name, obj in rig.having("planet"):
        if not obj.rbsim.planet.enabled:
            continue
        body = rig.spec.bodies[name]
        if body.joint.nq or body.parent is not None:
            raise messages.refusal(
                obj,
                "is a planet, which stays where it is. Make its joint Fixed, and give it no parent or keys.",
            )
        numbers = {field: typed(getattr(obj.rbsim.planet, field)) for field in _NUMBERS}
        pole = Rotation(body.orientation).apply((0, 0, 1))
        rig.spec.add_planet(name=name, position=body.position, axis=pole, **numbers)


def write(rig: BuiltRig) -> None:
    craft = next((obj for name, obj in rig.objects.items() if rig.spec.bodies[name].joint.nq), None)
    for planet in rig.spec.planets:
        turn = Rotation.from_matrix(axes.frame_along(planet.axis))
        obj = build_objects.add_frame(rig, planet.name, None, planet.position, turn, planet.radius or 1.0)
        obj.rbsim.enabled, obj.rbsim.joint, obj.rbsim.planet.enabled = True, "FIXED", True
        for field in _NUMBERS:
            setattr(obj.rbsim.planet, field, getattr(planet, field))
        if craft and planet.radius:
            effects.add_globe(obj, np.array(craft.location), rig.collection, rig.units)
    if rig.spec.planets and rig.scene.rbsim.follow is None:
        rig.scene.rbsim.follow = craft


FEATURE = Feature(
    order=Order.FIELDS,
    read=read,
    write=write,
    settings=(Group("planet", "Planet", RBSIM_PG_planet),),
    on_bones=False,
)
