"""The active body's force laws."""

import bpy

from ..rbsim_addon.blender.trusted_texts import is_trusted
from .layout import OfAnyBody, entries, named_body, paragraph


class RBSIM_PT_force_laws(OfAnyBody):
    bl_label = "Force Laws"

    def draw(self, context: bpy.types.Context) -> None:
        settings = named_body(self.layout, context).rbsim
        for head, box, entry in entries(self.layout, settings, "force_laws"):
            head.prop(entry, "text", text="")
            if entry.text and not is_trusted(entry.text):
                paragraph(box, context, "It came with the file. Read it before you let it run.", "ERROR")
                box.operator("rbsim.allow_force_law").text = entry.text.name
