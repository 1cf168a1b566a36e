"""The wrong zip, and another extension's Numba: the user is told what to do, and loses no settings."""

import zipfile

import pytest

from rbsim_dev.build import MANIFEST
from rbsim_dev.commands import ROOT


def other_extension(folder, package, version):
    """An extension that brings a newer wheel than ours. Importing that would end in a traceback."""
    wheel, info = f"{package}-{version}-py3-none-any.whl", f"{package}-{version}.dist-info"
    files = {
        f"{package}/__init__.py": "raise SystemError",
        f"{info}/METADATA": f"Name: {package}\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nTag: py3-none-any\n",
    }
    with zipfile.ZipFile(folder / wheel, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
        archive.writestr(f"{info}/RECORD", "".join(f"{name},,\n" for name in (*files, f"{info}/RECORD")))
    manifest = (ROOT / MANIFEST).read_text().replace('id = "rbsim"', 'id = "other"')
    manifest = manifest.replace('name = "rbsim"', 'name = "Fast Fluids"')
    with zipfile.ZipFile(folder / "other.zip", "w") as archive:
        archive.writestr(MANIFEST, f'wheels = ["./wheels/{wheel}"]\n{manifest}')
        archive.writestr("__init__.py", "def register(): pass\ndef unregister(): pass\n")
        archive.write(folder / wheel, f"wheels/{wheel}")
    return folder / "other.zip"


@pytest.fixture
def profile(new_profile, extension, tmp_path):
    """rbsim works in it, and has saved a scene."""
    profile = new_profile()
    profile.install(extension)
    assert profile.ask("settings.py", tmp_path / "scene.blend")["panel"] == ""
    return profile


def assert_works_with_its_settings(profile, blend):
    found = profile.ask("settings.py", blend)
    assert (found["panel"], found["velocity"]) == ("", [1, 2, 3])


@pytest.mark.parametrize(
    ("package", "name"),
    [("numba", "Numba"), pytest.param("llvmlite", "llvmlite", marks=pytest.mark.exhaustive)],
)
def test_another_extensions_numba_is_named_and_disabling_that_mends_it(profile, tmp_path, package, name):
    blend = tmp_path / "scene.blend"
    profile.install(other_extension(tmp_path, package, "0.99.0"))
    found = profile.ask("settings.py", blend)
    assert found["velocity"] == [1, 2, 3] and not found["numba_is_loaded"]
    command = profile.command("rbsim", "bake", "--preset", "pendulum")
    assert command.returncode == 1
    for said in (found["panel"], found["bake"], command.stdout + command.stderr):
        for words in (f"needs {name} 0.", f"found {name} 0.99.0", '"Fast Fluids". Disable that'):
            assert words in said
        assert "Traceback" not in said

    profile.ask("disable.py", "other")
    assert_works_with_its_settings(profile, blend)


def test_the_zip_for_another_python_is_refused_in_words_that_lead_to_the_right_one(profile, zips, tmp_path):
    blend, python = tmp_path / "scene.blend", profile.blender.python
    [wrong] = [path for version, path in zips.items() if version != python]
    profile.command("extension", "remove", "rbsim")
    done = profile.command("extension", "install-file", "--repo", "user_default", "--enable", wrong)
    found = profile.ask("settings.py", blend)
    assert "velocity" not in found
    if found["blender"] == [4, 2, 0]:
        assert f"install {zips[python].name}" in found["panel"] and found["panel"] in done.stderr
    else:
        # These check for themselves, before any of our code runs.
        assert f"This Python version ({python}) isn't compatible" in done.stdout + done.stderr
        assert f"python{python}" in zips[python].name

    profile.command("extension", "remove", "rbsim")
    profile.install(zips[python])
    assert_works_with_its_settings(profile, blend)
