"""Locking the joints that are held gives the active set's answer, and small jolts do not make a mechanism chatter."""

import numpy as np
import pytest
from scenes import add_random_body, unit
from stiff_scenes import Y, finished_runner, largest_gap, steps_of

import rbsim
from rbsim.model.parts import constraints


def geared_tree(seed, bodies):
    """Hinges and sliders with limits and dry friction. Many start at a stop, and some are coupled in trains."""
    rng, spec = np.random.default_rng(seed), rbsim.Spec()
    for index in range(bodies):
        limits = rng.uniform(0.05, 0.4, 2) * (-(rng.random() < 0.5), 1)
        kind = rbsim.Revolute if rng.random() < 0.8 else rbsim.Prismatic
        joint = kind(unit(rng), limits=tuple(limits), friction=rng.uniform(0, 6) * (rng.random() < 0.5))
        add_random_body(spec, rng, f"b{index}", f"b{rng.integers(index)}" if index else None, joint)
        if index and rng.random() < 0.4:
            spec.add_coupling(f"b{index}", f"b{rng.integers(index)}", ratio=rng.uniform(0.5, 2) * rng.choice([1, 1, -1]))
    return spec


@pytest.mark.parametrize("bodies", [6, 24])
@pytest.mark.parametrize("seed", range(8))
def test_locks_give_the_motion_and_forces_of_the_active_set(seed, bodies, monkeypatch):
    locked = finished_runner(geared_tree(seed, bodies), 0.5).trajectory()
    monkeypatch.setattr(constraints, "pack_holding", lambda *_: False)
    solved = finished_runner(geared_tree(seed, bodies), 0.5).trajectory()
    assert largest_gap(locked, solved) < 1e-8
    assert locked.joint_force("b0") == pytest.approx(solved.joint_force("b0"), abs=1e-5)
    assert locked.work == pytest.approx(solved.work, abs=1e-6)


def test_many_light_fingers_on_their_stops_do_not_chatter_with_a_sticking_wrist():
    spec, parent = rbsim.Spec(), None
    for index, axis in enumerate([Y, Y, (1, 0, 0), Y, (0, 0, 1)]):
        joint = rbsim.Revolute(axis, damping=1, friction=1, limits=(-1.5, 1.5))
        link = {"mass": 1, "center_of_mass": (0.07, 0.01, 0), "inertia": [2e-3] * 3}
        parent = wrist = spec.add_body(f"arm{index}", parent, position=(0.15, 0, 0), joint=joint, **link)
    for finger in range(4):
        parent = wrist
        for index in range(6):
            joint = rbsim.Revolute((0, 1 - 2 * (finger % 2), 0.2 * finger), damping=0.5, limits=(0, 0.8))
            place, bone = (0.02, 0.02 * finger * (not index), 0), {"mass": 0.01, "inertia": [1e-3] * 3}
            parent = spec.add_body(f"bone{finger}{index}", parent, position=place, joint=joint, **bone)
    runner = finished_runner(spec, 2)
    run = runner.trajectory()
    assert run.q[:, 5:].min() > -1e-6 and run.q[:, 5:].max() > 1e-3
    assert run.drift.energy < 1e-5
    assert steps_of(runner) < 1500
