"""Armatures as a user would make them."""

import bpy
import numpy as np
from scenery import add, add_box, make_body, world_at

TRUNK = [
    ("hips", None, (0, 0, 0.95), (0, 0, 1.1)),
    ("spine", "hips", None, (0, 0, 1.27)),
    ("chest", "spine", None, (0, 0, 1.47)),
    ("head", "chest", (0, 0, 1.5), (0, 0, 1.76)),
]
LIMBS = [
    ("upper_arm", "chest", (0.17, 0, 1.43), (0.43, 0.02, 1.33)),
    ("forearm", "upper_arm", None, (0.68, -0.02, 1.25)),
    ("finger", "forearm", None, (0.74, -0.02, 1.23)),
    ("thigh", "hips", (0.1, 0, 0.93), (0.11, -0.02, 0.52)),
    ("shin", "thigh", None, (0.11, 0.02, 0.09)),
    ("foot", "shin", None, (0.11, -0.17, 0.04)),
]


def add_armature(bones, name="Armature", **attributes):
    """Each bone is its name, parent, head and tail. One without a head is connected."""
    armature = bpy.context.view_layer.objects.active = add(name, bpy.data.armatures.new(name), **attributes)
    bpy.ops.object.mode_set(mode="EDIT")
    for place, (bone_name, parent, head, tail) in enumerate(bones):
        bone = armature.data.edit_bones.new(bone_name)
        bone.parent = parent and armature.data.edit_bones[parent]
        bone.head, bone.tail, bone.roll = head or bone.parent.tail, tail, 0.4 * place
        bone.use_connect = head is None
    bpy.ops.object.mode_set(mode="OBJECT")
    return armature


def add_humanoid(**attributes):
    bones, trunk = list(TRUNK), {name for name, *_ in TRUNK}
    for side, sign in ((".L", 1), (".R", -1)):
        for name, parent, *ends in LIMBS:
            ends = [end and (sign * end[0], *end[1:]) for end in ends]
            bones.append((name + side, parent if parent in trunk else parent + side, *ends))
    return add_armature(bones, "Doll", **attributes)


def add_stairs(steps=14):
    """They go down towards -y from the origin, to a floor at the height of zero."""
    for step in range(steps):
        height = 0.2 * (steps - step)
        box = add_box(f"Step {step}", (3, 0.25, height), location=(0, -0.25 * step, height / 2))
        make_body(box, joint="FIXED")
    make_body(add_box("Floor", (8, 12, 0.2), location=(0, -3, -0.1)), joint="FIXED")


def bone_at(bone, frame):
    return world_at(bone.id_data, frame) @ np.array(bone.matrix)
