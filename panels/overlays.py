"""What is drawn over the viewport, and the objects and lessons that show a bake."""

import bpy

from ..rbsim_addon.lessons.topics import TOPICS
from ..rbsim_addon.overlays.vectors import KINDS
from ..rbsim_addon.properties.overlay import OF_MATTER, OF_RUN
from .layout import Sidebar, paragraph


class RBSIM_MT_lessons(bpy.types.Menu):
    bl_label = "Lesson"

    def draw(self, context: bpy.types.Context) -> None:
        for name, topic in TOPICS.items():
            self.layout.operator("rbsim.make_lesson", text=topic.collection).preset = name.upper()


class RBSIM_PT_overlays(Sidebar):
    bl_label = "Overlays and Arrows"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw_header(self, context: bpy.types.Context) -> None:
        self.layout.prop(context.scene.rbsim.overlay, "enabled", text="")

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings, session = self.layout, context.scene.rbsim.overlay, context.window_manager.rbsim
        has_run = context.scene.rbsim.result.is_baked or session.live is not None
        for names, is_active in (
            (("joints", "links", *OF_MATTER), True),
            (OF_RUN, has_run),
            (KINDS, has_run),
        ):
            column = layout.column(align=True)
            column.active, column.scale_y = settings.enabled and is_active, 0.9
            for name in names:
                column.prop(settings, name)
        layout.prop(settings, "only_selected")
        layout.prop(settings, "size")
        if settings.enabled and session.overlay_note:
            paragraph(layout, context, session.overlay_note, "INFO")
        layout.prop(settings, "labels")
        layout.operator("rbsim.trace_point", icon="PIVOT_CURSOR")
        layout.operator("rbsim.make_illustrations", icon="RENDER_STILL")


class RBSIM_PT_lesson(Sidebar):
    bl_label = "Lesson"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        layout.operator("rbsim.make_lesson", icon="RENDER_ANIMATION")
        layout.menu("RBSIM_MT_lessons", text="Lesson in a New Scene")
        layout.operator("rbsim.add_riding_camera", icon="CAMERA_DATA")


PANELS = (RBSIM_MT_lessons, RBSIM_PT_overlays, RBSIM_PT_lesson)
