"""Pose bones as bodies, and ragdolls."""

import bpy
import numpy as np
import pytest
from armatures import add_armature, add_humanoid, add_stairs, bone_at
from mathutils import Matrix
from scenery import add, add_box, bake, key, make_body, read_spec, snapshot, warnings_shown, world_at

import rbsim

CHAIN = [
    ("a", None, (0, 0, 1), (0.3, 0.1, 1)),
    ('b "2"', "a", None, (0.6, 0, 1.1)),
    ("c", 'b "2"', None, (0.8, 0.2, 1)),
    ("d", "c", (0.8, 0.25, 1), (0.9, 0.4, 0.9)),
]
JOINTS = [
    {"joint": "SPHERICAL", "angular_velocity": (0, 1, 0.5)},
    {"joint": "REVOLUTE", "axis": (1, 0, 0), "speed": 1},
    {"joint": "REVOLUTE", "axis": (0, 0, 1)},
    {"joint": "PRISMATIC", "axis": (0, 1, 0), "joint_stiffness": 300},
]
MOVED = {"location": (1, -2, 0.5), "rotation_euler": (0.3, -0.4, 1), "scale": (1.7, 1.7, 1.7)}


def chain(**attributes):
    armature = add_armature(CHAIN, **attributes)
    for bone, joint in zip(armature.pose.bones, JOINTS, strict=True):
        make_body(bone, mass=1, collides=False, **joint)
    return armature


def hang(obj, bone, world):
    obj.parent, obj.parent_type, obj.parent_bone = bone.id_data, "BONE", bone.name
    bpy.context.view_layer.update()
    obj.matrix_world = Matrix(world.tolist())
    return obj


def pose_of(armature):
    names = ("location", "rotation_euler", "rotation_quaternion", "scale")
    bones = [
        (bone.rotation_mode, [tuple(getattr(bone, name)) for name in names]) for bone in armature.pose.bones
    ]
    return snapshot(armature), bones


@pytest.mark.parametrize("placement", [{}, MOVED])
def test_a_chain_of_bones_moves_as_the_same_chain_of_objects(placement):
    armature, twins, parent = chain(**placement), {}, None
    armature.pose.bones["c"].rotation_quaternion = (0.9, 0.2, 0.3, 0.1)
    for bone, joint in zip(armature.pose.bones, JOINTS, strict=True):
        world, box = bone_at(bone, 1), {"size": (0.05, 0.3, 0.08), "center": (0.01, 0.15, 0)}
        hang(add_box("Flesh", **box), bone, world)
        twin = twins[bone] = make_body(add_box("Twin", parent=parent, **box), mass=1, collides=False, **joint)
        bpy.context.view_layer.update()
        twin.matrix_world, parent = Matrix(world.tolist()), twin
    for _ in range(2):
        bake()
        misses = [
            bone_at(bone, frame) - world_at(twin, frame)
            for frame in range(1, 26)
            for bone, twin in twins.items()
        ]
        assert np.abs(misses).max() < 1e-4
    assert np.abs(world_at(twin, 25) - world_at(twin, 1)).max() > 0.5


def test_a_bone_without_meshes_is_a_capsule_from_head_to_tail():
    bone = make_body(
        add_armature([("a", None, (0, 0, 0), (1, 0, 0))], scale=(2, 2, 2)).pose.bones[0], radius=0.1
    )
    found = rbsim.mass_properties(read_spec().bodies[f"Armature: {bone.name}"])
    assert found.volume == pytest.approx(np.pi * 0.2**2 * (1.6 + 0.2 * 4 / 3))
    assert found.center_of_mass == pytest.approx((0, 1, 0))


def test_clearing_brings_back_the_keys_and_the_pose(scene):
    armature = chain()
    first, second = armature.pose.bones[:2]
    second.rotation_mode = "ZXY"
    key(second, "rotation_euler", f1=(0.2, 0, 0), f9=(1, 0, 0))
    key(armature, "location", f1=(0, 0, 0), f20=(1, 0, 0))
    first.rotation_quaternion = (0.8, 0, 0.6, 0)
    scene.frame_set(1)
    before, start = pose_of(armature), bone_at(second, 1)
    bake()
    scene.frame_set(17)
    bake()
    assert bone_at(second, 1) == pytest.approx(start, abs=1e-5)
    scene.frame_set(17)
    bpy.ops.rbsim.edit_start_pose()
    assert pose_of(armature) == before


def test_bones_swing_from_an_animated_bone_and_carry_a_body_as_objects_do():
    armature = add_armature([("a", None, (0, 0, 0), (0, 1, 0)), ("b", "a", None, (0, 2, 0))])
    mover, arm = armature.pose.bones
    hinge = {"joint": "REVOLUTE", "axis": (1, 0, 0), "mass": 1, "collides": False}
    box = {"size": (0.1, 1, 0.1), "center": (0, 0.5, 0)}
    hang(add_box("Flesh", **box), make_body(arm, **hinge), bone_at(arm, 1))
    lamp = make_body(
        hang(add_box("Lamp", **box), arm, bone_at(arm, 1) @ Matrix.Translation((0, 1, 0))), **hinge
    )
    empty = add("Mover")
    twin = make_body(
        add_box("Twin", parent=empty, location=(0, 1, 0), rotation_euler=(0, 0.4, 0), **box), **hinge
    )
    twin_lamp = make_body(add_box("Twin Lamp", parent=twin, location=(0, 1, 0), **box), **hinge)
    for owner in (mover, empty):
        key(owner, "location", f1=(0, 0, 0), f12=(0, 1, 0.5))
    bake()
    assert bone_at(arm, 20) == pytest.approx(world_at(twin, 20), abs=1e-4)
    assert world_at(lamp, 20) == pytest.approx(world_at(twin_lamp, 20), abs=1e-4)


@pytest.mark.parametrize("joint", ["SPHERICAL", "REVOLUTE"])
def test_a_stronger_bone_sags_less_from_its_animation(joint, scene):
    bone = add_armature([("a", None, (0, 0, 0), (0, 1, 0))]).pose.bones[0]
    make_body(bone, joint=joint, axis=(1, 0, 0), use_inertia=True, inertia=(0.1, 0.1, 0.1), mass=1)
    bone.rotation_mode, scene.frame_end = "XYZ", 60
    key(bone, "rotation_euler", f1=(-1, 0, 0), f12=(0.3, 0, 0))
    for strength in (0.5, 1):
        bone.rbsim.strength = strength
        bake()
        angle = np.arcsin(bone_at(bone, 60)[2, 1])
        stiffness = (0.1 + 0.5**2) * (30 * strength) ** 2
        assert stiffness * (0.3 - angle) == pytest.approx(9.81 * 0.5 * np.cos(angle), rel=1e-3)


def test_a_ragdoll_falls_down_stairs_and_comes_to_rest_within_its_limits(scene):
    add_stairs()
    doll, scene.frame_end = add_humanoid(location=(0, 0, 2.92), rotation_euler=(0.5, 0.1, 0.2)), 170
    assert bpy.ops.rbsim.make_ragdoll() == {"FINISHED"}
    bones = [bone for bone in doll.pose.bones if bone.rbsim.enabled]
    assert (len(bones), sum(bone.rbsim.mass for bone in bones)) == (14, pytest.approx(70))
    assert doll.pose.bones["shin.L"].rbsim.joint == "REVOLUTE"
    doll.pose.bones["hips"].rbsim.velocity = (0, -1.5, 0)
    bake()
    assert not warnings_shown()
    for frame in range(1, 171):
        scene.frame_set(frame)
        for bone in bones[1:]:
            settings, turn = bone.rbsim, np.array(bone.matrix_basis.to_quaternion())
            is_ball = settings.joint == "SPHERICAL"
            swing, twist = rbsim.Spherical(axis=(0, 1, 0) if is_ball else settings.axis[:]).swing_and_twist(
                turn
            )
            lower, upper = settings.twist if is_ball else (settings.lower_limit, settings.upper_limit)
            excess = max(swing - settings.cone * is_ball, lower - twist, twist - upper)
            assert excess < (1e-4 if frame == 170 else 5e-3), (bone.name, frame)
    late, last = (np.array([bone_at(bone, frame)[:3, 3] for bone in bones]) for frame in (158, 170))
    assert np.abs(last - late).max() < 1e-3
    assert last[:, 2].min() > 0
    assert last[:, 2].mean() < 2


def test_a_pinned_ragdoll_follows_its_animation(scene):
    doll = add_humanoid()
    arm, hand = doll.pose.bones["upper_arm.L"], doll.pose.bones["finger.L"]
    key(arm, "rotation_quaternion", f1=(1, 0, 0, 0), f14=(0.9, 0.4, 0, 0))
    keyed = bone_at(hand, 25)[:3, 3]
    assert np.linalg.norm(keyed - bone_at(hand, 1)[:3, 3]) > 0.3
    bpy.ops.rbsim.make_ragdoll(strength=1, pin_root=True)
    bake()
    assert np.linalg.norm(bone_at(hand, 25)[:3, 3] - keyed) < 0.03


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda bone: setattr(bone.rbsim, "joint", "FREE"), "Armature: c' is connected"),
        (lambda bone: setattr(bone.id_data, "scale", (1, 2, 1)), "scaled unevenly"),
        (
            lambda bone: setattr(bone.rbsim, "hangs_from", "e"),
            "Armature: c' hangs from the bone 'e', which is gone",
        ),
        (lambda bone: setattr(bone.rbsim, "hangs_from", "d"), "which hangs from it"),
        (lambda bone: setattr(bone.rbsim, "lower_limit", 1), "Armature: c.*outside its limits"),
    ],
)
def test_what_keys_could_not_show_is_refused_by_name(spoil, words):
    armature = chain()
    spoil(armature.pose.bones["c"])
    with pytest.raises(RuntimeError, match=words):
        bake()
    assert armature.animation_data is None


def test_in_pose_mode_settings_are_copied_between_bones_and_a_bake_runs():
    armature = chain()
    armature.data.bones.active = armature.data.bones["c"]
    armature.pose.bones["c"].rbsim.strength = 0.5
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.select_all(action="SELECT")
    bpy.ops.rbsim.copy_settings()
    assert {(bone.rbsim.joint, bone.rbsim.strength) for bone in armature.pose.bones} == {("REVOLUTE", 0.5)}
    bake()
