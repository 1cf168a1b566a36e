"""Fit, to keys that follow closed forms."""

import math
import time

import bpy
import numpy as np
import pytest
from checkout import module
from scenery import add, add_box, bake, key, make_body, snapshot, world_at

TIME = np.arange(25) / 24


def fit():
    assert bpy.ops.rbsim.fit() == {"FINISHED"}
    result = bpy.context.scene.rbsim.fit.result
    return result, "\n".join(line.text for line in result.lines)


def tick(body, *names):
    for name in names:
        setattr(body.rbsim.fit, name, True)


def key_frames(obj, path, rows):
    key(obj, path, **{f"f{frame}": row for frame, row in enumerate(rows, start=1)})


def test_a_tracked_bounce_gives_the_restitution_and_the_throw_but_not_the_mass(scene):
    scene.frame_end, hit = 100, math.sqrt(2 / 9.81)
    make_body(add_box("Floor", size=(9, 9, 1), location=(0, 0, -0.6)), joint="FIXED", friction=0)
    ball, track = (
        make_body(add_box("Ball", size=(0.2,) * 3, location=(0, 0, 1)), shape="SPHERE"),
        add("Track"),
    )
    height = np.where(
        hit > TIME, 1 - 9.81 * TIME**2 / 2, 9.81 * (0.75 * hit - (TIME - hit) / 2) * (TIME - hit)
    )
    path = np.c_[1.5 * TIME, 0 * TIME, height]
    key_frames(track, "location", path + np.random.default_rng(0).normal(0, 1e-3, path.shape))
    ball.rbsim.fit.source = track
    tick(ball, "use_position", "restitution", "velocity", "mass")
    result, text = fit()
    assert result.converged and result.miss == pytest.approx(1e-3, rel=0.2)
    assert (ball.rbsim.restitution, *ball.rbsim.velocity) == pytest.approx((0.75, 1.5, 0, 0), abs=5e-3)
    assert not ball.rbsim.use_mass
    assert "Ball, Restitution: 0.7" in text and "±" in text and "cannot determine the mass of 'Ball'" in text
    bake()
    np.testing.assert_allclose(world_at(ball, 25)[:3, 3], path[-1], atol=5e-3)


def test_a_bodys_own_keys_give_its_damping_even_under_a_bake_and_are_kept():
    wheel = make_body(add_box("Wheel"), joint="REVOLUTE", inertia=(2, 2, 2))
    key_frames(wheel, "rotation_euler", np.outer(6 / 1.5 * (1 - np.exp(-1.5 * TIME)), (0, 0, 1)))
    bpy.context.scene.frame_set(1)
    before = snapshot(wheel)
    bake()
    tick(wheel, "use_orientation", "damping", "speed")
    assert fit()[0].converged
    assert (wheel.rbsim.joint_damping, wheel.rbsim.speed) == pytest.approx((3, 6), rel=1e-4)
    bpy.ops.rbsim.clear_bake()
    assert snapshot(wheel) == before


def test_a_spring_and_a_drag_are_filled_in(scene):
    scene.use_gravity, scene.unit_settings.scale_length = False, 0.1
    bob = make_body(add_box("Bob"), mass=2)
    bob.rbsim.drags.add().quadratic = 0
    spring = bob.rbsim.springs.add()
    spring.length, spring.damping, rate = 1, 0, math.sqrt(80 / 2 - 0.5**2)
    stretch = np.exp(-0.5 * TIME) * (np.cos(rate * TIME) + 0.5 / rate * np.sin(rate * TIME))
    key_frames(bob, "location", np.outer(10 + 2 * stretch, (1, 0, 0)))
    tick(bob, "use_position", "stiffness", "drag")
    assert fit()[0].converged
    assert (spring.stiffness, bob.rbsim.drags[0].linear) == pytest.approx((80, 2), rel=1e-3)


def test_the_mass_of_a_weightless_body_is_found_where_others_have_weight():
    make_body(add_box("Stone", location=(0, 5, 0)))
    bob = make_body(add_box("Bob"), mass=1, use_gravity=False)
    spring = bob.rbsim.springs.add()
    spring.length, spring.stiffness, spring.damping = 1, 18, 0
    key_frames(bob, "location", np.outer(1 + 0.2 * np.cos(math.sqrt(18 / 2) * TIME), (1, 0, 0)))
    tick(bob, "use_position", "mass")
    assert fit()[0].converged
    assert bob.rbsim.mass == pytest.approx(2, rel=1e-3)


def test_a_fit_in_the_background_finds_a_throw_on_a_plane():
    puck = make_body(add_box("Puck"), joint="PLANAR")
    key_frames(puck, "location", np.outer(TIME, (2, -1, 0)))
    tick(puck, "use_position", "velocity")
    background, kind = module("rbsim_addon.inverse.job").background, module("rbsim_addon.inverse.fit").Fit
    try:
        background.start(kind(bpy.context))
        while (answer := background.answer()) is None:
            time.sleep(0.05)
        job = kind(bpy.context)
        assert background.is_for(job)
    finally:
        background.stop()
    job.write(bpy.context, answer)
    assert tuple(puck.rbsim.velocity) == pytest.approx((2, -1, 0), abs=1e-4)


def test_fit_says_what_is_missing():
    box = make_body(add_box())
    with pytest.raises(RuntimeError, match="Nothing is observed"):
        bpy.ops.rbsim.fit()
    tick(box, "use_position")
    with pytest.raises(RuntimeError, match="'Box' does not move"):
        bpy.ops.rbsim.fit()
    key(box, "location", f1=(0, 0, 0), f9=(1, 0, 0))
    with pytest.raises(RuntimeError, match="nothing to find"):
        bpy.ops.rbsim.fit()
