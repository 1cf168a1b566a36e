"""A wall of 1000 shards and a heap of 10,000 instances, in CPU time. It needs bpy."""

from __future__ import annotations

import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import bpy
import numpy as np
from large_runs import parse_options
from piles import TESTS, loaded_extension, select

WALL_FRAMES, HEAP_FRAMES = 120, 250


def timed(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def play() -> None:
    for frame in range(1, bpy.context.scene.frame_end + 1):
        bpy.context.scene.frame_set(frame)


def saved_size() -> int:
    with tempfile.TemporaryDirectory() as folder:
        bpy.ops.wm.save_as_mainfile(filepath=str(path := Path(folder) / "shot.blend"), compress=False)
        return path.stat().st_size


def add_floor(frames: int) -> bpy.types.Object:
    from scenery import add_primitive, make_body

    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = frames
    return make_body(add_primitive("plane", size=100), joint="FIXED")


def in_blenders_solver(floor: bpy.types.Object, bodies: list[bpy.types.Object]) -> None:
    for kind, objects in ("PASSIVE", [floor]), ("ACTIVE", bodies):
        select(objects)
        bpy.ops.rigidbody.objects_add(type=kind)


def wall(count: int) -> None:
    from scenery import add_box, add_primitive, make_body

    floor = add_floor(WALL_FRAMES)
    select([add_box("Wall", (0.3, 6, 3), location=(0, 0, 1.5))])
    cutting = timed(lambda: bpy.ops.rbsim.fracture(pieces=count))
    shards = bpy.context.selected_objects
    ball = add_primitive("uv_sphere", radius=0.3, location=(-15, 0, 2.7))
    make_body(ball, density=7800, velocity=(30, 0, 0))
    bpy.ops.rbsim.bake()
    baking, starts = timed(bpy.ops.rbsim.bake), [shard.location.copy() for shard in shards]
    bpy.context.scene.frame_set(WALL_FRAMES)
    gone = sum(shard.location != start for shard, start in zip(shards, starts, strict=True))
    bpy.ops.rbsim.edit_start_pose()
    in_blenders_solver(floor, shards)
    print(f"A wall of {count} shards: cut in {cutting:.1f} s, baked in {baking:.1f} s; {gone} shards moved")
    print(f"  Blender's solver on those shards, with no glue and no ball: {timed(play):.1f} s", flush=True)


def heap(count: int) -> None:
    from checkout import module
    from scenery import add_mesh, make_body

    add_floor(HEAP_FRAMES)
    grid = np.indices((25, 25, 16)).reshape(3, -1).T[:count]
    places = 0.3 * grid + np.random.default_rng(0).uniform(-0.04, 0.04, grid.shape) + (-3.6, -3.6, 0.5)
    emitter, nodes = (
        add_mesh("Heap", places, []),
        module("rbsim_addon.blender.node_trees").TreeBuilder("Heap"),
    )
    cube = nodes.add("GeometryNodeMeshCube", (0.2, 0.2, 0.2))[0]
    nodes.finish(nodes.add("GeometryNodeInstanceOnPoints", nodes.geometry, None, cube)[0])
    nodes.put_on(make_body(emitter, use_instances=True), "Heap")
    before, baking = saved_size(), timed(bpy.ops.rbsim.bake)
    memory, added = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20, (saved_size() - before) / 1e6
    print(
        f"{count} instances: baked in {baking:.0f} s within {memory:.1f} GB, and add {added:.0f} MB to the file"
    )
    print(f"  They play at {HEAP_FRAMES / timed(play):.0f} frames a second", flush=True)


def main() -> None:
    size = parse_options(__doc__).size
    sys.path.insert(0, str(TESTS / "blender"))
    with loaded_extension():
        # First, since the memory is the most that the process has had.
        heap(round(10_000 * size))
        wall(round(1000 * size))


if __name__ == "__main__":
    main()
