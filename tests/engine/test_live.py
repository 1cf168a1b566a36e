"""A live run is the plain run until it is interfered with."""

import numpy as np
import pytest

import rbsim


def brick(mass=2.0, gravity=(0, 0, 0)):
    spec = rbsim.Spec(gravity=gravity)
    spec.add_body("brick", position=(0, 0, 0.05), shapes=[rbsim.Box((0.4, 0.2, 0.1))], mass=mass)
    return spec


@pytest.mark.parametrize(
    ("name", "tolerance"),
    [
        ("gyroscope", 1e-7),
        ("four_bar", 1e-3),
        ("box_on_rail", 1e-6),
        ("reaction_wheels", 1e-5),
        ("quadcopter", 1e-3),
        ("helicopter", 1e-3),
        ("quadcopter_landing", 5e-3),
    ],
)
def test_changing_to_the_same_model_on_every_frame_changes_nothing(name, tolerance):
    model = rbsim.presets.ALL[name]().compile()
    plain, live = rbsim.simulate(model, 2, fps=48), rbsim.LiveSimulation(model, fps=48)
    for frame in range(1, 49):
        assert live.advance_to(frame / 24)
        live.change(model)
    run = live.trajectory()
    np.testing.assert_allclose(run.time, plain.time, atol=1e-12)
    for body in model.body_names:
        np.testing.assert_allclose(run.position(body), plain.position(body), atol=tolerance)
    for rotor in model.rotor_names:
        np.testing.assert_allclose(run.rotor_angle(rotor), plain.rotor_angle(rotor), rtol=tolerance, atol=0.1)


def test_a_push_gives_its_impulse_and_a_change_of_gravity_acts_from_then_on():
    live = rbsim.LiveSimulation(brick().compile(), fps=100)
    live.advance_to(1)
    live.push("brick", (3, 0, 0))
    live.advance_to(2)
    live.change(brick(gravity=(0, 0, -2)).compile())
    # Past the room of one leg.
    live.advance_to(602)
    np.testing.assert_allclose(live.latest().velocity("brick"), [(1.5, 0, -1200)], atol=1e-9)
    np.testing.assert_allclose(live.trajectory().time, np.arange(60201) / 100)


def test_a_craft_flies_where_it_is_sent_and_stays_sent_over_a_change():
    spec = rbsim.presets.quadcopter()
    model, craft = spec.compile(), spec.flight_controllers[0].body
    live = rbsim.LiveSimulation(model, fps=24)
    live.advance_to(1)
    live.fly_to(craft, (-2, 1, 3))
    live.advance_to(2)
    live.change(model)
    live.advance_to(9)
    np.testing.assert_allclose(live.latest().position(craft), [(-2, 1, 3)], atol=0.01)


def test_another_mechanism_and_unknown_bodies_are_refused():
    live = rbsim.LiveSimulation(brick().compile())
    with pytest.raises(rbsim.ModelError, match="Start a new run"):
        live.change(rbsim.presets.pendulum().compile())
    with pytest.raises(rbsim.ModelError, match="no body 'brik'"):
        live.push("brik", (1, 0, 0))
    with pytest.raises(rbsim.ModelError, match="flight controller"):
        live.fly_to("brick", (1, 0, 0))


def test_a_brick_rests_on_its_four_corners():
    spec = brick(gravity=(0, 0, -9.81))
    spec.add_body("floor", joint=rbsim.Fixed(), shapes=[rbsim.Plane()])
    simulation = rbsim.Simulation(spec.compile(), 3, fps=10)
    for samples in (2, 31):
        assert simulation.advance(100, samples)
        corners = sorted(simulation.contact_points().round(3).tolist())
        assert corners == [[x, y, 0] for x in (-0.2, 0.2) for y in (-0.1, 0.1)]


def test_a_craft_that_is_sent_elsewhere_is_not_said_to_stray():
    live = rbsim.LiveSimulation(rbsim.presets.quadcopter().compile(), fps=24)
    live.advance_to(1)
    live.fly_to("Quadcopter", (3, -3, 2))
    live.advance_to(1.1)
    assert live.latest().warnings == ()
