"""Leaving new objects selected."""

from __future__ import annotations

from collections.abc import Sequence

import bpy


def select_only(context: bpy.types.Context, objects: Sequence[bpy.types.Object]) -> None:
    """The first becomes the active one."""
    context.view_layer.update()
    for obj in list(context.view_layer.objects.selected):
        obj.select_set(False)
    for obj in objects:
        obj.select_set(True)
    context.view_layer.objects.active = objects[0] if objects else None
