"""What is parented to a fractured object, as a sign is to a wall, goes with the nearest shard."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

import rbsim

from ..blender import matrices
from ..blender.units import Array, Units
from ..scene import hierarchy
from ..scene.unbaked_poses import Pose, Poses
from ..shapes.read_shapes import moved, shapes_in, surfaces


class Rider(NamedTuple):
    """A child of the object, with all that is under it.

    Attributes:
        place: where its faces are, in the world.
        volume: in m^3, as far as it adds to a body's mass.
    """

    obj: bpy.types.Object
    pose: Pose
    place: Array
    was_part: bool
    volume: float


def read(
    obj: bpy.types.Object,
    staying: Collection[bpy.types.Object],
    depsgraph: bpy.types.Depsgraph,
    poses: Poses,
    units: Units,
) -> list[Rider]:
    """Those of its children that are among `staying`, and are no bodies and carry none."""
    found, was_part = [], hierarchy.is_in_body(obj)
    for child in obj.children:
        family = [own for own in (child, *child.children_recursive) if own in staying]
        if child not in staying or any(own.rbsim.enabled for own in family):
            continue
        faces, pose = surfaces(depsgraph, family), poses[child]
        corners = [moved(surface, poses[own].world).vertices for own, surface in faces.items()]
        place = np.concatenate(corners).mean(axis=0) if corners else pose.world[:3, 3]
        shapes = shapes_in(pose.rigid, family, faces, poses, units) if was_part else []
        volume = rbsim.mass_properties(rbsim.Body(name=child.name, shapes=shapes)).volume
        found.append(Rider(child, pose, place, was_part, volume))
    return found


def hand_over(riders: Sequence[Rider], shards: Sequence[bpy.types.Object]) -> None:
    """Each stays where it is, and is solid only if it was."""
    centers = np.array([shard.location for shard in shards])
    for obj, pose, place, was_part, _ in riders:
        shard = shards[int(np.linalg.norm(centers - place, axis=1).argmin())]
        mount = pose.mount
        if not (
            obj.animation_data
            or obj.constraints
            or pose.scale is None
            or matrices.split(pose.world[:3, :3], pose.rotation)[2]
        ):
            # It then keeps its place if the shards are deleted.
            obj.matrix_basis, mount = Matrix(pose.world.tolist()), np.eye(4)
        obj.parent, obj.parent_type = shard, "OBJECT"
        obj.matrix_parent_inverse = Matrix((np.linalg.inv(np.array(shard.matrix_basis)) @ mount).tolist())
        for own in () if was_part else (obj, *obj.children_recursive):
            own.rbsim.use_shape = False
