"""Limits, springs, drag, loops and reaction wheels, set up as a user would."""

import csv
import math

import bpy
import numpy as np
import pytest
from checkout import module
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

main = module("operators.command_line").main


def add_arm(name="Arm", **settings):
    """2 kg, with its centre 0.25 m along x from a hinge about y."""
    arm = add_box(name, size=(0.5, 0.04, 0.04), center=(0.25, 0, 0))
    return make_body(arm, **{"joint": "REVOLUTE", "axis": (0, 1, 0), "mass": 2, **settings})


def test_limits_count_from_the_value_at_the_start():
    arm = add_arm(start_angle=1, upper_limit_angle=1.5)
    bake()
    assert world_at(arm, 25)[2, 0] == pytest.approx(-math.sin(0.5), abs=1e-5)
    assert not warnings_shown()


def test_a_hard_stop_is_keyed_without_a_warning():
    box = make_body(add_box(size=(0.1, 0.1, 0.1)), joint="PRISMATIC", lower_limit=-2)
    bake()
    for frame in (16, 16.3, 16.35, 17):
        assert world_at(box, frame)[2, 3] == pytest.approx(
            max(-4.905 * ((frame - 1) / 24) ** 2, -2), abs=1e-4
        )
    assert not warnings_shown()


def test_dry_friction_stops_a_slider_and_leaves_the_surface_alone():
    box = make_body(add_box(), joint="PRISMATIC", axis=(1, 0, 0), mass=2, speed=3, joint_friction=10)
    bake()
    assert world_at(box, 25)[0, 3] == pytest.approx(3**2 / (2 * 5), abs=1e-5)
    assert box.rbsim.friction == 0.5


def test_a_spring_to_a_point_of_a_still_object_in_millimetres(scene):
    scene.unit_settings.scale_length = 0.001
    bob = make_body(add_box(size=(100, 100, 100)), mass=1)
    spring = bob.rbsim.springs.add()
    spring.other = add("Hook", location=(0, 500, 1000), rotation_euler=(0, 0, math.pi / 2))
    spring.other_point, spring.length = (-500, 0, 0), 0.8
    bake()
    assert world_at(bob, 25)[2, 3] == pytest.approx(1000 * (0.2 - 0.0981) * (1 - math.cos(10)), abs=0.01)


def test_the_wind_carries_a_body_with_drag(scene):
    scene.use_gravity, scene.rbsim.wind.velocity = False, (0, 3, 0)
    leaf = make_body(add_box(), mass=1)
    leaf.rbsim.drags.add().linear = 2
    bake()
    assert world_at(leaf, 25)[1, 3] == pytest.approx(3 * (1 - (1 - math.exp(-2)) / 2), abs=1e-5)


def test_a_rod_to_an_empty_makes_a_pendulum(scene):
    scene.frame_end = 49
    bob = make_body(add_box(location=(0.01, 0, 0)), mass=1)
    rod = bob.rbsim.loops.add()
    rod.joint, rod.other = "DISTANCE", add("Hook", location=(0, 0, 1))
    bake()
    assert world_at(bob, 49)[0, 3] == pytest.approx(0.01 * math.cos(2 * math.sqrt(9.81)), abs=1e-6)


def test_efforts_and_reactions_are_keyed_exported_and_cleared(scene, tmp_path):
    post = make_body(add_box("Post"), joint="FIXED", mass=3, use_reactions=True)
    arm = add_arm(use_reactions=True)
    arm.parent, arm.rbsim.motor.enabled, arm.rbsim.motor.mode = post, True, "SPEED"
    before = snapshot(post), snapshot(arm)
    bake()
    bake()
    scene.frame_set(25)
    assert arm.rbsim.output.effort == pytest.approx(-2 * 9.81 * 0.25, rel=1e-5)
    assert tuple(arm.rbsim.output.joint_force) == pytest.approx((0, 0, 2 * 9.81), abs=1e-4)
    assert tuple(post.rbsim.output.joint_force) == pytest.approx((0, 0, 5 * 9.81), abs=1e-4)
    assert len(curves.curves_of(post)) == 6
    bpy.ops.rbsim.export_csv(filepath=str(tmp_path / "run.csv"))
    with (tmp_path / "run.csv").open(encoding="utf-8-sig", newline="") as file:
        assert float(list(csv.DictReader(file))[24]["effort:Arm"]) == pytest.approx(-4.905, rel=1e-5)
    with pytest.raises(RuntimeError, match="Cannot write"):
        bpy.ops.rbsim.export_csv(filepath=str(tmp_path / "missing" / "run.csv"))
    bpy.ops.rbsim.clear_bake()
    assert (snapshot(post), snapshot(arm)) == before
    assert not bpy.data.actions and not arm.rbsim.output.has_effort


def test_conserving_shows_the_drift_that_it_removed(scene, capsys):
    add_tumbler()
    scene.rbsim.integrator, result = "EULER", scene.rbsim.result
    bake()
    assert result.angular_momentum_drift > 1e-4
    assert result.removed_angular_momentum_drift == -1
    assert main(["bake", "--conserve"]) == 0
    assert scene.rbsim.result.angular_momentum_drift < 1e-12
    assert scene.rbsim.result.removed_angular_momentum_drift > 1e-4
    assert "angular momentum drift removed" in capsys.readouterr().out


@pytest.mark.parametrize("is_keyed", [False, True])
def test_the_satellite_turns_like_its_empty(scene, is_keyed):
    scene.frame_end = 250
    bpy.ops.rbsim.add_preset(preset="REACTION_WHEELS")
    satellite, target = bpy.data.objects["Satellite"], bpy.data.objects["Satellite Target"]
    if is_keyed:
        key(target, "rotation_euler", f1=(0, 0, 0), f240=(0.5, 1, -2))
        satellite.rbsim.wheels.clear()
    bake()
    for frame in (130, 250) if is_keyed else (250,):
        found, wanted = (world_at(obj, frame)[:3, :3] for obj in (satellite, target))
        np.testing.assert_allclose(found, wanted, atol=2e-3 if is_keyed else math.radians(0.01))
    assert np.trace(found) < 0.5


def test_a_saturated_wheel_is_reported_with_its_frame(scene, capsys):
    bpy.ops.rbsim.add_preset(preset="REACTION_WHEELS", reaction_wheels_max_speed=10)
    bpy.data.objects["Satellite"].rbsim.forces.add().torque = (0, 0, 0.1)
    assert main(["bake"]) == 0
    for shown in (warnings_shown(), capsys.readouterr().err):
        assert "Frame " in shown and "Reaction wheel 'Wheel Z' saturated" in shown


def test_an_added_target_starts_turned_like_its_body():
    body = add_tumbler(rotation_euler=(1, 2, 3))
    with bpy.context.temp_override(object=body):
        bpy.ops.rbsim.add_attitude_target()
    np.testing.assert_allclose(world_at(body.rbsim.attitude.target, 1), world_at(body, 1), atol=1e-6)


def _loop_out_of_reach(arm):
    loop = arm.rbsim.loops.add()
    loop.other, loop.other_anchor = add_arm("Other"), (5, 0, 0)


def _spring_to(arm, remove):
    other = arm.rbsim.springs.add().other = add_arm("Other")
    remove(other)


def _motor_on_a_ball(arm):
    arm.rbsim.joint, arm.rbsim.motor.enabled = "SPHERICAL", True


def _failing_driver(arm):
    arm.rbsim.motor.enabled = True
    arm.rbsim.motor.driver_add("effort").driver.expression = "1 / (frame - frame)"


def _following(arm, target):
    arm.rbsim.joint, arm.rbsim.attitude.enabled, arm.rbsim.attitude.target = "FREE", True, target


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (_loop_out_of_reach, "Loop between 'Arm' and 'Other' cannot close"),
        (_motor_on_a_ball, "'Arm' has a motor on a Ball joint"),
        (_failing_driver, "'Arm' has a driver on rbsim.motor.effort that fails"),
        (
            lambda arm: _spring_to(arm, bpy.data.objects.remove),
            "'Arm' has a spring to an object that was deleted",
        ),
        (lambda arm: _spring_to(arm, bpy.context.collection.objects.unlink), "'Other', which is not in this"),
        (
            lambda arm: setattr(arm.rbsim.couplings.add(), "other", add_tumbler()),
            "'Arm' has a gear to 'Tumbler'",
        ),
        (lambda arm: setattr(arm.rbsim, "lower_limit", 1), "'Arm'.*outside its limits"),
        (lambda arm: _following(arm, None), "'Arm' has an attitude controller that follows an object"),
        (lambda arm: _following(arm, add("Goal")), "'Arm'.*three or more"),
        (lambda arm: _following(arm, add("Goal", parent=arm)), "'Goal', which moves with the simulated"),
    ],
)
def test_refusal(spoil, message):
    arm = add_arm()
    spoil(arm)
    before = snapshot(arm)
    with pytest.raises(RuntimeError, match=message) as refusal:
        bpy.ops.rbsim.bake()
    assert "Traceback" not in str(refusal.value)
    assert snapshot(arm) == before
