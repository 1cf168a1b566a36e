"""Where things are, and how other programs are run."""

from __future__ import annotations

import os
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
STATE = ROOT / ".dev"


class DevError(Exception):
    """A failure to show as one message, without a traceback."""


class UnavailableError(DevError):
    """Something that cannot be had on this machine."""


def say(message: str) -> None:
    print(f"==> {message}", flush=True)


def variables(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """This process's variables, less those that would leak one Python's packages into another."""
    kept = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PYTHONHOME")}
    return {**kept, **(extra or {})}


def status(command: Sequence[str | Path], extra: Mapping[str, str] | None = None, folder: Path = ROOT) -> int:
    """Run with the output on the terminal, and return the exit status."""
    return subprocess.run(command, cwd=folder, env=variables(extra), check=False).returncode


def output(command: Sequence[str | Path], extra: Mapping[str, str] | None = None, folder: Path = ROOT) -> str:
    """Run quietly and return what was printed. A failure raises, and shows it."""
    line = shlex.join(map(str, command))
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=variables(extra),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
    except OSError as error:
        raise DevError(f"Could not run {line}: {error}") from error
    if done.returncode:
        raise DevError(f"This failed with status {done.returncode}: {line}\n{done.stdout.rstrip()}")
    return done.stdout
