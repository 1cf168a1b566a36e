"""Compiling runs in processes of its own. A fresh Blender is needed, with no kernels loaded."""

import os
import shutil
import subprocess
import sys
import time

import pytest
from checkout import ROOT, module
from scenery import add_box, add_primitive, make_body, read_spec

import rbsim
from rbsim.kernels.compiler import loading

FIRST_USE = """
import os, sys, time, bpy, rbsim, rbsim.compiler
from checkout import extension, module
from scenery import add_tumbler, read_spec

def prepare(model):
    preparation = compiling.Preparation(model)
    assert session.is_preparing
    while not preparation.is_done():
        time.sleep(0.05)

extension.register()
try:
    compiling, session = module("rbsim_addon.compiling"), bpy.context.window_manager.rbsim
    assert not rbsim.compiler.is_ready() and not session.is_compiling

    compiling.start_if_needed()
    assert session.is_compiling
    process = compiling.whole_engine._running[0]
    process.kill()
    process.wait()
    assert not session.is_compiling and "Press Bake to try again" in session.compile_error

    add_tumbler()
    smooth = read_spec().compile()
    compiling.Preparation(smooth)
    assert not session.compile_error
    process = compiling.for_bake._running[0]
    compiling.for_bake.stop()
    assert process.poll() is not None and not session.is_preparing and not rbsim.compiler.is_ready(smooth)

    prepare(smooth)
    assert rbsim.compiler.is_ready(smooth) and "numba" not in sys.modules
    assert not list(rbsim.compiler.cache_folder().rglob("*collide*"))
    assert not rbsim.compiler.is_ready(rbsim.presets.tippe_top().compile())
finally:
    extension.unregister()
if bpy.app.version < (4, 3):
    os._exit(0)  # That module would crash at exit.
"""


def test_a_bake_prepares_only_what_it_needs_and_a_killed_compile_is_reported(tmp_path):
    path = os.pathsep.join(str(ROOT / folder) for folder in ("engine", "tests/blender"))
    environment = {**os.environ, "PYTHONPATH": path, "RBSIM_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", FIRST_USE], env=environment, check=True, timeout=600)


@pytest.fixture
def concave(tmp_path, monkeypatch):
    """A model with a cache of its own, which lacks only the code for its mesh. So does this process."""
    rbsim.compiler.precompile(rbsim.presets.tippe_top().compile())
    shutil.copytree(
        rbsim.compiler.cache_folder(), tmp_path / "cache", ignore=shutil.ignore_patterns("*collide_mesh*")
    )
    monkeypatch.setenv("RBSIM_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(loading, "_addresses", {})
    make_body(add_box("Floor", location=(0, 0, -2)), joint="FIXED")
    corner = make_body(add_primitive("cylinder", vertices=5, depth=0.3))
    for vertex in corner.data.vertices[:2]:
        vertex.co.y = 0
    model = read_spec().compile()
    assert not rbsim.compiler.is_ready(model)
    return model


def prepare(model):
    preparation = module("rbsim_addon.compiling").Preparation(model)
    while not preparation.is_done():
        time.sleep(0.05)


def test_the_code_for_a_concave_mesh_is_compiled_in_the_background(concave):
    prepare(concave)
    assert rbsim.compiler.is_ready(read_spec().compile())


def test_code_that_cannot_be_kept_is_reported(concave):
    for path in list(rbsim.compiler.cache_folder().rglob("narrow-collide-float.bin")):
        path.with_name("patches-collide_mesh-float.bin").mkdir()
    with pytest.raises(rbsim.SimulationError, match=r"cannot keep compiled code in .* Set RBSIM_CACHE_DIR"):
        prepare(concave)
