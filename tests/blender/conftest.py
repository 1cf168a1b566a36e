"""Every test gets an empty scene, in real bpy, with the checkout registered as an add-on."""

import sys
from pathlib import Path

import bpy
import pytest

sys.path.insert(0, str(Path(__file__).parent))

from checkout import extension


@pytest.fixture(scope="session", autouse=True)
def registered():
    extension.register()
    yield
    extension.unregister()


@pytest.fixture(autouse=True)
def scene(registered):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 25
    return bpy.context.scene
