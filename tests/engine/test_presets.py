"""Presets show what they are named for."""

import numpy as np
import pytest
from scenes import crossings, turn_between

import rbsim


@pytest.mark.parametrize("name", rbsim.presets.ALL)
def test_each_preset_runs_for_its_duration_and_is_coloured(name):
    spec = rbsim.presets.ALL[name]()
    run = rbsim.simulate(spec.compile(), fps=24)
    assert run.time[-1] == spec.duration
    assert run.drift.energy < 1e-8
    assert all(shape.color for body in spec.bodies.values() for shape in body.shapes)


@pytest.mark.parametrize("name", rbsim.presets.ALL)
def test_each_parameter_builds_at_both_ends_of_its_range(name):
    preset = rbsim.presets.ALL[name]
    for key, parameter in rbsim.presets.parameters(preset).items():
        assert parameter.minimum <= parameter.default <= parameter.maximum
        for end in (parameter.minimum, parameter.maximum):
            assert preset(**{key: end}).compile().nv > 0


@pytest.mark.parametrize(("tilt", "speed"), [(0, 314), (0.6, 200), (-0.5, -150)])
def test_gyroscope_holds_its_tilt(tilt, speed):
    run = rbsim.simulate(rbsim.presets.gyroscope(tilt=tilt, speed=speed).compile())
    axle = run.position("Wheel") - run.position("Axle")
    assert np.arcsin(axle[:, 2] / 0.1) == pytest.approx(tilt, abs=1e-8)
    assert np.sign(speed) * np.unwrap(np.arctan2(axle[:, 1], axle[:, 0]))[-1] > 5


@pytest.mark.parametrize("changes", [{}, {"stem": 0.4}, {"bar": 0.1}, {"bar": 0.4, "stem": 0.14}])
def test_t_handle_flips_several_times(changes):
    run = rbsim.simulate(rbsim.presets.t_handle(**changes).compile(), 30)
    assert len(crossings(run.time, run.v[:, 3 + run.v[0, 3:].argmax()])) >= 3


def test_one_link_swings_with_the_period_of_a_bar():
    spec = rbsim.presets.pendulum(links=1, angle=1e-3)
    run = rbsim.simulate(spec.compile())
    width = spec.bodies["Link 1"].shapes[0].size[0]
    half_period = np.pi * np.sqrt((1 / 3 + width**2 / 12) / (9.81 / 2))
    assert np.diff(crossings(run.time, run.q[:, 0])) == pytest.approx(half_period, rel=1e-6)


def run_of(preset):
    return rbsim.simulate(preset().compile())


def test_satellite_reaches_its_target():
    spec = rbsim.presets.reaction_wheels()
    end = rbsim.simulate(spec.compile()).orientation("Satellite")[-1]
    assert np.degrees(turn_between(end, np.array(spec.attitude_controllers[0].target))) < 0.01


@pytest.mark.parametrize("changes", [{}, {"length": 3, "lean": -0.4}, {"cart_mass": 0.1, "length": 0.2}])
def test_cart_pole_stays_up_and_goes_where_it_is_sent(changes):
    spec = rbsim.presets.cart_pole(**changes)
    run = rbsim.simulate(spec.compile(), 2 * spec.duration)
    assert run.q[-1] == pytest.approx((spec.feedbacks[0].target.values[-1], 0), abs=1e-4)


def test_box_coasts_to_a_halt_and_returns_to_the_stop():
    travel = run_of(rbsim.presets.box_on_rail).q[:, 0]
    assert (travel[4 * 240], travel[-1]) == pytest.approx((1.5, 0), abs=1e-9)


@pytest.mark.parametrize(
    ("preset", "opening"), [(rbsim.presets.hinged_door, 1), (rbsim.presets.sliding_door, 0.94)]
)
def test_doors_open_and_shut(preset, opening):
    run = run_of(preset)
    assert run.q.max() > opening
    assert run.q[-1, 0] == pytest.approx(0, abs=1e-4)


def test_four_bar_rocks_between_the_angles_of_its_dead_centres():
    rocker = run_of(rbsim.presets.four_bar).q[:, 2]
    extremes = np.arccos((0.5**2 + 0.35**2 - np.array([0.65, 0.35]) ** 2) / (2 * 0.5 * 0.35))
    assert np.ptp(rocker) == pytest.approx(np.ptp(extremes), abs=1e-4)


def test_slider_crank_follows_its_geometry_at_a_third_of_the_motors_speed():
    run, throw = run_of(rbsim.presets.slider_crank), 0.0975
    crank = run.q[:, 1]
    assert crank[-1] == pytest.approx(-10 * np.pi, abs=1e-3)
    expected = throw * np.sin(crank) + np.sqrt(0.25 - (throw * np.cos(crank)) ** 2)
    assert run.position("Piston")[:, 0] == pytest.approx(expected, abs=1e-9)


def moved_in(run, prefix):
    return np.array(
        [np.ptp(run.position(name), axis=0).any() for name in run.body_names if name.startswith(prefix)]
    )


def test_the_wrecking_ball_goes_through_a_wall_that_stays_up():
    run = rbsim.simulate(rbsim.presets.wrecking_ball().compile(), 2.5, fps=24)
    assert run.position("Ball")[:, 1].max() > 1.5
    assert 0.05 < moved_in(run, "Shard").mean() < 0.6


@pytest.mark.parametrize(("speed", "falls"), [(0, False), (22, True)])
def test_the_tower_falls_only_if_it_is_hit(speed, falls):
    run = rbsim.simulate(rbsim.presets.falling_tower(speed=speed).compile(), fps=2)
    assert (run.position("Block 30.1")[-1, 2] < 2, moved_in(run, "Block").any()) == (falls, falls)


def test_the_pour_whirls_in_its_basin():
    spec = rbsim.presets.vortex_pour(count=60)
    run, (pieces,) = rbsim.simulate(spec.compile(), fps=1), spec.instances
    places, speeds = (
        np.array([read(name)[-1] for name in pieces.bodies]) for read in (run.position, run.velocity)
    )
    assert np.linalg.norm(places, axis=1).max() < 1.1
    assert np.cross(places, speeds)[:, 2].sum() > 0
