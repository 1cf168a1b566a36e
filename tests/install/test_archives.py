"""What the zips and the wheel hold. For most platforms this is all that is checked."""

import csv
import io
import tomllib
import zipfile
from email import message_from_bytes

import pytest
from packaging.utils import parse_wheel_filename

from rbsim_dev.build import ENGINE, MANIFEST, build_zip, copy_files, engine_version
from rbsim_dev.commands import ROOT, DevError

# What a wheel's platform tag starts and ends with.
SYSTEMS = {"linux": "manylinux", "windows": "win", "macos": "macosx"}
PROCESSORS = {"x64": ("x86_64", "amd64"), "arm64": ("aarch64", "arm64")}


def test_each_zip_holds_the_wheels_of_its_platform_and_python(platform, python, wheel, scratch):
    path = build_zip(platform, python, wheel, scratch(platform))
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        manifest = tomllib.loads(archive.read(MANIFEST).decode())
        stamp = archive.read("rbsim_addon/engine_version.txt").decode()
        assert b"GNU GENERAL PUBLIC LICENSE" in archive.read("LICENSE")
        for name in manifest["wheels"]:
            with zipfile.ZipFile(io.BytesIO(archive.read(name.removeprefix("./")))) as inner:
                [record] = [each for each in inner.namelist() if each.endswith(".dist-info/RECORD")]
                listed = {row[0] for row in csv.reader(inner.read(record).decode().splitlines()) if row}
                assert listed >= {each.filename for each in inner.infolist() if not each.is_dir()}
                assert not [each for each in listed if ".data/platlib/" in each], (
                    "Blender 4.2 would lose these"
                )
    path.unlink()
    assert manifest["platforms"] == [platform]
    assert sorted(manifest["wheels"]) == sorted(f"./{name}" for name in names if name.endswith(".whl"))
    assert not [
        name for name in names if name.startswith(("tests", "tools", "engine")) or "__pycache__" in name
    ]

    system, processor = platform.split("-")
    found = set()
    for name in manifest["wheels"]:
        package, version, _, tags = parse_wheel_filename(name.removeprefix("./wheels/"))
        found |= {(package, tag.interpreter) for tag in tags if tag.interpreter != "py2"}
        if package == "rbsim":
            assert str(version) == stamp
        elif package in ("numba", "llvmlite", "manifold3d"):
            assert all(tag.platform.startswith(SYSTEMS[system]) for tag in tags)
            assert all(tag.platform.endswith(PROCESSORS[processor]) for tag in tags)
    own = f"cp{python.replace('.', '')}"
    assert found == {
        *((name, "py3") for name in ("rbsim", "trimesh", "pycollada", "python-dateutil", "tzdata")),
        *((name, "py3") for name in ("beautifulsoup4", "soupsieve", "typing-extensions", "platformdirs")),
        *((name, own) for name in ("numba", "llvmlite", "manifold3d")),
    }


def test_the_wheel_is_the_engine_alone_under_the_mit_licence(wheel):
    info = f"rbsim-{engine_version()}.dist-info"
    with zipfile.ZipFile(wheel) as archive:
        assert {name.split("/")[0] for name in archive.namelist()} == {"rbsim", info}
        assert "rbsim/py.typed" in archive.namelist()
        assert message_from_bytes(archive.read(f"{info}/METADATA"))["License-Expression"] == "MIT"
        [licence] = [name for name in archive.namelist() if "/licenses/" in name]
        assert archive.read(licence).startswith(b"MIT License")


def test_the_version_follows_the_engines_content_alone(tmp_path):
    copy_files(ROOT, (*ENGINE, MANIFEST), tmp_path)
    (tmp_path / "engine/rbsim/__pycache__").mkdir()
    (tmp_path / "engine/rbsim/__pycache__/errors.pyc").write_bytes(b"left by a run")
    assert engine_version(tmp_path) == engine_version()
    (tmp_path / "engine/rbsim/errors.py").write_text("")
    assert engine_version(tmp_path) != engine_version()


def test_a_release_number_changed_in_one_place_is_refused(tmp_path):
    copy_files(ROOT, ENGINE, tmp_path)
    (tmp_path / MANIFEST).write_text('version = "99.0.0"\n')
    with pytest.raises(DevError, match="Make them agree"):
        engine_version(tmp_path)
