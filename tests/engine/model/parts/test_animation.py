"""Bodies that follow tracks."""

import numpy as np
import pytest
from scenes import G, add_random_body, drift, random_forest, slider, totals, turn_between

import rbsim


def hand_with_pendulum(track):
    spec = rbsim.Spec()
    spec.add_body("hand", joint=rbsim.Prismatic(axis=(1, 0, 0)))
    spec.add_body("bob", "hand", joint=rbsim.Revolute(axis=(0, 1, 0)), mass=2, center_of_mass=(0, 0, -0.5))
    spec.add_animation("hand", track)
    return spec.compile()


def test_a_shaken_hand_swings_a_pendulum():
    time, reach, shake, own = np.linspace(0, 5, 1201), 1e-4, 3, np.sqrt(G / 0.5)
    run = rbsim.simulate(hand_with_pendulum(rbsim.Track(time, reach * (1 - np.cos(shake * time)))), 5)
    swing = reach * shake**2 / 0.5 / (own**2 - shake**2) * (np.cos(shake * time) - np.cos(own * time))
    assert run.q[:, 1] == pytest.approx(swing, abs=1e-9)


def test_a_sudden_start_of_the_hand_is_a_blow_to_the_pendulum():
    run = rbsim.simulate(hand_with_pendulum(rbsim.Track([1, 3], [0, 2], "linear")), 4)
    assert run.velocity("hand")[240] == pytest.approx((1, 0, 0))
    assert run.velocity("bob", (0, 0, -0.5))[240] == pytest.approx((0, 0, 0), abs=1e-12)
    assert run.drift.energy < 1e-9


@pytest.mark.parametrize("root", ["free", "spherical", "planar", "helical"])
def test_replaying_a_root_as_an_animation_moves_its_children_alike(root):
    spec = random_forest(2, bodies=4, joints=["revolute", "spherical"], root=root)
    model = spec.compile()
    real = rbsim.simulate(model, 1, fps=1000)
    spec.add_animation("b0", rbsim.Track(real.time, real.q[:, model.q_slice("b0")]))
    replay = rbsim.simulate(spec.compile(), 1, fps=1000)
    assert replay.q[:, model.q_slice("b0")] == pytest.approx(real.q[:, model.q_slice("b0")], abs=1e-12)
    assert replay.q == pytest.approx(real.q, abs=1e-5)
    assert replay.drift.energy < 1e-9


@pytest.mark.parametrize("until", [0, 0.5, 1])
def test_a_thrown_body_keeps_its_velocity(until):
    time = np.linspace(-1, 1, 201)
    turn = np.c_[np.cos(2 * time), np.sin(2 * time)[:, None] * (0.6, 0, 0.8)]
    # Flipped signs are the same orientations.
    poses = np.c_[time**2, 3 * time, 0 * time, turn * (-1) ** np.arange(201)[:, None]]
    spec = rbsim.Spec(gravity=(0, 0, 0))
    add_random_body(spec, np.random.default_rng(0), "stone", None, rbsim.Free())
    spec.add_animation(
        "stone", rbsim.Track(time[time <= until + 1e-9], poses[time <= until + 1e-9]), until=until
    )
    model = spec.compile()
    run, at = rbsim.simulate(model, 2, fps=100), round(100 * until)
    assert turn_between(run.orientation("stone")[: at + 1], turn[100 : 101 + at]).max() < 1e-12
    assert run.velocity("stone")[at] == pytest.approx((2 * until, 3, 0), abs=1e-9)
    assert run.angular_velocity("stone")[at] == pytest.approx((2.4, 0, 3.2), abs=1e-4)
    assert max(drift(series[at:]) for series in totals(model, run)) < 1e-10


def test_an_animation_ignores_limits_until_it_lets_go():
    spec = slider(1, limits=(0, 3), friction=0.25)
    spec.add_animation("block", rbsim.Track([0, 1, 2, 9], [0, -1, 1, 15], "linear"), until=2)
    run = rbsim.simulate(spec.compile(), 4, fps=2)
    assert run.q[:, 0] == pytest.approx([0, -0.5, -1, 0, 1, 1.96875, 2.875, 3, 3])


def test_a_body_without_mass_cannot_be_let_go():
    spec = slider(0)
    spec.add_animation("block", rbsim.Track([0, 2], [0, 1]), until=1)
    with pytest.raises(rbsim.SimulationError, match=r"'block' has no mass.* at 1 s"):
        rbsim.simulate(spec.compile(), 2)


def test_a_track_must_fit_its_joint():
    with pytest.raises(rbsim.ModelError, match="'block': a Prismatic joint needs 1 number"):
        slider(1).add_animation("block", rbsim.Track([0], [[1, 2, 3]]))
    with pytest.raises(rbsim.ModelError, match="cannot jump"):
        slider(1).add_animation("block", rbsim.Track([0], [1], "hold"))
