"""Aircraft: the active rotor, and what flies the active body."""

from typing import Any

import bpy

from ..rbsim_addon.properties.flight import UNCONTROLLED
from ..rbsim_addon.scene.hierarchy import body_of, rotor_of
from .layout import OfBody, Sidebar, effect_button, entries, keyed, paragraph, readout, rpm, switched


def _runs_on_its_own(rotor: bpy.types.Object) -> bool:
    body = body_of(rotor)
    while body is not None and body.rbsim.joint == "FIXED":
        body = body_of(body.parent)
    return body is None or body.rbsim.flight.mode == "ROTORS"


class RBSIM_PT_rotor(Sidebar):
    bl_label = "Rotor"
    bl_parent_id = "RBSIM_PT_control"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        obj = context.object
        return rotor_of(obj) is not None or body_of(obj) not in (None, obj)

    def draw_header(self, context: bpy.types.Context) -> None:
        self.layout.prop((rotor_of(context.object) or context.object).rbsim.rotor, "enabled", text="")

    def draw(self, context: bpy.types.Context) -> None:
        layout, obj = self.layout, rotor_of(context.object)
        if obj is None:
            paragraph(layout, context, f"Tick the box to make {context.object.name} a rotor.")
            return
        rotor, output = obj.rbsim.rotor, obj.rbsim.output
        layout.label(text=obj.name, icon="FORCE_VORTEX", translate=False)
        layout.row().prop(rotor, "kind", expand=True)
        row = layout.split(factor=0.35, align=True)
        row.prop(rotor, "axis", text="")
        row.prop(rotor, "spin", text="")
        draw = _draw_propeller if rotor.kind == "PROPELLER" else _draw_helicopter_rotor
        draw(layout, rotor, _runs_on_its_own(obj))
        layout.prop(rotor, "lag")
        switched(layout, rotor, "fails_at", "Fails At (s)")
        effect_button(layout, obj, "Add Disc")
        if output.has_rotor:
            column = layout.box().column(align=True)
            column.scale_y = 0.8
            readout(column, "Baked speed", f"{output.rotor_speed:.4g} rad/s")
            readout(column, "Baked thrust", f"{output.thrust:.4g} N")
            readout(column, "Baked power", f"{output.shaft_power:.4g} W")


def _draw_propeller(layout: bpy.types.UILayout, rotor: Any, runs_on_its_own: bool) -> None:
    if runs_on_its_own:
        keyed(layout, rotor, "speed", "Speed (rad/s)")
        rpm(layout, rotor.speed)
    column = layout.column(align=True)
    column.prop(rotor, "min_speed")
    switched(column, rotor, "max_speed", "Max (rad/s)")
    column = layout.column(align=True)
    column.label(text=f"At {rotor.max_speed:.4g} rad/s")
    column.prop(rotor, "max_thrust")
    column.prop(rotor, "max_torque")
    layout.prop(rotor, "inertia_grams")
    column = layout.column(align=True)
    switched(column, rotor, "radius", "Radius (m)")
    if rotor.use_radius:
        switched(column, rotor, "drag_coefficient", "Drag")
        column.prop(rotor, "air_density")


def _draw_helicopter_rotor(layout: bpy.types.UILayout, rotor: Any, runs_on_its_own: bool) -> None:
    if runs_on_its_own:
        column = layout.column(align=True)
        keyed(column, rotor, "collective", "Collective")
        for index, axis in enumerate("XY" if rotor.max_cyclic else ""):
            keyed(column, rotor, "cyclic", f"Cyclic to {axis}", index)
    layout.prop(rotor, "steady_speed")
    rpm(layout, rotor.steady_speed)
    for names in (
        ("radius", "solidity", "air_density"),
        ("min_collective", "max_collective", "max_cyclic"),
        ("hub_stiffness",) if rotor.max_cyclic else (),
    ):
        column = layout.column(align=True)
        for name in names:
            column.prop(rotor, name)
    if rotor.use_fails_at:
        switched(layout, rotor, "blade_inertia", "Inertia (kg·m²)")


class RBSIM_PT_flight(OfBody):
    bl_label = "Flight"
    bl_parent_id = "RBSIM_PT_control"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        body = body_of(context.object)
        return super().poll(context) and (body.rbsim.joint == "FREE" or body.rbsim.flight.mode != "ROTORS")

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, body_of(context.object).rbsim
        flight = settings.flight
        _draw_hover(layout, context, flight.mode)
        layout.prop(flight, "mode")
        if flight.mode == "ROTORS":
            paragraph(layout, context, "Select a rotor to set or keyframe its speed.")
        elif flight.mode == "MIXER":
            column = layout.column(align=True)
            keyed(column, flight, "thrust", "Thrust (N)")
            for index, axis in enumerate("XYZ"):
                keyed(column, flight, "torque", f"Torque {axis} (N·m)", index)
        else:
            _draw_route(layout, settings)
            column = layout.column(align=True)
            column.prop(flight, "max_tilt")
            switched(column, flight, "response_time", "Response Time (s)")
        layout.separator()
        layout.operator_menu_enum("rbsim.make_rotors", "craft", text="Make Rotors", icon="FORCE_VORTEX")


def _draw_hover(layout: bpy.types.UILayout, context: bpy.types.Context, mode: str) -> None:
    found = context.window_manager.rbsim.active_hover
    if found.figures:
        column = layout.box().column(align=True)
        column.scale_y = 0.8
        for label, values in found.figures:
            readout(column, label, *values)
    if found.note:
        paragraph(layout, context, found.note, "INFO" if mode in UNCONTROLLED else "ERROR")


def _draw_route(layout: bpy.types.UILayout, settings: Any) -> None:
    flight = settings.flight
    if flight.mode in ("FOLLOW", "ATTITUDE"):
        row = layout.row(align=True)
        row.prop(flight, "target")
        if flight.target is None:
            row.operator("rbsim.add_flight_target", text="", icon="ADD")
    elif flight.mode == "CURVE":
        layout.prop(flight, "curve")
        column = layout.column(align=True)
        switched(column, flight, "departure", "Leaves at Frame")
        switched(column, flight, "arrival", "Arrives at Frame")
    elif flight.mode == "WAYPOINTS":
        for head, box, waypoint in entries(layout.column(align=True), settings, "waypoints"):
            head.prop(waypoint, "target", text="")
            box.prop(waypoint, "frame")
    if flight.mode in ("FOLLOW", "CURVE", "WAYPOINTS"):
        layout.prop(flight, "heading")
        layout.prop(flight, "coordinated")
        if flight.heading == "FORWARD" or (flight.mode, flight.heading) == ("CURVE", "TARGET"):
            layout.prop(flight, "nose")
