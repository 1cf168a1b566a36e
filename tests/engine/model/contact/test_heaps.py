"""Heaps: their vector lanes and threads, their sleep, and drafts of them."""

import itertools
import math

import numpy as np
import pytest
from contact_scenes import (
    add_cubes,
    cube_overlap,
    drift_of,
    energy_gained,
    fastest,
    on_floor,
    pile,
    pyramid,
    work_of,
)
from scenes import G

import rbsim
from rbsim.model.contact import workers
from rbsim.run import runner


def mixed_heap():
    """Enough to be cut into slabs, with all that cannot go into a lane or a slab among it."""
    rng, spec = np.random.default_rng(0), on_floor()
    shapes = rbsim.Sphere(0.1), rbsim.Box((0.2, 0.2, 0.2)), rbsim.Cylinder(0.1, 0.2)
    for number, place in enumerate(itertools.product(range(24), range(8), range(4))):
        position = 0.202 * np.add(place, (0, 0, 0.5)) + rng.uniform(0, 0.001, 3)
        surface = {"rolling_friction": 1e-3 * (number % 7 == 0), "restitution": 0.4 * (number % 11 == 0)}
        moving = rbsim.Free(rng.normal(size=3))
        spec.add_body(str(place), position=position, shapes=[shapes[number % 3]], joint=moving, **surface)
    spec.add_body("plank", position=(2, 0.7, 0.85), shapes=[rbsim.Box((3, 0.3, 0.05))])
    hinge = rbsim.Revolute((1, 0, 0), anchor=(0, -0.2, 0), limits=(-0.1, 0.1))
    spec.add_body("flap", "plank", position=(0, 0.35, 0), joint=hinge, shapes=[rbsim.Box((0.3, 0.3, 0.05))])
    return spec


def test_a_heap_has_the_same_bits_for_any_threads_and_pauses(monkeypatch):
    monkeypatch.setattr(workers, "_WORTH_A_HELPER", -1)
    monkeypatch.setattr(workers, "_BUSY", 0)
    model, runs, saved = mixed_heap().compile(), [], None
    try:
        for threads, budget in (1, 30_000), (2, 30_000), (3, 500):
            rbsim.set_threads(threads)
            monkeypatch.setattr(runner, "_BUDGET", budget)
            simulation, slabs = rbsim.Simulation(model, 0.04, fps=100), 0
            while not simulation.advance(0):
                world = simulation._runner.packed.world
                slabs = max(slabs, world.record.solver.slab_count)
                if world.record.crew.front and threads > 2 and world.record.time > 0.01:
                    saved = saved or simulation.save()
            assert slabs >= 4
            assert any(hand.item for hand in world.workers._hands) == (threads > 1)
            runs.append(simulation.trajectory())
        # It was saved in the middle of a job that threads shared.
        rbsim.set_threads(1)
        simulation.restore(saved)
        simulation.advance(math.inf)
    finally:
        rbsim.set_threads(None)
    for run in *runs[1:], simulation.trajectory():
        assert np.array_equal(run.q, runs[0].q) and np.array_equal(run.energy, runs[0].energy)
        assert [contact.time for contact in run.contacts] == [contact.time for contact in runs[0].contacts]


@pytest.mark.parametrize("quality", ["final", "draft"])
@pytest.mark.parametrize(("degrees", "edge"), [(25, 0.2), (35, 0.2), (35, 1e-4), (35, 50)])
def test_a_heap_sticks_or_slides_as_one_block_does(degrees, edge, quality):
    slope, heading = math.radians(degrees), np.array([math.cos(0.5), math.sin(0.5), 0])
    spec = on_floor(gravity=G * (math.sin(slope) * heading - (0, 0, math.cos(slope))))
    add_cubes(
        spec, itertools.product(np.arange(10) * 1.01, np.arange(10) * 1.01, [0.5]), edge, 1000 * edge**3
    )
    duration = 6 * math.sqrt(edge / G)
    run = rbsim.simulate(spec.compile(), duration, fps=10 / duration, quality=quality)
    slid = 0.5 * max(G * (math.sin(slope) - 0.5 * math.cos(slope)), 0) * duration**2
    for name in run.body_names[1:]:
        assert np.diff(run.position(name)[[0, -1]], axis=0)[0] == pytest.approx(
            slid * heading, abs=1e-3 * edge
        )
    weight = 100_000 * edge**3 * G * math.cos(slope)
    assert -run.contact_force("floor")[-1, 2] == pytest.approx(weight, rel=1e-3)


def test_a_heap_in_space_keeps_its_momentum():
    rng, spec = np.random.default_rng(1), rbsim.Spec((0, 0, 0))
    for place in itertools.product(range(5), repeat=3):
        inward = rbsim.Free(0.3 * (2 - np.array(place)) + (0.5, 0, 0), rng.normal(size=3))
        spec.add_body(
            str(place), position=0.25 * np.array(place), shapes=[rbsim.Box((0.2, 0.15, 0.1))], joint=inward
        )
    run = rbsim.simulate(spec.compile(), 1.5, fps=24)
    assert run.energy[-1] < 0.5 * run.energy[0] and energy_gained(run) < 1e-3 * run.energy[0]
    for kept in run.momentum, run.angular_momentum:
        assert np.abs(kept - kept[0]).max() < 1e-6 * np.linalg.norm(kept[0])


def test_a_tall_pyramid_stands_while_a_ball_runs_down_it():
    spec = pyramid(30)
    cubes = list(spec.bodies)[1:]
    spec.add_body("ball", position=(-0.1, 0, 6.3), shapes=[rbsim.Sphere(0.05)], joint=rbsim.Free((0.5, 0, 0)))
    run = rbsim.simulate(spec.compile(), 2, fps=24)
    assert len(run.contacts) > 2 and drift_of(run, cubes) < 0.01 * 0.2


def test_a_heap_carries_a_load_of_a_thousand_of_its_bodies():
    spec = add_cubes(on_floor(), itertools.product(range(5), range(5), np.arange(4) + 0.5))
    spec.add_body("load", position=(0.4, 0.4, 0.95), shapes=[rbsim.Box((0.5, 0.5, 0.2))], mass=1000)
    run = rbsim.simulate(spec.compile(), 2, fps=24)
    assert run.position("load")[-1] == pytest.approx((0.4, 0.4, 0.9), abs=1e-3) and fastest(run) == 0


def among_sleepers(side):
    spec = add_cubes(on_floor(), itertools.product(range(side), range(side), (0.5, 1.5)))
    spec.add_body("ball", position=(-5, 0, 0.1), shapes=[rbsim.Sphere(0.1)], joint=rbsim.Free((-1, 0, 0)))
    return spec.compile()


def test_sleeping_bodies_cost_nothing_between_samples():
    few, many = (
        np.diff([work_of(among_sleepers(side), until, fps=1 / until) for until in (5, 50)])
        for side in (2, 16)
    )
    assert many < 1.05 * few


def test_sleeping_bodies_keep_their_samples_and_wake_when_hit():
    spec = add_cubes(on_floor(), itertools.product(range(6), range(6), (0.5, 1.5)))
    rolling = rbsim.Free((2, 0, 0), (0, 20, 0))
    spec.add_body("ball", position=(-3.2, 0.4, 0.1), shapes=[rbsim.Sphere(0.1)], joint=rolling, mass=100)
    run = rbsim.simulate(spec.compile(), 2, fps=50)
    asleep = (run.time > 0.6) & (run.time < 1.45)
    assert not run.velocity("cube7")[asleep].any() and not np.ptp(run.position("cube7")[asleep], axis=0).any()
    assert run.energy[asleep] == pytest.approx(run.energy[0], rel=1e-6)
    assert run.work[asleep] == pytest.approx(0, abs=1e-3)
    assert run.contact_force("floor")[asleep, 2] == pytest.approx(-172 * G, rel=1e-3)
    # The last of the row that it hits.
    assert run.position("cube64")[-1, 0] > 1.05 and energy_gained(run) < 1e-3 * run.energy[0]


@pytest.mark.parametrize("seed", range(2))
def test_a_draft_of_a_pile_is_cheaper_and_still_sound(seed):
    model = pile(6, seed=seed).compile()
    final, draft = (rbsim.simulate(model, 4, fps=24, quality=quality) for quality in ("final", "draft"))
    for run, most_overlap in (final, 1e-3), (draft, 2e-2):
        assert cube_overlap(run, 0.2) < most_overlap * 0.2
        assert energy_gained(run) < 2e-3 * run.energy[0]
    assert draft.energy[-1] == pytest.approx(final.energy[-1], rel=0.2)
    assert work_of(model, 1.5, quality="draft") < 0.8 * work_of(model, 1.5)


def test_a_heap_of_coins_does_not_creep_while_a_few_still_wobble():
    rng, spec, coin = np.random.RandomState(5), on_floor(), rbsim.Cylinder(0.012, 0.002)
    for number, (z, y, x) in enumerate(itertools.islice(np.ndindex(19, 4, 4), 300)):
        turn = rbsim.rotations.Rotation(rng.standard_normal(4)).as_quaternion()
        spec.add_body(str(number), position=0.03 * np.array([x, y, z + 1]), orientation=turn, shapes=[coin])
    run = rbsim.simulate(spec.compile(), 3, fps=2)
    moves = [np.linalg.norm(np.diff(run.position(str(number))[-2:], axis=0)) for number in range(300)]
    assert np.median(moves) < 1e-4
