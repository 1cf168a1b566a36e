"""Contact together with joints, motors, animation and flight."""

import math

import numpy as np
import pytest
from contact_scenes import cube_mesh, fastest, on_floor, turn
from scenes import G

import rbsim

CUBE = rbsim.Box([0.2] * 3)


def test_spinning_friction_and_rolling_friction_brake_as_stated():
    spec = on_floor(rolling_friction=0.002, spinning_friction=0.001)
    ball = {"shapes": [rbsim.Sphere(0.1)], "mass": 1}
    spec.add_body("roller", position=(0, 0, 0.1), joint=rbsim.Free((1, 0, 0), (0, 10, 0)), **ball)
    spec.add_body("spinner", position=(0, 1, 0.1), joint=rbsim.Free(angular_velocity=(0, 0, 10)), **ball)
    run = rbsim.simulate(spec.compile(), 2)
    assert run.velocity("roller")[-1, 0] == pytest.approx(1 - 2 * 0.002 * G / (1.4 * 0.1), rel=1e-4)
    assert run.angular_velocity("spinner")[-1, 2] == pytest.approx(10 - 2 * 0.001 * G / 0.004, rel=1e-4)


@pytest.mark.parametrize("shape", [CUBE, cube_mesh(0.2)], ids=["box", "mesh"])
def test_animated_body_pushes_a_box_along(shape):
    spec = on_floor()
    spec.add_body("pusher", position=(0, 0, 0.1), joint=rbsim.Prismatic((1, 0, 0)), shapes=[shape])
    spec.add_animation("pusher", rbsim.Track([1, 3], [0, 2], "linear"))
    spec.add_body("box", position=(0.7, 0, 0.1), shapes=[CUBE])
    run = rbsim.simulate(spec.compile(), 4)
    assert run.position("pusher")[:, 0] == pytest.approx(np.interp(run.time, [1, 3], [0, 2]), abs=1e-9)
    assert run.contacts[0].time == pytest.approx(1.5, abs=1e-4)
    assert run.position("box")[-1] == pytest.approx((2.2 + 1 / (2 * 0.5 * G), 0, 0.1), abs=2e-3)


def test_ball_on_a_turntable_circles_at_two_sevenths_of_its_rate():
    spec = rbsim.Spec()
    spec.add_body(
        "table", joint=rbsim.Revolute((0, 0, 1)), shapes=[rbsim.Cylinder(3, 0.1, position=(0, 0, -0.05))]
    )
    spec.add_animation("table", rbsim.Track([0, 10], [0, 70], "linear"))
    spec.add_body(
        "ball",
        position=(0.2, 0, 0.05),
        joint=rbsim.Free((0, 0.4, 0), (20, 0, 0)),
        shapes=[rbsim.Sphere(0.05)],
    )
    run = rbsim.simulate(spec.compile(), 2 * math.pi)
    circle = 0.2 * np.stack([np.cos(2 * run.time), np.sin(2 * run.time)], axis=1)
    assert run.position("ball")[:, :2] == pytest.approx(circle, abs=1e-3)


def test_body_that_is_handed_over_collides_only_from_then_on():
    spec = on_floor()
    spec.add_body("ball", position=(0, 0, -1), joint=rbsim.Prismatic((0, 0, 1)), shapes=[rbsim.Sphere(0.1)])
    spec.add_animation("ball", rbsim.Track([0, 1], [0, 2], "linear"), until=1)
    run = rbsim.simulate(spec.compile(), 3)
    assert run.position("ball")[:, 2].max() == pytest.approx(1 + 2 / G, abs=1e-4)
    assert run.position("ball")[-1, 2] == pytest.approx(0.1, abs=1e-5)


def cart(**motor):
    spec = on_floor(friction=1)
    spec.add_body("cart", position=(0, 0, 0.1), shapes=[rbsim.Box((0.6, 0.3, 0.05))], mass=10)
    wheel = rbsim.Cylinder(0.1, 0.05, orientation=turn((1, 0, 0), 90))
    for x in (-0.25, 0.25):
        for y in (-0.2, 0.2):
            hinge = rbsim.Revolute((0, 1, 0))
            name = spec.add_body(
                f"wheel {x} {y}", "cart", position=(x, y, 0), joint=hinge, shapes=[wheel], mass=1, friction=1
            )
            spec.add_motor(name, **motor)
    return spec.compile()


def test_cart_accelerates_by_its_wheels_torque_and_their_joints_bear_it():
    run = rbsim.simulate(cart(target=0.2), 2)
    acceleration = 4 * 0.2 / 0.1 / (10 + 4 * 1.5)
    assert run.position("cart")[-1] == pytest.approx((2 * acceleration, 0, 0.1), abs=2e-4)
    borne = sum(run.joint_force(name)[-1] for name in run.control_names)
    assert -borne == pytest.approx((10 * acceleration, 0, 10 * G), abs=0.01)
    assert run.joint_force("floor")[-1] == pytest.approx((14 * acceleration, 0, 14 * G), abs=0.01)


@pytest.mark.parametrize("gains", [{}, {"stiffness": 1e6, "damping": 1e4}], ids=["default", "stiff"])
def test_speed_motors_drive_a_cart_at_their_speed(gains):
    run = rbsim.simulate(cart(mode="speed", target=10, max_effort=2, **gains), 3)
    assert run.velocity("cart")[-1] == pytest.approx((1, 0, 0), abs=1e-3)


def test_function_controls_a_cart_in_contact():
    def steer(time, q, v):
        return [1.6 * (1 - q[0]) - 1.6 * v[0]] * 4

    run = rbsim.simulate(cart(), 4, controls=steer, control_rate=500)
    assert run.position("cart")[:, 0] == pytest.approx(
        1 - (1 + 2 * run.time) * np.exp(-2 * run.time), abs=2e-3
    )


def test_limit_and_dry_friction_share_the_solver():
    spec = rbsim.Spec()
    lift = rbsim.Prismatic((0, 0, 1), limits=(-0.5, 1), friction=2 * G)
    spec.add_body("lift", joint=lift, shapes=[rbsim.Box((1, 1, 0.1), position=(0, 0, -0.05))], mass=1)
    spec.add_body("load", position=(0, 0, 0.1), shapes=[CUBE], mass=3)
    run = rbsim.simulate(spec.compile(), 1.5)
    height = run.position("lift")[:, 2]
    assert height == pytest.approx(np.maximum(-G / 4 * run.time**2, -0.5), abs=5e-3)
    assert height[96] == pytest.approx(-G / 4 * 0.4**2, rel=1e-4)
    assert height.min() > -0.5001
    assert run.position("load")[-1, 2] == pytest.approx(-0.4, abs=1e-4)


def test_swing_on_a_loop_carries_a_box_and_keeps_its_energy():
    spec = rbsim.Spec()
    seat = rbsim.Box((0.6, 0.6, 0.05), position=(0, 0, -1.025))
    spec.add_body("swing", orientation=turn((0, 1, 0), 20), shapes=[seat], mass=2)
    spec.add_loop("swing", None, joint=rbsim.Revolute((0, 1, 0)))
    spec.add_body(
        "rider", orientation=turn((0, 1, 0), 20), shapes=[rbsim.Box([0.2] * 3, position=(0, 0, -0.9))], mass=1
    )
    run = rbsim.simulate(spec.compile(), 10)
    assert np.abs(run.position("swing")).max() < 1e-6
    assert np.abs(run.position("rider")).max() < 1e-4
    assert np.ptp(run.energy) < 1e-3 * run.kinetic_energy.max()


def test_stiff_springs_stay_stable_in_contact():
    spec = on_floor()
    spec.add_body("foot", position=(0, 0, 0.15), shapes=[CUBE], mass=1)
    strut = rbsim.Prismatic((0, 0, 1), stiffness=1e6, damping=10)
    spec.add_body("top", "foot", position=(0, 0, 0.3), joint=strut, mass=1, inertia=[0.01] * 3)
    spec.add_body("bob", position=(1, 0, 0.1), shapes=[rbsim.Sphere(0.1)], mass=1)
    spec.add_spring("bob", None, other_point=(2, 0, 0.1), stiffness=1e6, damping=100, length=0.999)
    run = rbsim.simulate(spec.compile(), 2)
    assert run.q[-1, 7] == pytest.approx(-G / 1e6, abs=1e-6)
    assert run.position("bob")[-1, 0] == pytest.approx(1.001, abs=1e-5)


def test_timed_force_gives_its_whole_impulse_in_contact():
    spec = on_floor(friction=0)
    spec.add_body("puck", position=(0, 0, 0.1), shapes=[CUBE], mass=2)
    spec.add_force("puck", (10, 0, 0), start=0.5003, end=0.5031)
    assert rbsim.simulate(spec.compile(), 1).velocity("puck")[-1, 0] == pytest.approx(
        10 * 0.0028 / 2, rel=1e-6
    )


def test_chain_falls_on_a_floor_and_on_itself():
    spec, parent = on_floor(), None
    link = rbsim.Capsule(0.02, 0.1, position=(0, 0, 0.08))
    for index in range(12):
        joint = rbsim.Spherical(damping=1e-3) if index else None
        lean = turn((math.cos(index), math.sin(index), 0), 15)
        parent = spec.add_body(
            f"link{index}",
            parent,
            position=(0, 0, 0.16),
            orientation=lean,
            joint=joint,
            shapes=[link],
            rolling_friction=1e-3,
        )
    run = rbsim.simulate(spec.compile(), 6, fps=60)
    assert (
        min(run.position(f"link{index}", (0, 0, z))[:, 2].min() for index in range(12) for z in (0.03, 0.13))
        > 0.0195
    )
    assert (run.energy - np.minimum.accumulate(run.energy)).max() < 1e-3 * run.energy[0]
    assert fastest(run) < 1e-3
    assert run.energy - run.work == pytest.approx(run.energy[0], rel=1e-9)


def pressed(*victims):
    spec, press = on_floor(), rbsim.Box((2, 1, 1))
    spec.add_body("press", position=(0, 0, 0.8), joint=rbsim.Prismatic((0, 0, 1)), shapes=[press])
    spec.add_animation("press", rbsim.Track([0, 1], [0, -0.28], "linear"))
    for place, name in enumerate(victims):
        spec.add_body(name, position=(0.5 * place, 0, 0.1), shapes=[CUBE])
    return spec


def test_crushed_body_is_reported():
    with pytest.warns(rbsim.ModelWarning, match="'victim' were forced deep"):
        run = rbsim.simulate(pressed("victim").compile(), 1.5)
    assert fastest(run, slice(None)) < 5


def test_every_crush_is_reported_beside_a_deeper_overlap_at_the_start():
    spec = pressed("one", "two")
    for index in range(2):
        spec.add_body(f"ball{index}", position=(5 + 0.01 * index, 0, 0.1), shapes=[rbsim.Sphere(0.1)])
    with pytest.warns(rbsim.ModelWarning):
        run = rbsim.simulate(spec.compile(), 0.9)
    assert {w.body for w in run.warnings if w.code == rbsim.WarningCode.DEEP_OVERLAP} == {"one", "two"}


def test_solve_that_fails_is_reported():
    """A ram drives a slider that is already at its limit, too slowly to crush it."""
    spec = rbsim.Spec()
    spec.add_body("ram", joint=rbsim.Prismatic((1, 0, 0)), shapes=[CUBE])
    spec.add_animation("ram", rbsim.Track([0, 0.5, 0.51], [0, 0, 0.001], "linear"))
    spec.add_body(
        "slider", position=(0.2, 0, 0), joint=rbsim.Prismatic((1, 0, 0), limits=(-1, 0)), shapes=[CUBE]
    )
    with pytest.warns(rbsim.ModelWarning, match="'slider'.* could not all be satisfied at 0.5") as caught:
        rbsim.simulate(spec.compile(), 1)
    assert [found.message.code for found in caught] == [rbsim.WarningCode.CONTACT_UNSOLVED]
