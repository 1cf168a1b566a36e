"""From objects to a Spec."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
import numpy as np

import rbsim

from . import body_settings, features, file_format, hierarchy, matrices, notes, point_masses
from .carriers import Carriers
from .poses import Poses
from .read_shapes import Surface, shape_of, surfaces
from .rig import ReadRig
from .timeline import Timeline, can_move
from .units import Units


def read_scene(context: bpy.types.Context, decorations: bool = True) -> ReadRig:
    """The scene as it stands unbaked at its first frame. A run can do without the decorations."""
    scene = context.scene
    file_format.check(scene)
    units, objects = Units.of(scene), set(scene.objects)
    parts = hierarchy.parts_by_body(objects)
    _refuse_dangling(parts, objects)
    parents = {hierarchy.body_of(body.parent) for body in parts}
    spec = rbsim.Spec(name=scene.name, duration=units.duration or None)
    with _at_frame(scene, units.first_frame):
        depsgraph = context.evaluated_depsgraph_get()
        poses, timeline = Poses(depsgraph), Timeline(context)
        carriers = Carriers(spec, units, timeline, poses)
        wanted = [part for found in parts.values() for part in found if decorations or part.rbsim.use_shape]
        faces = surfaces(depsgraph, wanted)
        for body, own_parts in parts.items():
            holder = carriers.of_mount(body)
            place = carriers.frame_in(holder, poses[body])
            joint, matter = body_settings.read_joint(body, units), body_settings.read_matter(body, units)
            if not joint.nq and can_move(body) and len(timeline.motion(body, base=holder.place).times) > 1:
                # No bake holds a Fixed body, so it goes where its keys take it.
                joint = rbsim.Free()
            shapes = _shapes(body, own_parts, faces, poses, units)
            if hierarchy.moves(body) and body not in parents and all(shape.decorative for shape in shapes):
                matter |= point_masses.inertia_for(body, joint, matter)
            spec.add_body(
                body.name_full,
                holder.name,
                position=place[:3, 3],
                orientation=matrices.quaternion_of(place[:3, :3]),
                joint=joint,
                shapes=shapes,
                **matter,
            )
        rig = ReadRig(scene, units, spec, {body.name_full: body for body in parts}, poses, timeline, carriers)
        for feature in features.ALL:
            feature.read(rig)
    return rig


def read_body_alone(context: bpy.types.Context, body: bpy.types.Object) -> rbsim.Body:
    """One body's shapes and matter at the current frame, without its place or joint."""
    depsgraph, units = context.evaluated_depsgraph_get(), Units.of(context.scene)
    parts = [obj for obj in context.scene.objects if obj.rbsim.use_shape and hierarchy.body_of(obj) == body]
    shapes = _shapes(body, parts, surfaces(depsgraph, parts), Poses(depsgraph), units)
    return rbsim.Body(name=body.name, shapes=shapes, **body_settings.read_matter(body, units))


def _shapes(
    body: bpy.types.Object,
    parts: list[bpy.types.Object],
    faces: dict[bpy.types.Object, Surface],
    poses: Poses,
    units: Units,
) -> list[rbsim.Shape]:
    pose = poses[body]
    if pose.scale is None:
        raise notes.refusal(body, "is scaled to nothing along an axis. Give it, and its parents, a size.")
    into_body = np.diag([units.metres] * 3 + [1.0]) @ np.linalg.inv(pose.rigid)
    return [
        shape_of(part, faces[part], into_body @ poses[part].world, pose.rotation.T @ poses[part].rotation)
        for part in parts
        if part in faces
    ]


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
        raise notes.refusal(
            orphan,
            f"hangs from the body {body.name!r}, which is not in this scene. Clear its parent (Alt+P).",
        )


@contextmanager
def _at_frame(scene: bpy.types.Scene, frame: int) -> Iterator[None]:
    before, subframe = scene.frame_current, scene.frame_subframe
    scene.frame_set(frame)
    try:
        yield
    finally:
        if (before, subframe) != (frame, 0):
            scene.frame_set(before, subframe=subframe)
