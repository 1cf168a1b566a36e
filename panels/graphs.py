"""The curves and graphs of a bake."""

import bpy

from ..rbsim_addon.overlays.graph_curves import KINDS
from .layout import Sidebar


class RBSIM_PT_graphs(Sidebar):
    bl_label = "Graphs"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.label(text="Open in the Graph Editor", icon="GRAPH")
        row = self.layout.row(align=True)
        for kind, label, _ in KINDS:
            row.operator("rbsim.show_curves", text=label).kind = kind


PANELS = (RBSIM_PT_graphs,)
