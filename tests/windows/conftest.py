"""The Windows zip, installed in the bpy module for Windows. `tools/rbsim_dev/wine.py` lays out the folders."""

import importlib
import sys
from pathlib import Path

import bpy
import pytest

EXTENSION = "bl_ext.user_default.rbsim"


@pytest.fixture(scope="session", autouse=True)
def addon():
    """Imports a module of the installed add-on."""
    bpy.ops.preferences.addon_enable(module=EXTENSION)
    # As in blender.exe, this is a Python with no C++ runtime beside it.
    sys.executable = str(Path(sys.prefix, "bin", "python.exe"))
    yield lambda name: importlib.import_module(f"{EXTENSION}.rbsim_addon.{name}")
    bpy.ops.preferences.addon_disable(module=EXTENSION)


@pytest.fixture(autouse=True)
def scene(addon):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 49
    return bpy.context.scene
