"""The forces on the active body."""

import bpy

from .layout import OfBody, body_of, titled


class RBSIM_PT_forces(OfBody):
    bl_label = "Forces"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw(self, context: bpy.types.Context) -> None:
        for index, force in enumerate(body_of(context.object).rbsim.forces):
            box = self.layout.box()
            row = box.row()
            row.prop(force, "frame", expand=True)
            row.operator("rbsim.remove_force", text="", icon="X", emboss=False).index = index
            titled(box, force, "force")
            titled(box, force, "torque")
            row = box.row()
            row.prop(force, "use_point")
            row.prop(force, "use_end")
            if force.use_point:
                titled(box, force, "point")
            times = box.column(align=True)
            times.prop(force, "start")
            if force.use_end:
                times.prop(force, "end")
        self.layout.operator("rbsim.add_force", icon="ADD")
