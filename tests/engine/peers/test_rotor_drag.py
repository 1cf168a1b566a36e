"""Forward flight against RotorPy, on the coefficients of its Hummingbird."""

import numpy as np
import pytest
from rotorpy.controllers.quadrotor_control import SE3Control
from rotorpy.vehicles.hummingbird_params import quad_params as CRAFT
from rotorpy.vehicles.multirotor import Multirotor

import rbsim

HOVER = np.sqrt(CRAFT["mass"] * 9.81 / 4 / CRAFT["k_eta"])


def hummingbird(**motion):
    spec = rbsim.Spec()
    inertia = [CRAFT[name] for name in ("Ixx", "Iyy", "Izz")]
    spec.add_body("craft", joint=rbsim.Free(**motion), mass=CRAFT["mass"], inertia=inertia)
    for place, direction in zip(CRAFT["rotor_pos"].values(), CRAFT["rotor_directions"], strict=True):
        spec.add_rotor(
            "craft",
            position=place,
            spin=-int(direction),
            thrust_coefficient=CRAFT["k_eta"],
            torque_coefficient=CRAFT["k_m"],
            max_speed=CRAFT["rotor_speed_max"],
            lag=CRAFT["tau_m"],
            radius=CRAFT["rotor_radius"],
            drag_coefficient=CRAFT["k_d"],
        )
    spec.add_drag("craft", quadratic=[CRAFT[f"c_D{axis}"] for axis in "xyz"])
    return spec


def forces(velocity, spin, speeds):
    run = rbsim.simulate(
        hummingbird(velocity=velocity, angular_velocity=spin).compile(), 1e-7, controls=speeds
    )
    ours = np.diff(run.momentum, axis=0)[0] / 1e-7 + (0, 0, CRAFT["mass"] * 9.81)
    return ours, Multirotor(CRAFT).compute_body_wrench(np.array(spin), np.array(speeds), np.array(velocity))[
        0
    ]


@pytest.mark.parametrize("seed", range(4))
def test_the_force_along_the_discs_is_rotorpys(seed):
    rng = np.random.default_rng(seed)
    ours, theirs = forces(rng.uniform(-10, 10, 3), rng.uniform(-2, 2, 3), HOVER * rng.uniform(0.8, 1.3, 4))
    assert ours[:2] == pytest.approx(theirs[:2], rel=1e-4)


def test_the_thrust_that_a_slow_climb_takes_follows_from_the_radius_as_rotorpy_has_it():
    ours, theirs = (force[2] - CRAFT["mass"] * 9.81 for force in forces((0, 0, 0.2), (0, 0, 0), [HOVER] * 4))
    assert ours == pytest.approx(theirs, rel=0.05)


@pytest.mark.parametrize("speed", [2, 5, 8])
def test_in_level_flight_it_leans_as_rotorpy_does(speed):
    spec, velocity, still = hummingbird(velocity=(speed, 0, 0)), np.array([speed, 0.0, 0]), np.zeros(3)
    spec.add_flight_controller("craft", target=rbsim.Track([0, 10], [still, 10 * velocity], "linear"))
    ours = rbsim.simulate(spec.compile(), 6).orientation("craft")[-1, 2]

    state = {"x": still, "v": velocity, "q": np.array([0, 0, 0, 1.0]), "w": still, "wind": still}
    vehicle, controller = Multirotor(CRAFT, state | {"rotor_speeds": np.full(4, HOVER)}), SE3Control(CRAFT)
    state, path = vehicle.initial_state, dict.fromkeys(("x_ddot", "x_dddot", "x_ddddot"), still)
    for time in np.arange(600) / 100:
        aim = path | {"x": velocity * time, "x_dot": velocity, "yaw": 0, "yaw_dot": 0, "yaw_ddot": 0}
        state = vehicle.step(state, controller.update(time, state, aim), 0.01)
    assert ours == pytest.approx(state["q"][1], rel=0.05)
