"""Slow work that is done once and cached, in processes of its own so that Blender stays responsive.

One process compiles the whole engine when the extension starts. A bake never waits for that: it has a second one
do only what its own model lacks, which may include cutting up concave meshes. Both can write the cache at once.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from typing import IO

import bpy

import rbsim
import rbsim.compiler

from .blender.redraw import redraw_sidebars

CACHE_VARIABLE = "RBSIM_CACHE_DIR"
WATCH_SECONDS = 0.25
_PRECOMPILE = """
import pickle, sys, warnings, rbsim
warnings.simplefilter("error", rbsim.compiler.CacheWarning)
rbsim.compiler.precompile(pickle.load(sys.stdin.buffer))
"""


class Worker:
    """Runs Python in the background, with a pickled order as its input. By default it precompiles a model.

    Attributes:
        failure: why the last run failed; empty if it did not.
    """

    def __init__(
        self,
        complaint: str,
        arguments: Sequence[str] = ("-c", _PRECOMPILE),
        advice: str = " Press Bake to try again.",
    ) -> None:
        self._arguments, self._advice = arguments, advice
        self._complaint, self.failure = complaint, ""
        self._running: tuple[subprocess.Popen[bytes], IO[bytes]] | None = None

    def start(self, wanted: object) -> None:
        self.stop()
        environment = {
            **os.environ,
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
                    [sys.executable, "-P", *self._arguments],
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
                last_line = output.splitlines()[-1] if output and process.returncode > 0 else ""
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
    extension = __name__.rsplit(".", 2)[0]
    if extension.startswith("bl_ext.") and not os.environ.get(CACHE_VARIABLE):
        rbsim.compiler.set_cache_folder(bpy.utils.extension_path_user(extension, path="cache", create=True))


def start_if_needed() -> None:
    if not (whole_engine.is_running() or rbsim.compiler.is_ready()):
        whole_engine.start(None)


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
