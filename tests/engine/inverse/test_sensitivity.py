"""Derivatives of the dynamics and of whole runs: against dual numbers, closed forms and differences."""

import math

import numpy as np
import pytest
from contact_scenes import on_floor, turn
from scenes import G, random_forest, random_state, slider

import rbsim
from rbsim.kernels.dynamics import crba, queries, rnea
from rbsim.kernels.language import DUAL
from rbsim.model.workspace import Workspace
from rbsim.rotations import Rotation


def along_a_tangent(model, routine, shape, inputs, tangents):
    """The slope of one of the dynamics' routines by dual numbers. A quaternion q moves by q (0, turn) / 2."""
    rates = [np.zeros(model.nq), *tangents[1:]]
    for name in model.body_names:
        q, own, rate = (
            inputs[0][model.q_slice(name)],
            tangents[0][model.v_slice(name)],
            rates[0][model.q_slice(name)],
        )
        rate[: len(own)] = own
        if len(q) > len(own):
            rate[-4:] = np.r_[-q[-3:] @ own[-3:], q[-4] * own[-3:] + np.cross(q[-3:], own[-3:])] / 2
    duals = [
        np.c_[numbers, rate, np.zeros((len(rate), 3))].ravel()
        for numbers, rate in zip(inputs, rates, strict=True)
    ]
    answer = np.zeros((*shape, DUAL.words))
    Workspace(model.tree, model.spec.gravity, DUAL).run(routine, (), duals, answer)
    return answer[..., 1]


@pytest.mark.parametrize("seed", range(8))
def test_analytic_derivatives_equal_those_by_dual_numbers(seed):
    model, rng = random_forest(seed).compile(), np.random.default_rng(seed)
    state, tangents, nv = random_state(model, rng), rng.normal(size=(3, model.nv)), model.nv
    for analytic, routine in (
        (model.forward_dynamics_derivatives, queries.forward_dynamics),
        (model.inverse_dynamics_derivatives, rnea.inverse_dynamics),
    ):
        found = sum(slopes @ tangent for slopes, tangent in zip(analytic(*state), tangents, strict=True))
        assert found == pytest.approx(
            along_a_tangent(model, routine, (nv,), state, tangents), abs=1e-11 * np.abs(found).max()
        )
    by_duals = along_a_tangent(model, crba.mass_matrix, (nv, nv), state[:1], tangents[:1])
    assert model.mass_matrix_derivatives(state[0]) @ tangents[0] == pytest.approx(by_duals, abs=1e-11)


def test_derivatives_take_batches_and_refuse_what_has_no_mass():
    model = random_forest(1).compile()
    states = [random_state(model, np.random.default_rng(seed)) for seed in range(3)]
    batch = [np.array(column) for column in zip(*states, strict=True)]
    for function in model.forward_dynamics_derivatives, model.inverse_dynamics_derivatives:
        assert np.array_equal(np.array(function(*batch))[:, 2], function(*states[2]))
    assert np.array_equal(
        model.mass_matrix_derivatives(batch[0])[2], model.mass_matrix_derivatives(states[2][0])
    )
    with pytest.raises(rbsim.ModelError, match="'block' has no mass"):
        slider(0).compile().forward_dynamics_derivatives([0], [0], [0])
    with pytest.raises(rbsim.ModelError, match="v must hold finite"):
        slider(1).compile().forward_dynamics_derivatives([0], [np.nan], [0])


def assert_matches_differences(build, values, names, duration, body, fps=10, **settings):
    """`build` makes the Spec from the values, which go with the names."""
    found = rbsim.sensitivity(build(*values).compile(), duration, fps=fps, parameters=names, **settings)
    assert found.values == pytest.approx(values)
    for index, value in enumerate(values):
        nudge = 2e-6 * (abs(value) or 1) * np.eye(len(values))[index]
        ahead, behind = (
            rbsim.simulate(build(*values + side).compile(), duration, fps=fps, **settings)
            for side in (nudge, -nudge)
        )
        turned = (
            Rotation(ahead.orientation(body)) @ Rotation(behind.orientation(body)).inverse()
        ).as_rotation_vector()
        point = (0.1, 0.05, -0.02)
        for slopes, difference in (
            (found.position(body, point), ahead.position(body, point) - behind.position(body, point)),
            (found.velocity(body, point), ahead.velocity(body, point) - behind.velocity(body, point)),
            (found.orientation(body), turned),
        ):
            expected = difference / (2 * nudge[index])
            allowed = 1e-6 * max(np.abs(expected).max(), 1 / (abs(value) or 1))
            assert np.abs(slopes[..., index] - expected).max() < allowed, names[index]
    return found


def test_inertial_and_joint_parameters_of_a_floating_mechanism():
    def build(mass, center, moment, damping, stiffness, spin, pull, drag):
        spec = rbsim.Spec()
        spec.add_body(
            "base",
            joint=rbsim.Free((1, 0, 2), (spin, 1, 2)),
            mass=2,
            center_of_mass=(0.1, center, 0),
            inertia=[[0.1, moment, 0], [moment, 0.12, 0], [0, 0, 0.15]],
        )
        hinge = rbsim.Revolute((0, 1, 1), speed=3, damping=damping, stiffness=stiffness)
        spec.add_body(
            "arm",
            "base",
            position=(0.3, 0, 0),
            joint=hinge,
            shapes=[rbsim.Box((0.4, 0.1, 0.2), position=(0.2, 0, 0))],
            mass=mass,
        )
        spec.add_body(
            "hand", "arm", position=(0.4, 0, 0), joint=rbsim.Revolute(), mass=0.2, center_of_mass=(0.1, 0, 0)
        )
        spec.add_motor("hand", mode="position", target=0.5)
        spec.add_spring("base", None, other_point=(0, 0, 1), stiffness=pull)
        spec.add_drag("arm", linear=drag)
        return spec

    names = [
        ("arm", "mass"),
        ("base", "center_of_mass.y"),
        ("base", "inertia.xy"),
        ("arm", "damping"),
        ("arm", "stiffness"),
    ]
    names += [("base", "angular_velocity.x"), ("base", "stiffness"), ("arm", "drag")]
    assert_matches_differences(build, np.array([0.7, 0.05, 0.01, 0.1, 2, 0.5, 30, 0.2]), names, 1, "hand")


def test_rotor_coefficients():
    def build(thrust, torque):
        spec = rbsim.Spec()
        spec.add_body("craft", shapes=[rbsim.Box((0.3, 0.3, 0.1))], mass=0.5)
        spec.add_rotor(
            "craft",
            position=(0.01, 0, 0),
            thrust_coefficient=thrust,
            torque_coefficient=torque,
            lag=0.05,
            name="prop",
        )
        return spec

    names = [("prop", "thrust_coefficient"), ("prop", "torque_coefficient")]
    assert_matches_differences(build, np.array([1e-5, 1e-7]), names, 0.5, "craft", controls=[700, 600])


def test_start_state_and_controls_against_closed_forms():
    spec = slider(2)
    spec.add_motor("block")
    names = [("block", "q"), ("block", "v"), ("block", "control"), ("block", "damping")]
    found = rbsim.sensitivity(spec.compile(), 2, fps=1, parameters=names, controls=[4, 0])
    assert found.parameters[2:4] == (("block", "control", 0), ("block", "control", 1))
    assert found.q[-1, 0] == pytest.approx([1, 2, 0.75, 0.25, -7 / 6])


def test_slopes_are_right_where_the_run_stands_still():
    found = rbsim.sensitivity(slider(1, stiffness=100).compile(), 10, fps=5, parameters=[("block", "v")])
    assert found.q[:, 0, 0] == pytest.approx(np.sin(10 * found.time) / 10, abs=1e-8)


def test_turn_of_the_start_is_in_the_bodys_axes():
    spec = rbsim.Spec(gravity=(0, 0, 0))
    spec.add_body("ball", orientation=turn((0, 0, 1), 90), shapes=[rbsim.Sphere(1)])
    found = rbsim.sensitivity(spec.compile(), 1, fps=1, parameters=[("ball.rx", "q")])
    assert found.q[-1, :, 0] == pytest.approx([0, 0, 0, 1, 0, 0], abs=1e-9)
    assert found.orientation("ball")[-1, :, 0] == pytest.approx([0, 1, 0], abs=1e-9)


def test_dry_friction_and_limits_count_the_time_of_each_switch():
    def build(friction, speed, mass):
        spec = rbsim.Spec()
        joint = rbsim.Revolute((0, 1, 0), speed=speed, friction=friction, limits=(-1, 2.6))
        spec.add_body("upper", joint=joint, mass=1, center_of_mass=(0.5, 0, 0), inertia=[0.01] * 3)
        spec.add_body(
            "lower",
            "upper",
            position=(0.6, 0, 0),
            joint=rbsim.Revolute((0, 1, 0)),
            mass=mass,
            center_of_mass=(0.3, 0, 0),
        )
        return spec

    names = [("upper", "joint_friction"), ("upper", "speed"), ("lower", "mass")]
    found = assert_matches_differences(build, np.array([0.5, -1, 0.3]), names, 2, "lower", fps=200)
    assert found.run.q[:, 0].max() == pytest.approx(2.6, abs=0.01)


def test_bounce_accounts_for_its_time_of_impact():
    spec, height, bounce, end = on_floor(), 1.0, 0.7, 0.8
    spec.add_body("ball", position=(0, 0, height + 0.1), shapes=[rbsim.Sphere(0.1)], restitution=bounce)
    found = rbsim.sensitivity(
        spec.compile(), end, fps=5, parameters=[("ball", "position.z"), ("ball", "restitution")]
    )
    landing = math.sqrt(2 * height / G)
    since = end - landing
    by_height = (bounce * G * since - bounce * G * landing + G * since) / (G * landing)
    assert found.position("ball")[-1, 2] == pytest.approx([by_height, G * landing * since], rel=1e-7)


def test_block_that_slides_and_sticks():
    def build(speed, friction, mass):
        spec = on_floor(gravity=(0.5, 1, -G))
        spec.add_body(
            "block",
            position=(0, 0, 0.05),
            joint=rbsim.Free((speed, 0.4, 0)),
            shapes=[rbsim.Box((0.3, 0.2, 0.1))],
            friction=friction,
            mass=mass,
        )
        spec.add_force("block", (0, 1, 0))
        return spec

    names = [("block", "velocity.x"), ("block", "friction"), ("block", "mass")]
    found = assert_matches_differences(build, np.array([2, 0.4, 3]), names, 1, "block")
    assert np.abs(found.run.v[-1]).max() < 1e-9 < np.abs(found.position("block")[-1, 1]).min()


@pytest.mark.parametrize("shape", [rbsim.Sphere(0.1), rbsim.Box((0.3, 0.2, 0.1))], ids=["ball", "box"])
def test_throw_that_bounces_slides_and_rolls_or_sticks(shape):
    def build(height, speed, restitution, friction):
        spec, joint = on_floor(), rbsim.Free((speed, 0.3, 0), (1, -2, 0.5))
        surface = {"restitution": restitution, "friction": friction}
        spec.add_body(
            "body",
            position=(0, 0, height),
            orientation=turn((1, 2, 0), 20),
            joint=joint,
            shapes=[shape],
            **surface,
        )
        return spec

    names = [("body", "position.z"), ("body", "velocity.x"), ("body", "restitution"), ("body", "friction")]
    found = assert_matches_differences(build, np.array([0.4, 2, 0.4, 0.2]), names, 1.5, "body")
    assert len(found.run.contacts) > 2


@pytest.mark.parametrize(
    ("name", "message"),
    [
        (("blok", "mass"), "Did you mean 'block'"),
        (("block", "weight"), "one of 'mass'"),
        (("block", "mass.x"), "component"),
        (("block", "velocity"), "Prismatic joint has no velocity"),
        (("block", "drag"), "exactly one Drag"),
        ("block", "a pair"),
    ],
)
def test_bad_parameters_are_named(name, message):
    with pytest.raises(rbsim.ModelError, match=message):
        rbsim.sensitivity(slider(1).compile(), 1, parameters=[name])


def test_a_slope_holds_through_turns_of_several_radians_a_step():
    spec = rbsim.Spec(gravity=(0, 0, 0))
    spec.add_body("ball", joint=rbsim.Free(angular_velocity=(0, 0, 30)), shapes=[rbsim.Sphere(0.1)])
    slopes = rbsim.sensitivity(
        spec.compile(), 1, parameters=[("ball", "angular_velocity")], fps=1, integrator="rk4", step=0.1
    )
    assert slopes.orientation("ball")[-1, :, 2] == pytest.approx((0, 0, 1), abs=1e-9)
