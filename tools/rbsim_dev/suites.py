"""Run each suite of tests in the environment that it needs."""

from __future__ import annotations

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from .blenders import run_with_bpy
from .commands import ROOT, DevError, say, status
from .environments import BPY, INSTALL, OLDEST, PEERS, default_bpy
from .platforms import this_platform
from .wine import run_on_windows_zip

SUITES = ("engine", "oldest", "blender", "install", "windows")
WITHOUT_PEERS = ("tests/engine", "--ignore=tests/engine/peers")
# Slow ones, which Wine runs with the oldest NumPy too.
LEFT_TO_WINE = tuple(
    f"--ignore=tests/engine/{path}"
    for path in ("inverse", "model/contact", "run", "formats", "test_presets.py")
)
# Arithmetic that is the same on any system, and which `oldest` runs.
LEFT_TO_OLDEST = tuple(
    f"--ignore=tests/engine/{path}" for path in ("model/parts", "model/editing", "spec", "geometry")
)
# It is slow, and one Blender is enough for it.
FRAMING = "tests/blender/authoring/test_presets.py::test_a_preset_is_lit_and_stays_in_the_picture"
# The engine comes from the installed zip, not from the checkout. A test that hangs ends the run, and is named.
UNDER_WINE = (
    *("-o", "pythonpath=tests/engine"),
    *("-o", "faulthandler_timeout=300", "-o", "faulthandler_exit_on_timeout=true"),
    *("-m", "not not_under_wine"),
)


class Run(NamedTuple):
    name: str
    start_python: Callable[[Sequence[str]], int]
    selection: list[str]


def _runs(suites: Sequence[str], bpy_versions: Sequence[str], everything: bool) -> Iterator[Run]:
    if "engine" in suites:
        yield Run("engine", PEERS.run_on_checkout, ["tests/engine"])
    if "oldest" in suites:
        yield Run(
            "oldest", OLDEST.run_on_checkout, [*WITHOUT_PEERS, *(LEFT_TO_WINE if "windows" in suites else ())]
        )
    if "blender" in suites:
        for version in bpy_versions or _default_bpys(everything, without="4.2"):
            once = [f"--deselect={FRAMING}"] if everything and version != default_bpy() else []
            yield Run(f"blender, bpy {version}", partial(run_with_bpy, version), ["tests/blender", *once])
    if "install" in suites:
        selection = [
            "tests/install",
            *(f"--bpy={version}" for version in bpy_versions or _default_bpys(everything)),
        ]
        selection += ["--every-platform"] if everything else ["-m", "not exhaustive"]
        yield Run("install", lambda arguments: status([INSTALL.python(), *arguments]), selection)
    if "windows" in suites:
        of_engine = (*WITHOUT_PEERS, *(LEFT_TO_OLDEST if "oldest" in suites else ()))
        for name, tests in (("add-on", ("tests/windows",)), ("engine", of_engine)):
            start = partial(run_on_windows_zip, shares_kernels=name == "engine")
            yield Run(f"windows, {name}", start, [*tests, *UNDER_WINE])


def _default_bpys(everything: bool, without: str | None = None) -> list[str]:
    versions = BPY if everything else filter(None, [default_bpy()])
    return [version for version in versions if version != without]


def _all_suites() -> list[str]:
    if this_platform() == "linux-x64":
        return list(SUITES)
    say("NOT RUN: the windows suite, which uses Wine on linux-x64")
    return [suite for suite in SUITES if suite != "windows"]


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


@contextmanager
def _on_another_core(suite: str, arguments: Sequence[str], failed: list[str]) -> Iterator[None]:
    """Run one of the engine's suites meanwhile, and show its output afterwards."""
    # Set up first, so that two processes do not fetch one Python.
    (PEERS if suite == "engine" else OLDEST).python()
    say(f"Testing in the background: {suite}")
    command = [sys.executable, str(ROOT / "tools" / "dev.py"), "test", "--suite", suite, *arguments]
    with tempfile.TemporaryFile() as log:
        with subprocess.Popen(command, stdout=log, stderr=subprocess.STDOUT) as process:
            yield
        log.seek(0)
        shutil.copyfileobj(log, sys.stdout.buffer)
        sys.stdout.buffer.flush()
    if process.returncode:
        failed.append(suite)


def run_suites(
    suites: Sequence[str],
    bpy_versions: Sequence[str],
    pytest_arguments: Sequence[str],
    everything: bool,
    allow_skips: bool,
) -> None:
    """Run the suites, even after a failure, and end with a line for each. Empty lists choose the defaults."""
    is_default = not (suites or everything)
    suites = suites or (_all_suites() if everything else _default_suites())
    if "blender" in suites and not (bpy_versions or default_bpy()):
        raise DevError(f"tests/blender needs bpy, which has no wheels for {this_platform()}.")
    lines = []
    failed: list[str] = []
    with ExitStack() as meanwhile:
        if is_default and suites[0] in ("engine", "oldest"):
            options = [*([] if allow_skips else ["--no-skips"]), *pytest_arguments]
            meanwhile.enter_context(_on_another_core(suites[0], options, failed))
            suites = suites[1:]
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
