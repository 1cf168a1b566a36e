"""Run each suite of tests in the environment that it needs."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from .blenders import run_with_bpy
from .commands import DevError, say, status
from .environments import BPY, INSTALL, OLDEST, PEERS, default_bpy
from .platforms import this_platform

SUITES = ("engine", "oldest", "blender", "install")


class Run(NamedTuple):
    name: str
    start_python: Callable[[Sequence[str]], int]
    selection: list[str]


def _runs(suites: Sequence[str], bpy_versions: Sequence[str], everything: bool) -> Iterator[Run]:
    if "engine" in suites:
        yield Run("engine", PEERS.run_on_checkout, ["tests/engine"])
    if "oldest" in suites:
        yield Run("oldest", OLDEST.run_on_checkout, ["tests/engine", "--ignore=tests/engine/peers"])
    if "blender" in suites:
        for version in bpy_versions:
            yield Run(f"blender, bpy {version}", partial(run_with_bpy, version), ["tests/blender"])
    if "install" in suites:
        selection = ["tests/install", *(f"--bpy={version}" for version in bpy_versions)]
        selection += ["--every-platform"] if everything else []
        yield Run("install", lambda arguments: status([INSTALL.python(), *arguments]), selection)


def _default_suites() -> list[str]:
    """The engine, the add-on and the zip, as far as this platform has wheels for them."""
    suites = ["engine", "blender", "install"]
    if not PEERS.has_wheels():
        say(f"NOT RUN: tests/engine/peers, as the peers have no wheels for {this_platform()}")
        suites = [*(["oldest"] if OLDEST.has_wheels() else []), *suites[1:]]
    if default_bpy() is None:
        say(f"NOT RUN: tests/blender, as bpy has no wheels for {this_platform()}")
        suites.remove("blender")
    return suites


def _failure(run: Run, pytest_arguments: Sequence[str], allow_skips: bool) -> str | None:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.xml"
        try:
            code = run.start_python(
                ["-m", "pytest", *run.selection, f"--junitxml={report}", *pytest_arguments]
            )
        except DevError as error:
            return str(error)
        if code:
            return f"pytest exited with status {code}"
        skipped = 0 if allow_skips else len(ElementTree.parse(report).findall(".//skipped"))
    return f"{skipped} skipped" if skipped else None


def run_suites(
    suites: Sequence[str],
    bpy_versions: Sequence[str],
    pytest_arguments: Sequence[str],
    everything: bool,
    allow_skips: bool,
) -> None:
    """Run the suites, even after a failure, and end with a line for each. Empty lists choose the defaults."""
    suites = suites or (SUITES if everything else _default_suites())
    bpy_versions = bpy_versions or list(BPY if everything else filter(None, [default_bpy()]))
    if "blender" in suites and not bpy_versions:
        raise DevError(f"tests/blender needs bpy, which has no wheels for {this_platform()}.")
    lines, failed = [], []
    for run in _runs(suites, bpy_versions, everything):
        say(f"Testing: {run.name}")
        start = time.monotonic()
        failure = _failure(run, pytest_arguments, allow_skips)
        outcome = f"FAILED: {failure}" if failure else "passed"
        lines.append(f"{run.name} ({time.monotonic() - start:.0f} s): {outcome}")
        if failure:
            failed.append(run.name)
    for line in lines:
        say(line)
    if failed:
        raise DevError(f"Failed: {'; '.join(failed)}.")
