"""A bake deletes only what it made and nobody has claimed."""

import bpy
import numpy as np
import pytest
from armatures import add_humanoid, bone_at
from scenery import (
    add,
    add_box,
    add_collection,
    add_tumbler,
    bake,
    curves,
    key,
    make_body,
    push_down,
    reopen,
    snapshot,
    warnings_shown,
    world_at,
)

needs_slots = pytest.mark.skipif(bpy.app.version < (4, 4), reason="Actions have slots from Blender 4.4")
CLAIMS = {
    "renamed": lambda action: setattr(action, "name", "Take 1"),
    "protected": lambda action: setattr(action, "use_fake_user", True),
    "asset": lambda action: action.asset_mark(),
}


def motion(obj):
    return np.array([world_at(obj, frame) for frame in (1, 7.5, 25)])


def add_thrown():
    ball = make_body(add_box("Ball"), use_animation=True, handover_frame=10, collides=False)
    key(ball, "location", f1=(0, 0, 0), f13=(3, 0, 0))
    key(ball, "rotation_euler", f1=(0, 0.5, 0), f13=(1, 0, 1))
    curves.curves_of(ball)[0].modifiers.new("NOISE").strength = 0.01
    bpy.context.scene.frame_set(1)
    return ball


def add_door():
    return make_body(add_box("Door", rotation_euler=(1, 0.3, 0)), joint="REVOLUTE", speed=9)


@pytest.mark.parametrize("claim", CLAIMS)
@pytest.mark.parametrize("add_body", [add_tumbler, add_door, add_thrown])
def test_a_take_outlasts_baking_clearing_and_saving_and_still_plays(tmp_path, add_body, claim):
    body = add_body()
    name, before = body.name, snapshot(body)
    bake()
    played, take = motion(body), curves.action_of(body)
    CLAIMS[claim](take)
    take_name, body.rbsim.gravity_scale = take.name, 0.3
    bake()
    bpy.context.scene.frame_set(1)
    bpy.ops.rbsim.clear_bake()
    assert snapshot(body) | {"action": None} == before | {"action": None}
    reopen(tmp_path / "takes.blend")
    body = bpy.data.objects[name]
    curves.assign(body, bpy.data.actions[take_name])
    np.testing.assert_allclose(motion(body), played, atol=1e-6)
    body.rbsim.gravity_scale = 1
    bake()
    assert curves.action_of(body).name != take_name
    np.testing.assert_allclose(motion(body), played, atol=1e-4)


def test_an_unclaimed_bake_leaves_no_action_behind():
    body = add_tumbler()
    for body.name in ("One", "Two", "Three"):
        bake()
    assert len(bpy.data.actions) == 1


@pytest.mark.parametrize("claim", ["protected", "asset"])
def test_the_users_protected_action_is_never_written_to(claim):
    ball = add_thrown()
    CLAIMS[claim](action := curves.action_of(ball))
    before = snapshot(ball)
    bake()
    assert [curve.data_path for curve in curves.all_curves(action)] == [path for path, *_ in before["curves"]]
    bpy.ops.rbsim.clear_bake()
    assert snapshot(ball) == before and len(bpy.data.actions) == 1


@pytest.mark.parametrize("add_body", [add_tumbler, add_door])
def test_a_bake_that_is_pushed_down_plays_on_after_clearing(add_body):
    body = add_body()
    bake()
    played = motion(body)
    push_down(body)
    bpy.ops.rbsim.clear_bake()
    np.testing.assert_allclose(motion(body), played, atol=1e-6)
    bake()
    np.testing.assert_allclose(motion(body), played, atol=1e-4)


def test_the_users_keys_come_out_of_a_bake_that_is_pushed_down():
    ball = add_thrown()
    own = motion(ball)
    bake()
    played, strip = motion(ball), push_down(ball)
    bake()
    np.testing.assert_allclose(motion(ball), played, atol=1e-3)
    bpy.ops.rbsim.clear_bake()
    np.testing.assert_allclose(motion(ball), own, atol=1e-6)
    strip.mute = True
    np.testing.assert_allclose(motion(ball), own, atol=1e-6)


def test_a_ragdoll_that_is_pushed_down_keeps_its_take_and_its_keys():
    doll = add_humanoid()
    head = doll.pose.bones["head"]
    key(head, "rotation_quaternion", f1=(1, 0, 0, 0), f9=(1, 0.2, 0, 0))
    own = bone_at(head, 9)
    bpy.ops.rbsim.make_ragdoll()
    bake()
    fallen, strip = bone_at(doll.pose.bones["hips"], 25), push_down(doll)
    bpy.ops.rbsim.clear_bake()
    np.testing.assert_allclose(bone_at(doll.pose.bones["hips"], 25), fallen, atol=1e-6)
    bpy.context.scene.frame_set(1)
    strip.mute = True
    np.testing.assert_allclose(bone_at(head, 9), own, atol=1e-5)


def test_an_action_that_was_swapped_out_while_baked_is_made_whole_again():
    ball, donor = add_thrown(), add("Donor")
    before, own = snapshot(ball)["curves"], curves.action_of(ball)
    key(donor, "rotation_euler", f1=(0, 0, 0), f25=(0, 0, 1))
    bake()
    curves.assign(ball, curves.action_of(donor))
    if hasattr(ball.animation_data, "action_slot"):
        ball.animation_data.action_slot = donor.animation_data.action_slot
    bpy.ops.rbsim.clear_bake()
    np.testing.assert_allclose(world_at(ball, 25)[:3, :3], world_at(donor, 25)[:3, :3], atol=1e-6)
    curves.assign(ball, own)
    if hasattr(ball.animation_data, "action_slot"):
        ball.animation_data.action_slot = own.slots[0]
    assert snapshot(ball)["curves"] == before


@pytest.mark.parametrize("rework", ["noise", "retimed"])
def test_baked_curves_that_were_reworked_are_kept(rework):
    body = add_tumbler()
    bake()
    action, curve = curves.action_of(body), curves.curves_of(body)[0]
    if rework == "noise":
        curve.modifiers.new("NOISE")
    else:
        curve.keyframe_points[-1].co.x += 5
    bake()
    assert action.use_fake_user and curves.action_of(body) != action
    assert f"kept as the action {action.name!r}" in warnings_shown()


def test_deleting_the_baked_curves_leaves_the_users_keys_as_they_were(scene):
    ball = add_thrown()
    own = motion(ball)
    bake()
    scene.frame_set(20)
    for curve in list(filter(curves.is_baked, curves.curves_of(ball))):
        curves.collection_of(ball).remove(curve)
    bpy.ops.rbsim.clear_bake()
    np.testing.assert_allclose(motion(ball), own, atol=1e-6)


def test_a_throw_that_is_keyed_in_a_strip_counts_in_every_bake():
    ball = add_thrown()
    bake()
    played = motion(ball)
    bpy.ops.rbsim.clear_bake()
    strip = push_down(ball)
    for _ in range(2):
        bake()
        np.testing.assert_allclose(motion(ball), played, atol=2e-3)
    curves.all_curves(strip.action)[1].keyframe_points[0].co.y = 2
    assert bpy.context.scene.rbsim.is_outdated
    bake()
    assert world_at(ball, 1)[1, 3] == pytest.approx(2)


@needs_slots
@pytest.mark.parametrize(("is_protected", "actions"), [(False, 1), (True, 2)])
def test_one_action_with_a_slot_for_each_body_is_not_copied_for_each(is_protected, actions):
    shot, bodies = bpy.data.actions.new("Shot"), [add_tumbler(f"Box {place}") for place in range(6)]
    shot.use_fake_user = is_protected
    for place, body in enumerate(bodies):
        body.animation_data_create().action = shot
        body.animation_data.action_slot = shot.slots.new("OBJECT", body.name)
        key(body, "location", f1=(place, 0, 0))
    before = [snapshot(body) for body in bodies]
    for _ in range(2):
        bake()
        assert len(bpy.data.actions) == actions
    assert [world_at(body, 25)[0, 3] - world_at(bodies[0], 25)[0, 3] for body in bodies] == pytest.approx(
        range(6)
    )
    bpy.ops.rbsim.clear_bake()
    assert [snapshot(body) for body in bodies] == before and len(bpy.data.actions) == 1


def test_a_bake_in_another_scene_says_that_it_takes_the_keys(scene):
    body, moon = add_tumbler(), bpy.data.scenes.new("Moon")
    moon.collection.objects.link(body)
    moon.gravity.z, moon.frame_end = -1.6, 25
    bake()
    scene.frame_set(9)
    with bpy.context.temp_override(scene=moon, view_layer=moon.view_layers[0]):
        bake()
    assert "'Tumbler' had its keys from the scene 'Scene'" in moon.rbsim.result.warnings[0].text
    assert scene.rbsim.is_outdated and not moon.rbsim.is_outdated
    bake()
    np.testing.assert_allclose(world_at(body, 1), np.eye(4), atol=1e-6)


@pytest.mark.parametrize("is_baked_there", [False, True])
def test_a_library_override_bakes_and_keeps_its_settings_and_its_backup(tmp_path, is_baked_there):
    ball = add_thrown()
    own = motion(ball)
    add_collection("Asset", ball, add_tumbler(location=(1, 2, 3)), into=bpy.context.scene.collection)
    if is_baked_there:
        bake()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 25
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, linked):
        linked.collections = ["Asset"]
    linked.collections[0].override_hierarchy_create(
        bpy.context.scene, bpy.context.view_layer, do_fully_editable=True
    )
    body = bpy.data.objects["Tumbler", None]
    body.rbsim.velocity, body.rbsim.forces.add().force = (0, 5, 0), (9, 0, 0)
    body.rbsim.motor.effort = 7
    body.override_library.operations_update()
    bake()
    played = motion(body)
    scene = reopen(tmp_path / "shot.blend")
    body = bpy.data.objects["Tumbler", None]
    np.testing.assert_allclose(motion(body), played, atol=1e-6)
    assert body.rbsim.motor.effort == 7 and not scene.rbsim.is_outdated
    bake()
    np.testing.assert_allclose(motion(body), played, atol=1e-6)
    bpy.ops.rbsim.clear_bake()
    reopen(tmp_path / "shot.blend")
    np.testing.assert_allclose(motion(bpy.data.objects["Ball", None]), own, atol=1e-6)
    np.testing.assert_allclose(motion(bpy.data.objects["Tumbler", None])[:, :3, 3], [(1, 2, 3)] * 3)
