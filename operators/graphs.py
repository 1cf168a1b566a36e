"""A bake as curves in the Graph Editor, and as graphs that render."""

import bpy
from bpy.props import EnumProperty

from ..rbsim_addon.overlays import graph_curves
from .reporting import Outcome, attempt
from .showing import OfBake

# The share of the viewport that a new Graph Editor takes.
GRAPH_SHARE = 0.4


class RBSIM_OT_show_curves(OfBake):
    """Open these curves of the bake in the Graph Editor"""

    bl_idname = "rbsim.show_curves"
    bl_label = "Show Curves"
    kind: EnumProperty(name="Curves", items=graph_curves.KINDS)

    def execute(self, context: bpy.types.Context) -> Outcome:
        def work(_: list[str]) -> Outcome:
            empty = graph_curves.add_plot(context, self.kind)
            context.view_layer.update()
            for obj in context.view_layer.objects:
                obj.select_set(obj == empty)
            if context.area and not bpy.app.background:
                _open_graph_editor(context)
            return {"FINISHED"}

        return attempt(self, context, work)


def _open_graph_editor(context: bpy.types.Context) -> None:
    if not any(area.ui_type == "FCURVES" for area in context.screen.areas):
        before = set(context.screen.areas)
        bpy.ops.screen.area_split(direction="HORIZONTAL", factor=GRAPH_SHARE)
        for area in set(context.screen.areas) - before:
            area.ui_type = "FCURVES"
            area.spaces.active.show_region_ui = False  # type: ignore[attr-defined]
    # It has no size to fit the curves into until it has been drawn.
    bpy.app.timers.register(_frame_curves, first_interval=0.2)


def _frame_curves() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.ui_type == "FCURVES":
                region = next(region for region in area.regions if region.type == "WINDOW")
                with bpy.context.temp_override(window=window, area=area, region=region):
                    bpy.ops.graph.view_all(include_handles=False)


CLASSES = (RBSIM_OT_show_curves,)
