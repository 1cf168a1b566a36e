"""The add-on's own processes, on a Windows whose only C++ runtime is the one in blender.crt."""

import os
import subprocess
import sys
import time
from pathlib import Path

import bpy
import pytest

import rbsim

RUNTIME = Path(sys.prefix).parents[1] / "blender.crt"


def add_body(primitive, **options):
    primitive(**options)
    bpy.context.object.rbsim.enabled = True
    return bpy.context.object


def prepare(addon):
    """Get the scene ready as Bake does in a window."""
    model = addon("baking.scene_run").SceneRun(bpy.context).model
    assert not rbsim.compiler.is_ready(model)
    preparation = addon("compiling").Preparation(model)
    while not preparation.is_done():
        time.sleep(0.1)
    assert rbsim.compiler.is_ready(model)


def height_at(obj, frame):
    bpy.context.scene.frame_set(frame)
    return obj.matrix_world.translation.z


def add_concave_plate_above_a_floor():
    add_body(bpy.ops.mesh.primitive_cube_add, size=4, location=(0, 0, -2)).rbsim.joint = "FIXED"
    plate = add_body(bpy.ops.mesh.primitive_cylinder_add, vertices=5, depth=0.3, location=(0, 0, 0.5))
    for vertex in plate.data.vertices[:2]:
        vertex.co.y = 0
    return plate


def test_the_engine_is_the_zips():
    assert Path(rbsim.__file__).is_relative_to(os.environ["BLENDER_USER_RESOURCES"])


def test_blenders_python_alone_cannot_load_numba():
    """Or the tests below would show nothing. The path lets it start, but Python takes no DLL from there."""
    path = os.pathsep.join([str(RUNTIME), os.environ["PATH"]])
    done = subprocess.run(
        [sys.executable, "-c", "import numba"], env={**os.environ, "PATH": path}, capture_output=True
    )
    assert b"DLL load failed" in done.stderr or b"one of its dependencies" in done.stderr, done.stderr


def test_a_fall_is_compiled_by_two_workers_at_once_and_baked(addon):
    ball = add_body(bpy.ops.mesh.primitive_ico_sphere_add)
    ball.rbsim.collides = False
    compiling = addon("compiling")
    compiling.start_if_needed()
    prepare(addon)
    assert compiling.whole_engine.is_running() or not compiling.problem()
    compiling.stop()
    assert bpy.ops.rbsim.bake() == {"FINISHED"}
    assert height_at(ball, 25) == pytest.approx(-9.81 / 2, abs=1e-5)


def test_contact_of_a_concave_mesh_is_compiled_by_the_worker_and_lands(addon):
    plate = add_concave_plate_above_a_floor()
    prepare(addon)
    assert bpy.ops.rbsim.bake() == {"FINISHED"}
    assert height_at(plate, 49) == pytest.approx(0.15, abs=0.01)


def test_solve_searches_in_its_worker(addon):
    box = add_body(bpy.ops.mesh.primitive_cube_add, size=0.2)
    box.rbsim.joint, box.rbsim.axis, box.rbsim.motor.enabled = "PRISMATIC", (1, 0, 0), True
    bpy.ops.rbsim.add_entry(kind="GOALS")
    box.rbsim.goals[0].target.location.x = 1
    background = addon("inverse.job").background
    try:
        background.start(addon("inverse.solve").Solve(bpy.context))
        while (answer := background.answer()) is None:
            time.sleep(0.1)
    finally:
        background.stop()
    assert answer.converged
