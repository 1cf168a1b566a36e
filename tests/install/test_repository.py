"""The zips and their index as a repository, from which each Blender must take its own zip."""

import json
import shutil
import zipfile

import pytest

from rbsim_dev.blenders import any_blender
from rbsim_dev.build import ADDON, ENGINE, MANIFEST, VERSION_FILE, build, copy_files, engine_version
from rbsim_dev.commands import ROOT
from rbsim_dev.platforms import PLATFORMS, this_platform
from rbsim_dev.repository import write_index

pytestmark = pytest.mark.exhaustive

RELEASE, NEXT_RELEASE = engine_version().partition("+")[0], "99.0.0"
# Another platform's zips are there too, and come first in the index.
FOREIGN = "linux-arm64" if this_platform() != "linux-arm64" else "linux-x64"


def publish(folder, source):
    build([FOREIGN, this_platform()], folder, source)
    write_index(folder, any_blender())
    return folder


@pytest.fixture(scope="session")
def release(scratch):
    return publish(scratch("release"), ROOT)


@pytest.fixture(scope="session")
def next_release(release, scratch):
    """It is built where the last one lies, as a maintainer would."""
    source = scratch("source")
    copy_files(ROOT, (*ADDON, *ENGINE, MANIFEST), source)
    for path in (source / MANIFEST, source / VERSION_FILE):
        path.write_text(path.read_text().replace(f'"{RELEASE}"', f'"{NEXT_RELEASE}"'))
    return publish(shutil.copytree(release, scratch("next"), dirs_exist_ok=True), source)


def test_the_index_lists_one_zip_of_one_release_for_each_platform_and_python(next_release):
    entries = json.loads((next_release / "index.json").read_text())["data"]
    assert sorted(
        (each["version"], *each["platforms"], *each["python_versions"]) for each in entries
    ) == sorted(
        (NEXT_RELEASE, name, python)
        for name in (FOREIGN, this_platform())
        for python in PLATFORMS[name].pythons
    )
    assert all(zipfile.is_zipfile(next_release / each["archive_url"]) for each in entries)


def test_blender_installs_its_own_zip_and_is_offered_the_next(new_profile, release, next_release, tmp_path):
    profile, served = new_profile(), tmp_path / "served"
    url = (served / "index.json").as_uri()

    def release_after_restart():
        found = profile.ask("installed.py")
        manifest = (profile.folder / "extensions/user_default/rbsim" / MANIFEST).read_text()
        [numba] = profile.folder.glob("extensions/.local/**/numba-*.dist-info/WHEEL")
        assert found["can_bake"] and f'platforms = ["{this_platform()}"]' in manifest
        assert f"Tag: cp{profile.blender.python.replace('.', '')}-" in numba.read_text()
        return found["version"].partition("+")[0]

    shutil.copytree(release, served)
    found = profile.ask("repository.py", url, "install")
    assert "installed" not in found["before"] and "installed" in found["after"]
    assert release_after_restart() == RELEASE

    shutil.rmtree(served)
    shutil.copytree(next_release, served)
    found = profile.ask("repository.py", url, "update")
    assert f"outdated: {RELEASE} -> {NEXT_RELEASE}" in found["before"] and "installed" in found["after"]
    assert release_after_restart() == NEXT_RELEASE
    shutil.rmtree(served)
