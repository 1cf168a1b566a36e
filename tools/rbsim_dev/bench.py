"""Run the benchmarks: the engine beside its peers, then bakes in Blender."""

from __future__ import annotations

from collections.abc import Sequence

from .blenders import run_with_bpy
from .commands import DevError, UnavailableError, say
from .environments import PEERS, default_bpy

PARTS = ("engine", "bake")


def bench(parts: Sequence[str], engine_arguments: Sequence[str]) -> None:
    failed = []
    if "engine" in parts:
        say("The engine beside its peers")
        if PEERS.run_on_checkout(["benchmarks/run.py", *engine_arguments]):
            failed.append("benchmarks/run.py")
    if "bake" in parts:
        version = default_bpy()
        if version is None:
            raise UnavailableError("benchmarks/bake.py needs bpy, which has no wheels for this platform.")
        say(f"Bakes, on bpy {version}")
        if run_with_bpy(version, ["benchmarks/bake.py"]):
            failed.append("benchmarks/bake.py")
    if failed:
        raise DevError(f"Failed: {', '.join(failed)}.")
