from itertools import product

import numpy as np
import pytest
from scipy.spatial import transform

from rbsim.rotations import Rotation, angular_velocity_from_samples

SEQUENCES = [a + b + c for a, b, c in product("xyz", repeat=3) if a != b != c]


def agree(ours, theirs, tolerance=1e-13):
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance)


def both(seed):
    quaternions = np.random.default_rng(seed).normal(size=(500, 4))
    return Rotation(quaternions), transform.Rotation.from_quat(quaternions, scalar_first=True)


def test_conversions_and_products_match():
    (ours, theirs), (our_other, their_other) = both(1), both(2)
    agree(ours.as_matrix(), theirs.as_matrix())
    agree(ours.as_rotation_vector(), theirs.as_rotvec())
    agree(ours.as_axis_angle()[1], theirs.magnitude())
    canonical = theirs.as_quat(canonical=True, scalar_first=True)
    agree(Rotation.from_matrix(theirs.as_matrix()).as_quaternion(), canonical)
    agree(Rotation.from_rotation_vector(theirs.as_rotvec()).as_quaternion(), canonical)
    agree((ours @ our_other).as_matrix(), (theirs * their_other).as_matrix())


@pytest.mark.filterwarnings("ignore:Gimbal lock")
@pytest.mark.parametrize(("sequence", "intrinsic"), list(product(SEQUENCES, [True, False])))
def test_euler_angles_match_gimbal_lock_included(sequence, intrinsic):
    ours, theirs = both(3)
    spelled = sequence.upper() if intrinsic else sequence
    angles = theirs.as_euler(spelled)
    agree(ours.as_euler(sequence, intrinsic=intrinsic), angles)
    agree(Rotation.from_euler(angles, sequence, intrinsic=intrinsic).as_matrix(), theirs.as_matrix())

    angles[:, 1] = np.resize([0, np.pi], len(angles)) - (0 if sequence[0] == sequence[2] else np.pi / 2)
    locked = Rotation.from_euler(angles, sequence, intrinsic=intrinsic).as_euler(
        sequence, intrinsic=intrinsic
    )
    agree(locked, transform.Rotation.from_euler(spelled, angles).as_euler(spelled))


def test_angular_velocity_from_samples_matches_a_rotation_splines():
    spline = transform.RotationSpline(np.arange(5), both(4)[1][:5])
    time = np.linspace(1.1, 1.9, 2001)
    turns = Rotation(spline(time).as_quat(scalar_first=True))
    agree(angular_velocity_from_samples(time, turns, frame="body"), spline(time, 1), 1e-5)
