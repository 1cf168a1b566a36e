"""Every test gets an empty scene, in real bpy, with the checkout registered as an add-on."""

import os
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


def pytest_sessionfinish(session):
    session.config.add_cleanup(lambda: _leave(session.exitstatus))


def _leave(status):
    """After a render, bpy 4.5 hangs at exit if anything still refers to it, as a failed test's traceback does."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)
