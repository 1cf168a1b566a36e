"""Friction, bounce and stacking against closed forms, all at the default settings."""

import math

import numpy as np
import pytest
from contact_scenes import FLOORS, cube_overlap, fastest, on_floor, on_slope, pile, turn
from scenes import G, drift, matrix_of, totals, tumbling_box, unit

import rbsim

BLOCK = rbsim.Box((0.2, 0.2, 0.1))


@pytest.mark.parametrize("floor", FLOORS)
def test_block_just_under_the_friction_angle_sticks(floor):
    spec, _ = on_slope(math.degrees(math.atan(0.5)) - 1, BLOCK, 0.05, floor)
    path = rbsim.simulate(spec.compile(), 10).position("body")
    assert np.linalg.norm(path - path[0], axis=1).max() < 1e-6


def test_block_sticks_without_the_help_of_sleep():
    spec, _ = on_slope(math.degrees(math.atan(0.5)) - 1, BLOCK, 0.05)
    spec.add_force("body", (0, 0, -1e-3), end=20)
    path = rbsim.simulate(spec.compile(), 10).position("body")
    assert np.linalg.norm(path - path[0], axis=1).max() < 1e-6


@pytest.mark.parametrize("floor", FLOORS)
def test_block_slides_straight_downhill_at_coulombs_rate(floor):
    spec, downhill = on_slope(35, BLOCK, 0.05, floor)
    run = rbsim.simulate(spec.compile(), 3)
    travel = run.position("body")[-1] - run.position("body")[0]
    expected = G * (math.sin(math.radians(35)) - 0.5 * math.cos(math.radians(35)))
    assert 2 * travel @ downhill / 9 == pytest.approx(expected, rel=1e-4)
    assert run.velocity("body") @ downhill == pytest.approx(expected * run.time, rel=1e-4, abs=1e-6)
    assert math.degrees(np.linalg.norm(np.cross(travel, downhill)) / np.linalg.norm(travel)) < 0.01


@pytest.mark.parametrize("floor", FLOORS)
@pytest.mark.parametrize(
    ("shape", "share"),
    [(rbsim.Sphere(0.1), 5 / 7), (rbsim.Cylinder(0.1, 0.3), 2 / 3)],
    ids=["ball", "cylinder"],
)
def test_round_things_roll_without_slipping(shape, share, floor):
    lying = turn((math.cos(math.pi / 6), math.sin(math.pi / 6), 0), 90)
    spec, downhill = on_slope(20, shape, 0.1, floor, lying)
    run = rbsim.simulate(spec.compile(), 3)
    expected = share * G * math.sin(math.radians(20))
    assert 2 * (run.position("body")[-1] - run.position("body")[0]) @ downhill / 9 == pytest.approx(
        expected, rel=1e-4
    )
    assert np.linalg.norm(run.angular_velocity("body")[-1]) * 0.1 == pytest.approx(3 * expected, rel=1e-4)


@pytest.mark.parametrize("floor", FLOORS)
def test_every_drop_bounces_by_its_restitution(floor):
    for height in np.linspace(0.5, 1.5, 20):
        spec = on_floor(FLOORS[floor])
        spec.add_body("ball", position=(0, 0, height + 0.05), shapes=[rbsim.Sphere(0.05)], restitution=0.8)
        landing = math.sqrt(2 * height / G)
        run = rbsim.simulate(spec.compile(), 2.2 * landing)
        apex = run.position("ball")[run.time > landing, 2].max() - 0.05
        assert math.sqrt(apex / height) == pytest.approx(0.8, abs=2e-4)


def test_stack_of_ten_stands_still():
    rng, spec = np.random.default_rng(0), on_floor()
    for level in range(10):
        place = (*rng.uniform(-0.002, 0.002, 2), 0.1 + 0.2 * level)
        spec.add_body(f"cube{level}", position=place, shapes=[rbsim.Box([0.2] * 3)])
    run = rbsim.simulate(spec.compile(), 10)
    paths = np.array([run.position(name) for name in run.body_names])
    assert np.linalg.norm(paths - paths[:, :1], axis=2).max() < 1e-4
    assert cube_overlap(run, 0.2) < 1e-4


def test_pile_of_200_comes_to_rest():
    run = rbsim.simulate(pile().compile(), 4, fps=24)
    assert fastest(run) < 1e-3
    assert cube_overlap(run, 0.2) < 5e-4


def test_pile_of_200_in_columns_comes_to_rest():
    """Its towers rock and topple for 3.4 to 5.4 s, by the seed, and for over 4 s at a quarter of the step too."""
    run = rbsim.simulate(pile(stagger=0).compile(), 6, fps=24)
    assert fastest(run) < 1e-3
    assert max(cube_overlap(run, 0.2, sample) for sample in (4 * 24, -1)) < 5e-4


@pytest.mark.parametrize("drop", [0, 0.05])
def test_heavy_cube_rests_on_a_light_one(drop):
    spec = on_floor()
    spec.add_body("light", position=(0, 0, 0.1), shapes=[rbsim.Box([0.2] * 3)], mass=1)
    spec.add_body("heavy", position=(0.01, 0.02, 0.3 + drop), shapes=[rbsim.Box([0.2] * 3)], mass=100)
    run = rbsim.simulate(spec.compile(), 3)
    assert max(cube_overlap(run, 0.2, sample) for sample in range(0, len(run.time), 3)) < 5e-4
    assert fastest(run, run.time > 0.2) < 1e-5
    assert run.contact_force("floor")[-1] == pytest.approx((0, 0, -101 * G), abs=0.01)


@pytest.mark.parametrize("moving_wall", [False, True])
@pytest.mark.parametrize("start", np.linspace(0.3, 0.41, 6))
def test_bullet_does_not_pass_a_thin_wall(start, moving_wall):
    spec = rbsim.Spec()
    spec.add_body("wall", joint=None if moving_wall else rbsim.Fixed(), shapes=[rbsim.Box((0.001, 1, 1))])
    spec.add_body(
        "ball", position=(-start, 0.1, 0), joint=rbsim.Free((100, 0, 0)), shapes=[rbsim.Sphere(0.005)]
    )
    run = rbsim.simulate(spec.compile(), 0.05, fps=5000)
    assert (run.position("ball")[:, 0] - run.position("wall", (0, 0.1, 0))[:, 0]).max() < -0.0054


def test_small_dice_behave_as_large_ones():
    def throw(edge):
        rng, spec, pace = np.random.default_rng(1), on_floor(), math.sqrt(edge)
        for index in range(3):
            joint = rbsim.Free(np.array([2 - 2 * index, 0.3, 0]) * pace, rng.normal(size=3) * 2 / pace)
            spec.add_body(
                f"die{index}",
                position=np.array([2 * index, 0, 2 + index]) * edge,
                orientation=unit(rng, 4),
                joint=joint,
                shapes=[rbsim.Box([edge] * 3)],
                restitution=0.3,
            )
        run = rbsim.simulate(spec.compile(), 5 * pace, fps=20 / pace)
        assert fastest(run) == 0
        return np.array([run.position(name) for name in run.body_names]) / edge

    assert throw(0.005) == pytest.approx(throw(0.5), abs=1e-3)


@pytest.mark.parametrize("gap", [0, 1e-5, 1e-3])
@pytest.mark.parametrize("hanging", ["hinges", "hinge loops", "strings"])
def test_cradle_sends_one_ball_out_for_one_in(hanging, gap):
    """On stiff rods the balls turn as they swing and rub on each other, so those are given no friction."""
    spec, length, angle = rbsim.Spec(), 0.3, 0.5
    for index in range(5):
        name, top = f"ball{index}", np.array([index * (0.04 + gap), 0, 0])
        spec.add_body(
            name,
            position=top,
            orientation=turn((0, 1, 0), math.degrees(angle) * (index == 0)),
            joint=rbsim.Revolute((0, 1, 0)) if hanging == "hinges" else None,
            shapes=[rbsim.Sphere(0.02, position=(0, 0, -length))],
            restitution=1,
            friction=0.5 * (hanging == "strings"),
        )
        if hanging == "hinge loops":
            spec.add_loop(name, None, joint=rbsim.Revolute((0, 1, 0)))
        for y in (-0.1, 0.1) if hanging == "strings" else ():
            spec.add_loop(
                name, None, joint=rbsim.Distance(anchor=(0, 0, -length)), other_anchor=np.add(top, (0, y, 0))
            )
    run = rbsim.simulate(spec.compile(), 0.8)
    paths = [run.position(name, (0, 0, -length))[run.time > 0.3, 0] for name in run.body_names]
    swings = np.abs(paths - np.arange(5)[:, None] * (0.04 + gap)).max(axis=1) / length
    assert swings[4] == pytest.approx(math.sin(angle), rel=2e-3)
    assert swings[:4].max() < 1e-3 + 1.5 * gap / length


@pytest.mark.parametrize("gravity", [0, G])
def test_far_floor_does_not_spoil_a_tumbling_box(gravity):
    alone = rbsim.simulate(tumbling_box(rbsim.Spec((0, 0, -gravity))).compile(), 60)
    model = tumbling_box(on_floor(gravity=(0, 0, -gravity), position=(0, 0, -10 - 1900 * gravity))).compile()
    run = rbsim.simulate(model, 60)
    assert np.array_equal(run.orientation("box"), alone.orientation("box"))
    assert run.drift.angular_momentum < 1e-9


@pytest.mark.parametrize("friction", [0, 0.5])
def test_fast_top_stands_precesses_and_gains_no_energy(friction):
    spec, tip = on_floor(), rbsim.Sphere(0.001)
    spec.add_body(
        "top",
        position=(0, 0, 0.001),
        orientation=turn((1, 0, 0), 10),
        joint=rbsim.Free(angular_velocity=(0, 0, 300)),
        shapes=[tip, rbsim.Cylinder(0.04, 0.01, position=(0, 0, 0.03))],
        friction=friction,
    )
    model = spec.compile()
    run = rbsim.simulate(model, 5)
    axis, energy = matrix_of(run.orientation("top"))[:, :, 2], totals(model, run)[0]
    assert axis[:, 2].min() > math.cos(math.radians(12))
    heading = np.unwrap(np.arctan2(axis[:, 1], axis[:, 0]))
    assert (heading[-1] - heading[0]) / 5 == pytest.approx(G * 0.03 / (0.04**2 / 2 * 300), rel=0.05)
    assert energy.max() < energy[0] * (1 + 1e-7)
    assert energy[-1] > 0.99 * energy[0]


@pytest.mark.parametrize("restitution", [0, 0.5, 1])
def test_ball_hitting_a_floating_chain_keeps_both_momenta(restitution):
    spec, parent = rbsim.Spec(gravity=(0, 0, 0)), None
    joints = (
        rbsim.Free(angular_velocity=(0.3, 0.1, 0.2)),
        rbsim.Revolute((0, 0, 1), speed=0.2),
        rbsim.Spherical(),
    )
    for index, joint in enumerate(joints):
        link = rbsim.Box((0.4, 0.1, 0.1), position=(0.25, 0, 0))
        parent = spec.add_body(
            f"link{index}", parent, position=(0.5, 0, 0), joint=joint, shapes=[link], mass=1
        )
    ball = {
        "position": (1.3, -0.6, 0.01),
        "joint": rbsim.Free((0, 4, 0), (3, 2, 1)),
        "restitution": restitution,
    }
    spec.add_body("ball", shapes=[rbsim.Sphere(0.08)], mass=0.7, **ball)
    model = spec.compile()
    run = rbsim.simulate(model, 2)
    energy, momentum, spin = totals(model, run)
    assert run.contacts
    assert drift(momentum) < 1e-6
    assert drift(spin) < 1e-6
    assert energy.max() < energy[0] * (1 + 1e-6)
