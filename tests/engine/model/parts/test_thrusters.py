"""Thrusters, their propellant, and steering by them."""

import itertools

import numpy as np
import pytest
from scenes import turn_between

import rbsim
from rbsim.presets.spacecraft import GIMBAL_LIMIT, add_gyro_pyramid
from rbsim.rotations import Rotation

EXHAUST = 9.80665 * 300
ENGINE = {"max_thrust": 2e4, "specific_impulse": 300, "propellant": 700, "name": "engine"}
BURN = 700 * EXHAUST / 2e4
SKEW_TURN = Rotation.from_axis_angle((1, 2, -3), np.radians(120)).as_quaternion()


def rocket(gravity=(0, 0, 0), body=None, **engine):
    spec = rbsim.Spec(gravity)
    spec.add_body("rocket", mass=300, inertia=(900, 1000, 200), center_of_mass=(0, 0, 1), **body or {})
    spec.add_thruster("rocket", position=(0, 0, -3), **ENGINE | engine)
    return spec


@pytest.mark.parametrize("tank", [None, (0, 0, -1), rbsim.Cylinder(0.5, 2, position=(0, 0, 2))])
@pytest.mark.parametrize("throttle", [1e9, rbsim.Track([0, 30, 60], [0, 2e4, 1.5e4])])
def test_the_rocket_equation_holds_and_the_thrust_ends_with_the_propellant(tank, throttle):
    run = rbsim.simulate(rocket(tank=tank, target=throttle).compile(), 200, fps=10)
    left = run.propellant("engine")
    assert run.velocity("rocket")[:, 2] == pytest.approx(
        EXHAUST * np.log(1000 / (300 + left)), rel=1e-9, abs=1e-9
    )
    assert run.velocity("rocket")[-1, 2] == pytest.approx(EXHAUST * np.log(1000 / 300), rel=1e-9)
    assert left[-1] < 1e-10
    assert not run.thrust("engine")[left < 1e-10].any()
    assert run.drift.energy < 1e-9
    if throttle == 1e9:
        assert run.thrust("engine") == pytest.approx(2e4 * (run.time < BURN))


@pytest.mark.parametrize("scale", [1, 0.4])
def test_a_rocket_climbs_against_gravity(scale):
    run = rbsim.simulate(rocket((0, 0, -9.81), {"gravity_scale": scale}, target=2e4).compile(), 90)
    expected = EXHAUST * np.log(1000 / (1000 - 2e4 * 90 / EXHAUST)) - 9.81 * scale * 90
    assert run.velocity("rocket")[-1, 2] == pytest.approx(expected, rel=1e-10)
    assert run.drift.energy < 1e-9


def test_burning_moves_the_centre_of_mass_and_lowers_the_inertia():
    tank = rbsim.Box((1, 1, 2), position=(0.2, 0, -1))
    for propellant, start in ((700, 0.0), (0, 110.0)):
        spec = rocket(tank=tank, axis=(0, 0, 1))
        spec.replace_part(spec.thrusters[0], position=(0, 0, 0), target=2e4 if start else 0)
        spec.add_force("rocket", torque=(0, 50, 0), start=start)
        # The hinge takes the thrust.
        spec.replace_body("rocket", joint=rbsim.Revolute(axis=(0, 1, 0)))
        run = rbsim.simulate(spec.compile(), start + 1)
        inertia = 1000 + 300 + propellant * (5 / 12 + 0.2**2 + 1)
        assert run.v[-1, 0] - run.v[-241, 0] == pytest.approx(50 / inertia, rel=1e-6)
    spec = rocket(tank=tank, body={"joint": rbsim.Free(velocity=(0, 0, 1))})
    assert rbsim.simulate(spec.compile(), 0).momentum[0] == pytest.approx((0, 0, 1000))


def test_the_jet_damps_a_turn_alike_at_any_speed():
    for speed in (0, 8000):
        spec = rocket(body={"joint": rbsim.Free((speed, 0, 0), (0.1, 0, 0))}, target=2e4)
        run = rbsim.simulate(spec.compile(), 10)
        assert run.v[-1, 3] == pytest.approx(0.1 * np.exp(-2e4 / EXHAUST * 4**2 / 900 * 10), rel=1e-8)


def test_thrusters_share_a_tank_and_one_without_propellant_never_runs_out():
    spec = rocket(target=2e4)
    spec.add_thruster(
        "rocket", max_thrust=1e4, specific_impulse=150, feed="engine", target=1e4, name="vernier"
    )
    spec.add_thruster("rocket", max_thrust=1, target=1)
    run = rbsim.simulate(spec.compile(), 100)
    assert run.time[np.argmax(run.propellant("vernier") < 1e-9)] == pytest.approx(BURN / 2, abs=0.01)
    assert run.efforts[-1] == pytest.approx((0, 0, 1))


def test_a_rocket_stands_on_the_ground_until_it_has_burnt_enough_to_lift_off():
    spec = rocket((0, 0, -9.81), {"shapes": [rbsim.Box((4, 4, 2), position=(0, 0, 1))]}, target=9700)
    spec.add_body("ground", joint=rbsim.Fixed(), shapes=[rbsim.Plane()])
    run, lift_off = rbsim.simulate(spec.compile(), 12), (1000 - 9700 / 9.81) * EXHAUST / 9700
    assert run.contact_force("rocket")[240, 2] == pytest.approx(
        (1000 - 9700 / EXHAUST) * 9.81 - 9700, rel=0.01
    )
    gained = EXHAUST * np.log(9700 / 9.81 / (1000 - 9700 * 12 / EXHAUST)) - 9.81 * (12 - lift_off)
    assert run.velocity("rocket")[-1, 2] == pytest.approx(gained, rel=0.01)


def test_derivatives_pass_through_the_burnout():
    names = [
        ("engine", "propellant"),
        ("engine", "specific_impulse"),
        ("engine", "max_thrust"),
        ("rocket", "mass"),
    ]
    found = rbsim.sensitivity(rocket(target=1e9).compile(), 120, parameters=names, fps=1)
    expected = (EXHAUST / 1000, 9.80665 * np.log(1000 / 300), 0, EXHAUST * (1 / 1000 - 1 / 300))
    assert found.v[-1, 2] == pytest.approx(expected, rel=1e-6, abs=1e-8)


@pytest.mark.parametrize(
    "start",
    [
        {},
        {"distance": 50, "height": 110, "speed": 18, "lean": -0.4},
        {"distance": 40, "height": 35, "speed": 15},
    ],
)
def test_solve_lands_the_rocket_within_its_limits(start):
    model = rbsim.presets.rocket_landing(**start).compile()
    answer = rbsim.optimize(model)
    run = rbsim.simulate(model, controls=answer.controls, fps=1000)
    touchdown = np.argmax(run.position("Rocket")[:, 2] < 0.3 + 1e-4)
    assert answer.converged
    assert run.position("Rocket")[[touchdown, -1]] == pytest.approx(np.tile((0, 0, 0.3), (2, 1)), abs=0.01)
    assert np.linalg.norm(run.velocity("Rocket")[touchdown - 50 :], axis=1).max() < 0.2
    assert np.abs(run.q[:, 7:]).max() <= GIMBAL_LIMIT
    assert 0 <= answer.controls[:, 2].min() <= answer.controls[:, 2].max() <= 100e3
    assert run.propellant("Main engine")[-1] > 500


def with_jets(spin=(0, 0, 0), ways=(-1, 1)):
    """Twelve thrusters in couples, around a centre of mass that is off their middle."""
    spec, names = rbsim.Spec(gravity=(0, 0, 0)), []
    inertia = [(8, 0.5, -0.3), (0.5, 10, 0.4), (-0.3, 0.4, 12)]
    spec.add_body(
        "hub", joint=rbsim.Free(angular_velocity=spin), mass=50, inertia=inertia, center_of_mass=(0.1, 0, 0)
    )
    for axis, side, way in itertools.product(range(3), (-1, 1), ways):
        fuel = {"feed": names[0]} if names else {"propellant": 2}
        place, push = 0.5 * side * np.eye(3)[axis], side * way * np.eye(3)[(axis + 1) % 3]
        names.append(
            spec.add_thruster("hub", position=place, axis=push, max_thrust=2, specific_impulse=70, **fuel)
        )
    return spec, names


def test_thrusters_stop_a_tumble_and_turn_a_satellite_without_pushing_it():
    spec, jets = with_jets(spin=(0.3, -0.2, 0.4))
    spec.add_attitude_controller("hub", thrusters=jets, target=SKEW_TURN)
    run = rbsim.simulate(spec.compile(), 30, fps=20)
    assert np.degrees(turn_between(run.orientation("hub"), SKEW_TURN)[-1]) < 0.01
    assert (run.efforts.min(), run.efforts.max()) == pytest.approx((0, 2))
    assert np.abs(run.velocity("hub")[-1]).max() < 0.1
    total = run.efforts.sum(axis=1)
    burnt = (total[1:] + total[:-1]) / 2 @ np.diff(run.time) / (70 * 9.80665)
    assert 2 - run.propellant(jets[-1])[-1] == pytest.approx(burnt, rel=0.01)


@pytest.mark.parametrize("kind", ["wheels", "gyros"])
def test_thrusters_unload_what_a_steady_torque_would_saturate(kind):
    spec, jets = with_jets()
    if kind == "gyros":
        names = add_gyro_pyramid(spec, "hub", 0.2, 0, 50, 1.5)
    else:
        wheel = {"mass": 1, "inertia": [0.02] * 3}
        names = [
            spec.add_body(f"wheel {n}", "hub", joint=rbsim.Revolute(axis=np.eye(3)[n]), **wheel)
            for n in range(3)
        ]
        for name in names:
            spec.add_motor(name, max_effort=0.5, max_speed=100)
    spec.add_force("hub", torque=(0.01, 0.03, -0.02))
    spec.add_attitude_controller("hub", **{kind: names}, thrusters=jets)
    run = rbsim.simulate(spec.compile(), 200, fps=5)
    held = np.linalg.norm(run.angular_momentum, axis=1)
    assert np.degrees(turn_between(run.orientation("hub"), np.array([1, 0, 0, 0]))).max() < 0.5
    assert 1 < held.max() < 2.4
    assert held[run.time > 60].min() < 0.2 * held.max()
    assert (run.efforts[:, :12].sum(axis=1) > 1e-3).mean() < 0.3


@pytest.mark.parametrize(
    ("build", "problem"),
    [
        (lambda: rocket(specific_impulse=None), "needs a specific_impulse"),
        (lambda: rocket(propellant=None, tank=(0, 0, 0)), "no propellant"),
        (lambda: rocket(tank=rbsim.Plane()), "holds nothing"),
        (lambda: rocket(tank_body="stage"), "no body 'stage'"),
        (lambda: rocket(max_thrust=0), "above zero"),
        (lambda: rocket().add_thruster("rocket", **ENGINE), "has that name"),
        (
            lambda: rocket().add_thruster("rocket", max_thrust=1, specific_impulse=1, feed="engin"),
            "mean 'engine'",
        ),
    ],
)
def test_bad_thrusters_are_refused_by_name(build, problem):
    with pytest.raises(rbsim.ModelError, match=f"Thruster .* on 'rocket'.*{problem}"):
        build()


def test_thrusters_that_turn_it_only_one_way_are_refused():
    spec, jets = with_jets(ways=[1])
    spec.add_attitude_controller("hub", thrusters=jets)
    with pytest.raises(rbsim.ModelError, match=r"'hub'.*cannot turn it clockwise"):
        spec.compile()


def test_a_burn_goes_on_alike_in_a_batch_after_a_restore_and_over_a_live_change():
    model = rocket(tank=(0.1, 0, -1), target=2e4).compile()
    whole = rbsim.simulate(model, 4, fps=10)
    assert rbsim.simulate_batch(model, 4, fps=10, v=np.zeros((5, 6))).q[3] == pytest.approx(whole.q)
    first, second = (rbsim.Simulation(model, 4, fps=10) for _ in range(2))
    first.advance(np.inf, 20)
    second.restore(first.save())
    second.advance(np.inf)
    assert (second.trajectory().propellant("engine") == whole.propellant("engine")).all()
    live = rbsim.LiveSimulation(model, fps=10)
    live.advance_to(2)
    live.change(model)
    live.advance_to(4)
    assert live.trajectory().q == pytest.approx(whole.q)
    assert live.trajectory().propellant("engine") == pytest.approx(whole.propellant("engine"))
