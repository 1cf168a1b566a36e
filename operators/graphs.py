"""A bake as curves in the Graph Editor, and as graphs that render."""

from typing import Any

import bpy
from bpy.props import EnumProperty, FloatVectorProperty, StringProperty

import rbsim

from ..rbsim_addon.baking import recording
from ..rbsim_addon.overlays import graph_curves, graph_places, graph_requests, graphs
from ..rbsim_addon.overlays.graph_quantities import listed
from .reporting import Editing, Outcome, attempt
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


def _quantities(_: Any, context: bpy.types.Context, typed: str) -> list[str]:
    """After a comma, they are offered as additions."""
    run, (before, comma, _) = recording.load(context.scene), typed.rpartition(",")
    return [f"{before}{comma and ', '}{name}" for name in graph_requests.offered(run)] if run else []


def _bodies(_: Any, context: bpy.types.Context, _typed: str) -> list[str]:
    run = recording.load(context.scene)
    return list(dict.fromkeys([*run.bodies.tolist(), *(own.source for own, _ in run.columns)])) if run else []


def _name(label: str, description: str, search: Any, default: str = "") -> Any:
    return StringProperty(
        name=label, description=description, default=default, search=search, options={"SKIP_SAVE"}
    )


class RBSIM_OT_make_graph(OfBake):
    """Lay a graph of the bake over the camera's picture. It draws itself as the scene plays, and it renders"""

    bl_idname = "rbsim.make_graph"
    bl_label = "Make Graph"
    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012
    quantity: _name(
        "Quantity",
        "What is drawn: one, or several with commas. If empty, one that suits the bake",
        _quantities,
    )
    body: _name(
        "Body", "Whose it is: a body, a rotor, a thruster or a sensor. If empty, the selected bodies", _bodies
    )
    against: _name("Against", "What goes along the bottom", _quantities, "time")
    against_body: _name("Of", "Whose that is, if it is another body's", _bodies)
    title: StringProperty(
        name="Title", description="If empty, the body and the quantity", options={"SKIP_SAVE"}
    )
    place: EnumProperty(name="Place", items=graph_places.PLACES, options={"SKIP_SAVE"})
    window: FloatVectorProperty(
        name="Window",
        description="Its left, bottom, right and top, as shares of the picture",
        size=4,
        default=(0.5, 0.05, 0.95, 0.95),
        soft_min=0,
        soft_max=1,
        options={"SKIP_SAVE"},
    )

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Outcome:
        return context.window_manager.invoke_props_dialog(self, width=340)

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop(self, "quantity", placeholder="Automatic")
        layout.prop(self, "body", placeholder="Selected")
        layout.prop(self, "against")
        if self.against not in ("", "time"):
            layout.prop(self, "against_body", placeholder="The same body")
        layout.prop(self, "title", placeholder="Automatic")
        layout.prop(self, "place")
        if self.place == "WINDOW":
            column = layout.column(align=True)
            for index, side in enumerate(("Left", "Bottom", "Right", "Top")):
                column.prop(self, "window", index=index, text=side)

    def execute(self, context: bpy.types.Context) -> Outcome:
        def work(warnings: list[str]) -> Outcome:
            is_custom = self.place == "AUTO" and self.properties.is_property_set("window")
            request = graph_requests.Request(
                self.quantity,
                [self.body] if self.body else [],
                self.against,
                self.against_body,
                self.title,
                "WINDOW" if is_custom else self.place,
                self.window[:],
            )
            card = graph_requests.make_graph(context, request)
            warnings += graph_requests.camera_warnings(context.scene)
            self.report({"INFO"}, f"The graph {card[graphs.MARK]['title']!r} is in the camera's view")
            _look_through_camera(context)
            return {"FINISHED"}

        return attempt(self, context, work)


def _look_through_camera(context: bpy.types.Context) -> None:
    if isinstance(context.space_data, bpy.types.SpaceView3D):
        context.space_data.region_3d.view_perspective = "CAMERA"


class RBSIM_OT_update_graphs(OfBake):
    """Make the graphs again, for the present bake, camera and size of picture"""

    bl_idname = "rbsim.update_graphs"
    bl_label = "Update Graphs"

    def execute(self, context: bpy.types.Context) -> Outcome:
        def work(warnings: list[str]) -> Outcome:
            warnings += graph_requests.update_graphs(context)
            return {"FINISHED"}

        return attempt(self, context, work)


class RBSIM_OT_remove_graph(Editing):
    """Delete this graph"""

    bl_idname = "rbsim.remove_graph"
    bl_label = "Remove Graph"
    bl_options = {"UNDO"}  # noqa: RUF012
    title: StringProperty(name="Title", description="If empty, all graphs", options={"SKIP_SAVE"})

    def work(self, context: bpy.types.Context) -> None:
        cards = graphs.cards_of(context.scene)
        titles = [card[graphs.MARK]["title"] for card in cards]
        if self.title and self.title not in titles:
            raise rbsim.ModelError(
                f"There is no graph {self.title!r}. The scene has {listed(titles) or 'none'}."
            )
        for card, title in zip(cards, titles, strict=True):
            if self.title in ("", title):
                graphs.remove(context.scene, card)


CLASSES = (RBSIM_OT_show_curves, RBSIM_OT_make_graph, RBSIM_OT_update_graphs, RBSIM_OT_remove_graph)
