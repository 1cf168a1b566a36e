"""The same Problem in SciPy and in pygmo."""

import pytest
import scipy.optimize

import rbsim


@pytest.fixture
def problem():
    """A short move of a hanging pole, with the force at its limit for part of it."""
    model = rbsim.presets.swing_up(max_force=2.2).compile()
    return rbsim.Problem(model, 2, goal_q=[0.8, model.start_q[1]], goal_v=[0, 0], intervals=16)


def assert_same_answer(problem, x):
    ours, theirs = problem.solve(), problem.solution(x)
    assert ours.converged
    assert theirs.converged
    assert ours.cost == pytest.approx(theirs.cost, rel=1e-4)
    assert ours.controls == pytest.approx(theirs.controls, abs=0.02)


def test_scipy_finds_the_same_controls(problem):
    result = scipy.optimize.minimize(**problem.for_scipy(), tol=1e-9)
    assert result.success
    assert_same_answer(problem, result.x)


def test_pygmo_finds_the_same_controls(problem):
    pygmo = pytest.importorskip("pygmo", reason="it has wheels for Linux only")
    population = pygmo.population(problem)
    population.problem.c_tol = 1e-7
    population.push_back(problem.start)
    assert_same_answer(problem, pygmo.algorithm(pygmo.nlopt("slsqp")).evolve(population).champion_x)
