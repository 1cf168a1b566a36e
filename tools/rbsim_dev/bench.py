"""Run the benchmarks: the engine beside its peers, then those in Blender."""

from __future__ import annotations

import os
from collections.abc import Sequence

from .blenders import run_with_bpy
from .commands import DevError, UnavailableError, say
from .environments import PEERS, default_bpy

_IN_BLENDER = {
    "bake": "Bakes",
    "piles": "Piles beside Blender's own solver",
    "keys": "Writing keys",
    "viewport": "Panels and live mode",
    "bullet": "The accuracy of Blender's own solver",
}
PARTS = ("engine", *_IN_BLENDER)


def bench(parts: Sequence[str], engine_arguments: Sequence[str]) -> None:
    # Times are those of one core, and NumPy's idle threads would count in them.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    failed = []
    if "engine" in parts:
        say("The engine beside its peers")
        if PEERS.run_on_checkout(["benchmarks/run.py", *engine_arguments]):
            failed.append("benchmarks/run.py")
    for part, title in _IN_BLENDER.items():
        if part not in parts:
            continue
        version, script = default_bpy(), f"benchmarks/{part}.py"
        if version is None:
            raise UnavailableError(f"{script} needs bpy, which has no wheels for this platform.")
        say(f"{title}, on bpy {version}")
        if run_with_bpy(version, [script]):
            failed.append(script)
    if {"engine", "bullet"} & set(parts) and PEERS.run_on_checkout(["benchmarks/plot.py"]):
        failed.append("benchmarks/plot.py")
    if failed:
        raise DevError(f"Failed: {', '.join(failed)}.")
