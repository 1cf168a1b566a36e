"""Rigs and skins as people bring them."""

import functools
import math
import tempfile
from pathlib import Path

import bmesh
import bpy
import numpy as np
from mathutils import Matrix, Vector
from scenery import add, curves, key, push_down, select

# Of Rigify's bones, by the start of their names.
RADII = {
    "spine.006": 0.1,
    "spine.005": 0.05,
    "spine.004": 0.05,
    "spine": 0.125,
    "shoulder": 0.05,
    "thigh": 0.075,
}
RADII |= {"shin": 0.055, "foot": 0.033, "toe": 0.016, "upper_arm": 0.048, "forearm": 0.04, "hand": 0.04}
_FOLDER = tempfile.TemporaryDirectory()


def add_skin(armature, radii, voxel=0.025):
    """One smooth surface around the bones that have a radius, with Blender's automatic weights."""
    balls = bmesh.new()
    for name, radius in radii.items():
        bone = armature.data.bones[name]
        for share in np.linspace(0, 1, 2 + int(2 * bone.length / radius)):
            place = Matrix.Translation(bone.head_local.lerp(bone.tail_local, share))
            bmesh.ops.create_icosphere(balls, subdivisions=2, radius=radius, matrix=place)
    skin = add("Skin", bpy.data.meshes.new("Skin"))
    balls.to_mesh(skin.data)
    skin.data.remesh_voxel_size, skin.matrix_world = voxel, armature.matrix_basis
    select(skin)
    bpy.ops.object.voxel_remesh()
    select(skin, armature)
    bpy.ops.object.parent_set(type="ARMATURE_AUTO")
    select(armature)
    return skin


@functools.cache
def _rigify_file():
    bpy.ops.preferences.addon_enable(module="rigify")
    before = set(bpy.data.objects)
    bpy.ops.object.armature_human_metarig_add()
    bpy.ops.pose.rigify_generate()
    rig = bpy.context.object
    bpy.ops.object.mode_set(mode="OBJECT")
    named = {bone.name: bone.name.removeprefix("DEF-") for bone in rig.data.bones if bone.use_deform}
    radii = {
        name: next((RADII[start] for start in RADII if own.startswith(start)), 0)
        for name, own in named.items()
    }
    skin = add_skin(rig, {name: radius for name, radius in radii.items() if radius})
    path = str(Path(_FOLDER.name) / "rigify.blend")
    bpy.data.libraries.write(path, {rig, skin})
    bpy.data.batch_remove([*(set(bpy.data.objects) - before), *bpy.data.texts])
    return path


def add_rigify_human():
    """It stands on the origin and faces -y. Returns the rig and its skin."""
    with bpy.data.libraries.load(_rigify_file()) as (_, taken):
        taken.objects = ["rig", "Skin"]
    for obj in taken.objects:
        bpy.context.scene.collection.objects.link(obj)
    select(taken.objects[0])
    return taken.objects


def move_control(rig, name, **shifts):
    """Key a bone's shifts from its rest, along the armature's axes."""
    bone = rig.pose.bones[name]
    back = bone.bone.matrix_local.to_3x3().inverted() if bone.bone.use_local_location else Matrix.Identity(3)
    key(bone, "location", **{frame: back @ Vector(shift) for frame, shift in shifts.items()})


def stumble(rig):
    """By IK and in the NLA: it steps forward and tips over by frame 30, and later stands and waves."""
    still, lean = (0, 0, 0), math.radians(14)
    move_control(rig, "torso", f1=still, f15=(0, -0.1, -0.1), f40=(0, -1, -0.15), f200=(0, 0, -0.05))
    key(
        rig.pose.bones["torso"],
        "rotation_quaternion",
        f1=(1, 0, 0, 0),
        f30=(math.cos(lean), math.sin(lean), 0, 0),
        f200=(1, 0, 0, 0),
    )
    move_control(rig, "foot_ik.L", f1=still, f14=(0, -0.15, 0.2), f32=(0, -0.7, 0.1), f200=still)
    move_control(rig, "foot_ik.R", f20=still, f40=(0, -0.5, 0.2), f200=still)
    move_control(
        rig, "hand_ik.L", f1=still, f30=(-0.25, -0.9, 0), f200=(-0.2, -0.2, 0.3), f250=(-0.1, -0.2, 0.5)
    )
    move_control(rig, "hand_ik.R", f1=still, f30=(0.2, -0.7, 0.2), f200=(0.3, 0, -0.2))
    return push_down(rig)


def key_physics(owner, interpolation="BEZIER", **shares):
    """key_physics(rig, f30=0, f31=1)"""
    obj, path = owner.id_data, "rbsim.physics"
    path = path if owner == obj else f"{owner.path_from_id()}.{path}"
    curves.ensure_action(obj)
    for frame, share in shares.items():
        curves.ensure_curve(obj, path, 0).keyframe_points.insert(
            int(frame[1:]), share
        ).interpolation = interpolation
    obj.update_tag(refresh={"TIME"})


def joints_at(rig, frames, names=None):
    """(frames, bones, 2, 3): the heads and tails of the deforming bones, in the world."""
    found = []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
        bones = (
            [rig.pose.bones[name] for name in names]
            if names
            else [bone for bone in rig.pose.bones if bone.bone.use_deform]
        )
        found.append([[rig.matrix_world @ bone.head, rig.matrix_world @ bone.tail] for bone in bones])
    return np.array(found)


def skin_at(skin, frames):
    """(frames, vertices, 3), in the world."""
    found = []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
        shown = skin.evaluated_get(bpy.context.evaluated_depsgraph_get())
        points, world = np.empty(3 * len(shown.data.vertices), np.float32), np.array(shown.matrix_world)
        shown.data.vertices.foreach_get("co", points)
        found.append(points.reshape(-1, 3) @ world[:3, :3].T + world[:3, 3])
    return np.array(found)
