"""The active thruster, and the active body as a planet."""

import bpy

from ..rbsim_addon.scene.hierarchy import body_of, rotor_of
from .layout import OfBody, effect_button, keyed, paragraph, readout, switched


class RBSIM_PT_thruster(OfBody):
    bl_label = "Thruster"
    bl_parent_id = "RBSIM_PT_control"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return super().poll(context) and rotor_of(context.object) is None

    def draw_header(self, context: bpy.types.Context) -> None:
        self.layout.prop(context.object.rbsim.thruster, "enabled", text="")

    def draw(self, context: bpy.types.Context) -> None:
        layout, thruster, output = self.layout, context.object.rbsim.thruster, context.object.rbsim.output
        if not thruster.enabled:
            paragraph(layout, context, f"Tick the box to make {context.object.name} a thruster.")
            return
        layout.prop(thruster, "axis")
        column = layout.column(align=True)
        keyed(column, thruster, "thrust", "Thrust (N)")
        column.prop(thruster, "max_thrust")
        layout.prop(thruster, "steers")
        layout.prop(thruster, "feed")
        if thruster.feed is None:
            switched(layout, thruster, "propellant", "Propellant (kg)")
            if thruster.use_propellant:
                layout.prop(thruster, "tank")
        if thruster.feed or thruster.use_propellant:
            layout.prop(thruster, "specific_impulse")
        effect_button(layout, context.object, "Add Flame")
        if output.has_thruster:
            column = layout.box().column(align=True)
            column.scale_y = 0.8
            readout(column, "Baked thrust", f"{output.thrust:.4g} N")
            readout(column, "Propellant left", f"{output.propellant:.4g} kg")


class RBSIM_PT_planet(OfBody):
    bl_label = "Planet"
    bl_parent_id = "RBSIM_PT_forces"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        body = body_of(context.object)
        return super().poll(context) and (body.rbsim.joint == "FIXED" or body.rbsim.planet.enabled)

    def draw_header(self, context: bpy.types.Context) -> None:
        self.layout.prop(body_of(context.object).rbsim.planet, "enabled", text="")

    def draw(self, context: bpy.types.Context) -> None:
        column, planet = self.layout.column(align=True), body_of(context.object).rbsim.planet
        column.active = planet.enabled
        for name in ("mu", "radius", "j2"):
            column.prop(planet, name)
        paragraph(self.layout, context, "To bake an orbit, set Follow under Simulation > Settings.")
