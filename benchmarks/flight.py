"""Closed-loop flight beside RotorPy: its Hummingbird on a circle of 1 m at 0.2 Hz, each with its own controller."""

from __future__ import annotations

import math
from functools import partial

import numpy as np
from rotorpy.controllers.quadrotor_control import SE3Control
from rotorpy.environments import Environment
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


def _model(in_air: bool) -> rbsim.Model:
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
            **{"radius": CRAFT["rotor_radius"], "drag_coefficient": CRAFT["k_d"]} if in_air else {},
        )
    rotor_drag = 4 * HOVER * np.array([CRAFT["k_d"], CRAFT["k_d"], CRAFT["k_z"]])
    spec.add_drag(
        "craft", linear=0 if in_air else rotor_drag, quadratic=[CRAFT[f"c_D{axis}"] for axis in "xyz"]
    )
    keys = np.arange(0, DURATION + 1, 0.25)
    spec.add_flight_controller("craft", waypoints=np.c_[keys, _circle(keys), 0 * keys])
    return spec.compile()


def _rbsim_run(model: rbsim.Model) -> np.ndarray:
    return rbsim.simulate(model, DURATION, fps=RATE).position("craft")


def _rotorpy_parts() -> tuple[Multirotor, SE3Control, ThreeDCircularTraj]:
    still = np.zeros(3)
    state = {"x": np.array([1.0, 0, 0]), "v": np.array([0, TURN_RATE, 0]), "q": np.array([0, 0, 0, 1.0])}
    state |= {"w": still, "wind": still, "rotor_speeds": np.full(4, HOVER)}
    return Multirotor(CRAFT, state), SE3Control(CRAFT), ThreeDCircularTraj(radius=np.array([1, 1, 0]))


def _rotorpy_run() -> np.ndarray:
    """As its users call it. It then also simulates an IMU and motion capture."""
    return Environment(*_rotorpy_parts(), sim_rate=RATE).run(DURATION)["state"]["x"][: len(TIMES)]


def _rotorpy_loop() -> np.ndarray:
    """Just its vehicle and its controller."""
    vehicle, controller, path = _rotorpy_parts()
    state = vehicle.initial_state
    places = [state["x"]]
    for time in TIMES[:-1]:
        state = vehicle.step(state, controller.update(time, state, path.update(time)), 1 / RATE)
        places.append(state["x"])
    return np.array(places)


def flight() -> None:
    """rbsim's time is that of the whole call to simulate. The error is that after the first lap."""
    models, flown = {"no radius": _model(False), "with radius": _model(True)}, {}
    rivals = {
        **{name: partial(_rbsim_run, model) for name, model in models.items()},
        "Environment.run": _rotorpy_run,
        "its bare loop": _rotorpy_loop,
    }

    def fly(name: str) -> None:
        flown[name] = rivals[name]()

    *ours, whole, bare = np.divide(best_times(*(partial(fly, name) for name in rivals), rounds=5), DURATION)
    for name, seconds in zip(models, ours, strict=True):
        report(f"Flight, 1 s, {name}", seconds, "RotorPy's loop", bare, 150)
    report("Flight, 1 s, with radius", ours[1], "Environment.run", whole, 150)
    for name, places in flown.items():
        misses = np.linalg.norm(places - _circle(TIMES), axis=1)[TIMES > 5]
        print(f"  {name} keeps within {1000 * np.sqrt(np.mean(misses**2)):.3g} mm RMS of the circle")
