"""Live mode. No timer runs without a window, so these tests tick it themselves."""

import bpy
import numpy as np
import pytest
from armatures import add_humanoid, bone_at
from checkout import module
from numpy.testing import assert_allclose
from scenery import (
    add,
    add_box,
    add_tumbler,
    bake,
    curves,
    key,
    make_body,
    snapshot,
    warnings_shown,
    world_at,
)

session = module("rbsim_addon.live.session")


@pytest.fixture(autouse=True)
def ends():
    yield
    session.stop()


def go_live(seconds):
    assert bpy.ops.rbsim.live() == {"FINISHED"}
    return run_for(seconds)


def run_for(seconds):
    session.current().tick(bpy.context, seconds)
    return session.current()


def shown(obj):
    return np.array(obj.matrix_world)


def notes(owner):
    return set(owner.keys()) - {"rbsim"}


def everything():
    scene = bpy.context.scene
    states = [(snapshot(obj), notes(obj)) for obj in scene.objects]
    return repr((states, scene.frame_current, scene.frame_end, len(bpy.data.actions), notes(scene)))


@pytest.mark.parametrize("preset", ["GYROSCOPE", "FOUR_BAR", "BOX_ON_RAIL", "QUADCOPTER", "DOMINOES"])
def test_live_shows_what_a_bake_does_and_leaves_no_trace_on_that_bake(scene, preset):
    bpy.ops.rbsim.add_preset(preset=preset)
    scene.frame_end = 49
    bake()
    baked = [world_at(obj, 25) for obj in scene.objects]
    scene.frame_set(7)
    before = everything()
    assert not go_live(1).problem
    assert_allclose([shown(obj) for obj in scene.objects], baked, atol=2e-3)
    bpy.ops.rbsim.live_discard()
    assert everything() == before


def test_a_body_under_an_uneven_moving_parent_is_shown_as_it_is_baked(scene):
    crane = add("Crane", scale=(1, 2, 3))
    key(crane, "location", f1=(0, 0, 0), f25=(1, 0, 0))
    bob = make_body(add_box(center=(0.1, 0, -0.5), parent=crane), joint="SPHERICAL")
    scene.frame_set(3)
    before = everything()
    go_live(0.5)
    live = shown(bob)
    bpy.ops.rbsim.live_discard()
    assert everything() == before
    bake()
    assert_allclose(live, world_at(bob, 13), atol=1e-4)


def test_a_ragdoll_is_shown_as_it_is_baked_and_put_back(scene):
    doll = add_humanoid(location=(1, 0, 0), rotation_euler=(0.3, 0, 1), scale=(2, 2, 2))
    bpy.ops.rbsim.make_ragdoll()
    doll.pose.bones["hips"].rbsim.angular_velocity = (1, 2, 0)
    go_live(0.25)
    live = [shown(doll) @ np.array(bone.matrix) for bone in doll.pose.bones]
    bpy.ops.rbsim.live_discard()
    assert all(bone.matrix_basis.is_identity and not notes(bone) for bone in doll.pose.bones)
    bake()
    assert_allclose(live, [bone_at(bone, 7) for bone in doll.pose.bones], atol=1e-3)


def test_a_changed_setting_and_a_nudge_act_from_then_on_and_the_kept_take_replays_them(scene):
    scene.use_gravity, box = False, make_body(add_box(), velocity=(1, 0, 0))
    go_live(1)
    scene.use_gravity, scene.gravity = True, (0, 0, -2)
    running = run_for(1)
    assert_allclose(shown(box)[:3, 3], (2, 0, -1), atol=1e-6)
    assert running.nudge(box, (2, 0.1, -1), (0, 1, 0))
    run_for(1)
    last = shown(box)
    assert last[1, 3] > 0.5
    assert bpy.ops.rbsim.live_keep() == {"FINISHED"}
    assert session.current() is None and scene.frame_end == 73
    assert_allclose(world_at(box, 37)[:3, 3], (1.5, 0, -0.25), atol=1e-5)
    assert_allclose(world_at(box, 73), last, atol=1e-5)
    take = curves.action_of(bpy.data.objects["Box"])
    bpy.ops.rbsim.clear_bake()
    assert take.use_fake_user and take.name == "Box Take"
    assert_allclose(world_at(box, 73), np.eye(4))


def test_a_craft_follows_a_dragged_target_and_then_a_click(scene):
    bpy.ops.rbsim.add_preset(preset="QUADCOPTER")
    craft, target = bpy.context.object, add("Target", location=(0, 0, 1))
    craft.rbsim.flight.mode, craft.rbsim.flight.target = "FOLLOW", target
    running = go_live(0.5)
    for step in range(1, 11):
        target.location.x = step / 5
        run_for(1 / 24)
    run_for(5)
    assert_allclose(shown(craft)[:3, 3], (2, 0, 1), atol=0.01)
    running.send(craft.name, (0, 0, 5), np.array([0, 3, -4]) / 5)
    run_for(6)
    assert_allclose(shown(craft)[:3, 3], (0, 3, 1), atol=0.01)
    bpy.ops.rbsim.live_keep()
    assert target.location.x == 0
    assert_allclose(world_at(craft, scene.frame_end)[:3, 3], (0, 3, 1), atol=0.01)


def test_deleting_a_body_restarts_the_take_and_deleting_the_last_is_explained(scene):
    first, second = add_tumbler("First"), add_tumbler("Second")
    running = go_live(1)
    with pytest.raises(RuntimeError, match="Keep or discard"):
        bpy.ops.rbsim.bake()
    bpy.data.objects.remove(first)
    assert run_for(0.5).frames == 12
    bpy.data.objects.remove(second)
    assert "Nothing in the scene can move" in run_for(0.5).problem
    with pytest.raises(RuntimeError, match="Nothing in the scene"):
        bpy.ops.rbsim.live_keep()
    assert scene.frame_end == 25 and session.current() is running


def test_a_file_saved_or_autosaved_while_live_opens_as_before(scene, tmp_path):
    add_tumbler(location=(1, 2, 3))
    bpy.context.view_layer.update()
    before, handlers = everything(), len(bpy.app.handlers.depsgraph_update_post)
    go_live(0.5)
    # Like an autosave, this calls no handler.
    bpy.data.libraries.write(str(tmp_path / "auto.blend"), {scene})
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    assert run_for(0.5).frames == 24
    for name in ("saved", "auto"):
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / f"{name}.blend"))
        assert session.current() is None and len(bpy.app.handlers.depsgraph_update_post) == handlers
        assert everything() == before


def test_a_warning_shows_once_and_stays_with_the_take():
    bpy.ops.rbsim.add_preset(preset="REACTION_WHEELS", reaction_wheels_max_speed=10)
    bpy.data.objects["Satellite"].rbsim.forces.add().torque = (0, 0, 0.1)
    go_live(4)
    bpy.data.objects["Satellite"].rbsim.forces[0].torque.z = 0.11
    assert sum("'Wheel Z' saturated" in warning for warning in run_for(1).warnings) == 1
    bpy.ops.rbsim.live_keep()
    assert warnings_shown().count("'Wheel Z' saturated") == 1
