"""Planets: orbits, oblateness and the gradient of gravity."""

import numpy as np
import pytest
from scenes import crossings

import rbsim

MU, RADIUS, J2 = 3.986004418e14, 6378137.0, 1.08263e-3
DISTANCE = RADIUS + 5e5
SPEED, RATE = np.sqrt(MU / DISTANCE), np.sqrt(MU / DISTANCE**3)


def orbiting(velocity, spin=(0, 0, 0), center=(0, 0, 0), j2=0.0, **body):
    spec = rbsim.Spec()
    spec.add_planet(MU, position=center, radius=RADIUS, j2=j2)
    body = {"mass": 10, "inertia": (1, 1, 1)} | body
    spec.add_body(
        "craft", position=np.add(center, (DISTANCE, 0, 0)), joint=rbsim.Free(velocity, spin), **body
    )
    return spec


@pytest.mark.parametrize("eccentricity", [0, 0.1, 0.7])
@pytest.mark.parametrize("center", [(0, 0, 0), (-DISTANCE, 0, 0), (1e8, -2e7, 5e6)])
def test_an_orbit_closes_to_a_centimetre_after_keplers_period(eccentricity, center):
    velocity = SPEED * np.sqrt(1 + eccentricity) * np.array([0, 0.6, 0.8])
    period = 2 * np.pi / RATE / (1 - eccentricity) ** 1.5
    run = rbsim.simulate(orbiting(velocity, center=center).compile(), period, fps=0.01)
    assert np.linalg.norm(run.position("craft")[-1] - run.position("craft")[0]) < 0.01
    assert run.energy == pytest.approx(-10 * MU * (1 - eccentricity) / (2 * DISTANCE), rel=1e-10)


@pytest.mark.parametrize("inclination", np.radians([28.5, 51.6, 97.4]))
def test_the_node_moves_at_the_j2_rate(inclination):
    spec = orbiting(SPEED * np.array([0, np.cos(inclination), np.sin(inclination)]), j2=J2)
    run = rbsim.simulate(spec.compile(), 15 * 2 * np.pi / RATE, fps=0.01)
    normal = np.cross(run.position("craft"), run.velocity("craft"))
    slope = np.polyfit(run.time, np.unwrap(np.arctan2(normal[:, 0], -normal[:, 1])), 1)[0]
    assert slope == pytest.approx(-1.5 * RATE * J2 * (RADIUS / DISTANCE) ** 2 * np.cos(inclination), rel=0.01)
    assert run.drift.energy < 1e-10


@pytest.mark.parametrize("is_welded_pair", [False, True])
def test_the_pitch_librates_in_the_gradient_of_gravity(is_welded_pair):
    radial, along, normal = 2.0, 9.0, 10.0
    spec = orbiting((0, SPEED, 0), (0, 0, 1.02 * RATE), inertia=(radial, along, normal))
    if is_welded_pair:
        for side in (-1, 1):
            spec.add_body(f"tip {side}", "craft", position=(2 * side, 0, 0), joint=rbsim.Fixed(), mass=1)
        along, normal = along + 8, normal + 8
    run = rbsim.simulate(spec.compile(), 3 * 2 * np.pi / RATE, fps=0.1)
    pitch = np.cross(run.position("craft"), run.position("craft", (1, 0, 0)) - run.position("craft"))[:, 2]
    frequency = np.pi / np.diff(crossings(run.time[1:], pitch[1:])).mean()
    assert frequency == pytest.approx(RATE * np.sqrt(3 * (along - radial) / normal), rel=1e-3)


def test_a_large_tumbling_body_that_burns_keeps_its_energy_account_near_two_small_planets():
    spec = rbsim.Spec()
    spec.add_planet(50, radius=2, j2=0.1, axis=(1, 2, 3))
    spec.add_planet(20, position=(30, 5, 0))
    shapes = [rbsim.Box((1, 2, 3), position=(0.3, 0, 0.1))]
    spec.add_body(
        "craft", position=(8, 0, 0), joint=rbsim.Free((0, 2.4, 0.5), (0.2, 0.1, 0.3)), shapes=shapes, mass=5
    )
    tank = rbsim.Sphere(0.4, position=(0, 0.5, 0))
    spec.add_thruster("craft", max_thrust=0.1, specific_impulse=0.1, propellant=1, tank=tank, target=0.1)
    assert rbsim.simulate(spec.compile(), 15).drift.energy < 1e-4
    spec.replace_part(spec.thrusters[0], target=0)
    assert rbsim.simulate(spec.compile(), 15).drift.energy < 1e-10


def test_the_cubesat_keeps_its_camera_on_the_ground():
    spec = rbsim.presets.cubesat()
    run = rbsim.simulate(spec.compile(), fps=0.02)
    down = spec.planets[0].position - run.position("CubeSat")
    camera = run.position("CubeSat", (0, 0, -1)) - run.position("CubeSat")
    cosines = (camera * down).sum(axis=1) / np.linalg.norm(down, axis=1)
    assert cosines[0] < 0.5
    assert cosines[run.time > 1200].min() > np.cos(np.radians(0.1))


def test_an_orbit_has_derivatives_in_the_planets_numbers():
    spec = orbiting((0, 0.8 * SPEED, 0.6 * SPEED), j2=J2)
    found = rbsim.sensitivity(
        spec.compile(), 3000, parameters=[("Planet", "mu"), ("Planet", "j2")], fps=0.001
    )
    for column, (name, value) in enumerate((("mu", MU), ("j2", J2))):
        ends = []
        for side in (1, -1):
            spec.replace_planet("Planet", **{"mu": MU, "j2": J2} | {name: value * (1 + side * 1e-5)})
            ends.append(rbsim.simulate(spec.compile(), 3000, fps=0.001).q[-1, :3])
        assert found.q[-1, :3, column] == pytest.approx(np.subtract(*ends) / (2e-5 * value), rel=1e-4)


def test_an_orbit_that_hits_the_planet_is_named():
    with pytest.warns(rbsim.ModelWarning, match="'craft' is inside the planet 'Planet'"):
        rbsim.simulate(orbiting((0, 0.9 * SPEED, 0)).compile(), 3000, fps=0.01)


def test_a_body_at_the_centre_of_a_planet_is_named():
    spec = rbsim.Spec()
    spec.add_planet(MU, name="Earth")
    spec.add_body("craft", mass=1, inertia=(1, 1, 1))
    with pytest.raises(rbsim.SimulationError, match="'craft' is at the centre of 'Earth'"):
        rbsim.simulate(spec.compile(), 1)


def test_j2_needs_a_radius():
    with pytest.raises(rbsim.ModelError, match=r"Planet 'Planet': j2 .* radius"):
        rbsim.Spec().add_planet(MU, j2=J2)
