"""Add a flame or a rotor's disc."""

import bpy

from ..rbsim_addon.authoring.effects import add_effect, source_of
from .reporting import Outcome, attempt, is_idle


class RBSIM_OT_add_effect(bpy.types.Operator):
    """Add a flame to this thruster, or a blurred disc to this rotor, which follows the baked thrust"""

    bl_idname = "rbsim.add_effect"
    bl_label = "Add Flame or Disc"
    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return is_idle(cls, context) and source_of(context.object) is not None

    def execute(self, context: bpy.types.Context) -> Outcome:
        def work(_: list[str]) -> Outcome:
            add_effect(context, source_of(context.object))
            return {"FINISHED"}

        return attempt(self, context, work)
