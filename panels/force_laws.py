"""The active body's force laws."""

import bpy

from ..rbsim_addon.blender.trusted_texts import is_trusted
from .layout import OfAnyBody, active_settings, entries, paragraph


class RBSIM_PT_force_laws(OfAnyBody):
    bl_label = "Force Laws"
    bl_parent_id = "RBSIM_PT_forces"

    def draw(self, context: bpy.types.Context) -> None:
        settings = active_settings(context)
        for head, box, entry in entries(self.layout, settings, "force_laws"):
            head.prop(entry, "text", text="")
            if entry.text and not is_trusted(entry.text):
                paragraph(box, context, "It came with the file. Read it before you let it run.", "ERROR")
                box.operator("rbsim.allow_force_law").text = entry.text.name
