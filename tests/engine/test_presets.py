"""Presets show what they are named for."""

import numpy as np
import pytest
from scenes import crossings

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


def test_t_handle_flips_several_times():
    run = rbsim.simulate(rbsim.presets.t_handle().compile())
    assert len(crossings(run.time, run.v[:, 3])) >= 3


def test_one_link_swings_with_the_period_of_a_bar():
    spec = rbsim.presets.pendulum(links=1, angle=1e-3)
    run = rbsim.simulate(spec.compile())
    width = spec.bodies["Link 1"].shapes[0].size[0]
    half_period = np.pi * np.sqrt((1 / 3 + width**2 / 12) / (9.81 / 2))
    assert np.diff(crossings(run.time, run.q[:, 0])) == pytest.approx(half_period, rel=1e-6)
