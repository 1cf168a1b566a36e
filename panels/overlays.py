"""What is drawn over the viewport, and the curves and objects that show a bake."""

import bpy

from ..rbsim_addon.properties.overlay import OF_MATTER, OF_RUN
from .layout import Sidebar, paragraph


class RBSIM_PT_overlays(Sidebar):
    bl_label = "Overlays"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw_header(self, context: bpy.types.Context) -> None:
        self.layout.prop(context.scene.rbsim.overlay, "enabled", text="")

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings, session = self.layout, context.scene.rbsim.overlay, context.window_manager.rbsim
        has_run = context.scene.rbsim.result.is_baked or session.live is not None
        for names, is_active in ((("joints", "links", *OF_MATTER), True), (OF_RUN, has_run)):
            column = layout.column(align=True)
            column.active = settings.enabled and is_active
            for name in names:
                column.prop(settings, name)
        layout.prop(settings, "only_selected")
        layout.prop(settings, "size")
        if settings.enabled and session.overlay_note:
            paragraph(layout, context, session.overlay_note, "INFO")
        layout.operator("rbsim.make_illustrations", icon="RENDER_STILL")


PANELS = (RBSIM_PT_overlays,)
