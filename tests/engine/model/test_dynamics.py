"""The dynamics of single states."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scenes import G, matrix_of, random_forest, random_state, rod_chain

import rbsim


@pytest.mark.parametrize("seed", range(20))
def test_aba_crba_and_rnea_agree(seed):
    model = random_forest(seed, bodies=12).compile()
    q, v, a = random_state(model, np.random.default_rng(seed))
    tau, mass = model.inverse_dynamics(q, v, a), model.mass_matrix(q)
    assert model.forward_dynamics(q, v, tau) == pytest.approx(a, abs=1e-11)
    assert model.forward_dynamics(q, v, tau, method="crba") == pytest.approx(a, abs=1e-11)
    assert mass @ a + model.inverse_dynamics(q, v, 0 * a) == pytest.approx(tau, abs=1e-11)
    assert np.array_equal(mass, mass.T)
    assert np.linalg.eigvalsh(mass).min() > 0


@pytest.mark.parametrize("seed", range(5))
def test_jacobian_maps_v_to_the_velocities_of_a_run(seed):
    model = random_forest(seed).compile()
    run, point = rbsim.simulate(model, 0.1, fps=20), (0.1, 0.2, -0.3)
    for body in model.body_names:
        motion = np.einsum("sij,sj->si", model.jacobian(run.q, body, point), run.v)
        assert motion == pytest.approx(
            np.hstack([run.angular_velocity(body), run.velocity(body, point)]), abs=1e-11
        )


@pytest.mark.parametrize("seed", range(5))
def test_start_coordinates_give_the_start_pose(seed):
    model = random_forest(seed).compile()
    poses = {None: (np.zeros(3), np.eye(3))}
    for body, position, quaternion in zip(
        model.spec.bodies.values(), *model.forward_kinematics(model.start_q), strict=True
    ):
        origin, axes = poses[body.parent]
        poses[body.name] = (
            origin + axes @ body.position,
            axes @ matrix_of(body.orientation),
        )
        assert position == pytest.approx(poses[body.name][0], abs=1e-13)
        assert matrix_of(quaternion) == pytest.approx(poses[body.name][1], abs=1e-13)


def test_batches_match_single_states_and_share_single_arguments():
    model, rng = random_forest(1).compile(), np.random.default_rng(0)
    q, v, tau = map(np.array, zip(*[random_state(model, rng) for _ in range(4)], strict=True))
    for row in range(4):
        assert np.array_equal(
            model.forward_dynamics(q, v, tau[0])[row], model.forward_dynamics(q[row], v[row], tau[0])
        )
        assert np.array_equal(
            model.inverse_dynamics(q[::-1], v, tau)[row], model.inverse_dynamics(q[3 - row], v[row], tau[row])
        )
        assert np.array_equal(model.mass_matrix(q)[row], model.mass_matrix(list(q[row])))
    assert model.forward_dynamics(q[:0], v[:0], tau[:0]).shape == (0, model.nv)


def test_threads_share_a_model_and_it_pickles():
    model, rng = random_forest(2, bodies=30).compile(), np.random.default_rng(0)
    states = [[np.tile(part, (200, 1)) for part in random_state(model, rng)] for _ in range(8)]
    twin = pickle.loads(pickle.dumps(model))
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda state: model.forward_dynamics(*state), states))
    assert np.array_equal(answers, [twin.forward_dynamics(*state) for state in states])


def test_model_is_frozen_when_compiled():
    spec = rod_chain(1, 1, 1)
    model = spec.compile()
    spec.add_force("rod0", torque=(0, 5, 0))
    spec.add_body("late", mass=1)
    assert model.body_names == ("rod0",)
    assert not model.spec.forces


def test_a_thousand_links_keep_their_digits():
    model = rod_chain(1000, 0.01, 0.01).compile()
    rest = np.zeros(1000)
    assert model.inverse_dynamics(rest, rest, rest)[0] == pytest.approx(-G * 10 * 5, rel=1e-13)
    assert np.abs(model.forward_dynamics(rest, rest, model.inverse_dynamics(rest, rest, rest))).max() < 1e-6


def test_massless_link_between_two_joints_is_fine():
    spec = rbsim.Spec()
    spec.add_body("ring", joint=rbsim.Revolute(axis=(1, 0, 0)))
    spec.add_body("core", "ring", joint=rbsim.Revolute(axis=(0, 1, 0)), mass=1, inertia=(1, 2, 2.5))
    model = spec.compile()
    assert model.mass_matrix([0, 0]) == pytest.approx(np.diag([1, 2]))
    assert model.forward_dynamics([0, 0], [0, 0], [1, 1]) == pytest.approx([1, 0.5])


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"joint": rbsim.Prismatic()}, "has no mass"),
        ({"mass": 2}, "is a point mass"),
        ({"mass": 2, "joint": rbsim.Spherical(anchor=(0.3, 0.7, -0.2))}, "is a point mass"),
        ({"mass": 2, "inertia": (0, 1, 1), "joint": rbsim.Revolute(axis=(1, 0, 0))}, "has no inertia"),
    ],
)
def test_only_what_inverts_a_singular_mass_matrix_refuses(body, words):
    spec = rod_chain(1, 1, 1)
    spec.add_body("ghost", "rod0", orientation=(0.3, 0.5, -0.2, 0.7), **body)
    model = spec.compile()
    q, v = model.start_q, model.start_v
    assert np.isfinite(model.inverse_dynamics(q, v, v)).all()
    assert np.linalg.eigvalsh(model.mass_matrix(q))[0] == pytest.approx(0, abs=1e-12)
    for method in ("aba", "crba"):
        with pytest.raises(rbsim.ModelError, match=f"'ghost' {words}"):
            model.forward_dynamics(q, v, v, method)
    with pytest.raises(rbsim.SimulationError, match=f"'ghost' {words}"):
        rbsim.simulate(model, 1)


def test_bad_states_are_refused():
    model = random_forest(0, bodies=1, joints=["spherical"]).compile()
    q, v = model.start_q, model.start_v
    with pytest.raises(rbsim.ModelError, match=r"q must have shape \(4,\)"):
        model.mass_matrix(v)
    with pytest.raises(rbsim.ModelError, match="v must hold finite"):
        model.inverse_dynamics(q, v * np.nan, v)
    with pytest.raises(rbsim.ModelError, match="batches of one length"):
        model.forward_dynamics([q, q], [v, v, v], v)
    for ask in (model.mass_matrix, model.forward_kinematics, lambda q: model.forward_dynamics(q, v, v)):
        with pytest.raises(rbsim.ModelError, match=r"'b0'.*quaternion"):
            ask(0 * q)
