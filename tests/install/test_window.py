"""The installed extension in Blender's own window, worked by simulated keys and clicks."""

import os

import pytest

from rbsim_dev.blenders import Blender, in_profile
from rbsim_dev.commands import ROOT, output
from rbsim_dev.system_libraries import on_virtual_display


@pytest.mark.executable
def test_baking_and_live_mode_work_and_survive_every_interruption(zips, scratch):
    if not os.environ.get("BLENDER"):
        pytest.skip("set BLENDER to the path of a Blender executable to test its window")
    blender, profile = Blender.executable(os.environ["BLENDER"]), scratch("window")
    blender.install(zips[blender.python], profile)
    options = ["--enable-event-simulate", "--window-geometry", "0", "0", "1440", "900", "--python"]
    screen = "--server-args=-screen 0 1440x900x24"
    command = on_virtual_display(
        [screen, blender.program, *options, ROOT / "tests/install/scripts/window.py"]
    )
    said = output(command, {**in_profile(profile), "RBSIM_CACHE_DIR": str(scratch("cache"))})
    assert "EVERY STEP PASSED" in said, said
