"""Fits to closed forms, and to runs with known numbers."""

import pickle

import numpy as np
import pytest

import rbsim

G = 9.81


def noisy(values, size, seed=0):
    return values + np.random.default_rng(seed).normal(0, size, np.shape(values))


def bouncing_ball(restitution):
    spec = rbsim.Spec()
    spec.add_body("floor", joint=rbsim.Fixed(), shapes=[rbsim.Plane()])
    spec.add_body("ball", position=(0, 0, 1.1), shapes=[rbsim.Sphere(0.1)], mass=1, restitution=restitution)
    return spec.compile()


def bouncing_track(time, restitution):
    hit = np.sqrt(2 / G)
    height, speed = 1 - G * time**2 / 2, G * hit
    for _ in range(30):
        speed *= restitution
        height = np.where(time > hit, (speed - G * (time - hit) / 2) * (time - hit), height)
        hit += 2 * speed / G
    return np.c_[0 * time, 0 * time, height.clip(0) + 0.1]


def oscillator(mass=2.0, motor=False, **joint):
    spec = rbsim.Spec(gravity=(0, 0, 0))
    slide = rbsim.Prismatic((1, 0, 0), start=0.1, rest=0, **joint)
    spec.add_body("bob", joint=slide, shapes=[rbsim.Sphere(0.1)], mass=mass)
    if motor:
        spec.add_motor("bob")
    return spec.compile()


def ringing(time, mass=2.0, stiffness=50.0, damping=0.8):
    decay = damping / (2 * mass)
    rate = np.sqrt(stiffness / mass - decay**2)
    return 0.1 * np.exp(-decay * time) * (np.cos(rate * time) + decay / rate * np.sin(rate * time))


SPRING = [("bob", "stiffness"), ("bob", "damping")]


@pytest.mark.parametrize(("guess", "truth"), [(0, 0.8), (0.3, 0.9), (1, 0.55)])
def test_restitution_from_a_closed_form_track(guess, truth):
    time = np.arange(0, 2.5, 1 / 60)
    track = {"ball": noisy(bouncing_track(time, truth), 2e-3)}
    found = rbsim.identify(bouncing_ball(guess), time, positions=track, parameters=[("ball", "restitution")])
    assert found.converged
    assert found.values == pytest.approx([truth], abs=2e-3)
    assert found.residual == pytest.approx(2e-3, rel=0.1)
    assert found.spec.bodies["ball"].restitution == found.values[0]


def test_a_bounce_does_not_tell_the_mass():
    time = np.arange(0, 1.5, 1 / 60)
    track, wanted = (
        {"ball": noisy(bouncing_track(time, 0.7), 1e-3)},
        [("ball", "mass"), ("ball", "restitution")],
    )
    with pytest.warns(rbsim.ModelWarning, match="cannot determine the mass of 'ball'"):
        found = rbsim.identify(bouncing_ball(0.5), time, positions=track, parameters=wanted)
    assert found.undetermined == ((("ball", "mass"),),)
    assert (found.values[0], found.deviations[0]) == (1, np.inf)
    assert found.values[1] == pytest.approx(0.7, abs=2e-3)
    assert "undetermined" in str(pickle.loads(pickle.dumps(found)))


def test_free_ringing_tells_only_ratios():
    time, wanted = np.linspace(0, 5, 200), [("bob", "mass"), *SPRING]
    with pytest.warns(rbsim.ModelWarning, match="only a combination of the mass of 'bob', the stiffness"):
        found = rbsim.identify(
            oscillator(1, stiffness=10, damping=1), time, joints={"bob": ringing(time)}, parameters=wanted
        )
    assert found.undetermined == (tuple(wanted),)
    assert found.values[1:] / found.values[0] == pytest.approx((25, 0.4), rel=1e-6)


@pytest.mark.parametrize("offset", [0, 1.7e9])
@pytest.mark.parametrize("guess", [0, 2, 900])
def test_uneven_times_with_gaps_and_a_far_guess(guess, offset):
    time = np.sort(np.random.default_rng(1).uniform(0.1, 8, 400))
    time[0] *= not offset
    record = noisy(ringing(time), 1e-3)
    record[100:130] = np.nan
    found = rbsim.identify(
        oscillator(stiffness=guess), time + offset, joints={"bob": record}, parameters=SPRING
    )
    assert found.converged
    assert (np.abs(found.values - (50, 0.8)) < 4 * found.deviations).all()
    assert (found.deviations < (0.05, 0.01)).all()


def test_deviations_are_the_scatter_of_the_values():
    time, model = np.linspace(0, 3, 60), oscillator(stiffness=45, damping=1)
    fits = [
        rbsim.identify(model, time, joints={"bob": noisy(ringing(time), 3e-3, seed)}, parameters=SPRING)
        for seed in range(25)
    ]
    scores = [(found.values - (50, 0.8)) / found.deviations for found in fits]
    assert np.sqrt(np.mean(np.square(scores), axis=0)) == pytest.approx(1, abs=0.35)


def test_a_mass_of_zero_is_found_from_logged_controls_and_so_is_the_start_speed():
    time = np.linspace(0, 2, 41)
    push, travel = (
        np.where(time < 0.999, 6.0, 0.0),
        np.where(time < 1, time**2, 2 * time - 1) + 0.1 + 0.5 * time,
    )
    wanted = [("bob", "mass"), ("bob", "speed")]
    found = rbsim.identify(
        oscillator(0, motor=True), time, joints={"bob": travel}, controls=push, parameters=wanted
    )
    assert found.values == pytest.approx((3, 0.5), rel=1e-7)
    assert found.start_v == pytest.approx([0.5])


def test_friction_is_found_from_a_guess_at_which_nothing_slides():
    spec, time = rbsim.Spec(gravity=(0.5 * G, 0, -G)), np.linspace(0, 1, 30)
    spec.add_body("floor", joint=rbsim.Fixed(), shapes=[rbsim.Plane()], friction=1)
    spec.add_body("box", position=(0, 0, 0.05), shapes=[rbsim.Box((0.4, 0.4, 0.1))], friction=0.9)
    track = np.c_[(0.5 - 0.3) * G * time**2 / 2, 0 * time, 0 * time + 0.05]
    found = rbsim.identify(
        spec.compile(), time, positions={"box": noisy(track, 1e-3)}, parameters=[("box", "friction")]
    )
    assert found.values == pytest.approx([0.3**2], rel=0.01)


def tumbler(inertia):
    spec = rbsim.Spec(gravity=(0, 0, 0))
    spec.add_body("top", joint=rbsim.Free(angular_velocity=(1, 3, 0.5)), mass=1, inertia=inertia)
    spec.add_force("top", torque=(0.3, -0.2, 0.5))
    return spec.compile()


def test_a_whole_inertia_from_orientations_of_either_sign():
    tensor = np.array([(1, 0.1, -0.2), (0.1, 1.6, 0.15), (-0.2, 0.15, 2)])
    run = rbsim.simulate(tumbler(tensor), 6, fps=20)
    turns = noisy(run.orientation("top"), 1e-3) * (-1.0) ** np.arange(len(run.time))[:, None]
    found = rbsim.identify(
        tumbler((1, 1, 1)), run.time, orientations={"top": turns}, parameters=[("top", "inertia")]
    )
    np.testing.assert_allclose(found.spec.bodies["top"].inertia, tensor, atol=0.02)


@pytest.mark.filterwarnings("ignore::rbsim.ModelWarning")
@pytest.mark.parametrize("kind", ["inertia", "inertia.zz"])
def test_inertia_stays_physical_when_the_data_is_not(kind):
    run = rbsim.simulate(tumbler((1, 1.2, 2.6)), 2, fps=20)
    turns = {"top": run.orientation("top")}
    found = rbsim.identify(tumbler((1, 1.2, 1.5)), run.time, orientations=turns, parameters=[("top", kind)])
    least, middle, most = np.linalg.eigvalsh(found.spec.bodies["top"].inertia)
    assert least > 0
    assert 0 <= least + middle - most < 1e-3


def test_a_model_that_cannot_explain_the_data_has_not_converged():
    time = np.linspace(0, 5, 200)
    with pytest.warns(rbsim.ModelWarning, match="still misses the joint of 'bob'"):
        found = rbsim.identify(
            oscillator(stiffness=4), time, joints={"bob": ringing(time)}, parameters=SPRING[1:]
        )
    assert not found.converged
    with pytest.warns(rbsim.ModelWarning, match="ran out of steps"):
        record = {"bob": ringing(time)}
        assert not rbsim.identify(
            oscillator(), time, joints=record, parameters=SPRING, max_iterations=1
        ).converged


def swaying_log():
    """Of 2 kg with a stiffness of 50, a damping of 0.8 and a dry friction of 0.3."""
    time, rates = np.arange(0, 20, 0.005), np.array([[2.0], [7.0]])
    q, v, a = (
        0.1 * (rates**order * np.sin(rates * time + order * np.pi / 2)).sum(axis=0) for order in range(3)
    )
    return time, q, 2 * a + 50 * q + 0.8 * v + 0.3 * np.sign(v)


def test_efforts_with_lost_samples_give_mass_spring_damper_and_friction():
    time, q, effort = swaying_log()
    q, effort, kept = noisy(q, 1e-4), noisy(effort, 0.2, 1), np.random.default_rng(2).random(len(time)) > 0.05
    q[1000:1200] = np.nan
    wanted = [("bob", "mass"), *SPRING, ("bob", "joint_friction")]
    log = {"joints": {"bob": q[kept]}, "efforts": {"bob": effort[kept]}}
    found = rbsim.identify(oscillator(30), time[kept], parameters=wanted, **log)
    assert (np.abs(found.values - (2, 50, 0.8, 0.3)) < 4 * found.deviations).all()
    assert (found.deviations < (0.002, 0.002, 0.1, 0.15) * found.values).all()


def test_progress_can_cancel():
    def cancel(share, residual):
        assert 0 < share < 1 and residual > 0
        raise KeyboardInterrupt

    time = np.linspace(0, 5, 200)
    with pytest.raises(KeyboardInterrupt):
        rbsim.identify(oscillator(), time, joints={"bob": ringing(time)}, parameters=SPRING, progress=cancel)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({}, "nothing to fit"),
        ({"joints": {"bop": [0, 1, 2]}}, "Did you mean 'bob'"),
        ({"joints": [0, 1, 2]}, "dictionary"),
        ({"positions": {"bob": [0, 1, 2]}}, r"shape \(3, 3\)"),
        ({"joints": {"bob": [np.nan] * 3}}, "only NaN"),
        ({"joints": {"bob": [0, np.inf, 0]}}, "finite"),
        ({"joints": {"bob": [0, np.nan, 0]}}, "too few"),
        ({"orientations": {"bob": np.zeros((3, 4))}}, "all zeros"),
        ({"time": [0, 1, 1]}, "must rise"),
        ({"start": 0.5}, "after the first sample"),
        ({"efforts": {"bob": [0, 1, 2]}}, "lacks bob"),
        ({"efforts": {"bob": [0, 1, 2]}, "joints": {"bob": [0, 1, 2]}}, "100 samples"),
        ({"efforts": {"bob": [0, 1, 2]}, "parameters": [("bob", "restitution")]}, "can find only"),
    ],
)
def test_refusals(given, words):
    with pytest.raises(rbsim.ModelError, match=words):
        rbsim.identify(oscillator(), **{"time": [0, 1, 2], "parameters": SPRING, **given})
