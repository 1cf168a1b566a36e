"""A bake as arrows and trails that render."""

import bpy

from ..rbsim_addon.overlays import arrows_and_trails
from .reporting import Outcome, attempt, is_idle


class OfBake(bpy.types.Operator):
    bl_options = {"UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Bake first")
        return is_idle(cls, context) and context.scene.rbsim.result.is_baked


class RBSIM_OT_make_illustrations(OfBake):
    """Turn the paths, angular momentum and thrust that the overlays show into keyed objects that render"""

    bl_idname = "rbsim.make_illustrations"
    bl_label = "Make Arrows and Trails"

    def execute(self, context: bpy.types.Context) -> Outcome:
        def work(_: list[str]) -> Outcome:
            self.report({"INFO"}, f"Arrows and trails made: {arrows_and_trails.add_illustrations(context)}")
            return {"FINISHED"}

        return attempt(self, context, work)


CLASSES = (RBSIM_OT_make_illustrations,)
