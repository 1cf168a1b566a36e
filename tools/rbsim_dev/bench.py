"""Run the benchmarks: the engine beside its peers, then those in Blender."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from .blenders import run_with_bpy
from .commands import DevError, UnavailableError, say
from .environments import PEERS, default_bpy


class _Part(NamedTuple):
    title: str
    script: str
    in_blender: bool = False
    is_large: bool = False  # it takes the options of large scenes


_PARTS = {
    "engine": _Part("The engine beside its peers", "run"),
    "races": _Part("Large scenes beside Rapier", "races", is_large=True),
    "cores": _Part("A heap on two cores", "cores", is_large=True),
    "growth": _Part("Ten times the bodies", "growth", is_large=True),
    "bake": _Part("Bakes", "bake", in_blender=True),
    "piles": _Part("Piles beside Blender's own solver", "piles", in_blender=True, is_large=True),
    "candies": _Part("Candies in a bowl", "candies", in_blender=True, is_large=True),
    "characters": _Part("A ragdoll on Rigify, and a skin as a collider", "rigs", in_blender=True),
    "shots": _Part("A wall of shards, and instances", "shots", in_blender=True, is_large=True),
    "keys": _Part("Writing keys", "keys", in_blender=True),
    "viewport": _Part("Panels and live mode", "viewport", in_blender=True),
    "bullet": _Part("The accuracy of Blender's own solver", "bullet", in_blender=True),
    "bullet-races": _Part(
        "Large scenes in Blender's own solver", "bullet_races", in_blender=True, is_large=True
    ),
}
PARTS = tuple(_PARTS)
# Each is drawn after any of the parts whose results it shows.
_PLOTS = {
    _Part("Error against time", "plot"): {"engine", "bullet"},
    _Part("Overlap against time", "plot_overlaps", is_large=True): {"races", "bullet-races"},
}


def bench(parts: Sequence[str], engine_arguments: Sequence[str], large_arguments: Sequence[str]) -> None:
    # Times are those of one core, and NumPy's idle threads would count in them.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    chosen = [part for name, part in _PARTS.items() if name in parts]
    failed = []
    for part in chosen + [plot for plot, shown in _PLOTS.items() if shown.intersection(parts)]:
        script = f"benchmarks/{part.script}.py"
        arguments = large_arguments if part.is_large else engine_arguments if part is _PARTS["engine"] else ()
        if not part.in_blender:
            say(part.title)
            status = PEERS.run_on_checkout([script, *arguments])
        elif version := default_bpy():
            say(f"{part.title}, on bpy {version}")
            status = run_with_bpy(version, [script, *arguments])
        else:
            raise UnavailableError(f"{script} needs bpy, which has no wheels for this platform.")
        if status:
            failed.append(script)
    if failed:
        raise DevError(f"Failed: {', '.join(failed)}.")
