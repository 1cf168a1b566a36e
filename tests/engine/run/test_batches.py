"""Batches of states and of runs give what one at a time gives."""

from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from contact_scenes import on_floor
from scenes import random_forest, random_state, slider

import rbsim


@pytest.fixture(autouse=True)
def every_core_afterwards():
    yield
    rbsim.set_threads(None)


@pytest.mark.parametrize("states", [64, 2001])
def test_states_in_packs_equal_single_states(states):
    model, rng = random_forest(3).compile(), np.random.default_rng(0)
    q, v, given = map(np.array, zip(*(random_state(model, rng) for _ in range(states)), strict=True))
    for function in model.forward_dynamics, model.inverse_dynamics:
        answers = function(q, v, given)
        for index in (0, 1, 2, 3, states - 1):
            assert answers[index] == pytest.approx(
                function(q[index], v[index], given[index]), rel=1e-11, abs=1e-11
            )
        rbsim.set_threads(1)
        assert np.array_equal(function(q, v, given), answers)
        rbsim.set_threads(3)
    v[-2, 0] = np.nan
    with pytest.raises(rbsim.ModelError, match="v must hold finite"):
        model.forward_dynamics(q, v, given)


def driven_forest(mass=None):
    spec = random_forest(5, bodies=5, joints=("revolute", "spherical", "free"))
    spec.add_body(
        "arm",
        "b1",
        joint=rbsim.Revolute(damping=0.1),
        shapes=[rbsim.Box((0.3, 0.1, 0.1))],
        mass=mass,
        collides=False,
    )
    spec.add_spring("arm", "b0", point=(0.1, 0, 0), stiffness=20)
    spec.add_drag("b2", quadratic=0.3)
    return spec


def assert_same_run(run, alone):
    assert np.array(list(run.columns().values())) == pytest.approx(
        np.array(list(alone.columns().values())), abs=1e-6
    )
    assert 0 < run.drift.energy < 1e-9


@pytest.mark.parametrize("mode", ["effort", "position"])
def test_starts_and_controls_in_lockstep(mode):
    spec, rng = driven_forest(), np.random.default_rng(0)
    spec.add_motor("arm", mode=mode, max_effort=0.5)
    model = spec.compile()
    q, v, _ = map(np.array, zip(*(random_state(model, rng) for _ in range(7)), strict=True))
    controls = rng.normal(size=(7, 2, 1))
    batch = rbsim.simulate_batch(model, 0.3, fps=20, q=q, v=v, controls=controls)
    for index, run in enumerate(batch.runs):
        assert_same_run(
            run, rbsim.simulate(model, 0.3, fps=20, q=q[index], v=v[index], controls=controls[index])
        )
    assert batch.q.shape == (7, 7, model.nq)
    # They shared their steps, or else they would be equal to the bit.
    assert not np.array_equal(
        batch.q[0], rbsim.simulate(model, 0.3, fps=20, q=q[0], v=v[0], controls=controls[0]).q
    )


def test_parameter_sweep_equals_scenes_built_one_by_one():
    masses = [0.5, 1, 2, 4, 8]
    batch = rbsim.simulate_batch(
        driven_forest().compile(), 0.3, fps=20, parameters=[("arm", "mass")], values=masses
    )
    for mass, run in zip(masses, batch.runs, strict=True):
        assert_same_run(run, rbsim.simulate(driven_forest(mass).compile(), 0.3, fps=20))


def test_sweep_with_contact():
    spec = on_floor()
    spec.add_body("ball", position=(0, 0, 1.1), shapes=[rbsim.Sphere(0.1)])
    bounces = np.linspace(0.5, 0.9, 5)
    batch = rbsim.simulate_batch(spec.compile(), 1, parameters=[("ball", "restitution")], values=bounces)
    assert batch.stack(lambda run: run.position("ball")[120:, 2].max()) == pytest.approx(
        0.1 + bounces**2, abs=1e-4
    )


@pytest.mark.parametrize(
    "executor",
    [
        None,
        ThreadPoolExecutor,
        pytest.param(
            lambda: ProcessPoolExecutor(1, get_context("spawn")),
            marks=pytest.mark.not_under_wine(reason="any ProcessPoolExecutor hangs there"),
        ),
    ],
)
def test_one_bad_run_does_not_sink_the_others(executor):
    stiffnesses, names = [1, 4, 1e9, 9, -1, 16], [("block", "stiffness")]
    model, settings = slider(1, stiffness=1, speed=1).compile(), {"integrator": "rk4", "fps": 1}
    pool = executor and executor()
    with pytest.warns(rbsim.ModelWarning, match="2 of 6 runs failed.*Run 2: Body 'block' diverged"):
        batch = rbsim.simulate_batch(
            model, 1, parameters=names, values=stiffnesses, executor=pool, **settings
        )
    if pool:
        pool.shutdown()
    rates = np.array([1, 2, np.nan, 3, np.nan, 4])
    assert batch.q[:, -1, 0] == pytest.approx(np.sin(rates) / rates, nan_ok=True)
    assert (batch.errors[2].body, batch.runs[2]) == ("block", None)
    assert "zero or more" in str(batch.errors[4])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "There are none"),
        ({"q": np.zeros((2, 1)), "v": np.zeros((3, 1))}, "2 of q, 3 of v"),
        ({"q": np.zeros((2, 2))}, "a row of 1"),
        ({"parameters": [("block", "mass")]}, "same number of rows"),
    ],
)
def test_bad_batches_are_explained(arguments, message):
    with pytest.raises(rbsim.ModelError, match=message):
        rbsim.simulate_batch(slider(1).compile(), 1, **arguments)


def test_islands_on_threads_give_the_same_bits():
    spec = rbsim.Spec()
    spec.add_body("beam", joint=rbsim.Fixed(), mass=1)
    for index in range(40):
        joint = rbsim.Spherical(angular_velocity=(index, 1, 30))
        spec.add_body(
            f"top{index}",
            "beam",
            position=(index, 0, 0),
            joint=joint,
            mass=1,
            center_of_mass=(0, 0.1, 0.2),
            inertia=(0.02, 0.03, 0.04),
        )
    runs = []
    for threads in 1, 4:
        rbsim.set_threads(threads)
        runs.append(rbsim.simulate(spec.compile(), 2, fps=50))
    assert np.array_equal(*(list(run.columns().values()) for run in runs))
    borne = sum(runs[1].joint_force(f"top{index}") for index in range(40))
    assert runs[1].joint_force("beam") == pytest.approx(np.add(borne, (0, 0, 9.81)))


def test_a_pack_may_mix_small_turns_with_those_of_several_radians_a_step():
    spec, spins = rbsim.Spec(gravity=(0, 0, 0)), np.array([1.0, 30, 5, 45])
    spec.add_body("ball", joint=rbsim.Spherical(), shapes=[rbsim.Sphere(0.1)])
    batch = rbsim.simulate_batch(
        spec.compile(), 1, fps=1, integrator="rk4", step=0.1, v=spins[:, None] * (0, 0, 1)
    )
    halves = np.c_[np.cos(spins / 2), np.zeros((4, 2)), np.sin(spins / 2)]
    assert np.abs((batch.q[:, -1] * halves).sum(axis=1)) == pytest.approx(1, abs=1e-13)
