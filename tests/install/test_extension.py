"""The zip, in a profile that starts empty."""

import csv
import math
from pathlib import Path

import pytest
from robot_files import COLLADA, inertial, one_arm, shape, write

from rbsim_dev.build import ADDON, ENGINE, MANIFEST, build, copy_files, engine_version
from rbsim_dev.commands import ROOT
from rbsim_dev.platforms import this_platform

FRAMES, SIZE = 6, [128, 72]
MASS, RADIUS, ARM, SPEED = 1.0, 0.1, 0.1, 200.0


@pytest.fixture(scope="session")
def profile(new_profile, extension):
    profile = new_profile()
    profile.install(extension)
    return profile


@pytest.fixture(scope="session")
def baked(profile, scratch):
    folder = scratch("baked")
    done = profile.command(
        *("rbsim", "bake", "--preset", "gyroscope", "--frames", 1, FRAMES),
        *(f"--set={pair}" for pair in (f"mass={MASS}", f"radius={RADIUS}", f"arm={ARM}", f"speed={SPEED}")),
        *("--save", folder / "scene.blend", "--csv", folder / "run.csv"),
        *("--render", folder / "stills", "--video", folder / "run.mp4"),
        *("--resolution", *SIZE, "--engine", "workbench"),
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return folder


@pytest.fixture(scope="session")
def playback(baked, new_profile):
    files = (baked / "stills" / "0001.png", baked / "run.mp4")
    return new_profile().ask("playback.py", baked / "scene.blend", "Wheel", *files)


def test_blender_finds_the_zip_valid(new_profile, extension):
    done = new_profile().command("extension", "validate", extension)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_clean_profile_has_no_engine_and_no_numba(new_profile):
    found = new_profile().ask("installed.py")
    assert (found["rbsim"], found["numba"], found["can_bake"]) == (None, None, False)


def test_the_zip_brings_the_engine_and_numba_but_not_numpy(profile):
    found = profile.ask("installed.py")
    assert found["can_bake"]
    assert found["version"] == engine_version()
    for name in ("rbsim", "numba", "llvmlite", "numpy"):
        assert Path(found[name]).is_relative_to(profile.folder) == (name != "numpy"), name


def test_the_zip_reads_collada_meshes_and_writes_a_robot(profile, scratch):
    folder = scratch("robot")
    write(folder / "part.dae", COLLADA)
    write(folder / "in.urdf", one_arm(inertial(), shape("visual", '<mesh filename="part.dae"/>')))
    found = profile.ask("robot.py", folder / "in.urdf", folder / "out.urdf")
    assert found == {"in.urdf": [1, 3], "out.urdf": [1, 3]}


def test_starting_blender_does_not_load_numba(profile):
    assert not profile.ask("installed.py")["numba_is_loaded"]


def test_the_baked_gyroscope_precesses_without_the_extension(playback):
    assert not playback["has_extension"]
    (x0, y0, z0), (x, y, z) = playback["path"][0], playback["path"][-1]
    rate = (math.atan2(y, x) - math.atan2(y0, x0)) * playback["fps"] / (FRAMES - 1)
    # The light axle adds about one percent to the wheel's m g l / (I w).
    assert rate == pytest.approx(MASS * 9.81 * ARM / (MASS * RADIUS**2 / 2 * SPEED), rel=0.02)
    assert (math.hypot(x, y), z) == pytest.approx((ARM, z0), abs=1e-6)


@pytest.mark.exhaustive
def test_a_box_and_a_concave_plate_are_prepared_by_the_worker_and_land(profile):
    assert profile.ask("contact.py") == pytest.approx([0.25, 0.15], abs=0.01)


def test_the_stills_and_the_video_hold_every_frame(baked, playback):
    assert len(list((baked / "stills").glob("*.png"))) == playback["video_frames"] == FRAMES
    assert playback["still_size"] == playback["video_size"] == SIZE
    assert playback["red_share"] > 0.005, "the red wheel is not in the picture"


def test_the_csv_has_a_row_for_each_frame(baked, playback):
    with (baked / "run.csv").open(encoding="utf-8-sig", newline="") as file:
        times = [float(row[0]) for row in list(csv.reader(file))[1:]]
    assert times == pytest.approx([frame / playback["fps"] for frame in range(FRAMES)])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--preset", "no_such_preset"], "no_such_preset"),
        (["--preset", "pendulum", "--set", "mass=-1"], "mass"),
    ],
    ids=["bad option", "bad scene"],
)
def test_a_failed_bake_exits_non_zero_and_saves_nothing(profile, tmp_path, arguments, message):
    done = profile.command("rbsim", "bake", *arguments, "--save", tmp_path / "scene.blend")
    assert done.returncode in (1, 2)
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.fixture(scope="session")
def changed_extension(scratch, blender):
    source = scratch("source")
    copy_files(ROOT, (*ADDON, *ENGINE, MANIFEST), source)
    with (source / "engine/rbsim/__init__.py").open("a", encoding="utf-8") as file:
        file.write('__doc__ = "changed"\n')
    [path] = build([this_platform()], scratch("dist"), source, [blender.python])
    return path


def test_installing_another_build_replaces_the_engine(new_profile, extension, changed_extension):
    profile = new_profile()
    profile.install(extension)
    # There and back, since the two versions have no order that means anything.
    for path, is_changed in ((changed_extension, True), (extension, False)):
        profile.install(path)
        found = profile.ask("installed.py")
        assert found["can_bake"]
        assert (found["docstring"] == "changed") == (found["version"] != engine_version()) == is_changed
