"""The objects that show a Spec's frames and shapes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np

import rbsim
from rbsim.rotations import Rotation

from ..shapes.build_shapes import mesh_of
from .rig import BuiltRig


def add_frame(
    rig: BuiltRig,
    name: str,
    parent: bpy.types.Object | None,
    position: Any,
    turn: Rotation,
    size: float,
    mesh: bpy.types.Mesh | None = None,
) -> bpy.types.Object:
    """Add an Empty, or an object with this mesh, at this place on its parent. Lengths are in metres."""
    obj = _place(rig, bpy.data.objects.new(name, mesh), parent, position)
    obj.rotation_euler = turn.as_euler("xyz", intrinsic=False).tolist()
    obj.empty_display_size = size / rig.units.metres
    return obj


def add_shapes(
    rig: BuiltRig, parent: bpy.types.Object, shapes: Iterable[rbsim.Shape]
) -> list[bpy.types.Object]:
    parts = []
    for shape in shapes:
        kind = type(shape).__name__
        label = shape.name or f"{parent.name} {kind}"
        part = bpy.data.objects.new(label, mesh_of(shape, label, rig.units.metres))
        _place(rig, part, parent, shape.position)
        part.rotation_mode = "QUATERNION"
        part.rotation_quaternion = list(shape.orientation)
        part.rbsim.shape, part.rbsim.use_shape = kind.upper(), not shape.decorative
        if not shape.visible:
            part.hide_render, part.display_type = True, "WIRE"
        if isinstance(shape, rbsim.Mesh):
            part.rbsim.collision = shape.collision.upper()
        parts.append(part)
    return parts


def _place(
    rig: BuiltRig, obj: bpy.types.Object, parent: bpy.types.Object | None, position: Any
) -> bpy.types.Object:
    rig.collection.objects.link(obj)
    obj.parent, obj.rbsim.order = parent, next(rig.orders)
    obj.location = (np.divide(position, rig.units.metres) + (rig.origin if parent is None else 0)).tolist()
    return obj
