"""Putting settings back to their defaults."""

from __future__ import annotations

from collections.abc import Collection

import bpy


def reset(settings: bpy.types.PropertyGroup, but: Collection[str] = ()) -> None:
    """Unset the fields one by one, since unsetting the whole group would free it under a script that still holds it."""
    for name in list(settings.bl_rna.properties.keys()):
        if name not in ("rna_type", *but):
            settings.property_unset(name)
