"""Letting a library override keep rbsim's settings and its bake. Blender would drop them on reloading."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import bpy
from bpy.props import CollectionProperty

from .owners import owners_in, path_in

OVERRIDABLE: Any = {"LIBRARY_OVERRIDABLE"}


def allow(kind: type[bpy.types.PropertyGroup]) -> None:
    """Make each stored field of a group overridable. Call it before registering the group."""
    for field in kind.__annotations__.values():
        if hasattr(field, "keywords") and "get" not in field.keywords:
            insertion = {"USE_INSERTION"} if field.function is CollectionProperty else set()
            field.keywords["override"] = OVERRIDABLE | insertion


def prepare_for_saving(*_: object) -> None:
    """Have each group overridden field by field.

    Blender 5 overrides as a whole one that only the override or only its linked object has, and cannot load that.
    Looking at a group makes it.
    """
    for obj in bpy.data.objects if bpy.data.libraries else ():
        override: Any = obj.override_library
        if override and override.reference:
            owners = (*owners_in(obj), *owners_in(override.reference))
            groups = {path for owner in owners for path in _groups(owner.rbsim, path_in(owner, "rbsim"))}
            for whole in [each for each in override.properties if each.rna_path in groups]:
                override.properties.remove(whole)


def _groups(group: Any, path: str) -> Iterator[str]:
    yield path
    for name, field in group.bl_rna.properties.items():
        if field.type == "POINTER" and isinstance(field.fixed_type, bpy.types.PropertyGroup):
            yield from _groups(getattr(group, name), f"{path}.{name}")
