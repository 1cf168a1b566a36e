"""What sensors read, against closed forms."""

import csv
import math

import numpy as np
import pytest
from aircraft import HOVER, MASS, reference_quadcopter
from contact_scenes import cube_mesh, on_floor, turn
from scenes import G, matrix_of, random_forest, unit

import rbsim
from rbsim.rotations import Rotation

TILTED = turn((1, 2, 3), 50)
AXES = matrix_of(TILTED)


def test_an_imu_on_a_turntable_feels_gravity_and_both_accelerations():
    spec, place, inertia, torque = rbsim.Spec(), np.array([0.3, -0.1, 0.05]), 0.2, 0.5
    spec.add_body("table", joint=rbsim.Revolute(speed=2), mass=1, inertia=(0.1, 0.1, inertia))
    spec.add_motor("table", target=torque)
    spec.add_imu("table", name="imu", position=place, orientation=TILTED)
    run = rbsim.simulate(spec.compile(), 2)
    gain, spin = torque / inertia, 2 + torque / inertia * run.time[:, None]
    felt = np.cross((0, 0, gain), place) - spin**2 * place * (1, 1, 0) + (0, 0, G)
    assert run.sensor("imu") == pytest.approx(np.hstack([spin * (0, 0, 1) @ AXES, felt @ AXES]), abs=1e-9)


@pytest.mark.parametrize("planet", [False, True])
def test_an_imu_in_free_fall_feels_only_its_turning_about_the_centre(planet):
    spec, center, moments = (
        rbsim.Spec((0, 0, 0) if planet else (0, 0, -G)),
        (0.1, 0.2, -0.1),
        np.array([1, 2, 2.5]),
    )
    if planet:
        spec.add_planet(3.986e14, position=(0, 0, -7e6), radius=6.4e6)
    spec.add_body(
        "box", joint=rbsim.Free((7500, 0, 0), (1, 4, 2)), mass=3, center_of_mass=center, inertia=moments
    )
    spec.add_imu("box", name="centre", position=center)
    spec.add_imu("box", name="origin")
    run = rbsim.simulate(spec.compile(), 2)
    spin, arm = run.v[:, 3:], -np.array(center)
    gain = np.cross(spin * moments, spin) / moments
    assert run.sensor("centre") == pytest.approx(np.hstack([spin, 0 * spin]), abs=1e-9)
    felt = np.cross(gain, arm) + np.cross(spin, np.cross(spin, arm))
    # The planet's tide over that arm.
    assert run.sensor("origin")[:, 3:] == pytest.approx(felt, abs=3e-6 if planet else 1e-9)


def test_an_imu_on_a_quadcopter_feels_thrust_over_mass_however_it_banks():
    spec = reference_quadcopter(drag=0)
    spec.add_imu("craft", name="imu")
    model = spec.compile()
    run = rbsim.simulate(model, 1, controls=HOVER * np.array([1.02, 1, 1, 1.01]))
    thrust = sum(run.thrust(name) for name in run.rotor_names)
    assert abs(run.orientation("craft")[-1, 0]) < 0.99
    assert run.sensor("imu")[:, 3:] == pytest.approx(np.outer(thrust / MASS, (0, 0, 1)), abs=1e-9)
    assert run.sensor("imu")[:, :3] == pytest.approx(run.v[:, 3:], abs=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_in_any_tree_the_readings_are_the_rates_of_one_another(seed):
    spec, rng = random_forest(seed), np.random.default_rng(seed)
    for body in list(spec.bodies):
        pose = {"position": rng.normal(size=3) / 5, "orientation": unit(rng, 4)}
        for kind in "imu", "position", "orientation", "velocity", "velocimeter", "angular_velocity":
            spec.add_sensor(kind, body, **pose)
    run = rbsim.simulate(spec.compile(), 0.002, fps=1e5)
    for body in spec.bodies:
        place, turned, speed, own_speed, spin, imu = (
            run.sensor(f"{body}.{kind}")
            for kind in ("position", "orientation", "velocity", "velocimeter", "angular_velocity", "imu")
        )
        axes, rate = matrix_of(turned[100]), lambda rows: (rows[101] - rows[99]) / 2e-5
        assert speed[100] == pytest.approx(rate(place), abs=1e-6)
        assert axes @ own_speed[100] == pytest.approx(speed[100])
        assert axes @ imu[100, :3] == pytest.approx(spin[100])
        assert axes @ imu[100, 3:] == pytest.approx(rate(speed) - spec.gravity, abs=1e-5)


def test_an_imu_feels_the_floor_at_rest_asleep_and_sliding_and_does_not_change_the_run():
    spec = on_floor(friction=0.4)
    spec.add_body(
        "box",
        position=(0, 0, 0.1),
        joint=rbsim.Free((2, 0, 0)),
        shapes=[rbsim.Box((0.4, 0.4, 0.2))],
        friction=0.4,
    )
    bare = rbsim.simulate(spec.compile(), 2)
    spec.add_imu("box", name="imu")
    spec.add_imu("floor", name="fixed", orientation=TILTED)
    run = rbsim.simulate(spec.compile(), 2)
    assert run.sensor("imu")[60, 3:] == pytest.approx((-0.4 * G, 0, G), abs=1e-4)
    assert run.sensor("imu")[-1] == pytest.approx((0, 0, 0, 0, 0, G), abs=1e-4)
    assert run.sensor("fixed")[-1, 3:] == pytest.approx((0, 0, G) @ AXES)
    assert run.q == pytest.approx(bare.q, abs=1e-7)


@pytest.mark.parametrize("body", ["base", "tool"])
def test_a_force_sensor_bears_the_weight_beyond_it_in_its_own_axes(body):
    spec, place = rbsim.Spec(), np.array([0.1, 0.2, 0.3])
    spec.add_body("base", joint=rbsim.Fixed(), mass=0)
    spec.add_body("arm", "base", joint=rbsim.Revolute(anchor=(0.2, 0, 0)), mass=0, inertia=(1, 1, 1))
    spec.add_body("tool", "arm", joint=rbsim.Fixed(), mass=2, center_of_mass=(0.5, 0.1, 0), inertia=(1, 1, 1))
    spec.add_sensor("force_torque", body, name="cell", position=place, orientation=TILTED)
    force = np.array([0, 0, 2 * G])
    expected = np.r_[force @ AXES, np.cross((0.5, 0.1, 0) - place, force) @ AXES]
    assert rbsim.simulate(spec.compile(), 0.1).sensor("cell")[-1] == pytest.approx(expected)
    assert rbsim.Stepper(spec.compile()).sensor("cell") == pytest.approx(expected)


def test_contact_sensors_tell_each_pair_apart():
    spec = on_floor()
    for name, height, mass in ("lower", 0.1, 3), ("upper", 0.3, 2):
        spec.add_body(name, position=(0, 0, height), shapes=[rbsim.Box((0.2, 0.2, 0.2))], mass=mass)
    for body, other in (
        ("lower", "floor"),
        ("lower", "upper"),
        ("floor", "lower"),
        ("upper", "floor"),
        ("lower", None),
    ):
        spec.add_sensor("contact", body, other=other, name=f"{body} {other}")
    run, stepper = rbsim.simulate(spec.compile(), 1), rbsim.Stepper(spec.compile(), 0.5)
    stepper.step()
    for name, mass in zip(run.sensor_names, (5, -2, -5, 0, 3), strict=True):
        assert run.sensor(name)[-1] == pytest.approx((0, 0, mass * G), abs=1e-3)
        assert stepper.sensor(name) == pytest.approx((0, 0, mass * G), abs=1e-3)


def ranges_to(shape, starts, ways, **target):
    spec = rbsim.Spec((0, 0, 0))
    spec.add_body("target", joint=rbsim.Fixed(), shapes=[shape], **target)
    spec.add_body("eye", joint=rbsim.Fixed())
    for place, (start, way) in enumerate(zip(starts, ways, strict=True)):
        spec.add_sensor("range", "eye", name=f"{place}", position=start, directions=way)
    run = rbsim.simulate(spec.compile(), 0)
    return np.array([run.sensor(name)[0, 0] for name in run.sensor_names])


SOLIDS = {
    "sphere": (rbsim.Sphere(0.5), lambda p: np.linalg.norm(p, axis=-1) <= 0.5),
    "box": (rbsim.Box((1, 0.6, 0.4)), lambda p: (np.abs(p) <= (0.5, 0.3, 0.2)).all(axis=-1)),
    "mesh": (cube_mesh(0.8), lambda p: (np.abs(p) <= 0.4).all(axis=-1)),
    "cylinder": (
        rbsim.Cylinder(0.3, 1),
        lambda p: (np.hypot(p[..., 0], p[..., 1]) <= 0.3) & (abs(p[..., 2]) <= 0.5),
    ),
    "capsule": (
        rbsim.Capsule(0.3, 0.6),
        lambda p: np.linalg.norm(p - np.clip(p, -0.3, 0.3) * (0, 0, 1), axis=-1) <= 0.3,
    ),
    "plane": (rbsim.Plane(), lambda p: p[..., 2] <= 0),
}


@pytest.mark.parametrize("kind", SOLIDS)
def test_a_ray_ends_where_marching_along_it_first_crosses_the_surface(kind):
    (shape, holds), rng, place = SOLIDS[kind], np.random.default_rng(1), np.array([1, -2, 0.5])
    starts, ways = rng.normal(size=(60, 3)) / 2, np.array([unit(rng) for _ in range(60)])
    starts[:3], ways[:3] = -np.eye(3), np.eye(3)
    starts[:, 2] += 0.01
    found = ranges_to(shape, starts @ AXES.T + place, ways @ AXES.T, position=place, orientation=TILTED)
    steps = np.linspace(0, 4, 8001)
    inside = holds(starts[:, None] + ways[:, None] * steps[:, None])
    crossed = inside != inside[:, :1]
    assert 10 < crossed.any(axis=1).sum() < 60
    assert np.minimum(found, 4) == pytest.approx(
        np.where(crossed.any(axis=1), steps[crossed.argmax(axis=1)], 4), abs=1e-3
    )


def test_a_lidar_sees_past_its_own_robot_and_no_further_than_its_range():
    spec, angles = on_floor(), np.radians([0, 30, 60, 85])
    spec.add_body("drone", position=(0, 0, 3), shapes=[rbsim.Box((0.3, 0.3, 0.3))])
    spec.add_body("lidar", "drone", joint=rbsim.Fixed())
    spec.add_body("late", position=(0, 0, 1), shapes=[rbsim.Sphere(0.1)], appears_at=5)
    spec.add_sensor(
        "range",
        "lidar",
        name="scan",
        directions=np.c_[np.sin(angles), 0 * angles, -np.cos(angles)],
        max_range=10,
    )
    run = rbsim.simulate(spec.compile(), 0.5)
    heights = 3 - G / 2 * run.time[:, None] ** 2
    assert run.sensor("scan") == pytest.approx(np.minimum(heights / np.cos(angles), 10))


def noisy(seed=0, name="imu", **more):
    spec = rbsim.Spec()
    spec.add_body("table", joint=rbsim.Revolute(), mass=1, inertia=(1, 1, 1), **more)
    spec.add_motor("table")
    spec.add_imu("table", name=name, noise=(0.01, 0.2), bias=(0, 0, 0.5, 0, 0, 0), seed=seed)
    return spec.compile()


def test_noise_is_white_and_normal_with_the_given_size_and_bias():
    errors = rbsim.simulate(noisy(), 20, fps=1000).sensor("imu") - (0, 0, 0.5, 0, 0, G)
    scores = errors / np.repeat((0.01, 0.2), 3)
    assert np.abs(scores.mean(axis=0)).max() < 0.03
    assert np.cov(np.hstack([scores[1:], scores[:-1]]).T) == pytest.approx(np.eye(12), abs=0.04)
    assert (np.abs(scores) > 2).mean() == pytest.approx(math.erfc(2**0.5), rel=0.05)


def test_noise_goes_by_the_seed_the_name_and_the_time_alone():
    first = rbsim.simulate(noisy(), 1, fps=100).sensor("imu")
    assert np.array_equal(first[::2], rbsim.simulate(noisy(), 1, fps=50).sensor("imu"))
    assert (first != rbsim.simulate(noisy(seed=1), 1, fps=100).sensor("imu")).all()
    assert (first != rbsim.simulate(noisy(name="other"), 1, fps=100).sensor("other")).all()


@pytest.mark.parametrize("breaks", [{}, {"break_force": 1e6}])
def test_a_controller_a_stepper_a_batch_and_a_live_run_read_what_the_run_records(breaks):
    model, seen = noisy(**breaks), []

    def control(time, q, v, sensor):
        seen.append(sensor("imu"))
        return 0.0

    run, stepper, live = (
        rbsim.simulate(model, 2, fps=100, controls=control),
        rbsim.Stepper(model),
        rbsim.LiveSimulation(model, fps=100),
    )
    assert np.array_equal(seen, run.sensor("imu")[:-1])
    assert run.drift.energy < 1e-12
    for row in run.sensor("imu"):
        assert np.array_equal(stepper.sensor("imu"), row)
        stepper.step()
    live.advance_to(1)
    live.advance_to(2)
    assert np.array_equal(live.trajectory().sensor("imu"), run.sensor("imu"))
    for other in rbsim.simulate_batch(model, 2, fps=100, q=np.zeros((5, 1))).runs:
        assert np.array_equal(other.sensor("imu"), run.sensor("imu"))


def test_an_imu_reads_free_fall_once_its_joint_has_broken():
    spec = rbsim.Spec()
    spec.add_body("lamp", joint=rbsim.Fixed(), shapes=[rbsim.Sphere(0.1)], break_at=0.5)
    spec.add_sensor("accelerometer", "lamp", name="felt")
    run = rbsim.simulate(spec.compile(), 1, fps=7)
    assert run.sensor("felt")[:, 2] == pytest.approx(G * (run.time < 0.5))


def test_readings_are_saved_with_the_run(tmp_path):
    run = rbsim.simulate(noisy(name="=imu"), 0.1)
    run.save_npz(tmp_path / "run.npz")
    run.save_csv(tmp_path / "run.csv")
    assert np.array_equal(rbsim.load_trajectory(tmp_path / "run.npz").sensor("=imu"), run.sensor("=imu"))
    with open(tmp_path / "run.csv", encoding="utf-8") as file:
        column = [float(row["sensor:=imu.accelerometer.z"]) for row in csv.DictReader(file)]
    assert column == run.sensor("=imu")[:, 5].tolist()


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        (("imu", "bx"), {}, "Did you mean 'box'"),
        (("sonar", "box"), {}, "kind must be one of"),
        (("imu", "box"), {"noise": (1, 2, 3)}, "noise must be one number or 6"),
        (("imu", "box"), {"noise": -1}, "zero or more"),
        (("imu", "box"), {"name": "first"}, "already a sensor 'first'"),
        (("imu", "box"), {"max_range": 3}, "only a range sensor"),
        (("contact", "box"), {"other": "box"}, "another body"),
        (("range", "box"), {"directions": (0, 0, 0)}, "has no length"),
        (("joint_speed", "box"), {}, "needs a Revolute"),
    ],
)
def test_a_bad_sensor_is_refused(arguments, options, words):
    spec = rbsim.Spec()
    spec.add_body("box", shapes=[rbsim.Sphere(1)])
    spec.add_imu("box", name="first")
    with pytest.raises(rbsim.ModelError, match=words):
        spec.add_sensor(*arguments, **options)
    assert len(spec.sensors) == 1


def bouncing_ball():
    spec = on_floor()
    spec.add_body(
        "body", position=(0, 0, 0.5), joint=rbsim.Free((1, 0, 0)), shapes=[rbsim.Sphere(0.1)], restitution=0.6
    )
    return spec


def slider_on_its_stop():
    spec = rbsim.Spec()
    spec.add_body("body", joint=rbsim.Prismatic((0.6, 0, 0.8), limits=(-0.3, 1)), mass=1)
    return spec


def hopper_with_a_stiff_servo():
    spec, times = on_floor(friction=1), np.linspace(0, 1.5, 13)
    spec.add_body("body", position=(0, 0, 0.3), joint=rbsim.Prismatic(), mass=10)
    spec.add_body(
        "foot", "body", position=(0, 0, -0.25), joint=rbsim.Prismatic(), shapes=[rbsim.Sphere(0.03)], mass=0.1
    )
    spec.add_motor(
        "foot", mode="position", target=rbsim.Track(times, -0.08 * (np.arange(13) % 2)), max_effort=400
    )
    return spec


@pytest.mark.parametrize("scene", [bouncing_ball, slider_on_its_stop, hopper_with_a_stiff_servo])
def test_an_accelerometers_readings_add_up_to_the_velocity_through_impacts(scene):
    spec = scene()
    spec.add_sensor("accelerometer", "body", name="felt")
    stepper = rbsim.Stepper(spec.compile(), 0.002, record=True)
    for _ in range(750):
        stepper.step()
    for run in rbsim.simulate(spec.compile(), 1.5, fps=2400), stepper.trajectory():
        felt = Rotation(run.orientation("body")).apply(run.sensor("felt"))
        gained = np.cumsum(felt - (0, 0, G), axis=0) * run.time[1]
        misses = np.linalg.norm(gained - run.velocity("body") + run.velocity("body")[0], axis=1)
        assert np.linalg.norm(felt, axis=1).max() > 3 * G
        assert misses.max() < 0.15


def test_an_accelerometer_that_starts_asleep_reads_gravity():
    spec = rbsim.Spec()
    spec.add_body("lamp", shapes=[rbsim.Sphere(0.1)], asleep=True)
    spec.add_sensor("accelerometer", "lamp", name="felt")
    assert rbsim.simulate(spec.compile(), 0.1).sensor("felt")[:, 2] == pytest.approx(G)


@pytest.mark.parametrize("period", [0.002, 0.01])
def test_a_force_sensor_on_a_robot_with_stiff_servos_bears_its_loads_mass_times_what_that_feels(period):
    spec = hopper_with_a_stiff_servo()
    spec.add_body("load", "body", joint=rbsim.Fixed(), mass=2)
    spec.add_sensor("force", "load", name="force")
    spec.add_sensor("accelerometer", "load", name="felt")
    stepper, rows = rbsim.Stepper(spec.compile(), period), []
    while stepper.time < 1:
        stepper.step(-0.02 - 0.004 * np.sin(30 * stepper.time))
        rows.append((stepper.sensor("force")[2], 2 * stepper.sensor("felt")[2]))
    force, needed = np.transpose(rows[len(rows) // 2 :])
    assert np.ptp(needed) > G
    assert force == pytest.approx(needed, abs=0.01 * G)
