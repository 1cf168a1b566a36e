"""Baked objects show the simulated motion, however they were set up."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix
from scenery import (
    add,
    add_box,
    add_tumbler,
    assert_follows,
    bake,
    bake_and_compare,
    corners_at,
    curves,
    make_body,
    read_spec,
    warnings_shown,
    world_at,
)

import rbsim
from rbsim.rotations import Rotation

TURNED = (0.4, -0.9, 2.1)
HINGES = [{"joint": "REVOLUTE", "axis": axis, "speed": 5} for axis in ((0, -1, 0), (1, 2, 3))]
JOINTS = [
    {"joint": "FREE", "velocity": (1, 0, 3), "angular_velocity": (2, 7, 1)},
    *HINGES,
    {"joint": "REVOLUTE", "axis": (0, 0, 1), "anchor": (0.2, 0.1, 0), "speed": 30, "start": 1},
    {"joint": "PRISMATIC", "axis": (1, 1, 0), "speed": 2},
    {"joint": "HELICAL", "axis": (1, 0, 0), "pitch": 0.05, "speed": 10},
    {"joint": "SPHERICAL", "anchor": (0, 0, 0.3), "angular_velocity": (1, 2, 9)},
    {"joint": "PLANAR", "axis": (0, 0, 1), "angular_velocity": (0, 0, 4)},
]


def assert_same_motion(one, other):
    bake()
    for frame in (1, 7, 13.5, 25):
        np.testing.assert_allclose(corners_at(one, frame), corners_at(other, frame), atol=2e-4)


def test_a_thrown_body_flies_its_parabola_between_frames_too():
    body = make_body(add_box(location=(1, 2, 3)), velocity=(2, 0, 5))
    bake()
    for frame in (1, 2.25, 12.5, 25):
        time = (frame - 1) / 24
        expected = (1 + 2 * time, 2, 3 + 5 * time - 9.81 * time**2 / 2)
        np.testing.assert_allclose(world_at(body, frame)[:3, 3], expected, atol=1e-5)


@pytest.mark.parametrize("joint", JOINTS, ids=lambda joint: joint["joint"])
def test_each_joint_on_a_tumbling_parent_is_right_at_and_between_frames(joint):
    carrier = add_tumbler(rotation_euler=TURNED, scale=(2, 2, 2))
    body = add_box(center=(0.1, 0.1, 0), parent=carrier, location=(0.3, 0, 0.1), rotation_euler=(1, 0.5, 0))
    make_body(body, **joint)
    run = bake_and_compare(carrier, body, per_frame=3, tolerance=3e-3)
    assert np.ptp(run.q[:, 7]) > 0.01
    assert not warnings_shown()


def test_unapplied_scale_moves_like_applied_scale():
    applied = add_tumbler(rotation_euler=TURNED)
    scaled = add_tumbler(rotation_euler=TURNED, scale=(2, 0.25, -4))
    scaled.data.transform(Matrix.Diagonal((0.5, 4, -0.25, 1)))
    assert_same_motion(applied, scaled)


def test_a_huge_mesh_under_a_tiny_parent_moves_like_a_plain_one():
    plain = add_tumbler(rotation_euler=TURNED)
    huge = add_tumbler(rotation_euler=TURNED, parent=add("Tiny", scale=(0.001,) * 3))
    huge.data.transform(Matrix.Scale(1000, 4))
    assert_same_motion(plain, huge)


@pytest.mark.parametrize("joint", JOINTS[:2], ids=["free", "hinge"])
@pytest.mark.parametrize("moving_parent", [False, True])
@pytest.mark.parametrize("scale", [(1, 2, 3), (-1, 1, 1), (-2, 1, 0.5)])
@pytest.mark.parametrize("with_inverse", [False, True])
def test_uneven_and_mirrored_parents(scale, moving_parent, with_inverse, joint):
    parent = (add_tumbler if moving_parent else add)("Parent", scale=scale, rotation_euler=TURNED)
    body = make_body(add_box(center=(0.1, 0, 0), parent=parent, location=(1, 0, 1)), **joint)
    if with_inverse:
        body.matrix_parent_inverse = Matrix(world_at(parent, 1).tolist()).inverted()
        body.rotation_euler, body.scale = (1, 2, 3), (1, 2, 0.5)
    bake_and_compare(body)
    assert not warnings_shown()


def test_a_sheared_body_moves_rigidly_and_says_so():
    body = add_tumbler(parent=add("Parent", scale=(1, 2, 3)), rotation_euler=TURNED)
    before = world_at(body, 1)
    bake()
    assert "'Tumbler' is sheared" in warnings_shown()
    shapes = [linear.T @ linear for linear in (world_at(body, frame)[:3, :3] for frame in (1, 17))]
    np.testing.assert_allclose(*shapes, atol=1e-4)
    bpy.ops.rbsim.clear_bake()
    np.testing.assert_array_equal(world_at(body, 1), before)


@pytest.mark.parametrize("mode", ["XYZ", "ZXY", "QUATERNION", "AXIS_ANGLE"])
@pytest.mark.parametrize("joint", JOINTS[:2], ids=["free", "hinge"])
def test_delta_transforms(mode, joint):
    body = make_body(add_box(center=(0.1, 0, 0), rotation_euler=TURNED, location=(1, 0, 0)), **joint)
    body.rotation_mode = mode
    body.delta_location, body.delta_scale = (0, 1, 2), (1, 2, 3)
    body.delta_rotation_euler, body.delta_rotation_quaternion = (0.5, 1, 0.2), (1, 2, 0, 1)
    bake_and_compare(body)


@pytest.mark.parametrize("mode", ["XZY", "YXZ", "YZX", "ZXY", "ZYX", "QUATERNION", "AXIS_ANGLE"])
def test_every_rotation_mode_gives_the_same_motion(mode):
    plain, other = add_tumbler(rotation_euler=TURNED), add_tumbler(rotation_mode=mode)
    other.matrix_basis = Euler(TURNED).to_matrix().to_4x4()
    assert_same_motion(plain, other)


def test_a_hinge_mounted_at_gimbal_lock():
    body = add_box(center=(0.1, 0.1, 0), rotation_euler=(0.3, math.pi / 2, 1.0))
    bake_and_compare(make_body(body, joint="REVOLUTE", axis=(1, 0, 0), speed=3))


@pytest.mark.parametrize("rpm", [6000, 24 * 60 * 4])
@pytest.mark.parametrize("joint", ["REVOLUTE", "SPHERICAL", "FREE", "SKEW"])
def test_a_fast_wheel_keeps_its_speed_and_is_right_between_frames(scene, joint, rpm):
    scene.use_gravity, speed = False, rpm * math.tau / 60
    axis = np.array([0.6, 0, 0.8] if joint == "SKEW" else [0, 0, 1])
    wheel = add_box(size=(0.2, 0.2, 0.02), rotation_euler=TURNED)
    make_body(wheel, joint=joint.replace("SKEW", "REVOLUTE"), axis=axis, speed=speed)
    wheel.rbsim.angular_velocity = speed * axis
    start = world_at(wheel, 1)[:3, :3]
    bake()
    for frame in (1.5, 2, 7.13, 12.5, 24.5, 24.9, 25):
        expected = start @ Rotation.from_axis_angle(axis, speed * (frame - 1) / 24).as_matrix()
        np.testing.assert_allclose(world_at(wheel, frame)[:3, :3], expected, atol=1.5e-3)
    assert not warnings_shown()
    if joint == "REVOLUTE":
        assert max(len(curve.keyframe_points) for curve in curves.curves_of(wheel)) == 25


def test_a_spin_too_fast_to_key_is_right_at_frames_and_says_so(scene):
    scene.frame_end = 4
    top = make_body(add_box("Top", size=(0.2, 0.2, 0.02)), angular_velocity=(0, 0, 9000))
    bake_and_compare(top)
    assert "'Top' moves too fast" in warnings_shown()


def test_unit_scale_frame_rate_and_start_frame_leave_the_physics_alone(scene):
    scene.unit_settings.scale_length = 0.001
    scene.render.fps, scene.render.fps_base = 30, 1.001
    scene.frame_start, scene.frame_end = 101, 131
    arm = add_box("Arm", size=(300, 200, 100), center=(100, 0, 0), location=(0, 0, 2000))
    make_body(arm, joint="REVOLUTE", axis=(0, 1, 0), anchor=(-200, 0, 0), speed=1)
    ball = make_body(add_box("Ball", size=(100, 100, 100)), velocity=(1, 0, 0))
    ball.rbsim.forces.add().force = (0, 3, 0)
    bake()
    spec = rbsim.Spec()
    hinge = rbsim.Revolute(axis=(0, 1, 0), anchor=(-0.2, 0, 0), speed=1)
    spec.add_body(
        "arm", position=(0, 0, 2), joint=hinge, shapes=[rbsim.Box((0.3, 0.2, 0.1), position=(0.1, 0, 0))]
    )
    assert_follows(rbsim.simulate(spec.compile(), 1.001, fps=30 / 1.001), "arm", arm, metres=0.001)
    expected = 1000 * np.array([1.001, 3 / 2 * 1.001**2, -9.81 / 2 * 1.001**2])
    np.testing.assert_allclose(world_at(ball, 131)[:3, 3], expected, rtol=1e-6)


def test_a_body_hangs_from_its_nearest_body_through_riders_and_fixed_bodies():
    root = add_tumbler()
    rider = add("Rider", parent=root, location=(0, 0.2, 0), rotation_euler=TURNED, scale=(2, 2, 2))
    welded = make_body(add_box("Welded", parent=rider, location=(0.1, 0, 0)), joint="FIXED")
    flap = make_body(add_box("Flap", center=(0.2, 0, 0), parent=welded, location=(0, 0, 0.1)), **HINGES[0])
    assert [body.parent for body in read_spec().bodies.values()] == [None, "Tumbler", "Welded"]
    bake_and_compare(root, welded, flap)
    assert welded.animation_data is None


def test_a_body_on_a_bone_or_under_a_constrained_parent():
    bpy.ops.object.armature_add(location=(1, 0, 0), rotation=TURNED)
    on_bone = add_tumbler("On bone", parent=bpy.context.object, parent_type="BONE", parent_bone="Bone")
    follower = add("Follower")
    follower.constraints.new("COPY_TRANSFORMS").target = add(
        "Target", location=(0, 2, 0), rotation_euler=TURNED
    )
    carried = add_tumbler("Carried", parent=follower, location=(1, 0, 0))
    bake_and_compare(on_bone, carried)
    bake_and_compare(on_bone, carried)


def test_a_hidden_body_is_baked_too():
    body = make_body(add_box(location=(0, 0, 5), hide_viewport=True))
    bake()
    body.hide_viewport = False
    assert world_at(body, 25)[2, 3] == pytest.approx(5 - 9.81 / 2, abs=1e-5)


def test_a_timed_force_in_body_axes(scene):
    scene.use_gravity = False
    rocket = make_body(add_box(rotation_euler=(0, 0, math.pi / 2)), mass=2)
    with bpy.context.temp_override(object=rocket):
        bpy.ops.rbsim.add_entry(kind="FORCES")
        bpy.ops.rbsim.add_entry(kind="FORCES")
        bpy.ops.rbsim.remove_entry(kind="FORCES", index=0)
    (thrust,) = rocket.rbsim.forces
    thrust.force, thrust.frame, thrust.start, thrust.end = (8, 0, 0), "BODY", 0.25, 0.75
    bake()
    np.testing.assert_allclose(world_at(rocket, 25)[:3, 3], (0, 0.5 + 2 * 0.25, 0), atol=1e-5)
    assert scene.rbsim.result.momentum_drift == -1


def test_a_sharp_kick_gets_close_keys_only_around_it(scene):
    scene.use_gravity = False
    ball = make_body(add_box(), mass=1)
    kick = ball.rbsim.forces.add()
    kick.force, kick.start, kick.end = (5000, 0, 0), 0.51, 0.512
    bake()
    for frame in (13, 13.1, 13.2, 13.35, 13.5, 14, 25):
        expected = 10 * max((frame - 1) / 24 - 0.511, 0)
        assert world_at(ball, frame)[0, 3] == pytest.approx(expected, abs=3e-4)
    assert 25 < len(curves.curves_of(ball)[0].keyframe_points) < 25 + 64


@pytest.mark.parametrize("integrator", rbsim.INTEGRATORS)
def test_each_integrator_can_be_chosen(scene, integrator):
    body = make_body(add_box())
    scene.rbsim.integrator, scene.rbsim.step, scene.rbsim.tolerance_digits = integrator.upper(), 1 / 960, 8
    bake()
    # Semi-implicit Euler falls too far by one step's share.
    excess = 1 / 960 if integrator == "euler" else 0
    assert world_at(body, 25)[2, 3] == pytest.approx(-9.81 / 2 * (1 + excess), abs=1e-5)


def test_a_weightless_body_floats_among_others_and_a_scaled_one_falls_slower(scene):
    tumblers = [add_tumbler(name) for name in ("Usual", "Light", "Weightless")]
    tumblers[1].rbsim.gravity_scale, tumblers[2].rbsim.use_gravity, scene.rbsim.conserve = 0.25, False, True
    bake()
    usual, *others = (world_at(obj, 25)[2, 3] for obj in tumblers)
    assert np.subtract(others, usual) == pytest.approx((0.75 * 9.81 / 2, 9.81 / 2), abs=1e-5)
    assert 0 <= scene.rbsim.result.momentum_drift < 1e-12
