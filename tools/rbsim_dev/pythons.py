"""Find a given version of Python on this machine, or get one."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from .commands import STATE, DevError, UnavailableError, output, say

FETCHED = STATE / "pythons"

# Debian's Python makes no environments without python3-venv, and free-threaded builds have no wheels.
PROBE = """
import ensurepip, sys, sysconfig
assert sys.implementation.name == "cpython" and not sysconfig.get_config_var("Py_GIL_DISABLED")
assert "%d.%d" % sys.version_info[:2] == sys.argv[1]
"""


def _candidates(version: str) -> Iterator[list[str]]:
    yield [sys.executable]
    for folder in os.get_exec_path():
        if found := shutil.which(f"python{version}", path=folder):
            yield [found]
    if launcher := shutil.which("py"):
        yield [launcher, f"-{version}"]
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv")) / "versions"
    for home in (pyenv, Path.home() / ".local/share/uv/python", FETCHED):
        if not os.access(home, os.R_OK):
            continue
        for program in ("bin/python3", "python.exe"):
            for path in sorted(home.glob(f"*{version}*/{program}")):
                yield [str(path)]


def find_python(version: str) -> list[str] | None:
    """The command that starts this version, if the machine has it."""
    for command in _candidates(version):
        try:
            output([*command, "-c", PROBE, version])
        except DevError:
            continue
        return command
    return None


def _conda() -> str | None:
    return shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")


def conda_create(folder: Path, arguments: Sequence[str]) -> None:
    if (conda := _conda()) is None:
        raise UnavailableError(f"Getting {arguments[-1]} needs micromamba, mamba or conda on the path.")
    channel = ["--override-channels", "--channel", "conda-forge"]
    output([conda, "create", "--yes", "--prefix", folder, *channel, *arguments])


def get_python(version: str, uv: Callable[[], Path]) -> list[str]:
    """Find this version, or put one under .dev with conda or uv. `uv` gives a Python that has uv."""
    if found := find_python(version):
        return found
    say(f"Getting Python {version}, which this machine lacks")
    advice = f"Install Python {version}, with its venv module, and run this again."
    try:
        if _conda():
            conda_create(FETCHED / version, [f"python={version}"])
        else:
            output([uv(), "-m", "uv", "python", "install", "--no-bin", "--install-dir", FETCHED, version])
    except DevError as error:
        raise UnavailableError(f"Could not get Python {version}. {advice}\n{error}") from error
    if found := find_python(version):
        return found
    raise UnavailableError(f"The Python {version} in {FETCHED} does not start. {advice}")
