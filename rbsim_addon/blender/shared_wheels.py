"""Blender gives all extensions the newest wheel that any of them brings, so another can replace our Numba."""

from __future__ import annotations

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy

import rbsim.compiler

EXTENSION = __name__.rsplit(".", 3)[0]


def with_remedy(error: rbsim.compiler.NumbaError) -> str:
    """What is wrong with Numba or llvmlite, and what the user can do about it."""
    manifests = dict(_enabled_manifests())
    own = _numba_wheels(manifests.get(EXTENSION, {}))
    others = [f'"{each.get("name")}"' for each in manifests.values() if _numba_wheels(each) - own]
    if others:
        return (
            f"{error} Blender shares one copy among all extensions, and another comes with {' and '.join(others)}. "
            "Disable that in Preferences > Add-ons, and restart Blender."
        )
    return (
        f"{error} Restart Blender. If this stays, remove any Numba and llvmlite that were added to Blender's Python, "
        "uninstall rbsim, restart, and install it again."
    )


def _enabled_manifests() -> Iterator[tuple[str, dict[str, Any]]]:
    preferences = bpy.context.preferences
    for repository in preferences.extensions.repos:
        for path in Path(repository.directory).glob("*/blender_manifest.toml"):
            module = f"bl_ext.{repository.module}.{path.parent.name}"
            if module in preferences.addons:
                try:
                    yield module, tomllib.loads(path.read_text(encoding="utf-8"))
                except (OSError, ValueError):
                    continue  # Blender installs no wheels for it either.


def _numba_wheels(manifest: dict[str, Any]) -> set[str]:
    names = (Path(wheel).name for wheel in manifest.get("wheels", ()))
    return {name for name in names if name.startswith(("numba-", "llvmlite-"))}
