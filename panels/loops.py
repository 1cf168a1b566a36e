"""The loops and gears of the active body."""

import bpy

from ..rbsim_addon.properties.body import ONE_FREEDOM
from .joint import GEOMETRY
from .layout import OfAnyBody, active_settings, entries, switched, titled
from .shots import draw_breaks


class RBSIM_PT_loops(OfAnyBody):
    bl_label = "Loops and Gears"
    bl_parent_id = "RBSIM_PT_joint"

    def draw(self, context: bpy.types.Context) -> None:
        settings = active_settings(context)
        for _, box, loop in entries(self.layout, settings, "loops"):
            box.prop(loop, "joint", text="")
            if loop.joint == "DISTANCE":
                titled(box, loop, "anchor")
                titled(box, loop, "other_anchor")
                switched(box, loop, "length", "Length (m)")
                box.prop(loop, "slack")
                draw_breaks(box, loop)
                continue
            for name in GEOMETRY.get(loop.joint, ()):
                titled(box, loop, name)
            box.prop(loop, "use_other_anchor")
            if loop.use_other_anchor:
                titled(box, loop, "other_anchor")
            box.prop(loop, "name")
            draw_breaks(box, loop)
        if settings.joint in ONE_FREEDOM or settings.couplings:
            for _, box, coupling in entries(self.layout, settings, "couplings"):
                box.prop(coupling, "ratio")
