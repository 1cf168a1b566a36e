"""Force fields, damping, and the wind on bare shapes."""

import math

import numpy as np
import pytest

import rbsim
from rbsim import Box, Falloff, Fixed, Free, Plane, Sphere, Track

G = 9.81
ON_ITS_SIDE = (math.sqrt(0.5), 0, math.sqrt(0.5), 0)


def ball(position=(0, 0, 0), velocity=(0, 0, 0), gravity=(0, 0, 0), **matter):
    spec = rbsim.Spec(gravity)
    spec.add_body(
        "ball", position=position, shapes=[Sphere(0.1)], mass=2, joint=Free(velocity=velocity), **matter
    )
    return spec


def force_at(place, kind, strength, velocity=(0, 0, 0), **settings):
    spec = ball(place, velocity)
    spec.add_field(kind, strength, **settings)
    return 2 * (rbsim.simulate(spec.compile(), 1e-6).velocity("ball")[-1] - velocity) / 1e-6


@pytest.mark.parametrize(
    ("kind", "settings", "wanted"),
    [
        ("force", {}, (6 / 13, 8 / 13, 24 / 13)),
        ("force", {"inverse_square": True}, np.array([6, 8, 24]) / 13**3),
        ("force", {"shape": "line"}, (1.2, 1.6, 0)),
        ("force", {"shape": "plane", "position": (0, 0, 20)}, (0, 0, -2)),
        ("wind", {"orientation": ON_ITS_SIDE}, (2, 0, 0)),
        ("wind", {"falloff": Falloff(power=2, start=4)}, (0, 0, 0.02)),
        ("wind", {"falloff": Falloff(end=12.8)}, (0, 0, 0)),
        ("wind", {"side": "below"}, (0, 0, 0)),
        (
            "wind",
            {"falloff_shape": "tube", "falloff": Falloff(power=1), "radial_falloff": Falloff(power=1)},
            (0, 0, 2 / 78),
        ),
        ("wind", {"falloff_shape": "cone", "radial_falloff": Falloff(end=0.3)}, (0, 0, 0)),
        ("wind", {"weight": 0.5, "drag": 4, "damping": 1, "velocity": (1, 0, 0)}, (-3, 0, 1)),
        ("vortex", {"shape": "plane", "inflow": 1}, (-11, 2, 0)),
        ("harmonic", {"size": 6.5}, (-3, -4, -12)),
        ("drag", {"velocity": (0, 3, 0)}, (0, -18, 0)),
        ("magnet", {"shape": "plane", "velocity": (1, 0, 0)}, (0, -2, 0)),
        ("gravity", {}, (0, 0, 4)),
        (
            "force",
            {"shape": "surface", "mesh": rbsim.Mesh([(0, 0, 0), (3, 0, 0), (0, -3, 0)], [(0, 1, 2)])},
            np.array([0, 8, 24]) / 160**0.5,
        ),
    ],
)
def test_each_kind_of_field_pushes_by_its_law(kind, settings, wanted):
    assert force_at((3, 4, 12), kind, 2, **settings) == pytest.approx(wanted, abs=1e-4)


def test_turbulence_has_the_strength_that_was_asked_for_and_no_mean():
    spec, places = rbsim.Spec((0, 0, 0)), np.random.default_rng(0).uniform(-30, 30, (600, 3))
    for number, place in enumerate(places):
        spec.add_body(f"{number}", position=place, shapes=[Sphere(0.1)], mass=1, collides=False)
    spec.add_field("turbulence", 3, size=2)
    forces = rbsim.simulate(spec.compile(), 1e-3).v[-1].reshape(-1, 6)[:, :3] * 1e3
    assert (
        np.sqrt((forces**2).sum(axis=1).mean()) == pytest.approx(3, rel=0.1)
        and np.abs(forces.mean(axis=0)).max() < 0.3
    )


def test_a_short_keyed_burst_is_not_stepped_over_and_wakes_what_sleeps():
    spec = ball(asleep=True)
    spec.add_field("wind", Track([0, 3, 3.01, 3.02], [0, 0, 400, 0], "linear"))
    run = rbsim.simulate(spec.compile(), 4)
    assert not run.position("ball")[run.time <= 3].any() and run.velocity("ball")[-1] == pytest.approx(
        (0, 0, 2), abs=0.02
    )


@pytest.mark.parametrize("count", [1, 80])
def test_bodies_on_a_floor_slide_under_a_field_as_friction_allows(count):
    spec = rbsim.Spec()
    spec.add_body("floor", joint=Fixed(), shapes=[Plane()], friction=0.3)
    for number in range(count):
        shape = Box((0.2, 0.2, 0.1))
        spec.add_body(
            f"{number}",
            position=(0, 0.3 * number, 0.05),
            shapes=[shape],
            mass=1,
            friction=0.3,
            field_scale=1 + number % 2,
        )
    spec.add_field("wind", 2, orientation=ON_ITS_SIDE)
    slid = rbsim.simulate(spec.compile(), 1).q[-1, ::7]
    assert slid == pytest.approx([(4 - 0.3 * G) / 2 * (number % 2) for number in range(count)], abs=2e-3)


def test_a_body_hovers_at_the_end_of_an_updraught():
    spec = ball(gravity=(0, 0, -G), damping=3)
    spec.add_field("wind", 60, falloff=Falloff(end=2))
    assert rbsim.simulate(spec.compile(), 10).position("ball")[-1, 2] == pytest.approx(2, abs=0.01)


def test_damping_takes_speed_and_spin_at_its_rates():
    spec = rbsim.Spec((0, 0, 0))
    for number in range(8):
        joint = Free(velocity=(1, 0, 0), angular_velocity=(0, 0, 2))
        spec.add_body(
            f"{number}",
            position=(0, number, 0),
            shapes=[Box((0.1, 0.2, 0.3))],
            joint=joint,
            damping=number / 4,
            angular_damping=number / 2,
        )
    run = rbsim.simulate(spec.compile(), 1)
    speeds = run.v[-1].reshape(8, 6)
    assert speeds[:, 0] == pytest.approx(np.exp(-np.arange(8) / 4)) and speeds[:, 5] == pytest.approx(
        2 * np.exp(-np.arange(8) / 2)
    )
    assert run.drift.energy < 1e-9


def test_the_wind_pushes_a_bare_ball_by_its_area():
    spec = ball()
    spec.set_wind((10, 0, 0))
    rate = 1.225 * 0.47 * math.pi * 0.01 / 2 / 2
    assert rbsim.simulate(spec.compile(), 2).velocity("ball")[-1, 0] == pytest.approx(
        10 - 10 / (1 + rate * 20), rel=0.03
    )


def test_the_wind_feels_only_the_outside_of_a_glued_piece():
    glued, whole = rbsim.Spec((0, 0, 0)), rbsim.Spec((0, 0, 0))
    for number in range(4):
        glued.add_body(f"{number}", position=(0.1 * number, 0, 0), shapes=[Box((0.1, 0.3, 0.3))], density=20)
    glued.add_glue(glued.bodies, strength=1e6)
    whole.add_body("0", shapes=[Box((0.4, 0.3, 0.3))], density=20)
    for spec in glued, whole:
        spec.set_wind((10, 0, 0))
    one, other = (rbsim.simulate(spec.compile(), 1).velocity("0")[-1] for spec in (glued, whole))
    assert one == pytest.approx(other, abs=1e-6) and one[0] > 3


def test_a_bad_field_is_named():
    with pytest.raises(rbsim.ModelError, match="Field 'Fan': kind must be one of"):
        rbsim.Spec().add_field("breeze", 1, name="Fan")
