"""The top of the sidebar: Bake, and how the last one went. It stays short, so that the body shows below it."""

import bpy

from .layout import Sidebar, paragraph
from .live import draw_live
from .result import draw_status
from .searches import draw_solve_button, search_step


class RBSIM_PT_scene(Sidebar):
    bl_label = "Simulation"

    def draw(self, context: bpy.types.Context) -> None:
        layout, session = self.layout, context.window_manager.rbsim
        layout.menu("RBSIM_MT_add", text="Add Preset", icon="ADD")
        if session.live:
            draw_live(layout, context, session.live)
        elif session.progress is None:
            _draw_buttons(layout, context)
            draw_status(layout, context)
        else:
            # A label, because a widget under the resting pointer would keep its look after the bake.
            layout.label(text="Running. Esc stops it", icon="PHYSICS")
            if step := search_step():
                paragraph(layout, context, step)
            else:
                text = "Waiting" if session.is_preparing else f"{session.progress:.0%}"
                layout.progress(factor=session.progress, text=text)
        if session.is_preparing or session.is_compiling:
            what = "for this scene" if session.is_preparing else "the engine"
            paragraph(layout, context, f"Compiling {what}, once. You can keep working.", "TIME")
        elif session.compile_error:
            paragraph(layout.box(), context, session.compile_error, "ERROR")


def _draw_buttons(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    row = layout.row(align=True)
    row.scale_y = 1.4
    row.operator("rbsim.bake", icon="PHYSICS")
    row.menu("RBSIM_MT_bake_part", text="", icon="DOWNARROW_HLT")
    draw_solve_button(row, context)
    row = layout.row(align=True)
    row.operator("rbsim.live", icon="PLAY")
    row.operator("rbsim.clear_bake")
    if stopped := context.window_manager.rbsim.stopped_bake:
        box = layout.box()
        paragraph(box, context, f"Stopped at frame {stopped.last_frame}. Keep what is done?", "QUESTION")
        row = box.row(align=True)
        row.operator("rbsim.keep_stopped")
        row.operator("rbsim.discard_stopped")


class RBSIM_MT_bake_part(bpy.types.Menu):
    """Bake only some of the bodies, or some of the frames"""

    bl_label = "Bake a Part"

    def draw(self, context: bpy.types.Context) -> None:
        layout, scene, frame = self.layout, context.scene, context.scene.frame_current
        layout.operator_context = "INVOKE_DEFAULT"
        layout.operator("rbsim.bake", text="Selected").selected = True
        later = layout.row()
        later.enabled = scene.rbsim.result.is_baked and scene.frame_start < frame < scene.frame_end
        later.operator("rbsim.bake", text=f"From Frame {frame}").from_frame = frame
