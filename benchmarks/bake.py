"""The time of a warm bake of each preset, from pressing Bake to the last key. It needs bpy."""

from __future__ import annotations

import bpy
from piles import loaded_extension
from timing import best_times

import rbsim

FRAMES = 250
TARGET_SECONDS = 1.0


def main() -> None:
    times = {}
    with loaded_extension():
        for name in rbsim.presets.ALL:
            bpy.ops.wm.read_homefile(use_empty=True)
            bpy.ops.rbsim.add_preset(preset=name.upper())
            bpy.context.scene.frame_end = FRAMES
            bpy.ops.rbsim.bake()
            [times[name]] = best_times(bpy.ops.rbsim.bake, rounds=3)
    for name, seconds in times.items():
        verdict = "" if seconds < TARGET_SECONDS else f"  MISSES {TARGET_SECONDS:g} s"
        print(f"Bake {name}, {FRAMES} frames".ljust(40) + f"{seconds:6.3f} s{verdict}")


if __name__ == "__main__":
    main()
