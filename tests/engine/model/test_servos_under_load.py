"""Default servos hold what they carry."""

import math

import numpy as np
import pytest
from contact_scenes import on_floor
from scenes import G

import rbsim

X, Y, Z = np.eye(3)


@pytest.mark.parametrize("rating", [None, 40])
def test_a_gripper_with_light_fingers_lifts_a_kilogram(rating):
    spec = on_floor()
    spec.add_body("load", position=(0, 0, 0.03), shapes=[rbsim.Box((0.06, 0.06, 0.06))], mass=1, friction=0.6)
    spec.add_body("palm", position=(0, 0, 0.12), joint=rbsim.Prismatic(Z), mass=0.3)
    spec.add_motor("palm", mode="position", target=rbsim.Track([0.4, 1], [0, 0.2]))
    for name, side in ("left", 1), ("right", -1):
        pad = rbsim.Box((0.01, 0.04, 0.08))
        spec.add_body(
            name,
            "palm",
            position=(0.04 * side, 0, -0.06),
            joint=rbsim.Prismatic(-side * X),
            shapes=[pad],
            mass=0.02,
        )
        spec.add_motor(name, mode="position", target=rbsim.Track([0, 0.3], [0, 0.01]), max_effort=rating)
    run = rbsim.simulate(spec.compile(), 2)
    assert run.position("load")[-1] == pytest.approx((0, 0, 0.23), abs=3e-3)
    assert rating is None or run.effort("left")[-1] == pytest.approx(rating)


@pytest.mark.parametrize("rating", [None, 3])
@pytest.mark.parametrize("slope", [0, 10])
def test_light_wheels_keep_their_speed_under_a_heavy_cart(slope, rating):
    spec = on_floor(
        gravity=(-G * math.sin(math.radians(slope)), 0, -G * math.cos(math.radians(slope))), friction=1
    )
    spec.add_body("cart", position=(0, 0, 0.1), shapes=[rbsim.Box((0.6, 0.3, 0.1))], mass=30)
    for index, (x, y) in enumerate([(1, 1), (1, -1), (-1, 1), (-1, -1)]):
        wheel = rbsim.Cylinder(0.1, 0.03, orientation=(1, 1, 0, 0))
        spec.add_body(
            f"wheel{index}",
            "cart",
            position=(0.25 * x, 0.2 * y, 0),
            joint=rbsim.Revolute(Y),
            shapes=[wheel],
            mass=0.1,
            friction=1,
        )
        spec.add_motor(f"wheel{index}", mode="speed", target=5, max_effort=rating)
    run = rbsim.simulate(spec.compile(), 1.5)
    assert run.velocity("cart")[run.time > 0.5, 0] == pytest.approx(0.5, rel=2e-3)


@pytest.mark.parametrize("rating", [None, 100])
def test_an_ankle_keeps_a_heavy_body_up_on_a_light_foot(rating):
    spec = on_floor(friction=1)
    spec.add_body("body", position=(0, 0, 0.05), mass=70, center_of_mass=(0.02, 0, 1), inertia=(10, 10, 1))
    foot = rbsim.Box((0.25, 0.3, 0.04), position=(0, 0, -0.03))
    spec.add_body("foot", "body", joint=rbsim.Revolute(Y), shapes=[foot], mass=0.3, friction=1)
    spec.add_motor("foot", mode="position", max_effort=rating)
    assert np.abs(rbsim.simulate(spec.compile(), 3).q[:, -1]).max() < 0.01


def test_a_rated_servo_sags_by_a_fiftieth_of_a_radian_at_its_rating():
    spec = rbsim.Spec((0, 0, 0))
    spec.add_body("wrist", joint=rbsim.Revolute(max_effort=20), mass=0.2, inertia=(1e-3, 1e-3, 1e-3))
    spec.add_motor("wrist", mode="position")
    spec.add_force("wrist", torque=(0, 0, 2))
    assert rbsim.simulate(spec.compile(), 1).q[-1, 0] == pytest.approx(0.002, rel=0.02)


def test_motors_without_a_target_hold_the_state_that_a_run_starts_from():
    spec = rbsim.Spec((0, 0, 0))
    for name in "position", "speed":
        spec.add_body(name, joint=rbsim.Revolute(start=0.2, speed=1), mass=1, inertia=(1, 1, 1))
        spec.add_motor(name, mode=name)
    model, start = spec.compile(), {"q": (0.9, 0), "v": (0, -3)}
    assert rbsim.simulate(model, 1, **start).q[-1] == pytest.approx((0.9, -3))
    assert rbsim.simulate(model, 1).q[-1] == pytest.approx((0.2, 1.2))
    slopes = rbsim.sensitivity(model, 1, parameters=[("position", "q"), ("speed", "v")], **start).q[-1]
    assert slopes == pytest.approx(np.eye(2), abs=1e-6)
