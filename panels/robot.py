"""The active body's whole mechanism: a slider for each joint, and what its import noted."""

import bpy

from ..rbsim_addon.inverse.handles import handles_of
from ..rbsim_addon.scene import posing
from ..rbsim_addon.scene.hierarchy import lineage
from .layout import Closed, Sidebar, keyed, paragraph


def _leaders(bodies: list[bpy.types.Object]) -> list[bpy.types.Object]:
    """The bodies whose joints get a slider. A joint that is geared to another moves with that one's."""
    jointed = [body for body in bodies if body.rbsim.joint in posing.ONE_FREEDOM]
    return [body for body in jointed if not any(gear.other in jointed for gear in body.rbsim.couplings)]


class RBSIM_PT_pose(Closed):
    bl_label = "Pose"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return bool(_leaders(posing.mechanism(context.object)))

    def draw(self, context: bpy.types.Context) -> None:
        layout, bodies = self.layout, posing.mechanism(context.object)
        has_loops = any(body.rbsim.loops for body in bodies)
        if has_loops:
            paragraph(layout, context, "Posing one joint would pull this mechanism's loops apart.")
        elif any(body.rbsim.backup.is_baked for body in bodies):
            paragraph(layout, context, "The bake is showing. Clear it to see the pose.")
        column = layout.column(align=True)
        for body in _leaders(bodies):
            row, settings = column.row(align=True), body.rbsim
            row.enabled = posing.can_pose(body) and not has_loops
            label, slides = settings.joint_name or body.name, settings.joint == "PRISMATIC"
            label += " (m)" * slides
            if posing.follows_target(body):
                keyed(row, settings.motor, posing.coordinate_name(body), label)
            else:
                row.prop(settings, "joint_value" if slides else "joint_angle", text=label, translate=False)
        if posing.link_of(context.object):
            layout.prop(posing.as_handle(context.object), "use_orientation")
        elif not has_loops:
            layout.operator("rbsim.add_handle", icon="CON_KINEMATIC")
        if handles_of(context.scene, bodies):
            layout.operator("rbsim.remove_handles", icon="X")
        if any(map(posing.follows_target, bodies)):
            layout.operator("rbsim.key_pose", icon="KEY_HLT")


def _import_notes(obj: bpy.types.Object | None) -> list[str]:
    return [note for link in lineage(obj) for note in link.rbsim.import_notes.splitlines()]


class RBSIM_PT_import_notes(Sidebar):
    bl_label = "Import Notes"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return bool(_import_notes(context.object))

    def draw(self, context: bpy.types.Context) -> None:
        for note in _import_notes(context.object):
            paragraph(self.layout, context, note, "CHECKMARK" if note.startswith("Repaired") else "ERROR")


def draw_import_entry(menu: bpy.types.Menu, _: bpy.types.Context) -> None:
    menu.layout.operator("rbsim.import_urdf", text="URDF Robot (.urdf)")
    menu.layout.operator("rbsim.import_mjcf", text="MJCF Model (.xml)")
    menu.layout.operator("rbsim.import_motion", text="Robot Motion (.npz, .csv)")


def draw_export_entry(menu: bpy.types.Menu, _: bpy.types.Context) -> None:
    menu.layout.operator("rbsim.export_urdf", text="URDF Robot (.urdf)")
