"""A pile of tumbled boxes, by rbsim and by Blender's own rigid bodies at their defaults, in CPU time. It needs bpy."""

from __future__ import annotations

import itertools
import runpy
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

import bpy
from timing import best_times

import rbsim

TESTS = Path(__file__).parents[1] / "tests"
SECONDS, FPS, EDGE = 4, 24, 0.2
MOST_AGAINST_BLENDER, MOST_FOR_TEN_TIMES = 1, 15


def pile_of(count: int, side: int) -> rbsim.Spec:
    """The first boxes of the pile that the tests use."""
    from contact_scenes import on_floor, pile

    spec = on_floor()
    for box in itertools.islice(pile(side, edge=EDGE).bodies.values(), 1, count + 1):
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


def select(objects: list[bpy.types.Object]) -> None:
    for obj in bpy.context.scene.objects:
        obj.select_set(obj in objects)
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

    def play() -> None:
        for frame in range(scene.frame_start, scene.frame_end + 1):
            scene.frame_set(frame)

    [seconds] = best_times(play, rounds=1, clock=time.process_time)
    check_fallen(boxes, "Blender")
    return seconds


def time_bake(spec: rbsim.Spec) -> float:
    floor, boxes = build(spec)
    for obj in (floor, *boxes):
        obj.rbsim.enabled = True
    floor.rbsim.joint = "FIXED"
    [seconds] = best_times(bpy.ops.rbsim.bake, rounds=1, clock=time.process_time)
    check_fallen(boxes, "rbsim")
    return seconds


def time_simulation(spec: rbsim.Spec) -> float:
    model = spec.compile()
    return best_times(lambda: rbsim.simulate(model, SECONDS, fps=FPS), rounds=1, clock=time.process_time)[0]


def show(work: str, seconds: float, against: str = "", theirs: float = 0.0, most: float = 0.0) -> None:
    ratio = f"{seconds / theirs:7.2f}x {against}" if against else ""
    verdict = f"  MISSES {most:g}x" if against and seconds > most * theirs else ""
    print(f"{work:<40}{seconds:6.2f} s{ratio}{verdict}", flush=True)


def main() -> None:
    sys.path.append(str(TESTS / "engine"))
    small, large = pile_of(200, side=5), pile_of(2000, side=16)
    rbsim.compiler.precompile(small.compile())
    with loaded_extension():
        # They take turns, so that a busy moment hits them alike.
        rounds = [(time_blender(small), time_simulation(small), time_bake(small)) for _ in range(3)]
        blender, simulation, bake = map(min, zip(*rounds, strict=True))
        show("200 boxes, Blender's own", blender)
        show("200 boxes, rbsim's simulation", simulation, "Blender's", blender, MOST_AGAINST_BLENDER)
        show("200 boxes, rbsim's whole bake", bake, "Blender's", blender, MOST_AGAINST_BLENDER)
        for work, measure, base in (
            ("simulation", time_simulation, simulation),
            ("whole bake", time_bake, bake),
        ):
            show(f"2000 boxes, rbsim's {work}", measure(large), "that of 200", base, MOST_FOR_TEN_TIMES)


if __name__ == "__main__":
    main()
