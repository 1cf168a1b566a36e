"""Graphs, read back through their ticks as a viewer reads them, against closed forms and the engine's own runs."""

import json
import math
import re
import subprocess
import sys

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from checkout import ROOT, module
from numpy.testing import assert_allclose
from scenery import add, add_box, add_tumbler, bake, key, make_body, read_spec, select, world_at

import rbsim
from rbsim.rotations import Rotation

graphs, quantities = (module(f"rbsim_addon.overlays.{name}") for name in ("graphs", "graph_quantities"))
recording, ROLE = module("rbsim_addon.baking.recording"), module("rbsim_addon.overlays.graph_card").ROLE
G = 9.81
PLAYER = """
import json, os, sys, bpy
bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
bpy.context.scene.frame_set(13)
line = bpy.data.objects[sys.argv[2]].evaluated_get(bpy.context.evaluated_depsgraph_get())
print("POINTS", json.dumps([(line.matrix_world @ vertex.co)[:] for vertex in line.to_mesh().vertices]), flush=True)
os._exit(0)
"""


def parts(role, card=None):
    card = card or graphs.cards_of(bpy.context.scene)[-1]
    return [obj for obj in card.children if obj.get(ROLE) == role]


def texts(role):
    return [obj.data.body for obj in parts(role)]


def titles():
    return sorted(card[graphs.MARK]["title"] for card in graphs.cards_of(bpy.context.scene))


def graph(**arguments):
    bpy.ops.rbsim.remove_graph()
    assert bpy.ops.rbsim.make_graph(**arguments) == {"FINISHED"}


def values_at(places, axis=0):
    """From places on the card to what the ticks and their units say there."""
    found = []
    for side, (ticks, unit) in enumerate((("tick across", "name across"), (f"tick {axis}", f"unit {axis}"))):
        power = re.search(r"1e-?\d+", "".join(texts(unit)))
        spots, numbers = [obj.location[side] for obj in parts(ticks)], np.array(texts(ticks), dtype=float)
        line = np.polyfit(spots, numbers, 1)
        assert_allclose(np.polyval(line, spots), numbers, atol=1e-5 * np.ptp(numbers))
        found.append(np.polyval(line, places[:, side]) * (float(power[0]) if power else 1))
    return np.transpose(found)


def evaluated(role, frame):
    bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
    return parts(role)[0].evaluated_get(bpy.context.evaluated_depsgraph_get())


def line_at(frame, number=0, axis=0):
    """The end of each stroke that is drawn, which is the middle of its round corner."""
    ends = [
        face.center[:]
        for face in evaluated(f"line {number}", frame).to_mesh().polygons
        if len(face.vertices) > 4
    ]
    return values_at(np.reshape(ends, (-1, 3)), axis)


def dot_at(frame, number=0, axis=0):
    return values_at(np.array([evaluated(f"dot {number}", frame).location]), axis)[0]


def assert_draws(frame, expected, number=0, axis=0):
    """Up to that frame, the curve is this function of time, to a fifth of a pixel in 1080."""
    times, values = line_at(frame, number, axis).T
    low, high = values_at(np.array([(0, 0), (0, 0.2 / 1080)]), axis)[:, 1]
    assert_allclose(values, expected(times), rtol=0, atol=high - low)
    assert times.max() == pytest.approx((frame - 1) / 24, abs=1e-4)


def sampled(run, values):
    return lambda times: np.interp(times, run.time, values)


def engine_run():
    spec = read_spec()
    return rbsim.simulate(spec.compile(), spec.duration, fps=96)


def add_slider(name="Lift"):
    return make_body(add_box(name), joint="PRISMATIC", mass=2)


@pytest.mark.parametrize("metres", [1, 0.01])
def test_the_energies_of_a_fall_grow_to_the_present_frame(scene, metres):
    scene.unit_settings.scale_length = metres
    add_slider()
    g = -read_spec().gravity[2]
    bake()
    graph()
    assert texts("title") + texts("legend") == ["Energy", "Total", "Kinetic", "Potential"]
    assert texts("name across") == ["Time (s)"] and texts("unit 0")[0].endswith("J")
    for frame in (9.5, 25):
        assert_draws(frame, lambda time: (g * time) ** 2, 1)
        assert_draws(frame, lambda time: -((g * time) ** 2), 2)
    assert len(line_at(1)) == 0
    graph(quantity="position.z")
    assert_draws(25, lambda time: -g * time**2 / 2)


def test_a_tumbler_gets_its_spin_about_its_principal_axes_as_eulers_equations_have_it(scene):
    brick = add_tumbler(rotation_euler=(0.3, 0.2, 0.1))
    brick.data.transform(
        np.pad(Rotation([0.8, 0.2, -0.4, 0.4]).as_matrix(), (0, 1)).T + np.diag([0, 0, 0, 1])
    )
    run = engine_run()
    bake()
    graph()
    assert texts("legend") + texts("unit 0") == ["Least", "Middle", "Greatest", "rad/s"]
    spins = np.array([[dot_at(frame, number)[1] for number in range(3)] for frame in np.arange(1, 6, 0.25)])
    moments = np.array([0.2**2 + 0.1**2, 0.3**2 + 0.1**2, 0.3**2 + 0.2**2])
    slopes = -np.cross(spins, spins * moments) / moments
    assert_allclose(spins[-1] - spins[0], (slopes[1:] + slopes[:-1]).sum(axis=0) / 192, atol=0.03)
    assert_allclose(
        np.linalg.norm(spins, axis=1), np.linalg.norm(run.angular_velocity("Tumbler")[:20], axis=1), atol=0.02
    )


def test_each_quantity_of_a_driven_pendulum_is_that_of_the_engines_run(scene):
    name = 'Arm "é", 1'
    arm = make_body(
        add_box(name, center=(0.3, 0.1, 0), location=(1, 2, 3)), joint="REVOLUTE", axis=(0, 1, 0), mass=2
    )
    arm.rbsim.motor.enabled, arm.rbsim.motor.effort = True, 1.5
    arm.rbsim.sensors.add().kind = "IMU"
    run, center = engine_run(), (0.3, 0.1, 0)
    bake()
    rate, velocity, inertia = run.v[:, 0], run.velocity(name, center), 2 * (0.3**2 + 0.1**2) / 12
    for quantity, unit, values in (
        ("energy.work", "J", 1.5 * run.q[:, 0]),
        ("kinetic_energy", "J", run.kinetic_energy),
        ("total_momentum.x", "N·s", run.momentum[:, 0]),
        ("total_angular_momentum.z", "N·m·s", run.angular_momentum[:, 2]),
        ("position.x", "m", run.position(name, center)[:, 0]),
        ("velocity.z", "m/s", velocity[:, 2]),
        ("momentum.size", "N·s", 0.6 * abs(rate)),
        ("speed", "m/s", 0.3 * abs(rate)),
        ("angular_velocity.y", "rad/s", rate),
        ("angular_momentum.y", "N·m·s", inertia * rate),
        ("torque.y", "N·m", inertia * (1.5 + 0.6 * G * np.cos(run.q[:, 0])) / (inertia + 0.18)),
        ("weight.z", "N", np.full(len(rate), -2 * G)),
        ("joint_force.z", "N", run.joint_force(name)[:, 2]),
        ("joint_torque.x", "N·m", run.joint_torque(name)[:, 0]),
        ("joint_value", "rad", run.q[:, 0]),
        ("joint_speed", "rad/s", rate),
        ("effort", "N·m", np.full(len(rate), 1.5)),
        ("sensor.accelerometer.z", "m/s²", run.sensor(run.sensor_names[0])[:, 5]),
    ):
        graph(quantity=quantity, body=name)
        assert texts("unit 0") == [unit], quantity
        assert_draws(20, sampled(run, values))


def test_a_crafts_rotors_have_an_axis_for_each_unit(scene):
    bpy.ops.rbsim.add_preset(preset="QUADCOPTER")
    scene.frame_end = 73
    run = engine_run()
    bake()
    rotor = run.rotor_names[2]
    graph(quantity="rotor_speed, thrust, power", body=rotor, place="FULL")
    for axis, (unit, read) in enumerate(
        (("rad/s", run.rotor_speed), ("N", run.thrust), ("W", run.shaft_power))
    ):
        assert texts(f"unit {axis}") == [unit]
        assert_draws(73, sampled(run, read(rotor)), axis, axis)


def test_propellant_burns_evenly_and_a_floor_bears_a_weight(scene):
    make_body(add_box("Floor", (4, 4, 1), location=(0, 0, -0.55)), joint="FIXED")
    make_body(add_box(), mass=3)
    rocket = make_body(add_box("Rocket", location=(9, 0, 0)), mass=10)
    thruster = add("Engine", parent=rocket).rbsim.thruster
    thruster.enabled, thruster.max_thrust, thruster.thrust = True, 500, 400
    thruster.propellant, thruster.specific_impulse = 2, 100
    bake()
    graph(quantity="propellant")
    assert_draws(25, lambda time: 2 - 4 * time / 9.80665)
    graph(quantity="contact_force.z", body="Box")
    assert dot_at(20)[1] == pytest.approx(3 * G, rel=2e-3)


def test_the_phase_portrait_of_a_spring_is_an_ellipse(scene):
    scene.use_gravity = False
    make_body(add_box(), joint="PRISMATIC", mass=2, joint_stiffness=128, speed=4)
    bake()
    graph(quantity="joint_speed", against="joint_value")
    assert texts("name across") + texts("unit 0") == ["Joint Value (m)", "m/s"]
    assert_allclose(np.hypot(*(line_at(25) / (0.5, 4)).T), 1, atol=1e-3)
    assert_allclose(dot_at(13), (0.5 * math.sin(4), 4 * math.cos(4)), atol=2e-3)


@pytest.mark.parametrize("stretch", [100, 200])
def test_the_tip_keeps_step_with_its_body_in_slow_motion_and_through_a_pause(scene, stretch):
    lift = make_body(add_box(), joint="PRISMATIC", lower_limit=-0.3)
    lift.rbsim.motor.enabled, lift.rbsim.mass = True, 1
    for frame, lift.rbsim.motor.effort in ((28, 0), (29, 15)):
        lift.keyframe_insert("rbsim.motor.effort", frame=frame)
    for frame, scene.rbsim.slow_motion in ((3, 1), (6, 4), (12, 1)):
        scene.keyframe_insert("rbsim.slow_motion", frame=frame)
    scene.render.frame_map_new, scene.frame_end = stretch, 40 * stretch // 100
    bake()
    for against in ("time", "velocity.z"):
        graph(quantity="position.z", against=against)
        for frame in np.array([4, 8.5, 20, 27, 33, 38]) * stretch / 100:
            dot = dot_at(frame)
            assert dot[1] == pytest.approx(world_at(lift, frame)[2, 3], abs=1e-3)
            assert_allclose(line_at(frame)[-1], dot, atol=1e-4)


@pytest.mark.parametrize("quantity", ["energy.total", "total_angular_momentum", "torque", "joint_force"])
def test_what_is_conserved_or_zero_looks_level(scene, quantity):
    scene.use_gravity = False
    add_tumbler()
    bake()
    graph(quantity=quantity)
    assert np.ptp([evaluated("dot 0", frame).location.y for frame in range(1, 26)]) < 1 / 1080


@pytest.mark.parametrize(
    ("offset", "size"), [(0, 1e-25), (0, -3e30), (7e6, 500), (-1, 1e-3), (1.1, 0.8), (5, 0), (0, 0)]
)
def test_values_of_any_size_read_true_and_leave_gaps_where_they_are_not_finite(scene, offset, size):
    add_slider()
    bake()
    graph()
    times = recording.load(scene).times.astype(float)
    values = np.where(abs(times - 0.5) < 0.1, np.where(times < 0.5, np.nan, np.inf), offset + size * times**2)
    bpy.ops.rbsim.remove_graph()
    graphs.add_graph(bpy.context, [quantities.Curve("Odd", "kg", values)])
    times, read = line_at(25).T
    assert_allclose(read, offset + size * times**2, rtol=0, atol=1e-3 * (abs(size) or 1))
    assert abs(times - 0.5).min() > 0.099 and max(map(len, texts("tick 0"))) <= 7
    assert [evaluated("dot 0", frame).scale.x for frame in (5, 13, 20)] == [1, 0, 1]


def test_a_long_noisy_curve_stays_light_and_keeps_its_peaks():
    lines, frames = module("rbsim_addon.overlays.graph_lines"), np.arange(100_000.0)
    heights = np.random.default_rng(0).normal(size=len(frames))
    line, _ = lines.line_and_dot("Noise", frames, np.c_[frames / 1e5, heights], 0.01, 0.02, (1, 1, 1))
    drawn = [vertex.co.y for vertex in line.data.vertices]
    assert len(drawn) <= lines.MOST_STROKES + 1
    assert_allclose([min(drawn), max(drawn)], [heights.min(), heights.max()], rtol=1e-6)


@pytest.mark.parametrize("size", [(1920, 1080), (1080, 1920), (500, 500)])
def test_four_graphs_keep_apart_and_in_the_picture_of_a_moving_zooming_camera(scene, size):
    scene.render.resolution_x, scene.render.resolution_y = size
    add_tumbler("A very long name " * 3)
    scene.camera = add("Camera", bpy.data.cameras.new("Camera"), scale=(2, 2, 2))
    key(scene.camera, "location", f1=(0, -5, 1), f25=(9, 4, 3))
    key(scene.camera, "rotation_euler", f1=(1, 0, 0), f25=(2, 1, 3))
    for frame, scene.camera.data.lens in ((1, 30), (25, 80)):
        scene.camera.data.keyframe_insert("lens", frame=frame)
    bake()
    for quantity in ("spin", "energy", "position, velocity, weight.z", "total_momentum"):
        bpy.ops.rbsim.make_graph(quantity=quantity)
    scene.frame_set(19)
    depsgraph, windows = bpy.context.evaluated_depsgraph_get(), []
    for card in graphs.cards_of(scene):
        shown = [obj.evaluated_get(depsgraph) for obj in card.children]
        corners = [
            obj.matrix_world @ vertex.co
            for obj in shown
            for vertex in obj.to_mesh().vertices[:][:: 9 if obj.type == "FONT" else 1]
        ]
        seen = np.array([world_to_camera_view(scene, scene.camera, corner)[:2] for corner in corners])
        windows.append([*seen.min(axis=0), *seen.max(axis=0)])
        assert_allclose(windows[-1], card[graphs.MARK]["window"], atol=2e-3)
    low, high = np.hsplit(np.array(windows), 2)
    assert low.min() > 0 and high.max() < 1
    assert ((low[:, None] < high) & (high[:, None] > low)).all(axis=2).sum() == 4
    with pytest.raises(RuntimeError, match="Every corner"):
        bpy.ops.rbsim.make_graph(quantity="speed")


def test_graphs_are_replaced_and_removed_and_leave_the_bake_and_the_users_things_alone(scene):
    def counts():
        kinds = "objects", "meshes", "curves", "actions", "node_groups", "collections"
        return [len(getattr(bpy.data, kind)) for kind in kinds]

    bodies = add_slider("Total"), add_tumbler("X")
    bake()
    graph()
    bpy.ops.rbsim.remove_graph()
    bare = counts()
    select(*bodies)
    for _ in range(2):
        bpy.ops.rbsim.make_graph(quantity="energy")
        bpy.ops.rbsim.make_graph(quantity="speed", place="TOP_LEFT")
    bpy.ops.rbsim.make_graph(quantity="velocity", body="X", place="TOP_LEFT")
    assert titles() == ["Energy", "X: Velocity"]
    assert not scene.rbsim.is_outdated and set(read_spec().bodies) == {"Total", "X"}
    bpy.ops.rbsim.remove_graph(title="Energy")
    assert titles() == ["X: Velocity"]
    bpy.ops.rbsim.remove_graph()
    assert counts() == bare
    graph()
    bpy.data.collections[0].objects.link(bpy.data.objects.new("Mine", None))
    bpy.ops.rbsim.remove_graph()
    assert "Mine" in scene.objects


def test_an_update_shows_the_new_bake_whatever_is_selected(scene):
    lift, other = add_slider(), add_tumbler()
    bake()
    graph(quantity="velocity.z", body="Lift")
    lift.rbsim.speed, scene.render.resolution_x = 3, 600
    select(other)
    bake()
    bpy.ops.rbsim.update_graphs()
    assert titles() == ["Lift: Velocity Z"]
    assert_draws(25, lambda time: 3 - G * time)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"quantity": "energi"}, "no quantity 'energi'. Choose from time, energy, .*sensor"),
        ({"quantity": "spin.x", "body": "A"}, "spin.least, spin.middle"),
        ({"quantity": "speed", "body": "C"}, "no moving body 'C'. It has 'A', 'B'"),
        ({"quantity": "speed"}, "Select or name a body"),
        ({"quantity": "thrust"}, "Nothing in the bake has any thrust"),
        ({"quantity": "speed", "body": "A", "against": "position"}, "one of position.x"),
        ({"quantity": "spin, position, velocity, torque, weight", "body": "A"}, "1 to 12 curves, not 15"),
        ({"window": (0.5, 0, 0.4, 1)}, "left, bottom, right and top"),
    ],
)
def test_a_wrong_request_is_told_what_there_is_and_adds_nothing(scene, arguments, message):
    add_tumbler("A"), add_tumbler("B")
    bake()
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.rbsim.make_graph(**arguments)
    assert len(bpy.data.objects) == 2


def test_a_bake_of_format_1_gives_its_totals_and_asks_for_a_new_bake_for_the_rest():
    bpy.ops.wm.open_mainfile(filepath=str(ROOT / "tests/blender/data/format-1.blend"))
    run = recording.load(bpy.context.scene)
    graph()
    assert_allclose(dot_at(float(run.frames[-1]), 1), (run.frames[-1], run.totals[-1, 0]), rtol=1e-3)
    for kind in ("ENERGY", "MOMENTUM", "JOINTS"):
        assert bpy.ops.rbsim.show_curves(kind=kind) == {"FINISHED"}
    for operator, arguments in (("make_graph", {"quantity": "spin"}), ("show_curves", {"kind": "SPIN"})):
        with pytest.raises(RuntimeError, match="Bake again"):
            getattr(bpy.ops.rbsim, operator)(**arguments)


def test_the_manuals_graphs_draw_where_rbsim_is_not_installed(scene, tmp_path):
    page = (ROOT / "docs/graphs.md").read_text(encoding="utf-8")
    assert all(f"`{name}`" in page for name in quantities.TITLES)
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    line = evaluated("line 0", 13)
    expected = [line.matrix_world @ vertex.co for vertex in line.to_mesh().vertices]
    command = [sys.executable, "-c", PLAYER, tmp_path / "graphs.blend", line.name]
    scene.frame_set(1)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "graphs.blend"))
    said = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert len(expected) > 20
    assert_allclose(json.loads(said.partition("POINTS")[2]), expected, atol=1e-6)


@pytest.mark.parametrize("is_copied", [False, True])
def test_a_graph_follows_its_body_to_a_new_name_and_is_hidden_when_that_is_gone(scene, is_copied):
    add_tumbler()
    lift = add_slider()
    bake()
    graph(quantity="acceleration.z", body="Lift")
    if is_copied:
        bpy.ops.scene.new(type="FULL_COPY")
        scene, lift = bpy.context.scene, bpy.data.objects["Lift.001"]
    else:
        lift.name = "Hoist"
    scene.gravity.z = -2
    bake()
    assert titles() == [f"{lift.name}: Acceleration Z"]
    assert dot_at(20)[1] == pytest.approx(-2, abs=1e-3)
    bpy.data.objects.remove(lift)
    bake()
    assert graphs.cards_of(scene)[0].users_collection[0].hide_render


def test_a_legend_tells_a_total_from_a_bodys_own():
    add_slider()
    bake()
    graph(quantity="momentum.z, total_momentum.z", body="Lift")
    assert "Total Momentum Z" in [obj.data.body for obj in bpy.data.objects if obj.type == "FONT"]
