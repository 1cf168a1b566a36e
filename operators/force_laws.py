"""Let a force law that came with a file run."""

import bpy
from bpy.props import StringProperty

from ..rbsim_addon.blender.trusted_texts import trust
from .reporting import Outcome


class RBSIM_OT_allow_force_law(bpy.types.Operator):
    """Let bakes run this text as Python, until the file is closed. It can do all that any script can"""

    bl_idname = "rbsim.allow_force_law"
    bl_label = "Allow"
    bl_options = {"INTERNAL"}  # noqa: RUF012

    text: StringProperty(name="Text", description="The name of the text")

    def execute(self, context: bpy.types.Context) -> Outcome:
        text: bpy.types.Text | None = bpy.data.texts.get(self.text)
        if text is None:
            self.report({"ERROR"}, f"There is no text {self.text!r}.")
            return {"CANCELLED"}
        trust(text)
        return {"FINISHED"}
