"""The sidebar's tab, and text in it. The notice uses these when there is no engine to import."""

import textwrap
from typing import Any

import bpy


class Sidebar(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "rbsim"


def wrapped(context: bpy.types.Context, text: str, has_icon: bool) -> list[str]:
    """The text in lines as wide as the region, since Blender's labels do not wrap."""
    points = context.region.width / (context.preferences.system.ui_scale or 1)
    return textwrap.wrap(text, max(int((points - (85 if has_icon else 60)) / 5.8), 12))


def paragraph(layout: bpy.types.UILayout, context: bpy.types.Context, text: str, icon: Any = "NONE") -> None:
    column = layout.column(align=True)
    column.scale_y = 0.8
    for line in wrapped(context, text, icon != "NONE"):
        column.label(text=line, icon=icon, translate=False)
        icon = "NONE" if icon == "NONE" else "BLANK1"
