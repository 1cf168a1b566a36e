"""Bones have what objects have. Each case is checked against a closed form, or the same mechanism of objects."""

import math

import bpy
import numpy as np
import pytest
from armatures import add_armature, bone_at
from checkout import module
from scenery import add, add_box, bake, curves, key, make_body, read_spec, snapshot, world_at

G = 9.81
MATTER = {"mass": 2, "center_of_mass": (0, 0.5, 0), "inertia": (0.2, 0.01, 0.2), "collides": False}
# Names that a data path must escape.
UPPER, LOWER, SIDE = 'upper "arm".L', "lower[0]", "side"


def add_bones(**attributes):
    """Two bones of an arm along y, and a third beside them, each on a hinge about its own x."""
    ends = [
        (UPPER, None, (0, 0, 2), (0, 1, 2)),
        (LOWER, UPPER, None, (0, 2, 2)),
        (SIDE, None, (1, 0, 2), (1, 1, 2)),
    ]
    armature = add_armature(ends, **attributes)
    return [
        make_body(armature.pose.bones[name], joint="REVOLUTE", axis=(1, 0, 0), **MATTER) for name, *_ in ends
    ]


def objects_like(bones):
    made = {None: None}
    for bone in bones:
        obj = made[bone] = add(f"As {bone.name}", parent=made[bone.parent])
        bpy.context.view_layer.update()
        obj.matrix_world = bone.id_data.matrix_world @ bone.matrix
        make_body(obj, joint="REVOLUTE", axis=(1, 0, 0), **MATTER)
    return [made[bone] for bone in bones]


def point_at(entry, pointer, target):
    setattr(entry, pointer, target.id_data)
    if target != target.id_data:
        setattr(entry, f"{pointer}_bone", target.name)
    return entry


def activate(bone):
    bpy.context.view_layer.objects.active = bone.id_data
    bone.id_data.data.bones.active = bone.bone


def with_motor(upper, lower, side):
    motor = upper.rbsim.motor
    motor.enabled, motor.mode, motor.angle, motor.max_effort = True, "POSITION", 0.7, 60


def with_force(upper, lower, side):
    force = lower.rbsim.forces.add()
    force.force, force.frame, force.point, force.end = (0, 0, 30), "BODY", (0, 1, 0), 0.5


def with_spring(upper, lower, side):
    spring = point_at(lower.rbsim.springs.add(), "other", side)
    spring.point, spring.other_point, spring.stiffness, spring.length = (0, 1, 0), (0, 1, 0.2), 40, 0.5


def with_drag(upper, lower, side):
    lower.rbsim.drags.add().quadratic = 3


def with_loop(upper, lower, side):
    loop = point_at(lower.rbsim.loops.add(), "other", side)
    loop.joint, loop.anchor, loop.other_anchor = "DISTANCE", (0, 1, 0.3), (0, 1, 0)


def with_gear(upper, lower, side):
    point_at(lower.rbsim.couplings.add(), "other", side).ratio = -2


def with_feedback(upper, lower, side):
    side.rbsim.motor.enabled = True
    point_at(side.rbsim.feedbacks.add(), "source", upper).position_gain = 15


def with_gravity_scale(upper, lower, side):
    lower.rbsim.gravity_scale, side.rbsim.use_gravity = -0.5, False


@pytest.mark.parametrize(
    "set_up",
    [with_motor, with_force, with_spring, with_drag, with_loop, with_gear, with_feedback, with_gravity_scale],
)
def test_bones_move_as_objects_with_the_same_settings_do(set_up):
    bones = add_bones(location=(1, 2, 3), rotation_euler=(0.1, 0.2, 0.9))
    objects = objects_like(bones)
    bake()
    plain = [bone_at(bone, 20) for bone in bones]
    set_up(*bones)
    set_up(*objects)
    assert module("rbsim_addon.baking.freshness").is_outdated(bpy.context.scene)
    bake()
    for frame in (1, 10, 20):
        found = [bone_at(bone, frame) for bone in bones]
        np.testing.assert_allclose(found, [world_at(obj, frame) for obj in objects], atol=1e-4)
    assert np.abs(np.subtract(found, plain)).max() > 0.1


def test_a_keyed_servo_holds_its_bone_and_its_effort_and_reactions_are_baked_and_cleared(scene):
    *_, bone = add_bones()
    bone.rbsim.axis, bone.rbsim.use_reactions = tuple(bone.bone.matrix_local.to_3x3()[0]), True
    motor = bone.rbsim.motor
    motor.enabled, motor.mode, motor.stiffness, bone.rbsim.strength = True, "POSITION", 1e5, 1
    activate(bone)
    for frame, angle in ((1, 0), (12, 0.6)):
        scene.frame_set(frame)
        motor.angle = angle
        assert bpy.ops.rbsim.key_setting(setting="motor.angle") == {"FINISHED"}
    before = snapshot(bone.id_data)
    bake()
    assert bone_at(bone, 25)[:3, 1] == pytest.approx((0, math.cos(0.6), math.sin(0.6)), abs=2e-4)
    assert bone.rbsim.output.effort == pytest.approx(2 * G * 0.5 * math.cos(0.6), rel=1e-3)
    assert tuple(bone.rbsim.output.joint_force) == pytest.approx((0, 0, 2 * G), abs=1e-2)
    bpy.ops.rbsim.clear_bake()
    assert snapshot(bone.id_data) == before and not bone.rbsim.output.has_effort


def test_an_object_hangs_by_a_spring_from_a_bone_that_is_only_keyed(scene):
    scene.frame_end = 100
    hook = add_armature([("hook", None, (0, 0, 2), (0, 1, 2))]).pose.bones[0]
    key(hook, "location", f1=(0, 0, 0), f10=(0, 3, 0))
    ball = make_body(add_box(location=(0, 0, 2)), mass=1)
    spring = point_at(ball.rbsim.springs.add(), "other", hook)
    spring.stiffness, spring.length, ball.rbsim.drags.add().linear = 100, 0, 20
    bake()
    assert world_at(ball, 100)[:3, 3] == pytest.approx((0, 3, 2 - G / 100), abs=1e-4)


def test_solve_keys_a_bones_motor_to_bring_its_tip_to_a_goal(scene):
    upper, lower, side = add_bones()
    upper.rbsim.motor.enabled = lower.rbsim.motor.enabled = side.rbsim.motor.enabled = True
    side.rbsim.motor.effort = 3
    activate(lower)
    bpy.ops.object.mode_set(mode="POSE")
    panel = module("panels.searches").RBSIM_PT_solve
    assert not panel.poll(bpy.context)
    bpy.ops.rbsim.add_entry(kind="GOALS")
    assert panel.poll(bpy.context)
    (goal,) = lower.rbsim.goals
    assert tuple(goal.target.location) == pytest.approx((0, 1, 2), abs=1e-6)
    goal.frame, goal.target.location = 25, (0, math.cos(0.5), 2 + math.sin(0.5))
    assert bpy.ops.rbsim.solve() == {"FINISHED"}
    assert scene.rbsim.solve.result.converged
    assert bone_at(lower, 25)[:3, 3] == pytest.approx(tuple(goal.target.location), abs=2e-4)
    keyed = {curve.data_path for curve in curves.curves_of(lower.id_data) if not curves.is_baked(curve)}
    assert keyed == {f"{bone.path_from_id()}.rbsim.motor.effort" for bone in (upper, lower)}


def test_an_exclusion_lets_a_bone_through_a_floor():
    *_, bone = add_bones()
    floor = make_body(add_box("Floor", (1, 4, 0.1), location=(1, 0, 1.7)), joint="FIXED")
    bone.rbsim.collides, bone.rbsim.axis = True, tuple(bone.bone.matrix_local.to_3x3()[0])
    bake()
    assert bone_at(bone, 12)[2, 1] > -0.3
    point_at(floor.rbsim.exclusions.add(), "other", bone)
    bake()
    assert bone_at(bone, 12)[2, 1] < -0.8


def test_a_lost_bone_and_a_misplaced_motor_are_named_and_can_be_mended():
    _, lower, side = add_bones()
    point_at(lower.rbsim.springs.add(), "other", side).other_bone = "gone"
    with pytest.raises(RuntimeError, match=r"Bone 'Armature: lower\[0\]' has a spring to the bone 'gone'"):
        bake()
    side.rbsim.joint, side.rbsim.motor.enabled = "SPHERICAL", True
    bpy.ops.rbsim.check_scene()
    fixes = [problem.fix for problem in bpy.context.window_manager.rbsim.problems]
    assert fixes == ["Remove the Entry", "Switch the Motor Off"]
    for _ in fixes:
        bpy.ops.rbsim.fix_problem(index=0)
    bake()


def test_removing_an_entry_moves_the_keys_of_the_later_ones(scene):
    upper, _, side = add_bones()
    activate(side)
    side.rbsim.motor.enabled = True
    for index in range(2):
        point_at(side.rbsim.feedbacks.add(), "source", upper).angle = index + 1
        bpy.ops.rbsim.key_setting(setting=f"feedbacks[{index}].angle")
    bpy.ops.rbsim.remove_entry(kind="FEEDBACKS", index=0)
    scene.frame_set(5)
    assert [feedback.target for feedback in read_spec().feedbacks] == [2]
    with pytest.raises(RuntimeError, match="cannot have waypoints"):
        bpy.ops.rbsim.add_entry(kind="WAYPOINTS")


def test_copying_passes_on_a_bones_springs_and_make_ragdoll_keeps_them():
    upper, lower, side = add_bones()
    point_at(upper.rbsim.springs.add(), "other", side)
    module("rbsim_addon.authoring.bulk_edit").copy_settings(upper, [lower, side], {"FORCES"})
    bpy.ops.rbsim.make_ragdoll()
    ends = {(spring.body, spring.other) for spring in read_spec().springs}
    assert ends == {(f"Armature: {name}", "Armature: side") for name in (UPPER, LOWER)}


def test_an_object_that_is_geared_to_a_bone_can_be_posed_and_leaves_the_armature(scene):
    *_, bone = add_bones()
    wheel = make_body(add_box(), joint="REVOLUTE", axis=(0, 0, 1))
    point_at(wheel.rbsim.couplings.add(), "other", bone)
    module("rbsim_addon.scene.posing").slide(wheel, 0.4)
    assert wheel.rotation_euler.z == pytest.approx(0.4) and not any(bone.id_data.rotation_euler)
