"""The whole bake of 500 smooth mesh candies that are poured into a keyed bowl, in CPU time. It needs bpy."""

from __future__ import annotations

import math

import bpy
import numpy as np
from large_runs import WARM_UP, parse_options
from large_scenes import FPS, dish
from piles import loaded_extension, new_mesh, time_bake

import rbsim

COUNT, FRAMES, MOST_SECONDS = 500, 120, 20
RADIUS, FLATTENING, IN_A_LAYER = 0.015, 0.55, 16
BOWL_RADIUS, BOWL_DEPTH = 0.24, 0.2


def build(count: int) -> list[bpy.types.Object]:
    """A column of candies over a bowl, which is swirled once they are in it."""
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps, scene.frame_end = FPS, FRAMES
    form = dish(BOWL_RADIUS, BOWL_DEPTH, rings=16, sectors=48)
    scene.collection.objects.link(
        bowl := bpy.data.objects.new("Bowl", new_mesh(form.vertices, form.triangles))
    )
    bowl.modifiers.new("Wall", "SOLIDIFY").thickness = 0.005
    bowl.rbsim.enabled, bowl.rbsim.joint = True, "FIXED"
    for frame, x, y in ((1, 0, 0), (48, 0, 0), (60, 0.03, 0), (72, 0, 0.03), (84, -0.03, 0), (96, 0, 0)):
        bowl.location = x, y, 0
        bowl.keyframe_insert("location", frame=frame)

    bpy.ops.mesh.primitive_uv_sphere_add(radius=RADIUS)
    mesh = bpy.context.object.data
    bpy.data.objects.remove(bpy.context.object)
    mesh.shade_smooth()
    for vertex in mesh.vertices:
        vertex.co.z *= FLATTENING
    side, candies = math.isqrt(IN_A_LAYER), []
    for number, angles in enumerate(math.tau * np.random.RandomState(1).random_sample((count, 3))):
        layer, row, column = np.unravel_index(number, (count, side, side))
        candy = bpy.data.objects.new(f"Candy {number}", mesh)
        candy.location = 2.2 * RADIUS * np.array([column - (side - 1) / 2, row - (side - 1) / 2, layer + 2])
        candy.rotation_euler, candy.rbsim.enabled = angles, True
        scene.collection.objects.link(candy)
        candies.append(candy)
    return candies


def main(size: float) -> None:
    rbsim.set_threads(1)
    with loaded_extension():
        build(round(COUNT * WARM_UP))
        bpy.ops.rbsim.bake()
        candies = build(max(round(COUNT * size), 1))
        seconds, stepping = time_bake()
        bpy.context.scene.frame_set(FRAMES)
        kept = sum(-RADIUS < candy.matrix_world.translation.z < BOWL_DEPTH for candy in candies)
    if kept < 0.9 * len(candies):
        raise SystemExit(
            f"Only {kept} of {len(candies)} candies are in the bowl, so the time does not count."
        )
    verdict = "" if seconds < MOST_SECONDS else f"  MISSES {MOST_SECONDS} s"
    print(
        f"{len(candies)} candies, {kept} of them left in the bowl: "
        f"{seconds:.2f} s, {stepping:.2f} s of it simulating{verdict}"
    )


if __name__ == "__main__":
    main(parse_options(__doc__).size)
