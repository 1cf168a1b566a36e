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


def test_a_brick_on_a_slope_is_held_straight_under_its_centre_by_its_weight():
    spec = rbsim.Spec(gravity=(2, 0, -9))
    spec.add_body("brick", position=(0, 0, 0.05), shapes=[rbsim.Box((0.4, 0.2, 0.1))], mass=3)
    spec.add_body("floor", joint=rbsim.Fixed(), shapes=[rbsim.Plane()])
    simulation = rbsim.Simulation(model := spec.compile(), 1, fps=10)
    assert simulation.advance(100, 3)
    (row,) = simulation.contact_forces()
    sign = {"brick": 1, "floor": -1}[model.body_names[int(row[0])]]
    assert sign * row[5:] == pytest.approx((-6, 0, 27), abs=0.01)
    assert row[2:5] == pytest.approx((0.05 * 2 / 9, 0, 0), abs=1e-4)


def test_a_craft_that_is_sent_elsewhere_is_not_said_to_stray():
    live = rbsim.LiveSimulation(rbsim.presets.quadcopter().compile(), fps=24)
    live.advance_to(1)
    live.fly_to("Quadcopter", (3, -3, 2))
    live.advance_to(1.1)
    assert live.latest().warnings == ()


@pytest.mark.parametrize("rate", [100, 7, 24])
def test_a_control_function_is_called_once_at_each_of_its_times_across_changes_and_legs(rate):
    spec, calls = rbsim.Spec(gravity=(0, 0, 0)), []
    spec.add_body("cart", joint=rbsim.Prismatic((1, 0, 0)), mass=1)
    spec.add_motor("cart")

    def force(time, q, v):
        calls.append(time)
        return [np.sin(time)]

    model = spec.compile()
    live = rbsim.LiveSimulation(model, fps=960, controls=force, control_rate=rate)
    for frame in range(1, 25):
        live.advance_to(frame / 24)
        live.change(model)
    live.advance_to(60)
    assert calls == [call / rate for call in range(60 * rate + 1)]
    assert live.latest().v[0, 0] == pytest.approx(np.sin(calls[:-1]).sum() / rate, abs=1e-9)


def stack(gravity=(0, 0, -9.81)):
    spec = brick(gravity=gravity)
    spec.add_body("floor", joint=rbsim.Fixed(), shapes=[rbsim.Plane()])
    for level in range(1, 8):
        spec.add_body(
            f"on {level}", position=(0, 0, 0.05 + 0.1 * level), shapes=[rbsim.Box((0.4, 0.2, 0.1))], mass=2
        )
    return spec.compile()


def test_a_stack_keeps_its_forces_and_falls_asleep_through_changes_that_leave_it_alone():
    live = rbsim.LiveSimulation(stack(), fps=24)
    for frame in range(1, 49):
        live.advance_to(frame / 24)
        live.change(stack())
    run = live.trajectory()
    np.testing.assert_allclose(run.contact_force("floor")[6:, 2], -16 * 9.81, rtol=1e-3)
    assert not run.v[24:].any()


def test_a_sleeping_stack_wakes_at_a_push_and_at_a_change_of_gravity():
    live = rbsim.LiveSimulation(stack(), fps=24)
    live.advance_to(2)
    live.push("on 7", (0, 0, 4))
    live.advance_to(2.125)
    assert live.latest().velocity("on 7")[0, 2] == pytest.approx(2 - 9.81 * 0.125, abs=0.01)
    live.advance_to(5)
    assert not live.latest().v.any()
    live.change(stack(gravity=(0, 0, 0.01)))
    live.advance_to(6)
    assert live.latest().velocity("on 7")[0, 2] == pytest.approx(0.01, rel=0.02)


def test_links_that_start_in_one_another_pass_through_each_other_after_a_change_too():
    spec = rbsim.Spec()
    spec.add_body("base", joint=rbsim.Fixed(), shapes=[rbsim.Box((1, 1, 0.2))])
    spec.add_body("lift", "base", joint=rbsim.Prismatic(speed=4), mass=1)
    spec.add_body(
        "hand", "lift", position=(0, 0, 0.15), joint=rbsim.Revolute(), shapes=[rbsim.Box((0.2,) * 3)]
    )
    live = rbsim.LiveSimulation(spec.compile(), fps=100)
    live.advance_to(0.4)
    live.change(spec.compile())
    live.advance_to(1.2)
    assert live.latest().position("hand")[0, 2] == pytest.approx(0.15 + 4 * 1.2 - 9.81 / 2 * 1.2**2)
    assert [warning.code for warning in live.latest().warnings] == ["mechanism_overlap"]
