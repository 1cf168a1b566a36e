"""Writing keys beside Blender's Bake to Keyframes, and the memory of a very large bake. It needs bpy."""

from __future__ import annotations

import importlib
import resource
import subprocess
import sys
import time
from types import ModuleType

import bpy
import numpy as np
from piles import loaded_extension, select

WRITTEN, HUGE = (100, 250), (1000, 2500)
TARGET, MOST_EXTRA_GB = 50, 1.0


def tumbling_boxes(count: int, frames: int) -> list[bpy.types.Object]:
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.frame_end, scene.use_gravity = frames, False
    bpy.ops.mesh.primitive_cube_add(size=0.2)
    cube, boxes = bpy.context.object, []
    for index in range(count):
        box = bpy.data.objects.new(f"Box {index}", cube.data)
        box.location, box.scale = (index % 32, index // 32, 0), (0.5, 1, 1.5)
        scene.collection.objects.link(box)
        box.rbsim.enabled, box.rbsim.velocity, box.rbsim.angular_velocity = (
            True,
            (0.1, 0.2, 0.3),
            (0.1, 2, 0.1),
        )
        boxes.append(box)
    bpy.data.objects.remove(cube)
    return boxes


def writing(extension: ModuleType) -> None:
    """Blender's time is that of the operator with its simulation cached. rbsim's runs from the finished run."""
    boxes = tumbling_boxes(*WRITTEN)
    bake_type, best = importlib.import_module(f"{extension.__name__}.rbsim_addon.baking.bake").Bake, np.inf

    class Timed(bake_type):
        def _take(self, run: object) -> bool:
            self.finished = time.process_time()
            return super()._take(run)

    for _ in range(3):
        bake = Timed(bpy.context)
        while not bake.advance(np.inf):
            pass
        bake.write(bpy.context)
        best = min(best, time.process_time() - bake.finished)
        bpy.ops.rbsim.clear_bake()

    select(boxes)
    bpy.ops.rigidbody.objects_add(type="ACTIVE")
    scene = bpy.context.scene
    scene.use_gravity = True
    for frame in range(1, scene.frame_end + 1):
        scene.frame_set(frame)
    window = bpy.context.window_manager.windows[0]
    view = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    began = time.process_time()
    with bpy.context.temp_override(window=window, area=view):
        bpy.ops.rigidbody.bake_to_keyframes(frame_start=1, frame_end=scene.frame_end)
    theirs = time.process_time() - began
    verdict = "" if theirs / best >= TARGET else f"  MISSES {TARGET}x"
    times = f"{best:6.2f} s, Blender's {theirs:.1f} s: {theirs / best:.0f}x"
    print(f"{'Keys of 100 objects x 250 frames':<40}{times}{verdict}")


def _peak_gb() -> float:
    return (
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    )


def peak_of(what: str, keys: int) -> None:
    """In a process of its own: print the peak memory of the bake, or of just making as many keys."""
    boxes = tumbling_boxes(*HUGE)
    if what == "bake":
        bpy.ops.rbsim.bake()
    for box in boxes if what == "keys" else ():
        for path in ("location", "rotation_quaternion"):
            box.keyframe_insert(path)
    bags = [bag for action in bpy.data.actions for bag in action.layers[0].strips[0].channelbags]
    curves = [curve for bag in bags for curve in bag.fcurves]
    for curve in curves if what == "keys" else ():
        curve.keyframe_points.add(keys // len(curves) - 1)
        curve.keyframe_points.foreach_set("co", np.arange(2 * (keys // len(curves)), dtype=np.float32))
    bpy.context.view_layer.update()
    print("PEAK", _peak_gb(), sum(len(curve.keyframe_points) for curve in curves))


def memory() -> None:
    def measure(what: str, keys: str) -> list[str]:
        output = subprocess.run(
            [sys.executable, __file__, what, keys], capture_output=True, text=True, check=True
        )
        return output.stdout.partition("PEAK")[2].split()[:2]

    ours, keys = measure("bake", "0")
    extra = float(ours) - float(measure("keys", keys)[0])
    verdict = "" if extra < MOST_EXTRA_GB else f"  MISSES {MOST_EXTRA_GB:g} GB"
    sizes = f"{float(ours):6.2f} GB, {extra:.2f} GB more than its {int(keys):,} keys"
    print(f"{'1000 bodies x 2500 frames':<40}{sizes}{verdict}")


if __name__ == "__main__":
    with loaded_extension() as loaded:
        if sys.argv[1:]:
            peak_of(sys.argv[1], int(sys.argv[2]))
        else:
            writing(loaded)
            memory()
