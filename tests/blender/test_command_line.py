"""What `blender -b -c rbsim bake` does with its arguments."""

import csv
import runpy
import sys

import bpy
import numpy as np
import pytest
from checkout import ROOT, module
from scenery import add_tumbler

main = module("operators.command_line").main
TINY = ["--resolution", "64", "48", "--engine", "workbench"]


def test_a_preset_is_baked_saved_exported_and_rendered(tmp_path):
    bpy.ops.wm.read_homefile()
    out = tmp_path / "new {folder} #1"
    arguments = ["bake", "--preset", "pendulum", "--set", "links=3", "--frames", "5", "7", *TINY]
    for flag, name in (
        ("--save", "a.blend"),
        ("--csv", "a.csv"),
        ("--render", "stills"),
        ("--video", "take #2.mp4"),
    ):
        arguments += [flag, str(out / name)]
    assert main(arguments) == 0

    assert sorted(path.name for path in (out / "stills").iterdir()) == ["0005.png", "0006.png", "0007.png"]
    assert np.ptp(np.reshape(bpy.data.images.load(str(out / "stills/0007.png")).pixels, (-1, 4))[:, 0]) > 0.2
    video = bpy.data.movieclips.load(str(out / "take #2.mp4"))
    assert (video.frame_duration, *video.size) == (3, 64, 48)
    with (out / "a.csv").open(newline="") as file:
        times = [float(row[0]) for row in list(csv.reader(file))[1:]]
    assert times == pytest.approx([0, 1 / 24, 2 / 24])
    bpy.ops.wm.open_mainfile(filepath=str(out / "a.blend"))
    assert bpy.data.objects["Link 3"].rbsim.backup.is_baked
    assert "Cube" not in bpy.data.objects


def test_a_file_keeps_its_objects_and_stills_follow_a_pattern(tmp_path):
    add_tumbler()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "mine.blend"))
    pattern = str(tmp_path / "top_##.jpg")
    assert main(["bake", "--preset", "heavy_top", "--frames", "1", "2", "--render", pattern, *TINY]) == 0
    assert sorted(path.name for path in tmp_path.glob("top*")) == ["top_01.jpg", "top_02.jpg"]
    assert bpy.data.objects["Tumbler"].rbsim.backup.is_baked


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("bake", 1, "Nothing in the scene can move"),
        ("bake --video a.mp4", 1, "no camera"),
        ("bake --preset gyroscope --set mass=-1", 1, "mass of gyroscope must be from"),
        ("bake --preset gyroscope --set mass=nan", 1, "mass of gyroscope must be a finite"),
        ("bake --preset gyroscope --video a.mp4 --resolution 65 48", 1, "even width"),
        ("bake --preset gyroscope --csv .", 1, "irectory"),
        ("bake --preset gyroscope --set sped=1", 2, "no parameter 'sped'"),
        ("bake --preset pendulum --set links=1.5", 2, "whole number"),
        ("bake --preset nothing", 2, "invalid choice"),
        ("bake --set speed=1", 2, "needs --preset"),
        ("bake --frames 9 3", 2, "END after it"),
        ("", 2, "required"),
    ],
)
def test_a_failure_exits_non_zero_and_says_why(arguments, code, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(arguments.split()) == code
    assert message in capsys.readouterr().err


def test_the_example_script_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["blender", "--", str(tmp_path / "sign.blend")])
    runpy.run_path(str(ROOT / "examples/blender_swinging_sign.py"), run_name="__main__")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "sign.blend"))
    assert bpy.data.objects["Sign"].rbsim.backup.is_baked
    assert 0 <= bpy.context.scene.rbsim.result.energy_drift < 1e-7


def test_one_option_makes_a_lesson_that_renders(tmp_path):
    bpy.ops.wm.read_homefile()
    assert (
        main(
            ["bake", "--lesson", "t-handle", "--frames", "1", "2", "--video", str(tmp_path / "a.mp4"), *TINY]
        )
        == 0
    )
    assert bpy.data.movieclips.load(str(tmp_path / "a.mp4")).frame_duration == 2
    assert {"T-handle Polhode", "Title", "Key"} <= set(bpy.context.scene.objects.keys())
    assert main(["bake", "--lesson", "gyroscop"]) == 2
