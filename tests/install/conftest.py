"""These tests use only what a user gets, the zips and the wheel, and only from other processes."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from rbsim_dev.blenders import Blender, in_profile
from rbsim_dev.build import build
from rbsim_dev.commands import ROOT, variables
from rbsim_dev.platforms import PLATFORMS, this_platform

SCRIPTS = Path(__file__).with_name("scripts")


def pytest_addoption(parser):
    parser.addoption("--bpy", action="append", default=[], help="a version of the bpy module to install into")
    parser.addoption("--every-platform", action="store_true", help="download and check all the zips' wheels")


def pytest_generate_tests(metafunc):
    if "platform" in metafunc.fixturenames:
        every = metafunc.config.getoption("every_platform")
        names = PLATFORMS if every else [this_platform()]
        pairs = [(name, python) for name in names for python in PLATFORMS[name].pythons]
        metafunc.parametrize(("platform", "python"), pairs)
    if "blender" in metafunc.fixturenames:
        modules = [pytest.param(version, id=f"bpy-{version}") for version in metafunc.config.getoption("bpy")]
        executable = pytest.param("executable", marks=pytest.mark.executable)
        metafunc.parametrize("blender", [*modules, executable], indirect=True, scope="session")


@pytest.fixture(scope="session")
def blender(request):
    if request.param != "executable":
        return Blender.module(request.param)
    if not os.environ.get("BLENDER"):
        pytest.skip("set BLENDER to the path of a Blender executable to test it too")
    return Blender.executable(os.environ["BLENDER"])


@pytest.fixture(scope="session")
def scratch(tmp_path_factory):
    """Makes folders. They hold hundreds of megabytes each, so they are not left behind as pytest would."""
    top = tmp_path_factory.mktemp("install")

    def make(name):
        # People's folders have spaces and accents in their names.
        folder = top / f"{name} é {len(list(top.iterdir()))}"
        folder.mkdir()
        return folder

    yield make
    shutil.rmtree(top, ignore_errors=True)


@pytest.fixture(scope="session")
def zips(scratch):
    """This platform's, by their version of Python."""
    return dict(
        zip(PLATFORMS[this_platform()].pythons, build([this_platform()], scratch("dist")), strict=True)
    )


@pytest.fixture(scope="session")
def extension(zips, blender):
    return zips[blender.python]


@pytest.fixture(scope="session")
def wheel(zips):
    [path] = zips["3.13"].parent.glob("*.whl")
    return path


class Profile:
    """A Blender and a folder of user settings, which starts empty."""

    def __init__(self, blender, folder):
        self.blender, self.folder = blender, folder

    def install(self, extension):
        self.blender.install(extension, self.folder)

    def run(self, command):
        environment = variables(in_profile(self.folder))
        environment.pop("RBSIM_CACHE_DIR", None)
        text = {"encoding": "utf-8", "errors": "replace"}
        return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, timeout=900, **text)

    def command(self, *arguments):
        return self.run(self.blender.command(*map(str, arguments)))

    def ask(self, script, *arguments):
        """What a script in scripts/ reports."""
        done = self.run(self.blender.script(SCRIPTS / script, *map(str, arguments)))
        assert done.returncode == 0, done.stdout + done.stderr
        [line] = [line for line in done.stdout.splitlines() if line.startswith("REPORT ")]
        return json.loads(line.removeprefix("REPORT "))


@pytest.fixture(scope="session")
def new_profile(blender, scratch):
    return lambda: Profile(blender, scratch("profile"))
