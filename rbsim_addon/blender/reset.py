"""Putting settings back to their defaults."""

from __future__ import annotations

from collections.abc import Collection

import bpy


def reset(settings: bpy.types.PropertyGroup, but: Collection[str] = ()) -> None:
    """Unset the fields one by one, since unsetting the whole group would free it under a script that still holds it."""
    unset = settings.property_unset
    for name in settings.bl_rna.properties.keys():  # noqa: SIM118
        if name != "rna_type" and name not in but:
            unset(name)
