"""Naming whatever would act on a body in Blender, and does not in rbsim."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import bpy

from ..blender import fcurves, messages, modifiers
from ..blender.units import SLOW_MOTION, slow_motion_curve
from ..rig.rig import ReadRig
from ..scene import deforming, effectors, hierarchy

# How many objects a warning names.
MOST_NAMED = 5


def warn_of(rig: ReadRig, objects: set[bpy.types.Object]) -> None:
    """Warn of the scene, and once of each kind of object in it."""
    for text in _of_scene(rig):
        messages.warn_of_scene(text)
    found: dict[str, list[bpy.types.Object]] = {}
    for obj in objects:
        for text in _of_object(rig, obj):
            found.setdefault(text, []).append(obj)
    for obj in effectors.among(rig.scene, objects):
        for text in of_field(obj):
            found.setdefault(text, []).append(obj)
    for text, named in sorted(found.items()):
        first, *others = sorted(named, key=hierarchy.rank)
        names = ", ".join(repr(obj.name) for obj in others[: MOST_NAMED - 1])
        more = f" and {len(named) - MOST_NAMED:,} more" if len(named) > MOST_NAMED else ""
        messages.warn(first, f"{text} The same goes for {names}{more}." if others else text)


def _of_scene(rig: ReadRig) -> Iterator[str]:
    if SLOW_MOTION in fcurves.changing_paths(rig.scene) and slow_motion_curve(rig.scene) is None:
        yield "Slow Motion has a driver or NLA strips, which are ignored. Key it in the scene's own action."


def of_field(obj: Any) -> Iterator[str]:
    field = obj.field
    if field.type in effectors.IGNORED_KINDS:
        yield "is a force field of a kind that is ignored. Use Turbulence or Wind."
    elif field.type in effectors.KINDS and hierarchy.can_be_pushed(obj):
        yield "is a force field that rides on a simulated body, so it is ignored. Use that body's Forces or Springs."
    elif field.type in effectors.KINDS and (field.noise or field.use_absorption):
        yield "is a force field whose noise and absorption are ignored. Add a Turbulence field for noise."


def _of_object(rig: ReadRig, obj: bpy.types.Object) -> Iterator[str]:
    body, world = hierarchy.body_at(obj), rig.scene.rigidbody_world
    if obj.rigid_body_constraint and obj.rigid_body_constraint.enabled and world and world.enabled:
        yield "is a constraint of Blender's own rigid bodies, which is ignored. Use Convert Rigid Bodies."
    if body is None:
        if obj.rigid_body and world and world.enabled:
            yield "is only one of Blender's own rigid bodies, so it is ignored. Use Convert Rigid Bodies."
        elif any(modifier.type == "COLLISION" for modifier in obj.modifiers) and not obj.find_armature():
            yield "has Blender's Collision physics, which is ignored. Make it a Fixed body."
        if _scatters_bodies(obj):
            yield "shows copies of a body, which are ignored. Tick its Instances as Bodies, or make the instances real."
    elif (
        obj in rig.faces
        and obj not in rig.followed
        and obj.rbsim.use_shape
        and hierarchy.rotor_of(obj) is None
    ):
        if deforming.deforms(obj) and not (hierarchy.is_emitter(obj) and modifiers.node_trees(obj)):
            yield (
                "changes its shape, which is ignored: it counts as it is at the first frame. A shape is followed if "
                "it keeps its vertices and collides as it is drawn, and no simulated body moves it."
            )
        elif obj != body and deforming.moves_on_its_body(obj):
            yield "moves on its body, which is ignored. Make it a Fixed body of its own, which follows its keys."
    is_followed = obj in rig.followed or any(hierarchy.body_of(part) == obj for part in rig.followed)
    if obj == body and obj.animation_data and not is_followed and deforming.has_changing_scale(obj):
        yield "has an animated scale, which is ignored: it counts as it is at the first frame."


def _scatters_bodies(obj: bpy.types.Object) -> bool:
    shown = modifiers.operands(obj) if modifiers.node_trees(obj) else set()
    if obj.instance_type in ("VERTS", "FACES"):
        shown.update(obj.children)
    for system in obj.particle_systems:
        settings = system.settings
        if settings.render_type == "OBJECT" and settings.instance_object:
            shown.add(settings.instance_object)
        elif settings.render_type == "COLLECTION" and settings.instance_collection:
            shown.update(settings.instance_collection.all_objects)
    return any(other.rbsim.enabled for other in shown)
