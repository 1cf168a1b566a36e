"""A run that is saved and restored is the run that was not."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

import rbsim


def yard():
    """A stack that falls asleep, a ball that then wakes it, a steered arm on the floor, and a tumbler far off."""
    spec = rbsim.Spec(duration=3)
    spec.add_body("floor", joint=rbsim.Fixed(), shapes=[rbsim.Plane()])
    for level in range(3):
        spec.add_body(f"box {level}", position=(0, 0, 0.1 + 0.2 * level), shapes=[rbsim.Box((0.2,) * 3)])
    spec.add_body("ball", position=(0.15, 0.02, 14), shapes=[rbsim.Sphere(0.1)], restitution=0.5)
    rod = rbsim.Box((0.5, 0.05, 0.05), position=(0.25, 0, 0))
    spec.add_body("arm", position=(2, 0, 0.2), joint=rbsim.Revolute((0, 1, 0), limits=(-1, 1)), shapes=[rod])
    spec.add_motor("arm")
    spin = rbsim.Free(angular_velocity=(0.1, 9, 0.2))
    spec.add_body("far", position=(9, 9, 9), joint=spin, shapes=[rbsim.Box((0.1, 0.2, 0.3))], collides=False)
    return spec


def steer(time, q, v):
    return [-4 * np.sin(3 * time) - 0.1 * v[24]]


def finished(simulation):
    assert simulation.advance(np.inf)
    return simulation.trajectory()


def assert_same_bits(run, other):
    columns = other.columns()
    assert [
        name for name, column in run.columns().items() if column.tobytes() != columns[name].tobytes()
    ] == []
    assert (run.contacts, run.drift) == (other.contacts, other.drift)
    assert list(map(str, run.warnings)) == list(map(str, other.warnings))


@pytest.fixture(scope="module")
def whole():
    return rbsim.simulate(yard().compile(), controls=steer, control_rate=70)


def test_the_yard_has_sleep_impacts_and_steering(whole):
    asleep = ~whole.velocity("box 2").any(axis=1)
    assert asleep[240:360].all() and not asleep[-300]
    assert {"ball", "arm"} <= {hit.body for hit in whole.contacts}
    assert np.ptp(whole.controls) > 7


@pytest.mark.parametrize("samples", [None, 1, 2, 57, 300, 399, 420, 721])
def test_a_new_run_goes_on_from_a_pickled_state_to_the_same_bits(whole, samples):
    first, second = (rbsim.Simulation(yard().compile(), controls=steer, control_rate=70) for _ in range(2))
    if samples:
        first.advance(np.inf, samples)
    second.restore(state := pickle.loads(pickle.dumps(first.save())))
    row = round(state.time * 240)
    assert np.array_equal(state.q, whole.q[row]) and np.array_equal(state.v, whole.v[row])
    assert_same_bits(finished(second), whole)
    assert_same_bits(finished(first), whole)


def test_going_back_calls_the_function_from_there_and_leaves_earlier_results_alone(whole):
    calls, gain = [], [1]

    def scaled(time, q, v):
        calls.append(time)
        return gain[0] * np.array(steer(time, q, v))

    simulation = rbsim.Simulation(yard().compile(), controls=scaled, control_rate=70)
    simulation.advance(np.inf, 300)
    state, so_far, gain[0] = simulation.save(), len(calls), 0
    limp = finished(simulation)
    del calls[so_far:]
    gain[0] = 1
    simulation.restore(state)
    assert_same_bits(finished(simulation), whole)
    assert calls == [call / 70 for call in range(210)]
    assert not limp.controls[310:].any()


@pytest.mark.filterwarnings("ignore::rbsim.ModelWarning")
@pytest.mark.parametrize("name", rbsim.presets.ALL)
def test_a_preset_that_is_handed_from_run_to_run_at_every_pause_is_unchanged(name):
    model = rbsim.presets.ALL[name]().compile()
    simulation = rbsim.Simulation(model, 0.6, conserve=True)
    while not simulation.advance(0):
        state, simulation = simulation.save(), rbsim.Simulation(model, 0.6, conserve=True)
        simulation.restore(state)
    assert_same_bits(simulation.trajectory(), rbsim.simulate(model, 0.6, conserve=True))


def test_a_heap_whose_tables_have_grown_goes_on_in_another_process(tmp_path):
    spec, rng = rbsim.Spec(duration=1), np.random.default_rng(0)
    spec.add_body("floor", joint=rbsim.Fixed(), shapes=[rbsim.Plane()])
    for cell in np.ndindex(4, 4, 4):
        place = np.add(cell, (0, 0, 1)) * 0.16
        spec.add_body(
            str(cell), position=place, orientation=rng.normal(size=4), shapes=[rbsim.Box((0.09,) * 3)]
        )
    simulation = rbsim.Simulation(spec.compile())
    simulation.advance(np.inf, 130)
    (tmp_path / "state").write_bytes(pickle.dumps(simulation.save()))
    code = "import pickle, rbsim; state = pickle.load(open('state', 'rb')); run = rbsim.Simulation(state.model)\n"
    code += "run.restore(state); run.advance(1e9); run.trajectory().save_npz('run')"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert_same_bits(rbsim.load_trajectory(tmp_path / "run"), finished(simulation))


def test_a_state_of_another_scene_or_other_settings_is_refused_and_nothing_is_lost():
    model, heavier = (rbsim.presets.pendulum(links=2).compile() for _ in range(2))
    spec = heavier.spec
    spec.replace_body(heavier.body_names[-1], mass=7, density=None)
    simulation = rbsim.Simulation(model, 1)
    simulation.advance(np.inf, 100)
    for other in (
        rbsim.Simulation(spec.compile(), 1),
        rbsim.Simulation(model, 2),
        rbsim.Simulation(model, 1, fps=9),
    ):
        with pytest.raises(rbsim.SimulationError, match="another model or other settings"):
            simulation.restore(other.save())
    with pytest.raises(rbsim.SimulationError, match="what save gave"):
        simulation.restore(model.start_q)
    assert_same_bits(finished(simulation), rbsim.simulate(model, 1))
