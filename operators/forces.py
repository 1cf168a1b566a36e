"""Adding and removing the forces of the active body."""

import bpy
from bpy.props import IntProperty

from ..rbsim_addon.hierarchy import body_of
from .reporting import Outcome


class _OnActiveBody(bpy.types.Operator):
    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        body = body_of(context.object)
        return body is not None and body.library is None


class RBSIM_OT_add_force(_OnActiveBody):
    """Push or twist this body with a steady force or torque"""

    bl_idname = "rbsim.add_force"
    bl_label = "Add Force"

    def execute(self, context: bpy.types.Context) -> Outcome:
        body_of(context.object).rbsim.forces.add()
        return {"FINISHED"}


class RBSIM_OT_remove_force(_OnActiveBody):
    """Remove this force from the body"""

    bl_idname = "rbsim.remove_force"
    bl_label = "Remove Force"

    index: IntProperty(name="Index", min=0)

    def execute(self, context: bpy.types.Context) -> Outcome:
        body = body_of(context.object)
        if self.index >= len(body.rbsim.forces):
            self.report({"ERROR"}, f"{body.name!r} has no force {self.index}; they count from 0.")
            return {"CANCELLED"}
        body.rbsim.forces.remove(self.index)
        return {"FINISHED"}
