"""Bodies that weigh more or less than their mass would."""

import math

import numpy as np
import pytest
from scenes import random_forest

import rbsim

G = 9.81
BRICK = rbsim.Box((0.1, 0.2, 0.3), position=(0.05, -0.02, 0.1), orientation=(1, 0.2, 0.3, 0.1))


@pytest.mark.parametrize("conserve", [False, True])
def test_each_free_body_falls_at_its_own_rate_and_keeps_its_energy_and_momenta(conserve):
    spec, scales = rbsim.Spec(), (0, 1, 0.165, -0.5, 3)
    for scale in scales:
        spin = rbsim.Free(angular_velocity=(1, 7, 2))
        spec.add_body(str(scale), joint=spin, shapes=[BRICK], gravity_scale=scale, collides=False)
    model = spec.compile()
    run = rbsim.simulate(model, 2, conserve=conserve)
    for scale in scales:
        center = run.position(str(scale), BRICK.position)
        np.testing.assert_allclose(center[-1] - center[0], (0, 0, -2 * scale * G), atol=1e-10)
    assert max(vars(run.drift).values()) < 1e-10
    assert np.ptp(run.energy) < 1e-8 and not run.work.any()
    assert len(model.islands) == len(scales)


def test_a_pendulums_period_goes_with_the_root_of_its_scale():
    spec = rbsim.Spec()
    spec.add_body(
        "bob",
        joint=rbsim.Revolute((0, 1, 0), speed=1e-4),
        mass=2,
        center_of_mass=(0, 0, -1),
        gravity_scale=0.25,
    )
    run, rate = rbsim.simulate(spec.compile(), 5), math.sqrt(0.25 * G)
    np.testing.assert_allclose(run.q[:, 0], 1e-4 / rate * np.sin(rate * run.time), atol=1e-11)


def test_a_balloon_lifts_its_load_and_their_momentum_is_not_called_conserved():
    spec = rbsim.Spec()
    spec.add_body("balloon", shapes=[rbsim.Sphere(0.3)], mass=1, gravity_scale=-4)
    spec.add_body("load", "balloon", position=(0, 0, -1), joint=rbsim.Fixed(), mass=2)
    run = rbsim.simulate(spec.compile(), 1)
    assert run.velocity("load")[-1] == pytest.approx((0, 0, 2 / 3 * G))
    assert run.joint_force("load")[-1] == pytest.approx((0, 0, 2 * (G + 2 / 3 * G)))
    assert run.drift.momentum is None and run.drift.energy < 1e-12


@pytest.mark.parametrize("scale", [0.2, 4])
def test_a_box_presses_on_the_floor_and_slides_to_a_halt_by_its_scaled_weight(scale):
    spec = rbsim.Spec()
    spec.add_body("floor", joint=rbsim.Fixed(), shapes=[rbsim.Plane()])
    slide = rbsim.Free(velocity=(2, 0, 0))
    spec.add_body(
        "box",
        position=(0, 0, 0.05),
        joint=slide,
        shapes=[rbsim.Box((0.3, 0.3, 0.1))],
        mass=2,
        gravity_scale=scale,
    )
    run = rbsim.simulate(spec.compile(), 4)
    assert run.position("box")[-1, 0] == pytest.approx(2**2 / (2 * 0.5 * scale * G), rel=1e-3)
    assert run.contact_force("box")[-1] == pytest.approx((0, 0, 2 * scale * G), abs=1e-2)
    assert not run.v[-1].any()


@pytest.mark.parametrize("seed", range(3))
def test_the_dynamics_of_one_state_have_each_bodys_weight(seed):
    spec, rng = random_forest(seed, bodies=7), np.random.default_rng(seed)
    plain = spec.compile()
    for name in spec.bodies:
        spec.replace_body(name, gravity_scale=rng.uniform(-1, 2))
    model, q, (v, a) = spec.compile(), plain.start_q, rng.normal(size=(2, plain.nv))
    tau = plain.inverse_dynamics(q, v, a)
    for name, body in spec.bodies.items():
        matter = plain.mass_properties(name)
        extra = (body.gravity_scale - 1) * matter.mass * np.array(spec.gravity)
        tau -= extra @ plain.jacobian(q, name, matter.center_of_mass)[3:]
    size = np.abs(tau).max()
    np.testing.assert_allclose(model.inverse_dynamics(q, v, a), tau, atol=1e-12 * size)
    np.testing.assert_allclose(
        model.forward_dynamics(q, v, np.tile(tau, (70, 1))), np.tile(a, (70, 1)), atol=1e-8
    )
    np.testing.assert_allclose(model.forward_dynamics(q, v, tau, "crba"), a, atol=1e-8)


def test_the_slopes_of_the_dynamics_agree_with_differences():
    spec = rbsim.presets.pendulum(links=3)
    for name, scale in zip(list(spec.bodies)[-3:], (0, 2, -1), strict=True):
        spec.replace_body(name, gravity_scale=scale)
    model, (q, v, given) = spec.compile(), np.random.default_rng(0).normal(size=(3, 3))
    for function, slopes in (
        (model.forward_dynamics, model.forward_dynamics_derivatives),
        (model.inverse_dynamics, model.inverse_dynamics_derivatives),
    ):
        steps = [function(q + step, v, given) - function(q - step, v, given) for step in 1e-6 * np.eye(3)]
        np.testing.assert_allclose(slopes(q, v, given)[0], np.transpose(steps) / 2e-6, rtol=1e-6, atol=1e-6)


def test_the_mass_of_a_weightless_body_has_a_slope_only_through_its_inertia():
    spec = rbsim.Spec()
    spec.add_body("probe", shapes=[rbsim.Sphere(0.1)], mass=2, gravity_scale=0)
    spec.add_force("probe", (4, 0, 0))
    slopes = rbsim.sensitivity(spec.compile(), 1, parameters=[("probe", "mass")]).velocity("probe")
    np.testing.assert_allclose(slopes[-1, :, 0], (-1, 0, 0), atol=1e-8)


def test_a_craft_hovers_on_its_scaled_weight_and_a_weightless_one_is_refused():
    spec = rbsim.presets.quadcopter()
    craft, full = spec.flight_controllers[0].body, rbsim.hover(spec, spec.flight_controllers[0].body)
    spec.replace_part(spec.flight_controllers[0], waypoints=None)
    spec.replace_body(craft, gravity_scale=0.38)
    assert rbsim.hover(spec, craft).thrust_to_weight == pytest.approx(full.thrust_to_weight / 0.38)
    assert np.ptp(rbsim.simulate(spec.compile(), 2).position(craft), axis=0).max() < 1e-6
    spec.replace_body(craft, gravity_scale=0)
    with pytest.raises(rbsim.ModelError, match="needs gravity"):
        spec.compile()


def test_a_bad_scale_names_the_body_and_an_export_names_what_it_leaves_out(tmp_path):
    spec = rbsim.Spec()
    with pytest.raises(rbsim.ModelError, match="'kite': gravity_scale must be a finite number"):
        spec.add_body("kite", gravity_scale=math.nan)
    spec.add_body("kite", shapes=[BRICK], gravity_scale=0)
    with pytest.warns(rbsim.ModelWarning, match="'kite' has a gravity scale") as caught:
        rbsim.save_urdf(spec, tmp_path / "kite.urdf")
    assert caught[0].message.code == rbsim.WarningCode.NOT_EXPORTED
