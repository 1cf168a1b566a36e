"""Craft under the flight controller."""

from dataclasses import replace

import numpy as np
import pytest
from aircraft import (
    DRAG,
    HOVER,
    MASS,
    ROTOR_INERTIA,
    THRUST,
    TOP_SPEED,
    heading_of,
    lopsided_craft,
    misses,
    reference_quadcopter,
    tilt_of,
)
from scenes import turn_between

import rbsim
from rbsim.presets.flying import add_multicopter

COURSE = rbsim.presets.quadcopter().flight_controllers[0].waypoints
ROTORS = [{}, {"inertia": ROTOR_INERTIA}, {"inertia": ROTOR_INERTIA, "lag": 0.05}]


def fly(spec, duration, **course):
    spec.add_flight_controller("craft", **course)
    return rbsim.simulate(spec.compile(), duration)


def turned(axis, angle):
    return np.r_[np.cos(angle / 2), np.sin(angle / 2) * np.array(axis)]


def distance(run, place):
    return np.linalg.norm(run.position("craft") - place, axis=1)


def test_it_holds_still_at_the_published_hover_speed():
    run = fly(reference_quadcopter(position=(1, 2, 3)), 3)
    assert distance(run, (1, 2, 3)).max() < 1e-9
    assert run.controls == pytest.approx(HOVER, abs=5e-5)


@pytest.mark.parametrize("rotor", ROTORS)
def test_a_step_of_a_metre_settles_to_a_centimetre_in_3_seconds_at_every_heading(rotor):
    gaps = []
    for heading in (0, 0.7, np.pi / 2, np.pi, -2.5):
        spec = reference_quadcopter(rotor=rotor, orientation=turned((0, 0, 1), heading))
        run = fly(spec, 5, waypoints=[(0, 1, 0, 0, heading)])
        gaps.append(distance(run, (1, 0, 0)))
        assert gaps[-1][run.time >= 3].max() < 0.01
        assert run.position("craft")[:, 0].max() < 1.01
    assert np.ptp(gaps, axis=0).max() < 0.005


@pytest.mark.parametrize("rotor", ROTORS)
@pytest.mark.parametrize("kind", ["waypoints", "track"])
def test_it_keeps_within_5_mm_of_a_circle(rotor, kind):
    def circle(times):
        return np.c_[np.cos(0.4 * np.pi * times), np.sin(0.4 * np.pi * times), 0 * times]

    keys = np.linspace(0, 10, 81)
    course = (
        {"waypoints": np.c_[keys, circle(keys), 0 * keys]}
        if kind == "waypoints"
        else {"target": rbsim.Track(keys, circle(keys))}
    )
    spec = reference_quadcopter(
        rotor=rotor, position=(1, 0, 0), joint=rbsim.Free(velocity=(0, 0.4 * np.pi, 0))
    )
    run = fly(spec, 10, **course)
    assert np.sqrt(np.mean(distance(run, circle(run.time))[run.time > 2] ** 2)) < 0.005


@pytest.mark.parametrize("rotor", ROTORS)
@pytest.mark.parametrize(
    "start",
    [
        {"orientation": (0, 1, 0, 0)},
        {"orientation": turned((0.6, 0.8, 0), 3.1)},
        {"joint": rbsim.Free((3, -2, 1), (15, -20, 10))},
    ],
)
def test_it_rights_itself_within_its_rotor_limits(rotor, start):
    spec = reference_quadcopter(rotor=rotor, **start)
    run = fly(spec, 7, waypoints=[(0, 0, 0, 0, 0)])
    assert distance(run, 0)[-1] < 1e-3
    assert turn_between(run.orientation("craft")[-1], np.array([1, 0, 0, 0])) < 1e-3
    speeds = np.array([run.rotor_speed(name) for name in run.rotor_names])
    assert speeds.min() >= 0 and speeds.max() <= TOP_SPEED
    assert run.position("craft")[:, 2].min() > -2.5


@pytest.mark.parametrize("rotors", [4, 6, 8])
@pytest.mark.parametrize("mass", [0.03, 0.3, 3, 30])
def test_lopsided_craft_of_any_size_fly_the_course_untuned(mass, rotors):
    run = fly(
        lopsided_craft(round(100 * mass) + rotors, mass, rotors, position=COURSE[0][1:4]),
        14,
        waypoints=COURSE,
    )
    assert misses(run, COURSE).max() < 0.03 * max(1, mass**0.25)
    assert distance(run, COURSE[-1][1:4])[-1] < 0.002
    assert abs(heading_of(run)[-1]) < 0.01


def test_it_flies_from_where_it_is_to_a_first_waypoint_and_stands_still_in_a_pause():
    course = [(2, 1, 0, 1, 3), (4, 1, 0, 1, 3), (6, 0, 1, 1, -3), (8, -1, 0, 1, -3)]
    run = fly(reference_quadcopter(), 9, waypoints=course)
    assert misses(run, course).max() < 0.01
    assert distance(run, (1, 0, 1))[(run.time > 2) & (run.time < 4)].max() < 0.01
    assert np.abs(run.position("craft")[run.time > 2, 2] - 1).max() < 0.003
    assert np.abs(heading_of(run)[run.time > 2]).min() > 2.9


@pytest.mark.parametrize(
    "course",
    [
        [(1.5, 1, 0, 0), (30, 2, 0, 0)],
        [(2, 2, 0, 0), (4, 2, 2, 1), (40, 0, 2, 0), (42, 0, 0, 0)],
        [(20, 1, 0, 0), (21, 2, 0, 0), (22, 3, 1, 0), (60, 3, 3, 0)],
    ],
)
def test_very_uneven_times_do_not_send_it_on_a_detour(course):
    run = fly(reference_quadcopter(), course[-1][0] + 1, waypoints=course)
    places = np.array([(0, 0, 0, 0), *course])[:, 1:]
    assert misses(run, course).max() < 0.05
    assert (
        np.abs(run.position("craft") - run.position("craft").clip(places.min(0), places.max(0))).max() < 0.5
    )


def test_its_origin_reaches_the_target_wherever_its_centre_of_mass_lies():
    center = np.array([0.5, -0.3, 1.0])
    spec = reference_quadcopter(
        center_of_mass=center,
        places=[center + place for place in ((0.2, 0, 0), (0, 0.2, 0), (-0.2, 0, 0), (0, -0.2, 0))],
    )
    assert distance(fly(spec, 6, target=(1, 1, 1), heading=2), 1)[-1] < 1e-3


def test_it_holds_an_attitude_and_a_height_and_drifts_at_its_terminal_speed():
    attitude = turned((0, 1, 0), 0.3)
    run = fly(reference_quadcopter(), 25, attitude=attitude, height=1)
    assert turn_between(run.orientation("craft")[-1], attitude) < 1e-6
    assert run.position("craft")[-1, 2] == pytest.approx(1, abs=1e-6)
    assert run.velocity("craft")[-1, 0] == pytest.approx(MASS * 9.81 * np.tan(0.3) / DRAG, rel=1e-4)


def test_it_leans_into_a_wind_and_comes_back_from_a_nudge():
    spec = reference_quadcopter()
    spec.set_wind((3, 0, 0))
    spec.add_force("craft", (0, 5, 0), (0.1, 0, 0.05), start=4, end=4.1)
    run = fly(spec, 10)
    assert distance(run, 0)[run.time > 4].max() > 0.05
    assert distance(run, 0)[-1] < 1e-3
    assert tilt_of(run)[-1] == pytest.approx(np.arctan(3 * DRAG / (MASS * 9.81)), abs=1e-3)


def test_it_carries_a_gimbal_that_swings_a_camera():
    spec = reference_quadcopter()
    spec.add_body(
        "camera",
        "craft",
        position=(0.05, 0, -0.05),
        joint=rbsim.Revolute(axis=(0, 1, 0)),
        shapes=[rbsim.Box((0.08, 0.05, 0.05), position=(0.04, 0, 0))],
        mass=0.15,
    )
    spec.add_motor("camera", mode="position", target=rbsim.Track([1, 2], [0, 1.5], "monotone"))
    run = fly(spec, 6)
    assert distance(run, 0).max() < 0.02
    assert run.efforts[-1, :4].sum() == pytest.approx((MASS + 0.15) * 9.81, rel=1e-5)


@pytest.mark.parametrize("changes", [{}, {"load": 1.5, "length": 3}, {"load": 1.5, "length": 0.2}])
def test_a_slung_load_swings_and_comes_to_rest_under_the_craft(changes):
    spec = rbsim.presets.slung_load(**changes)
    run = rbsim.Simulation(spec.compile(), 60)
    run.advance(np.inf)
    run = run.trajectory()
    assert tilt_of(run, "Load").max() > 0.1
    assert tilt_of(run, "Load")[-240:].max() < 0.01
    assert sum(run.thrust(name)[-1] for name in run.rotor_names) == pytest.approx(
        9.81 * (1 + spec.bodies["Load"].mass), rel=1e-4
    )


def test_a_path_that_is_too_fast_gives_the_time_and_the_miss():
    with pytest.warns(rbsim.ModelWarning, match="'craft' cannot follow") as caught:
        run = fly(reference_quadcopter(), 12, waypoints=[(1, 20, 0, 0, 0)])
    warning = caught[0].message
    at = np.searchsorted(run.time, warning.time)
    assert 0.7 < warning.time <= 1
    assert float(str(warning).split(" m off")[0].split()[-1]) == pytest.approx(
        distance(run, (20, 0, 0))[at], rel=0.05
    )
    assert distance(run, (20, 0, 0))[-1] < 0.01
    assert tilt_of(run).max() < 1.15


def test_a_load_on_a_line_that_it_cannot_lift_gives_a_warning():
    spec = reference_quadcopter()
    spec.add_body(
        "anvil", position=(0, 0, -1), shapes=[rbsim.Sphere(0.1)], mass=4 * THRUST * TOP_SPEED**2 / 9.81
    )
    spec.add_loop("craft", "anvil", joint=rbsim.Distance())
    with pytest.warns(rbsim.ModelWarning, match="cannot follow"):
        fly(spec, 3)


def helicopter(**course):
    preset, spec = rbsim.presets.helicopter(), rbsim.Spec()
    spec.add_body(**vars(replace(preset.bodies["Helicopter"], name="craft", position=(0, 0, 0))))
    for rotor in preset.helicopter_rotors:
        fields = {**vars(rotor), "body": "craft"}
        spec.add_helicopter_rotor(collective=fields.pop("target"), **fields)
    return spec


def test_the_helicopter_hovers_with_its_tail_rotor_against_the_main_rotors_torque():
    spec = helicopter()
    run = fly(spec, 12)
    assert distance(run, 0).max() < 0.1
    assert distance(run, 0)[-1] < 1e-4
    assert np.abs(heading_of(run)).max() < 0.02
    thrust, unit = run.thrust("Main rotor")[-1], 1.225 * np.pi * 0.78**4 * 165**2
    lever = 0.95 + rbsim.mass_properties(spec.bodies["craft"]).center_of_mass[0]
    torque = 0.78 * (thrust * np.sqrt(thrust / unit / 2) + unit * 0.05 * 0.01 / 8)
    assert run.thrust("Tail rotor")[-1] * lever == pytest.approx(torque, rel=0.02)


def test_the_helicopter_spins_the_other_way_without_its_tail_rotor():
    spec = helicopter()
    *main, _ = rbsim.hover(spec, "craft").controls.values()
    assert rbsim.simulate(spec.compile(), 0.3, controls=[*main, 0]).angular_velocity("craft")[-1, 2] < -0.5


@pytest.mark.parametrize("name", ["quadcopter", "helicopter"])
def test_presets_pass_their_waypoints_on_time(name):
    spec = rbsim.presets.ALL[name]()
    run = rbsim.simulate(spec.compile(), fps=1000)
    assert misses(run, spec.flight_controllers[0].waypoints, spec.name).max() < 0.05


@pytest.mark.parametrize("roughness", ["shake", "corner"])
def test_it_follows_a_rough_target_closely(roughness):
    times = np.arange(145) / 24
    places = np.c_[np.sin(times) ** 2, 0 * times, 1 + 0 * times]
    target = rbsim.Track(times, places + np.random.default_rng(0).normal(size=places.shape) * 1e-3)
    if roughness == "corner":
        target = rbsim.Track([0, 1, 3, 5], [(0, 0, 1), (0, 0, 1), (2, 0, 1), (2, 2, 1)], "linear")
    spec = rbsim.Spec()
    spec.add_flight_controller(add_multicopter(spec, "craft", 4, 0.5, (0, 0, 1), (0, 0, 1)), target=target)
    run = rbsim.simulate(spec.compile(), 5.5)
    misses = np.linalg.norm(run.position("craft") - target.at(run.time), axis=1)
    assert misses.max() < {"shake": 0.03, "corner": 0.08}[roughness]
