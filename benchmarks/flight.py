"""Closed-loop flight beside RotorPy: its Hummingbird on a circle of 1 m at 0.2 Hz, each with its own controller."""

from __future__ import annotations

import math

import numpy as np
from rotorpy.controllers.quadrotor_control import SE3Control
from rotorpy.trajectories.circular_traj import ThreeDCircularTraj
from rotorpy.vehicles.hummingbird_params import quad_params as CRAFT
from rotorpy.vehicles.multirotor import Multirotor
from timing import best_times, report

import rbsim

DURATION, RATE, TURN_RATE = 30.0, 100, 0.2 * math.tau
TIMES = np.arange(round(DURATION * RATE) + 1) / RATE
HOVER = math.sqrt(CRAFT["mass"] * 9.81 / 4 / CRAFT["k_eta"])


def _circle(times: np.ndarray) -> np.ndarray:
    return np.c_[np.cos(TURN_RATE * times), np.sin(TURN_RATE * times), 0 * times]


def _model() -> rbsim.Model:
    spec = rbsim.Spec()
    inertia, start = [CRAFT[name] for name in ("Ixx", "Iyy", "Izz")], rbsim.Free(velocity=(0, TURN_RATE, 0))
    spec.add_body("craft", position=(1, 0, 0), joint=start, mass=CRAFT["mass"], inertia=inertia)
    for place, direction in zip(CRAFT["rotor_pos"].values(), CRAFT["rotor_directions"], strict=True):
        spec.add_rotor(
            "craft",
            position=place,
            spin=-int(direction),
            thrust_coefficient=CRAFT["k_eta"],
            torque_coefficient=CRAFT["k_m"],
            max_speed=CRAFT["rotor_speed_max"],
            lag=CRAFT["tau_m"],
        )
    rotor_drag = 4 * HOVER * np.array([CRAFT["k_d"], CRAFT["k_d"], CRAFT["k_z"]])
    spec.add_drag("craft", linear=rotor_drag, quadratic=[CRAFT[f"c_D{axis}"] for axis in "xyz"])
    keys = np.arange(0, DURATION + 1, 0.25)
    spec.add_flight_controller("craft", waypoints=np.c_[keys, _circle(keys), 0 * keys])
    return spec.compile()


def _in_rotorpy() -> np.ndarray:
    """Its bare loop, without its sensors and estimator."""
    still = np.zeros(3)
    state = {"x": np.array([1.0, 0, 0]), "v": np.array([0, TURN_RATE, 0]), "q": np.array([0, 0, 0, 1.0])}
    state |= {"w": still, "wind": still, "rotor_speeds": np.full(4, HOVER)}
    vehicle, controller = Multirotor(CRAFT, state), SE3Control(CRAFT)
    path, places = ThreeDCircularTraj(radius=np.array([1, 1, 0])), [state["x"]]
    for time in TIMES[:-1]:
        state = vehicle.step(state, controller.update(time, state, path.update(time)), 1 / RATE)
        places.append(state["x"])
    return np.array(places)


def flight() -> None:
    """rbsim's time is that of the whole call to simulate. The error is that after the first lap."""
    model, flown = _model(), {}

    def ours() -> None:
        flown["rbsim"] = rbsim.simulate(model, DURATION, fps=RATE).position("craft")

    def theirs() -> None:
        flown["RotorPy"] = _in_rotorpy()

    our_time, their_time = best_times(ours, theirs, rounds=4)
    report("Flight, per simulated second", our_time / DURATION, "RotorPy", their_time / DURATION, 200)
    for name, places in flown.items():
        misses = np.linalg.norm(places - _circle(TIMES), axis=1)[TIMES > 5]
        print(f"  {name} keeps within {1000 * np.sqrt(np.mean(misses**2)):.3g} mm RMS of the circle")
