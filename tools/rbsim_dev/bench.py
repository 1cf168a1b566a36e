"""Run the benchmarks: the engine beside its peers, then bakes and piles in Blender."""

from __future__ import annotations

from collections.abc import Sequence

from .blenders import run_with_bpy
from .commands import DevError, UnavailableError, say
from .environments import PEERS, default_bpy

PARTS = ("engine", "bake", "piles", "viewport")
_ON_BPY = {"bake": "Bakes", "piles": "Piles beside Blender's own solver", "viewport": "Panels and live mode"}


def bench(parts: Sequence[str], engine_arguments: Sequence[str]) -> None:
    failed = []
    if "engine" in parts:
        say("The engine beside its peers")
        if PEERS.run_on_checkout(["benchmarks/run.py", *engine_arguments]):
            failed.append("benchmarks/run.py")
    for part, title in _ON_BPY.items():
        if part not in parts:
            continue
        version, script = default_bpy(), f"benchmarks/{part}.py"
        if version is None:
            raise UnavailableError(f"{script} needs bpy, which has no wheels for this platform.")
        say(f"{title}, on bpy {version}")
        if run_with_bpy(version, [script]):
            failed.append(script)
    if failed:
        raise DevError(f"Failed: {', '.join(failed)}.")
