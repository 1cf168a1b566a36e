"""Aircraft, modelled as a user would."""

import math

import bpy
import numpy as np
from checkout import module
from scenery import add_box, make_body, world_at


def make_rotors(objects, **options):
    for obj in bpy.context.scene.objects:
        obj.select_set(obj in objects)
    return bpy.ops.rbsim.make_rotors(**options)


def add_airframe(count=4, size=1.0, mass=1.0, **attributes):
    """A hull with blades round it, 1 m up. None is a rotor yet."""
    hull = add_box("Craft", size=np.multiply((0.3, 0.3, 0.06), size), **{"location": (0, 0, 1), **attributes})
    blades = []
    # Not in the order that they go round.
    for index in (*range(0, count, 2), *range(1, count, 2)):
        angle = (index + 0.5) * math.tau / count
        place = np.multiply((0.25 * math.cos(angle), 0.25 * math.sin(angle), 0.05), size)
        blades.append(add_box("Blade", np.multiply((0.2, 0.02, 0.004), size), parent=hull, location=place))
    return make_body(hull, mass=mass), blades


def add_quad(mode="HOLD", feels_air=True, **options):
    craft, rotors = add_airframe(**options)
    make_rotors(rotors)
    craft.rbsim.flight.mode = mode
    if not feels_air:
        craft.rbsim.drags.clear()
        for rotor in rotors:
            rotor.rbsim.rotor.use_radius = False
    return craft, rotors


def hovering(craft):
    bpy.context.view_layer.update()
    found = module("rbsim_addon.status.hover_readout").measure(bpy.context, craft)
    return dict(found.figures), found.note


def place_at(obj, frame):
    return world_at(obj, frame)[:3, 3]


def bearing_at(obj, frame, axis=0):
    x, y, _ = world_at(obj, frame)[:3, axis]
    return math.atan2(y, x)
