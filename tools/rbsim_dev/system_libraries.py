"""The system libraries that the bpy module needs on Linux, to start and to render without a display."""

from __future__ import annotations

import ctypes
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from .commands import ROOT, UnavailableError, output, say

# Debian's package for each.
LIBRARIES = {
    "libGL.so.1": "libgl1",
    "libEGL.so.1": "libegl1",
    "libX11.so.6": "libx11-6",
    "libXext.so.6": "libxext6",
    "libXfixes.so.3": "libxfixes3",
    "libXi.so.6": "libxi6",
    "libXrender.so.1": "libxrender1",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libSM.so.6": "libsm6",
    "libICE.so.6": "libice6",
}
SOFTWARE_RENDERER = ("libegl-mesa0", "libgl1-mesa-dri")


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def require_system_libraries() -> None:
    """Install what is missing when run as root with apt, as in a container. Otherwise say how."""
    if sys.platform != "linux":
        return
    missing = [library for library in LIBRARIES if not _loads(library)]
    if not missing:
        return
    packages = [*(LIBRARIES[library] for library in missing), *SOFTWARE_RENDERER]
    _install(f"The bpy module needs {', '.join(missing)}", packages)


def on_virtual_display(command: Sequence[str | Path]) -> list[str | Path]:
    """The command line that runs a command under Xvfb, which is installed like the libraries if missing."""
    if not (shutil.which("xvfb-run") and shutil.which("xauth")):
        _install("The test of the window needs Xvfb", ["xvfb", "xauth", "libglx-mesa0", *SOFTWARE_RENDERER])
    return ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1280x800x24", *command]


def require_wine() -> None:
    if not (shutil.which("wine") and shutil.which("wineserver")):
        _install("The tests for Windows need Wine", ["wine", "wine64"])


def _install(need: str, packages: Sequence[str]) -> None:
    if sys.platform != "linux" or os.geteuid() != 0 or not shutil.which("apt-get"):
        raise UnavailableError(f"{need}. On Debian and Ubuntu: sudo apt-get install {' '.join(packages)}")
    say(f"Installing the system packages: {' '.join(packages)}")
    # Two suites may run side by side, and a second apt would fail rather than wait.
    apt: list[str | Path] = ["flock", ROOT / "tools" / "dev.py", "apt-get"]
    output([*apt, "update"])
    output(
        [*apt, "install", "--yes", "--no-install-recommends", *packages],
        {"DEBIAN_FRONTEND": "noninteractive"},
    )
