"""Joints that pass between their tracks and physics."""

import pickle

import numpy as np
import pytest

import rbsim
from rbsim import Track

G = 9.81
LEVEL = (1, 0, 0, 0)


def carried(physics, track=None):
    """A ball whose track goes along x at 2 m/s, and turns about z at 1 rad/s."""
    spec, times = rbsim.Spec(), np.linspace(-1, 4, 201)
    rows = np.outer(times, (2, 0, 0, 0, 0, 0, 0))
    rows[:, 3], rows[:, 6] = np.cos(times / 2), np.sin(times / 2)
    spec.add_body("ball", shapes=[rbsim.Sphere(0.1)])
    spec.add_animation("ball", track or Track(times, rows), physics=physics)
    return spec


def smoothstep(share):
    share = np.clip(share, 0, 1)
    return share**2 * (3 - 2 * share)


def test_a_body_is_let_go_with_its_speed_caught_smoothly_and_let_go_again():
    physics = Track([0, 0.5, 0.5, 1, 1.5, 2, 2, 3], [0, 0, 1, 1, 0, 0, 1, 1])
    run = rbsim.simulate(carried(physics).compile(), 2.5)
    time = run.time
    first = np.maximum(time - 0.5, 0) ** 2 * (1 - smoothstep(2 * (time - 1)))
    expected = np.c_[2 * time, 0 * time, -G / 2 * (first + np.maximum(time - 2, 0) ** 2)]
    np.testing.assert_allclose(run.position("ball"), expected, atol=1e-6)
    np.testing.assert_allclose(run.angular_velocity("ball") - (0, 0, 1), 0, atol=1e-4)
    np.testing.assert_allclose(run.orientation("ball")[:, 3], np.sin(time / 2), atol=1e-4)


@pytest.mark.parametrize("share", [0, 0.25, 1])
def test_a_steady_share_gives_that_much_of_the_fall(share):
    run = rbsim.simulate(carried(Track([0], [share])).compile(), 1)
    np.testing.assert_allclose(run.position("ball")[:, 2], -share * G / 2 * run.time**2, atol=1e-8)


def test_a_release_on_a_corner_of_the_track_keeps_the_speed_of_arrival():
    track = Track([0, 9.7, 20], [(0, 0, 0, *LEVEL), (9.7, 0, 0, *LEVEL), (9.7, 0, 0, *LEVEL)], "linear")
    run = rbsim.simulate(carried(Track([0, 9.7], [0, 1], "hold"), track).compile(), 10, fps=10)
    assert run.velocity("ball")[-1] == pytest.approx((1, 0, -0.3 * G))


def lifting():
    """A tray falls to the floor with a box on it, and goes back up to its track."""
    spec = rbsim.Spec()
    spec.add_body("floor", joint=rbsim.Fixed(), shapes=[rbsim.Plane()])
    spec.add_body("tray", position=(0, 0, 0.5), shapes=[rbsim.Box((1, 1, 0.1))])
    spec.add_body("box", position=(0, 0, 0.65), shapes=[rbsim.Box((0.2, 0.2, 0.2))])
    physics = Track([0, 0.2, 0.2, 1, 2], [0, 0, 1, 1, 0])
    spec.add_animation("tray", Track([0], [(0, 0, 0.5, *LEVEL)]), physics=physics)
    return spec


def test_other_bodies_feel_the_mix():
    run = rbsim.simulate(lifting().compile(), 2.5)
    tray, box = (run.position(name)[:, 2] for name in ("tray", "box"))
    assert tray[[0, 240, 360, 600]] == pytest.approx((0.5, 0.05, 0.275, 0.5), abs=1e-3)
    assert np.abs(box - tray - 0.15).max() < 2e-3


@pytest.mark.parametrize("when", [{"until": 0.2}, {"physics": Track([0, 0.2, 0.2, 1, 2], [0, 0, 1, 1, 0])}])
def test_a_body_that_is_let_go_in_the_floor_is_eased_out_and_named_if_that_is_deep(when):
    def run(depth):
        spec = rbsim.Spec()
        spec.add_body("floor", joint=rbsim.Fixed(), shapes=[rbsim.Plane()])
        spec.add_body("foot", shapes=[rbsim.Box((0.25, 0.1, 0.06))])
        spec.add_animation("foot", Track([0], [(0, 0, 0.03 - depth, *LEVEL)]), **when)
        return rbsim.simulate(spec.compile(), 0.8).position("foot")[:, 2]

    assert run(0.028).max() == pytest.approx(0.03, abs=1e-3)
    with pytest.warns(rbsim.ModelWarning, match="overlap by 0.08 m as physics takes over"):
        run(0.08)


def test_a_pendulum_goes_back_to_its_track_while_another_swings_from_it():
    spec, rod = rbsim.Spec(), {"shapes": [rbsim.Sphere(0.05, position=(1, 0, 0))], "collides": False}
    spec.add_body("arm", joint=rbsim.Revolute((0, 1, 0)), **rod)
    spec.add_body("tip", "arm", position=(1, 0, 0), joint=rbsim.Spherical(), **rod)
    free = rbsim.simulate(spec.compile(), 0.5)
    spec.add_animation("arm", Track([0], [0]), physics=Track([0.5, 1], [1, 0]))
    run = rbsim.simulate(spec.compile(), 1.5)
    np.testing.assert_allclose(run.q[:121], free.q, atol=1e-8)
    assert np.abs(run.q[240:, 0]).max() < 1e-12
    assert np.abs(np.diff(run.velocity("tip", (1, 0, 0)), axis=0)).max() < 0.5


def test_a_run_is_the_same_however_it_is_cut_saved_and_restored():
    model = lifting().compile()
    whole, cut = rbsim.simulate(model, 2.2, fps=20), rbsim.Simulation(model, 2.2, fps=20)
    for samples in (3, 21, 30):
        cut.advance(np.inf, samples)
        cut.advance(0)
        state, cut = pickle.loads(pickle.dumps(cut.save())), rbsim.Simulation(model, 2.2, fps=20)
        cut.restore(state)
    cut.advance(np.inf)
    np.testing.assert_array_equal(cut.trajectory().q, whole.q)


def test_a_live_run_that_is_interrupted_within_a_mix_does_not_jump():
    live = rbsim.LiveSimulation(carried(Track([0.2, 1.2], [1, 0])).compile(), fps=100)
    live.advance_to(0.7)
    live.push("ball", (0, 0, 0))
    live.advance_to(1.3)
    places = live.trajectory().position("ball")
    assert np.abs(np.diff(places, 2, axis=0)).max() < 0.02
    assert places[-1] == pytest.approx((2.6, 0, 0))


def test_a_joint_breaks_on_time_within_a_mix_and_a_control_function_hears_each_time_once():
    spec, asked = carried(Track([0.2, 1], [1, 0])), []
    matter = {"shapes": [rbsim.Sphere(0.1)], "collides": False}
    spec.add_body("lamp", joint=rbsim.Fixed(), break_at=0.5, **matter)
    spec.add_body("wheel", joint=rbsim.Revolute(), **matter)
    spec.add_motor("wheel")
    run = rbsim.simulate(spec.compile(), 1.2, controls=lambda time, *_: asked.append(time) or [0.0])
    assert run.position("lamp")[-1, 2] == pytest.approx(-G / 2 * 0.7**2)
    assert run.position("ball")[-1] == pytest.approx((2.4, 0, 0))
    assert asked == sorted(set(asked))


@pytest.mark.parametrize(
    ("physics", "words"),
    [
        (0.5, "must be an rbsim.Track"),
        (Track([0, 1], [0, 2]), "from 0 to 1"),
        (Track([0, 1], [1, 0], "hold"), "jump"),
    ],
)
def test_a_share_that_cannot_be_followed_is_refused(physics, words):
    with pytest.raises(rbsim.ModelError, match=f"ball.*{words}"):
        carried(physics)
