"""The platforms that get a zip, under Blender's names, and the wheels that each one carries."""

from __future__ import annotations

import platform
from typing import NamedTuple

from .commands import UnavailableError

PYTHONS = ("3.11", "3.13")
NUMBA = ("numba==0.68.1", "llvmlite==0.50.0")
# The last release for Intel Macs.
OLDEST_NUMBA = ("numba==0.62.1", "llvmlite==0.45.1")
# Pure Python, for mesh files. The last two come with pycollada.
MESH_READERS = ("trimesh==5.2.5", "pycollada==0.9.3", "python-dateutil==4.0.0", "tzdata==2026.6")
# Pure Python: for text encodings, with the two that it needs, and for the cache's folder.
PLUMBING = ("beautifulsoup4==4.15.0", "soupsieve==3.0.1", "typing_extensions==4.16.0", "platformdirs==4.16.0")
# For convex hulls.
MANIFOLD = ("manifold3d==4.0.0",)
EVERYWHERE = MESH_READERS + PLUMBING + MANIFOLD


class Platform(NamedTuple):
    tag: str
    # Never numpy: Blender has its own.
    packages: tuple[str, ...] = NUMBA + EVERYWHERE
    pythons: tuple[str, ...] = PYTHONS


PLATFORMS = {
    "linux-x64": Platform("manylinux_2_28_x86_64"),
    "linux-arm64": Platform("manylinux_2_28_aarch64"),
    "windows-x64": Platform("win_amd64"),
    "windows-arm64": Platform("win_arm64", pythons=("3.13",)),
    "macos-arm64": Platform("macosx_12_0_arm64"),
    "macos-x64": Platform("macosx_10_15_x86_64", OLDEST_NUMBA + EVERYWHERE),
}


def this_platform() -> str:
    system, machine = platform.system().lower(), platform.machine().lower()
    processor = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64"}.get(machine, machine)
    name = f"{'macos' if system == 'darwin' else system}-{processor}"
    if name not in PLATFORMS:
        raise UnavailableError(f"Numba has no wheels for {name}. It has them for {', '.join(PLATFORMS)}.")
    return name
