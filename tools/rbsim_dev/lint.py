"""ruff on all code, and mypy on the source."""

from __future__ import annotations

import os
import re
import shutil
from pathlib import Path

from .build import ADDON, copy_files
from .commands import ROOT, STATE, DevError, say, status
from .environments import LINT, site_packages


def _stubs_with_our_properties(python: Path, folder: Path) -> list[str]:
    """Options that show mypy the `rbsim` property, which the add-on gives Blender's types at run time."""
    stubs, amended = site_packages(python) / "bpy-stubs/types/__init__.pyi", folder / "bpy_types.pyi"
    owners = re.compile(r"^class (?:Object|PoseBone|Scene|WindowManager)\(.*\):$", re.MULTILINE)
    text = owners.sub(r"\g<0>\n    rbsim: typing.Any", stubs.read_text(encoding="utf-8"))
    amended.write_text(text, encoding="utf-8")
    return ["--shadow-file", str(stubs), str(amended)]


def lint(fix: bool = False) -> None:
    python = LINT.python()
    # The add-on is a package whose folder is the checkout, and mypy needs it under a valid name.
    packages = STATE / "typed"
    shutil.rmtree(packages, ignore_errors=True)
    copy_files(ROOT, ADDON, packages / "rbsim_extension")
    mypy = ["mypy", "--config-file", str(ROOT / "pyproject.toml")]
    addon = ["--cache-dir", str(STATE / "mypy"), *_stubs_with_our_properties(python, packages)]
    checks = {
        "ruff check": (["ruff", "check", *(["--fix"] if fix else [])], ROOT),
        "ruff format": (["ruff", "format", *([] if fix else ["--check"])], ROOT),
        "mypy on the engine and tools": ([*mypy, "--explicit-package-bases", "engine/rbsim", "tools"], ROOT),
        "mypy on the add-on": ([*mypy, *addon, "rbsim_extension"], packages),
    }
    sources = os.pathsep.join([str(ROOT / "engine"), str(ROOT / "tools")])
    failed = []
    for name, (command, folder) in checks.items():
        say(name)
        if status([python, "-m", *command], {"MYPYPATH": sources}, folder):
            failed.append(name)
    if failed:
        raise DevError(f"Failed: {', '.join(failed)}.")
