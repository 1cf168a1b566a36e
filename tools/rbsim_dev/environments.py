"""The pinned virtual environments under .dev, each made on first use and again when its pins change."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .commands import ROOT, STATE, DevError, UnavailableError, output, say, status
from .platforms import EVERYWHERE, NUMBA, OLDEST_NUMBA, PLATFORMS, PLUMBING, PYTHONS, this_platform
from .pythons import find_python, get_python

CONSTRAINTS = ROOT / "tools" / "constraints.txt"


def python_in(folder: Path) -> Path:
    return folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def kernel_cache() -> Path:
    return Path(os.environ.get("RBSIM_CACHE_DIR", STATE / "kernels"))


@dataclass(frozen=True)
class Environment:
    name: str
    packages: tuple[str, ...]
    # The versions of Python that will do, best first. None is the one that runs this script.
    pythons: tuple[str, ...] | None = PYTHONS
    platforms: tuple[str, ...] = tuple(PLATFORMS)
    # Also sees this one's packages, so that a gigabyte of bpy is installed once.
    base: Environment | None = None
    # Also gets the Numba and the other packages that this platform's zip carries.
    numba: bool = False
    # Wanted only for their files, so installed without what they need to run.
    data: tuple[str, ...] = ()

    @property
    def folder(self) -> Path:
        return STATE / "envs" / self.name

    def run_on_checkout(self, arguments: Sequence[str], extra: Mapping[str, str] | None = None) -> int:
        """Run Python so that it, and any process that it starts, takes the engine from the checkout."""
        engine = {"PYTHONPATH": str(ROOT / "engine"), "RBSIM_CACHE_DIR": str(kernel_cache())}
        return status([self.python(), *arguments], {**engine, **(extra or {})})

    def has_wheels(self) -> bool:
        return this_platform() in self.platforms

    def is_at_hand(self) -> bool:
        """Whether it can be made without getting another Python."""
        return self.has_wheels() and self._found_python() is not None

    def python(self) -> Path:
        """The environment's interpreter, set up if need be."""
        if not self.has_wheels():
            raise UnavailableError(f"The packages of '{self.name}' have no wheels for {this_platform()}.")
        base = self.base.python() if self.base else None
        packages = [*self.packages, *(PLATFORMS[this_platform()].packages if self.numba else ())]
        # An environment holds absolute paths, so it does not survive a move of the checkout.
        recipe = "\n".join(
            [str(self.folder.resolve()), *packages, *self.data, CONSTRAINTS.read_text(encoding="utf-8")]
        )
        python, stamp = python_in(self.folder), self.folder / "recipe.txt"
        if not (python.exists() and stamp.exists() and stamp.read_text(encoding="utf-8") == recipe):
            say(f"Setting up {self.folder.relative_to(ROOT)}: {' '.join(packages)}")
            self._create(base)
            install = ["install", "--no-compile", "--constraint", str(CONSTRAINTS)]
            output([python, "-m", "pip", *install, *packages])
            if self.data:
                output([python, "-m", "pip", *install, "--no-deps", *self.data])
            stamp.write_text(recipe, encoding="utf-8")
        return python

    def _found_python(self) -> list[str] | None:
        if self.pythons is None:
            return [sys.executable]
        return next(filter(None, map(find_python, self.pythons)), None)

    def _create(self, base: Path | None) -> None:
        maker = [str(base)] if base else self._found_python()
        if maker is None:
            maker = get_python((self.pythons or PYTHONS)[0], UV.python)
        shutil.rmtree(self.folder, ignore_errors=True)
        try:
            output([*maker, "-m", "venv", self.folder])
        except DevError as error:
            raise DevError(f"{error}\nOn Debian and Ubuntu: sudo apt-get install python3-venv") from error
        if base:
            link = site_packages(python_in(self.folder)) / "base.pth"
            link.write_text(f"import site; site.addsitedir({str(site_packages(base))!a})\n", encoding="ascii")


def site_packages(python: Path) -> Path:
    ask = "import sysconfig; print(sysconfig.get_path('purelib'))"
    return Path(output([python, "-X", "utf8", "-c", ask]).strip()).resolve()


PYTEST = "pytest==9.2.0"
# Only the command uses it, so the zips leave it out.
TQDM = "tqdm==4.70.2"
NUMPY = "numpy==2.4.6"
OLDEST_NUMPY = "numpy==1.24.4"
MATPLOTLIB = "matplotlib==3.11.2"
ROBOTS = "example-robot-data==6.0.0"

EXTRAS = (
    "pygmo==2.20.0; sys_platform == 'linux'",
    "dask==2026.11.0",
    "distributed==2026.11.0",
    "gymnasium==1.4.0",
    "viser==1.1.1",
    "xacro==2.2.0",
)

UV = Environment("uv", ("uv==0.13.15",), pythons=None)
BUILD = Environment("build", ("hatchling==1.27.0",), pythons=None)
LINT = Environment(
    "lint",
    ("ruff==0.17.8", "mypy==2.5.0", "fake-bpy-module-4.5==20260730", NUMPY, MATPLOTLIB, *NUMBA, *PLUMBING),
)
# Apart from bpy, which holds numpy below 2 and would get an old Pinocchio.
PEERS = Environment(
    "peers",
    (
        PYTEST,
        NUMPY,
        MATPLOTLIB,
        TQDM,
        "scipy==1.17.1",
        "pin==4.1.0",
        "mujoco==4.2.0",
        "rotorpy==3.0.0",
        "rapier3d==0.36.1",
        ROBOTS,
        *EXTRAS,
    ),
    platforms=("linux-x64", "linux-arm64", "macos-arm64"),
    numba=True,
    data=("dm_control==1.0.54",),
)
# Blender 4.2's numpy, the Intel Macs' Numba, and no SciPy.
OLDEST = Environment(
    "oldest",
    (PYTEST, OLDEST_NUMPY, TQDM, *OLDEST_NUMBA, *EVERYWHERE),
    pythons=("3.11",),
    platforms=tuple(name for name in PLATFORMS if name != "windows-arm64"),
)
# pytest imports the engine, and so numpy, to read its warning filters.
INSTALL = Environment("install", (PYTEST, NUMPY))

# Blender as it is shipped, with no Numba.
BPY = {
    "4.5": Environment(
        "bpy-4.5",
        ("bpy==4.5.18", "numpy==1.26.4"),
        pythons=("3.11",),
        platforms=("linux-x64", "windows-x64", "macos-arm64", "macos-x64"),
    ),
    "5.2": Environment(
        "bpy-5.2",
        ("bpy==5.2.6", NUMPY),
        pythons=("3.13",),
        platforms=("linux-x64", "windows-x64", "windows-arm64", "macos-arm64"),
    ),
    # The oldest that the manifest admits, which knows nothing of the Python that a wheel is for.
    "4.2": Environment(
        "bpy-4.2",
        ("bpy==4.2.0", OLDEST_NUMPY),
        pythons=("3.11",),
        platforms=("linux-x64", "windows-x64", "macos-arm64", "macos-x64"),
    ),
}
# The same with what the checkout needs.
BPY_WITH_NUMBA = {
    version: Environment(f"blender-{version}", (PYTEST,), bare.pythons, bare.platforms, base=bare, numba=True)
    for version, bare in BPY.items()
}


def default_bpy() -> str | None:
    """The version of bpy that needs no other Python, else one with wheels for this platform, else None."""
    possible = [version for version, environment in BPY.items() if environment.has_wheels()]
    return min(possible, key=lambda version: not BPY[version].is_at_hand(), default=None)
