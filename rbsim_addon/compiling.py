"""The engine's first compile, in a process of its own so that Blender stays responsive."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from typing import IO

import bpy

import rbsim.compiler

from .redraw import redraw_sidebars

CACHE_VARIABLE = "RBSIM_CACHE_DIR"
WATCH_SECONDS = 0.25


@dataclass
class _State:
    folder: str | None = None
    running: tuple[subprocess.Popen[bytes], IO[bytes]] | None = None
    failure: str = ""


_state = _State()


def use_own_cache_folder() -> None:
    """Keep compiled code with the extension's user data, unless the user chose a place."""
    extension = __name__.rsplit(".", 2)[0]
    _state.folder = None
    if extension.startswith("bl_ext.") and not os.environ.get(CACHE_VARIABLE):
        _state.folder = bpy.utils.extension_path_user(extension, path="cache", create=True)
        rbsim.compiler.set_cache_folder(_state.folder)


def start_if_needed() -> None:
    if is_running() or rbsim.compiler.is_ready():
        return
    # The bundled wheels are on this process's path only.
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(folder for folder in sys.path if folder)}
    if _state.folder:
        environment[CACHE_VARIABLE] = _state.folder
    _state.failure = ""
    log = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the process
    try:
        process = subprocess.Popen(
            # -P keeps Python files in the working folder from being imported.
            [sys.executable, "-P", "-m", "rbsim", "compile"],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as error:
        log.close()
        _fail(str(error))
        return
    _state.running = (process, log)
    if not bpy.app.timers.is_registered(_watch):
        bpy.app.timers.register(_watch, first_interval=WATCH_SECONDS, persistent=True)


def is_running() -> bool:
    if _state.running is None:
        return False
    process, log = _state.running
    if process.poll() is None:
        return True
    _state.running = None
    with log:
        if process.returncode:
            log.seek(0)
            output = log.read().decode(errors="replace").strip()
            print(output, file=sys.stderr)
            last_line = output.splitlines()[-1] if output and process.returncode > 0 else ""
            _fail(last_line or f"its process ended with code {process.returncode}")
    return False


def failure() -> str:
    """Why the last compile failed; empty if it did not."""
    return _state.failure


def wait() -> None:
    """Two compiles must not write the cache at once."""
    if _state.running:
        _state.running[0].wait()


def stop() -> None:
    if bpy.app.timers.is_registered(_watch):
        bpy.app.timers.unregister(_watch)
    if _state.running:
        process, log = _state.running
        process.terminate()
        process.wait()
        log.close()
    _state.running, _state.failure = None, ""


def _fail(reason: str) -> None:
    _state.failure = f"The engine could not be compiled: {reason.rstrip('.')}. Press Bake to try again."


def _watch() -> float | None:
    if is_running():
        return WATCH_SECONDS
    redraw_sidebars()
    return None
