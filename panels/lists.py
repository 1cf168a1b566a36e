"""The plain panels of the features' lists, drawn from the rows that each declares."""

from __future__ import annotations

from typing import Any, ClassVar

import bpy

from ..rbsim_addon import features
from ..rbsim_addon.features.feature import EntryList
from ..rbsim_addon.scene.hierarchy import active_body
from .layout import OfAnyBody, active_settings, entries, titled


class _OfList(OfAnyBody):
    kind: ClassVar[EntryList]

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return super().poll(context) and hasattr(active_body(context).rbsim, cls.kind.name)


def _draw_list(layout: bpy.types.UILayout, context: bpy.types.Context, kind: EntryList) -> None:
    for head, box, entry in entries(layout, active_settings(context), kind.name):
        if not (kind.head or kind.pointer):
            head.label(text=kind.word)
        for name in kind.head:
            head.prop(entry, name, expand=True)
        for names, when, unless in kind.rows:
            if getattr(entry, when, True) and not any(getattr(entry, switch) for switch in unless):
                _draw_rows(box, entry, names)


def _draw_rows(layout: bpy.types.UILayout, entry: Any, names: tuple[str, ...]) -> None:
    """Draw these fields of an entry: switches side by side, and all else one under another."""
    fields = entry.bl_rna.properties
    together = layout.row() if fields[names[0]].type == "BOOLEAN" else layout.column(align=True)
    for name in names:
        if fields[name].is_array:
            titled(together, entry, name)
        else:
            together.prop(entry, name)


def _panel_of(kind: EntryList) -> type[_OfList]:
    def draw(self: _OfList, context: bpy.types.Context) -> None:
        _draw_list(self.layout, context, kind)

    parent = "" if kind.name == "forces" else "RBSIM_PT_forces"
    fields = {"bl_label": kind.label, "bl_parent_id": parent, "kind": kind, "draw": draw}
    return type(f"RBSIM_PT_{kind.name}", (_OfList,), fields)


# Forces holds the others, so it is first.
_NAMES = ("forces", "springs", "drags", "fins")
PANELS = [
    _panel_of(features.LISTS[name])
    for name in dict.fromkeys((*_NAMES, *features.LISTS))
    if features.LISTS[name].rows
]
