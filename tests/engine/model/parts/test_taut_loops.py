"""Chains that are built straight between two anchors. Their lengths leave them no way to move."""

import numpy as np
import pytest
from mechanisms import Y, add_rod
from scenes import G

import rbsim

TILT = np.array([0.9, 0.2, -0.3, 0.1]) / np.linalg.norm([0.9, 0.2, -0.3, 0.1])
START = np.array([3, 1, 2])


def turned(vector, tilted):
    w, axis = TILT[0], TILT[1:]
    vector = np.array(vector, dtype=float)
    return vector + 2 * np.cross(axis, np.cross(axis, vector) + w * vector) if tilted else vector


def straight_chain(count, kind, tilted=False, single=False, speed=0.0, frame=None):
    """Links of 0.4 m from START, of which the middle one starts with a speed across the line."""
    spec = rbsim.Spec()
    spec.add_body("frame", joint=frame or rbsim.Fixed(), mass=5, inertia=[1, 2, 2.5])
    rounded = (lambda x: x.astype(np.float32).astype(float)) if single else (lambda x: x)
    points = rounded(np.array([turned((0.4 * n, 0, 0), tilted) for n in range(count + 1)]) + START)
    axis, up = rounded(turned(Y, tilted)), turned((0, 0, 1), tilted)
    if kind == "rods":
        for n in range(1, count):
            joint = rbsim.Free(velocity=up * speed * (n == count // 2), angular_velocity=(1, 2, 3))
            spec.add_body(f"link{n}", position=points[n], joint=joint, mass=1, inertia=[0.01] * 3)
            other, anchor = (f"link{n - 1}", (0, 0, 0)) if n > 1 else ("frame", points[0])
            spec.add_loop(f"link{n}", other, joint=rbsim.Distance(length=0.4), other_anchor=anchor)
        spec.add_loop(f"link{count - 1}", "frame", joint=rbsim.Distance(), other_anchor=points[-1])
        return spec
    for n in range(count):
        turning = speed * (n == count // 2)
        joint = rbsim.Spherical(angular_velocity=axis * turning)
        if kind != "balls":
            joint = rbsim.Revolute(axis, anchor=axis * 0.1 * (n % 3) * (kind == "staggered"), speed=turning)
        start = points[n] - points[n - 1] if n else points[0]
        add_rod(spec, f"link{n}", f"link{n - 1}" if n else "frame", start, points[n + 1] - points[n], joint)
    end = points[-1] - points[-2]
    joint = rbsim.Spherical(anchor=end) if kind == "balls" else rbsim.Revolute(axis, anchor=end)
    spec.add_loop(f"link{count - 1}", "frame", joint=joint)
    return spec


def largest_move(run):
    return max(np.ptp(run.position(name), axis=0).max() for name in run.body_names)


@pytest.mark.parametrize("kind", ["hinges", "staggered", "balls", "rods"])
@pytest.mark.parametrize(
    ("count", "tilted", "single"), [(2, False, False), (6, False, False), (12, True, False), (40, True, True)]
)
def test_a_straight_chain_holds_under_its_weight(kind, count, tilted, single):
    run = rbsim.simulate(straight_chain(count, kind, tilted, single).compile(), 2, fps=10)
    assert largest_move(run) < 1e-5 if single else largest_move(run) < 1e-9
    assert np.ptp(run.energy) < 1e-6 * abs(run.energy[0])
    assert run.joint_force("frame")[-1] == pytest.approx((0, 0, G * (5 + count - (kind == "rods"))), abs=1e-4)


@pytest.mark.parametrize("kind", ["hinges", "balls", "rods"])
def test_a_speed_across_a_straight_chain_is_stopped_at_once(kind):
    with pytest.warns(rbsim.ModelWarning, match="start speed of 'link6' does not fit"):
        run = rbsim.simulate(straight_chain(12, kind, tilted=True, speed=3).compile(), 1, fps=10)
    assert largest_move(run) < 1e-9


def test_a_straight_chain_swings_with_its_frame_as_if_welded():
    runs, hinge = [], rbsim.Revolute(axis=(0.6, 0.8, 0))
    welded = rbsim.Spec()
    welded.add_body("frame", joint=hinge, mass=5, inertia=[1, 2, 2.5])
    for n in range(6):
        add_rod(welded, f"link{n}", "frame", (3 + 0.4 * n, 1, 2), (0.4, 0, 0), rbsim.Fixed())
    runs = [rbsim.simulate(spec.compile(), 2) for spec in (welded, straight_chain(6, "hinges", frame=hinge))]
    assert np.ptp(runs[0].q) > 1
    assert runs[1].position("link3") == pytest.approx(runs[0].position("link3"), abs=1e-8)


def test_a_plank_still_swings_about_its_taut_line():
    runs = []
    for joint in (rbsim.Spherical(), rbsim.Revolute(axis=(1, 0, 0))):
        spec, plank = rbsim.Spec(), {"mass": 2, "center_of_mass": (0.5, 0.2, 0), "inertia": [0.1, 0.2, 0.25]}
        spec.add_body("plank", joint=joint, **plank)
        if isinstance(joint, rbsim.Spherical):
            spec.add_loop("plank", joint=rbsim.Distance(anchor=(1, 0, 0)), other_anchor=(3, 0, 0))
        runs.append(rbsim.simulate(spec.compile(), 2).position("plank", (0, 1, 0)))
    assert np.ptp(runs[1]) > 1
    assert runs[0] == pytest.approx(runs[1], abs=1e-8)


def test_a_flat_net_holds_by_its_corners():
    spec, last = rbsim.Spec(), 4
    for i, j in np.ndindex(last + 1, last + 1):
        joint = rbsim.Fixed() if {i, j} <= {0, last} else rbsim.Free()
        spec.add_body(f"{i},{j}", position=turned((i, j, 0), True), joint=joint, mass=1, inertia=[0.1] * 3)
        for other in [f"{i - 1},{j}"] * (i > 0) + [f"{i},{j - 1}"] * (j > 0):
            spec.add_loop(f"{i},{j}", other, joint=rbsim.Distance())
    assert largest_move(rbsim.simulate(spec.compile(), 2, fps=10)) < 1e-9


def test_a_chain_with_a_little_slack_still_swings():
    spec, sag = rbsim.Spec(gravity=(0, 0, -G)), 2e-3
    spec.add_body("bead", position=(0, sag * np.sin(0.01), -sag * np.cos(0.01)), mass=1, inertia=[0.1] * 3)
    for side in (-1, 1):
        spec.add_loop("bead", joint=rbsim.Distance(), other_anchor=(side, 0, 0))
    run = rbsim.simulate(spec.compile(), 0.2, fps=200)
    expected = 0.01 * sag * np.cos(np.sqrt(G / sag) * run.time)
    assert run.position("bead")[:, 1] == pytest.approx(expected, abs=1e-8)


def test_an_animation_still_tears_a_straight_chain():
    spec = straight_chain(6, "hinges")
    spec.add_body("hand", position=(4.2, 1, 2), joint=rbsim.Prismatic(axis=(0, 0, 1)))
    spec.add_animation("hand", rbsim.Track([0, 0.5, 1], [0, 0, 0.2], "linear"))
    spec.add_loop("link3", "hand", joint=rbsim.Spherical())
    with pytest.raises(rbsim.SimulationError, match=r"Loop between 'link.' and '.*' cannot close") as caught:
        rbsim.simulate(spec.compile(), 1)
    assert 0.5 <= caught.value.time <= 1


@pytest.mark.parametrize("floats", [True, False])
@pytest.mark.parametrize("kind", ["balls", "hinges", "staggered"])
def test_a_chain_that_a_rod_keeps_straight_moves_as_if_welded(kind, floats):
    """The rod runs from the chain's tip back to its start, so it is as long as all the links."""
    runs, along, axis = [], turned((0.4, 0, 0), True), turned(Y, True)
    for is_welded in (True, False):
        spec = rbsim.Spec()
        root = rbsim.Free((1, 0, 2), 3 * axis) if floats else rbsim.Revolute(axis, speed=3)
        add_rod(spec, "link0", None, (3, 1, 2), along, root)
        for n in range(1, 4):
            hinge = rbsim.Revolute(axis, anchor=axis * 0.1 * n * (kind == "staggered"))
            joint = rbsim.Fixed() if is_welded else rbsim.Spherical() if kind == "balls" else hinge
            add_rod(spec, f"link{n}", f"link{n - 1}", along, along, joint, mass=3.0**n)
        if not is_welded:
            spec.add_loop("link3", "link0", joint=rbsim.Distance(along), other_anchor=(0, 0, 0))
        runs.append(rbsim.simulate(spec.compile(), 1, fps=10).position("link2"))
    assert runs[1] == pytest.approx(runs[0], abs=1e-8)
