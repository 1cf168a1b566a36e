"""Fracture: an object becomes glued shards, and stays in the file, hidden."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

import rbsim
from rbsim.rotations import Rotation

from ..baking import clearing
from ..blender import matrices, messages
from ..blender.owners import owners_of
from ..blender.selecting import select_only
from ..blender.units import Array, Units
from ..features import glue
from ..scene import body_settings, edits, file_format, hierarchy, keyability, presence
from ..scene.staging import back_to_this_frame
from ..scene.unbaked_poses import Pose, Poses
from ..shapes.build_shapes import material_of
from ..shapes.read_shapes import SURFACE_TYPES, Surface, moved, surfaces
from ..shapes.shard_meshes import Whole
from . import bulk_edit, shard_riders

INNER_COLOR = (0.55, 0.5, 0.43, 1.0)
# Of an object's size.
_TOUCH = 0.01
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
    is_strength_chosen: bool


class _Broken(NamedTuple):
    pose: Pose
    whole: Whole
    shards: list[rbsim.Shard]
    riders: list[shard_riders.Rider]
    is_grounded: bool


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
        found = _cut_all(context, objects, cut)
    clearing.unbake_some(scene, set(owners_of(scene)).difference(objects))
    inner = bpy.data.materials.get(cut.inner_material) or material_of(INNER_COLOR, roughness=0.9)
    glues = _glues(scene, objects, cut)
    made = []
    for obj in objects:
        shards = _add_shards(scene, obj, found[obj], inner, cut.density)
        for shard in shards:
            glue.join(shard, *glues[obj])
        shard_riders.hand_over(found[obj].riders, shards)
        made += shards
    for obj in objects:
        obj.rbsim.enabled, obj.hide_render = False, True
        if hierarchy.is_in_body(obj):
            obj.rbsim.use_shape = False
        obj.hide_set(True)
    file_format.stamp(scene)
    select_only(context, made)
    return len(made)


def _glues(
    scene: bpy.types.Scene, objects: Sequence[bpy.types.Object], cut: Cut
) -> dict[bpy.types.Object, tuple[str, float, bool]]:
    """What was glued stays so, or a shard that is cut again would come loose from its wall."""
    kept = {}
    for obj in objects:
        if not (obj.rbsim.enabled and (own := obj.rbsim.glue).group):
            continue
        if cut.is_strength_chosen and not math.isclose(own.strength, cut.strength, rel_tol=1e-6):
            messages.warn(
                obj, f"gets another strength, so its shards are not glued to the group {own.group!r}."
            )
        else:
            kept[obj] = own.group, own.strength, own.to_fixed
    shared = next(iter(kept.values()), (glue.new_group(scene, objects[0].name), cut.strength, True))
    return {obj: kept.get(obj, shared) for obj in objects}


def _cut_all(
    context: bpy.types.Context, objects: Sequence[bpy.types.Object], cut: Cut
) -> dict[bpy.types.Object, _Broken]:
    """Shards that overlapped would burst apart, so each object keeps clear of the ground and of smaller ones."""
    depsgraph, units = context.evaluated_depsgraph_get(), Units.of(context.scene)
    poses, present = Poses(depsgraph), presence.objects_in(context.scene)
    present -= presence.tools_among(present)
    for obj in objects:
        _check(obj)
    wholes = {
        obj: Whole(obj, depsgraph, poses.solid(obj).rotation.T @ poses[obj].world[:3, :3]) for obj in objects
    }
    staying = present.difference(objects)
    grounds = sorted(
        filter(_is_ground, staying.difference(*map(_earlier_shards, objects))), key=hierarchy.rank
    )
    ground = [moved(surface, poses[obj].world) for obj, surface in surfaces(depsgraph, grounds).items()]
    found, taken = {}, list(ground)
    for obj in sorted(objects, key=lambda own: np.ptp(wholes[own].solid.vertices, axis=0).prod()):
        pose, solid = poses[obj], wholes[obj].solid
        placed = moved(Surface(np.asarray(solid.vertices), np.asarray(solid.triangles)), pose.rigid)
        shards = rbsim.fracture(
            solid,
            cut.pieces,
            seed=cut.seed,
            center=(cut.center - pose.world[:3, 3]) @ pose.rotation,
            focus=cut.focus,
            clear_of=_near(placed, taken, pose),
        )
        riders = shard_riders.read(obj, staying, depsgraph, poses, units)
        is_grounded = any(_bounds_meet(placed, other, _TOUCH) for other in ground)
        found[obj] = _Broken(pose, wholes[obj], shards, riders, is_grounded)
        taken.append(placed)
    return found


def _check(obj: bpy.types.Object) -> None:
    keyability.check_editable(obj)
    if carried := next(
        (other for other in obj.children_recursive if other.rbsim.enabled and obj.rbsim.enabled), None
    ):
        raise messages.refusal(
            obj, f"carries the body {carried.name!r}. Clear that one's parent (Alt+P) first."
        )
    if earlier := _earlier_shards(obj):
        messages.warn(
            obj, f"was fractured before. Delete {earlier[0].name!r} and its like, or it is there twice."
        )


def _earlier_shards(obj: bpy.types.Object) -> list[bpy.types.Object]:
    collection: Any = bpy.data.collections.get(f"{obj.name} Shards")
    return list(collection.objects) if collection and obj.hide_render else []


def _is_ground(obj: bpy.types.Object) -> bool:
    """Whether it is solid, is seen and stays where it is, or is a shard. What is sunk in it will not be missed."""
    body = hierarchy.body_of(obj)
    if body == obj and obj.rbsim.asleep and obj.rbsim.glue.group:
        return True
    return bool(
        body
        and body.rbsim.collides
        and obj.rbsim.use_shape
        and not (obj.hide_render or hierarchy.can_be_pushed(obj) or hierarchy.is_emitter(body))
        and not any(link.animation_data or link.constraints for link in hierarchy.lineage(obj))
    )


def _near(own: Surface, others: list[Surface], pose: Pose) -> Iterator[rbsim.Mesh]:
    """Those whose bounds meet its own, from the world into the frame of the pose. Their z stays the world's."""
    turn = Rotation.from_matrix(pose.rotation.T).as_quaternion()
    for other in others:
        if _bounds_meet(own, other):
            yield rbsim.Mesh(other.vertices - pose.world[:3, 3], other.triangles, orientation=turn)


def _bounds_meet(own: Surface, other: Surface, slack: float = 0.0) -> bool:
    gap = slack * np.ptp(own.vertices, axis=0).max()
    low, high = own.vertices.min(axis=0) - gap, own.vertices.max(axis=0) + gap
    return bool((other.vertices.min(axis=0) < high).all() and (other.vertices.max(axis=0) > low).all())


def _add_shards(
    scene: bpy.types.Scene, obj: Any, broken: _Broken, inner: bpy.types.Material, density: float
) -> list[bpy.types.Object]:
    pose, whole, shards, riders, is_grounded = broken
    collection, units = bpy.data.collections.new(f"{obj.name} Shards"), Units.of(scene)
    scene.collection.children.link(collection)
    volumes, centers = (np.array(each) for each in zip(*map(_measured, shards), strict=True))
    matter = body_settings.read_matter(obj, units, 1.0) if obj.rbsim.enabled else {}
    density = (
        matter["mass"] / (volumes.sum() * units.metres**3 + sum(rider.volume for rider in riders))
        if "mass" in matter
        else matter.get("density", density)
    )
    is_free = hierarchy.moves(obj) and obj.rbsim.joint == "FREE"
    velocity, spin = (np.array(own) * is_free for own in (obj.rbsim.velocity, obj.rbsim.angular_velocity))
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
            new.rbsim.asleep = is_grounded or not is_free or obj.rbsim.asleep
    return made


def _measured(shard: rbsim.Shard) -> tuple[float, Array]:
    """Its volume and its centre."""
    middle = shard.vertices.mean(axis=0)
    corners = shard.vertices[shard.triangles] - middle
    volumes = np.linalg.det(corners) / 6
    return float(volumes.sum()), middle + volumes @ corners.sum(axis=1) / (4 * volumes.sum())
