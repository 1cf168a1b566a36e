"""Force laws of the user's own."""

import numpy as np
import pytest
from scenes import matrix_of

import rbsim

CENTER = np.array([0.1, -0.2, 0.3])


def pushed_by(law, **body):
    spec = rbsim.Spec(gravity=(0, 0, 0))
    body = {"joint": rbsim.Free((0, 1, 0), (0.5, -1, 2)), "position": (1, 0, 0)} | body
    spec.add_body("ball", mass=2, inertia=(0.1, 0.2, 0.25), center_of_mass=CENTER, **body)
    spec.add_force_law("ball", law)
    return spec


def spring(time, position, orientation, velocity, spin):
    return -18 * position, (0, 0, 0)


def test_a_law_is_integrated_to_the_full_accuracy():
    run = rbsim.simulate(pushed_by(spring).compile(), 5, fps=10)
    angles = 3 * run.time[:, None]
    expected = np.add((1, 0, 0), CENTER) * np.cos(angles) + np.array([0, 1 / 3, 0]) * np.sin(angles)
    assert run.position("ball", CENTER) == pytest.approx(expected, abs=1e-10)
    assert run.drift.energy < 1e-10


def test_it_gets_the_state_in_world_axes_and_matches_the_built_in_forces():
    def law(time, position, orientation, velocity, spin):
        return matrix_of(orientation) @ (0, 3, 0) * (time < 10) - 0.7 * velocity, -0.05 * spin

    ours, theirs = pushed_by(law), pushed_by(lambda *_: np.zeros((2, 3)))
    theirs.add_force("ball", (0, 3, 0), frame="body")
    theirs.add_drag("ball", linear=0.7, angular=0.05)
    assert rbsim.simulate(ours.compile(), 3).q == pytest.approx(
        rbsim.simulate(theirs.compile(), 3).q, abs=1e-10
    )


def test_derivatives_batches_and_solve_go_through_it():
    spec = pushed_by(spring)
    slope = rbsim.sensitivity(spec.compile(), 2, parameters=[("ball", "mass")], fps=1).position("ball")[
        -1, :, 0
    ]
    # With w^2 = 18 / m, the slope of w in m is -w / 2m.
    along = -np.add((1, 0, 0), CENTER) * 2 * np.sin(6) + np.array([0, 1, 0]) * (
        2 * np.cos(6) / 3 - np.sin(6) / 9
    )
    assert slope == pytest.approx(along * -0.75, rel=1e-6)
    batch = rbsim.simulate_batch(spec.compile(), 1, v=np.eye(6))
    assert batch.q[4] == pytest.approx(rbsim.simulate(spec.compile(), 1, v=np.eye(6)[4]).q)
    spec.add_throw("ball")
    assert rbsim.optimize(spec.compile(), 0.5, goals=[rbsim.Goal("ball", position=(0, 1, 1))]).converged


def test_it_acts_in_contact():
    spec = pushed_by(lambda *_: ((0, 0, -30), (0, 0, 0)), joint=rbsim.Free(), shapes=[rbsim.Box((2, 2, 2))])
    spec.add_body("floor", joint=rbsim.Fixed(), position=(0, 0, -1.1), shapes=[rbsim.Plane()])
    assert rbsim.simulate(spec.compile(), 2).contact_force("ball")[-1, 2] == pytest.approx(30, rel=1e-3)


@pytest.mark.parametrize(
    ("law", "problem"),
    [
        (lambda time, *_: ((0, 0, 1 / (time < 0.5)), (0, 0, 0)), "ZeroDivisionError"),
        (lambda *_: (0, 0, 1), r"must return \(force, torque\)"),
        (lambda *_: None, "must return"),
        (lambda *_: ((0, 1), (0, 0, 0)), "its force must be 3 numbers"),
        (lambda *_: ((0, 0, 0), (np.nan, 0, 0)), "its torque must hold finite"),
        (lambda time: None, "TypeError"),
    ],
)
@pytest.mark.parametrize("touches", [False, True])
def test_a_law_that_fails_stops_the_run_and_is_named(law, problem, touches):
    spec = pushed_by(law, shapes=[rbsim.Sphere(0.5)])
    if touches:
        spec.add_body("floor", joint=rbsim.Fixed(), position=(0, 0, -0.5), shapes=[rbsim.Plane()])
    with pytest.raises(rbsim.SimulationError, match=f"Force law on 'ball' at .* s: .*{problem}"):
        rbsim.simulate(spec.compile(), 1)


def test_an_interrupt_in_a_law_gets_through():
    def interrupted(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        rbsim.simulate(pushed_by(interrupted).compile(), 1)
