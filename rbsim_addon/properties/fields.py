"""The kinds of field that the settings share. A bake reads each one once, unless it is `keyable`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import bpy
from bpy.props import BoolProperty, FloatProperty, FloatVectorProperty, PointerProperty, StringProperty

from ..scene import growth

Update = Callable[[bpy.types.PropertyGroup, bpy.types.Context], None]


def flag(name: str, description: str, default: bool = False, **more: Any) -> Any:
    return BoolProperty(name=name, description=description, default=default, options=set(), **more)


def number(name: str, description: str, default: float = 0.0, **more: Any) -> Any:
    more = {"precision": 3, "step": 10, **more}
    return FloatProperty(name=name, description=description, default=default, options=set(), **more)


def vector(name: str, description: str, default: tuple[float, ...] = (0, 0, 0), **more: Any) -> Any:
    more = {"precision": 3, "step": 10, "subtype": "XYZ", **more}
    return FloatVectorProperty(name=name, description=description, default=default, options=set(), **more)


def point(name: str, description: str, **more: Any) -> Any:
    where = "measured from the body's origin along its own axes, without scale"
    more["update"] = noting_size(more.get("update"))
    return vector(name, f"{description}, {where}", subtype="TRANSLATION", step=1, **more)


def keyable(name: str, description: str, **more: Any) -> Any:
    more = {"precision": 3, "step": 10, **more}
    return FloatProperty(name=name, description=f"{description}. It can be keyframed or driven", **more)


def pointer(name: str, description: str, **more: Any) -> Any:
    return PointerProperty(name=name, description=description, type=bpy.types.Object, **more)


def bone_name() -> Any:
    """The field that stands beside a pointer, named after it with "_bone"."""
    return StringProperty(
        name="Bone", description="A bone of that armature, in place of the object", options=set()
    )


def as_angle(stored: str, name: str, description: str) -> Any:
    """A field for the panels that shows a number in radians in the scene's unit of angle.

    It stores nothing itself.
    """
    return number(
        name,
        description,
        subtype="ANGLE",
        step=100,
        get=lambda settings: getattr(settings, stored),
        set=lambda settings, value: setattr(settings, stored, value),
    )


def noting_size(also: Update | None = None) -> Update:
    """An update for a length, which is meant for the body at its present size."""

    def update(settings: bpy.types.PropertyGroup, context: bpy.types.Context) -> None:
        growth.on_new_length(settings)
        if also:
            also(settings, context)

    return update


def switching_on(switch: str) -> Update:
    """An update that makes a typed value take effect."""

    def update(settings: bpy.types.PropertyGroup, _: bpy.types.Context) -> None:
        setattr(settings, switch, True)

    return update
