"""Check Scene, and what it found."""

import bpy

from .layout import Closed, paragraph

MOST_SHOWN = 12


class RBSIM_PT_checkup(Closed):
    bl_label = "Check Scene"
    bl_parent_id = "RBSIM_PT_scene"

    def draw(self, context: bpy.types.Context) -> None:
        layout, problems = self.layout, context.window_manager.rbsim.problems
        layout.operator("rbsim.check_scene", icon="VIEWZOOM")
        if problems is None:
            return
        if not problems:
            layout.label(text="The last check found nothing", icon="CHECKMARK")
        for index, problem in enumerate(problems[:MOST_SHOWN]):
            box = layout.box()
            paragraph(box, context, problem.text, "CANCEL" if problem.is_error else "ERROR")
            row = box.row(align=True)
            if problem.owner:
                text = "" if problem.fix else "Select"
                row.operator("rbsim.select_problem", text=text, icon="RESTRICT_SELECT_OFF").index = index
            if problem.fix:
                row.operator("rbsim.fix_problem", text=problem.fix).index = index
        if len(problems) > MOST_SHOWN:
            layout.label(text=f"{len(problems) - MOST_SHOWN} more follow these")
