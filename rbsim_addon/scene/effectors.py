"""Blender's force fields that act on bodies, and the weights that the scene gives them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bpy

from . import hierarchy

# The engine's name for each, and that of its weight.
KINDS = {kind: (kind.lower(),) * 2 for kind in ("FORCE", "WIND", "VORTEX", "HARMONIC", "DRAG", "TURBULENCE")}
KINDS["MAGNET"] = ("magnet", "magnetic")
# The others do not move Blender's own rigid bodies either.
IGNORED_KINDS = ("TEXTURE", "FLUID_FLOW")
WEIGHTS = "rigidbody_world.effector_weights"
# Many settings are one number under two names. These are the names that each kind shows, and so has its keys under.
_OWN = {
    "DRAG": ("linear_drag", "quadratic_drag"),
    "HARMONIC": ("strength", "harmonic_damping", "rest_length"),
    "VORTEX": ("strength", "inflow"),
}
_ALIASED = ("strength", "flow", "size", "guide_minimum", *(name for names in _OWN.values() for name in names))


def other_names(field: Any) -> set[str]:
    """The names of its settings that are those of another kind of field."""
    return set(_ALIASED).difference(_OWN.get(field.type, ("strength", "flow", "size")))


def among(scene: bpy.types.Scene, objects: Iterable[bpy.types.Object]) -> list[bpy.types.Object]:
    """The fields of every kind that the Rigid Body World, if there is one, lets act."""
    found = {obj for obj in objects if obj.field and obj.field.type != "NONE"}
    if scene.rigidbody_world and (chosen := scene.rigidbody_world.effector_weights.collection):
        found.intersection_update(chosen.all_objects)
    return sorted(found, key=hierarchy.rank)


def acting(scene: bpy.types.Scene, objects: Iterable[bpy.types.Object]) -> list[bpy.types.Object]:
    return [
        obj for obj in among(scene, objects) if obj.field.type in KINDS and not hierarchy.can_be_pushed(obj)
    ]
