"""Tall, heavy, long, thin and small things, at the defaults and with a crowd far away."""

import math

import numpy as np
import pytest
from concave_scenes import chain, nut_on_bolt
from contact_scenes import add_cubes, drift_of, energy_gained, fastest, on_floor, on_slope, pyramid, turn
from scenes import G

import rbsim


@pytest.fixture(params=[0, 500], ids=["alone", "crowd"])
def simulate(request):
    """Runs a scene beside a field of cubes, 100 m away, that fall on a floor of their own."""

    def run(spec, duration, fps=30):
        if request.param:
            slab = rbsim.Box((20, 20, 1), position=(108, 8, 99.5))
            spec.add_body("far floor", joint=rbsim.Fixed(), shapes=[slab])
            places = np.array([(*divmod(n // 2, 16), 0.3 + 0.5 * (n % 2)) for n in range(request.param)])
            add_cubes(spec, places * (5, 5, 3) + (500, 0, 500), name="far")
        return rbsim.simulate(spec.compile(), duration, fps=fps)

    return run


def named(run, start):
    return [name for name in run.body_names if name.startswith(start)]


@pytest.mark.parametrize("rows", [20, 30, 50])
def test_pyramid_stands(simulate, rows):
    run = simulate(pyramid(rows), 4, fps=5)
    assert drift_of(run, named(run, "cube")) < 0.01 * 0.2


def test_eight_light_cubes_carry_ten_tonnes(simulate):
    spec = add_cubes(on_floor(), [(0, 0, level + 0.5) for level in range(8)])
    run = simulate(add_cubes(spec, [(0.05, 0.1, 8.5)], mass=1e4, name="load"), 3)
    assert drift_of(run, ["load0", *named(run, "cube")]) < 1e-3
    assert run.contact_force("floor")[-1, 2] == pytest.approx(-10_008 * G, rel=1e-4)


def test_packed_block_carries_a_thousand_times_a_cube(simulate):
    spec = add_cubes(on_floor(), [(x - 1, y - 1, z + 0.5) for x, y, z in np.ndindex(3, 3, 6)])
    spec.add_body("load", position=(0, 0, 1.3), shapes=[rbsim.Box((0.6, 0.6, 0.2))], mass=1000)
    run = simulate(spec, 3)
    assert drift_of(run, ["load", *named(run, "cube")]) < 1e-3


@pytest.mark.parametrize("ratio", [100, 1000])
@pytest.mark.parametrize("links", [20, 60])
def test_swinging_chain_holds_its_load(links, ratio):
    run = rbsim.simulate(chain(links, degrees=30, last_mass=0.1 * ratio).compile(), 1)
    places = np.array([run.position(f"link{index}") for index in range(links + 1)])
    assert np.linalg.norm(np.diff(places, axis=0), axis=2).max() < 2 * (0.05 - 0.012) + 5e-4
    assert abs(places[-1, -1, 0] - places[-1, 0, 0]) > 0.5
    assert energy_gained(run) < 0.01 * run.kinetic_energy.max()


@pytest.mark.parametrize(
    ("count", "size", "drop", "apart"),
    [(52, (0.088, 0.063, 3e-4), 0.01, 2e-4), (30, (0.2, 0.2, 3e-3), 0.3, 1e-3)],
    ids=["cards", "plates"],
)
def test_thin_things_keep_their_order(simulate, count, size, drop, apart):
    rng, spec = np.random.default_rng(0), on_floor(rbsim.Box((1, 1, 0.02), position=(0, 0, -0.01)))
    for level in range(count):
        place = (*rng.uniform(-0.002, 0.002, 2), drop + (size[2] + apart) * level)
        heading = turn((0, 0, 1), rng.uniform(-6, 6))
        spec.add_body(f"sheet{level}", position=place, orientation=heading, shapes=[rbsim.Box(size)])
    run = simulate(spec, 1)
    heights = np.array([run.position(name)[:, 2] for name in named(run, "sheet")])
    assert np.diff(heights, axis=0).min() > 0.9 * size[2]
    assert heights[:, -1] == pytest.approx((np.arange(count) + 0.5) * size[2], abs=0.05 * size[2])


@pytest.mark.parametrize("behind", [0.005, 0.01, 0.02, 0.03])
def test_card_that_falls_just_behind_a_crate_lands_on_it(behind):
    spec = on_floor()
    for name, height, size in ("crate", 2.5, (1, 1, 1)), ("card", 3 + behind, (0.3, 0.3, 0.002)):
        spec.add_body(name, position=(0, 0, height), shapes=[rbsim.Box(size)])
    run = rbsim.simulate(spec.compile(), 0.8, fps=2000)
    assert (run.position("card") - run.position("crate"))[:, 2].min() > 0.501 - 1e-4


@pytest.mark.parametrize(
    "small", [rbsim.Cylinder(0.05, 0.004), rbsim.Box((0.1, 0.08, 0.004))], ids=["coin", "tile"]
)
@pytest.mark.parametrize("dome", [rbsim.Sphere, rbsim.Capsule, rbsim.Cylinder])
def test_small_flat_thing_settles_on_something_large_and_round(small, dome):
    sizes = (100,) if dome is rbsim.Sphere else (100, 100)
    spec = on_floor(dome(*sizes, position=(0, 0, -100), orientation=turn((1, 0, 0), 90)))
    spec.add_body("thing", position=(0.01, 0, 0.1), orientation=turn((1, 2, 0), 3), shapes=[small])
    run = rbsim.simulate(spec.compile(), 2, fps=200)
    assert run.position("thing")[200:, 2] == pytest.approx(0.002, abs=5e-5)


def test_spinning_bead_bounces_off_a_large_ball_on_time():
    spec = rbsim.Spec((0, 0, 0))
    spec.add_body("ball", joint=rbsim.Fixed(), shapes=[rbsim.Sphere(1)], friction=0)
    bead = {"shapes": [rbsim.Sphere(0.001)], "restitution": 1, "joint": rbsim.Free((0, 0, -4), (500, 0, 0))}
    spec.add_body("bead", position=(0, 0, 1.1), **bead)
    run = rbsim.simulate(spec.compile(), 0.1)
    assert run.position("bead")[-1, 2] == pytest.approx(1.001 + 0.4 - 0.099, abs=1e-6)


def test_body_that_is_eased_out_of_another_comes_all_the_way():
    spec = on_floor(rbsim.Box((2, 2, 2)))
    spec.add_body("cube", position=(0, 0, 0.95), shapes=[rbsim.Box((0.2, 0.2, 0.2))])
    with pytest.warns(rbsim.ModelWarning, match="overlap at the start"):
        run = rbsim.simulate(spec.compile(), 2)
    assert run.position("cube")[-1, 2] == pytest.approx(1.1, abs=2e-5)


@pytest.mark.parametrize(
    ("radius", "circle", "thickness"), [(0.1, 0.3, 0.002), (0.5, 1, 0.001), (0.0125, 0.1, 0.002)]
)
def test_leaning_disc_rolls_on_its_circle(simulate, radius, circle, thickness):
    """Its momentum turns with it, at the rate at which the torque of its weight and of the turn makes it."""
    axis, up = np.array([math.cos(1), 0, math.sin(1)]), np.array([0, 0, 1])
    arm = radius * np.cross((0, 1, 0), axis) - thickness / 2 * axis
    across, along = radius**2 / 4 + thickness**2 / 12, radius**2 / 2
    # These are for a unit rate of turning.
    spin = up - axis * (circle + arm[0]) / np.cross(axis, arm)[1]
    momentum = across * spin + (along - across) * (axis @ spin) * axis
    rate = math.sqrt(-G * arm[0] / (momentum[0] + arm[2] * circle))
    spec, disc = (
        on_floor(friction=2),
        rbsim.Cylinder(radius, thickness, orientation=turn((0, 1, 0), 90 - math.degrees(1))),
    )
    joint = rbsim.Free((0, rate * circle, 0), spin * rate)
    spec.add_body("disc", position=(circle, 0, -arm[2]), joint=joint, shapes=[disc], friction=2)
    run = simulate(spec, 10)
    angles = rate * run.time
    expected = np.c_[circle * np.cos(angles), circle * np.sin(angles), 0 * angles - arm[2]]
    assert np.linalg.norm(run.position("disc") - expected, axis=1).max() < 1e-3


def test_nut_advances_by_the_pitch(simulate):
    run = simulate(nut_on_bolt(spin=-40, friction=0, pitch=0.0025), 0.1, fps=500)
    turns = np.unwrap(2 * np.arctan2(run.orientation("nut")[:, 3], run.orientation("nut")[:, 0])) / math.tau
    assert turns[-1] < -0.6
    assert run.position("nut")[:, 2] - 0.02 == pytest.approx(0.0025 * turns, abs=0.0003 * 0.61)


def test_block_slides_at_coulombs_rate(simulate):
    spec, downhill = on_slope(35, rbsim.Box((0.2, 0.2, 0.1)), 0.05, "box")
    slope = math.radians(35)
    expected = G * (math.sin(slope) - 0.5 * math.cos(slope)) * downhill
    assert simulate(spec, 1).velocity("body")[-1] == pytest.approx(expected, rel=1e-4)


def test_ball_bounces_by_its_restitution(simulate):
    spec = on_floor()
    spec.add_body("ball", position=(0, 0, 1.1), shapes=[rbsim.Sphere(0.1)], restitution=0.8)
    times = [contact.time for contact in simulate(spec, 2).contacts if contact.body == "ball"]
    assert times == pytest.approx(math.sqrt(2 / G) * np.array([1, 2.6, 3.88]), abs=1e-5)


@pytest.mark.parametrize(
    "round_thing", [rbsim.Sphere(0.5), rbsim.Cylinder(0.5, 1, orientation=turn((1, 0, 0), 90))]
)
def test_die_dropped_on_something_round_gains_no_energy(round_thing):
    spec = on_floor(round_thing)
    spec.add_body("die", position=(0.1, 0, 1.5), shapes=[rbsim.Box([0.016] * 3)])
    run = rbsim.simulate(spec.compile(), 1.5, fps=200)
    assert run.contacts and energy_gained(run) < 1e-3 * run.energy[0]


@pytest.mark.parametrize("planks", [6, 12])
def test_straight_bridge_catches_a_ball(planks):
    spec, plank = rbsim.Spec(), rbsim.Box((0.36, 0.6, 0.04))
    for index in range(planks):
        hinge = rbsim.Revolute((0, 1, 0), anchor=(-0.2, 0, 0))
        spec.add_body(
            f"{index}", f"{index - 1}" if index else None, position=(0.4, 0, 0), joint=hinge, shapes=[plank]
        )
    spec.add_loop(f"{planks - 1}", joint=rbsim.Revolute((0, 1, 0), anchor=(0.2, 0, 0)))
    spec.add_body("ball", position=(0.2 * planks, 0, 0.6), shapes=[rbsim.Sphere(0.15)])
    run = rbsim.simulate(spec.compile(), 2)
    assert energy_gained(run) < 0.01 * run.kinetic_energy.max()
    assert run.position("ball")[run.time > 0.4, 2] == pytest.approx(0.17, abs=0.02)


@pytest.mark.parametrize(
    ("quarter_turn", "camber"), [(math.pi / 2, 0), (1.570795, 0), (1.57, 0), (math.pi / 2, 0.05)]
)
def test_wheels_a_hair_off_level_bear_steady_loads(quarter_turn, camber):
    spec, wheel = (
        on_floor(),
        rbsim.Cylinder(0.165, 0.114, orientation=turn((1, 0, 0), math.degrees(quarter_turn))),
    )
    spec.add_body("base", position=(0, 0, 0.1651), mass=46, inertia=(0.6, 1.7, 2.0))
    for index, (x, y) in enumerate(np.ndindex(2, 2)):
        pose = {"position": (0.5 * x - 0.25, 0.6 * y - 0.3, 0), "orientation": turn((1, 0, 0), camber)}
        spec.add_body(
            f"wheel{index}", "base", joint=rbsim.Revolute((0, 1, 0)), shapes=[wheel], mass=2.6, **pose
        )
        spec.add_motor(f"wheel{index}", mode="speed", target=4)
    run = rbsim.simulate(spec.compile(), 4)
    loads = np.array([run.contact_force(name)[run.time > 2, 2] for name in named(run, "wheel")])
    assert np.ptp(loads, axis=1).max() < 0.1 and loads.sum(axis=0) == pytest.approx(56.4 * G, rel=1e-4)
    assert fastest(run) == pytest.approx(4 * 0.165, rel=1e-3)
