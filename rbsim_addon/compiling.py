"""Slow work that is done once and cached, in processes of its own so that Blender stays responsive.

One process compiles the whole engine when the extension starts. A bake never waits for that: it has a second one
do only what its own model lacks. Both can write the cache at once.
"""

from __future__ import annotations

import functools
import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import IO

import bpy

import rbsim
import rbsim.compiler

from . import compile_worker
from .blender.redraw import redraw_sidebars
from .blender.shared_wheels import EXTENSION, with_remedy

CACHE_VARIABLE = "RBSIM_CACHE_DIR"
WATCH_SECONDS = 0.25
# Runs the script that its first argument names. The others are folders of DLLs, which Python takes from no variable.
_LAUNCHER = """
import os, runpy, sys
for folder in sys.argv[2:]:
    os.add_dll_directory(folder)
runpy.run_path(sys.argv[1], run_name="__main__")
"""


def _runtime_folders() -> list[str]:
    """Where Blender for Windows keeps the C++ runtime. blender.exe finds it there, but its python.exe does not."""
    # It is beside 4.2/python/bin/python.exe.
    folders = [blender / "blender.crt" for blender in Path(sys.executable).parents[3:4]]
    return [str(folder) for folder in folders if sys.platform == "win32" and folder.is_dir()]


class Worker:
    """Runs a script in the background, with a pickled order as its input. By default it precompiles a model.

    Attributes:
        failure: why the last run failed; empty if it did not.
    """

    def __init__(
        self,
        complaint: str,
        script: str = compile_worker.__file__,
        advice: str = " Press Bake to try again.",
    ) -> None:
        self._script, self._advice = script, advice
        self._complaint, self.failure = complaint, ""
        self._running: tuple[subprocess.Popen[bytes], IO[bytes]] | None = None

    def start(self, wanted: object) -> None:
        self.stop()
        runtime = _runtime_folders()
        environment = {
            **os.environ,
            # python.exe itself needs the runtime, before any script can run.
            "PATH": os.pathsep.join([*runtime, *os.get_exec_path()]),
            "PYTHONIOENCODING": "utf-8",
            # The bundled wheels are on this process's path only.
            "PYTHONPATH": os.pathsep.join(folder for folder in sys.path if folder),
            CACHE_VARIABLE: str(rbsim.compiler.cache_folder()),
        }
        log = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the process
        try:
            # A pipe would block until the process had started and read it.
            with tempfile.TemporaryFile() as order:
                pickle.dump(wanted, order)
                order.seek(0)
                process = subprocess.Popen(
                    # -P keeps Python files in the working folder from being imported.
                    [sys.executable, "-P", "-c", _LAUNCHER, self._script, *runtime],
                    env=environment,
                    stdin=order,
                    stdout=log,
                    stderr=log,
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
        except OSError as error:
            log.close()
            self._fail(str(error))
            return
        self._running = (process, log)
        if not bpy.app.timers.is_registered(_watch):
            bpy.app.timers.register(_watch, first_interval=WATCH_SECONDS, persistent=True)

    def is_running(self) -> bool:
        if self._running is None:
            return False
        process, log = self._running
        if process.poll() is None:
            return True
        self._running = None
        with log:
            if process.returncode:
                log.seek(0)
                output = log.read().decode(errors="replace").strip()
                print(output, file=sys.stderr)
                # Any other code is a crash, which has nothing to do with what was printed last.
                last_line = output.splitlines()[-1] if output and process.returncode == 1 else ""
                self._fail(
                    last_line.split(": ", 1)[-1] or f"its process ended with code {process.returncode}"
                )
        return False

    def stop(self) -> None:
        """End the process, if one is running. What it has finished stays in the cache."""
        if self._running:
            process, log = self._running
            process.terminate()
            process.wait()
            log.close()
        self._running, self.failure = None, ""

    def _fail(self, reason: str) -> None:
        self.failure = f"{self._complaint}: {reason.rstrip('.')}.{self._advice}"


whole_engine = Worker("The engine could not be compiled")
for_bake = Worker("The scene could not be prepared")


class Preparation:
    """Gets one model ready to simulate."""

    def __init__(self, model: rbsim.Model) -> None:
        self._model, whole_engine.failure = model, ""
        for_bake.start(model)

    def is_done(self) -> bool:
        if for_bake.is_running():
            return False
        if for_bake.failure:
            raise rbsim.SimulationError(for_bake.failure)
        if not rbsim.compiler.is_ready(self._model):
            raise rbsim.SimulationError(
                f"What was prepared for this scene could not be kept in {rbsim.compiler.cache_folder()}. "
                f"Make room there, or set {CACHE_VARIABLE} to a folder that can be written."
            )
        return True


def use_own_cache_folder() -> None:
    """Keep compiled code with the extension's user data, unless the user chose a place."""
    if EXTENSION.startswith("bl_ext.") and not os.environ.get(CACHE_VARIABLE):
        rbsim.compiler.set_cache_folder(bpy.utils.extension_path_user(EXTENSION, path="cache", create=True))


def start_if_needed() -> None:
    try:
        if not (whole_engine.is_running() or rbsim.compiler.is_ready()):
            whole_engine.start(None)
    except rbsim.compiler.NumbaError as error:
        whole_engine.failure = with_remedy(error)


def problem() -> str:
    """Why the engine cannot be compiled; empty if nothing is known against it."""
    return (
        _numba_problem(tuple(addon.module for addon in bpy.context.preferences.addons))
        or whole_engine.failure
    )


@functools.lru_cache(maxsize=1)
def _numba_problem(addons: tuple[str, ...]) -> str:
    """Reading the versions is too slow for each redraw, and they change only with the enabled add-ons."""
    try:
        rbsim.compiler.check_numba()
    except rbsim.compiler.NumbaError as error:
        return with_remedy(error)
    return ""


def stop() -> None:
    if bpy.app.timers.is_registered(_watch):
        bpy.app.timers.unregister(_watch)
    whole_engine.stop()
    for_bake.stop()


def _watch() -> float | None:
    if whole_engine.is_running() or for_bake.is_running():
        return WATCH_SECONDS
    redraw_sidebars()
    return None
