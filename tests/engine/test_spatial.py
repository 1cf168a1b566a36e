import numpy as np
import pytest
from spatial_samples import SpatialSamples

from rbsim import ModelError
from rbsim.rotations import Rotation
from rbsim.spatial import (
    ArticulatedInertia,
    ForceVector,
    MotionVector,
    RigidInertia,
    Transform,
    adjoint,
    cross_force,
    cross_motion,
    exp,
    log,
)


@pytest.fixture(params=range(5))
def some(request):
    return SpatialSamples(request.param)


def same(found, expected, tolerance=1e-12):
    def numbers(value):
        convert = getattr(value, "as_array", None) or getattr(value, "as_matrix", None)
        return convert() if convert else value

    np.testing.assert_allclose(numbers(found), numbers(expected), rtol=0, atol=tolerance)


def series_exponential(matrix):
    total = term = np.eye(len(matrix))
    for order in range(1, 60):
        term = term @ matrix / order
        total = total + term
    return total


def test_the_angular_part_comes_first_and_vectors_add_and_scale():
    a, b = MotionVector(angular=(1, 2, 3), linear=(4, 5, 6)), MotionVector(linear=(1, 0, 0))
    same(a, (1, 2, 3, 4, 5, 6))
    same(np.float64(2) * a - b * 3 + -a / 2, (1.5, 3, 4.5, 3, 7.5, 9))


def test_a_force_at_a_distance_has_a_moment_and_a_distant_hinge_sweeps_the_origin():
    arm = Transform(position=(2, 0, 0))
    same(arm @ ForceVector(linear=(0, 3, 0)), (0, 0, 6, 0, 3, 0))
    same(arm @ MotionVector(angular=(0, 0, 3)), (0, 0, 3, 0, -6, 0))


def test_transforms_compose_and_invert_like_their_matrices(some):
    a, b = some.transform(), some.transform()
    same(a @ b, a.as_matrix() @ b.as_matrix())
    same(a.inverse(), np.linalg.inv(a.as_matrix()))
    same(Transform.from_matrix(a.as_matrix()), a)
    same(a.apply(np.eye(3)), (a.as_matrix()[:3, :3] + a.as_matrix()[:3, 3:]).T)
    for quantity in (some.motion(), some.force(), some.inertia(), ArticulatedInertia(some.inertia())):
        same((a @ b) @ quantity, a @ (b @ quantity))


def test_power_products_and_momentum_are_the_same_in_every_frame(some):
    x, v, m, f, inertia = some.transform(), some.motion(), some.motion(), some.force(), some.inertia()
    same((x @ f).dot(x @ m), m.dot(f))
    same(cross_motion(x @ v, x @ m), x @ cross_motion(v, m))
    same(cross_force(x @ v, x @ f), x @ cross_force(v, f))
    same((x @ inertia) @ (x @ v), x @ (inertia @ v))
    same(x @ ArticulatedInertia(inertia), x @ inertia)


def test_the_cross_products_are_a_lie_bracket_and_its_dual(some):
    a, b, c, f = some.motion(), some.motion(), some.motion(), some.force()
    same(cross_motion(a, b), -cross_motion(b, a))
    terms = [cross_motion(p, cross_motion(q, r)) for p, q, r in ((a, b, c), (b, c, a), (c, a, b))]
    same(sum(terms, MotionVector()), np.zeros(6))
    same(cross_motion(a, b).dot(f), -b.dot(cross_force(a, f)))


def test_adjoints_are_the_matrices_of_transforming_and_crossing(some):
    x, v, m, f = some.transform(), some.motion(), some.motion(), some.force()
    same(x @ m, adjoint(x) @ m.as_array())
    same(x @ f, adjoint(x.inverse()).T @ f.as_array())
    same(cross_motion(v, m), adjoint(v) @ m.as_array())
    same(x @ exp(v) @ x.inverse(), exp(x @ v))


def test_exp_of_a_screw_turns_about_its_line_and_advances_along_it():
    screw = Transform(position=(1, 0, 0)) @ MotionVector((0, 0, np.pi / 2), (0, 0, 0.25))
    same(exp(screw), Transform((1, -1, 0.25), Rotation.from_axis_angle((0, 0, 1), np.pi / 2)))


@pytest.mark.parametrize("angle", [0, 1e-12, 1e-6, 9e-5, 2e-4, 1e-2, 1, np.pi - 1e-9])
def test_exp_is_the_power_series_and_log_undoes_it_at_every_angle(some, angle):
    drawn = some.motion()
    motion = MotionVector(drawn.angular * angle / np.linalg.norm(drawn.angular), drawn.linear)
    same(adjoint(exp(motion)), series_exponential(adjoint(motion)), 1e-14)
    same(log(exp(motion)), motion, 1e-14)


@pytest.mark.parametrize("angle", [np.pi, 4, 2 * np.pi, 20])
def test_log_takes_the_short_way_to_the_same_pose(angle):
    pose = exp(MotionVector(np.array([0.6, 0, 0.8]) * angle, (1, 2, 3)))
    assert np.linalg.norm(log(pose).angular) <= np.pi + 1e-15
    same(exp(log(pose)), pose)


def test_the_equation_of_motion_is_newtons_and_eulers(some):
    body, v, a = some.inertia(), some.motion(), some.motion()
    center, spin = body.center_of_mass, v.angular
    center_velocity = v.linear + np.cross(spin, center)
    force = body.mass * (a.linear + np.cross(a.angular, center) + np.cross(spin, center_velocity))
    torque = body.inertia @ a.angular + np.cross(spin, body.inertia @ spin)
    same(body @ a + cross_force(v, body @ v), Transform(center) @ ForceVector(torque, force))
    same(body.solve(body @ a), a)


def test_welded_inertias_add_as_matrices(some):
    a, b = some.inertia(), some.inertia()
    assert isinstance(a + b, RigidInertia)
    for total in (a + b, a + ArticulatedInertia(b), ArticulatedInertia(a) + b):
        same(total, a.as_matrix() + b.as_matrix())
    same(RigidInertia(0) + RigidInertia(0), np.zeros((6, 6)))


def test_a_rod_pushed_at_its_hinged_end_feels_a_quarter_of_its_mass():
    rod = RigidInertia(12, (0.5, 0, 0), (0, 1, 1))
    felt = ArticulatedInertia(rod).through_joint(MotionVector(angular=(0, 0, 1)))
    same(felt @ MotionVector(linear=(0, 1, 0)), ForceVector(linear=(0, 3, 0)))
    same(felt @ MotionVector(linear=(1, 0, 0)), ForceVector(linear=(12, 0, 0)))


def test_a_joint_passes_no_force_along_its_axes(some):
    body, axes = ArticulatedInertia(some.inertia()), [some.motion() for _ in range(3)]
    felt = body.through_joint(*axes)
    for axis in axes:
        same(felt @ axis, np.zeros(6))
    same(felt, body.through_joint(axes[0]).through_joint(*axes[1:]))
    same(body.through_joint(), body)
    same(some.transform() @ body.through_joint(*map(MotionVector.from_array, np.eye(6))), np.zeros((6, 6)))


def test_a_speck_of_dust_has_an_inverse_inertia():
    speck = RigidInertia(1e-15, inertia=(1e-28, 1e-28, 1e-28))
    same(speck.solve(ForceVector((1e-28, 0, 0), (0, 1e-15, 0))), (1, 0, 0, 0, 1, 0))


def test_values_keep_their_own_numbers():
    typed = np.ones(3)
    motion, pose = MotionVector(typed), Transform(typed)
    typed[0] = motion.as_array()[0] = 5
    same(motion.angular, pose.position)
    with pytest.raises(ValueError, match="read-only"):
        motion.angular[0] = 5


@pytest.mark.parametrize(
    "call",
    [
        lambda: MotionVector() + ForceVector(),
        lambda: ForceVector() - MotionVector(),
        lambda: MotionVector().dot(MotionVector()),
        lambda: cross_motion(MotionVector(), ForceVector()),
        lambda: cross_force(MotionVector(), MotionVector()),
        lambda: RigidInertia(1) @ ForceVector(),
        lambda: exp(ForceVector()),
    ],
)
def test_motions_and_forces_do_not_mix(call):
    with pytest.raises(TypeError, match=r"must be a \w+Vector, not a \w+Vector"):
        call()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: MotionVector(np.ones(6)), r"angular must have shape \(3,\)"),
        (lambda: ForceVector(linear=(0, np.inf, 0)), "linear must hold finite"),
        (lambda: Transform(orientation=np.eye(3)), r"orientation \(w, x, y, z\)"),
        (lambda: Transform(orientation=Rotation(np.eye(4))), "one rotation"),
        (lambda: Transform.from_matrix(Transform((1, 2, 3)).as_matrix().T), "transposed"),
        (lambda: Transform.from_matrix(np.diag([2, 2, 2, 1])), "scale"),
        (lambda: RigidInertia(-1), "mass must be zero or more"),
        (lambda: RigidInertia(1, inertia=np.triu(np.ones((3, 3)))), "symmetric"),
        (lambda: RigidInertia(1, (0.1, 0.2, 0.3)).solve(ForceVector()), "no inverse"),
        (lambda: ArticulatedInertia(RigidInertia(1)).through_joint(MotionVector((0, 0, 1))), "some mass"),
        (lambda: ArticulatedInertia(np.eye(6)).through_joint(*[MotionVector((0, 0, 1))] * 2), "independent"),
    ],
)
def test_bad_input_says_what_is_wrong(call, message):
    with pytest.raises(ModelError, match=message):
        call()
