"""Sampling, forces, running in pieces, and runs that go wrong."""

import numpy as np
import pytest
from scenes import G, add_random_body, matrix_of, random_forest, rod_chain, tumbling_box

import rbsim


@pytest.mark.parametrize(
    ("duration", "fps", "count"),
    [(1, 24, 25), (249 / 29.97, 29.97, 250), (0.3, 10, 4), (1.01, 10, 12), (0, 24, 1)],
)
def test_samples_run_from_zero_to_the_duration(duration, fps, count):
    time = rbsim.simulate(tumbling_box().compile(), duration, fps=fps).time
    assert time[:-1] == pytest.approx(np.arange(count - 1) / fps)
    assert time[-1] == duration


def test_the_sample_rate_does_not_change_the_motion():
    model = rod_chain(3, 0.3, 1).compile()
    assert np.array_equal(rbsim.simulate(model, 5, fps=2).q, rbsim.simulate(model, 5, fps=256).q[::128])


def test_a_run_in_pieces_is_the_same_to_the_bit():
    model = random_forest(5, bodies=40).compile()
    whole, simulation, seen = rbsim.simulate(model, 1, fps=100), rbsim.Simulation(model, 1, fps=100), []
    while not simulation.advance(seconds=0):
        seen.append(simulation.progress)
        part = simulation.trajectory()
        assert np.array_equal(part.q, whole.q[: len(part.time)])
    assert len(set(seen)) > 2
    assert seen == sorted(seen)
    assert simulation.progress == 1
    assert np.array_equal(simulation.trajectory().v, whole.v)
    assert np.array_equal(simulation.trajectory().energy, whole.energy)


def test_a_body_is_not_affected_by_others_that_it_never_meets():
    alone = rbsim.simulate(tumbling_box(rbsim.Spec()).compile(), 3)
    among = rbsim.simulate(tumbling_box(rod_chain(5, 0.1, 1)).compile(), 3)
    assert np.array_equal(alone.orientation("box"), among.orientation("box"))


def test_a_run_goes_on_from_a_given_state():
    model = random_forest(6).compile()
    whole = rbsim.simulate(model, 1, fps=2)
    rest = rbsim.simulate(model, 0.5, fps=2, q=whole.q[1], v=whole.v[1])
    assert rest.q == pytest.approx(whole.q[1:], abs=1e-9)


@pytest.mark.parametrize("kind", [rbsim.Free, rbsim.Planar])
def test_start_velocity_is_that_of_the_centre_of_mass_in_the_parents_axes(kind):
    rng, spec = np.random.default_rng(0), rbsim.Spec()
    add_random_body(spec, rng, "table", None, rbsim.Fixed())
    turn = (0.8, 0, 0.6, 0)
    velocity = matrix_of(turn) @ (1, -2, 0)
    joint = kind(velocity=velocity, angular_velocity=(0, 0, 3))
    spec.add_body(
        "puck",
        "table",
        orientation=turn,
        joint=joint,
        mass=1,
        center_of_mass=(0.3, 0.2, 0.1),
        inertia=(1, 2, 2),
    )
    run = rbsim.simulate(spec.compile(), 0)
    table, puck = (matrix_of(run.orientation(name)[0]) for name in ("table", "puck"))
    assert run.velocity("puck", (0.3, 0.2, 0.1))[0] == pytest.approx(table @ velocity)
    assert run.angular_velocity("puck")[0] == pytest.approx(puck @ (0, 0, 3))


def test_a_timed_world_force_gives_exactly_its_impulse():
    rng, spec = np.random.default_rng(1), rbsim.Spec(gravity=(0, 0, 0))
    add_random_body(spec, rng, "rock", None, rbsim.Free(angular_velocity=(3, 1, -2)))
    spec.add_force("rock", force=(4, -2, 1), start=0.7, end=0.701)
    spec.add_force("rock", torque=(0.5, 0.2, -1), start=1.2, end=1.7)
    model = spec.compile()
    run = rbsim.simulate(model, 2, fps=1)
    center = run.position("rock", model.mass_properties("rock").center_of_mass)
    spin = run.angular_momentum - np.cross(center, run.momentum)
    assert run.momentum[-1] == pytest.approx([0.004, -0.002, 0.001], abs=1e-13)
    assert spin[-1] - spin[0] == pytest.approx([0.25, 0.1, -0.5], abs=1e-10)
    assert run.work == pytest.approx(run.energy - run.energy[0], abs=1e-10)
    assert (run.drift.momentum, run.drift.angular_momentum) == (None, None)


def test_a_force_on_a_welded_tip_holds_a_rod_level():
    spec = rod_chain(1, 2, 3)
    spec.add_body("tip", "rod0", position=(1.5, 0, 0), orientation=(1, 1, 0, 0), joint=rbsim.Fixed())
    spec.add_force("tip", force=(0, 1.5 * G, 0), point=(0.5, 0, 0), frame="body")
    assert np.abs(rbsim.simulate(spec.compile(), 1).q).max() < 1e-12


def test_a_scene_in_which_nothing_moves_runs():
    spec = rbsim.Spec()
    spec.add_body("floor", position=(0, 0, 2), joint=rbsim.Fixed(), shapes=[rbsim.Plane()])
    run = rbsim.simulate(spec.compile(), 1)
    assert (run.position("floor") == (0, 0, 2)).all()
    assert run.q.shape == (241, 0)
    assert run.drift.energy is None


def test_a_run_that_diverges_names_the_time_and_the_body():
    spec = rod_chain(2, 1, 1)
    spec.add_body(
        "dart", joint=rbsim.Free(angular_velocity=(300, 1000, 200)), shapes=[rbsim.Box((0.1, 0.2, 0.9))]
    )
    simulation = rbsim.Simulation(spec.compile(), 10, integrator="euler", step=0.01)
    for _ in range(2):
        with pytest.raises(
            rbsim.SimulationError, match=r"'dart' diverged at 0\.\d+ s.*smaller step"
        ) as caught:
            simulation.advance(np.inf)
    assert caught.value.body == "dart"
    assert 0 < caught.value.time < 1
    assert np.isfinite(simulation.trajectory().q).all()


def test_a_run_that_would_never_end_is_stopped():
    spec = tumbling_box()
    spec.add_force("box", torque=(1e15, 0, 0), start=0.5)
    with pytest.raises(rbsim.SimulationError, match=r"'box' .* at 0\.5"):
        rbsim.simulate(spec.compile(), 10)


def test_progress_can_cancel():
    def cancel(share):
        raise KeyboardInterrupt(share)

    with pytest.raises(KeyboardInterrupt) as caught:
        rbsim.simulate(rod_chain(100, 0.01, 1).compile(), 1000, fps=1, progress=cancel)
    assert caught.value.args[0] < 1


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"duration": None}, "Give a duration"),
        ({"duration": -1}, "duration must be zero or more"),
        ({"duration": float("nan")}, "finite"),
        ({"duration": 1e9}, "over 8 GB"),
        ({"fps": 0}, "fps must be above zero"),
        ({"integrator": "RK45"}, "one of 'auto'"),
        ({"integrator": "rk4", "tolerance": 1e-6}, "has no tolerance"),
        ({"integrator": "rk4", "step": 1e-12}, "billion steps"),
        ({"tolerance": 1e-20}, "tolerance must be from"),
        ({"q": [0] * 7}, "'box'.*quaternion"),
        ({"v": [1, 2]}, "v must be 6 numbers"),
    ],
)
def test_bad_settings_are_refused(settings, words):
    with pytest.raises(rbsim.SimulationError, match=words):
        rbsim.simulate(tumbling_box().compile(), **{"duration": 1, **settings})


def test_a_spec_is_not_a_model():
    with pytest.raises(rbsim.SimulationError, match=r"spec\.compile\(\)"):
        rbsim.simulate(tumbling_box(), 1)
