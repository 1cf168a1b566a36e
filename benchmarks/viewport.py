"""What a redraw costs among 1000 bodies, and how much faster than real time live mode can go. It needs bpy."""

from __future__ import annotations

import os
import sys
import time
from pathlib import Path

import bpy
from timing import best_times

import rbsim

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/blender"))
from checkout import extension, module
from draw_sidebar import draw_sidebar
from scenery import add_box, make_body

BODIES, SELECTED, FRAMES = 1000, 200, 48
# They are printed at the end, clear of Blender's complaints that it has no icons.
RESULTS: list[str] = []


def time_redraws() -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    context, lines = bpy.context, module("rbsim_addon.overlays.lines")
    boxes = [make_body(add_box(location=(x, 0, 0)), joint="REVOLUTE", speed=1) for x in range(BODIES)]
    context.scene.frame_end = FRAMES
    bpy.ops.rbsim.bake()
    context.view_layer.objects.active = boxes[0]
    for box in boxes[:SELECTED]:
        box.select_set(True)
    lines.refresh(context)
    for title, work in {
        "Draw every panel": lambda: draw_sidebar(boxes[0]),
        "Measure the active body after an edit": lambda: module("rbsim_addon.status.readout").measure(
            context, boxes[0]
        ),
        f"Lines of the overlays, {SELECTED} selected": lambda: lines.current(context.scene),
        "Read them again after an edit": lambda: lines.refresh(context),
    }.items():
        RESULTS.append(
            f"{title}, {BODIES} bodies".ljust(60) + f"{1000 * best_times(work, rounds=3)[0]:7.1f} ms"
        )


def time_live(name: str) -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.rbsim.add_preset(preset=name.upper())
    bpy.ops.rbsim.live()
    running, paces = bpy.context.window_manager.rbsim.live, []
    frame = 1 / bpy.context.scene.render.fps
    running.tick(bpy.context, frame)
    for is_dragged in (False, True):
        began = time.perf_counter()
        for _ in range(FRAMES):
            running.is_edited = is_dragged
            running.tick(bpy.context, frame)
        paces.append(FRAMES * frame / (time.perf_counter() - began))
    RESULTS.append(
        f"Live {name}".ljust(28)
        + "{:5.1f} times real time; {:4.1f} while dragging".format(*paces)
        + f" {running.problem}"
    )
    bpy.ops.rbsim.live_discard()


if __name__ == "__main__":
    extension.register()
    for preset, build in rbsim.presets.ALL.items():
        if not (build().instances or build().glues):
            time_live(preset)
    time_redraws()
    print("\n".join(RESULTS), flush=True)
    # With the panels' menus left open, an ordinary exit can hang.
    os._exit(0)
