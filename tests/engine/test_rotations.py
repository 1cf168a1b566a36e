import numpy as np
import pytest
from numpy.testing import assert_array_equal

from rbsim import ModelError, rotations
from rbsim.rotations import Rotation

TAIT_BRYAN = ["xyz", "xzy", "yxz", "yzx", "zxy", "zyx"]
PROPER = ["xyx", "xzx", "yxy", "yzy", "zxz", "zyz"]
every_sequence = pytest.mark.parametrize("sequence", TAIT_BRYAN + PROPER)
both_kinds = pytest.mark.parametrize("intrinsic", [True, False])
both_frames = pytest.mark.parametrize("frame", ["world", "body"])


@pytest.fixture
def rng():
    return np.random.default_rng(20)


def close(found, expected, tolerance=1e-14):
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)


def about(letter, angle):
    c, s = np.cos(angle), np.sin(angle)
    return np.array(
        {
            "x": [[1, 0, 0], [0, c, -s], [0, s, c]],
            "y": [[c, 0, s], [0, 1, 0], [-s, 0, c]],
            "z": [[c, -s, 0], [s, c, 0], [0, 0, 1]],
        }[letter]
    )


def lock_angles(sequence):
    return (0, np.pi) if sequence in PROPER else (-np.pi / 2, np.pi / 2)


def slope(function, step=1e-3):
    near, far = function(step) - function(-step), function(2 * step) - function(-2 * step)
    return (8 * near - far) / (12 * step)


def spin_of(path, frame):
    """The angular velocity of a path of rotations at time 0, from its definition."""
    inverse, change = path(0).inverse().as_matrix(), slope(lambda time: path(time).as_matrix())
    cross = inverse @ change if frame == "body" else change @ inverse
    return np.stack([cross[..., 2, 1], cross[..., 0, 2], cross[..., 1, 0]], axis=-1)


def test_a_third_of_a_turn_about_the_diagonal_cycles_the_axes():
    turn = Rotation.from_axis_angle((2, 2, 2), 2 * np.pi / 3)
    close(turn.as_quaternion(), (0.5, 0.5, 0.5, 0.5))
    close(turn.as_matrix(), [[0, 0, 1], [1, 0, 0], [0, 1, 0]])
    close(turn.apply((1, 2, 3)), (3, 1, 2))


def test_every_form_round_trips_in_batches(rng):
    turns = Rotation(rng.normal(size=(20, 30, 4)))
    matrix = turns.as_matrix()
    assert matrix.shape == (20, 30, 3, 3)
    close(np.linalg.det(matrix), 1)
    close(Rotation.from_matrix(matrix).as_matrix(), matrix)
    close(Rotation.from_rotation_vector(turns.as_rotation_vector()).as_matrix(), matrix)
    close(Rotation.from_axis_angle(*turns.as_axis_angle()).as_matrix(), matrix)
    assert (Rotation.from_matrix(matrix).as_quaternion()[..., 0] >= 0).all()


@pytest.mark.parametrize("angle", [1e-100, 1e-12, 1e-6, 1, np.pi - 1e-6, np.pi - 1e-12])
def test_tiny_turns_and_near_half_turns_keep_their_digits(rng, angle):
    axes = rng.normal(size=(50, 3))
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    axis, found = Rotation.from_matrix(Rotation.from_axis_angle(axes, angle).as_matrix()).as_axis_angle()
    close(found / angle, 1)
    close(axis, axes)


def test_no_turn_and_a_half_turn_have_an_axis():
    assert_array_equal(np.hstack(Rotation().as_axis_angle()), (0, 0, 1, 0))
    close(np.hstack(Rotation.from_matrix(np.diag([-1, 1, -1])).as_axis_angle()), (0, 1, 0, np.pi))


def test_a_quaternion_is_normalised_and_keeps_its_sign():
    close(Rotation((-3, 0, 4, 0)).as_quaternion(), (-0.6, 0, 0.8, 0))


def test_a_matrix_typed_to_four_places_gives_the_nearest_rotation(rng):
    typed = Rotation(rng.normal(size=(100, 4))).as_matrix().round(4)
    left, _, right = np.linalg.svd(typed)
    close(Rotation.from_matrix(typed).as_matrix(), left @ right)


def test_rotations_compose_and_broadcast_like_matrices(rng):
    left, right = Rotation(rng.normal(size=(5, 1, 4))), Rotation(rng.normal(size=(7, 4)))
    assert (left @ right).shape == (5, 7)
    close((left @ right).as_matrix(), left.as_matrix() @ right.as_matrix())
    close((left @ right)[..., 2].as_matrix(), left.as_matrix()[:, 0] @ right[2].as_matrix())
    vectors = rng.normal(size=(7, 3))
    close(right.inverse().apply(right.apply(vectors)), vectors)
    assert len(list(right)) == 7


def test_an_empty_batch_stays_empty():
    empty = Rotation.from_matrix(np.zeros((0, 3, 3)))
    assert empty.as_euler("zyx", intrinsic=True).shape == empty.as_rotation_vector().shape == (0, 3)


@every_sequence
@both_kinds
def test_euler_angles_are_three_turns_in_order(rng, sequence, intrinsic):
    angles = rng.uniform(-7, 7, 3)
    first, second, third = map(about, sequence, angles)
    expected = first @ second @ third if intrinsic else third @ second @ first
    for spelling in (sequence, sequence.upper()):
        close(Rotation.from_euler(angles, spelling, intrinsic=intrinsic).as_matrix(), expected)


@every_sequence
@both_kinds
def test_euler_angles_in_range_come_back(rng, sequence, intrinsic):
    low, high = lock_angles(sequence)
    angles = rng.uniform((-np.pi, low + 0.05, -np.pi), (np.pi, high - 0.05, np.pi), (200, 3))
    turns = Rotation.from_euler(angles, sequence, intrinsic=intrinsic)
    close(turns.as_euler(sequence, intrinsic=intrinsic), angles, 1e-13)
    close(Rotation(-turns.as_quaternion()).as_euler(sequence, intrinsic=intrinsic), angles, 1e-13)


@every_sequence
@both_kinds
def test_the_rotation_survives_at_and_near_gimbal_lock(rng, sequence, intrinsic):
    for lock in lock_angles(sequence):
        for miss in (0, 1e-15, 1e-13, -1e-10, 1e-7, -1e-4):
            angles = rng.uniform(-3, 3, (30, 3))
            angles[:, 1] = lock + miss
            matrix = Rotation.from_euler(angles, sequence, intrinsic=intrinsic).as_matrix()
            found = Rotation.from_matrix(matrix).as_euler(sequence, intrinsic=intrinsic)
            close(Rotation.from_euler(found, sequence, intrinsic=intrinsic).as_matrix(), matrix)
            if miss == 0:
                close(found[:, 1:] - (lock, 0), 0)


@every_sequence
@both_kinds
@both_frames
def test_euler_rates_give_the_angular_velocity_and_back(rng, sequence, intrinsic, frame):
    angles, rates = rng.uniform(0.2, 1.3, (10, 3)), rng.normal(size=(10, 3))
    spin = spin_of(
        lambda time: Rotation.from_euler(angles + time * rates, sequence, intrinsic=intrinsic), frame
    )
    convention = {"sequence": sequence, "intrinsic": intrinsic, "frame": frame}
    close(rotations.angular_velocity_from_euler(angles, rates, **convention), spin, 1e-9)
    close(rotations.euler_rates(angles, spin, **convention), rates, 1e-8)


def test_a_tops_body_rates_are_eulers_kinematic_equations():
    (precession, tilt, spin), rates = (0.3, 0.7, 1.1), (2.0, 0.5, 30.0)
    expected = (
        rates[0] * np.sin(tilt) * np.sin(spin) + rates[1] * np.cos(spin),
        rates[0] * np.sin(tilt) * np.cos(spin) - rates[1] * np.sin(spin),
        rates[0] * np.cos(tilt) + rates[2],
    )
    angles = (precession, tilt, spin)
    close(
        rotations.angular_velocity_from_euler(angles, rates, "zxz", intrinsic=True, frame="body"),
        expected,
        1e-13,
    )


@every_sequence
@both_kinds
def test_euler_rates_at_gimbal_lock_are_refused_by_index(sequence, intrinsic):
    for lock in lock_angles(sequence):
        with pytest.raises(ModelError, match=rf"angles\[1\] are at the gimbal lock of '{sequence}'"):
            rotations.euler_rates([(1, 1, 1), (1, lock, 2)], (1, 2, 3), sequence, intrinsic=intrinsic)


@both_frames
@pytest.mark.parametrize("size", [0, 1e-9, 1e-4, 1e-2, 1])
def test_the_rates_of_the_other_forms_give_the_angular_velocity_and_back(rng, frame, size):
    vector, rate = size * rng.normal(size=(10, 3)), rng.normal(size=(10, 3))

    def path(time):
        return Rotation.from_rotation_vector(vector + time * rate)

    spin = spin_of(path, frame)
    for form, to_rate, to_spin in (
        (lambda time: vector + time * rate, "rotation_vector_rate", "angular_velocity_from_rotation_vector"),
        (lambda time: 3 * path(time).as_quaternion(), "quaternion_rate", "angular_velocity_from_quaternion"),
        (lambda time: path(time).as_matrix(), "matrix_rate", "angular_velocity_from_matrix"),
    ):
        close(getattr(rotations, to_rate)(form(0), spin, frame=frame), slope(form), 1e-9)
        close(getattr(rotations, to_spin)(form(0), slope(form), frame=frame), spin, 1e-9)


@pytest.mark.parametrize("samples", [2, 3, 40])
def test_a_steady_spin_is_exact_from_uneven_samples_of_either_sign(rng, samples):
    time = np.cumsum(rng.uniform(0.01, 0.1, samples))
    spins, start = np.array([[(10, -20, 15)], [(0, 0, 1)]]), Rotation(rng.normal(size=4))
    quaternions = (Rotation.from_rotation_vector(time[:, None] * spins) @ start).as_quaternion()
    turns = Rotation(quaternions * rng.choice([-1, 1], (samples, 1)))
    in_world = np.broadcast_to(spins, (2, samples, 3))
    close(rotations.angular_velocity_from_samples(time, turns), in_world, 1e-12)
    close(
        rotations.angular_velocity_from_samples(time, turns, frame="body"),
        start.inverse().apply(in_world),
        1e-12,
    )


@both_frames
def test_angular_velocity_from_samples_is_second_order_ends_included(frame):
    def error(spans):
        time = np.cumsum(np.resize([0.5, 1.5], spans)) / spans
        angles = np.stack([2 * time, 1 + 0.3 * np.sin(3 * time), 5 * time**2], axis=-1)
        rates = np.stack([2 + 0 * time, 0.9 * np.cos(3 * time), 10 * time], axis=-1)
        exact = rotations.angular_velocity_from_euler(angles, rates, "zxz", intrinsic=True, frame=frame)
        turns = Rotation.from_euler(angles, "zxz", intrinsic=True)
        return np.abs(rotations.angular_velocity_from_samples(time, turns, frame=frame) - exact).max()

    assert error(200) / error(400) == pytest.approx(4, rel=0.05)


THREE = Rotation(np.eye(4)[:3])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Rotation((1, 0, 0)), r"quaternion must have shape \(..., 4\)"),
        (lambda: Rotation(1), r"quaternion must have shape \(..., 4\)"),
        (lambda: Rotation([(1, 0, 0, 0), (0, 0, 0, 0)]), r"quaternion\[1\] is all zeros"),
        (lambda: Rotation((np.nan, 0, 0, 1)), "finite"),
        (lambda: Rotation("wxyz"), "numbers only"),
        (lambda: Rotation.from_matrix(np.eye(4)), r"shape \(..., 3, 3\)"),
        (lambda: Rotation.from_matrix(1.01 * np.eye(3)), "Remove any scale"),
        (lambda: Rotation.from_matrix([np.eye(3), -np.eye(3)]), r"matrix\[1\] is a mirror"),
        (lambda: Rotation.from_axis_angle((0, 0, 0), 1), "axis is all zeros"),
        (lambda: Rotation.from_axis_angle(np.eye(3), (1, 2)), r"axis \(3,\) and angle \(2,\)"),
        (lambda: Rotation().as_euler("xxy", intrinsic=True), "sequence must be one of"),
        (lambda: Rotation().as_euler("xyz", intrinsic="no"), "True or False"),
        (lambda: THREE @ THREE[:2], "batch axes"),
        (lambda: THREE.apply(np.ones((2, 3))), "batch axes"),
        (lambda: rotations.matrix_rate(np.eye(3), (1, 0, 0), frame="local"), "'world', 'body'"),
        (lambda: rotations.quaternion_rate(np.eye(4), np.eye(3)), "batch axes"),
        (lambda: rotations.rotation_vector_rate((0, 2 * np.pi, 0), (1, 0, 0)), "whole number of turns"),
        (lambda: rotations.angular_velocity_from_samples((0, 1), THREE), "a rotation for each"),
        (lambda: rotations.angular_velocity_from_samples((0, 1, 1), THREE), r"time\[2\] is not after"),
    ],
)
def test_bad_input_says_what_is_wrong(call, message):
    with pytest.raises(ModelError, match=message):
        call()


def test_arrays_are_not_taken_for_rotations():
    with pytest.raises(TypeError, match="apply"):
        Rotation() @ np.ones(3)
    with pytest.raises(TypeError, match="Rotation"):
        rotations.angular_velocity_from_samples((0, 1), np.eye(4)[:2])
    with pytest.raises(TypeError, match="as_quaternion"):
        list(Rotation())
