"""A deep mechanism is swept link by link, and joined after each sweep."""

import numpy as np
import pytest
from contact_scenes import on_floor, work_of
from scenes import G

import rbsim
from rbsim.model.contact import pack_world

LINK, RADIUS = 0.1, 0.02


def rope(links, height, joint="ball"):
    """It lies level along x, and zigzags a little."""
    spec, parent = on_floor(), None
    for number in range(links):
        shift, anchor = (LINK, 0.02 * (-1) ** number, 0), (-LINK / 2, 0, 0)
        own = rbsim.Spherical(anchor=anchor, cone=0.6 if joint == "limited" else None)
        if joint == "universal" and parent:
            hinge = rbsim.Revolute((0, 0, 1), anchor=anchor)
            spec.add_body(f"cross {number}", parent, position=shift, joint=hinge, mass=0)
            parent, shift, own = f"cross {number}", (0, 0, 0), rbsim.Revolute((0, 1, 0), anchor=anchor)
        place = {"position": shift, "joint": own} if parent else {"position": (0, 0, height)}
        spec.add_body(
            str(number), parent, shapes=[rbsim.Box((0.7 * LINK, 2 * RADIUS, 2 * RADIUS))], mass=0.1, **place
        )
        parent = str(number)
    return spec


@pytest.mark.parametrize("joint", ["ball", "limited", "universal"])
def test_a_chain_falls_over_a_bar_as_it_does_in_its_own_coordinates(joint, monkeypatch):
    spec = rope(24, 0.25, joint)
    spec.add_body("bar", position=(1, 0, 0.1), joint=rbsim.Fixed(), shapes=[rbsim.Box((0.3, 1, 0.2))])
    runs = []
    for depth, step in (pack_world._CHAIN_DEPTH, None), (1000, None), (1000, 2e-4):
        monkeypatch.setattr(pack_world, "_CHAIN_DEPTH", depth)
        simulation = rbsim.Simulation(spec.compile(), 0.3, step=step)
        assert simulation._runner.packed.world.record.islands[0].is_chain == (depth < 1000)
        simulation.advance(np.inf)
        runs.append(simulation.trajectory())
    joined, own, fine = (np.array([run.position(str(number)) for number in range(24)]) for run in runs)
    is_draping = runs[0].time <= 0.2
    assert np.abs(joined - own)[:, is_draping].max() < 0.005 * LINK
    assert np.abs(joined - fine)[:, is_draping].max() < 0.015 * LINK
    # Then it slaps the floor. Starting 0.1 mm higher reorders those impacts, and moves its end by up to 3 cm in
    # any of the three runs, so only what the slap takes can be compared.
    lost, lost_in_own = (run.energy[0] - run.energy[-1] for run in runs[:2])
    assert lost == pytest.approx(lost_in_own, rel=0.015)


def test_a_long_chain_rests_on_the_floor_with_its_weight():
    run = rbsim.simulate(rope(200, 0.1).compile(), 1, fps=24)
    assert -run.contact_force("floor")[-1, 2] == pytest.approx(200 * 0.1 * G, rel=1e-3)
    assert [run.position(str(number))[-1, 2] for number in range(200)] == pytest.approx(
        [RADIUS] * 200, rel=2e-3
    )


def test_work_and_memory_go_with_the_length():
    models = [rope(links, 0.1).compile() for links in (80, 800)]
    short, long = (work_of(model, 0.3) for model in models)
    assert long < 13 * short
    simulation = rbsim.Simulation(models[1], 0.3, fps=10)
    simulation.advance(np.inf)
    assert simulation._runner.packed.world.room.lengths["entries"] < 800
