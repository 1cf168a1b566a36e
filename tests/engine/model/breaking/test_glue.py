"""Glued pieces: rigid while they hold, and breaking where beam theory says."""

import math
import pickle

import numpy as np
import pytest
from rubble import add_shards, box_mesh, cantilever, struck_wall

import rbsim
from rbsim import Box, Cylinder, Fixed, Free, Plane, Revolute, Sphere

G = 9.81
# M c / I at the root of `cantilever`.
ROOT_STRESS = 3 * 1000 * G * 2.0**2 / 0.1
SKEW = np.array([0.8, 0.3, -0.4, 0.33]) / np.linalg.norm([0.8, 0.3, -0.4, 0.33])


def broken(spec, duration=0.5, **options):
    return [(event.body, event.other) for event in rbsim.simulate(spec.compile(), duration, **options).breaks]


def hanging(strength, shape, **matter):
    spec = rbsim.Spec()
    spec.add_body("ceiling", joint=Fixed(), shapes=[Box((1, 1, 0.1))], position=(0, 0, 0.25))
    spec.add_body("load", shapes=[shape], **matter)
    spec.add_glue(["ceiling", "load"], strength=strength)
    return spec


@pytest.mark.parametrize("shape", [Box((0.2, 0.1, 0.4)), Cylinder(0.05, 0.4), box_mesh((0.2, 0.1, 0.4))])
def test_a_hanging_load_breaks_at_its_weight_over_its_area(shape):
    stress = 1000 * 0.4 * G
    assert broken(hanging(1.005 * stress, shape)) == []
    assert broken(hanging(0.995 * stress, shape)) == [("load", "ceiling")]


def test_a_force_on_a_glued_body_counts_from_when_it_begins():
    spec = hanging(1e4, Box((0.2, 0.1, 0.4)))
    spec.add_force("load", (0, 0, -(1e4 * 0.02 - 8 * G) * 1.01), start=0.3)
    (event,) = rbsim.simulate(spec.compile(), 0.5).breaks
    assert event.time == pytest.approx(0.3) and event.point == pytest.approx((0, 0, 0.2), abs=1e-12)


@pytest.mark.parametrize("turn", [(1, 0, 0, 0), SKEW])
def test_a_cantilever_breaks_at_its_root_under_the_stress_of_beam_theory(turn):
    assert broken(cantilever(1.005 * ROOT_STRESS, turn=turn)) == []
    assert broken(cantilever(0.995 * ROOT_STRESS, turn=turn), 0.2) == [("block 0", "wall")]


def test_a_cantilever_of_shards_holds_and_breaks_near_that_stress_too():
    def beam(strength):
        spec = rbsim.Spec()
        spec.add_body("wall", joint=Fixed(), shapes=[Box((0.2, 1, 1))], position=(-0.1, 0, 0))
        add_shards(spec, box_mesh((2, 0.15, 0.1), (1, 0, 0)), 14)
        spec.add_glue(spec.bodies, strength=strength)
        return spec

    assert broken(beam(1.05 * ROOT_STRESS), 0.1) == []
    assert broken(beam(0.95 * ROOT_STRESS), 0.1)


def test_a_weight_that_rests_on_the_tip_loads_the_root():
    def loaded(share):
        spec = cantilever(share * (ROOT_STRESS + 20 * G * 1.9 / (0.15 * 0.1**2 / 6)))
        spec.add_body("weight", position=(1.9, 0, 0.1), shapes=[Box((0.1, 0.1, 0.1))], mass=20)
        return spec

    assert broken(loaded(1.02), 1) == []
    assert broken(loaded(0.96), 0.4)[0] == ("block 0", "wall")


def test_a_beam_between_two_walls_shares_its_load_as_one_with_built_in_ends():
    def bridge(share):
        spec = cantilever(1e9, count=20)
        spec.add_body("far wall", joint=Fixed(), shapes=[Box((0.2, 1, 1))], position=(2.1, 0, 0))
        spec.add_glue(spec.bodies, strength=share * ROOT_STRESS / 6)
        return spec

    assert broken(bridge(1.03), 0.1) == []
    assert set(broken(bridge(0.97), 0.1)[:2]) == {("block 0", "wall"), ("far wall", "block 19")}


def spinning_bar(strength, spin, pieces=6):
    spec = rbsim.Spec((0, 0, 0))
    for place in range(pieces):
        at = np.array([(place + 0.5) / pieces - 0.5, 0, 0])
        joint = Free(velocity=np.cross(spin, at) + np.array([1, 2, 3]), angular_velocity=spin)
        spec.add_body(f"part {place}", position=at, shapes=[Box((1 / pieces, 0.1, 0.05))], joint=joint)
    spec.add_glue(spec.bodies, strength=strength)
    return spec


def test_a_glued_piece_tumbles_exactly_as_one_body():
    spin, whole = (0.3, 9.0, 0.5), rbsim.Spec((0, 0, 0))
    whole.add_body("bar", shapes=[Box((1, 0.1, 0.05))], joint=Free(velocity=(1, 2, 3), angular_velocity=spin))
    one, glued = (rbsim.simulate(spec.compile(), 2) for spec in (whole, spinning_bar(1e9, spin)))
    assert np.abs(glued.position("part 5") - one.position("bar", (5 / 12, 0, 0))).max() < 1e-9
    assert glued.energy == pytest.approx(one.energy, rel=1e-10)


def test_a_spinning_bar_bursts_in_its_middle_and_keeps_its_energy_and_momentum():
    stress = 1000 * 30**2 / 8
    assert broken(spinning_bar(1.01 * stress, (0, 0, 30)), 0.1) == []
    run = rbsim.simulate(spinning_bar(0.99 * stress, (0, 0, 30)).compile(), 0.3)
    assert (run.breaks[0].body, run.breaks[0].other) == ("part 3", "part 2")
    assert np.linalg.norm(run.position("part 3")[-1] - run.position("part 2")[-1]) > 1
    assert np.abs(run.momentum - 5 * np.array([1, 2, 3])).max() < 1e-9
    assert np.abs(run.angular_momentum - run.angular_momentum[0]).max() < 1e-3 * run.angular_momentum[0, 2]
    assert run.energy.max() <= 5 * 14 / 2 + 5 * (1 + 0.01) / 12 * 30**2 / 2 + 1e-6


def test_a_block_that_is_shattered_in_space_keeps_the_momentum_and_gains_no_energy():
    spec = rbsim.Spec((0, 0, 0))
    shards = add_shards(spec, box_mesh((0.6, 0.5, 0.4)), 30)
    spec.add_glue(shards, strength=1e5)
    spec.add_body(
        "ball", position=(-1, 0.05, 0), shapes=[Sphere(0.1)], mass=20, joint=Free(velocity=(25, 0, 0))
    )
    run = rbsim.simulate(spec.compile(), 0.25)
    assert len(run.breaks) > 30
    assert np.abs(run.momentum - (500, 0, 0)).max() < 1e-2
    assert np.diff(run.energy).max() < 1e-4 * run.energy[0] and run.energy[-1] < run.energy[0]


def test_a_fast_ball_holes_a_wall_and_the_rest_stands_dead_still():
    spec, shards = struck_wall(200, size=(0.2, 3, 2), radius=0.2)
    run = rbsim.simulate(spec.compile(), 0.7, fps=48)
    places = np.array([run.position(name) for name in shards])
    gone = np.abs(places - places[:, :1]).max(axis=(1, 2)) > 0
    assert not np.abs(places[:, :12] - places[:, :1]).any() and not run.warnings
    assert run.velocity("ball")[-1, 0] > 15 and 4 < gone.sum() < 50
    assert np.linalg.norm(places[gone, 0] - (0, 0, 1), axis=1).max() < 0.9


def test_sleeping_glue_stands_whatever_its_strength_until_it_is_touched():
    spec = cantilever(0.1 * ROOT_STRESS, asleep=True)
    spec.add_body("pebble", position=(1.9, 0, 0.08 + G * 0.3**2 / 2), shapes=[Sphere(0.03)])
    assert rbsim.simulate(spec.compile(), 0.4).breaks[0].time == pytest.approx(0.3, abs=0.01)


def test_what_is_glued_to_a_hinged_arm_swings_with_it_and_is_thrown_off():
    def arm(strength, joint):
        spec = rbsim.Spec()
        spec.add_body(
            "arm", position=(0.5, 0, 0), shapes=[Box((1, 0.1, 0.1))], joint=Revolute((0, 1, 0), (-0.5, 0, 0))
        )
        spec.add_body(
            "tip",
            "arm" if joint else None,
            position=(0.55 + 0.5 * (not joint), 0, 0),
            shapes=[Box((0.1, 0.1, 0.1))],
            joint=joint,
        )
        spec.add_glue(spec.bodies, strength=strength)
        return rbsim.simulate(spec.compile(), 0.6)

    welded = rbsim.Spec()
    welded.add_body(
        "arm", position=(0.55, 0, 0), shapes=[Box((1.1, 0.1, 0.1))], joint=Revolute((0, 1, 0), (-0.55, 0, 0))
    )
    wanted = rbsim.simulate(welded.compile(), 0.6).position("arm", (0.5, 0, 0))
    assert np.abs(arm(1e6, None).position("tip") - wanted).max() < 1e-9
    # At the bottom it needs 1 + 3 * 1.05 / 1.1 times its weight.
    lowest = G * (1 + 3 * 1.05 / 1.1) / 0.01
    assert not arm(1.1 * lowest, None).breaks and 0.3 < arm(0.9 * lowest, None).breaks[0].time < 0.55


def test_a_glued_block_with_a_rope_on_it_breaks_under_both_weights():
    def loaded(share):
        spec = hanging(share * 28 * G / 0.02, Box((0.2, 0.1, 0.4)))
        spec.add_body("weight", position=(0, 0, -1), shapes=[Sphere(0.1)], mass=20)
        spec.add_loop("weight", "load", joint=rbsim.Distance(slack=True))
        return spec

    assert broken(loaded(1.02)) == [] and broken(loaded(0.98)) == [("load", "ceiling")]


def test_a_saved_state_goes_on_to_the_same_bits_through_breaks():
    model = struck_wall(40, size=(0.2, 1.5, 1.5), radius=0.2)[0].compile()
    whole, first, second = (rbsim.Simulation(model, 0.4, fps=100) for _ in range(3))
    whole.advance(math.inf)
    first.advance(math.inf, 26)
    second.restore(pickle.loads(pickle.dumps(first.save())))
    while not second.advance(0.001):
        pass
    assert np.array_equal(second.trajectory().q, whole.trajectory().q)
    assert second.trajectory().breaks == whole.trajectory().breaks != ()


def test_breaks_are_saved_and_exported(tmp_path):
    spec = rbsim.Spec()
    spec.add_body("=ceiling", joint=Fixed(), shapes=[Plane(orientation=(0, 1, 0, 0))], position=(0, 0, 0.2))
    spec.add_body("load", shapes=[Box((0.2, 0.1, 0.4))])
    spec.add_glue(spec.bodies, strength=1.0)
    run = rbsim.simulate(spec.compile(), 0.1)
    run.save_npz(tmp_path / "run.npz")
    run.save_breaks_csv(tmp_path / "breaks.csv")
    assert rbsim.load_trajectory(tmp_path / "run.npz").breaks == run.breaks
    assert (tmp_path / "breaks.csv").read_text().splitlines()[1].startswith('0.0,"load","\'=ceiling","glue"')


def test_glue_that_finds_no_face_says_so():
    with pytest.warns(rbsim.ModelWarning, match="Glue holds nothing of 'load'"):
        hanging(1e6, Sphere(0.2)).compile()


def test_derivatives_refuse_what_can_break():
    with pytest.raises(rbsim.ModelError, match="through a break"):
        rbsim.sensitivity(cantilever(1e9).compile(), 0.1, parameters=[("block 0", "mass")])


@pytest.mark.parametrize(("seconds", "least", "most"), [(0.3, 0.01, 0.3), (3, 0.9, 1)])
def test_an_animated_ball_holes_a_wall_or_slowly_pushes_it_over(seconds, least, most):
    spec, shards = struck_wall(150, speed=0)
    spec.add_animation(
        "ball", rbsim.Track([0, seconds], [(x, 0, 1.8, 1, 0, 0, 0) for x in (-1, 2)], "linear")
    )
    run = rbsim.simulate(spec.compile(), seconds, fps=24)
    assert least < np.mean([np.ptp(run.position(name), axis=0).any() for name in shards]) <= most
    assert (
        min(np.linalg.norm(run.position(name) - run.position("ball"), axis=1).min() for name in shards) > 0.3
    )


def test_a_piece_holds_on_to_one_of_the_bodies_that_move_on_each_other():
    spec = rbsim.Spec()
    spec.add_body("floor", joint=Fixed(), shapes=[Plane()])
    spec.add_body("door", position=(0.55, 0, 0.5), shapes=[Box((0.1, 0.5, 0.5))])
    spec.add_animation("door", rbsim.Track([0, 1], [(x, 0, 0.5, 1, 0, 0, 0) for x in (0.55, 2)]))
    spec.add_glue(add_shards(spec, box_mesh((1, 1, 1), (0, 0, 0.5)), 60), to=["floor", "door"])
    run = rbsim.simulate(spec.compile(), 1)
    assert not run.breaks and not np.ptp(run.position("shard 0"), axis=0).any()
