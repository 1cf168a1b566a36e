"""Corners and jumps in tracks."""

import numpy as np
import pytest

import rbsim

# The cubic t^3, and after a jump the line 5 - t.
BROKEN = rbsim.Track([0, 0.25, 0.5, 1, 1, 2], [0, 0.25**3, 0.125, 1, 4, 3])


def test_each_side_of_a_repeated_time_is_interpolated_on_its_own():
    times = [-1, 0.9, 1, 1.5, 3]
    np.testing.assert_allclose(BROKEN.at(times)[:, 0], [0, 0.729, 4, 3.5, 3])
    np.testing.assert_allclose(BROKEN.at(times, derivative=1)[:, 0], [0, 2.43, -1, -1, 0])
    assert BROKEN.jumps.tolist() == [1]
    assert rbsim.Track([1], [7]).at([0, 2]).tolist() == [[7], [7]]


def test_a_motor_follows_a_jump_and_an_animation_refuses_it():
    spec = rbsim.Spec(gravity=(0, 0, 0))
    spec.add_body("cart", joint=rbsim.Prismatic(), mass=1)
    with pytest.raises(rbsim.ModelError, match="cannot jump, as at 1 s"):
        spec.add_animation("cart", BROKEN)
    spec.add_motor("cart", target=BROKEN)
    assert rbsim.simulate(spec.compile(), 2).v[-1, 0] == pytest.approx(0.25 + 3.5, abs=1e-12)


@pytest.mark.parametrize("times", [[0, 0, 1], [0, 1, 1], [0, 1, 1, 1, 2]])
def test_a_corner_needs_keys_on_both_sides(times):
    with pytest.raises(rbsim.ModelError, match="must rise"):
        rbsim.Track(times, np.zeros(len(times)))
