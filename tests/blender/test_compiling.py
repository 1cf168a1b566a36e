"""The first compile runs in a process of its own. A fresh Blender is needed, which has loaded no kernels."""

import os
import subprocess
import sys

from checkout import ROOT

FIRST_USE = """
import sys, bpy, rbsim.compiler
from checkout import extension, module

extension.register()
try:
    compiling, session = module("rbsim_addon.compiling"), bpy.context.window_manager.rbsim
    assert not rbsim.compiler.is_ready() and not session.is_compiling

    compiling.start_if_needed()
    assert session.is_compiling
    compiling._state.running[0].kill()
    compiling.wait()
    assert not session.is_compiling and "Press Bake to try again" in session.compile_error

    compiling.start_if_needed()
    assert session.is_compiling and not session.compile_error
    compiling.wait()
    assert not session.is_compiling and not session.compile_error
    assert rbsim.compiler.is_ready() and "numba" not in sys.modules
finally:
    extension.unregister()
"""


def test_a_killed_compile_is_reported_and_the_next_one_fills_the_cache(tmp_path):
    path = os.pathsep.join(str(ROOT / folder) for folder in ("engine", "tests/blender"))
    environment = {**os.environ, "PYTHONPATH": path, "RBSIM_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", FIRST_USE], env=environment, check=True, timeout=600)
