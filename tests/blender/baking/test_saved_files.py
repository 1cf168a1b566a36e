"""Files that earlier releases saved, as `every_setting.py` made them, and files from later ones."""

import json
import math

import bpy
import numpy as np
import pytest
from armatures import bone_at
from checkout import module
from every_setting import FOLDER, plain
from illustrated import illustrate, value_of
from scenery import (
    add,
    add_box,
    add_tumbler,
    bake,
    make_body,
    read_spec,
    reopen,
    snapshot,
    warnings_shown,
    world_at,
)

VERSION = module("rbsim_addon.scene.file_format").VERSION
each_format = pytest.mark.parametrize("version", range(1, VERSION + 1))


def open_format(version):
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / f"format-{version}.blend"))
    return bpy.context.scene


def poses(scene):
    bones = [bone for obj in scene.objects if obj.pose for bone in obj.pose.bones]
    found = {obj.name: world_at(obj, scene.frame_end) for obj in scene.objects}
    return found | {bone.name: bone_at(bone, scene.frame_end) for bone in bones}


@each_format
def test_every_stored_setting_reads_back(version):
    open_format(version)
    listing = json.loads(bpy.data.texts["Settings"].as_string())
    assert len(listing["objects/Every Setting"]) > 100
    for name, settings in listing.items():
        kind, _, block = name.partition("/")
        owner = getattr(bpy.data, kind)[block]
        assert {path: plain(owner.path_resolve(path)) for path in settings} == settings


@each_format
def test_a_stored_scene_bakes_as_it_did(version):
    scene = open_format(version)
    assert not scene.rbsim.is_outdated
    stored = poses(scene)
    bpy.ops.rbsim.clear_bake()
    assert sum(np.abs(pose - stored[name]).max() > 0.01 for name, pose in poses(scene).items()) > 30
    bake()
    # In format 1 a helicopter's rotors did not feel the air.
    helicopter = bpy.data.objects["Helicopter"]
    changed = {obj.name for obj in (helicopter, *helicopter.children_recursive)}
    for name, pose in poses(scene).items():
        assert pose == pytest.approx(stored[name], abs=0.03 if version == 1 and name in changed else 1e-3), (
            name
        )


def test_a_helicopter_of_format_1_still_flies_its_course_and_its_quadcopter_has_no_radius():
    scene = open_format(1)
    craft = bpy.data.objects["Helicopter"]
    assert [rotor.radius for rotor in read_spec().rotors] == [None] * 4
    for obj in scene.objects:
        obj.rbsim.enabled &= obj == craft
    scene.frame_end = math.ceil(craft.rbsim.waypoints[-1].frame)
    bake()
    assert "cannot follow" not in warnings_shown()
    for entry in craft.rbsim.waypoints:
        assert math.dist(world_at(craft, entry.frame)[:3, 3], entry.target.location) < 0.05


@each_format
def test_a_stored_bake_takes_edits_and_notices_them(version):
    scene = open_format(version)
    thrown, kite = bpy.data.objects["Thrown"], bpy.data.objects["Kite"]
    bpy.data.objects["Puck"].data.flip_normals()
    assert scene.rbsim.is_outdated and scene.rbsim.format_version == VERSION
    scene.frame_set(3)
    thrown.location.y = 7
    thrown.keyframe_insert("location")
    kite.location.x += 2
    kite.animation_data.action.name = "Take"
    bpy.ops.rbsim.clear_bake()
    assert (world_at(thrown, 3)[1, 3], world_at(kite, 1)[0, 3]) == pytest.approx((7, 2))
    assert bpy.data.actions["Take"].use_fake_user


def test_a_bake_of_format_1_has_its_old_arrows_and_asks_for_a_new_bake_for_the_rest():
    open_format(1)
    illustrate("angular_momentum")
    assert np.linalg.norm(value_of("Wheel Angular Momentum", 5)) == pytest.approx(math.pi / 2, rel=1e-3)
    with pytest.raises(RuntimeError, match="Bake again"):
        illustrate("torque")


def test_a_stored_lesson_plays_and_follows_a_new_bake():
    open_format(2)
    scene = bpy.context.window.scene = bpy.data.scenes["Lesson"]
    names, before = set(scene.objects.keys()), value_of("T-handle Angular Velocity", 1)
    assert np.linalg.norm(before) == pytest.approx(10, abs=0.01) and not scene.rbsim.is_outdated
    settings = bpy.data.objects["T-handle"].rbsim
    settings.angular_velocity = -np.array(settings.angular_velocity)
    bake()
    assert value_of("T-handle Angular Velocity", 1) == pytest.approx(-before, abs=1e-4)
    assert (
        len(scene.objects) == pytest.approx(len(names), rel=0.2)
        and "rbsim Graph: Mine" in bpy.data.collections
    )


def test_a_free_body_of_format_1_still_starts_with_its_animated_parents_speed(tmp_path):
    scene, hand = open_format(1), bpy.data.objects["Hook"]
    add_tumbler("Ball", parent=hand)
    add_tumbler("Loose", parent=add("Still"))
    scene.rbsim.format_version = 1
    reopen(tmp_path / "old.blend")
    assert [bpy.data.objects[name].rbsim.use_parent_motion for name in ("Ball", "Loose")] == [True, False]


@pytest.mark.parametrize("operator", ["bake", "clear_bake", "make_bodies", "copy_settings"])
def test_a_newer_format_is_refused_and_left_as_it_is(scene, tmp_path, operator):
    box = bpy.context.view_layer.objects.active = add_tumbler()
    bake()
    scene.rbsim.format_version, before = VERSION + 1, snapshot(box)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "newer.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "newer.blend"))
    with pytest.raises(RuntimeError, match=r"saved by a newer rbsim .* Update the extension"):
        getattr(bpy.ops.rbsim, operator)()
    assert (snapshot(bpy.data.objects["Tumbler"]), bpy.context.scene.rbsim.format_version) == (
        before,
        VERSION + 1,
    )


def test_a_ball_joint_of_format_1_does_not_gain_the_rotor_inertia_that_a_hinge_left_on_it(tmp_path):
    make_body(add_box("Ball"), joint="SPHERICAL", rotor_inertia=2)
    make_body(add_box("Hinge"), joint="REVOLUTE", rotor_inertia=2)
    bpy.context.scene.rbsim.format_version = 1
    reopen(tmp_path / "old.blend")
    assert [read_spec().bodies[name].joint.rotor_inertia for name in ("Ball", "Hinge")] == [0, 2]
