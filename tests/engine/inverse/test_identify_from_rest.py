"""First guesses at which nothing moves, or at which friction is zero, against closed forms."""

import numpy as np
import pytest
from scenes import G

import rbsim

TIME = np.arange(60) * 0.02
NOISE = np.random.default_rng(0).normal(0, 1e-3, (len(TIME), 3))
BOX, BALL = rbsim.Box((0.16, 0.1, 0.04), position=(0, 0, 0.02)), rbsim.Sphere(0.1, position=(0, 0, 0.1))


def on_floor(shape, **body):
    spec = rbsim.Spec()
    spec.add_body("floor", joint=rbsim.Fixed(), shapes=[rbsim.Plane()])
    spec.add_body("it", shapes=[shape], mass=0.4, **body)
    return spec.compile()


def braked(speed, deceleration):
    moving = np.minimum(TIME, abs(speed) / deceleration)
    return speed * moving - np.sign(speed) * deceleration / 2 * moving**2


def fit(model, *kinds, **records):
    return rbsim.identify(model, TIME, parameters=[("it", kind) for kind in kinds], **records)


@pytest.mark.parametrize("guess", [0, 0.5, 2])
@pytest.mark.parametrize("velocity", [(2, 0), (-1.2, 1.6), (0, -20)])
def test_a_sliding_box_gives_its_velocity_and_friction(velocity, guess):
    speed = np.hypot(*velocity)
    path = np.outer(braked(speed, 0.35 * G), [*velocity, 0]) / speed + NOISE
    found = fit(on_floor(BOX, friction=guess), "velocity.x", "velocity.y", "friction", positions={"it": path})
    assert found.values == pytest.approx([*velocity, 0.35**2 / 0.5], abs=0.01)
    assert found.converged and not found.undetermined


def test_a_ball_that_leaps_off_the_floor_gives_its_speed_and_restitution():
    height, start, speed = 0 * TIME, 0, 3
    while start < TIME[-1]:
        height = np.maximum(height, speed * (TIME - start) - G / 2 * (TIME - start) ** 2)
        start, speed = start + 2 * speed / G, 0.7 * speed
    path = np.outer(height, [0, 0, 1]) + NOISE
    found = fit(on_floor(BALL), "velocity.z", "restitution", positions={"it": path})
    assert found.values == pytest.approx([3, 0.7], abs=0.01)


def test_a_ball_that_twirls_gives_its_spin_and_spinning_friction():
    angle = braked(-12, 0.005 * G / (0.4 * 0.1**2))
    turns = np.c_[np.cos(angle / 2), 0 * TIME, 0 * TIME, np.sin(angle / 2)]
    found = fit(on_floor(BALL), "angular_velocity.z", "spinning_friction", orientations={"it": turns})
    assert found.values == pytest.approx([-12, 0.005], rel=0.01)


@pytest.mark.parametrize(("limits", "guess"), [(None, 0), (None, 9), ((-9, 0), 0)])
def test_a_slider_that_friction_or_a_limit_holds_gives_its_speed(limits, guess):
    spec = rbsim.Spec(gravity=(0, 0, 0))
    spec.add_body("it", joint=rbsim.Prismatic(friction=guess, limits=limits), mass=2)
    found = fit(spec.compile(), "speed", "joint_friction", joints={"it": braked(-3, 4) + NOISE[:, 0]})
    assert found.values == pytest.approx([-3, 8], rel=0.01)


def test_a_box_that_stays_put_is_found_to_start_slowly():
    found = fit(on_floor(BOX), "velocity.x", positions={"it": NOISE})
    assert (found.values[0], found.undetermined) == (0, ())
    # At three deviations it would have slid further than the noise could hide, but not by centimetres.
    assert 1e-3 / np.sqrt(len(TIME)) < (3 * found.deviations[0]) ** 2 / G < 0.01


def test_a_fit_that_fails_does_not_blame_the_data():
    with pytest.warns(rbsim.ModelWarning):
        found = fit(on_floor(BOX), "restitution", positions={"it": np.outer(TIME, [1, 0, 0])})
    assert [warning.code for warning in found.warnings] == ["fit_poor", "fit_undetermined"]
    assert "data cannot" not in str(found.warnings[1])


@pytest.mark.parametrize("lower", [-0.6, -0.9])
def test_what_a_limit_holds_is_not_put_down_to_the_mass(lower):
    def arm(mass, damping):
        spec, hinge = rbsim.Spec(), rbsim.Revolute((0, 1, 0), damping=damping, limits=(lower, 0.7))
        spec.add_body("it", joint=hinge, mass=mass, center_of_mass=(0.4, 0, 0), inertia=(0.01, 0.01, 0.01))
        return spec

    driven, times = arm(1.5, 0.3), np.linspace(0, 12, 200)
    driven.add_motor("it", mode="position", target=rbsim.Track(times, np.sin(1.7 * times)), stiffness=60)
    run = rbsim.simulate(driven.compile(), 12, fps=500)
    angles = run.q[:, 0] + np.random.default_rng(0).normal(0, 1e-4, len(run.time))
    found = rbsim.identify(
        arm(1, 0).compile(),
        run.time,
        joints={"it": angles},
        efforts={"it": run.effort("it")},
        parameters=[("it", "mass"), ("it", "damping")],
    )
    assert found.values == pytest.approx([1.5, 0.3], rel=0.01)
