"""Locking the joints that are held gives the active set's answer."""

import numpy as np
import pytest
from scenes import add_random_body, unit
from stiff_scenes import finished_runner, largest_gap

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
            spec.add_coupling(
                f"b{index}", f"b{rng.integers(index)}", ratio=rng.uniform(0.5, 2) * rng.choice([1, 1, -1])
            )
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
