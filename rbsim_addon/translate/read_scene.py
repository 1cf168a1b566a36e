"""From objects and bones to a Spec."""

from __future__ import annotations

from collections.abc import Iterable

import bpy

import rbsim

from .. import features
from ..blender import messages
from ..blender.units import Units
from ..features.feature import Feature
from ..rig.animated_parents import AnimatedParents
from ..rig.rig import ReadRig
from ..scene import body_settings, growth, hierarchy, presence, rehearsal, skeleton, staging
from ..scene.footage import Footage
from ..scene.timeline import Timeline
from ..scene.unbaked_poses import Poses
from ..shapes.colliders import Colliders
from ..shapes.read_shapes import shapes_in, surfaces
from . import deformations, emitters, ignored, instances
from .read_armatures import Armatures, parts_by_bone
from .read_objects import ObjectSource


def read_scene(
    context: bpy.types.Context,
    decorations: bool = True,
    is_frozen: bool = False,
    footage: Footage | None = None,
) -> ReadRig:
    """Read the scene as it renders, unbaked, at its first frame. A run can do without the decorations.

    In a frozen one, all that is keyed stays as it is on that frame. `footage` is what has been filmed of it.
    """
    if not is_frozen:
        rehearsal.advance(context, footage := footage or rehearsal.plan(context))
    with staging.staged(context) as present:
        rig = _read(
            context, present, Timeline(context, is_frozen, footage), features.ALL, decorations, is_whole=True
        )
        ignored.warn_of(rig, present)
    return rig


def read_family(context: bpy.types.Context, body: bpy.types.Object) -> ReadRig:
    """Read a body with all that shares its topmost parent, as far as a hover needs it.

    The frame does not change.
    """
    *_, root = hierarchy.lineage(body)
    family = {root, *root.children_recursive} & presence.objects_in(context.scene)
    return _read(context, family, Timeline(context, is_frozen=True), features.AIRFRAME, decorations=False)


def read_still(context: bpy.types.Context, objects: set[bpy.types.Object]) -> ReadRig:
    """Read the bare bodies among these objects. The frame does not change."""
    return _read(context, objects, Timeline(context, is_frozen=True), (), decorations=False)


def _read(
    context: bpy.types.Context,
    objects: set[bpy.types.Object],
    timeline: Timeline,
    wanted_features: Iterable[Feature],
    decorations: bool,
    is_whole: bool = False,
) -> ReadRig:
    scene, units, matter = context.scene, Units.of(context.scene), objects - presence.tools_among(objects)
    on_bones = parts_by_bone(matter)
    parts = hierarchy.parts_by_body(matter.difference(*on_bones.values()))
    _refuse_dangling(parts, objects)
    rotors = _rotors(objects, parts)
    carrying = {hierarchy.body_of(body.parent) for body in parts}
    spec = rbsim.Spec(name=scene.name, duration=units.duration or None)
    depsgraph = context.evaluated_depsgraph_get()
    poses = Poses(depsgraph)
    parents = AnimatedParents(spec, units, timeline, poses)
    every_part = [part for found in (*parts.values(), *on_bones.values()) for part in found]
    faces = surfaces(depsgraph, [part for part in every_part if decorations or _is_solid(part)])
    colliders, present = Colliders(faces, poses, units), objects if is_whole else presence.objects_in(scene)
    rig = ReadRig(
        scene, units, spec, poses, timeline, parents, rotors, _thrusters(objects), faces, colliders, present
    )
    armatures = Armatures(rig, on_bones, objects)
    parents.of_bone = armatures.of_bone
    for body, own_parts in parts.items():
        rig.add_body(ObjectSource(rig, body, own_parts, carries_bodies=body in carrying))
    for armature in sorted(filter(skeleton.bodies_in, objects), key=hierarchy.rank):
        armatures.add(armature)
    if is_whole:
        instances.add_obstacles(rig, depsgraph, presence.instances_with_bodies(scene, objects))
    for feature in wanted_features:
        if feature.read:
            feature.read(rig)
    if is_whole and not timeline.is_frozen:
        deformations.add_deformations(rig)
    if is_whole:
        emitters.add_crowds(rig)
    return rig


def read_body_alone(context: bpy.types.Context, body: bpy.types.Object) -> rbsim.Body:
    """One body's shapes and matter at the current frame, without its place or joint."""
    depsgraph, units = context.evaluated_depsgraph_get(), Units.of(context.scene)
    if hierarchy.is_emitter(body):
        raise messages.refusal(body, "has instances for bodies, and each has a mass of its own.")
    riding = [obj for obj in presence.objects_in(context.scene) if hierarchy.body_of(obj) == body]
    parts = sorted(filter(_is_solid, set(riding) - presence.tools_among(riding)), key=hierarchy.rank)
    poses = Poses(depsgraph)
    shapes = shapes_in(poses.solid(body).rigid, parts, surfaces(depsgraph, parts), poses, units)
    return rbsim.Body(
        name=body.name, shapes=shapes, **body_settings.read_matter(body, units, growth.of(body))
    )


def read_collider(context: bpy.types.Context, part: bpy.types.Object) -> rbsim.Shape | None:
    """What one part of a body collides as at the current frame, if it is solid and has faces."""
    depsgraph, units, body = (
        context.evaluated_depsgraph_get(),
        Units.of(context.scene),
        hierarchy.body_of(part),
    )
    faces, poses = surfaces(depsgraph, [part] if _is_solid(part) else []), Poses(depsgraph)
    shapes = shapes_in(poses.solid(body).rigid, [part], faces, poses, units)
    return Colliders(faces, poses, units).of(poses.solid(body).rigid, part, shapes[0]) if shapes else None


def _is_solid(part: bpy.types.Object) -> bool:
    return bool(part.rbsim.use_shape) and hierarchy.rotor_of(part) is None


def _rotors(
    objects: Iterable[bpy.types.Object], bodies: Iterable[bpy.types.Object]
) -> dict[str, bpy.types.Object]:
    marked = sorted((obj for obj in objects if obj.rbsim.rotor.enabled), key=hierarchy.rank)
    for obj in (*marked, *bodies) if marked else ():
        if obj.rbsim.enabled and obj.rbsim.rotor.enabled:
            raise messages.refusal(
                obj, "is both a body and a rotor. Untick one; a rotor is a child of a body."
            )
        if rotor := hierarchy.rotor_of(obj.parent):
            raise messages.refusal(
                obj,
                f"hangs from the rotor {rotor.name!r}, which carries only blades. Parent it to the craft.",
            )
        if hierarchy.body_of(obj) is None:
            messages.warn(obj, "is a rotor on no body, so it does nothing. Parent it to a body.")
    return {obj.name_full: obj for obj in marked if hierarchy.body_of(obj)}


def _thrusters(objects: Iterable[bpy.types.Object]) -> dict[str, bpy.types.Object]:
    marked = sorted((obj for obj in objects if obj.rbsim.thruster.enabled), key=hierarchy.rank)
    for obj in marked:
        if hierarchy.rotor_of(obj):
            raise messages.refusal(
                obj, "is a thruster on a rotor, which carries only blades. Parent it to the craft."
            )
        if hierarchy.body_of(obj) is None:
            messages.warn(obj, "is a thruster on no body, so it does nothing. Parent it to a body.")
    # A body's own name is that of its motor's control.
    return {obj.name_full + " thruster" * obj.rbsim.enabled: obj for obj in marked if hierarchy.body_of(obj)}


def _refuse_dangling(
    parts: dict[bpy.types.Object, list[bpy.types.Object]], in_scene: set[bpy.types.Object]
) -> None:
    for body, own_parts in parts.items():
        if body not in in_scene:
            orphan = own_parts[0]
        elif (parent := hierarchy.body_of(body.parent)) and parent not in in_scene:
            body, orphan = parent, body
        else:
            continue
        raise messages.refusal(
            orphan,
            f"hangs from the body {body.name!r}, which is not in this scene, or is excluded from it. "
            "Include it, or clear the parent (Alt+P).",
        )
