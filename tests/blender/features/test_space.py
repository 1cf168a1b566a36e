"""Thrusters, planets and attitude control, and baking in a frame that follows a body."""

import json
import math
import subprocess
import sys

import bpy
import numpy as np
import pytest
from checkout import module
from scenery import (
    add,
    add_box,
    bake,
    key,
    make_body,
    read_spec,
    reopen,
    select,
    snapshot,
    warnings_shown,
    world_at,
)

import rbsim

MU, DISTANCE = 3.986004e14, 7e6
PLAYER = """
import json, sys, bpy
bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
found = []
for frame in (5, 20):
    bpy.context.scene.frame_set(frame)
    found.append(bpy.data.objects["Engine Flame"].scale.z)
open(sys.argv[2], "w").write(json.dumps(found))
"""


def add_rocket(**thruster):
    bpy.context.scene.use_gravity = False
    rocket = make_body(add_box("Rocket", (1, 1, 4), location=(0, 0, 2)), mass=10)
    engine = add("Engine", parent=rocket, location=(0, 0, -2), rotation_euler=(math.pi, 0, 0))
    settings = {"enabled": True, "axis": "NEGATIVE_Z", "max_thrust": 1000, "thrust": 500} | thruster
    for name, value in settings.items():
        setattr(engine.rbsim.thruster, name, value)
    return rocket, engine


def test_a_thruster_burns_its_propellant_by_the_rocket_equation_and_clearing_leaves_nothing(scene):
    rocket, engine = add_rocket(propellant=5, specific_impulse=5)
    before = snapshot(engine)
    bake()
    speed = 24 * (world_at(rocket, 25) - world_at(rocket, 24))[2, 3]
    assert speed == pytest.approx(5 * 9.80665 * math.log(1.5), rel=1e-4)
    assert (engine.rbsim.output.thrust, engine.rbsim.output.propellant) == pytest.approx((0, 0), abs=1e-9)
    scene.frame_set(7)
    assert (engine.rbsim.output.thrust, engine.rbsim.output.propellant) == pytest.approx(
        (500, 5 - 25 / 9.80665)
    )
    assert not scene.rbsim.is_outdated
    bpy.ops.rbsim.clear_bake()
    assert snapshot(engine) == before


def test_a_tank_is_a_mesh_or_an_empty_on_any_body_and_can_be_shared(scene):
    rocket, engine = add_rocket(propellant=5)
    stage = make_body(add_box("Stage", parent=rocket, location=(0, 0, 3)), joint="FIXED")
    tank = engine.rbsim.thruster.tank = add_box("Tank", (0.5, 0.5, 1), parent=stage, location=(0, 0, 1))
    tank.rbsim.use_shape, tank.rbsim.shape = False, "BOX"
    vernier = add("A Vernier", parent=rocket).rbsim.thruster
    vernier.enabled, vernier.feed = True, engine
    own, fed = read_spec().thrusters
    assert (own.tank.size, own.tank.position) == (pytest.approx((0.5, 0.5, 1)), pytest.approx((0, 0, 1)))
    assert (own.tank_body, fed.feed) == ("Stage", "Engine")
    bake()
    tank.data.vertices[0].co.z -= 0.1
    assert scene.rbsim.is_outdated
    engine.rbsim.thruster.tank = add("Point", parent=rocket, location=(0, 0.2, 0))
    assert read_spec().thrusters[0].tank == pytest.approx((0, 0.2, 0))
    engine.rbsim.thruster.tank = add("Loose")
    with pytest.raises(RuntimeError, match="'Loose', which is on no body"):
        bake()


@pytest.mark.parametrize("is_baked_first", [False, True])
def test_a_flame_follows_the_baked_thrust_without_the_extension_and_adds_no_mass(
    scene, tmp_path, is_baked_first
):
    _, engine = add_rocket(propellant=5, specific_impulse=5)
    shapes = read_spec().bodies["Rocket"].shapes
    if is_baked_first:
        bake()
    select(engine)
    bpy.ops.rbsim.add_effect()
    if not is_baked_first:
        bake()
    assert not scene.rbsim.is_outdated
    assert read_spec().bodies["Rocket"].shapes == shapes
    flame = bpy.data.objects["Engine Flame"]
    tip = world_at(flame, 1) @ (*min((vertex.co for vertex in flame.data.vertices), key=lambda co: co.z), 1)
    assert tip[2] < -0.2
    blend, report = tmp_path / "flame.blend", tmp_path / "report.json"
    bpy.ops.wm.save_as_mainfile(filepath=str(blend))
    subprocess.run(
        [sys.executable, "-c", PLAYER + "import os; os._exit(0)", blend, report], check=True, timeout=120
    )
    assert json.loads(report.read_text()) == pytest.approx((0.5, 0), abs=1e-3)
    bpy.ops.rbsim.clear_bake()
    assert (engine.animation_data, engine["rbsim_thrust"]) == (None, 0)


def test_solve_lands_the_rocket_preset_and_gives_its_controls_back(scene):
    scene.frame_end = 250
    bpy.ops.rbsim.add_preset(preset="ROCKET_LANDING")
    bpy.ops.rbsim.solve()
    rocket, engine = bpy.data.objects["Rocket"], bpy.data.objects["Main engine"]
    assert scene.rbsim.solve.result.converged
    assert warnings_shown() == ""
    heights = [world_at(rocket, frame)[2, 3] for frame in range(274, scene.frame_end + 1)]
    assert 24 * np.abs(np.diff(heights)).max() < 0.2
    assert world_at(rocket, scene.frame_end)[:3, 3] == pytest.approx((0, 0, 0.3), abs=0.01)
    assert engine.rbsim.output.thrust == 0
    bpy.ops.rbsim.swap_controls()
    scene.frame_set(100)
    assert engine.rbsim.thruster.thrust == 0


def add_orbit(scene):
    """As a user would first build it: the planet at the origin, and two small craft far out."""
    earth = make_body(add("Earth"), joint="FIXED")
    earth.rbsim.planet.enabled, earth.rbsim.planet.j2 = True, 0
    speed = math.sqrt(MU / DISTANCE)
    station = make_body(add_box("Station", location=(DISTANCE, 0, 0)), velocity=(0, speed, 0), collides=False)
    tool = make_body(add_box("Tool", location=(DISTANCE, 0, 1)), velocity=(0, speed, 0), collides=False)
    scene.rbsim.follow, scene.rbsim.slow_motion = station, speed / (math.tau * DISTANCE)
    return earth, station, tool


def test_an_orbit_that_follows_a_body_bakes_without_jitter_twice_and_clears(scene):
    earth, station, tool = add_orbit(scene)
    before = [snapshot(obj) for obj in (earth, station, tool)]
    for _ in range(2):
        bake()
        assert warnings_shown() == ""
        assert not scene.rbsim.is_outdated
        for frame in np.arange(1, 25.1, 0.75):
            angle = math.tau * (frame - 1) / 24
            assert np.abs(world_at(station, frame)[:3, 3]).max() < 1e-6
            # Out of the orbit's plane it swings once a turn.
            assert world_at(tool, frame)[2, 3] == pytest.approx(math.cos(angle), abs=1e-3)
            ahead = DISTANCE * np.array([math.cos(angle), math.sin(angle), 0])
            assert world_at(earth, frame)[:3, 3] == pytest.approx(-ahead, abs=1e-4 * DISTANCE)
    bpy.ops.rbsim.clear_bake()
    assert [snapshot(obj) for obj in (earth, station, tool)] == before


def test_following_moves_the_ground_and_keyed_bodies_and_leaves_the_body_where_it_starts(scene):
    ball = make_body(add_box("Ball", location=(1, 2, 30)), velocity=(3, 0, 0))
    floor = make_body(add_box("Floor"), joint="FIXED")
    cart = make_body(add_box("Cart"), use_animation=True, collides=False)
    key(cart, "location", f1=(0, 5, 0), f25=(2, 5, 0))
    scene.rbsim.follow = ball
    for _ in range(2):
        bake()
        assert world_at(ball, 25)[:3, 3] == pytest.approx((1, 2, 30))
        assert world_at(floor, 25)[:3, 3] == pytest.approx((-3, 0, 9.81 / 2), abs=1e-5)
        assert world_at(cart, 25)[:3, 3] == pytest.approx((-1, 5, 9.81 / 2), abs=1e-4)
    scene.rbsim.follow = None
    assert scene.rbsim.is_outdated
    bake()
    assert world_at(floor, 25)[:3, 3] == pytest.approx((0, 0, 0))
    assert world_at(cart, 25)[:3, 3] == pytest.approx((2, 5, 0))
    scene.rbsim.follow = add("Nothing")
    with pytest.raises(RuntimeError, match=r"'Nothing' is followed .* no body"):
        bake()


def test_the_cubesat_preset_goes_round_in_a_time_lapse_and_points_at_the_ground(scene):
    scene.frame_end = 250
    bpy.ops.rbsim.add_preset(preset="CUBESAT", aim_camera=True)
    bake()
    assert warnings_shown() == ""
    assert 400 < scene.frame_end < 600
    for frame in range(150, scene.frame_end, 50):
        craft, earth, globe = (
            world_at(bpy.data.objects[name], frame) for name in ("CubeSat", "Earth", "Earth Globe")
        )
        assert np.abs(craft[:3, 3]).max() < 1e-6
        for place in (earth[:3, 3], globe[:3, 3]):
            assert -craft[:3, 2] @ place / np.linalg.norm(place) > math.cos(0.003)


def test_a_planet_that_could_move_is_refused(scene):
    earth, *_ = add_orbit(scene)
    earth.rbsim.joint, earth.rbsim.mass = "FREE", 1
    with pytest.raises(RuntimeError, match="'Earth' is a planet, which stays where it is"):
        bake()


def test_thrusters_turn_a_satellite(scene, tmp_path):
    spec = rbsim.Spec(gravity=(0, 0, 0))
    spec.add_body("Hub", shapes=[rbsim.Box((0.3, 0.4, 0.5))], mass=10)
    jets = [
        spec.add_thruster(
            "Hub", position=0.3 * np.eye(3)[axis], axis=way * np.eye(3)[(axis + 1) % 3], max_thrust=5
        )
        for axis in range(3)
        for way in (1, -1)
    ]
    spec.add_attitude_controller("Hub", thrusters=jets, target=(0.8, 0, 0.6, 0))
    module("rbsim_addon.translate.build_scene").add_spec(bpy.context, spec)
    reopen(tmp_path / "jets.blend").frame_end = 120
    bake()
    assert world_at(bpy.data.objects["Hub"], 120)[:3, 2] == pytest.approx((0.96, 0, 0.28), abs=1e-3)
    for name in jets:
        bpy.data.objects[name].rbsim.thruster.steers = False
    with pytest.raises(RuntimeError, match="Tick Attitude Control"):
        bake()
