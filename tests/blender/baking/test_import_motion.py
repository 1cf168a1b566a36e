"""Import Motion plays saved runs and joint logs, as a bake."""

import json
import math
import subprocess
import sys

import bpy
import numpy as np
import pytest
from armatures import add_armature, bone_at
from scenery import (
    add,
    add_box,
    add_tumbler,
    bake,
    key,
    make_body,
    read_spec,
    select,
    snapshot,
    warnings_shown,
    world_at,
)

import rbsim
from rbsim.rotations import Rotation

PLAYER = """
import bpy, json, os, sys
bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
bpy.context.scene.frame_set(13)
with open(sys.argv[2], "w") as file:
    json.dump([list(row) for row in bpy.data.objects["left"].matrix_world], file)
os._exit(0)
"""


def robot_spec(prefix=""):
    spec, bar = rbsim.Spec(name="robot"), [rbsim.Box((0.3, 0.05, 0.08), position=(0.15, 0.02, 0))]
    links = {
        "base": (None, rbsim.Fixed()),
        "upper": ("base", rbsim.Revolute((0, 1, 0), name=f"{prefix}shoulder")),
        "lower": ("upper", rbsim.Revolute((1, 2, 2), name=f"{prefix}elbow", limits=(-2, 2))),
        "left": ("lower", rbsim.Prismatic((0, 1, 0), name=f"{prefix}grip")),
        "right": ("lower", rbsim.Prismatic((0, 1, 0), name=f"{prefix}mirror")),
    }
    for name, (parent, joint) in links.items():
        place = {"position": (0.3, 0.1, 0), "orientation": (0.9, 0.1, 0.3, -0.3)} if parent else {}
        spec.add_body(name, parent, joint=joint, shapes=bar, collides=False, **place)
    spec.add_coupling("right", "left", ratio=-0.5)
    return spec


@pytest.fixture
def bring(tmp_path):
    def import_robot(at=(0, 0, 0), prefix="", **options):
        rbsim.save_urdf(robot_spec(prefix), path := tmp_path / "robot.urdf")
        bpy.context.scene.cursor.location = at
        bpy.ops.rbsim.import_urdf(filepath=str(path), **options)
        return rbsim.load_urdf(path, floating=options.get("floating", False)).compile()

    return import_robot


@pytest.fixture
def play(tmp_path):
    def import_motion(given, suffix="npz"):
        path = tmp_path / ("log.csv" if isinstance(given, str) else f"run.{suffix}")
        if isinstance(given, str):
            path.write_text(given, encoding="utf-8")
        else:
            getattr(given, f"save_{suffix}")(path)
        assert bpy.ops.rbsim.import_motion("EXEC_DEFAULT", True, filepath=str(path)) == {"FINISHED"}

    return import_motion


def thrown(model):
    q, v = model.start_q.copy(), np.r_[np.linspace(0.5, 2, model.nv - 2), 0.2, -0.1]
    if model.nq > model.nv:
        q[:7] = 0.2, -0.1, 0.35, 0.8, 0.2, -0.4, 0.4
    return rbsim.simulate(model, 1, q=q, v=v, fps=96)


def matrix(position, turn):
    return np.r_[np.c_[Rotation(turn).as_matrix(), position], [[0, 0, 0, 1]]]


def assert_plays(run, world=None, copy="", fps=24, first=1, metres=1.0):
    for frame in (0, fps // 3, fps):
        for name in run.body_names:
            at = round(frame / fps * 96)
            expected = matrix(run.position(name)[at] / metres, run.orientation(name)[at])
            miss = world_at(bpy.data.objects[name + copy], first + frame) - (
                expected if world is None else world @ expected
            )
            assert np.abs(miss * (1, 1, 1, metres)).max() < 2e-5, (name, frame)


def assert_posed(model, q, frame, copy="", shift=0):
    for name, position, turn in zip(model.body_names, *model.forward_kinematics(q), strict=True):
        assert world_at(bpy.data.objects[name + copy], frame) == pytest.approx(
            matrix(position + shift, turn), abs=2e-5
        )


@pytest.mark.parametrize(
    ("suffix", "floating", "metres"), [("npz", False, 1), ("csv", True, 0.01), ("npz", True, 1)]
)
def test_a_saved_run_plays_from_the_first_frame_at_the_scenes_rate(
    bring, play, scene, suffix, floating, metres
):
    scene.unit_settings.scale_length, scene.render.fps, scene.frame_start, scene.frame_end = metres, 48, 7, 60
    run = thrown(bring(floating=floating, motors=True))
    play(run, suffix)
    assert_plays(run, fps=48, first=7, metres=metres)
    assert not warnings_shown() and not scene.rbsim.is_outdated


@pytest.mark.parametrize("floating", [False, True])
def test_a_robot_that_was_moved_turned_and_scaled_plays_where_it_stands(bring, play, floating):
    run = thrown(bring(at=(2, 1, 0.5), floating=floating))
    base = bpy.data.objects["base"]
    base.rotation_mode, base.rotation_euler, base.scale = "XYZ", (0.2, 0, 1), (2, 2, 2)
    world = world_at(base, 1)
    play(run)
    assert_plays(run, world)


def test_a_base_that_was_lifted_to_its_start_is_not_lifted_twice_and_a_fixed_one_still_flies(bring, play):
    model = bring(floating=True)
    q = model.start_q.copy()
    q[2] = 0.35
    run = rbsim.simulate(model, 1, q=q, fps=96)
    bpy.data.objects["base"].location = 1, 0, 0.35
    play(run)
    assert_plays(run, matrix((1, 0, 0), (1, 0, 0, 0)))
    bpy.ops.wm.read_homefile(use_empty=True)
    bring()
    play(run)
    assert_plays(run)
    bpy.ops.rbsim.clear_bake()
    assert world_at(bpy.data.objects["base"], 20) == pytest.approx(np.eye(4))


def test_each_of_two_copies_keeps_its_own_motion(bring, play):
    model = bring()
    bring(at=(0, 2, 0))
    run = thrown(model)
    select(add("Bystander"))
    with pytest.raises(RuntimeError, match=r"fits both .*base.* and .*base\.001.* Click"):
        play(run)
    select(next(part for part in bpy.data.objects["lower.001"].children if part.data))
    play(run)
    assert_posed(model, model.start_q, 25)
    select(bpy.data.objects["upper"])
    play("t,shoulder,elbow,grip\n0,0,0,0\n1,1,-1,0.2\n")
    assert_posed(model, [1, -1, 0.2, -0.1], 25)
    assert_plays(run, matrix((0, 2, 0), (1, 0, 0, 0)), ".001")


def test_the_scenes_own_export_comes_back_on_both_copies_and_a_loose_body(bring, play, tmp_path):
    bring()
    bring(at=(0, 2, 0), floating=True)
    add_tumbler(location=(5, 5, 5), scale=(2, 2, 2))
    bake()
    objects = [bpy.data.objects[name] for name in ("right", "right.001", "Tumbler")]
    baked = np.array([world_at(obj, 20) for obj in objects])
    bpy.ops.rbsim.export_csv(filepath=str(tmp_path / "own.csv"))
    bpy.ops.rbsim.clear_bake()
    bpy.ops.rbsim.import_motion(filepath=str(tmp_path / "own.csv"))
    assert np.array([world_at(obj, 20) for obj in objects]) == pytest.approx(baked, abs=1e-4)
    assert not warnings_shown()


def test_a_log_finds_the_only_robot_with_its_joints_and_names_what_is_left(bring, play):
    model = bring()
    bring(at=(0, 2, 0), prefix="other_")
    play(
        "Time [ms];Shoulder [deg];mirror (mm);head_pan;shoulder velocity\n5000;0;0;0;0\n5250;;;0;0\n5500;90,0;50;1;0\n"
    )
    assert_posed(model, [math.pi / 4, 0, -0.05, 0.025], 7)
    assert_posed(model, [math.pi / 2, 0, -0.1, 0.05], 25)
    assert_posed(model, model.start_q, 25, ".001", (0, 2, 0))
    assert warnings_shown() == (
        "The file has nothing for 'elbow', left as in the start pose. Nothing in the scene plays the file's 'head_pan'."
    )


def test_a_log_past_the_limits_and_the_range_plays_and_says_so(bring, play):
    model = bring()
    play("time,q1,q2,q3,q4\n0,0,0,0,0\n2,20,45,0,0\n")
    assert_posed(model, [20, 45, 0, 0], 49)
    assert "goes to 45, past its limits (-2, 2)" in warnings_shown() and "on to frame 49" in warnings_shown()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("time,knee,hip\n0,0,0\n1,1,1\n", "joints are shoulder, elbow, grip, mirror"),
        ("time,elbow\n0,0\n1,oops\n", "line 3 has 'oops' under 'elbow'"),
        ("time,elbow\n0,0\n9000000,1\n", r"lasts 9,000,000 s.*time \[ms\]"),
        ("time,elbow\n0,\n1,\n", "no value for any joint"),
        (None, r"'run.npz' has .*but the scene's joints and free bodies are 'shoulder', 'elbow'"),
    ],
)
def test_a_file_that_cannot_play_says_why_and_changes_nothing(bring, play, scene, given, message):
    play(thrown(bring()))
    before = [snapshot(obj) for obj in scene.objects]
    with pytest.raises(RuntimeError, match=message):
        play(given or rbsim.simulate(rbsim.presets.pendulum().compile(), 0.1))
    assert [snapshot(obj) for obj in scene.objects] == before


def test_no_robot_and_no_file_are_named(bring, tmp_path):
    with pytest.raises(RuntimeError, match="no robot"):
        bpy.ops.rbsim.import_motion(filepath=str(tmp_path / "gone.npz"))
    bring()
    with pytest.raises(RuntimeError, match=r"Cannot read .*gone\.npz"):
        bpy.ops.rbsim.import_motion(filepath=str(tmp_path / "gone.npz"))


def test_clear_bake_and_undo_give_back_the_users_keys_and_it_plays_without_the_extension(
    bring, play, scene, tmp_path
):
    run = thrown(bring(floating=True, motors=True))
    key(bpy.data.objects["base"], "location", f1=(0, 0, 0), f10=(1, 0, 0))
    for frame, angle in ((1, 0.3), (10, 1)):
        scene.frame_set(frame)
        select(upper := bpy.data.objects["upper"])
        upper.rbsim.joint_value = angle
        bpy.ops.rbsim.key_pose()

    def everything():
        bpy.context.scene.frame_set(1)
        return [snapshot(obj) for obj in bpy.context.scene.objects]

    before = everything()
    bpy.ops.ed.undo_push()
    play(run)
    assert_plays(run)
    bpy.ops.ed.undo()
    assert everything() == before
    play(run)
    play(run, "csv")
    blend, report = tmp_path / "played.blend", tmp_path / "report.json"
    bpy.ops.wm.save_as_mainfile(filepath=str(blend))
    subprocess.run([sys.executable, "-c", PLAYER, blend, report], check=True, timeout=120)
    expected = matrix(run.position("left")[48], run.orientation("left")[48])
    assert np.array(json.loads(report.read_text())) == pytest.approx(expected, abs=2e-5)
    bpy.ops.rbsim.clear_bake()
    assert everything() == before and not bpy.context.scene.rbsim.result.is_imported


def test_a_locked_motion_pushes_what_is_baked_later(play, scene):
    scene.use_gravity = False
    ram = make_body(add_box("Ram", (0.2, 0.2, 0.2)), joint="PRISMATIC", axis=(1, 0, 0))
    box = make_body(add_box("Box", (0.2, 0.2, 0.2), location=(0.7, 0, 0)))
    play("time,Ram\n0,0\n1.5,1.5\n")
    ram.rbsim.locked = True
    bake()
    assert [world_at(obj, 25)[0, 3] for obj in (ram, box)] == pytest.approx([1, 1.2], abs=5e-3)
    with pytest.raises(RuntimeError, match="is locked"):
        play("time,Ram\n0,0\n1,2\n")


@pytest.mark.parametrize("name", ["gyroscope", "heavy_top", "quadcopter_flip", "slider_crank", "box_stack"])
def test_a_presets_run_plays_on_the_preset_wherever_that_was_added(play, scene, name):
    scene.cursor.location = 3, -2, 1
    bpy.ops.rbsim.add_preset(preset=name.upper())
    run = rbsim.simulate(rbsim.presets.ALL[name]().compile(), 0.5, fps=48)
    play(run)
    assert not warnings_shown()
    for body in run.body_names:
        for sample in (0, 5, 14, 24):
            expected = matrix(run.position(body)[sample] + (3, -2, 1), run.orientation(body)[sample])
            found = world_at(bpy.data.objects[body], 1 + sample / 2)
            assert found == pytest.approx(expected, abs=1e-2 if sample % 2 else 1e-4), (body, sample)
    for rotor in run.rotor_names:
        world_at(obj := bpy.data.objects[rotor], 13)
        assert obj.rotation_euler[2] == pytest.approx(run.rotor_angle(rotor)[-1], rel=1e-5)


def test_bones_play_a_log_and_ride_on_a_keyed_parent(play):
    key(cart := add("Cart"), "location", f1=(0, 0, 0), f25=(4, 0, 0))
    armature = add_armature([("arm", None, (0, 0, 0), (0, 1, 0))], parent=cart)
    bone = make_body(armature.pose.bones["arm"], joint="REVOLUTE", axis=(1, 0, 0), joint_name="lift")
    assert "lift" in read_spec().compile().dof_names
    play("time,lift\n0,0\n1,0.5\n")
    assert bone_at(bone, 25)[:3] @ (0, 1, 0, 1) == pytest.approx((4, math.cos(0.5), math.sin(0.5)), abs=1e-5)
