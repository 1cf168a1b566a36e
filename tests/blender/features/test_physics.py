"""Physics, keyed on objects, bones and armatures."""

import bpy
import numpy as np
import pytest
from armatures import add_armature, add_humanoid, bone_at
from characters import joints_at, key_physics
from checkout import module
from mathutils import Matrix
from scenery import add_box, bake, curves, key, make_body, push_down, snapshot, warnings_shown, world_at

import rbsim

G = 9.81


def linear(obj):
    for curve in curves.curves_of(obj):
        for point in curve.keyframe_points:
            point.interpolation = "LINEAR"


def places(obj, frames):
    return np.array([world_at(obj, frame)[:3, 3] for frame in frames])


def add_runner():
    """It goes along x at 2.4 m/s."""
    box = make_body(add_box(), collides=False)
    key(box, "location", f0=(-0.1, 0, 0), f61=(6, 0, 0))
    linear(box)
    return box


@pytest.mark.parametrize(
    ("shares", "interpolation", "release"),
    [
        ({"f10": 0, "f11": 1}, "BEZIER", 10),
        ({"f1": 0, "f10": 1}, "CONSTANT", 10),
        ({"f1": 0, "f2": 1}, "LINEAR", 1),
    ],
)
def test_going_to_physics_keeps_the_velocity(shares, interpolation, release):
    key_physics(box := add_runner(), interpolation, **shares)
    bake()
    frames = np.arange(1, 26)
    falls = -G / 2 * (np.maximum(frames - release, 0) / 24) ** 2
    assert places(box, frames) == pytest.approx(np.c_[0.1 * (frames - 1), 0 * frames, falls], abs=1e-4)


@pytest.mark.parametrize("in_nla", [False, True])
def test_a_body_comes_back_smoothly_goes_again_and_is_cleared(scene, in_nla):
    box, scene.frame_end = add_runner(), 60
    key_physics(box, f5=0, f6=1, f15=1, f35=0, f45=0, f55=1)
    if in_nla:
        push_down(box)
    scene.frame_set(1)
    before = snapshot(box)
    for _ in range(2):
        bake()
        found = places(box, range(1, 61))
        assert found[:, 0] == pytest.approx(0.1 * np.arange(60), abs=1e-4)
        assert found[[14, 24, 34, 44, 59], 2] == pytest.approx(
            -G / 2 * np.array([100, 200, 0, 0, 225]) / 576, abs=1e-3
        )
        assert np.abs(np.diff(found[:, 2], 2)).max() < 0.13
    assert not (scene.rbsim.is_outdated or warnings_shown())
    bpy.ops.rbsim.edit_start_pose()
    assert snapshot(box) == before


@pytest.mark.parametrize("share", [0, 0.5])
def test_a_steady_share_mixes_the_two(share):
    box = add_runner()
    box.rbsim.physics = share
    bake()
    assert places(box, [25])[0] == pytest.approx((2.4, 0, -share * G / 2), abs=1e-4)


def child_of(prop, rig, bone, switch, **values):
    constraint = prop.constraints.new("CHILD_OF")
    constraint.target, constraint.subtarget, constraint.inverse_matrix = rig, bone, Matrix.Identity(4)
    constraint.set_inverse_pending = False
    for frame, value in values.items():
        setattr(constraint, switch, value)
        constraint.keyframe_insert(switch, frame=int(frame[1:]))
    return constraint


def juggle(switch="influence", steps=True, fade=4):
    """The left hand lets go on frame 10 at (1.2, 0, 3.6) m/s, and the right one has it from frame 28."""
    rig = add_armature(
        [("left", None, (0, 0, 1), (0, 0.1, 1)), ("right", None, (1.3, 0, 2.3), (1.3, 0.1, 2.3))]
    )
    rig.pose.bones["right"].bone.use_local_location = False
    key(rig.pose.bones["left"], "location", f1=(0, 0, 0), f10=(0.45, 0, 1.35), f20=(0, 0, 0))
    key(rig.pose.bones["right"], "location", f24=(0, 0, 0.3), f40=(0, 0, -0.5))
    linear(rig)
    prop = make_body(add_box("Prop", (0.1, 0.1, 0.1)))
    child_of(prop, rig, "left", switch, **({"f1": 1, "f10": 0} if steps else {"f10": 1, "f11": 0}))
    child_of(prop, rig, "right", switch, f27=0, f28=1)
    for point in (point for curve in curves.curves_of(prop) for point in curve.keyframe_points if steps):
        point.interpolation = "CONSTANT"
    key_physics(prop, f10=0, f11=1, **{f"f{28 - fade}": 1}, f28=0)
    bpy.context.scene.frame_end = 40
    return rig, prop


@pytest.mark.parametrize("options", [{}, {"switch": "enabled"}, {"steps": False, "fade": 1}])
def test_a_prop_is_thrown_from_one_hand_and_caught_in_the_other(scene, options):
    rig, prop = juggle(**options)
    scene.frame_set(1)
    before = snapshot(prop), [(each.mute, each.influence) for each in prop.constraints]
    for _ in range(2):
        bake()
        assert not (scene.rbsim.is_outdated or warnings_shown())
        for hand, frames in (("left", (1, 5.5, 10)), ("right", (28, 33.5, 40))):
            for frame in frames:
                assert world_at(prop, frame) == pytest.approx(bone_at(rig.pose.bones[hand], frame), abs=1e-4)
        assert places(prop, [22])[0] == pytest.approx((0.45 + 0.6, 0, 2.35 + 1.8 - G / 8), abs=1e-3)
        assert np.linalg.norm(np.diff(places(prop, np.arange(10, 30, 0.25)), axis=0), axis=1).max() < 0.1
    bpy.ops.rbsim.edit_start_pose()
    assert (snapshot(prop), [(each.mute, each.influence) for each in prop.constraints]) == before


def test_a_prop_whose_baked_action_is_removed_has_its_constraints_back():
    _, prop = juggle()
    bake()
    prop.animation_data.action = None
    bpy.ops.rbsim.clear_bake()
    assert not any(each.mute for each in prop.constraints)


def test_a_driven_body_is_let_go_and_keeps_its_driver(scene):
    box = make_body(add_box())
    box.driver_add("location", 0).driver.expression = "frame / 12"
    key_physics(box, f13=0, f14=1)
    for _ in range(2):
        bake()
        assert places(box, [25])[0] == pytest.approx((25 / 12, 0, -G / 8), abs=1e-4)
        assert not scene.rbsim.is_outdated
    bpy.ops.rbsim.clear_bake()
    assert places(box, [24])[0] == pytest.approx((2, 0, 0))


def test_an_arm_goes_limp_alone_and_a_sword_on_it_is_dropped(scene):
    doll = add_humanoid()
    arm, hand = doll.pose.bones["upper_arm.L"], doll.pose.bones["forearm.R"]
    key(doll.pose.bones["upper_arm.R"], "rotation_quaternion", f1=(1, 0, 0, 0), f25=(0.9, 0.4, 0, 0))
    sword = make_body(
        add_box("Sword", parent=doll, parent_type="BONE", parent_bone=hand.name), collides=False
    )
    key_physics(sword, f13=0, f14=1)
    keyed, held = joints_at(doll, [25])[0], places(sword, [12.99, 13])
    bpy.ops.rbsim.make_ragdoll()
    for bone in doll.pose.bones:
        bone.rbsim.physics = 0
    key_physics(arm, f5=0, f6=1)
    bake()
    moved = np.abs(joints_at(doll, [25])[0] - keyed).max(axis=(1, 2)) > 1e-5
    assert {bone.name for bone, is_moved in zip(doll.pose.bones, moved, strict=True) if is_moved} == {
        "upper_arm.L",
        "forearm.L",
        "finger.L",
    }
    assert places(sword, [25])[0] == pytest.approx(
        held[1] + (held[1] - held[0]) * 1200 - (0, 0, G / 8), abs=2e-3
    )


def test_physics_on_a_body_that_is_animated_throughout_is_named():
    make_body(add_box("Other", location=(0, 5, 0)))
    key_physics(make_body(add_box(), use_animation=True), f5=0, f6=1)
    bake()
    assert "'Box' is Animated throughout" in warnings_shown()


@pytest.mark.parametrize(("limp_from", "is_named"), [(5, True), (15, False)])
def test_a_prop_on_a_hand_that_is_limp_while_it_holds_it_is_named(limp_from, is_named):
    rig, _ = juggle()
    make_body(rig.pose.bones["left"], collides=False)
    key_physics(rig, "CONSTANT", f1=0, **{f"f{limp_from}": 1})
    bpy.context.scene.frame_end = 20
    bake()
    assert ("'Prop' follows the bone 'left'" in warnings_shown()) == is_named


def test_physics_for_a_single_frame_is_followed():
    key_physics(box := add_runner(), "CONSTANT", f1=0, f10=1, f11=0)
    bake()
    assert places(box, [10, 11, 25]) == pytest.approx(np.outer([0.9, 1, 2.4], (1, 0, 0)), abs=1e-4)


def test_a_specs_share_of_physics_becomes_keys():
    spec = rbsim.Spec()
    spec.add_body("Ball", shapes=[rbsim.Sphere(0.1)])
    physics = rbsim.Track([0.25, 0.5], [1, 0])
    spec.add_animation("Ball", rbsim.Track([0], [(0, 0, 0, 1, 0, 0, 0)]), physics=physics)
    module("rbsim_addon.translate.build_scene").add_spec(bpy.context, spec)
    bake()
    assert places(bpy.data.objects["Ball"], [7, 13])[:, 2] == pytest.approx((-G / 32, 0), abs=1e-4)
