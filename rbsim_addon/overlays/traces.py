"""Marks on any object or bone, and the paths that they take as the scene plays."""

from __future__ import annotations

import bpy
import numpy as np
from mathutils import Vector

from ..blender.owners import Owner
from ..blender.units import Array
from ..scene.staging import back_to_this_frame
from .generated_objects import empty, pin, world_matrix

MARK = "_rbsim_traced"
# Past either, a path is left as fine as it has become.
MOST_SAMPLES, SHORTEST_STEP = 20_000, 1 / 64
# Off the middle, where a wheel that turns twice in a frame would seem at rest.
_SPLIT = 0.42


def add_mark(scene: bpy.types.Scene, holder: Owner, place: Vector, size: float) -> bpy.types.Object:
    """Add an Empty that goes with the holder, and is now at that place in the world."""
    mark = empty(f"{holder.name} Point", size)
    mark[MARK], mark.empty_display_type, mark.show_in_front = True, "SPHERE", True
    mark.location = world_matrix(holder).inverted_safe() @ place
    pin(mark, holder)
    scene.collection.objects.link(mark)
    return mark


def marks_in(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    return [obj for obj in scene.objects if obj.get(MARK)]


def paths(scene: bpy.types.Scene, marks: list[bpy.types.Object], tolerance: float) -> tuple[Array, Array]:
    """Frames, and (frames, marks, 3) places. They are nearer together where straight lines would stray."""
    places: dict[float, Array] = {}

    def look(frame: float) -> Array:
        scene.frame_set(int(frame // 1), subframe=frame % 1)
        places[frame] = np.array([mark.matrix_world.translation for mark in marks])
        return places[frame]

    with back_to_this_frame(scene):
        for whole in range(scene.frame_start, scene.frame_end + 1):
            look(whole)
        rough = [(float(frame), frame + 1.0) for frame in range(scene.frame_start, scene.frame_end)]
        while rough and len(places) + len(rough) <= MOST_SAMPLES:
            finer = []
            for early, late in rough:
                between = early + _SPLIT * (late - early)
                stray = look(between) - (1 - _SPLIT) * places[early] - _SPLIT * places[late]
                if abs(stray).max() > tolerance and late - early > 4 * SHORTEST_STEP:
                    finer += [(early, between), (between, late)]
            rough = finer
    frames = sorted(places)
    return np.array(frames, dtype=float), np.array([places[frame] for frame in frames])
