"""What the sidebar's panels have in common."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy

from ..rbsim_addon.properties.body import ONE_FREEDOM

MOST_WARNINGS_SHOWN = 5


class Sidebar(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "rbsim"


def paragraph(layout: bpy.types.UILayout, context: bpy.types.Context, text: str, icon: Any = "NONE") -> None:
    """Blender's labels do not wrap."""
    points = context.region.width / (context.preferences.system.ui_scale or 1)
    column = layout.column(align=True)
    column.scale_y = 0.8
    for line in textwrap.wrap(text, max(int((points - (60 if icon == "NONE" else 85)) / 5.8), 12)):
        column.label(text=line, icon=icon, translate=False)
        icon = "NONE" if icon == "NONE" else "BLANK1"


def readout(layout: bpy.types.UILayout, label: str, *values: str) -> None:
    row = layout.split(factor=0.5)
    left, right = row.column(align=True), row.column(align=True)
    left.alignment = "RIGHT"
    left.label(text=label)
    for value in values:
        right.label(text=value, translate=False)


def titled(layout: bpy.types.UILayout, settings: bpy.types.PropertyGroup, name: str) -> None:
    """A vector in one row under its name, which leaves room for the unit."""
    column = layout.column(align=True)
    column.label(text=settings.bl_rna.properties[name].name)
    column.row(align=True).prop(settings, name, text="")


def body_of(obj: bpy.types.Object | None) -> bpy.types.Object | None:
    """The object if it is a body, else the body that it is a part of."""
    while obj is not None and not obj.rbsim.enabled:
        obj = obj.parent
    return obj


def has_faces(obj: bpy.types.Object) -> bool:
    """Whether it is of a kind that can."""
    return obj.type not in ("EMPTY", "CAMERA", "LIGHT") or obj.is_instancer


class OfBody(Sidebar):
    """A panel about the active body."""

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return body_of(context.object) is not None


class OfJoint(OfBody):
    """A panel that shows for some kinds of joint."""

    joints: tuple[str, ...] = ONE_FREEDOM

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        body = body_of(context.object)
        return body is not None and body.rbsim.joint in cls.joints


class JointUnits(NamedTuple):
    position: str
    speed: str
    effort: str
    stiffness: str
    damping: str
    inertia: str

    @classmethod
    def of(cls, settings: Any) -> JointUnits:
        if settings.joint == "PRISMATIC":
            return cls("m", "m/s", "N", "N/m", "N·s/m", "kg")
        return cls("rad", "rad/s", "N·m", "N·m/rad", "N·m·s", "kg·m²")


def switched(layout: bpy.types.UILayout, settings: Any, name: str, text: str, shown: str = "") -> None:
    """A value beside the box that puts it to use."""
    row = layout.row(align=True)
    row.prop(settings, f"use_{name}", text="")
    value = row.row(align=True)
    value.active = getattr(settings, f"use_{name}")
    value.prop(settings, shown or name, text=text)


def keyed(layout: bpy.types.UILayout, settings: Any, name: str, text: str, index: int = -1) -> None:
    """A value beside the dot that keyframes it."""
    row = layout.row(align=True)
    row.prop(settings, name, text=text, index=index)
    row.prop_decorator(settings, name, index=index)


def entries(
    layout: bpy.types.UILayout, settings: Any, name: str, word: str
) -> Iterator[tuple[bpy.types.UILayout, bpy.types.UILayout, Any]]:
    """For each entry of a list: the top row of its box, the box, and the entry. A button to add one follows."""
    for index, entry in enumerate(getattr(settings, name)):
        box = layout.box()
        row = box.row()
        head = row.row(align=True)
        remove = row.operator("rbsim.remove_entry", text="", icon="X", emboss=False)
        remove.kind, remove.index = name.upper(), index
        yield head, box, entry
    layout.operator("rbsim.add_entry", text=f"Add {word}", icon="ADD").kind = name.upper()


def far_end(layout: bpy.types.UILayout, entry: Any) -> None:
    if entry.use_other and entry.other is None:
        layout.alert = True
        layout.prop(entry, "use_other", text="")
    layout.prop(entry, "other", text="", placeholder="Deleted" if entry.use_other else "The world")


def rpm(layout: bpy.types.UILayout, spin: float) -> None:
    if spin:
        row = layout.row()
        row.alignment = "RIGHT"
        row.label(text=f"{spin * 60 / math.tau:.5g} rpm")
