"""An owner's curves by who made them, and the note of how its bake left it."""

from __future__ import annotations

import functools
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

import bpy
import numpy as np

from ..blender import fcurves, stamps
from ..blender.effect_marks import THRUST_PATH
from ..blender.owners import Owner, owners_in, path_in
from ..blender.transform_channels import KEYABLE_PATHS, MODE, PATHS, Channel, Channels
from ..blender.units import Array

PARKED = "rbsim.backup."
_OUTPUTS = ("rbsim.output.", THRUST_PATH)
WIDTHS = ("bbone_scalein", "bbone_scaleout")
_SWITCHES = ("constraints[", *WIDTHS)
_PATH = re.compile(rf'(pose\.bones\["(?:[^"\\]|\\.)*"\]\.)?({re.escape(PARKED)})?(.*)', re.DOTALL)
_LENGTHS = [4 if path.endswith(("quaternion", "axis_angle")) else 3 for path in PATHS]


@dataclass
class OwnerCurves:
    """The transform curves of an object or a bone, and all else that a bake keyed on it.

    Attributes:
        baked, outputs, switches: the bake's. The last turn constraints off, and widen bendy bones.
        parked: the user's, which the bake set aside.
        live: the user's, which play.
    """

    baked: dict[Channel, bpy.types.FCurve] = field(default_factory=dict)
    outputs: list[bpy.types.FCurve] = field(default_factory=list)
    switches: list[bpy.types.FCurve] = field(default_factory=list)
    parked: dict[Channel, bpy.types.FCurve] = field(default_factory=dict)
    live: dict[Channel, bpy.types.FCurve] = field(default_factory=dict)

    @property
    def playing(self) -> dict[Channel, bpy.types.FCurve]:
        return self.baked | self.live

    @property
    def own(self) -> dict[Channel, bpy.types.FCurve]:
        return self.parked | self.live


def split_path(curve: bpy.types.FCurve) -> tuple[str, bool, str]:
    """The start of its path that names a bone, whether it is parked, and the rest of its path."""
    return _split(curve.data_path)


@functools.lru_cache(maxsize=4096)
def _split(path: str) -> tuple[str, bool, str]:
    match = _PATH.fullmatch(path)
    assert match
    return match[1] or "", bool(match[2]), match[3]


def by_owner(curves: list[bpy.types.FCurve]) -> dict[str, OwnerCurves]:
    """Sort curves by the `path_in` of their owner."""
    found: dict[str, OwnerCurves] = defaultdict(OwnerCurves)
    for curve in curves:
        (prefix, is_parked, path), is_baked = split_path(curve), fcurves.is_baked(curve)
        if path in KEYABLE_PATHS:
            mine = found[prefix]
            kind = mine.parked if is_parked else mine.baked if is_baked else mine.live
            kind[path, curve.array_index] = curve
        elif is_baked and path.startswith(_OUTPUTS):
            found[prefix].outputs.append(curve)
        elif is_baked and path.startswith(_SWITCHES):
            found[prefix].switches.append(curve)
    return found


def curves_of(owner: Owner) -> OwnerCurves:
    prefix, found = path_in(owner, ""), fcurves.curves_of(fcurves.animated_by(owner))
    return by_owner([curve for curve in found if curve.data_path.startswith(prefix)] if prefix else found)[
        prefix
    ]


def unbaked_curves(block: Any) -> list[tuple[str, bpy.types.FCurve]]:
    """The curves that would play on any data-block without the bake, each with the path that it would have."""
    found = []
    owners = owners_in(block) if isinstance(block, bpy.types.Object) else ()
    baked = {path_in(owner, "") for owner in owners if owner.rbsim.backup.is_baked}
    for curve in filter(fcurves.is_in_effect, fcurves.curves_of(block)):
        prefix, is_parked, path = split_path(curve)
        if (
            fcurves.is_baked(curve)
            and not is_parked
            and (path in KEYABLE_PATHS or path.startswith(_SWITCHES))
        ):
            counts = prefix not in baked
        else:
            counts = prefix in baked if is_parked else not path.startswith((*_OUTPUTS, "rbsim.spare."))
        if counts:
            found.append((prefix + path, curve))
    return found


def note(owner: Owner, curves: OwnerCurves, frame: float, channels: Channels | None = None) -> None:
    """Note how the owner stands at the first frame of its bake, by default with its channels as they are."""
    backup, left = owner.rbsim.backup, channels or Channels.shown(owner).keyed(curves.playing, frame)
    backup.is_noted, backup.frame, backup.checksum = True, frame, stamps.checksum(curves.playing.values())
    backup.left = [part for path in PATHS for part in left.values[path]]
    backup.left_mode = left.rotation_mode
    if channels is None and isinstance(owner, bpy.types.Object):
        backup.left_inverse = left.parent_inverse.ravel().tolist()
        backup.parent_name = owner.parent.name if owner.parent else ""
        backup.landmarks = landmarks(owner).ravel().tolist()


def as_left(owner: Owner) -> Channels:
    """The owner's channels at the first frame of its bake, as they were noted."""
    backup = owner.rbsim.backup
    parts = iter(backup.left[:])
    values = {
        path: tuple(next(parts) for _ in range(width)) for path, width in zip(PATHS, _LENGTHS, strict=True)
    }
    left = Channels(backup.left_mode, values, np.eye(4))
    if isinstance(owner, bpy.types.Object):
        return replace(left, parent_inverse=np.reshape(backup.left_inverse[:], (4, 4)))
    return left


def landmarks(obj: Any) -> Array:
    """Three points of its geometry in its own frame, which show whether its origin has moved under that."""
    if obj.type == "MESH" and (count := len(vertices := obj.data.vertices)):
        return np.array([vertices[index].co[:] for index in (0, count // 2, -1)])
    if obj.type in ("CURVE", "SURFACE") and obj.data.splines:
        points = obj.data.splines[0].bezier_points or obj.data.splines[0].points
        return np.array([points[index].co[:3] for index in (0, len(points) // 2, -1)])
    child: Any = bpy.data.objects.get(obj.rbsim.backup.landmark_child)
    if child is None or child.parent != obj:
        return np.zeros((3, 3))
    place = np.array(child.matrix_parent_inverse @ child.matrix_basis)
    return np.asarray(landmarks(child) @ place[:3, :3].T + place[:3, 3])


def hold(owner: Owner, path: str, frame: float) -> None:
    """Key a channel once at its present value, so that the baked action plays right wherever it is used."""
    value = fcurves.mode_number(owner.rotation_mode) if path == MODE else getattr(owner, path)
    for index, part in enumerate(np.ravel(value)):
        key_steps(
            fcurves.animated_by(owner), path_in(owner, path), index, np.array([frame]), np.array([part])
        )


def key_steps(obj: bpy.types.Object, path: str, index: int, frames: Array, values: Any) -> None:
    curve, still = fcurves.ensure_curve(obj, path, index, fcurves.BAKE_GROUP), np.zeros(len(frames))
    points = fcurves.key_points(frames, values.astype(float), still, still)
    fcurves.put_keys(curve, points, "CONSTANT")
    stamps.stamp(curve, points[0])
