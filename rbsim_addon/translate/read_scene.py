"""From objects to a Spec."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import ModuleType

import bpy

import rbsim

from .. import features
from ..blender import matrices, messages
from ..blender.units import Units
from ..rig.animated_parents import AnimatedParents
from ..rig.rig import ReadRig
from ..scene import body_settings, file_format, hierarchy
from ..scene.timeline import Timeline, can_move
from ..scene.unbaked_poses import Poses
from ..shapes.colliders import Colliders
from ..shapes.read_shapes import shapes_in, surfaces
from . import point_masses
from .read_bones import Armatures, parts_by_bone


def read_scene(context: bpy.types.Context, decorations: bool = True) -> ReadRig:
    """The scene as it stands unbaked at its first frame. A run can do without the decorations."""
    scene = context.scene
    file_format.check(scene)
    with at_frame(scene, scene.frame_start):
        return _read(context, set(scene.objects), Timeline(context), features.ALL, decorations)


def read_family(context: bpy.types.Context, body: bpy.types.Object) -> ReadRig:
    """A body with all that shares its topmost parent, as far as a hover needs it. The frame does not change."""
    *_, root = hierarchy.lineage(body)
    family = {root, *root.children_recursive} & set(context.scene.objects)
    return _read(context, family, Timeline(context, is_frozen=True), features.AIRFRAME, decorations=False)


def read_still(context: bpy.types.Context, objects: set[bpy.types.Object]) -> ReadRig:
    """The bare bodies among these objects. The frame does not change."""
    return _read(context, objects, Timeline(context, is_frozen=True), (), decorations=False)


def _read(
    context: bpy.types.Context,
    objects: set[bpy.types.Object],
    timeline: Timeline,
    wanted_features: Iterable[ModuleType],
    decorations: bool,
) -> ReadRig:
    scene, units, on_bones = context.scene, Units.of(context.scene), parts_by_bone(objects)
    parts = hierarchy.parts_by_body(objects.difference(*on_bones.values()))
    _refuse_dangling(parts, objects)
    rotors = _rotors(objects, parts)
    carrying = {hierarchy.body_of(body.parent) for body in parts}
    spec = rbsim.Spec(name=scene.name, duration=units.duration or None)
    depsgraph = context.evaluated_depsgraph_get()
    poses = Poses(depsgraph)
    parents = AnimatedParents(spec, units, timeline, poses)
    every_part = [part for found in (*parts.values(), *on_bones.values()) for part in found]
    faces = surfaces(depsgraph, [part for part in every_part if decorations or _is_solid(part)])
    colliders = Colliders(faces, poses, units)
    bodies = {body.name_full: body for body in parts}
    rig = ReadRig(scene, units, spec, bodies, poses, timeline, parents, rotors, faces)
    armatures = Armatures(rig, depsgraph, on_bones, colliders)
    parents.on_bone = armatures.holder_under
    for body, own_parts in parts.items():
        holder = parents.of_mount(body)
        place = parents.frame_in(holder, poses[body])
        joint, matter = body_settings.read_joint(body, units), body_settings.read_matter(body, units)
        if not joint.nq and can_move(body) and len(timeline.motion(body, base=holder.place).times) > 1:
            # No bake holds a Fixed body, so it goes where its keys take it.
            joint = rbsim.Free()
        hull = [part for part in own_parts if hierarchy.rotor_of(part) is None]
        shapes = shapes_in(poses.solid(body).rigid, hull, faces, poses, units)
        if hierarchy.moves(body) and body not in carrying and all(shape.decorative for shape in shapes):
            matter |= point_masses.inertia_for(body, joint, matter)
        spec.add_body(
            body.name_full,
            holder.name,
            position=place[:3, 3],
            orientation=matrices.quaternion_of(place[:3, :3]),
            joint=joint,
            **colliders.put_in(body, hull, shapes, matter),
        )
    for armature in sorted((obj for obj in objects if obj.pose), key=hierarchy.rank):
        armatures.add(armature)
    for feature in wanted_features:
        feature.read(rig)
    return rig


def read_body_alone(context: bpy.types.Context, body: bpy.types.Object) -> rbsim.Body:
    """One body's shapes and matter at the current frame, without its place or joint."""
    depsgraph, units = context.evaluated_depsgraph_get(), Units.of(context.scene)
    parts = [obj for obj in context.scene.objects if hierarchy.body_of(obj) == body and _is_solid(obj)]
    poses = Poses(depsgraph)
    shapes = shapes_in(poses.solid(body).rigid, parts, surfaces(depsgraph, parts), poses, units)
    return rbsim.Body(name=body.name, shapes=shapes, **body_settings.read_matter(body, units))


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
            f"hangs from the body {body.name!r}, which is not in this scene. Clear its parent (Alt+P).",
        )


@contextmanager
def at_frame(scene: bpy.types.Scene, frame: int) -> Iterator[None]:
    before, subframe = scene.frame_current, scene.frame_subframe
    scene.frame_set(frame)
    try:
        yield
    finally:
        if (before, subframe) != (frame, 0):
            scene.frame_set(before, subframe=subframe)
