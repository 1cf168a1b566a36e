"""Putting settings back to their defaults."""

from __future__ import annotations

import bpy


def reset(settings: bpy.types.PropertyGroup) -> None:
    """Field by field: unsetting the whole group would free it under a script that still holds it."""
    for name in list(settings.bl_rna.properties.keys()):
        if name != "rna_type":
            settings.property_unset(name)
