"""ruff on all code, and mypy on the source."""

from __future__ import annotations

import shutil

from .build import ADDON, copy_files
from .commands import ROOT, STATE, DevError, say, status
from .environments import LINT


def lint(fix: bool = False) -> None:
    python = LINT.python()
    # The add-on is a package whose folder is the checkout, and mypy needs it under a valid name.
    packages = STATE / "typed"
    shutil.rmtree(packages, ignore_errors=True)
    copy_files(ROOT, ADDON, packages / "rbsim_extension")
    mypy = ["mypy", "--config-file", str(ROOT / "pyproject.toml")]
    checks = {
        "ruff check": (["ruff", "check", *(["--fix"] if fix else [])], ROOT),
        "ruff format": (["ruff", "format", *([] if fix else ["--check"])], ROOT),
        "mypy on the engine and tools": ([*mypy, "engine/rbsim", "tools"], ROOT),
        "mypy on the add-on": ([*mypy, "--cache-dir", str(STATE / "mypy"), "rbsim_extension"], packages),
    }
    failed = []
    for name, (command, folder) in checks.items():
        say(name)
        if status([python, "-m", *command], {"MYPYPATH": str(ROOT / "engine")}, folder):
            failed.append(name)
    if failed:
        raise DevError(f"Failed: {', '.join(failed)}.")
