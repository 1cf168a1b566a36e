"""The sidebar's tab, and text in it. The notice uses these when there is no engine to import."""

import textwrap
from typing import Any

import bpy


class Sidebar(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "rbsim"


def paragraph(layout: bpy.types.UILayout, context: bpy.types.Context, text: str, icon: Any = "NONE") -> None:
    """Draw text wrapped to the region's width, since Blender's labels do not wrap."""
    points = context.region.width / (context.preferences.system.ui_scale or 1)
    column = layout.column(align=True)
    column.scale_y = 0.8
    for line in textwrap.wrap(text, max(int((points - (60 if icon == "NONE" else 85)) / 5.8), 12)):
        column.label(text=line, icon=icon, translate=False)
        icon = "NONE" if icon == "NONE" else "BLANK1"
