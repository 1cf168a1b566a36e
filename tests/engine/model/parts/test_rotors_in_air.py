"""Rotors in moving air and near the ground, with no controller."""

import numpy as np
import pytest
from aircraft import HOVER, MASS, THRUST, TORQUE, reference_quadcopter

import rbsim

# A two-seater's rotor.
WEIGHT, RADIUS, SPEED, SOLIDITY = 620 * 9.81, 3.84, 53.0, 0.03
TIP, AIR = RADIUS * SPEED, 1.225 * np.pi * RADIUS**2
INDUCED = np.sqrt(WEIGHT / (2 * AIR))
HOVER_PITCH = 6 * WEIGHT / (AIR * TIP**2 * SOLIDITY * 5.7) + 1.5 * INDUCED / TIP
ROTOR = {"radius": RADIUS, "speed": SPEED, "solidity": SOLIDITY, "name": "main"}


def on_a_rail(**rotor):
    spec = rbsim.Spec()
    spec.add_body("craft", joint=rbsim.Prismatic(axis=(0, 0, 1)), mass=620)
    spec.add_helicopter_rotor("craft", **ROTOR | rotor)
    return spec


def on_a_stand(wind=(0, 0, 0), height=0.0, ground=(), propeller=None, **rotor):
    spec = rbsim.Spec()
    spec.add_body("ground", joint=rbsim.Fixed(), shapes=ground)
    spec.add_body("stand", joint=rbsim.Fixed(), position=(0.3, -0.2, height))
    if propeller:
        spec.add_rotor("stand", name="main", **propeller)
    else:
        spec.add_helicopter_rotor("stand", **ROTOR | {"collective": HOVER_PITCH} | rotor)
    spec.set_wind(wind)
    return rbsim.simulate(spec.compile(), 0)


def thrust_of(run):
    return run.thrust("main")[0]


def test_a_degree_of_collective_above_the_hover_climbs_at_4_2_metres_a_second():
    run = rbsim.simulate(on_a_rail(collective=HOVER_PITCH + np.radians(1)).compile(), 60)
    through = 2 * TIP * np.radians(1) / 3 + INDUCED
    assert run.v[-1, 0] == pytest.approx(through - INDUCED**2 / through, rel=1e-6)
    assert run.v[-1, 0] == pytest.approx(4.2, abs=0.05)
    assert run.drift.energy < 1e-9


@pytest.mark.parametrize("seed", range(8))
def test_thrust_obeys_blade_element_and_momentum_theory_in_any_flow_that_leaves_its_wake(seed):
    rng = np.random.default_rng(seed)
    wind, pitch = rng.uniform((-40, -40, -12), (40, 40, 0)), rng.uniform(0.12, 0.2)
    coefficient = thrust_of(on_a_stand(wind, collective=pitch)) / (AIR * TIP**2)
    advance = np.hypot(*wind[:2]) / TIP
    inflow = 2 * pitch * (1 / 3 + advance**2 / 2) - 4 * coefficient / (5.7 * SOLIDITY)
    assert inflow + wind[2] / TIP == pytest.approx(coefficient / (2 * np.hypot(advance, inflow)), rel=1e-10)


def test_in_the_vortex_ring_the_induced_speed_follows_the_measured_curve():
    found = []
    for descent in np.linspace(0.01, 22, 60):
        thrust = thrust_of(on_a_stand((0, 0, descent), collective=0.08))
        induced = descent + 2 * TIP * (0.08 / 3 - 2 * thrust / (AIR * TIP**2 * 5.7 * SOLIDITY))
        found.append(np.array([-descent, induced]) / np.sqrt(thrust / (2 * AIR)))
    climb, induced = np.transpose(found)
    ring = climb > -1.6
    # The quartic of Leishman's Principles of Helicopter Aerodynamics, without its losses.
    measured = np.polyval([-0.655, -1.718, -1.372, -1.125, 1], climb[ring])
    assert induced[ring] == pytest.approx(measured, rel=0.13)
    assert induced.max() == pytest.approx(2, abs=0.1)
    assert np.interp(0, (climb + induced)[::-1], climb[::-1]) == pytest.approx(-1.7, abs=0.02)
    windmill = climb < -2
    assert windmill.any()
    assert induced[windmill] == pytest.approx(-climb[windmill] / 2 - np.sqrt(climb[windmill] ** 2 / 4 - 1))


def test_the_disc_flaps_back_from_the_air_and_a_tail_rotor_does_not():
    run = on_a_stand((-40, 0, 0), collective=0.1)
    thrust, advance = thrust_of(run), 40 / TIP
    inflow = 0.2 * (1 / 3 + advance**2 / 2) - 4 * thrust / (AIR * TIP**2 * 5.7 * SOLIDITY)
    flap = 2 * advance * (0.4 / 3 - inflow) / (1 - advance**2 / 2)
    blade_drag = AIR * TIP * 40 * SOLIDITY * 0.01 / 4
    assert run.joint_force("stand")[0, 0] == pytest.approx(thrust * flap + blade_drag, rel=0.005)
    assert on_a_stand((-40, 0, 0), max_cyclic=0).joint_force("stand")[0, 0] == pytest.approx(blade_drag)


def terrain(size, cells):
    x, y = np.meshgrid(*[np.linspace(-size, size, cells + 1)] * 2)
    first = (np.arange(cells)[:, None] * (cells + 1) + np.arange(cells)).ravel()[:, None]
    corners = [(0, 1, cells + 1), (1, cells + 2, cells + 1)]
    return rbsim.Mesh(
        np.c_[x.ravel(), y.ravel(), 0 * x.ravel()], np.vstack([first + each for each in corners])
    )


@pytest.mark.parametrize(
    "ground",
    [
        [rbsim.Plane()],
        [rbsim.Box((30, 20, 2), position=(1, 2, -1)), rbsim.Box((30, 30, 1), position=(0, 0, 20))],
        [rbsim.Cylinder(9, 3, position=(0, 0, -1.5)), rbsim.Plane(position=(0, 0, -3))],
        [terrain(25, 60)],
    ],
)
def test_the_ground_raises_the_thrust_as_cheeseman_and_bennett_found_for_the_same_power(ground):
    free = on_a_stand()
    for height in np.array([0.5, 0.8, 1, 2]) * RADIUS:
        near = on_a_stand(height=height, ground=ground)
        assert thrust_of(near) == pytest.approx(WEIGHT / (1 - (RADIUS / (4 * height)) ** 2))
        assert near.shaft_power("main") == pytest.approx(free.shaft_power("main"))


def test_sloping_ground_is_as_far_as_it_lies_below_each_side_of_the_disc():
    slope = rbsim.Box((40, 40, 1e-6), orientation=(np.cos(0.1), 0, np.sin(0.1), 0), position=(0.3, 5, 0))
    heights = 4 + 0.7 * RADIUS * np.tan(0.2) * np.array([1, 0, -1, 0])
    gain = 1 / (1 - np.mean((RADIUS / (4 * heights)) ** 2))
    assert thrust_of(on_a_stand(height=4, ground=[slope, rbsim.Sphere(0.2)])) == pytest.approx(WEIGHT * gain)


def test_speed_a_thin_post_and_what_is_not_below_give_no_ground_effect():
    post, beside = rbsim.Cylinder(0.5, 2), rbsim.Box((5, 5, 1), position=(9, 0, 0))
    assert thrust_of(on_a_stand(height=2, ground=[post, beside])) == pytest.approx(WEIGHT)
    near, free = (
        thrust_of(on_a_stand((40, 0, 0), 3, ground, collective=0.08)) for ground in ([rbsim.Plane()], [])
    )
    assert 1 < near / free < 1.01


@pytest.mark.parametrize(
    ("collective", "least", "most"), [(0.08, 1.75, 1.85), (0.04, 1.85, 1.95), (0, 1.9, 2.1)]
)
def test_with_the_engine_off_and_the_collective_down_it_autorotates(collective, least, most):
    lever = rbsim.Track([1, 1.5], [HOVER_PITCH, collective], "linear")
    run = rbsim.simulate(on_a_rail(collective=lever, inertia=110, fails_at=1).compile(), 120)
    assert least < -run.v[-1, 0] / INDUCED < most
    assert run.rotor_speed("main").min() > 0.75 * SPEED
    assert np.ptp(run.rotor_speed("main")[-240:]) < 1e-3
    assert not run.shaft_power("main")[run.time > 1].any()
    # At first its speed falls by the torque of the hover over its inertia.
    power = WEIGHT * INDUCED + AIR * TIP**3 * SOLIDITY * 0.01 / 8
    assert run.shaft_power("main")[0] == pytest.approx(power)
    assert np.diff(run.rotor_speed("main"))[240] * 240 == pytest.approx(-power / SPEED / 110, rel=0.02)


def test_with_the_engine_off_and_the_collective_left_up_the_rotor_stalls_and_it_falls():
    run = rbsim.simulate(on_a_rail(collective=0.35, collective_limits=(0, 0.4), fails_at=0).compile(), 12)
    assert run.rotor_speed("main").min() < 0.5 * SPEED
    assert run.v[-1, 0] < -3 * INDUCED


def test_a_propeller_with_a_radius_hovers_on_its_coefficients_and_loses_thrust_in_a_climb():
    propeller = {"thrust_coefficient": THRUST, "torque_coefficient": TORQUE, "radius": 0.1, "target": HOVER}
    still = on_a_stand(propeller=propeller)
    assert thrust_of(still) == pytest.approx(THRUST * HOVER**2, rel=1e-12)
    assert still.shaft_power("main") == pytest.approx(TORQUE * HOVER**3, rel=1e-12)
    thrusts = [thrust_of(on_a_stand((0, 0, -climb), propeller=propeller)) for climb in (0, 3, 6, 12)]
    assert (np.diff(thrusts) < 0).all()
    assert thrusts[-1] < 0
    near = on_a_stand(height=0.1, ground=[rbsim.Plane()], propeller=propeller)
    assert thrust_of(near) == pytest.approx(thrusts[0] * 16 / 15)


@pytest.mark.parametrize("lag", [0, 0.05])
def test_a_multicopter_with_extra_thrust_climbs_at_a_steady_speed_and_one_at_rest_just_falls(lag):
    model = reference_quadcopter(drag=0, rotor={"radius": 0.1, "lag": lag}).compile()
    climb = rbsim.simulate(model, 30, controls=[1.1 * HOVER] * 4).velocity("craft")[:, 2]
    assert 1 < climb[-1] < 4
    assert climb[-1] == pytest.approx(climb[-240], rel=1e-6)
    assert rbsim.simulate(model, 2, controls=[0] * 4).velocity("craft")[-1, 2] == pytest.approx(-2 * 9.81)


def test_a_failed_rotor_runs_down_with_its_lag():
    run = rbsim.simulate(
        reference_quadcopter(rotor={"lag": 0.1, "min_speed": 100, "fails_at": 0.5}).compile(),
        1,
        controls=[HOVER] * 4,
    )
    assert run.rotor_speed("craft rotor 1") == pytest.approx(HOVER * np.exp(-(run.time - 0.5).clip(0) / 0.1))


@pytest.mark.parametrize(("angle", "coefficient", "within"), [(0.02, 3 * 0.02, 1e-3), (np.pi / 2, 1.2, 0.05)])
def test_a_fin_lifts_by_its_slope_and_drags_as_a_plate(angle, coefficient, within):
    spec = rbsim.Spec(gravity=(0, 0, 0))
    spec.add_body("stand", joint=rbsim.Fixed())
    spec.add_fin("stand", area=0.4, position=(-2, 0, 0), normal=(0, 1, 0))
    spec.set_wind(20 * np.array([-np.cos(angle), np.sin(angle), 0]))
    run, push = rbsim.simulate(spec.compile(), 0), 0.5 * 1.225 * 0.4 * 400 * coefficient
    assert run.joint_force("stand")[0] == pytest.approx((0, -push, 0), rel=within)
    assert run.joint_torque("stand")[0, 2] == pytest.approx(2 * push, rel=within)


def test_a_hull_falls_at_the_terminal_speed_of_its_outline():
    spec = rbsim.Spec()
    spec.add_body("box", shapes=[rbsim.Box((0.5, 0.4, 0.1))], mass=MASS)
    spec.add_hull("box", drag_coefficient=1.1)
    speed = np.sqrt(2 * MASS * 9.81 / (1.225 * 1.1 * 0.2))
    assert rbsim.simulate(spec.compile(), 15).v[-1, 2] == pytest.approx(-speed)


@pytest.mark.parametrize(
    ("rotor", "problem"),
    [
        ({"drag_coefficient": 1e-4}, "without a radius"),
        ({"radius": 0.005}, "too small for its thrust_coefficient"),
        ({"radius": -1}, "radius must be above zero"),
        ({"fails_at": -1}, "fails_at must be zero or more"),
    ],
)
def test_bad_numbers_are_refused(rotor, problem):
    with pytest.raises(rbsim.ModelError, match=f"on 'craft'.*{problem}"):
        reference_quadcopter(rotor=rotor)
