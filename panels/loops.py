"""The loops and gears of the active body."""

import bpy

from ..rbsim_addon.properties.body import ONE_FREEDOM
from .joint import GEOMETRY
from .layout import OfBody, body_of, entries, far_end, switched, titled


class RBSIM_PT_loops(OfBody):
    bl_label = "Loops and Gears"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw(self, context: bpy.types.Context) -> None:
        settings = body_of(context.object).rbsim
        for head, box, loop in entries(self.layout, settings, "loops", "Loop"):
            far_end(head, loop)
            box.prop(loop, "joint", text="")
            if loop.joint == "DISTANCE":
                titled(box, loop, "anchor")
                titled(box, loop, "other_anchor")
                switched(box, loop, "length", "Length (m)")
                continue
            for name in GEOMETRY.get(loop.joint, ()):
                titled(box, loop, name)
            box.prop(loop, "use_other_anchor")
            if loop.use_other_anchor:
                titled(box, loop, "other_anchor")
            box.prop(loop, "name")
        if settings.joint in ONE_FREEDOM or settings.couplings:
            for head, box, coupling in entries(self.layout, settings, "couplings", "Gear"):
                head.prop(coupling, "other", text="")
                box.prop(coupling, "ratio")
