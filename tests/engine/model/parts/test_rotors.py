"""Rotors and the mixer, without a controller."""

import numpy as np
import pytest
from aircraft import (
    ARM,
    HOVER,
    MASS,
    MOMENTS,
    PLACES,
    SPINS,
    THRUST,
    TOP_SPEED,
    TORQUE,
    heading_of,
    lopsided_craft,
    reference_quadcopter,
)

import rbsim

WEIGHT = MASS * 9.81


def test_the_reference_quadcopter_hovers_at_its_published_speed():
    spec = reference_quadcopter()
    hover = rbsim.hover(spec, "craft")
    assert list(hover.controls.values()) == pytest.approx([HOVER] * 4, abs=5e-5)
    assert hover.thrust_to_weight == pytest.approx(4 * THRUST * TOP_SPEED**2 / WEIGHT)
    assert np.abs(rbsim.simulate(spec.compile(), 5, controls=[HOVER] * 4).position("craft")).max() < 1e-5


def test_speeding_up_the_anticlockwise_rotors_turns_the_craft_clockwise():
    speeds = HOVER + 10 * SPINS
    run = rbsim.simulate(reference_quadcopter().compile(), 1, controls=speeds)
    assert heading_of(run)[-1] == pytest.approx(-0.5 * TORQUE * (SPINS @ speeds**2) / MOMENTS[2])
    assert heading_of(run)[-1] < 0


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("axis", range(6))
def test_drag_takes_energy_out_for_both_signs_of_every_velocity(axis, sign):
    motion, spec = sign * np.eye(6)[axis], rbsim.Spec(gravity=(0, 0, 0))
    spec.add_body("craft", joint=rbsim.Free(motion[:3], motion[3:]), mass=MASS, inertia=MOMENTS)
    spec.add_drag("craft", linear=0.25, quadratic=(0.1, 0.2, 0.3), angular=1e-3)
    assert (np.diff(rbsim.simulate(spec.compile(), 1).energy) < 0).all()


def test_a_lagging_rotor_follows_within_its_limits_and_its_angle_is_its_speed_summed():
    model = reference_quadcopter(rotor={"lag": 0.1, "min_speed": 100}).compile()
    run = rbsim.simulate(model, 1, controls=[[0] * 4, [5000] * 4])
    since = np.maximum(run.time - 0.5, 0)
    speed = TOP_SPEED - 900 * np.exp(-since / 0.1)
    assert run.rotor_speed("craft rotor 2") == pytest.approx(speed, rel=1e-9)
    assert run.thrust("craft rotor 2") == pytest.approx(THRUST * speed**2, rel=1e-9)
    angle = 100 * run.time + 900 * since - 0.1 * (speed - 100)
    assert run.columns()["rotor:craft rotor 2.angle"] == pytest.approx(-angle, rel=1e-9)


def test_a_rotors_inertia_keeps_the_total_angular_momentum():
    spec, axis = rbsim.Spec(gravity=(0, 0, 0)), np.array([1, 2, 2]) / 3
    spec.add_body(
        "craft", joint=rbsim.Free(angular_velocity=(1, -2, 0.5)), mass=1, inertia=(0.01, 0.02, 0.025)
    )
    target = rbsim.Track([0, 0.5, 1], [100, 600, 300], "hold")
    spec.add_rotor(
        "craft", axis=axis, spin=-1, thrust_coefficient=1e-7, inertia=1e-4, lag=0.1, target=target, name="fan"
    )
    run = rbsim.simulate(spec.compile(), 2)
    orbit = np.cross(run.position("craft"), run.momentum)
    fan = -1e-4 * run.rotor_speed("fan")[:, None] * (run.position("craft", axis) - run.position("craft"))
    assert np.ptp(run.angular_momentum - orbit + fan, axis=0) == pytest.approx(0, abs=1e-11)


def test_a_rotor_drives_a_hinged_arm():
    spec = rbsim.Spec(gravity=(0, 0, 0))
    spec.add_body("arm", joint=rbsim.Revolute(), mass=1, inertia=(0.1, 0.1, 0.2))
    spec.add_rotor("arm", position=(0.5, 0, 0), axis=(0, 1, 0), thrust_coefficient=1e-4, target=100)
    assert rbsim.simulate(spec.compile(), 1).v[-1, 0] == pytest.approx(0.5 / 0.2)


def test_a_helicopter_rotor_obeys_blade_element_and_momentum_theory():
    spec = rbsim.Spec()
    spec.add_body("stand", joint=rbsim.Fixed())
    spec.add_body("mast", "stand", joint=rbsim.Prismatic(limits=(0, 0)), mass=1)
    spec.add_helicopter_rotor(
        "mast", radius=4, speed=50, solidity=0.06, collective=0.14, cyclic=(0.1, 0), name="main"
    )
    run, unit = rbsim.simulate(spec.compile(), 0.1), 1.225 * np.pi * 16 * 200**2
    thrust = run.thrust("main")[-1]
    inflow = np.sqrt(thrust / unit / 2)
    assert thrust / unit == pytest.approx(0.06 * 5.7 / 2 * (0.14 / 3 - inflow / 2))
    assert run.joint_torque("mast")[-1, 2] == pytest.approx(4 * (thrust * inflow + unit * 0.06 * 0.01 / 8))
    assert run.joint_force("mast")[-1, 0] == pytest.approx(-thrust * np.sin(np.arctan(0.1)))


def mixed(spec, demand):
    """The thrust and torques that the rotors' speeds really make, about the centre of mass."""
    spec.add_mixer("craft")
    run = rbsim.simulate(spec.compile(), 0, controls=[0] * len(spec.rotors) + list(demand))
    force = torque = np.zeros(3)
    for rotor in spec.rotors:
        speed, axis = run.rotor_speed(rotor.name)[0], np.array(rotor.axis)
        assert 0 <= speed <= rotor.max_speed
        push = rotor.thrust_coefficient * speed**2 * axis
        arm = np.subtract(rotor.position, spec.bodies["craft"].center_of_mass or 0)
        force, torque = (
            force + push,
            torque + np.cross(arm, push) - rotor.spin * rotor.torque_coefficient * speed**2 * axis,
        )
    assert run.efforts[0, -3:] == pytest.approx(torque, abs=1e-9)
    return np.r_[np.linalg.norm(force), torque]


@pytest.mark.parametrize("rotors", [4, 6, 8])
def test_the_mixer_gives_what_is_asked_on_any_layout(rotors):
    demand = (11, 0.1, -0.15, 0.03)
    assert mixed(lopsided_craft(rotors, 1, rotors), demand) == pytest.approx(demand, rel=1e-4)


def test_the_mixer_gives_up_yaw_before_thrust_and_thrust_before_tilt():
    thrust, roll, pitch, yaw = mixed(reference_quadcopter(), (WEIGHT, 0.3, -0.1, 10))
    assert (roll, pitch) == pytest.approx((0.3, -0.1), abs=1e-4)
    assert thrust == pytest.approx(WEIGHT, rel=0.01)
    assert yaw == pytest.approx(TORQUE / THRUST * (WEIGHT - 2 * 0.1 / ARM), rel=0.02)
    thrust, roll, *_ = mixed(reference_quadcopter(), (100, 0.3, 0, 0))
    assert roll == pytest.approx(0.3, rel=0.02)
    assert thrust == pytest.approx(4 * THRUST * TOP_SPEED**2 - 0.3 / ARM, rel=0.01)


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"mass": 1.3}, "too heavy to hover: it weighs 12.75 N, .* at most 11.92 N"),
        ({"spins": [1, 1, 1, 1]}, "cannot control its yaw"),
        ({"rotor": {"torque_coefficient": 0}}, "cannot control its yaw"),
        ({"places": [(x, 0, 0) for x in (-0.2, -0.1, 0.2, 0.1)]}, "cannot control its roll"),
        ({"center_of_mass": (0.3, 0, 0)}, "cannot balance"),
        ({"places": PLACES[:3], "spins": SPINS[:3]}, "has 3 rotor control"),
        ({"rotor": {"min_speed": 700}}, "cannot stop climbing"),
        ({"joint": rbsim.Fixed()}, "must be free"),
    ],
)
def test_a_craft_that_cannot_fly_is_told_so_at_compile(changes, problem):
    spec = reference_quadcopter(**changes)
    spec.add_flight_controller("craft")
    with pytest.raises(rbsim.ModelError, match=f"'craft' .*{problem}"):
        spec.compile()


def test_thrust_to_weight_counts_only_balanced_thrust():
    lopsided = rbsim.hover(reference_quadcopter(center_of_mass=(0.05, 0, 0), mass=2), "craft")
    assert lopsided.thrust_to_weight == pytest.approx(
        THRUST * TOP_SPEED**2 / (0.25 + 0.025 / ARM) / (2 * 9.81)
    )


@pytest.mark.parametrize(
    ("add", "problem"),
    [
        (lambda spec: spec.add_rotor("craft", thrust_coefficient=1, spin=0), "spin must be"),
        (lambda spec: spec.add_rotor("craft", thrust_coefficient=-1), "above zero"),
        (lambda spec: spec.add_rotor("craft", thrust_coefficient=1, name="craft rotor 1"), "has that name"),
        (lambda spec: spec.add_flight_controller("craft", waypoints=[(1, 0, 0, 0, 0)] * 2), "must rise"),
        (lambda spec: spec.add_flight_controller("craft", waypoints=[(1, 2, 3)]), "rows of"),
        (lambda spec: spec.add_flight_controller("craft", target=(0, 0, 1), height=1), "one of"),
        (lambda spec: (spec.add_mixer("craft"), spec.add_flight_controller("craft")), "not both"),
    ],
)
def test_bad_parts_are_refused_by_name(add, problem):
    with pytest.raises(rbsim.ModelError, match=f"on 'craft'.*{problem}"):
        add(reference_quadcopter())
