"""Copying and comparing F-curves, with every handle and modifier."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bpy

from . import fcurves


def copy_curve(curve: bpy.types.FCurve, obj: bpy.types.Object, path: str = "") -> bpy.types.FCurve:
    """Add a copy of a curve to the action that the object has, for the same property unless a `path` is given."""
    copy = fcurves.new_curve(obj, curve.data_path, curve.array_index, curve.group.name if curve.group else "")
    _copy_fields(curve, copy)
    copy.data_path = path or curve.data_path
    copy.keyframe_points.add(len(curve.keyframe_points))
    for key, new in zip(curve.keyframe_points, copy.keyframe_points, strict=True):
        _copy_fields(key, new)
    _copy_modifiers(curve, copy)
    copy.update()
    return copy


def merge_into(curve: bpy.types.FCurve, newer: bpy.types.FCurve) -> None:
    """Give a curve the keys and modifiers of another, as if they had been set on it."""
    for key in newer.keyframe_points:
        _copy_fields(key, curve.keyframe_points.insert(key.co[0], key.co[1], options={"FAST"}))
    _copy_modifiers(newer, curve)
    curve.update()


def contents(curves: Iterable[bpy.types.FCurve]) -> list[object]:
    """All that the curves hold, as plain values that can be compared."""
    return [
        [_fields(part) for part in (curve, *curve.keyframe_points, *curve.modifiers)]
        for curve in sorted(curves, key=lambda curve: (curve.data_path, curve.array_index))
    ]


def _copy_modifiers(curve: bpy.types.FCurve, target: bpy.types.FCurve) -> None:
    for modifier in curve.modifiers:
        copy: Any = target.modifiers.new(modifier.type)
        # Twice, since some fields limit or size others.
        for _ in range(2):
            _copy_fields(modifier, copy)
        for point in getattr(modifier, "control_points", ()):
            _copy_fields(point, copy.control_points.add(point.frame))


def _copy_fields(source: Any, target: Any) -> None:
    for name, value in _fields(source).items():
        if (
            not hasattr(value, "__len__")
            or isinstance(value, str)
            or len(value) == len(getattr(target, name))
        ):
            setattr(target, name, value)


def _fields(struct: Any) -> dict[str, Any]:
    """Its plain editable values, apart from what is selected and the `_ui` views of others."""
    return {
        name: tuple(getattr(struct, name)) if getattr(field, "is_array", False) else getattr(struct, name)
        for name, field in struct.bl_rna.properties.items()
        if not (field.is_readonly or field.type in ("POINTER", "COLLECTION"))
        and not (name.startswith("select") or name.endswith("_ui") or name == "is_valid")
    }
