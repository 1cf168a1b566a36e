"""Sensors are keyed by a bake, and shown as curves."""

import math

import bpy
import numpy as np
import pytest
from armatures import add_armature
from checkout import module
from scenery import add_box, bake, make_body, read_spec, reopen, snapshot

import rbsim

G = 9.81


def add_sensor(owner, kind, **settings):
    sensor = owner.rbsim.sensors.add()
    for name, value in {"kind": kind, **settings}.items():
        setattr(sensor, name, value)
    return sensor


def test_a_falling_box_keys_its_height_its_weightlessness_and_then_the_floor(tmp_path):
    scene = bpy.context.scene
    floor = make_body(add_box("Floor", (4, 4, 0.2), location=(0, 0, -0.1)), joint="FIXED")
    box = make_body(add_box("Box", location=(0, 0, 1)))
    add_sensor(box, "IMU", rotation=(math.pi / 2, 0, 0))
    add_sensor(box, "RANGE", label='Height "h"', rotation=(math.pi, 0, 0))
    add_sensor(floor, "CONTACT", other=box)
    before, scene.frame_end = snapshot(box), 40
    bake()
    reopen(tmp_path / "sensors.blend")
    scene, box, floor = bpy.context.scene, bpy.data.objects["Box"], bpy.data.objects["Floor"]
    scene.frame_set(7)
    imu, height = box.rbsim.output.sensors
    assert (*imu.accelerometer, height.range) == pytest.approx((0, 0, 0, 1 - G / 32), abs=1e-5)
    scene.frame_set(40)
    assert imu.accelerometer[:] == pytest.approx((0, G, 0), abs=1e-3)
    assert floor.rbsim.output.sensors[0].contact[:] == pytest.approx((0, 0, -6 * G), abs=1e-2)

    bpy.ops.rbsim.show_curves(kind="SENSORS")
    scene.frame_set(7)
    assert bpy.data.objects["Sensors Curves"]['Height "h" 0'] == pytest.approx(1 - G / 32, abs=1e-5)
    assert not scene.rbsim.is_outdated
    box.rbsim.sensors[0].noise = 0.1
    assert scene.rbsim.is_outdated
    box.rbsim.sensors[0].noise = 0
    bpy.ops.rbsim.clear_bake()
    assert snapshot(box) == before
    assert not (box.rbsim.output.sensors or floor.animation_data)


def test_a_bone_has_sensors_too():
    rig = add_armature([("arm", None, (0, 0, 0), (1, 0, 0))])
    bone = rig.pose.bones["arm"]
    bone.rbsim.enabled, bone.rbsim.joint, bone.rbsim.axis = True, "REVOLUTE", (1, 0, 0)
    add_sensor(bone, "GYRO")
    add_sensor(bone, "JOINT_SPEED")
    bake()
    bpy.context.scene.frame_set(5)
    gyro, speed = bone.rbsim.output.sensors
    assert abs(speed.joint_speed) > 1
    assert gyro.gyro[:] == pytest.approx((speed.joint_speed, 0, 0), abs=1e-5)


def test_sensors_of_every_kind_come_back_from_blender_and_copies_get_their_own_names():
    spec = rbsim.Spec()
    spec.add_body("wall", position=(2, 0, 0), joint=rbsim.Fixed(), shapes=[rbsim.Box((0.1, 9, 9))])
    spec.add_body(
        "arm", joint=rbsim.Revolute((0, 1, 0)), shapes=[rbsim.Box((0.4, 0.1, 0.1), position=(0.2, 0, 0))]
    )
    pose = {"position": (0.1, 0.2, 0.3), "orientation": (4, 1, 2, 1)}
    for kind in rbsim.SENSOR_KINDS:
        spec.add_sensor(
            kind, "arm", noise=0.25, seed=3, **pose, **{"directions": (1, 1, 1)} if kind == "range" else {}
        )
    build = module("rbsim_addon.translate.build_scene").add_spec
    build(bpy.context, spec)
    wanted, found = (rbsim.simulate(each.compile(), 0.1) for each in (spec, read_spec()))
    for name in wanted.sensor_names:
        assert np.abs(found.sensor(name)) == pytest.approx(np.abs(wanted.sensor(name)), abs=1e-4)
    build(bpy.context, spec)
    assert len({sensor.name for sensor in read_spec().sensors}) == 2 * len(rbsim.SENSOR_KINDS)


def test_a_sensor_that_cannot_read_is_refused_by_name():
    add_sensor(make_body(add_box("Box")), "JOINT_POSITION")
    with pytest.raises(RuntimeError, match="'Box' has a joint sensor on a Free joint"):
        bake()
