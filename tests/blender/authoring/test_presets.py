"""Specs become objects and come back, and presets bake to files that stand alone."""

import dataclasses
import json
import math
import subprocess
import sys

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from checkout import module
from scenery import CUBE, add, assert_all_follow, bake, read_spec, warnings_shown, world_at

import rbsim

MACHINES = (
    "reaction_wheels",
    "cart_pole",
    "box_on_rail",
    "hinged_door",
    "sliding_door",
    "four_bar",
    "slider_crank",
    "quadcopter",
    "hexacopter",
    "helicopter",
    "slung_load",
    "newtons_cradle",
    "quadcopter_landing",
    "octocopter",
    "gyro_slew",
)
# These magnify the rounding of Blender's numbers, so their bakes are compared with runs of what it stores.
SENSITIVE = ("spinning_top", "tippe_top", "dominoes", "box_stack", "falling_tower", "wrecking_ball")
PLAYER = """
import json, sys, bpy
bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
assert "rbsim" not in bpy.types.Object.bl_rna.properties
bpy.context.scene.frame_set(17, subframe=0.5)
with open(sys.argv[2], "w") as file:
    json.dump({obj.name: [list(row) for row in obj.matrix_world] for obj in bpy.data.objects}, file)
"""


PARTS = ("forces", "springs", "drags", "motors", "feedbacks", "loops", "couplings", "attitude_controllers")
PARTS += ("rotors", "helicopter_rotors", "mixers", "flight_controllers", "fins", "thrusters")


def read_duration():
    return module("rbsim_addon.blender.units").Units.of(bpy.context.scene).duration


def assert_alike(found, wanted, where=""):
    """Equal to single precision. Shapes take the names of their objects, so theirs may differ."""
    if isinstance(wanted, rbsim.Track):
        # Keys are read as far as the frame range goes.
        times = np.arange(0.001, read_duration(), 0.013)
        values = found.at(times) if isinstance(found, rbsim.Track) else np.tile(found, (len(times), 1))
        np.testing.assert_allclose(values, wanted.at(times), atol=3e-5, err_msg=where)
    elif dataclasses.is_dataclass(wanted):
        assert type(found) is type(wanted), where
        for name, value in vars(wanted).items():
            other = getattr(found, name)
            if name == "orientation":
                other = np.multiply(other, np.sign(np.dot(other, value)))
            if name != "name" or not isinstance(wanted, rbsim.Shape):
                assert_alike(other, value, f"{where} {name}")
    elif isinstance(wanted, tuple) and wanted and dataclasses.is_dataclass(wanted[0]):
        for one, other in zip(found, wanted, strict=True):
            assert_alike(one, other, where)
    elif (
        wanted is None
        or isinstance(wanted, str | bool)
        or where.endswith(("wheels", "gyros", "thrusters", "groups"))
    ):
        assert found == wanted, where
    else:
        slack = 0 if where.endswith(("coefficient", "rotors inertia")) else 1e-7
        np.testing.assert_allclose(found, wanted, rtol=3e-7, atol=slack, err_msg=where)


def assert_are_instances(found, wanted):
    def summary(body):
        turn = rbsim.rotations.Rotation(body.orientation).as_matrix().ravel()
        return *body.position, *turn, *body.shapes[0].size, body.appears_at, body.mass, body.friction

    np.testing.assert_allclose(list(map(summary, found)), list(map(summary, wanted)), atol=2e-6)


def assert_survives_saving(spec, folder):
    path = str(folder / "scene.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.open_mainfile(filepath=path)
    found = read_spec()
    assert (found.gravity, found.exclusions) == (spec.gravity, spec.exclusions)
    planets = [planet.name for planet in spec.planets]
    assert_alike(found.planets, spec.planets)
    bodies = [body for body in found.bodies.values() if body.name not in planets]
    for group in spec.instances:
        in_range = [
            spec.bodies[name] for name in group.bodies if spec.bodies[name].appears_at <= read_duration()
        ]
        assert_are_instances(bodies[-len(in_range) :], in_range)
        del bodies[-len(in_range) - 1 :]
    emitted = {name for group in spec.instances for name in group.bodies}
    assert_alike(tuple(bodies), tuple(body for body in spec.bodies.values() if body.name not in emitted))
    assert_alike(
        *(tuple(sorted(own.fields, key=lambda field: field.name)) for own in (found, spec)), "fields"
    )
    assert found.glues == spec.glues
    assert_alike(found.wind, spec.wind)
    for kind in PARTS:
        assert len(getattr(found, kind)) == len(getattr(spec, kind)), kind
        assert_alike(getattr(found, kind), getattr(spec, kind), kind)


def spec_with_every_field():
    spec, turned = rbsim.Spec(), (0.5, -0.1, 0.7, 0.3)
    pose = {"position": (0.1, 0.2, -0.3), "orientation": turned}
    shapes = [
        rbsim.Sphere(0.1, color=(0.1, 0.2, 0.3, 0.5), **pose),
        rbsim.Box((0.1, 0.2, 0.3), **pose),
        rbsim.Cylinder(0.1, 0.5, decorative=True, **pose),
        rbsim.Capsule(0.05, 0.3, **pose),
        rbsim.Capsule(0.05, 0),
        rbsim.Mesh(CUBE[[0, 1, 2, 4]], [(0, 1, 2), (0, 3, 1), (0, 2, 3), (1, 3, 2)]),
    ]
    shapes.append(dataclasses.replace(shapes[-1], collision="hull"))
    grip = {"rolling_friction": 0.002, "spinning_friction": 0.03, "collision_groups": (1, 7, 31)}
    spec.add_body("z floor", joint=rbsim.Fixed(), shapes=[rbsim.Plane(**pose)], friction=0.9, **grip)
    axis, anchor = (1, 2, 3), (0.1, 0, 0.2)
    joints = [
        rbsim.Free(velocity=(1, 2, 3), angular_velocity=(4, 5, 6)),
        rbsim.Revolute(
            axis, anchor, speed=2, start=0.4, name="elbow", limits=(-1, 2), damping=0.1, friction=0.2
        ),
        rbsim.Prismatic(axis, speed=-1, start=0.2, limits=(0, math.inf), stiffness=3, rest=0.1),
        rbsim.Helical(axis, anchor, pitch=0.03, speed=3, rotor_inertia=0.02),
        rbsim.Spherical(anchor, angular_velocity=(1, 0, 2), damping=0.4, stiffness=5),
        rbsim.Planar((0, 0, 1), velocity=(1, 0, 0), angular_velocity=(0, 0, 2)),
    ]
    parent = None
    for joint in joints:
        name = type(joint).__name__
        parent = spec.add_body(name, parent, joint=joint, shapes=shapes, density=2700, **pose)
    tensor = [(2, 0.1, 0.2), (0.1, 3, 0.3), (0.2, 0.3, 4)]
    spec.add_body(
        "a",
        "Free",
        mass=2,
        center_of_mass=anchor,
        inertia=tensor,
        restitution=0.3,
        collides=False,
        gravity_scale=0.4,
    )
    spec.exclude_collision("Planar", "z floor")
    spec.add_force("Free", (1, 2, 3), (4, 5, 6), point=anchor, frame="body", start=0.5, end=1.5)
    spec.add_force("a", torque=(0, 0, 1))
    spec.add_spring("Free", "a", point=anchor, other_point=axis, stiffness=5, damping=2, length=0.3)
    spec.add_spring("a", other_point=axis)
    spec.add_drag("Free", linear=1, quadratic=2, angular=3)
    spec.add_drag("a", linear=1, quadratic=(1, 2, 3), point=anchor)
    spec.set_wind((1, 2, 3), gusts=0.5, gust_time=3, seed=7)
    times, values = [0, 0.21, 0.5, 0.7, 0.9], [0, 1, -1, 0.5, 2]
    track = rbsim.Track(times, values)
    spec.add_motor(
        "Revolute", mode="position", target=track, max_effort=3, max_speed=4, stiffness=5, damping=6
    )
    spec.add_motor("Prismatic", mode="speed", target=rbsim.Track(times, values, "linear"))
    spec.add_motor("Helical", target=rbsim.Track([0, 0.3, 0.3, 0.6, 0.6, 1], [0, 1, 1, 1, -1, 2]))
    spec.add_feedback("Revolute", "Prismatic", position_gain=2, target=rbsim.Track(times, values, "monotone"))
    spec.add_feedback("Helical", "Revolute", speed_gain=3, target=rbsim.Track(times, values, "hold"))
    spec.add_coupling("Helical", "Prismatic", ratio=-2.5)
    spec.add_loop("Planar", "a", joint=rbsim.Revolute(axis, anchor, name="pin"), other_anchor=axis)
    spec.add_loop("Planar", joint=rbsim.Distance(anchor, 2), other_anchor=axis)
    for joint in (rbsim.Spherical(anchor), rbsim.Fixed(), rbsim.Prismatic(axis), rbsim.Planar(axis)):
        spec.add_loop("a", "Helical", joint=joint)
    for name in "xyz":
        spec.add_motor(spec.add_body(name, "a", joint=rbsim.Revolute(), shapes=shapes[:1]))
    turns = rbsim.Track([0, 1], [(1, 0, 0, 0), (1, 0, 0, 0)])
    spec.add_attitude_controller("a", ["z", "x", "y"], target=turns, response_time=0.5)
    add_every_field_of_flight(spec, shapes, track)
    return spec


def add_every_field_of_flight(spec, shapes, track):
    def widened(*weights):
        return rbsim.Track(track.times, track.rows * weights)

    hub = {"position": (0.1, 0, 0.2), "axis": (0.6, 0, -0.8), "spin": -1, "lag": 0.02, "shapes": shapes[:2]}
    speeds = rbsim.Track(track.times, track.values + 5)
    spec.add_rotor("a", thrust_coefficient=3e-6, target=speeds, name="Open")
    limits = {"min_speed": 5, "max_speed": 900, "inertia": 2e-5, "torque_coefficient": 1e-7}
    spec.add_rotor("a", thrust_coefficient=2e-6, target=70, name="Limited", **limits, **hub)
    disc = {"radius": 2, "speed": 30, "solidity": 0.1, "hub_stiffness": 4, "air_density": 1.1}
    pitch = {
        "collective_limits": (-0.1, 0.3),
        "max_cyclic": 0.1,
        "collective": track,
        "cyclic": widened(1, 2),
    }
    spec.add_helicopter_rotor("a", name="Disc", **disc, **pitch, **hub)
    spec.add_mixer("Free", thrust=track, torque=widened(1, 0, -2))
    for count, orders in enumerate(
        [
            {"max_tilt": 0.4, "response_time": 2},
            {"waypoints": [(0.25, 1, 2, 3), (4, 0, 1, 2)]},
            {"target": (1, 2, 3), "heading": 0.5},
            {"target": widened(1, -1, 0.5), "heading": track},
            {"attitude": (0.8, 0, 0.6, 0), "height": track},
        ]
    ):
        spec.add_flight_controller(spec.add_body(f"Craft {count}", shapes=shapes[:1]), **orders)


@pytest.mark.parametrize("unit_scale", [1, 0.001])
def test_every_field_of_a_spec_survives(scene, tmp_path, unit_scale):
    scene.unit_settings.scale_length = unit_scale
    spec = spec_with_every_field()
    module("rbsim_addon.translate.build_scene").add_spec(bpy.context, spec)
    assert_survives_saving(spec, tmp_path)


@pytest.mark.parametrize("field", ["rest", "neutral"])
def test_a_ball_joints_pose_that_objects_cannot_hold_is_named(field):
    spec, joint = rbsim.Spec(), rbsim.Spherical(stiffness=1, cone=2, **{field: (0.8, 0.6, 0, 0)})
    spec.add_body("Head", joint=joint, shapes=[rbsim.Sphere(0.1)])
    with pytest.warns(rbsim.ModelWarning, match=f"'Head' has a ball joint whose {field}") as caught:
        module("rbsim_addon.translate.build_scene").add_spec(bpy.context, spec)
    assert [warning.message.body for warning in caught] == ["Head"]


@pytest.mark.parametrize("name", rbsim.presets.ALL)
def test_a_preset_survives_saving_unbaked_and_baked(scene, name, tmp_path):
    if name in MACHINES:
        scene.frame_end = 250
    bpy.ops.rbsim.add_preset(preset=name.upper())
    assert_survives_saving(rbsim.presets.ALL[name](), tmp_path)
    bake()
    bpy.context.scene.frame_set(13)
    assert_survives_saving(rbsim.presets.ALL[name](), tmp_path)


# The CubeSat is baked in time lapse and in a frame of its own, which test_space.py checks. The pour has no keys.
@pytest.mark.parametrize(
    "name", [name for name in rbsim.presets.ALL if name not in ("cubesat", "vortex_pour")]
)
def test_a_baked_preset_follows_the_engine_and_plays_without_the_extension(name, tmp_path):
    bpy.ops.rbsim.add_preset(preset=name.upper())
    bake()
    assert not warnings_shown()
    spec = read_spec() if name in SENSITIVE else rbsim.presets.ALL[name]()
    run = rbsim.simulate(spec.compile(), 1, fps=48)
    assert_all_follow(
        run, {body: bpy.data.objects[body] for body in spec.bodies}, per_frame=2, tolerance=2e-3
    )
    blend, played = tmp_path / "baked.blend", tmp_path / "played.json"
    bpy.ops.wm.save_as_mainfile(filepath=str(blend))
    subprocess.run([sys.executable, "-c", PLAYER, blend, played], check=True)
    bpy.context.scene.frame_set(17, subframe=0.5)
    for obj, matrix in json.loads(played.read_text()).items():
        np.testing.assert_allclose(matrix, np.array(bpy.data.objects[obj].matrix_world), atol=1e-6)


@pytest.mark.parametrize("name", rbsim.presets.ALL)
def test_a_preset_is_lit_and_stays_in_the_picture(scene, name):
    scene.frame_end = 250
    bpy.ops.rbsim.add_preset(preset=name.upper())
    assert (bpy.ops.rbsim.solve if rbsim.presets.ALL[name]().goals else bpy.ops.rbsim.bake)() == {"FINISHED"}
    assert any(obj.type == "LIGHT" for obj in scene.objects)
    parts = [obj for obj in scene.objects if obj.type == "MESH" and obj.parent and not obj.hide_render]
    assert all(part.active_material for part in parts)
    for frame in range(1, 250, 31):
        scene.frame_set(frame)
        for part in parts:
            is_left_behind = scene.camera.constraints and part.parent.name == "Ground"
            for vertex in (
                part.data.vertices[:][::17] if part.rbsim.shape != "PLANE" and not is_left_behind else ()
            ):
                x, y, depth = world_to_camera_view(scene, scene.camera, part.matrix_world @ vertex.co)
                assert 0 < x < 1 and 0 < y < 1 and depth > scene.camera.data.clip_start


@pytest.mark.parametrize("name", rbsim.presets.GROUPS["Flight"])
def test_an_aircraft_is_more_than_a_speck_all_through_its_flight(scene, name):
    bpy.ops.rbsim.add_preset(preset=name.upper())
    bake()
    craft = bpy.data.objects[rbsim.presets.ALL[name]().flight_controllers[0].body]
    parts = [part for part in craft.children_recursive if part.type == "MESH"]
    for frame in np.linspace(1, scene.frame_end, 9).astype(int):
        scene.frame_set(frame)
        points = [part.matrix_world @ vertex.co for part in parts for vertex in part.data.vertices[:][::7]]
        seen = np.array([world_to_camera_view(scene, scene.camera, point)[:2] for point in points])
        assert np.ptp(seen, axis=0).max() > 0.14, frame


@pytest.mark.parametrize("name", MACHINES)
def test_a_baked_machine_follows_the_engine_to_its_end(scene, name):
    scene.frame_end = 250
    bpy.ops.rbsim.add_preset(preset=name.upper())
    bake()
    assert not warnings_shown()
    spec = rbsim.presets.ALL[name]()
    run = rbsim.simulate(spec.compile(), 249 / 24, fps=24)
    assert_all_follow(run, {body: bpy.data.objects[body] for body in spec.bodies}, tolerance=2e-4)


def test_the_baked_gyroscope_precesses_at_mgl_over_iw(scene):
    bpy.ops.rbsim.add_preset(preset="GYROSCOPE", gyroscope_speed=400, gyroscope_arm=0.08)
    bake()
    x, y, _ = world_at(bpy.data.objects["Wheel"], 25)[:3, 3]
    weight_moment = 9.81 * (0.08 + 0.02 * 0.11 / 2)
    assert math.atan2(y, x) == pytest.approx(weight_moment / (0.1**2 / 2 * 400), abs=1e-5)
    assert 0 <= scene.rbsim.result.energy_drift < 1e-8
    assert scene.rbsim.result.momentum_drift == -1


def test_weightless_and_heavy_presets_share_a_scene(scene):
    bpy.ops.rbsim.add_preset(preset="T_HANDLE")
    scene.cursor.location = (2, 0, 0)
    bpy.ops.rbsim.add_preset(preset="PENDULUM", pendulum_links=1)
    bake()
    handle, link = bpy.data.objects["T-handle"], bpy.data.objects["Link 1"]
    np.testing.assert_allclose(world_at(handle, 25)[:3, 3], (0, 0, 0.3), atol=0.08)
    np.testing.assert_allclose(world_at(link, 1)[:3, 3], (2, 0, 1.15), atol=1e-6)
    assert world_at(link, 12)[2, 2] > 0.9


def test_the_users_camera_and_light_are_left_alone_unless_asked(scene):
    camera = scene.camera = add("Mine", bpy.data.cameras.new("Mine"), location=(9, 9, 9))
    add("Lamp", bpy.data.lights.new("Lamp", "POINT"))
    bpy.ops.rbsim.add_preset(preset="GYROSCOPE")
    assert (len(bpy.data.cameras), len(bpy.data.lights), tuple(camera.location)) == (1, 1, (9, 9, 9))
    bpy.ops.rbsim.add_preset(preset="GYROSCOPE", aim_camera=True)
    assert camera.location.length < 3


def test_a_parameter_out_of_range_is_refused_and_adds_nothing(scene):
    with pytest.raises(RuntimeError, match="links of pendulum"):
        bpy.ops.rbsim.add_preset(preset="PENDULUM", pendulum_links=101)
    assert not scene.objects
