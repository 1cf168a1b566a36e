"""What Blender alone can evaluate, filmed in one pass: rigs, what they move, and meshes that deform."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Collection, Hashable
from functools import cached_property
from typing import Any

import bpy
import numpy as np

from ..blender.bulk_values import rows_of
from ..blender.frame_cubics import FrameCubics
from ..blender.units import Array, Units
from . import hierarchy, skeleton
from .unbaked_poses import Poses

# What to keep of the frame that is shown.
Camera = Callable[[bpy.types.Depsgraph], Any]


class Footage:
    """The scene must be staged while it rolls. What was not ordered beforehand gets a pass of its own."""

    def __init__(self, context: bpy.types.Context) -> None:
        self._scene, self._view_layer, self._units = (
            context.scene,
            context.view_layer,
            Units.of(context.scene),
        )
        self._rolling: list[tuple[Camera, list[Any]]] = []
        # For each subject, its shots and its place in each.
        self._subjects: dict[Hashable, tuple[list[Any], int]] = {}

    @cached_property
    def cubics(self) -> FrameCubics:
        """Its cost grows with the frame range, and most scenes film nothing."""
        return FrameCubics(self._units)

    @property
    def progress(self) -> float:
        return len(self._rolling[0][1]) / len(self.cubics.frames) if self._rolling else 1.0

    def has(self, subject: Hashable) -> bool:
        return subject in self._subjects

    def order(self, subjects: Collection[Hashable], camera: Camera) -> None:
        """Before it begins to roll."""
        shots: list[Any] = []
        self._rolling.append((camera, shots))
        self._subjects |= {subject: (shots, place) for place, subject in enumerate(subjects)}

    def order_bones(self, bones: Collection[Any]) -> None:
        """Of one armature."""
        if wanted := [bone for bone in bones if bone not in self._subjects]:
            armature = wanted[0].id_data
            places = [armature.pose.bones.find(bone.name) for bone in wanted]
            self.order(wanted, lambda depsgraph: bone_matrices(armature, depsgraph)[places])

    def order_poses(self, objects: Collection[bpy.types.Object]) -> None:
        links = {link for obj in objects for link in hierarchy.lineage(obj)}
        owners: list[Any] = [*links, *filter(None, map(skeleton.body_under, links))]

        def camera(depsgraph: bpy.types.Depsgraph) -> Poses:
            poses = Poses(depsgraph)
            for owner in owners:
                poses.of(owner)
            return poses

        if not links <= self._subjects.keys():
            self.order(links, camera)

    def order_value(self, obj: bpy.types.Object, path: str) -> None:
        if (obj, path) not in self._subjects:
            self.order([(obj, path)], lambda depsgraph: obj.evaluated_get(depsgraph).path_resolve(path))

    def roll(self, seconds: float = math.inf) -> bool:
        """Film for about so long, and say whether all is done. It leaves the scene at its first frame."""
        if not self._rolling:
            return True
        deadline = time.perf_counter() + seconds
        for frame in self.cubics.frames[len(self._rolling[0][1]) :].tolist():
            self._units.show(self._scene, frame)
            for camera, shots in self._rolling:
                shots.append(camera(self._view_layer.depsgraph))
            if time.perf_counter() > deadline:
                break
        self._units.show(self._scene, self._units.first_frame)
        if self.progress == 1:
            self._rolling = []
        return not self._rolling

    def of(self, subject: Hashable) -> list[Any]:
        self.roll()
        return self._subjects[subject][0]

    def of_bone(self, bone: Any) -> Array:
        """Its matrix in the armature, in each shot."""
        self.order_bones([bone])
        place = self._subjects[bone][1]
        return np.array([shot[place] for shot in self.of(bone)], dtype=float)

    def of_value(self, obj: bpy.types.Object, path: str) -> Array:
        self.order_value(obj, path)
        return np.array(self.of((obj, path)))

    def of_object(self, obj: bpy.types.Object) -> list[Poses]:
        """In each shot, the poses of it and of all that it hangs from."""
        self.order_poses([obj])
        return self.of(obj)


def bone_matrices(armature: Any, depsgraph: bpy.types.Depsgraph) -> Any:
    """(bones, 4, 4): as they are shown, in the armature's frame."""
    return (
        rows_of(armature.evaluated_get(depsgraph).pose.bones, "matrix", 16).reshape(-1, 4, 4).swapaxes(1, 2)
    )
