"""A Blender to run: an executable or the bpy module, always in a profile that is not the user's."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .commands import ROOT, DevError, UnavailableError, output, say
from .environments import BPY, BPY_WITH_NUMBA, default_bpy
from .platforms import PLATFORMS, this_platform
from .system_libraries import require_system_libraries

OLDEST_BLENDER = (4, 2)
MODULE_COMMANDS = ROOT / "tools" / "bpy_command.py"


@dataclass(frozen=True)
class Blender:
    program: Path
    is_module: bool
    # Its version of Python, which decides the zip that it needs.
    python: str

    @classmethod
    def module(cls, version: str) -> Blender:
        """The bpy module with nothing added, as a user's Blender has no Numba."""
        require_system_libraries()
        program = BPY[version].python()
        return cls(program, is_module=True, python=_python_version([program, "-c"]))

    @classmethod
    def executable(cls, name: str) -> Blender:
        program = shutil.which(name)
        if program is None:
            raise DevError(f"There is no program '{name}'. Set BLENDER to the path of Blender's executable.")
        path = Path(os.path.abspath(program))
        found = re.search(r"Blender (\d+)\.(\d+)", output([path, "--version"]))
        if found is None or (int(found[1]), int(found[2])) < OLDEST_BLENDER:
            raise DevError(f"'{program}' is not Blender 4.2 or later. Set BLENDER to one that is.")
        python, wanted = (
            _python_version([path, "--background", "--python-expr"]),
            PLATFORMS[this_platform()].pythons,
        )
        if python not in wanted:
            raise DevError(f"'{program}' has Python {python}, and the zips are for {' and '.join(wanted)}.")
        return cls(path, is_module=False, python=python)

    def script(self, path: Path, *arguments: str | Path) -> list[str | Path]:
        """The command line that runs a script, which finds its arguments after `--`."""
        before: list[str | Path] = (
            [MODULE_COMMANDS] if self.is_module else ["--background", "--python-exit-code", "1"]
        )
        return [self.program, *before, "--python", path, "--", *arguments]

    def command(self, *arguments: str | Path) -> list[str | Path]:
        """The command line of `blender -b -c ...`."""
        before: list[str | Path] = [MODULE_COMMANDS] if self.is_module else ["--background", "--command"]
        return [self.program, *before, *arguments]

    def install(self, extension: Path, profile: Path) -> None:
        profile.mkdir(parents=True, exist_ok=True)
        options = ["--repo", "user_default", "--enable"]
        output(self.command("extension", "install-file", *options, extension), in_profile(profile))


def in_profile(profile: Path) -> dict[str, str]:
    """The variables that keep Blender in this folder, which must exist, or Blender uses the user's own."""
    return {"BLENDER_USER_RESOURCES": str(profile)}


def _python_version(command: Sequence[str | Path]) -> str:
    with tempfile.TemporaryDirectory() as profile:
        ask = "import sys; print('Its Python is %d.%d' % sys.version_info[:2])"
        return output([*command, ask], in_profile(Path(profile))).partition("Its Python is ")[2].split()[0]


def any_blender() -> Blender:
    """Find a Blender to run.

    It is the one named by BLENDER; else bpy, if its Python is here; else an installed one; else bpy anyway.
    """
    if name := os.environ.get("BLENDER"):
        return Blender.executable(name)
    version = default_bpy()
    if version is None or not BPY[version].is_at_hand():
        for name in _installed():
            try:
                return Blender.executable(name)
            except DevError as error:
                say(f"Passing over an installed Blender: {error}")
    if version is None:
        raise UnavailableError("bpy has no wheels for this platform. Set BLENDER to Blender's executable.")
    return Blender.module(version)


def _installed() -> list[str]:
    windows = Path(os.environ.get("PROGRAMFILES", "C:/Program Files")) / "Blender Foundation"
    newest_first = sorted(map(str, windows.glob("*/blender.exe")), reverse=True)
    places = ["blender", "/Applications/Blender.app/Contents/MacOS/Blender", *newest_first]
    return [place for place in places if shutil.which(place)]


def run_with_bpy(version: str, arguments: Sequence[str]) -> int:
    """Run a Python that has bpy and Numba, and takes the engine from the checkout."""
    require_system_libraries()
    with tempfile.TemporaryDirectory() as profile:
        return BPY_WITH_NUMBA[version].run_on_checkout(arguments, in_profile(Path(profile)))
