"""A loop of one's own goes as `simulate` does, and can be reset, saved and restored."""

import copy
import pickle

import numpy as np
import pytest
from aircraft import reference_quadcopter
from contact_scenes import on_floor, pile
from scenes import G, random_forest

import rbsim

Y = (0, 1, 0)


def arm(mode="effort", **joint):
    spec = rbsim.Spec()
    for index, parent in enumerate((None, "link0", "link1")):
        shapes = [rbsim.Box((0.3, 0.04, 0.04), position=(0.15, 0, 0))]
        hinge = rbsim.Revolute(Y if index else (0, 0.6, 0.8), **joint)
        spec.add_body(
            f"link{index}", parent, position=(0.3, 0, 0), joint=hinge, shapes=shapes, collides=False
        )
        spec.add_motor(f"link{index}", mode=mode)
    return spec


def walker(**breaks):
    """A trunk on four servoed legs, beside a box."""
    spec = on_floor(friction=1)
    spec.add_body("trunk", position=(0, 0, 0.23), shapes=[rbsim.Box((0.4, 0.2, 0.06))], mass=4)
    for leg, (x, y) in enumerate([(1, 1), (1, -1), (-1, 1), (-1, -1)]):
        shapes = [rbsim.Capsule(0.02, 0.2, position=(0, 0, -0.1))]
        joint = rbsim.Revolute(Y, limits=(-0.3, 0.3), max_effort=10)
        spec.add_body(
            f"leg{leg}", "trunk", position=(0.18 * x, 0.13 * y, 0), joint=joint, shapes=shapes, **breaks
        )
        spec.add_motor(f"leg{leg}", mode="position")
    spec.add_body("box", position=(0.27, 0, 0.4), shapes=[rbsim.Box((0.1, 0.1, 0.1))])
    spec.add_imu("trunk", name="imu", noise=0.1)
    spec.add_sensor("contact", "leg0", other="floor", name="foot")
    return spec


def table_for(model, steps, size=0.5, seed=0):
    phases = np.random.default_rng(seed).uniform(0, 6, len(model.control_names))
    return size * np.sin(np.linspace(0, 9, steps)[:, None] + phases)


def states_along(stepper, table, read=()):
    rows = []
    for controls in table:
        stepper.step(controls)
        rows.append(np.r_[stepper.q, stepper.v])
        for name in read:
            stepper.sensor(name)
    return np.array(rows)


def test_held_forces_move_a_slider_by_the_closed_form():
    spec, forces = rbsim.Spec(), [3.0, -1.0, 0.5, 8.0]
    spec.add_body("cart", joint=rbsim.Prismatic((1, 0, 0)), mass=2)
    spec.add_motor("cart")
    stepper, place, speed = rbsim.Stepper(spec.compile(), period=0.25), 1.0, -2.0
    stepper.reset(q=[place], v=[speed])
    for count, force in enumerate(forces, start=1):
        stepper.step(force)
        place, speed = place + 0.25 * speed + force / 64, speed + force / 8
        assert (stepper.time, *stepper.q, *stepper.v) == pytest.approx((count / 4, place, speed), abs=1e-12)
    assert stepper.efforts.tolist() == [8]


@pytest.mark.parametrize("period", [0.001, 0.002, 0.01, 0.05])
@pytest.mark.parametrize(
    ("mode", "joint", "error"),
    [
        ("effort", {}, 1e-4),
        ("effort", {"limits": (-0.4, 0.5), "friction": 0.05}, 1e-4),
        ("position", {}, 1e-3),
    ],
)
def test_it_goes_as_simulate_does_with_the_same_controls(period, mode, joint, error):
    model, steps = arm(mode, **joint).compile(), round(0.5 / period)
    table = table_for(model, steps, 0.1)
    run = rbsim.simulate(model, 0.5, fps=1 / period, controls=table, tolerance=1e-12)
    assert states_along(rbsim.Stepper(model, period), table)[:, :3] == pytest.approx(run.q[1:], abs=error)
    exact = states_along(rbsim.Stepper(model, period, tolerance=1e-12), table)
    assert exact == pytest.approx(np.c_[run.q, run.v][1:], abs=1e-7)


@pytest.mark.parametrize("seed", range(3))
def test_what_has_no_controls_is_as_exact_as_in_simulate(seed):
    model = random_forest(seed).compile()
    stepper, run = rbsim.Stepper(model, 0.02), rbsim.simulate(model, 0.4, fps=50)
    assert states_along(stepper, [None] * 20) == pytest.approx(np.c_[run.q, run.v][1:], abs=1e-8)
    for quantity in "position", "velocity", "angular_velocity":
        assert getattr(stepper, quantity)("b9") == pytest.approx(getattr(run, quantity)("b9")[-1], abs=1e-8)
    assert abs(stepper.orientation("b9") @ run.orientation("b9")[-1]) == pytest.approx(1)


@pytest.mark.parametrize("period", [0.002, 0.02])
def test_a_pushed_block_slides_by_coulombs_law(period):
    spec = on_floor(friction=0.3)
    spec.add_body("block", position=(0, 0, 0.05), shapes=[rbsim.Box((0.3, 0.3, 0.1))], mass=2, friction=0.3)
    spec.add_thruster("block", axis=(1, 0, 0), max_thrust=100)
    stepper, gain = rbsim.Stepper(spec.compile(), period), 10 / 2 - 0.3 * G
    states_along(stepper, [4.0] * round(0.2 / period))
    assert abs(stepper.q[0]) < 1e-6
    states_along(stepper, [10.0] * round(1 / period))
    # In the shorter period, a control acts half a step early.
    assert (stepper.q[0], stepper.v[0]) == pytest.approx((gain / 2, gain), rel=3e-3)


@pytest.mark.parametrize("breaks", [{}, {"break_force": 1e9}])
def test_actuators_follow_their_targets_until_controls_are_given_which_then_stay(breaks):
    spec = rbsim.Spec((0, 0, 0))
    spec.add_body("cart", joint=rbsim.Prismatic(), mass=1, inertia=(1, 1, 1), **breaks)
    spec.add_motor("cart", target=2)
    stepper = rbsim.Stepper(spec.compile(), 0.5)
    assert states_along(stepper, [None, [-4], None])[:, 1] == pytest.approx((1, -1, -3))
    stepper.reset()
    assert states_along(stepper, [None])[0, 1] == pytest.approx(1)


SCENES = {
    "arm": lambda: arm("position", limits=(-0.4, 0.4), friction=0.1),
    "walker": walker,
    "walker that breaks": lambda: walker(break_torque=3),
}


@pytest.mark.parametrize("period", [0.002, 0.02])
@pytest.mark.parametrize("scene", SCENES)
def test_reset_restore_and_copies_give_the_same_bits_whatever_is_read(scene, period):
    model = SCENES[scene]().compile()
    stepper, table = rbsim.Stepper(model, period), table_for(model, 160)
    first = states_along(stepper, table[:20])
    state, sensors = stepper.save(), [sensor.name for sensor in model.spec.sensors]
    readings, twin = [stepper.sensor(name) for name in sensors], copy.deepcopy(stepper)
    rest = states_along(stepper, table[20:])
    other = rbsim.Stepper(model, period)
    states_along(other, -table[:50])
    for each, saved in (stepper, state), (other, state), (other, pickle.loads(pickle.dumps(state))):
        each.restore(saved)
        assert (each.time, *each.q) == (state.time, *first[-1, : model.nq])
        assert all(map(np.array_equal, readings, map(each.sensor, sensors)))
        assert np.array_equal(states_along(each, table[20:], sensors), rest)
    assert np.array_equal(states_along(twin, table[20:]), rest)
    for _ in range(3):
        stepper.reset()
        assert np.array_equal(states_along(stepper, table[:20]), first)


def test_a_state_outlasts_the_growth_of_contacts_tables():
    model = pile(side=3, layers=3).compile()
    stepper, other = rbsim.Stepper(model, 0.05), rbsim.Stepper(model, 0.05)
    early = stepper.save()
    first, late = states_along(stepper, [None] * 12), stepper.save()
    rest = states_along(stepper, [None] * 4)
    stepper.restore(early)
    other.restore(late)
    assert np.array_equal(states_along(stepper, [None] * 12), first)
    assert np.array_equal(states_along(other, [None] * 4), rest)


def test_a_reset_to_any_state_is_as_a_new_run_from_it():
    model, rng = walker().compile(), np.random.default_rng(0)
    stepper = rbsim.Stepper(model, 0.01, tolerance=1e-9)
    for _ in range(3):
        q, v = model.start_q.copy(), rng.normal(size=model.nv) / 10
        q[7:11] = rng.uniform(-0.2, 0.2, 4)
        stepper.reset(q, v)
        states_along(stepper, [None] * 10)
        run = rbsim.simulate(
            model, 0.1, q=q, v=v, controls=lambda _, __, ___, held=q[7:11]: held, tolerance=1e-9
        )
        assert stepper.q == pytest.approx(run.q[-1], abs=1e-8)


def test_a_flight_controller_holds_the_place_that_it_was_reset_to():
    spec = reference_quadcopter()
    spec.add_flight_controller("craft")
    stepper = rbsim.Stepper(spec.compile(), 0.1)
    stepper.reset(q=[5, -3, 2, 1, 0, 0, 0])
    states_along(stepper, [None] * 20)
    assert stepper.position("craft") == pytest.approx((5, -3, 2), abs=1e-3)


def test_a_seed_gives_other_noise_and_the_same_again():
    stepper, found = rbsim.Stepper(walker().compile()), []
    for seed in None, 1, 2, 1, None:
        stepper.reset(seed=seed)
        found.append(tuple(stepper.sensor("imu")))
    assert len(set(found)) == 3
    assert found[:2] == [found[4], found[3]]


@pytest.mark.parametrize("breaks", [{}, {"break_at": 1.5}])
def test_a_recorded_loop_is_a_run(breaks):
    model = walker(**breaks).compile()
    stepper, table = rbsim.Stepper(model, 0.01, record=True), table_for(model, 200, 0.1)
    states, run = states_along(stepper, table), stepper.trajectory()
    assert np.array_equal(np.c_[run.q, run.v][1:], states)
    assert np.array_equal(run.controls[1:150], table[:149])
    assert run.time[-1] == pytest.approx(2)
    assert run.energy - run.work == pytest.approx(run.energy[0], abs=1e-3)
    assert {"box", "leg0"} <= {hit.body for hit in run.contacts}
    assert [event.time for event in run.breaks] == [1.5] * 4 * len(breaks)


@pytest.mark.parametrize("scene", ["walker", "walker that breaks"])
def test_many_copies_go_as_each_would_alone(scene):
    model = SCENES[scene]().compile()
    many, one = rbsim.Steppers(model, 5, 0.02), rbsim.Stepper(model, 0.02)
    tables = np.stack([table_for(model, 20, seed=seed) for seed in range(5)], axis=1)
    for controls in tables:
        many.step(controls)
    for index in range(5):
        one.reset(seed=index)
        assert np.array_equal(states_along(one, tables[:, index])[-1], np.c_[many.q, many.v][index])
        assert np.array_equal(one.sensor("imu"), many.sensor("imu")[index])
    many[2].reset()
    assert np.array_equal(many.q[2], model.start_q)
    many.step()
    assert many.time == pytest.approx((0.42, 0.42, 0.02, 0.42, 0.42))


@pytest.mark.parametrize(
    "controls", [np.array([0, np.nan, 0]), [1, 2], np.zeros((3, 3)), "abc", [0, 0, np.inf]]
)
def test_bad_controls_are_refused_and_nothing_is_lost(controls):
    stepper, clean = (rbsim.Stepper(arm().compile()) for _ in range(2))
    for each in stepper, clean:
        each.step(np.array([1, 2, 3]))
    with pytest.raises(rbsim.SimulationError, match="link0, link1, link2"):
        stepper.step(controls)
    assert np.array_equal(states_along(stepper, [None]), states_along(clean, [None]))


def test_after_a_failure_it_can_be_reset_or_restored():
    spec = arm()
    spec.add_force_law("link2", lambda time, *_: ((0, 0, 1 / (time < 0.015)), (0, 0, 0)))
    stepper = rbsim.Stepper(spec.compile())
    start, first = stepper.save(), states_along(stepper, [None])
    for mend in stepper.reset, lambda: stepper.restore(start):
        for _ in range(2):
            with pytest.raises(rbsim.SimulationError, match="ZeroDivisionError"):
                stepper.step()
        with pytest.raises(rbsim.SimulationError, match="Reset"):
            stepper.save()
        mend()
        assert np.array_equal(states_along(stepper, [None]), first)


def test_one_copy_that_diverges_is_named_and_the_others_step():
    many = rbsim.Steppers(arm().compile(), 3)
    with pytest.raises(rbsim.SimulationError, match="Copy 1: Body 'link"):
        many.step([[0, 0, 0], [1e29, -1e29, 1e29], [0, 0, 0]])
    many[1].reset()
    many.step([0, 0, 0])
    assert many.time == pytest.approx((0.02, 0.01, 0.02))


def test_what_does_not_fit_is_refused():
    model = arm().compile()
    stepper = rbsim.Stepper(model)
    for attempt, words in (
        (lambda: rbsim.Stepper(arm()), "spec.compile"),
        (lambda: rbsim.Stepper(model, 0), "period must be above zero"),
        (lambda: stepper.reset(q=[0]), "q must be 3 numbers"),
        (lambda: stepper.restore(rbsim.Stepper(model, 0.02).save()), "other settings"),
        (lambda: stepper.restore(rbsim.Stepper(arm("speed").compile()).save()), "another model"),
        (lambda: stepper.restore(rbsim.Simulation(model, 1).save()), "another model"),
        (stepper.trajectory, "record=True"),
        (lambda: rbsim.Steppers(model, 2).step(np.zeros((3, 3))), r"shape \(2, 3\)"),
    ):
        with pytest.raises(rbsim.SimulationError, match=words):
            attempt()
