"""The flight controller at speed, in wind, with a load, and after a failure."""

import numpy as np
import pytest
from aircraft import (
    HELICOPTERS,
    fast_course,
    heading_of,
    helicopter_of,
    lopsided_craft,
    misses,
    reference_quadcopter,
    sideslip_of,
    tilt_of,
)

import rbsim
from rbsim.run.parameters import Scenario
from rbsim.run.simulation import checked_settings

COURSE, WIND = fast_course(), (-4, 6, 0)
SQUARE = rbsim.presets.quadcopter().flight_controllers[0].waypoints


def fly(spec, duration, fps=20, **course):
    spec.add_flight_controller("craft", **course)
    return rbsim.simulate(spec.compile(), duration, fps=fps)


@pytest.mark.parametrize("kind", HELICOPTERS)
@pytest.mark.parametrize(("build", "columns"), [({}, 4), ({}, 5), ({"fins": False, "main": {"lag": 0}}, 4)])
def test_helicopters_of_1_kg_to_8_t_fly_one_course_to_45_metres_a_second_in_gusts(kind, build, columns):
    spec = helicopter_of(kind, **build)
    spec.set_wind(WIND, gusts=1.5)
    run = fly(spec, 125, waypoints=COURSE[:, :columns])
    assert misses(run, COURSE).max() < 0.5 * HELICOPTERS[kind][1]
    assert np.linalg.norm(run.velocity("craft"), axis=1).max() == pytest.approx(45, abs=0.7)


@pytest.mark.parametrize("kind", HELICOPTERS)
@pytest.mark.parametrize("course", [{"waypoints": COURSE[:, :4]}, {"waypoints": COURSE, "coordinated": True}])
def test_a_turn_is_coordinated_in_a_crosswind(kind, course):
    spec = helicopter_of(kind)
    spec.set_wind(WIND)
    run = fly(spec, 70, **course)
    assert np.degrees(np.abs(sideslip_of(run, WIND)[run.time > 20]).max()) < (6 if kind == "model" else 3)
    # The ball is in the middle: it banks as far as the turn needs, but for the push of its tail rotor.
    side = run.position("craft", (0, 1, 0)) - run.position("craft")
    felt = np.gradient(run.velocity("craft"), run.time, axis=0) + np.array([0, 0, 9.81])
    in_turn = (run.time > 48) & (run.time < 62)
    assert np.abs((side * felt).sum(axis=1)[in_turn]).max() < 0.12 * 9.81
    assert -side[in_turn, 2].mean() == pytest.approx(0.5, abs=0.1)


def test_a_helicopter_that_is_told_to_fly_backwards_at_speed_turns_round_instead():
    run = fly(helicopter_of("light"), 125, waypoints=np.c_[COURSE[:, :4], 0 * COURSE[:, 0]])
    assert misses(run, COURSE).max() < 2
    assert np.cos(heading_of(run)[run.time.searchsorted(80)]) < -0.9
    assert abs(heading_of(run)[-1]) < 0.05


def test_the_power_of_level_flight_falls_to_a_minimum_and_rises_again():
    (mass, radius, speed, solidity, *_, hull), found, expected = HELICOPTERS["light"], [], []
    air, tip, weight = 1.225 * np.pi * radius**2, radius * speed, mass * 9.81
    for pace in (0, 10, 20, 25, 35, 45):
        spec = helicopter_of("light", fins=False, joint=rbsim.Free(velocity=(pace, 0, 0)))
        run = fly(spec, 40, target=rbsim.Track([0, 50], [(0, 0, 0), (50 * pace, 0, 0)], "linear"))
        found.append(run.shaft_power("main")[-1])
        induced = np.sqrt(np.hypot(pace**2 / 2, weight / (2 * air)) - pace**2 / 2)
        profile = air * tip**3 * solidity * 0.01 / 8 * (1 + 3 * (pace / tip) ** 2)
        expected.append(weight * induced + profile + 0.6125 * hull * pace**3)
    assert found == pytest.approx(expected, rel=0.03)
    assert np.argmin(found) == 2
    assert min(found) < 0.65 * min(found[0], found[-1])


@pytest.mark.parametrize("kind", HELICOPTERS)
def test_a_helicopter_whose_engine_fails_in_cruise_glides_flares_and_lands(kind):
    _, radius, speed, *_ = HELICOPTERS[kind]
    height = 20 + 60 * radius
    spec = helicopter_of(
        kind, main={"fails_at": 3}, position=(0, 0, height), joint=rbsim.Free(velocity=(30, 0, 0))
    )
    spec.add_body("ground", joint=rbsim.Fixed(), shapes=[rbsim.Plane()])
    run = fly(spec, 90, 100, target=rbsim.Track([0, 100], [(0, 0, height), (3000, 0, height)], "linear"))
    down = np.argmax(run.position("craft")[:, 2] < 0.21 * radius)
    assert run.rotor_speed("main")[np.argmax(run.position("craft")[:, 2] < height / 2)] == pytest.approx(
        speed, rel=0.1
    )
    assert (np.abs(run.velocity("craft")[down]) < (10, 0.5, 2.5)).all()
    assert tilt_of(run)[-1] < 1e-3
    assert np.abs(run.velocity("craft")[-1]).max() < 1e-3


@pytest.mark.parametrize("rotors", [4, 6, 8])
@pytest.mark.parametrize("mass", [0.03, 3, 30])
@pytest.mark.parametrize("has_lag", [False, True])
def test_multicopters_that_feel_the_air_fly_the_course_in_wind_near_the_ground(mass, rotors, has_lag):
    spec = lopsided_craft(round(100 * mass) + rotors, mass, rotors, position=SQUARE[0][1:4])
    for rotor in spec.rotors:
        spec.replace_part(rotor, radius=0.11 * mass**0.4, lag=rotor.lag * has_lag)
    spec.add_body("ground", joint=rbsim.Fixed(), shapes=[rbsim.Plane()])
    spec.set_wind((3, -2, 0.5))
    run = fly(spec, 16, 100, waypoints=SQUARE)
    assert misses(run, SQUARE).max() < 0.05 * max(1, mass**0.4)
    assert np.linalg.norm(run.position("craft")[-1] - SQUARE[-1][1:4]) < 0.002


@pytest.mark.parametrize(
    ("kind", "length", "share", "is_tied"),
    [("light", 10, 0.3, False), ("heavy", 30, 0.1, True), ("model", 1, 0.05, False), (None, 2, 0.02, True)],
)
def test_it_damps_a_slung_load_that_nothing_else_does(kind, length, share, is_tied):
    spec = helicopter_of(kind) if kind else reference_quadcopter(rotor={"lag": 0.05})
    mass, place = share * spec.bodies["craft"].mass, length * np.array([0.18, 0.24, -0.95])
    matter = {"mass": mass, "inertia": [mass * length**2 / 100] * 3}
    if is_tied:
        spec.add_body("load", position=place, **matter)
        spec.add_loop("craft", "load", joint=rbsim.Distance())
    else:
        spec.add_body("load", "craft", joint=rbsim.Spherical(), center_of_mass=place, **matter)
    period = 2 * np.pi * np.sqrt(length / 9.81)
    run = fly(spec, 6 * period, 20 / period)
    swing = np.linalg.norm(
        run.velocity("load", spec.bodies["load"].center_of_mass) - run.velocity("craft"), axis=1
    )
    assert swing[-20:].max() < 0.02 * swing.max()


def ring(rotors, spins=None, failures=None, absent=(), lift=3.0, rotor=None, **body):
    spec = rbsim.Spec()
    spec.add_body("craft", mass=1.2, inertia=(0.012, 0.013, 0.023), **body)
    for index in sorted(set(range(rotors)).difference(absent)):
        angle, thrust = np.pi * (2 * index + 1) / rotors, lift * 1.2 * 9.81 / rotors / 1e6
        spec.add_rotor(
            "craft",
            position=(0.25 * np.cos(angle), 0.25 * np.sin(angle), 0.02),
            spin=spins[index] if spins else (-1) ** index,
            thrust_coefficient=thrust,
            torque_coefficient=0.025 * thrust,
            max_speed=1000,
            fails_at=(failures or {}).get(index),
            name=f"rotor {index}",
            **rotor or {},
        )
    return spec


@pytest.mark.parametrize("rotor", [{}, {"lag": 0.03, "radius": 0.1, "inertia": 2e-5}])
@pytest.mark.parametrize(
    ("layout", "keeps_heading"),
    [
        ({"rotors": 8, "failures": {0: 2}}, True),
        ({"rotors": 8, "failures": {0: 2, 3: 4}}, True),
        ({"rotors": 6, "failures": {0: 2}, "spins": [1, 1, -1, -1, 1, -1], "lift": 4}, True),
        ({"rotors": 6, "failures": {1: 2}}, False),
        ({"rotors": 6, "failures": {0: 0, 3: 3}}, False),
        ({"rotors": 6, "absent": [0]}, False),
    ],
)
def test_it_flies_on_where_the_other_rotors_suffice(layout, keeps_heading, rotor):
    course = np.array(SQUARE)[:, :4]
    run = fly(ring(**layout, rotor=rotor, position=course[0, 1:]), 16, 100, waypoints=course)
    assert misses(run, course).max() < 0.1
    assert np.linalg.norm(run.position("craft")[-1] - course[-1, 1:]) < 0.005
    assert abs(run.angular_velocity("craft")[-1, 2]) < (1e-3 if keeps_heading else 0.3)
    assert abs(heading_of(run)[-1]) < 2e-3 or not keeps_heading
    for index in layout.get("failures", ()):
        assert run.thrust(f"rotor {index}")[-1] == pytest.approx(0, abs=1e-9)


def test_a_hexacopter_less_one_hovers_on_the_four_that_oppose_each_other():
    speeds = list(rbsim.hover(ring(6, absent=[0]), "craft").controls.values())
    assert speeds == pytest.approx(np.array([1, 1, 0, 1, 1]) * 1000 * np.sqrt(6 / 4 / 3))


@pytest.mark.parametrize(
    ("layout", "reason"),
    [
        ({"rotors": 4, "failures": {1: 1}}, "centre of mass is not between its rotors"),
        ({"rotors": 8, "failures": {1: 1}, "lift": 1.2}, "is too heavy to hover"),
        ({"rotors": 8, "failures": dict.fromkeys((1, 3, 5, 7), 1)}, "would spin"),
    ],
)
def test_a_failure_that_it_cannot_survive_is_named_with_the_reason_and_the_crash_is_run(layout, reason):
    with pytest.warns(rbsim.ModelWarning, match=f"From 1 s, when 'rotor 1' fails, craft 'craft' .*{reason}"):
        run = fly(ring(**layout), 3)
    assert np.abs(run.position("craft")[run.time <= 1]).max() < 1e-9
    assert np.abs(run.v[-1]).max() > 0.5


@pytest.mark.parametrize(
    ("layout", "reason"),
    [
        ({"rotors": 8, "absent": [0, 1, 2, 3]}, "centre of mass is not between its rotors"),
        ({"rotors": 8, "spins": [1] * 7 + [-1]}, "would spin"),
        ({"rotors": 6, "absent": [0], "lift": 1.4}, "is too heavy to hover"),
    ],
)
def test_a_craft_that_cannot_fly_is_told_the_true_reason(layout, reason):
    with pytest.raises(rbsim.ModelError, match=reason):
        fly(ring(**layout), 1)


def test_a_path_that_is_too_fast_names_the_control_that_ran_out():
    spec = helicopter_of("light", main={"collective_limits": (0, 0.17)})
    with pytest.warns(rbsim.ModelWarning, match=r"after 'main\.collective' reached its limit"):
        run = fly(spec, 125, waypoints=COURSE)
    assert tilt_of(run).max() < 1.1


@pytest.mark.parametrize("kind", [*HELICOPTERS, None])
def test_on_the_way_to_a_far_target_it_keeps_its_height(kind):
    spec = helicopter_of(kind) if kind else reference_quadcopter(rotor={"radius": 0.1, "lag": 0.03})
    run = fly(spec, 260, target=(2000, -1000, 0))
    assert np.abs(run.position("craft")[:, 2]).max() < 3
    assert run.position("craft")[-1] == pytest.approx((2000, -1000, 0), abs=0.01)


@pytest.mark.parametrize("lag", [0, 0.03])
def test_a_multicopter_dives_on_windmilling_propellers_without_spinning(lag):
    spec = reference_quadcopter(drag=0, rotor={"radius": 0.1, "lag": lag})
    run = fly(spec, 40, target=(5, 3, -200), heading=0.3)
    assert run.velocity("craft")[:, 2].min() < -20
    assert np.abs(run.angular_velocity("craft")[run.time > 1, 2]).max() < 3
    assert run.position("craft")[-1] == pytest.approx((5, 3, -200), abs=1e-3)


def test_a_racing_multicopter_flies_the_fast_course():
    rotor = {"radius": 0.065, "thrust_coefficient": 1.5e-6, "torque_coefficient": 2e-8, "max_speed": 4500}
    spec = reference_quadcopter(drag=0, mass=0.6, rotor=rotor | {"lag": 0.02, "drag_coefficient": 3e-6})
    spec.add_drag("craft", quadratic=0.002)
    assert misses(fly(spec, 125, waypoints=COURSE, max_tilt=1.3), COURSE).max() < 0.1


@pytest.mark.parametrize("hubs", [[(0, 0, 2.5), (0, 0, 3.3)], [(5, 0, 2.5), (-5, 0, 3.3)]])
def test_coaxial_and_tandem_helicopters_fly_the_fast_course(hubs):
    spec = rbsim.Spec()
    spec.add_body("craft", mass=6000, shapes=[rbsim.Box((10, 2.5, 2.5))])
    for hub, spin in zip(hubs, (1, -1), strict=True):
        spec.add_helicopter_rotor(
            "craft", position=hub, spin=spin, radius=7, speed=30, solidity=0.06, lag=0.08
        )
    spec.add_hull("craft", drag_coefficient=0.3)
    assert misses(fly(spec, 125, waypoints=COURSE[:, :4]), COURSE).max() < 3.5


def test_a_helicopter_that_loses_its_tail_rotor_spins_and_is_told_so():
    spec = helicopter_of("light", fins=False)
    spec.replace_part(spec.helicopter_rotors[1], fails_at=2)
    with pytest.warns(rbsim.ModelWarning, match="when 'tail' fails, craft 'craft' would spin"):
        run = fly(spec, 20)
    assert run.angular_velocity("craft")[-1, 2] < -1
    assert np.abs(run.position("craft")).max() < 2


def windy_flight(kind):
    if kind == "helicopter":
        spec = helicopter_of(
            "light", main={"fails_at": 1.5, "inertia": 100}, position=(0, 0, 5), collides=False
        )
        spec.replace_part(spec.fins[0], area=0.4)
        names = [("main", name) for name in ("radius", "solidity", "rotor_speed", "blade_inertia")]
    else:
        rotor = {"radius": 0.1, "drag_coefficient": 5e-5, "lag": 0.03 * (kind == "lagging")}
        spec = reference_quadcopter(rotor=rotor, position=(0, 0, 0.2))
        spec.add_fin("craft", area=0.01, position=(-0.2, 0, 0), normal=(0, 1, 0))
        names = [("craft rotor 1", "radius"), ("craft rotor 2", "drag_coefficient"), ("craft", "fin_area")]
    spec.add_body("ground", joint=rbsim.Fixed(), shapes=[rbsim.Plane()])
    spec.set_wind((3, 2, 0.5))
    spec.add_flight_controller("craft", heading=0)
    return spec.compile(), [*names, ("craft", "mass")]


@pytest.mark.parametrize("kind", ["helicopter", "lagging", "quick"])
def test_derivatives_in_moving_air_are_those_of_differences(kind):
    model, names = windy_flight(kind)
    found = rbsim.sensitivity(model, 2, parameters=names, fps=1, tolerance=1e-10)
    scenario = Scenario(model, checked_settings(model, 2, 1, tolerance=1e-11), names, False, False)
    for column, value in enumerate(scenario.values):
        ends = []
        for side in (1, -1):
            varied, _ = scenario.at(scenario.values * (1 + side * 1e-4 * np.eye(len(names))[column]))
            ends.append(rbsim.simulate(varied, 2, fps=1, tolerance=1e-11).v[-1])
        slope = np.subtract(*ends) / 2e-4
        assert found.v[-1, :, column] * value == pytest.approx(slope, abs=1e-4 * np.abs(slope).max() + 1e-7)


def test_a_motor_that_is_all_but_instant_flies_as_a_quick_one():
    crafts = [reference_quadcopter(rotor={"lag": lag}, position=SQUARE[0][1:4]) for lag in (1e-2, 1e-5)]
    slow, quick = (fly(craft, 16, waypoints=SQUARE) for craft in crafts)
    assert quick.position("craft") == pytest.approx(slow.position("craft"), abs=1e-4)
