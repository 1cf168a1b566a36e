"""The curves and graphs of a bake."""

import bpy

from ..rbsim_addon.overlays import generated_objects, graphs
from ..rbsim_addon.overlays.graph_curves import KINDS
from .layout import Sidebar


class RBSIM_PT_graphs(Sidebar):
    bl_label = "Graphs"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        row = layout.row(align=True)
        row.operator_context = "EXEC_DEFAULT"
        row.operator("rbsim.make_graph", icon="GRAPH")
        row.operator_context = "INVOKE_DEFAULT"
        row.operator("rbsim.make_graph", text="Choose...")
        if cards := graphs.cards_of(context.scene):
            box = layout.box().column(align=True)
            for card in cards:
                row, title = box.row(), card[graphs.MARK]["title"]
                row.label(text=title, translate=False)
                row.operator("rbsim.remove_graph", text="", icon="X", emboss=False).title = title
            row, stale = layout.row(), generated_objects.titles(context.scene, only_outdated=True)
            row.alert = any(card[graphs.MARK]["key"] in stale for card in graphs.cards_of(context.scene))
            row.operator("rbsim.update_graphs", icon="FILE_REFRESH")
        layout.label(text="Open in the Graph Editor")
        grid = layout.grid_flow(row_major=True, columns=3, even_columns=True, align=True)
        for kind, label, _ in KINDS:
            grid.operator("rbsim.show_curves", text=label).kind = kind


PANELS = (RBSIM_PT_graphs,)
