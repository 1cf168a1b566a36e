"""A Rigify human that falls down stairs, and one whose skin walks through a wall, in CPU time. It needs bpy."""

from __future__ import annotations

import os
import sys

import bpy
from piles import TESTS, loaded_extension
from shots import add_floor, play, timed

FRAMES = 250


def report(what: str) -> None:
    playing = timed(play)
    bpy.ops.rbsim.bake()
    baking = timed(bpy.ops.rbsim.bake)
    print(
        f"{what}: baked in {baking:.1f} s, {baking / playing:.1f} times as long as Blender takes to play it",
        flush=True,
    )


def falling() -> None:
    from armatures import add_stairs
    from characters import add_rigify_human, key_physics, stumble

    add_floor(FRAMES)
    rig, _ = add_rigify_human()
    rig.location = (0, 0, 2.8)
    add_stairs()
    stumble(rig)
    bpy.ops.rbsim.make_ragdoll()
    key_physics(rig, f30=0, f31=1, f190=1, f220=0)
    report("A Rigify human who falls down stairs and gets up")


def walking() -> None:
    from characters import add_rigify_human
    from scenery import add_box, key, make_body

    add_floor(FRAMES)
    rig, skin = add_rigify_human()
    key(rig.pose.bones["root"], "location", f1=(0, 0, 0), f250=(0, -8, 0))
    make_body(skin, joint="FIXED")
    for place in range(30):
        make_body(
            add_box(size=(0.25,) * 3, location=(0.26 * (place % 5 - 2), -3, 0.125 + 0.25 * (place // 5)))
        )
    report(f"A skin of {len(skin.data.vertices)} vertices through 30 boxes")


def main() -> None:
    sys.path.insert(0, str(TESTS / "blender"))
    with loaded_extension():
        falling()
        walking()
    # With Rigify loaded, bpy can hang at exit.
    sys.stdout.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
