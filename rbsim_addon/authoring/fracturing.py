"""Fracture: an object becomes glued shards, and stays in the file, hidden."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

import rbsim

from ..baking import clearing
from ..blender import matrices, messages
from ..blender.owners import owners_of
from ..blender.selecting import select_only
from ..blender.units import Array, Units
from ..features import glue
from ..scene import body_settings, edits, file_format, hierarchy, keyability
from ..scene.staging import back_to_this_frame
from ..scene.unbaked_poses import Pose, Poses
from ..shapes.build_shapes import material_of
from ..shapes.read_shapes import SURFACE_TYPES
from ..shapes.shard_meshes import Whole
from . import bulk_edit

INNER_COLOR = (0.55, 0.5, 0.43, 1.0)
_INHERITED = (
    "use_gravity gravity_scale damping angular_damping field_scale collides friction restitution rolling_friction "
    "spinning_friction friction_priority collision_groups"
)


class Cut(NamedTuple):
    """`center` is in the world. `density` is for an object that has no mass or density of its own."""

    pieces: int
    seed: int
    center: Sequence[float]
    focus: float
    strength: float
    density: float
    inner_material: str


def fracture(context: bpy.types.Context, objects: Sequence[bpy.types.Object], cut: Cut) -> int:
    """Return the number of shards, which are left selected. If an object is refused, none is cut."""
    scene = context.scene
    if not (objects := sorted((obj for obj in objects if obj.type in SURFACE_TYPES), key=hierarchy.rank)):
        raise rbsim.ModelError("There is nothing to fracture. Select a mesh or a text first.")
    if cut.inner_material and cut.inner_material not in bpy.data.materials:
        raise rbsim.ModelError(f"There is no material {cut.inner_material!r}. Choose another for the inside.")
    edits.settle(objects, scene.frame_current_final)
    with back_to_this_frame(scene):
        scene.frame_set(scene.frame_start)
        depsgraph = context.evaluated_depsgraph_get()
        poses = Poses(depsgraph)
        found = [_cut(obj, poses.solid(obj), depsgraph, cut) for obj in objects]
    clearing.unbake_some(scene, set(owners_of(scene)).difference(objects))
    inner = bpy.data.materials.get(cut.inner_material) or material_of(INNER_COLOR, roughness=0.9)
    group = glue.new_group(scene, objects[0].name)
    made = []
    for obj, (pose, whole, shards) in zip(objects, found, strict=True):
        made += _add_shards(scene, obj, pose, whole, shards, inner, cut.density)
        obj.rbsim.enabled, obj.hide_render = False, True
        if hierarchy.is_in_body(obj):
            obj.rbsim.use_shape = False
        obj.hide_set(True)
    for shard in made:
        glue.join(shard, group, cut.strength)
    file_format.stamp(scene)
    select_only(context, made)
    return len(made)


def _cut(
    obj: bpy.types.Object, pose: Pose, depsgraph: bpy.types.Depsgraph, cut: Cut
) -> tuple[Pose, Whole, list[rbsim.Shard]]:
    keyability.check_editable(obj)
    if carried := next(
        (other for other in obj.children_recursive if other.rbsim.enabled and obj.rbsim.enabled), None
    ):
        raise messages.refusal(
            obj, f"carries the body {carried.name!r}. Clear that one's parent (Alt+P) first."
        )
    whole = Whole(obj, depsgraph, pose.rotation.T @ pose.world[:3, :3])
    center = (cut.center - pose.world[:3, 3]) @ pose.rotation
    return pose, whole, rbsim.fracture(whole.solid, cut.pieces, seed=cut.seed, center=center, focus=cut.focus)


def _add_shards(
    scene: bpy.types.Scene,
    obj: Any,
    pose: Pose,
    whole: Whole,
    shards: list[rbsim.Shard],
    inner: bpy.types.Material,
    density: float,
) -> list[bpy.types.Object]:
    collection, units = bpy.data.collections.new(f"{obj.name} Shards"), Units.of(scene)
    scene.collection.children.link(collection)
    volumes, centers = (np.array(each) for each in zip(*map(_measured, shards), strict=True))
    matter = body_settings.read_matter(obj, units, 1.0) if obj.rbsim.enabled else {}
    density = (
        matter["mass"] / (volumes.sum() * units.metres**3)
        if "mass" in matter
        else matter.get("density", density)
    )
    is_thrown = hierarchy.moves(obj) and obj.rbsim.joint == "FREE"
    velocity, spin = (np.array(own) * is_thrown for own in (obj.rbsim.velocity, obj.rbsim.angular_velocity))
    arms = (centers - volumes @ centers / volumes.sum()) * units.metres
    made = []
    for index, (shard, center, arm) in enumerate(zip(shards, centers, arms, strict=True), start=1):
        name = f"{obj.name} Shard {index}"
        made.append(new := bpy.data.objects.new(name, whole.mesh_of(shard, center, name, inner)))
        collection.objects.link(new)
        new.rotation_mode = "QUATERNION"
        new.matrix_basis = Matrix((pose.rigid @ matrices.transform(np.eye(3), center)).tolist())
        bulk_edit.copy_fields(obj.rbsim, new.rbsim, new, _INHERITED.split())
        new.rbsim.enabled, new.rbsim.density = True, density
        if velocity.any() or spin.any():
            new.rbsim.velocity, new.rbsim.angular_velocity = (
                velocity + pose.rotation @ np.cross(spin, arm),
                spin,
            )
        else:
            new.rbsim.asleep = True
    return made


def _measured(shard: rbsim.Shard) -> tuple[float, Array]:
    """Its volume and its centre."""
    middle = shard.vertices.mean(axis=0)
    corners = shard.vertices[shard.triangles] - middle
    volumes = np.linalg.det(corners) / 6
    return float(volumes.sum()), middle + volumes @ corners.sum(axis=1) / (4 * volumes.sum())
