"""Finding the instances that an emitter shows, each on the frame on which it is first seen."""

from __future__ import annotations

import hashlib
import itertools
from collections import defaultdict
from typing import Any, NamedTuple

import bmesh
import bpy
import numpy as np

from ..blender import fcurves, matrices, messages, modifiers
from ..blender.units import Array
from ..rig.crowds import Prototype
from ..rig.rig import ReadRig
from ..scene import hierarchy
from ..scene.timeline import can_move
from ..shapes.read_shapes import Surface, faces_of

MOST_INSTANCES = 100_000
# It fills the levels of a persistent id that are not in use.
_NO_LEVEL = 2**31 - 1


class Piece(NamedTuple):
    """`world` is its matrix on that frame, and `velocity` that of its particle, in lengths a second."""

    frame: float
    kind: int
    world: Array
    velocity: tuple[float, ...]


class Emitted:
    """It steps through the frames if the instances can change, and ends on the first.

    Attributes:
        surfaces, prototypes: of each kind of piece.
    """

    def __init__(self, rig: ReadRig, emitter: bpy.types.Object) -> None:
        self._emitter, self._depsgraph = emitter, rig.timeline.depsgraph
        self._pieces: dict[tuple[Any, ...], Piece] = {}
        self._kinds: dict[object, int | None] = {}
        self.surfaces: list[Surface] = []
        self.prototypes: list[Prototype] = []
        self._is_in_order = not emitter.particle_systems
        steps = 0 if rig.timeline.is_frozen or not _changes(emitter) else rig.units.intervals
        try:
            for frame in rig.units.first_frame + np.arange(steps + 1.0):
                rig.timeline.go_to(frame)
                self._look(float(frame))
        finally:
            rig.timeline.go_to(rig.units.first_frame)

    def bodies(self) -> tuple[list[list[Piece]], bool]:
        """The pieces of each of the outermost instances, and whether they are those one for one, in their order."""
        paths = list(map(_path, self._pieces))
        depth = next(
            (at for at, levels in enumerate(zip(*paths, strict=False)) if at and len(set(levels)) > 1), 1
        )
        found = defaultdict(list)
        for path, piece in zip(paths, self._pieces.values(), strict=True):
            found[path[: 3 if path[0] else depth + 1]].append(piece)
        bodies = [[piece for piece in pieces if piece.frame == pieces[0].frame] for pieces in found.values()]
        return bodies, self._is_in_order and len(bodies) == len(paths)

    def _look(self, frame: float) -> None:
        evaluated, pieces, seen = self._emitter.evaluated_get(self._depsgraph), self._pieces, []
        kinds: dict[int, int | None] = {}
        for instance in self._depsgraph.object_instances:
            if instance.parent != evaluated:
                continue
            system = instance.particle_system
            seen.append(key := (system.name if system else "", *instance.persistent_id[:]))
            if key in pieces or (shown := instance.object).type != "MESH":
                continue
            if (address := shown.data.as_pointer()) not in kinds:
                kinds[address] = self._kind_of(shown)
            world = matrices.array_of(instance.matrix_world)
            if (kind := kinds[address]) is not None and not matrices.is_flat(world[:3, :3]):
                pieces[key] = Piece(frame, kind, world, _velocity(system, key))
            if len(pieces) > MOST_INSTANCES:
                raise messages.refusal(self._emitter, f"has over {MOST_INSTANCES:,} instances. Make fewer.")
        self._is_in_order &= seen == list(pieces)

    def _kind_of(self, shown: Any) -> int | None:
        """Blender makes the meshes anew on each frame, so they are known by what they hold."""
        if not (found := faces_of(shown)):
            return None
        materials = tuple(slot.material and slot.material.original for slot in shown.material_slots)
        materials = materials or tuple(each and each.original for each in shown.data.materials)
        key = hashlib.sha256(b"".join(rows.tobytes() for rows in found[0])).digest(), materials
        if key not in self._kinds:
            mesh = bmesh.new()
            mesh.from_mesh(shown.data)
            self._kinds[key] = len(self.surfaces)
            self.surfaces += found
            self.prototypes.append(Prototype(mesh, materials))
        return self._kinds[key]


def _path(key: tuple[Any, ...]) -> tuple[Any, ...]:
    """The name of its particle system, and its levels from the outermost. Of a particle's, the second is its index."""
    return key[0], *(level for level in key[:0:-1] if level != _NO_LEVEL)


def _velocity(system: Any, key: tuple[Any, ...]) -> tuple[float, ...]:
    if system and system.settings.type == "EMITTER" and (index := _path(key)[2]) < len(system.particles):
        return tuple(system.particles[index].velocity)
    return 0.0, 0.0, 0.0


def _changes(emitter: bpy.types.Object) -> bool:
    operands = modifiers.operands(emitter)
    carriers = itertools.chain.from_iterable(map(hierarchy.lineage, operands))
    return (
        any(system.settings.type == "EMITTER" for system in emitter.particle_systems)
        or any(map(modifiers.changes_by_itself, (emitter, *operands)))
        or any(can_move(obj) or fcurves.changing_paths(obj, "pose.") for obj in carriers)
    )
