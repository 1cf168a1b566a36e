"""Setting up the selection, and converting Blender's own rigid bodies."""

import bpy

from .layout import Closed, paragraph


class RBSIM_PT_many(Closed):
    bl_label = "Many Objects"

    def draw(self, context: bpy.types.Context) -> None:
        layout, scene = self.layout, context.scene
        layout.label(text="Make the selected objects")
        row = layout.row(align=True)
        for joint, text in (("FREE", "Free"), ("FIXED", "Fixed"), ("NONE", "No Body")):
            row.operator("rbsim.make_bodies", text=text).joint = joint
        layout.operator("rbsim.copy_settings", icon="COPYDOWN")
        row = layout.row(align=True)
        row.operator("rbsim.fracture", text="Fracture...", icon="MOD_EXPLODE")
        row.operator("rbsim.settle", icon="TRIA_DOWN_BAR")
        row = layout.row(align=True)
        for kind in ("CHAIN", "ROPE"):
            row.operator("rbsim.make_chain", text=f"Make {kind.title()}").kind = kind
        layout.operator("rbsim.add_secondary_motion", icon="FORCE_HARMONIC")
        if scene.rigidbody_world:
            layout.operator("rbsim.convert_rigid_bodies", icon="RIGID_BODY")
        if scene.rbsim.conversion_notes:
            box = layout.box()
            box.label(text="Not carried over")
            for note in scene.rbsim.conversion_notes.splitlines():
                paragraph(box, context, note, "DOT")
