"""Flames, rotor discs and globes: plain objects with drivers, which render and play without the extension."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ..blender.effect_marks import MARK, THRUST, THRUST_PATH
from ..blender.units import Array, Units
from ..shapes.build_shapes import lathed_mesh
from ..shapes.looks import disc_material, flame_material, globe_material
from . import axes

# In Pa: an engine's thrust over the area of its flame. It gives a hopper of 100 kN a flame 0.9 m across.
_EXHAUST_PRESSURE, _FLAME_LENGTH = 1.5e5, 24.0
# In metres: how far away a globe is drawn, at most. At its true distance, depth has too few digits.
_GLOBE_DISTANCE = 5000.0


def _add(name: str, mesh: bpy.types.Mesh, collection: bpy.types.Collection) -> bpy.types.Object:
    obj = bpy.data.objects.new(name, mesh)
    collection.objects.link(obj)
    obj[MARK], obj.rbsim.use_shape, obj.visible_shadow, obj.display.show_shadows = True, False, False, False
    return obj


def _add_on(
    source: bpy.types.Object, axis: str, mesh: bpy.types.Mesh, collection: bpy.types.Collection
) -> Any:
    """Add an effect at a rotor or a thruster, along its axis and free of its scale."""
    obj = _add(mesh.name, mesh, collection)
    turn = Vector(axes.DIRECTIONS[axis]).to_track_quat("Z", "Y")
    obj.parent, obj.rotation_euler = source, turn.to_euler()
    for index, part in enumerate(source.matrix_world.to_scale()[:]):
        obj.matrix_parent_inverse[index][index] = 1 / (part or 1)
    source[THRUST] = 0.0
    # Or the drivers would miss the new property once, and be switched off for good.
    source.update_tag()
    return obj


def _drive(obj: bpy.types.Object, path: str, indices: Sequence[int], expression: str) -> None:
    """Blender works out an expression as simple as these without Python, so a file need not be trusted."""
    for index in indices:
        driver = obj.driver_add(path, index).driver
        variable = driver.variables.new()
        variable.name, variable.targets[0].id, variable.targets[0].data_path = (
            "thrust",
            obj.parent,
            THRUST_PATH,
        )
        driver.expression = expression


def add_flame(thruster: bpy.types.Object, collection: bpy.types.Collection, units: Units) -> None:
    """Its length goes with the baked thrust."""
    stored = thruster.rbsim.thruster
    radius = math.sqrt(stored.max_thrust / (math.pi * _EXHAUST_PRESSURE)) / units.metres
    # Fine jets would not be seen.
    radius = max(radius, 0.02 * thruster.empty_display_size if thruster.type == "EMPTY" else 0.0)
    shares = np.linspace(1, 0, 17)
    outline = [
        ((1 - share) * (1 + 1.8 * share) * radius, -share * _FLAME_LENGTH * radius) for share in shares
    ]
    mesh = lathed_mesh(f"{thruster.name} Flame", [*outline, (0.0, 0.0)], flame_material())
    flame, throttle = _add_on(thruster, stored.axis, mesh, collection), f"thrust / {stored.max_thrust:.6g}"
    _drive(flame, "scale", (0, 1), f"max(min(20 * {throttle}, 1), 1e-4)")
    _drive(flame, "scale", (2,), f"max({throttle}, 1e-4)")


def add_disc(rotor: bpy.types.Object, radius: float, collection: bpy.types.Collection, units: Units) -> None:
    """The blur of its blades, which thickens with the baked thrust. `radius` is in metres."""
    stored, size = rotor.rbsim.rotor, radius / units.metres
    if stored.kind == "PROPELLER":
        usual = stored.thrust_coefficient * stored.max_speed**2 / 2.5
    else:
        usual = 0.003 * stored.air_density * math.pi * stored.radius**4 * stored.steady_speed**2
    mesh = lathed_mesh(
        f"{rotor.name} Disc", [(0.0, -0.002 * size), (size, 0.0), (0.0, 0.002 * size)], disc_material()
    )
    disc = _add_on(rotor, stored.axis, mesh, collection)
    _drive(disc, "color", (3,), f"min(0.15 * sqrt(abs(thrust) / {usual or 1:.6g}), 0.3)")
    _drive(disc, "hide_render", (-1,), f"abs(thrust) < {1e-4 * usual:.6g}")


def add_globe(
    planet: bpy.types.Object, seen_from: Array, collection: bpy.types.Collection, units: Units
) -> None:
    """A smaller and nearer ball, which from a place that stays still looks just as the planet would."""
    distance = math.dist(seen_from, planet.location.to_tuple()) * units.metres
    share = min(_GLOBE_DISTANCE / (distance or 1), 1.0)
    radius = share * planet.rbsim.planet.radius / units.metres
    outline = [(radius * math.sin(angle), -radius * math.cos(angle)) for angle in np.linspace(0, math.pi, 97)]
    globe = _add(
        f"{planet.name} Globe",
        lathed_mesh(f"{planet.name} Globe", outline, globe_material(), 192),
        collection,
    )
    globe.location, globe.rotation_euler, globe.hide_select = seen_from.tolist(), planet.rotation_euler, True
    towards: Any = globe.constraints.new("COPY_LOCATION")
    towards.target, towards.influence = planet, share
