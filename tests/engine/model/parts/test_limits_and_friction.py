"""Joint limits and dry friction."""

from dataclasses import replace

import numpy as np
import pytest
from scenes import G, drift, random_forest, slider, totals

import rbsim


def with_joints(spec, **settings):
    """Each one-freedom joint gets the settings; limits are about its start."""
    changed = rbsim.Spec(spec.gravity)
    for body in spec.bodies.values():
        joint = body.joint
        if joint.nv == 1:
            own = {
                name: np.add(value, joint.start) if name == "limits" else value
                for name, value in settings.items()
            }
            joint = replace(joint, **own)
        changed.add_body(**{**vars(body), "joint": joint})
    return changed


@pytest.mark.parametrize("integrator", ["auto", "dopri5", "rk4"])
def test_a_slider_falls_to_its_stop_and_rests_there(integrator):
    run = rbsim.simulate(slider(2, gravity=-G, limits=(-1, 5)).compile(), 2, fps=1000, integrator=integrator)
    assert run.q[:, 0] == pytest.approx(np.maximum(-G * run.time**2 / 2, -1), abs=1e-10)
    assert run.work[-1] == pytest.approx(-2 * G)
    assert run.joint_force("block")[-1] == pytest.approx((2 * G, 0, 0))


@pytest.mark.parametrize("integrator", rbsim.INTEGRATORS)
def test_a_limit_is_not_overshot_at_any_speed(integrator):
    run = rbsim.simulate(
        slider(1, speed=3000, limits=(0, 0.7)).compile(), 0.01, fps=1e5, integrator=integrator
    )
    assert run.q.max() == pytest.approx(0.7, abs=1e-9)
    assert run.v[-1, 0] == 0


def test_a_limit_that_is_barely_grazed_is_found():
    top = 10**2 / (2 * G) - 1e-7
    run = rbsim.simulate(slider(1, gravity=-G, speed=10, limits=(-np.inf, top)).compile(), 3, fps=1)
    struck = (10 - np.sqrt(2 * G * 1e-7)) / G
    assert run.v[-1, 0] == pytest.approx(-G * (3 - struck), abs=1e-7)


def test_a_limit_lets_go_when_the_push_turns_round():
    spec = slider(1, limits=(0, 100))
    spec.add_motor("block", target=rbsim.Track([0, 3], [-1, 2], "linear"))
    run = rbsim.simulate(spec.compile(), 3)
    assert run.q[:, 0] == pytest.approx(np.maximum(run.time - 1, 0) ** 3 / 6, abs=1e-8)


def test_equal_limits_lock_a_joint():
    assert (
        np.abs(rbsim.simulate(slider(1, gravity=G, limits=(0, 0), friction=1).compile(), 5).q).max() < 1e-11
    )


def test_dry_friction_stops_a_block_and_holds_it():
    run = rbsim.simulate(slider(2, gravity=1, speed=3, friction=5).compile(), 1000, fps=10)
    time = np.minimum(run.time, 2)
    assert run.q[:, 0] == pytest.approx(3 * time - 0.75 * time**2, abs=1e-10)
    assert np.ptp(run.q[21:]) == 0
    assert run.work[-1] == pytest.approx(-15)


def test_dry_friction_breaks_away_at_its_limit():
    spec = slider(1, friction=2)
    spec.add_motor("block", target=rbsim.Track([0, 4], [0, -4], "linear"))
    run = rbsim.simulate(spec.compile(), 4)
    assert run.q[:, 0] == pytest.approx(-(np.maximum(run.time - 2, 0) ** 3) / 6, abs=1e-8)


def test_a_spring_with_dry_friction_loses_the_same_each_swing():
    run = rbsim.simulate(
        slider(1, start=1, rest=0, stiffness=np.pi**2, friction=0.08 * np.pi**2).compile(), 8, fps=1
    )
    assert run.q[:, 0] == pytest.approx([1, -0.84, 0.68, -0.52, 0.36, -0.2, 0.04, 0.04, 0.04], abs=1e-9)


@pytest.mark.parametrize("seed", range(10))
def test_random_trees_stay_within_limits_and_only_lose_energy(seed):
    trees = random_forest(seed, bodies=9, joints=["revolute", "revolute", "prismatic", "helical"])
    model = with_joints(trees, limits=(-0.3, 0.4), friction=0.5 * (seed % 2)).compile()
    run = rbsim.simulate(model, 5)
    moved = run.q - model.start_q
    assert (moved.min(), moved.max()) == pytest.approx((-0.3, 0.4), abs=1e-9)
    assert np.diff(totals(model, run)[0]).max() < 1e-8
    assert run.drift.energy < 1e-8


def test_stops_inside_a_floating_body_keep_its_momentum():
    trees = random_forest(1, bodies=6, joints=["revolute", "prismatic"], gravity=(0, 0, 0), root="free")
    model = with_joints(trees, limits=(-0.2, 0.2), friction=0.02).compile()
    run = rbsim.simulate(model, 10)
    energy, momentum, spin = totals(model, run)
    assert energy[-1] < 0.99 * energy[0]
    assert max(drift(momentum), drift(spin)) < 1e-9


@pytest.mark.parametrize("torque", [0.9, 1.3])
def test_friction_and_limits_act_through_gears(torque):
    spec = rbsim.Spec(gravity=(0, 0, 0))
    spec.add_body("a", joint=rbsim.Revolute(friction=0.5), mass=1, inertia=[1] * 3)
    spec.add_body("b", joint=rbsim.Revolute(friction=1, limits=(-0.25, 0)), mass=1, inertia=[4] * 3)
    spec.add_coupling("b", "a", ratio=-0.5)
    spec.add_motor("a", target=torque)
    run = rbsim.simulate(spec.compile(), 4)
    assert run.q[:, 0] == pytest.approx(np.minimum(max(torque - 1, 0) / 2 * run.time**2 / 2, 0.5), abs=1e-9)


def test_a_start_outside_the_limits_is_refused():
    with pytest.raises(rbsim.ModelError, match=r"'block'.*starts at 0, outside its limits \(1, 2\)"):
        slider(1, limits=(1, 2))
    with pytest.raises(rbsim.ModelError, match="reversed"):
        rbsim.Revolute(limits=(1, -1))
    with pytest.raises(rbsim.SimulationError, match=r"'block' at 3, outside"):
        rbsim.simulate(slider(1, limits=(-1, 2)).compile(), 1, q=[3])
