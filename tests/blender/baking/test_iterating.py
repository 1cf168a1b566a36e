"""Baking a part: the selection, what is not locked, the frames from one on, those before Esc; and settling."""

import bpy
import numpy as np
import pytest
from armatures import add_armature, bone_at
from checkout import module
from scenery import (
    add_box,
    add_primitive,
    add_tumbler,
    bake,
    key,
    make_body,
    reopen,
    select,
    snapshot,
    world_at,
)

preview, Bake = module("rbsim_addon.live.preview"), module("rbsim_addon.baking.bake").Bake


def add_floor():
    return make_body(add_primitive("plane", size=30), joint="FIXED")


def add_heap():
    add_floor()
    return [
        make_body(add_box(location=(0.05 * level, 0, 0.3 + 0.3 * level), rotation_euler=(level, 0.4, 0)))
        for level in range(4)
    ]


def motion(objects, frames):
    return np.array([[world_at(obj, frame) for obj in objects] for frame in frames])


def add_pendulum():
    upper = make_body(add_box("Upper", center=(0.3, 0, 0)), joint="REVOLUTE", axis=(0, 1, 0))
    lower = add_box("Lower", center=(0.3, 0, 0), parent=upper, location=(0.6, 0, 0))
    return upper, make_body(lower, joint="SPHERICAL", angular_velocity=(1, 0, 2))


@pytest.mark.parametrize("way", ["locked", "not selected"])
def test_a_held_body_keeps_its_keys_and_pushes(scene, way):
    scene.use_gravity, ram = False, make_body(add_box("Ram"), velocity=(2, 0, 0), mass=0.01)
    bake()
    ram.rbsim.velocity, ram.rbsim.locked, before = (0, 5, 0), way == "locked", snapshot(ram)
    select(crate := make_body(add_box("Crate", location=(1.3, 0, 0)), mass=500))
    ram.hide_viewport = True
    bpy.ops.rbsim.bake(selected=way != "locked")
    ram.hide_viewport = False
    assert snapshot(ram)["curves"] == before["curves"]
    assert world_at(crate, 25)[:3, 3] == pytest.approx((2.3, 0, 0), abs=5e-3)
    assert not scene.rbsim.is_outdated
    bpy.ops.rbsim.clear_bake()
    assert (ram.rbsim.backup.is_baked, crate.rbsim.backup.is_baked) == (way == "locked", False)


def test_a_child_swings_from_its_held_parent_as_it_did(scene):
    upper, lower = add_pendulum()
    bake()
    before, keys = motion([lower], range(1, 26)), snapshot(upper)["curves"]
    select(lower)
    bpy.ops.rbsim.bake(selected=True)
    assert snapshot(upper)["curves"] == keys
    assert motion([lower], range(1, 26)) == pytest.approx(before, abs=0.01)
    lower.rbsim.locked = True
    with pytest.raises(RuntimeError, match="locked"):
        bake()


def test_an_unselected_body_with_no_bake_stays_put():
    shelf, cup = make_body(add_box("Shelf")), make_body(add_box("Cup", location=(0, 0, 0.5)))
    select(cup)
    bpy.ops.rbsim.bake(selected=True)
    assert shelf.animation_data is None
    assert world_at(cup, 25)[2, 3] == pytest.approx(0.1, abs=1e-3)


def test_with_nothing_changed_baking_on_is_baking_it_all(scene, tmp_path):
    names, scene.frame_end = [obj.name for obj in add_heap()], 40
    bake()
    whole = motion([bpy.data.objects[name] for name in names], np.arange(1, 40, 0.75))
    scene.frame_end = 20
    bake()
    reopen(tmp_path / "half.blend").frame_end = 40
    for frame in (15, 30):
        assert bpy.ops.rbsim.bake(from_frame=frame) == {"FINISHED"}
        assert (motion([bpy.data.objects[name] for name in names], np.arange(1, 40, 0.75)) == whole).all()


def test_a_change_that_bears_on_nothing_leaves_a_mechanism_going_as_it_did(scene):
    armature = add_armature([("Bone", None, (0, 3, 0), (0, 4, 0))])
    bone, bodies = make_body(armature.pose.bones[0], joint="SPHERICAL"), [*add_pendulum(), add_tumbler()]
    bodies[0].rbsim.use_reactions = True
    bake()
    frames = np.arange(1, 25.1, 0.25)
    whole, tip, force = motion(bodies, frames), bone_at(bone, 25), snapshot(bodies[0])["curves"][-1][-1]
    late = make_body(add_box("Late", location=(9, 9, 0)))
    bpy.ops.rbsim.bake(from_frame=13)
    assert "frames 13 to 25" in scene.rbsim.result.summary and not scene.rbsim.is_outdated
    assert motion(bodies, frames[:49]) == pytest.approx(whole[:49], abs=2e-6)
    assert motion(bodies, frames) == pytest.approx(whole, abs=3e-4)
    assert bone_at(bone, 25) == pytest.approx(tip, abs=1e-4)
    assert len(snapshot(bodies[0])["curves"][-1][-1]) == len(force)
    assert motion([late], (1, 13, 25))[:, 0, 2, 3] == pytest.approx((0, 0, -9.81 / 8), abs=1e-5)
    late.rbsim.mass = 2
    bpy.ops.rbsim.bake(from_frame=7)
    assert motion([late], (1, 7, 19))[:, 0, 2, 3] == pytest.approx((0, 0, -9.81 / 8), abs=1e-5)


def test_a_note_changes_only_what_comes_after_its_frame(scene):
    upper, lower = add_pendulum()
    bake()
    before = motion([upper, lower], np.arange(1, 14, 0.5))
    upper.rbsim.break_frame = 14
    bpy.ops.rbsim.bake(from_frame=10)
    assert motion([upper, lower], np.arange(1, 14, 0.5)) == pytest.approx(before, abs=2e-3)
    loose = motion([upper, lower], range(14, 26))
    assert np.linalg.norm(loose[-1, 0, :3, 3]) > 1
    add_tumbler()
    bpy.ops.rbsim.bake(from_frame=18)
    assert motion([upper, lower], range(14, 26)) == pytest.approx(loose, abs=2e-3)


def test_a_craft_flies_on_with_its_rotors_at_speed(scene):
    bpy.ops.rbsim.add_preset(preset="QUADCOPTER")
    scene.frame_end = 60
    bake()
    parts = [obj for obj in scene.objects if obj.rbsim.enabled or obj.rbsim.rotor.enabled]
    whole = motion(parts, range(1, 61))
    add_tumbler()
    bpy.ops.rbsim.bake(from_frame=40)
    assert motion(parts, range(1, 61)) == pytest.approx(whole, abs=0.01)


def test_a_broken_wall_goes_on_broken_and_the_rest_stands(scene):
    add_floor()
    select(add_box("Wall", (0.3, 5, 3), location=(0, 0, 1.5)))
    bpy.ops.rbsim.fracture(pieces=120)
    shards = bpy.context.selected_objects
    ball = make_body(
        add_box("Shot", (0.3, 0.3, 0.3), location=(-3, 0, 1.4)), density=7800, velocity=(30, 0, 0)
    )
    bake()
    whole = motion(shards, (1, 10, 12))
    ball.rbsim.friction = 0.4
    bpy.ops.rbsim.bake(from_frame=10)
    again = motion(shards, (1, 10, 12))
    stays = (whole[0] == whole[2]).all(axis=(1, 2))
    assert 0.5 < stays.mean() < 1
    assert again[2, stays] == pytest.approx(whole[0, stays], abs=1e-6)
    assert again[..., :3, 3] == pytest.approx(whole[..., :3, 3], abs=0.05)


def test_what_cannot_go_on_is_named(scene):
    brick = add_tumbler()
    bake()
    scene.frame_end, brick.rbsim.mass = 50, 3
    with pytest.raises(RuntimeError, match="'Tumbler' is baked from frame 1 to 25"):
        bpy.ops.rbsim.bake(from_frame=30)
    brick.rbsim.joint = "REVOLUTE"
    with pytest.raises(RuntimeError, match="'Tumbler' has another joint"):
        bpy.ops.rbsim.bake(from_frame=10)


def stop_a_bake():
    job = Bake(bpy.context)
    while job.frames_done < 5:
        assert not job.advance(1e-4)
    return job


def test_a_growing_bake_is_shown_and_can_be_kept_when_stopped(scene, monkeypatch):
    monkeypatch.setattr(preview, "FIRST_WAIT", 0)
    heap, scene.frame_end = add_heap(), 60
    bake()
    whole, before = motion(heap, range(1, 61)), (scene.frame_set(3), list(map(snapshot, heap)))
    shown = preview.Preview(job := stop_a_bake())
    shown.update()
    bpy.context.view_layer.update()
    assert np.array(heap[-1].matrix_world) == pytest.approx(whole[job.frames_done, -1], abs=0.02)
    shown.end()
    assert (None, list(map(snapshot, heap))) == before and scene.frame_current == 3
    preview.stopped.append(stopped := preview.Stopped(job))
    bpy.ops.rbsim.keep_stopped()
    assert scene.rbsim.result.is_partial
    assert motion(heap, range(1, stopped.last_frame + 1)) == pytest.approx(
        whole[: stopped.last_frame], abs=1e-6
    )
    bpy.ops.rbsim.bake(from_frame=stopped.last_frame)
    assert (motion(heap, range(1, 61)) == whole).all()


def test_a_stopped_bake_is_not_kept_after_an_edit(scene):
    heap = add_heap()
    preview.stopped.append(preview.Stopped(stop_a_bake()))
    heap[0].location.x += 1
    with pytest.raises(RuntimeError, match="has changed"):
        bpy.ops.rbsim.keep_stopped()
    assert not scene.rbsim.result.is_baked


def test_settled_props_start_at_rest(scene):
    heap = add_heap()
    key(ram := make_body(add_box("Ram"), joint="FIXED"), "location", f1=(3, 0, 0.1), f50=(3, 3, 0.1))
    other, lost = add_tumbler(), make_body(add_box("Lost", location=(40, 0, 0)))
    bake()
    keys = snapshot(other)["curves"]
    select(*heap, lost, ram)
    bpy.ops.rbsim.settle()
    assert snapshot(other)["curves"] == keys and scene.rbsim.is_outdated
    assert world_at(lost, 1)[2, 3] == 0
    assert all(obj.location.z < 0.4 and obj.animation_data is None for obj in heap)
    bake()
    assert motion(heap, [25]) == pytest.approx(motion(heap, [1]), abs=2e-3)


def test_settled_springs_keep_their_rest(scene):
    flap = make_body(
        add_box("Flap", center=(0.3, 0, 0)), joint="REVOLUTE", axis=(0, 1, 0), joint_stiffness=40
    )
    load = make_body(add_box("Load", location=(0, 0, -2)), mass=1)
    load.rbsim.springs.add()
    select(flap, load)
    bpy.ops.rbsim.settle()
    assert load.location.z == pytest.approx(-2 - 9.81 / 100, abs=1e-3)
    assert 40 * flap.rbsim.start == pytest.approx(6 * 9.81 * 0.3 * np.cos(flap.rotation_euler.y), rel=5e-3)
    bake()
    assert motion([flap, load], [25]) == pytest.approx(motion([flap, load], [1]), abs=2e-3)
