"""What the sidebar's panels have in common."""

from __future__ import annotations

import textwrap
from typing import Any

import bpy


class Sidebar(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "rbsim"


def paragraph(layout: bpy.types.UILayout, context: bpy.types.Context, text: str, icon: Any = "NONE") -> None:
    """Blender's labels do not wrap."""
    points = context.region.width / context.preferences.system.ui_scale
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


class OfBody(Sidebar):
    """A panel about the active body."""

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return body_of(context.object) is not None
