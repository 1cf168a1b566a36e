"""Bodies in instanced collections and background scenes. The fixed ones are obstacles, wherever they are shown."""

from __future__ import annotations

import bpy
import numpy as np

import rbsim

from ..blender import matrices, messages
from ..rig.animated_parents import Holder
from ..rig.rig import ReadRig
from ..scene import body_settings, hierarchy, presence
from ..scene.presence import Instance
from ..scene.timeline import can_move
from ..scene.unbaked_poses import Poses
from ..shapes.colliders import Colliders
from ..shapes.read_shapes import shapes_in, surfaces


def add_obstacles(rig: ReadRig, depsgraph: bpy.types.Depsgraph, instances: list[Instance]) -> None:
    parts_in = {
        objects: hierarchy.parts_by_body(objects - presence.tools_among(objects))
        for objects in {instance.objects for instance in instances}
    }
    solid = {
        part
        for bodies in parts_in.values()
        for parts in bodies.values()
        for part in parts
        if part.rbsim.use_shape
    }
    faces = surfaces(depsgraph, solid)
    for instance in instances:
        place = np.eye(4)
        for instancer in instance.chain:
            place = place @ rig.poses[instancer].world @ presence.offset_of(instancer)
        if matrices.is_flat(place[:3, :3]):
            continue
        poses = Poses(depsgraph, root=place)
        holder = rig.parents.of_object(instance.chain[0]) if instance.chain else Holder(None, None)
        colliders = Colliders(faces, poses, rig.units, like=rig.colliders)
        for body, parts in parts_in[instance.objects].items():
            if not _warn_if_moving(instance, body) and body.rbsim.collides:
                name, pose = presence.name_in(instance, body), poses.solid(body)
                shapes = shapes_in(pose.rigid, parts, faces, poses, rig.units)
                matter = body_settings.read_matter(body, rig.units, rig.growth(body))
                frame = rig.parents.frame_in(holder, pose)
                is_carried = bool(instance.chain) and holder.name is not None
                rig.spec.add_body(
                    name,
                    holder.name,
                    position=frame[:3, 3],
                    orientation=matrices.quaternion_of(frame[:3, :3]),
                    joint=rbsim.Fixed(),
                    **colliders.put_in_frame(name, pose.rigid, parts, shapes, matter, False, is_carried),
                )
                rig.parents.poses[name] = pose


def _warn_if_moving(instance: Instance, body: bpy.types.Object) -> bool:
    links = (*hierarchy.lineage(body), *instance.chain[1:])
    if not (hierarchy.can_be_pushed(body) or any(map(can_move, links))):
        return False
    fix = "Use Object > Apply > Make Instances Real" if instance.chain else "Link it into this scene"
    messages.warn(body, f"moves, so its copy in {instance.name!r} is ignored: nothing touches it. {fix}.")
    return True
