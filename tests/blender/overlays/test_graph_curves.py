"""A bake's curves in the Graph Editor, against closed forms."""

import bpy
import numpy as np
import pytest
from armatures import add_armature
from numpy.testing import assert_allclose
from scenery import add_box, add_tumbler, bake, curves, make_body, select


def plotted(kind, frame):
    bpy.ops.rbsim.show_curves(kind=kind)
    (empty,) = bpy.context.selected_objects
    bpy.context.scene.frame_set(frame)
    return {name: empty[name] for name in list(empty.keys()) if name[0] != "_" and name != "rbsim"}


def channels():
    return curves.curves_of(bpy.context.selected_objects[0])


def test_the_curves_of_a_falling_slider_are_those_of_free_fall(scene):
    name = 'Lift "é" ' + "x" * 50
    make_body(add_box(name), joint="PRISMATIC", mass=2)
    bake()
    energy, momentum, joints = (plotted(kind, 25) for kind in ("ENERGY", "MOMENTUM", "JOINTS"))
    assert_allclose(list(energy.values()), (0, 9.81**2, -(9.81**2), 0), atol=1e-4)
    assert momentum["Momentum Z (N·s)"] == pytest.approx(-2 * 9.81)
    assert_allclose(list(joints.values()), (-9.81 / 2, -9.81), rtol=1e-6)
    assert [curve.group.name for curve in channels()] == ["Value (m)", "Speed (m/s)"]
    assert len(scene.objects) == 2 and not scene.rbsim.is_outdated


def test_a_free_bodys_spin_and_motion_are_among_them(scene):
    brick = add_tumbler()
    bake()
    select(brick)
    assert plotted("SPIN", 1) == pytest.approx(
        {"Least (rad/s)": 2, "Middle (rad/s)": 7, "Greatest (rad/s)": 1}
    )
    assert plotted("MOTION", 25)["Velocity Z (m/s)"] == pytest.approx(4 - 9.81)


def test_many_joints_with_long_like_names_get_distinct_colours_and_names_that_fit(scene):
    names = [f"mixamorig:LeftHand{number}ThumbAndFinger" for number in range(4)]
    rig = add_armature([(name, None, (at, 0, 0), (at, 1, 0)) for at, name in enumerate(names)])
    for bone in rig.pose.bones:
        make_body(bone, joint="SPHERICAL")
    bake()
    found = plotted("JOINTS", 5)
    assert len(found) == 4 * 7 and max(map(len, found)) <= 19
    colors = np.array([curve.color for curve in channels()])
    assert len(np.unique(colors.round(2), axis=0)) == len(found)
    # Blender draws a locked curve grey.
    assert all(curve.color_mode == "CUSTOM" and not curve.lock for curve in channels())


def test_a_motors_effort_and_a_ray_that_meets_nothing_have_curves(scene):
    lift = make_body(add_box("Lift"), joint="PRISMATIC")
    lift.rbsim.motor.enabled, lift.rbsim.motor.effort = True, 3
    lift.rbsim.sensors.add().kind = "RANGE"
    bake()
    assert plotted("MACHINES", 9) == {"Lift effort": 3}
    assert channels()[0].group.name == "Effort (N)"
    assert not np.isnan(list(plotted("SENSORS", 9).values())).any()
    assert bpy.ops.rbsim.make_graph(quantity="sensor.range") == {"FINISHED"}


def test_what_has_nothing_to_show_is_refused(scene):
    add_tumbler(), add_tumbler()
    bake()
    for kind, message in (("JOINTS", "No body has a joint"), ("SPIN", "Select"), ("MACHINES", "no motor")):
        with pytest.raises(RuntimeError, match=message):
            bpy.ops.rbsim.show_curves(kind=kind)
    scene.rbsim.result.recording = scene.rbsim.result.recording[:400]
    with pytest.raises(RuntimeError, match="Press Bake"):
        bpy.ops.rbsim.show_curves(kind="ENERGY")
