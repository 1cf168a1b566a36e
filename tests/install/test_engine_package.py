"""The engine as pip installs it, in a new environment away from the checkout."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from rbsim_dev.commands import ROOT, output
from rbsim_dev.environments import NUMPY, python_in
from rbsim_dev.platforms import OLDEST_NUMBA, PLATFORMS, this_platform

FALL = """
import json, rbsim
spec = rbsim.Spec(gravity=(0, 0, -10))
spec.add_body("ball", shapes=[rbsim.Sphere(0.1)], mass=1)
run = rbsim.simulate(spec.compile(), duration=2)
print(json.dumps([rbsim.__file__, run.position("ball")[-1].tolist()]))
"""


def git_url(folder):
    """A repository of the files as they are now, committed or not, less what .gitignore leaves out."""
    output(["git", "init", folder])
    git = ["git", f"--git-dir={folder / '.git'}", f"--work-tree={ROOT}"]
    output([*git, "add", "--all"])
    settings = ("user.name=rbsim", "user.email=", "commit.gpgsign=false")
    output(
        [*git, *(part for each in settings for part in ("-c", each)), "commit", "--no-verify", "-m", "Test"]
    )
    return f"git+{folder.as_uri()}"


@pytest.fixture(scope="module")
def kernels(scratch):
    return {"RBSIM_CACHE_DIR": str(scratch("kernels"))}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_engine_simulates_from_a_script_and_from_its_command(source, wheel, scratch, kernels):
    home = scratch("home")
    python = python_in(home / "venv")
    output([sys.executable, "-m", "venv", home / "venv"])
    # Constraints only choose versions: the engine must ask for its dependencies itself.
    numba = PLATFORMS[this_platform()].packages
    (home / "pins.txt").write_text("\n".join([*numba, *([] if OLDEST_NUMBA[0] in numba else [NUMPY])]))
    package = git_url(scratch("repository")) if source == "git" else wheel
    output([python, "-m", "pip", "install", "--no-compile", "--constraint", "pins.txt", package], folder=home)

    origin, position = json.loads(output([python, "-c", FALL], kernels, home).splitlines()[-1])
    assert Path(origin).is_relative_to(home)
    assert position == pytest.approx([0, 0, -20], abs=1e-10)

    command = shutil.which("rbsim", path=python.parent)
    output(
        [command, "simulate", "gyroscope", "--duration", "1", "--fps", "10", "--csv", "out.csv"],
        kernels,
        home,
    )
    rows = (home / "out.csv").read_text(encoding="utf-8").splitlines()[1:]
    assert [float(row.split(",")[0]) for row in rows] == pytest.approx([tenth / 10 for tenth in range(11)])
