"""The Gymnasium environment."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import rbsim
from rbsim.gym import Environment


def cart_pole():
    spec = rbsim.presets.swing_up(max_force=20)
    spec.add_imu("Pole", noise=0.1)
    spec.add_sensor("range", "Pole")
    return spec.compile()


def leaning(rng):
    return (0, rng.uniform(-0.1, 0.1)), None


@pytest.mark.filterwarnings("ignore:.*(infinity|normalized space)")
@pytest.mark.filterwarnings("error")
def test_it_passes_gymnasiums_checker():
    made = gymnasium.make(
        "rbsim/Model-v0", model=cart_pole(), start=leaning, reward=lambda stepper, _: -(stepper.q[1] ** 2)
    )
    check_env(made.unwrapped)
    assert (made.action_space.low, made.action_space.high) == (-20, 20)


def test_an_episode_is_the_steppers_and_ends_by_time_or_by_the_users_rule():
    model = cart_pole()
    environment, stepper = Environment(model, 0.02, duration=0.1), rbsim.Stepper(model, 0.02)
    environment.reset(options={"q": (0, 0.3)})
    stepper.reset(q=(0, 0.3))
    for count in range(1, 6):
        observation, reward, is_over, is_cut, _ = environment.step(np.float32([2]))
        stepper.step(2)
        assert (*observation[:4], reward, is_over, is_cut) == (*stepper.q, *stepper.v, 0, False, count == 5)
    own = Environment(
        model, observe=lambda it: it.q[0], terminated=lambda it: it.q[0] > 0, reward=lambda _, push: -push[0]
    )
    own.reset()
    observation, *rest = own.step([3])
    assert (observation.shape, *rest) == ((1,), -3, True, False, {})


def test_it_runs_in_gymnasiums_vector_environment_with_other_noise_in_each():
    many = gymnasium.make_vec("rbsim/Model-v0", 3, model=cart_pole())
    first, _ = many.reset(seed=1)
    assert len(set(first[:, 4])) == 3
    assert np.isfinite(many.step(np.ones((3, 1)))[0]).all()
