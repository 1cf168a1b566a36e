"""A pile of tumbled boxes, by rbsim and by Blender's own rigid bodies with Box shapes, in CPU time. It needs bpy."""

from __future__ import annotations

import itertools
import math
import runpy
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

import bpy
import numpy as np
from large_runs import parse_options
from timing import best_times

import rbsim

TESTS = Path(__file__).parents[1] / "tests"
SECONDS, FPS, EDGE = 4, 24, 0.2
COUNTS, LAYERS = (150, 2000), 8


def pile_of(count: int) -> rbsim.Spec:
    """The first boxes of the pile that the tests use."""
    from contact_scenes import on_floor, pile

    spec, side = on_floor(), math.ceil(math.sqrt(count / LAYERS))
    for box in itertools.islice(pile(side, LAYERS, edge=EDGE).bodies.values(), 1, count + 1):
        spec.add_body(box.name, position=box.position, orientation=box.orientation, shapes=box.shapes)
    return spec


def build(spec: rbsim.Spec) -> tuple[bpy.types.Object, list[bpy.types.Object]]:
    """Blender's plane and cubes in an empty file, with no physics yet."""
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps, scene.frame_end = FPS, 1 + SECONDS * FPS
    bpy.ops.mesh.primitive_plane_add(size=40)
    floor = bpy.context.object
    bpy.ops.mesh.primitive_cube_add(size=EDGE)
    cube, boxes = bpy.context.object, []
    for body in list(spec.bodies.values())[1:]:
        box = bpy.data.objects.new(body.name, cube.data)
        box.location, box.rotation_mode = body.position, "QUATERNION"
        box.rotation_quaternion = body.orientation
        scene.collection.objects.link(box)
        boxes.append(box)
    bpy.data.objects.remove(cube)
    return floor, boxes


def check_fallen(boxes: list[bpy.types.Object], solver: str) -> None:
    bpy.context.scene.frame_set(bpy.context.scene.frame_end)
    heights = sorted(box.matrix_world.translation.z for box in boxes)
    if not (heights[0] > 0 and heights[-1] < 10 * EDGE):
        raise SystemExit(f"The boxes of {solver} are not in a pile on the floor, so its time does not count.")


def new_mesh(vertices: np.ndarray, triangles: np.ndarray) -> bpy.types.Mesh:
    mesh = bpy.data.meshes.new("Mesh")
    mesh.from_pydata(vertices.tolist(), [], triangles.tolist())
    return mesh


def select(objects: list[bpy.types.Object]) -> None:
    chosen = set(objects)
    for obj in bpy.context.scene.objects:
        obj.select_set(obj in chosen)
    bpy.context.view_layer.objects.active = objects[0]


@contextmanager
def loaded_extension() -> Iterator[ModuleType]:
    extension = runpy.run_path(str(TESTS / "blender/checkout.py"))["extension"]
    extension.register()
    try:
        yield extension
    finally:
        extension.unregister()


def time_blender(spec: rbsim.Spec) -> float:
    floor, boxes = build(spec)
    scene = bpy.context.scene
    for kind, objects in (("PASSIVE", [floor]), ("ACTIVE", boxes)):
        select(objects)
        bpy.ops.rigidbody.objects_add(type=kind)
    for box in boxes:
        box.rigid_body.collision_shape = "BOX"
    bpy.context.view_layer.update()

    def play() -> None:
        for frame in range(scene.frame_start, scene.frame_end + 1):
            scene.frame_set(frame)

    [seconds] = best_times(play, rounds=1, clock=time.process_time)
    check_fallen(boxes, "Blender")
    return seconds


def time_bake() -> tuple[float, float]:
    """The CPU seconds of pressing Bake, and those of them that go into `Simulation.advance`."""
    advance, stepping = rbsim.Simulation.advance, []

    def timed(*arguments: object) -> bool:
        began = time.process_time()
        is_done = advance(*arguments)
        stepping.append(time.process_time() - began)
        return is_done

    rbsim.Simulation.advance = timed
    try:
        [seconds] = best_times(bpy.ops.rbsim.bake, rounds=1, clock=time.process_time)
    finally:
        rbsim.Simulation.advance = advance
    return seconds, sum(stepping)


def time_rbsim(spec: rbsim.Spec) -> tuple[float, float]:
    floor, boxes = build(spec)
    for obj in (floor, *boxes):
        obj.rbsim.enabled = True
    floor.rbsim.joint = "FIXED"
    bpy.context.view_layer.update()
    times = time_bake()
    check_fallen(boxes, "rbsim")
    return times


def main(size: float) -> None:
    sys.path.append(str(TESTS / "engine"))
    rbsim.set_threads(1)
    with loaded_extension():
        time_rbsim(pile_of(LAYERS))
        for count, rounds in zip(COUNTS, (3, 1), strict=True):
            spec = pile_of(max(round(count * size), 1))
            # They take turns, so that a busy moment hits them alike.
            turns = [(time_blender(spec), time_rbsim(spec)) for _ in range(rounds)]
            blender, (bake, stepping) = map(min, zip(*turns, strict=True))
            verdict = "" if bake <= blender else "  MISSES 1x"
            print(
                f"{len(spec.bodies) - 1:>5} boxes: the whole bake {bake:.2f} s, {stepping:.2f} s of it simulating; "
                f"Blender's own {blender:.2f} s; {bake / blender:.2f}x its time{verdict}",
                flush=True,
            )


if __name__ == "__main__":
    main(parse_options(__doc__).size)
