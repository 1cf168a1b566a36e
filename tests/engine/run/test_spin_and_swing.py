"""Classic motions, each at the default settings."""

import numpy as np
import pytest
from scenes import G, crossings, drift, rod_chain, totals, tumbling_box, turn_between

import rbsim


def test_tumbling_box_flips_on_time_and_keeps_energy_and_angular_momentum():
    model = tumbling_box().compile()
    run = rbsim.simulate(model, 60)
    flips = crossings(run.time, run.v[:, 4])
    assert len(flips) > 20
    assert np.diff(flips) == pytest.approx(2.5551, abs=5e-5)
    energy, _, spin = totals(model, run)
    assert drift(energy) < 1e-9
    assert drift(spin) < 1e-9


def test_t_handle_flips_four_times():
    spec = rbsim.Spec(gravity=(0, 0, 0))
    shapes = [rbsim.Box((0.3, 0.04, 0.04)), rbsim.Box((0.04, 0.2, 0.04), position=(0, 0.12, 0))]
    spec.add_body("handle", joint=rbsim.Free(angular_velocity=(10, 0.1, 0.1)), shapes=shapes, mass=1)
    model = spec.compile()
    assert np.argsort(model.mass_properties("handle").inertia.diagonal())[1] == 0
    run = rbsim.simulate(model, 20)
    assert len(crossings(run.time, run.v[:, 3])) == 4
    energy, _, spin = totals(model, run)
    assert max(drift(energy), drift(spin)) < 1e-9


@pytest.mark.parametrize("own_hinge", [False, True])
def test_gyroscope_precesses_at_mgl_over_iw(own_hinge):
    mass, radius, arm, speed = 1, 0.1, 0.1, 3000 * 2 * np.pi / 60
    moment = mass * radius**2 / 2
    rate = mass * G * arm / (moment * speed)
    disc = {"mass": mass, "center_of_mass": (arm, 0, 0), "inertia": (moment, moment / 2, moment / 2)}
    spec = rbsim.Spec()
    if own_hinge:
        spec.add_body(
            "axle", joint=rbsim.Spherical(angular_velocity=(0, 0, rate)), mass=0, inertia=[1e-9] * 3
        )
        spec.add_body("disc", "axle", joint=rbsim.Revolute(axis=(1, 0, 0), speed=speed), **disc)
    else:
        spec.add_body("disc", joint=rbsim.Spherical(angular_velocity=(speed, 0, rate)), **disc)
    run = rbsim.simulate(spec.compile(), 10)
    x, y, z = run.position("disc", (1, 0, 0)).T
    assert np.unwrap(np.arctan2(y, x))[-1] / 10 == pytest.approx(rate, rel=1e-6)
    assert np.degrees(np.abs(z).max()) < 0.001


def test_heavy_top_matches_the_published_orientation():
    """Terze, Mueller and Zlatar (2016)."""
    spec = rbsim.Spec()
    joint = rbsim.Spherical(angular_velocity=(0, 150, -4.61538))
    spec.add_body(
        "Top", joint=joint, mass=15, center_of_mass=(0, 1, 0), inertia=(0.234375, 0.46875, 0.234375)
    )
    published = np.array([-0.70827915, 0.43878109, 0.54572840, 0.08939975])
    for scene in (spec, rbsim.presets.heavy_top()):
        end = rbsim.simulate(scene.compile(), 0.2).orientation("Top")[-1]
        assert end * np.sign(end @ published) == pytest.approx(published, abs=1e-8)


def test_pendulum_ends_where_the_iftomm_benchmark_does():
    spec = rbsim.Spec(gravity=(0, -G, 0))
    spec.add_body("bob", position=(-1, 0, 0), joint=rbsim.Revolute(anchor=(1, 0, 0)), mass=1)
    end = rbsim.simulate(spec.compile(), 10).position("bob")[-1]
    assert end == pytest.approx((-0.27508746, -0.96141921, 0), abs=1e-8)


def test_whip_keeps_its_energy():
    masses = np.r_[[0.1] * 19, 100]
    model = rod_chain(20, 0.1, masses).compile()
    energy, _, _ = totals(model, rbsim.simulate(model, 10))
    full_drop = G * masses @ (0.1 * np.arange(20) + 0.05)
    assert np.abs(energy - energy[0]).max() < 1e-6 * full_drop


def test_pushed_sphere_follows_its_turning_thrust():
    spec = rbsim.Spec(gravity=(0, 0, 0))
    spec.add_body("sphere", position=(20, 50, 3), shapes=[rbsim.Sphere(0.5)], mass=100)
    spec.add_force("sphere", force=(0, 0, 100), torque=(0, 1, 0), frame="body")
    run = rbsim.simulate(spec.compile(), 5)
    assert run.position("sphere")[-1] == pytest.approx((22.463564, 50, 14.876500), abs=1e-6)
    assert turn_between(run.orientation("sphere")[-1], np.array([np.cos(0.625), 0, np.sin(0.625), 0])) < 1e-10


def test_nut_falls_along_a_screw():
    mass, moment, pitch = 0.3, 2e-4, 0.02
    spec = rbsim.Spec()
    spec.add_body("nut", joint=rbsim.Helical(pitch=pitch), mass=mass, inertia=[moment] * 3)
    run = rbsim.simulate(spec.compile(), 1)
    assert run.position("nut")[:, 2] == pytest.approx(
        -G / (1 + moment / (mass * pitch**2)) * run.time**2 / 2, abs=1e-10
    )


def test_wheel_at_6000_rpm_keeps_its_speed_and_counts_its_turns():
    spec = rbsim.Spec()
    spec.add_body("wheel", joint=rbsim.Revolute(speed=200 * np.pi), shapes=[rbsim.Cylinder(0.1, 0.02)])
    run = rbsim.simulate(spec.compile(), 1000, fps=1.7)
    assert run.q[:, 0] == pytest.approx(200 * np.pi * run.time, rel=1e-13)
    rim = run.position("wheel", (1, 0, 0))
    assert rim[:, 0] + 1j * rim[:, 1] == pytest.approx(np.exp(1j * run.q[:, 0]), abs=1e-14)


def test_small_body_far_from_its_origin_tumbles_as_it_does_there():
    runs = []
    for center in ((0, 0, 0), (700, -300, 200)):
        spec = rbsim.Spec(gravity=(0, 0, 0))
        shapes = [rbsim.Box((0.001, 0.002, 0.003), position=center)]
        spec.add_body("chip", joint=rbsim.Free(angular_velocity=(0.1, 10, 0.1)), shapes=shapes)
        runs.append(rbsim.simulate(spec.compile(), 5))
        assert runs[-1].position("chip", center) == pytest.approx(np.tile(center, (1201, 1)), abs=1e-9)
    assert turn_between(*[run.orientation("chip") for run in runs]).max() < 1e-8
