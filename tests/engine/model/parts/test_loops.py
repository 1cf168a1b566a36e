"""Closed loops and couplings, at the default settings."""

import numpy as np
import pytest
from scenes import G, add_random_body, drift, random_joint, rod_chain, totals, unit

import rbsim


def add_bar(spec, name, parent, position, along, axis=(0, 0, 1), speed=0):
    """A thin 1 m, 1 kg bar from its hinge."""
    along = np.array(along, dtype=float)
    inertia = (np.eye(3) - np.outer(along, along)) / 12
    joint = rbsim.Revolute(axis=axis, speed=speed)
    spec.add_body(
        name,
        parent,
        position=position,
        joint=joint,
        mass=1,
        center_of_mass=along / 2,
        inertia=inertia,
        collides=False,
    )


def double_four_bar(speeds=(-1, 1, -1, 1, -1)):
    spec = rbsim.Spec(gravity=(0, -G, 0))
    add_bar(spec, "crank 1", None, (0, 0, 0), (0, 1, 0), speed=speeds[0])
    add_bar(spec, "top 1", "crank 1", (0, 1, 0), (1, 0, 0), speed=speeds[1])
    add_bar(spec, "crank 2", "top 1", (1, 0, 0), (0, -1, 0), speed=speeds[2])
    add_bar(spec, "top 2", "crank 2", (0, 0, 0), (1, 0, 0), speed=speeds[3])
    add_bar(spec, "crank 3", "top 2", (1, 0, 0), (0, -1, 0), speed=speeds[4])
    for crank in ("crank 2", "crank 3"):
        spec.add_loop(crank, joint=rbsim.Revolute(anchor=(0, -1, 0)))
    return spec


def gap(run):
    return max(np.abs(run.position(f"crank {n}", (0, -1, 0)) - (n - 1, 0, 0)).max() for n in (2, 3))


@pytest.mark.parametrize("speeds", [(-1, 1, -1, 1, -1), (-1, 0, 0, 0, 0)], ids=["all speeds", "one speed"])
def test_double_four_bar_passes_its_flat_poses(speeds):
    """The IFToMM benchmark."""
    run = rbsim.simulate(double_four_bar(speeds).compile(), 10)
    assert run.position("crank 1", (0, 1, 0))[-1] == pytest.approx((0.32845811, 0.94451854, 0), abs=1e-5)
    assert gap(run) < 1e-9


@pytest.mark.parametrize("speed", np.random.default_rng(0).uniform(0.3, 8, 12))
def test_flat_poses_are_passed_at_any_speed(speed):
    run = rbsim.simulate(double_four_bar((-speed, 0, 0, 0, 0)).compile(), 20, fps=100)
    assert np.abs(run.q[:, 0] + run.q[:, 1]).max() < 1e-6, "it left the parallel branch"
    assert run.drift.energy < 1e-7
    assert gap(run) < 1e-8


def test_a_loop_may_start_in_its_flat_pose():
    model = double_four_bar().compile()
    signs = np.array([-1, 1, -1, 1, -1])
    run = rbsim.simulate(model, 3, q=signs * np.pi / 2, v=3 * signs)
    assert np.abs(run.q[:, 0] + run.q[:, 1]).max() < 1e-6
    assert run.drift.energy < 1e-6


def test_bricard_moves_although_over_constrained():
    """The IFToMM benchmark."""
    hinges = np.array([(0, 0, 0), (1, 0, 0), (1, -1, 0), (1, -1, 1), (0, -1, 1), (0, 0, 1)])
    axes = np.eye(3)[[1, 2, 0, 1, 2, 0]]
    spec, rods = rbsim.Spec(gravity=(0, -G, 0)), np.diff(hinges, axis=0)
    for n in range(5):
        add_bar(spec, f"rod{n}", f"rod{n - 1}" if n else None, rods[n - 1] * (n > 0), rods[n], axes[n])
    spec.add_loop("rod4", joint=rbsim.Revolute(axis=axes[5], anchor=rods[4]))
    model = spec.compile()
    run = rbsim.simulate(model, 10)
    assert np.ptp(run.q[:, 0]) > 3
    assert np.ptp(totals(model, run)[0]) < 1e-5
    assert np.abs(run.position("rod4", rods[4]) - hinges[5]).max() < 1e-9


@pytest.mark.parametrize("kind", ["fixed", "revolute", "prismatic", "spherical", "planar"])
@pytest.mark.parametrize("seed", range(3))
def test_a_loop_holds_a_free_body_as_the_same_joint_would(kind, seed):
    runs = []
    for as_loop in (False, True):
        rng, spec = np.random.default_rng(seed), rbsim.Spec()
        add_random_body(spec, rng, "base", None, rbsim.Spherical(anchor=(0.2, 0.1, 0.3)))
        joint = random_joint(rng, kind)
        joint = type(joint)(**{name: vars(joint)[name] for name in ("axis", "anchor") if name in vars(joint)})
        add_random_body(spec, rng, "part", "base", rbsim.Free() if as_loop else joint)
        spec.add_force("part", torque=unit(rng), frame="body")
        if as_loop:
            spec.add_loop("part", "base", joint=joint)
        runs.append(rbsim.simulate(spec.compile(), 1, fps=20))
    for body in ("base", "part"):
        assert runs[0].position(body, (1, 1, 1)) == pytest.approx(runs[1].position(body, (1, 1, 1)), abs=1e-8)
    assert runs[0].joint_force("base") == pytest.approx(runs[1].joint_force("base"), abs=1e-7)


def test_a_distance_loop_is_a_pendulum_that_pulls_on_its_hook():
    spec = rbsim.Spec(gravity=(0, -G, 0))
    spec.add_body("hook", position=(3, 0, 0), joint=rbsim.Fixed(), mass=0)
    spec.add_body("bob", position=(2, 0, 0), shapes=[rbsim.Sphere(0.01)], mass=1)
    spec.add_loop("bob", "hook", joint=rbsim.Distance())
    run = rbsim.simulate(spec.compile(), 10)
    place = run.position("bob") - (3, 0, 0)
    assert place[-1] == pytest.approx((-0.27508746, -0.96141921, 0), abs=1e-8)
    assert run.joint_force("hook") == pytest.approx(3 * G * place[:, 1:2] * place, abs=1e-8)


def test_a_floating_loop_keeps_its_momentum():
    rng, spec = np.random.default_rng(3), rbsim.Spec(gravity=(0, 0, 0))
    add_random_body(spec, rng, "0", None, random_joint(rng, "free"))
    for n in range(1, 4):
        add_random_body(spec, rng, str(n), str(n - 1), rbsim.Spherical(angular_velocity=unit(rng) * (n == 1)))
    spec.add_loop("3", "0", joint=rbsim.Spherical(anchor=(0.3, 0, 0.1)))
    model = spec.compile()
    run = rbsim.simulate(model, 10)
    assert max(map(drift, totals(model, run))) < 1e-9
    assert run.drift.angular_momentum < 1e-9


def test_the_same_loop_twice_changes_nothing():
    spec = double_four_bar()
    once = rbsim.simulate(spec.compile(), 2)
    spec.add_loop("crank 3", joint=rbsim.Spherical(anchor=(0, -1, 0)))
    assert rbsim.simulate(spec.compile(), 2).q == pytest.approx(once.q, abs=1e-7)


@pytest.mark.parametrize("integrator", ["euler", "rk4"])
def test_fixed_steps_do_not_let_a_loop_drift(integrator):
    run = rbsim.simulate(rbsim.presets.four_bar().compile(), 5, integrator=integrator)
    assert np.abs(run.position("Coupler", (0.5, 0, 0)) - run.position("Rocker", (0.35, 0, 0))).max() < 1e-9


def test_gears_reflect_inertia_by_the_ratio_squared():
    spec = rbsim.Spec(gravity=(0, 0, 0))
    spec.add_body(
        "pinion", joint=rbsim.Revolute(start=1, speed=2, rotor_inertia=0.05), mass=1, inertia=[0.1] * 3
    )
    spec.add_body("gear", joint=rbsim.Revolute(start=-3), mass=1, inertia=[2] * 3)
    spec.add_body("rack", joint=rbsim.Prismatic(), mass=5)
    spec.add_coupling("gear", "pinion", ratio=-0.25)
    spec.add_coupling("rack", "gear", ratio=0.4)
    spec.add_motor("pinion", target=3)
    run = rbsim.simulate(spec.compile(), 2)
    turned = 2 * run.time + 3 / (0.15 + 2 * 0.25**2 + 5 * 0.1**2) * run.time**2 / 2
    assert run.q == pytest.approx(np.c_[1 + turned, -3 - 0.25 * turned, -0.1 * turned], abs=1e-10)


def test_a_loop_with_two_anchors_is_assembled_first():
    spec = rod_chain(3, 1, 1)
    spec.add_loop("rod2", joint=rbsim.Revolute(axis=(0, 1, 0), anchor=(1, 0, 0)), other_anchor=(2, 0, -0.5))
    run = rbsim.simulate(spec.compile(), 1)
    assert np.abs(run.position("rod2", (1, 0, 0)) - (2, 0, -0.5)).max() < 1e-9
    assert not run.v[0].any()


@pytest.mark.parametrize(
    "loop",
    [
        {"joint": rbsim.Spherical(anchor=(1, 0, 0)), "other_anchor": (3, 0, 1)},
        {"joint": rbsim.Spherical(anchor=(1, 0, 0)), "other_anchor": (1, 0.1, 1)},
        {"joint": rbsim.Distance(length=9), "other_anchor": (0, 0, 1)},
    ],
    ids=["out of reach", "out of plane", "rod too long"],
)
def test_a_loop_that_cannot_close_names_both_bodies(loop):
    spec = rod_chain(2, 1, 1)
    spec.add_body("wall", joint=rbsim.Fixed())
    spec.add_loop("rod1", "wall", **loop)
    with pytest.raises(
        rbsim.SimulationError, match="Loop between 'rod1' and 'wall' cannot close at the start"
    ):
        rbsim.simulate(spec.compile(), 1)


def test_a_loop_that_an_animation_pulls_apart_names_the_time():
    spec = rod_chain(2, 1, 1)
    spec.add_body("hand", position=(1, 0, 1), joint=rbsim.Prismatic(axis=(1, 0, 0)))
    spec.add_animation("hand", rbsim.Track([0, 2], [0, 2]))
    spec.add_loop("rod1", "hand", joint=rbsim.Spherical(anchor=(1, 0, 0)), other_anchor=(0, 0, 0))
    with pytest.raises(rbsim.SimulationError, match="'rod1' and 'hand' cannot close") as caught:
        rbsim.simulate(spec.compile(), 2)
    assert caught.value.time == pytest.approx(np.sqrt(3) - 1, abs=1e-3)


def test_start_speeds_that_contradict_a_loop_are_reported():
    with pytest.warns(rbsim.ModelWarning, match="start speed of 'crank [13]' does not fit"):
        run = rbsim.simulate(double_four_bar((-1, 0, 0, 0, -4)).compile(), 0.1)
    assert run.v[0, 0] == pytest.approx(run.v[0, 4])


def test_bad_loops_and_couplings_name_their_bodies():
    spec = rod_chain(2, 1, 1)
    spec.add_body("ball", mass=1)
    with pytest.raises(rbsim.ModelError, match=r"'rod0' and 'ball'.*'ball' has a Free joint"):
        spec.add_coupling("rod0", "ball")
    with pytest.raises(rbsim.ModelError, match=r"'rod1' and the world.*takes no limits"):
        spec.add_loop("rod1", joint=rbsim.Revolute(limits=(0, 1)))
    with pytest.raises(rbsim.ModelError, match="to itself"):
        spec.add_loop("rod1", "rod1")
    spec.add_loop("rod0", joint=rbsim.Distance())
    with pytest.raises(rbsim.ModelError, match=r"'rod0' and the world.*start at one point"):
        spec.compile()


def test_a_floating_mechanism_keeps_its_momentum_when_its_loop_is_closed_anew():
    def model(length):
        spec, matter = rbsim.Spec((0, 0, 0)), {"center_of_mass": (0.2, 0.1, 0), "inertia": [0.1, 0.2, 0.25]}
        spec.add_body("hub", joint=rbsim.Free((1, 0, 2), (1, 2, 3)), mass=2, **matter)
        spec.add_body("arm", "hub", position=(0.6, 0, 0), joint=rbsim.Spherical(), mass=3, **matter)
        spec.add_loop("arm", "hub", joint=rbsim.Distance((0, 0.8, 0), length), other_anchor=(0, 0, 0))
        return spec.compile()

    live = rbsim.LiveSimulation(model(1.0), fps=10)
    live.advance_to(0.5)
    live.change(model(0.999))
    live.advance_to(1)
    run = live.trajectory()
    assert np.linalg.norm(run.position("arm", (0, 0.8, 0))[-1] - run.position("hub")[-1]) == pytest.approx(
        0.999
    )
    assert np.ptp(run.momentum, axis=0).max() < 1e-8
    assert np.ptp(run.angular_momentum, axis=0).max() < 1e-5
