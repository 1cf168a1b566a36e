"""Each integrator shows its order, on scenes with every kind of joint."""

import numpy as np
import pytest
from scenes import G, random_forest, totals, tumbling_box

import rbsim


@pytest.fixture(scope="module")
def model():
    return random_forest(3, bodies=7, root="free").compile()


def error(model, fps, **settings):
    exact = rbsim.simulate(model, 0.5, fps=fps, tolerance=1e-15, step=1e-3)
    run = rbsim.simulate(model, 0.5, fps=fps, **settings)
    return np.abs(np.hstack([run.q - exact.q, run.v - exact.v])).max()


@pytest.mark.parametrize(
    ("integrator", "order", "steps"), [("euler", 1, 512), ("rk4", 4, 64), ("dopri5", 5, 64), ("dop853", 8, 8)]
)
@pytest.mark.parametrize("fps", [2, 997], ids=["steps", "dense output"])
def test_halving_the_step_shows_the_order(model, integrator, order, steps, fps):
    # So loose a tolerance leaves `step` in charge.
    loose = {"tolerance": 0.1} if integrator.startswith("dop") else {}
    coarse, fine = (
        error(model, fps, integrator=integrator, step=0.5 / n, **loose) for n in (steps, 2 * steps)
    )
    assert np.log2(coarse / fine) == pytest.approx(order, abs=0.1 * order)


@pytest.mark.parametrize("integrator", ["dopri5", "dop853"])
@pytest.mark.parametrize("tolerance", [1e-5, 1e-8, 1e-11])
def test_error_follows_the_tolerance(model, integrator, tolerance):
    assert tolerance / 100 < error(model, 100, integrator=integrator, tolerance=tolerance) < 300 * tolerance


def test_euler_moves_positions_at_the_new_speeds():
    spec = rbsim.Spec()
    spec.add_body("ball", shapes=[rbsim.Sphere(1)])
    run = rbsim.simulate(spec.compile(), 1, fps=10, integrator="euler", step=0.1)
    steps = np.arange(11)
    assert run.position("ball")[:, 2] == pytest.approx(-G * 0.01 * steps * (steps + 1) / 2, abs=1e-13)


@pytest.mark.parametrize("integrator", rbsim.INTEGRATORS)
def test_quaternions_stay_on_the_sphere_and_on_one_side(integrator):
    run = rbsim.simulate(tumbling_box().compile(), 5, fps=77, integrator=integrator, step=0.01)
    for quaternions in (run.q[:, 3:], run.orientation("box")):
        assert np.linalg.norm(quaternions, axis=1) == pytest.approx(1, abs=1e-15)
        assert (quaternions[1:] * quaternions[:-1]).sum(axis=1).min() > 0.9


@pytest.mark.parametrize("seed", range(8))
def test_random_forests_keep_their_energy(seed):
    model = random_forest(seed).compile()
    run = rbsim.simulate(model, 2, fps=30)
    energy, momentum, spin = totals(model, run)
    assert np.ptp(energy) < 1e-9 * run.kinetic_energy.max()
    assert run.energy == pytest.approx(energy, abs=1e-9)
    assert run.momentum == pytest.approx(momentum, abs=1e-10)
    assert run.angular_momentum == pytest.approx(spin, abs=1e-9)


def test_reported_drift_is_the_real_one():
    model = random_forest(4, gravity=(0, 0, 0), root="free").compile()
    run = rbsim.simulate(model, 2, integrator="euler")
    energy, momentum, _ = totals(model, run)
    assert run.drift.energy == pytest.approx(np.abs(energy - energy[0]).max() / energy.max())
    assert (
        0.1
        < run.drift.momentum
        / np.linalg.norm(momentum - momentum[0], axis=1).max()
        * np.linalg.norm(momentum[0])
        <= 1
    )
    assert run.drift.angular_momentum > 1e-5
    assert max(vars(rbsim.simulate(model, 2).drift).values()) < 1e-10


def test_drift_covers_only_what_a_scene_conserves():
    hinged, pivoted = (
        rbsim.simulate(preset().compile(), 2).drift
        for preset in (rbsim.presets.pendulum, rbsim.presets.heavy_top)
    )
    assert (hinged.momentum, hinged.angular_momentum, pivoted.momentum) == (None, None, None)
    assert max(hinged.energy, pivoted.energy, pivoted.angular_momentum) < 1e-9
    thrown = rbsim.simulate(random_forest(1, root="free").compile(), 2).drift
    assert max(vars(thrown).values()) < 1e-9
