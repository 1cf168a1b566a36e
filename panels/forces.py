"""The forces, springs and drag on the active body."""

import bpy

from .layout import OfBody, body_of, entries, far_end, switched, titled


class RBSIM_PT_forces(OfBody):
    bl_label = "Forces"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw(self, context: bpy.types.Context) -> None:
        for head, box, force in entries(self.layout, body_of(context.object).rbsim, "forces", "Force"):
            head.prop(force, "frame", expand=True)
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


class RBSIM_PT_springs(OfBody):
    bl_label = "Springs"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw(self, context: bpy.types.Context) -> None:
        for head, box, spring in entries(self.layout, body_of(context.object).rbsim, "springs", "Spring"):
            far_end(head, spring)
            titled(box, spring, "point")
            titled(box, spring, "other_point")
            column = box.column(align=True)
            column.prop(spring, "stiffness")
            column.prop(spring, "damping")
            switched(box, spring, "length", "Length (m)")


class RBSIM_PT_drag(OfBody):
    bl_label = "Drag"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw(self, context: bpy.types.Context) -> None:
        for head, box, drag in entries(self.layout, body_of(context.object).rbsim, "drags", "Drag"):
            head.prop(drag, "use_axes")
            head.prop(drag, "use_point")
            column = box.column(align=True)
            for name in ("linear", "quadratic", "angular"):
                if drag.use_axes:
                    titled(column, drag, f"{name}_axes")
                else:
                    column.prop(drag, name)
            if drag.use_point:
                titled(box, drag, "point")
