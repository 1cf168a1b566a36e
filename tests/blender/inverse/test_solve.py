"""Goals, Solve, and the search in the background."""

import math
import time

import bpy
import numpy as np
import pytest
from checkout import module
from mathutils import Quaternion
from scenery import add, add_box, bake, corners_at, curves, make_body, snapshot, world_at

import rbsim

PRESETS = [name for name, preset in rbsim.presets.ALL.items() if preset().goals]
Solve, background = module("rbsim_addon.inverse.solve").Solve, module("rbsim_addon.inverse.job").background


def solve():
    assert bpy.ops.rbsim.solve() == {"FINISHED"}
    return bpy.context.scene.rbsim.solve.result


def add_goal(body, **settings):
    bpy.context.view_layer.objects.active = body
    bpy.ops.rbsim.add_entry(kind="GOALS")
    for name, value in settings.items():
        setattr(body.rbsim.goals[-1], name, value)
    return body.rbsim.goals[-1]


def add_slider(name="Box", **attributes):
    box = make_body(add_box(name, **attributes), joint="PRISMATIC", axis=(1, 0, 0), mass=2)
    box.rbsim.motor.enabled = True
    return box


@pytest.fixture
def box():
    """It is to move by 1 m in a second, and stop."""
    box = add_slider()
    add_goal(box).target.location.x = 1
    return box


def keys_of(obj, path):
    (curve,) = (curve for curve in curves.curves_of(obj) if curve.data_path == path)
    assert {key.interpolation for key in curve.keyframe_points} == {"CONSTANT"}
    return np.array([key.co for key in curve.keyframe_points])


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_keeps_its_goals_and_solves_in_one_click(scene, name, tmp_path):
    scene.frame_end, spec = 250, rbsim.presets.ALL[name]()
    bpy.ops.rbsim.add_preset(preset=name.upper())
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    stored = Solve(bpy.context).rig.spec
    assert stored.throws == spec.throws
    assert solve().converged
    assert not bpy.context.scene.rbsim.result.warnings
    for found, goal in zip(stored.goals, spec.goals, strict=True):
        assert found.time == pytest.approx(goal.time or spec.duration)
        for aim in ("velocity", "angular_velocity", "q", "v"):
            assert getattr(found, aim) == getattr(goal, aim)
        obj = bpy.data.objects[goal.body]
        world = world_at(obj, 1 + 24 * found.time)
        if goal.position and goal.weight is None:
            assert np.nanmax(np.abs((world @ (*goal.point, 1))[:3] - np.array(goal.position, float))) < 1e-3
        if goal.orientation:
            np.testing.assert_allclose(world[:3, :3], Quaternion(goal.orientation).to_matrix(), atol=2e-3)
    if name == "swing_up":
        np.testing.assert_allclose(world[:3, :3], np.eye(3), atol=1e-3)
    if name == "basket_shot":
        assert math.dist(world_at(obj, 73)[:3, 3], (1.25, 0, 0.09)) < 0.16


@pytest.mark.parametrize(("metres", "first"), [(1, 1), (0.01, 101)])
def test_the_keys_are_the_least_effort_push_and_the_box_meets_its_ghost(scene, metres, first):
    scene.unit_settings.scale_length, scene.frame_end, scene.frame_start = metres, first + 24, first
    scene.rbsim.solve.frames_per_key = 2
    box = add_slider(scale=(1, 2, 3), rotation_euler=(0.4, 0, 0))
    ghost = add_goal(box).target
    ghost.location.x = 1 / metres
    assert solve().converged
    frames, force = keys_of(box, "rbsim.motor.effort").T
    assert frames.tolist() == list(range(first, first + 25, 2))
    middles = (np.arange(12) + 0.5) / 12
    assert force == pytest.approx([*6 * 2 * (1 - 2 * middles) / (1 - 12**-2), 0], abs=1e-3)
    np.testing.assert_allclose(
        corners_at(box, first + 24), corners_at(ghost.children[0], first), atol=1e-4 / metres
    )


def test_the_command_line_solves(box, capsys):
    assert module("operators.command_line").main(["bake", "--solve"]) == 0
    assert "rbsim: Solved" in capsys.readouterr().out
    assert world_at(box, 25)[0, 3] == pytest.approx(1, abs=1e-4)


def test_solving_again_replaces_the_keys_which_outlive_the_bake(box):
    solve()
    box.rbsim.goals[0].target.location.x = -2
    solve()
    bpy.ops.rbsim.clear_bake()
    assert len(keys_of(box, "rbsim.motor.effort")) == 25
    bake()
    assert world_at(box, 25)[0, 3] == pytest.approx(-2, abs=1e-4)


def test_another_mechanism_keeps_its_keys(box):
    other = add_slider("Other", location=(0, 3, 0))
    other.rbsim.motor.effort = 4
    other.keyframe_insert("rbsim.motor.effort", frame=3)
    before = snapshot(other)
    assert solve().converged
    assert world_at(other, 25)[0, 3] == pytest.approx(1, abs=1e-4)
    bpy.ops.rbsim.clear_bake()
    assert snapshot(other) == before


@pytest.mark.parametrize("joint", ["FREE", "PLANAR"])
def test_a_throw_lands_in_the_start_velocity_in_the_parents_axes(joint):
    base = make_body(add("Base", rotation_euler=(0, 0, math.pi / 2)), joint="FIXED")
    stone = make_body(add_box(parent=base), joint=joint, axis=(1, 0, 0), use_throw=True, velocity=(0, 1, 0))
    add_goal(stone).target.location = (2, 0, 1)
    assert solve().converged
    assert tuple(stone.rbsim.velocity) == pytest.approx((0, -2, 1 + 9.81 / 2), abs=1e-4)


def test_a_goal_out_of_reach_says_so_and_bakes_the_nearest_attempt(box):
    box.rbsim.motor.max_effort = 1
    result = solve()
    assert not result.converged
    assert result.lines[-1].is_warning and "out of reach" in result.lines[-1].text
    assert 0.1 < world_at(box, 25)[0, 3] <= 0.2501


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda box: box.rbsim.goals.clear(), "no goal"),
        (lambda box: setattr(box.rbsim.motor, "enabled", False), "nothing to choose"),
        (lambda box: setattr(box.rbsim.goals[0], "frame", 26), "goal at frame 26"),
        (lambda box: bpy.data.objects.remove(box.rbsim.goals[0].target), "deleted"),
        (lambda box: setattr(box.rbsim.goals[0].target, "parent", box), "moves with"),
        (lambda box: box.driver_add("rbsim.motor.effort"), "has a driver"),
    ],
)
def test_a_refusal_changes_nothing_and_does_not_stop_a_bake(box, spoil, words):
    spoil(box)
    before = snapshot(box)
    with pytest.raises(RuntimeError, match=words):
        bpy.ops.rbsim.solve()
    assert snapshot(box) == before
    bake()


def test_the_background_search_shows_its_steps_notices_edits_and_can_be_stopped(box):
    before = snapshot(box)
    try:
        background.start(Solve(bpy.context))
        background.stop()
        assert background.kind is None
        background.start(Solve(bpy.context))
        while (answer := background.answer()) is None:
            time.sleep(0.05)
        assert answer.converged and "cost" in background.steps[-1]
        assert snapshot(box) == before
        box.name, box.name = "Renamed", "Box"
        assert background.is_for(Solve(bpy.context))
        box.rbsim.mass = 3
        assert not background.is_for(Solve(bpy.context))
    finally:
        background.stop()


def effort_keys(box):
    return [keys for path, *_, keys in snapshot(box)["curves"] if path == "rbsim.motor.effort"]


def test_solve_keeps_the_keys_that_it_replaces_and_gives_them_back(box):
    motor = box.rbsim.motor
    for frame, motor.effort in ((1, 3), (20, -1)):
        motor.keyframe_insert("effort", frame=frame)
    own = effort_keys(box)
    solve()
    solve()
    solved = effort_keys(box)
    assert solved != own
    bpy.ops.rbsim.clear_bake()
    assert effort_keys(box) == own
    bpy.ops.rbsim.swap_controls(solved=True)
    bake()
    assert world_at(box, 25)[0, 3] == pytest.approx(1, abs=1e-3)
    bpy.ops.rbsim.clear_bake()
    assert effort_keys(box) == solved
    bpy.ops.rbsim.swap_controls()
    assert effort_keys(box) == own and len(bpy.data.actions) == 1


def test_a_solution_that_replaced_no_keys_outlasts_clearing_and_edits_to_it_outlast_the_next(box):
    box.rbsim.motor.effort = 5
    solve()
    bpy.ops.rbsim.clear_bake()
    box.rbsim.motor.effort = 77
    box.rbsim.motor.keyframe_insert("effort", frame=4)
    solve()
    kept = curves.all_curves(bpy.data.actions["Box Solution"])
    assert [curve.evaluate(4) for curve in kept if curve.data_path == "rbsim.motor.effort"] == [77]
    bpy.ops.rbsim.swap_controls()
    assert (effort_keys(box), box.rbsim.motor.effort) == ([], 5)


def test_the_avoid_collection_leads_round_it(scene):
    scene.gravity = (0, 0, 0)
    bridge = make_body(add("Bridge"), joint="PRISMATIC", axis=(0, 1, 0), mass=1, use_inertia=True)
    bridge.rbsim.motor.enabled = True
    box = add_slider(parent=bridge, scale=(0.2, 0.2, 0.2))
    post = add_box("Post", location=(2, 0, 0), scale=(0.3, 0.5, 2))
    add_goal(box).target.location.x = 4
    scene.rbsim.solve.frames_per_key, scene.rbsim.solve.avoid = 4, bpy.data.collections.new("Obstacles")
    scene.rbsim.solve.avoid.objects.link(post)
    with pytest.raises(RuntimeError, match="'Post' is to be avoided, but is no body"):
        bpy.ops.rbsim.solve()
    make_body(post, joint="FIXED")
    assert solve().converged
    path = np.array([world_at(box, frame)[:3, 3] for frame in range(1, 50)])
    assert path[-1] == pytest.approx((4, 0, 0), abs=1e-3)
    assert abs(path[np.abs(path[:, 0] - 2).argmin(), 1]) > (post.dimensions.y + box.dimensions.y) / 2
