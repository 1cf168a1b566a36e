"""Baking, clearing, failing and undoing leave the user's work as it was."""

import bpy
import numpy as np
import pytest
from checkout import module
from scenery import (
    add,
    add_box,
    add_tumbler,
    bake,
    bake_and_compare,
    curves,
    key,
    make_body,
    read_spec,
    snapshot,
    world_at,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*has an animated scale")


def add_keyed_tumbler():
    body = add_tumbler(parent=add("Parent", scale=(1, 2, 3)), rotation_mode="YXZ", delta_location=(0, 1, 0))
    key(body, "location", f1=(1, 2, 3), f10=(4, 5, 6))
    key(body, "scale", f1=(2, 2, 2), f10=(1, 1, 1))
    key(body, "color", f1=(1, 0, 0, 1), f25=(0, 0, 1, 1))
    first = curves.curves_of(body)[0]
    first.modifiers.new("CYCLES")
    first.extrapolation, first.keyframe_points[0].interpolation = "LINEAR", "BOUNCE"
    bpy.context.scene.frame_set(5)
    return body


def test_clearing_brings_back_every_key_and_channel(scene):
    body = add_keyed_tumbler()
    before = snapshot(body)
    bake()
    assert scene.frame_current == 5
    assert snapshot(body) != before
    bake()
    bpy.ops.rbsim.clear_bake()
    assert snapshot(body) == before
    assert not scene.rbsim.result.is_baked


def test_the_users_keys_come_back_after_saving_and_reopening(tmp_path):
    before = snapshot(add_keyed_tumbler())
    bake()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "keyed.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "keyed.blend"))
    bpy.ops.rbsim.clear_bake()
    assert snapshot(bpy.data.objects["Tumbler"]) == before


def test_clearing_an_unkeyed_object_leaves_no_trace(scene):
    body = add_tumbler(location=(1, 2, 3), rotation_euler=(7, 8, 9))
    before = snapshot(body)
    bake()
    scene.frame_set(20)
    bpy.ops.rbsim.edit_start_pose()
    assert snapshot(body) == before
    assert (body.animation_data, len(bpy.data.actions), scene.frame_current) == (None, 0, 1)


def test_the_start_pose_is_the_keyed_pose_at_the_first_frame_in_every_bake(scene):
    body = add_keyed_tumbler()
    at_ten = world_at(body, 10)
    bake_and_compare(body)
    scene.frame_start = 10
    bake()
    np.testing.assert_allclose(world_at(body, 10), at_ten, atol=1e-5)


def test_a_second_bake_from_any_frame_gives_the_same_keys(scene):
    body = add_tumbler()
    bake()
    first = snapshot(body)["curves"]
    scene.frame_set(17)
    bake()
    assert snapshot(body)["curves"] == first


def test_other_curves_stay_live_and_edits_to_them_outlast_the_bake(scene):
    body = add_keyed_tumbler()
    bake()
    scene.frame_set(25)
    assert tuple(body.color) == (0, 0, 1, 1)
    key(body, "color", f25=(0, 1, 0, 1))
    bake()
    bpy.ops.rbsim.clear_bake()
    scene.frame_set(25)
    assert tuple(body.color) == (0, 1, 0, 1)


def test_keys_added_to_the_action_that_a_bake_made_are_kept():
    body = add_tumbler()
    bake()
    key(body, "color", f3=(0, 1, 0, 1))
    bpy.ops.rbsim.clear_bake()
    assert {curve.data_path for curve in curves.curves_of(body)} == {"color"}


def test_an_action_assigned_after_the_bake_is_not_cleared():
    body, donor = add_tumbler(), add("Donor")
    key(donor, "location", f1=(1, 2, 3), f9=(0, 0, 0))
    bake()
    body.animation_data.action = None
    curves.assign(body, donor.animation_data.action)
    bpy.ops.rbsim.clear_bake()
    assert curves.action_of(body) == curves.action_of(donor)
    assert len(curves.curves_of(donor)) == 3


def test_a_shared_action_is_left_alone_and_shared_again_afterwards(scene):
    body = add_keyed_tumbler()
    bystander = body.copy()
    scene.collection.objects.link(bystander)
    bystander.rbsim.enabled = False
    before = snapshot(bystander)
    bake_and_compare(body)
    scene.frame_set(5)
    assert snapshot(bystander) == before
    bpy.ops.rbsim.clear_bake()
    assert curves.action_of(body) == curves.action_of(bystander)
    assert len(bpy.data.actions) == 1


def test_a_scale_set_while_baked_counts_in_the_next_bake():
    body = add_tumbler()
    bake()
    body.scale = (2, 2, 2)
    bake()
    bpy.ops.rbsim.clear_bake()
    assert tuple(body.scale) == (2, 2, 2)


def test_a_body_switched_off_keeps_its_motion_until_the_bake_is_cleared():
    _, dropped = add_tumbler(), add_tumbler("Dropped")
    before = snapshot(dropped)
    bake()
    baked = snapshot(dropped)
    dropped.rbsim.enabled = False
    bake()
    assert snapshot(dropped) == baked
    bpy.ops.rbsim.clear_bake()
    assert snapshot(dropped) == before


def test_a_body_that_becomes_a_part_rides_on_its_parent():
    arm = make_body(add_box(parent=add_tumbler()), joint="REVOLUTE", speed=2)
    before = snapshot(arm)
    bake()
    arm.rbsim.enabled = False
    bake()
    assert snapshot(arm) == before


def test_a_cancelled_bake_changes_nothing(scene):
    body = add_keyed_tumbler()
    bake()
    before = snapshot(body)
    scene.rbsim.integrator, scene.rbsim.step = "RK4", 1e-7
    job = module("rbsim_addon.baking.bake").Bake(bpy.context)
    assert not job.advance(0.01)
    assert job.progress < 1
    assert snapshot(body) == before


def test_a_run_that_diverges_names_the_body_and_frame_and_keeps_the_last_bake(scene):
    body = add_keyed_tumbler()
    bake()
    before = snapshot(body)
    body.rbsim.angular_velocity = (3e4, 5e4, 1e4)
    scene.rbsim.integrator, scene.rbsim.step = "RK4", 0.01
    with pytest.raises(RuntimeError, match=r"Frame \d+: .*'Tumbler'"):
        bpy.ops.rbsim.bake()
    assert snapshot(body) == before


def test_bake_and_clear_can_be_undone():
    before = snapshot(add_keyed_tumbler())
    bpy.ops.ed.undo_push()
    bpy.ops.rbsim.bake("EXEC_DEFAULT", True)
    baked = snapshot(bpy.data.objects["Tumbler"])
    bpy.ops.rbsim.clear_bake("EXEC_DEFAULT", True)
    bpy.ops.ed.undo()
    assert snapshot(bpy.data.objects["Tumbler"]) == baked
    bpy.ops.ed.undo()
    assert snapshot(bpy.data.objects["Tumbler"]) == before


@pytest.mark.parametrize("name", ["Маховик", "陀螺 🌀", 'a"b\\c["d"], e'])
def test_settings_and_the_backup_follow_a_rename(name):
    body = add_tumbler(location=(1, 2, 3))
    bake()
    body.name = name
    assert read_spec().bodies[name].position == (1, 2, 3)
    bake_and_compare(body)


def test_a_duplicate_of_a_baked_body_is_a_body_of_its_own(scene):
    body = add_tumbler(location=(1, 2, 3))
    bake()
    twin = body.copy()
    scene.collection.objects.link(twin)
    twin.rbsim.velocity = (-5, 0, 0)
    bake_and_compare(body, twin)
    bpy.ops.rbsim.clear_bake()
    assert tuple(twin.location) == tuple(body.location) == (1, 2, 3)
    assert not bpy.data.actions


def test_the_rest_bakes_after_a_body_is_deleted():
    parent = add_tumbler()
    child = make_body(add_box(parent=parent), joint="REVOLUTE", speed=2)
    bake()
    bpy.data.objects.remove(parent)
    assert read_spec().bodies["Box"].parent is None
    bake_and_compare(child)


def test_a_parent_body_that_left_the_scene_is_reported(scene):
    parent = add_tumbler()
    make_body(add_box(parent=parent), joint="REVOLUTE")
    scene.collection.objects.unlink(parent)
    with pytest.raises(RuntimeError, match="'Box' hangs from the body 'Tumbler', which is not in this scene"):
        bpy.ops.rbsim.bake()
