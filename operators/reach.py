"""Posing a robot by dragging an Empty."""

import bpy
from bpy.props import BoolProperty

from ..rbsim_addon.blender.selecting import select_only
from ..rbsim_addon.inverse import handles
from ..rbsim_addon.scene import posing
from ..rbsim_addon.scene.hierarchy import body_of
from .reporting import Editing


class RBSIM_OT_add_handle(Editing):
    """Add an Empty at the active link. Move or turn it, and the joints follow within their limits"""

    bl_idname = "rbsim.add_handle"
    bl_label = "Add Handle"
    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012

    at_cursor: BoolProperty(name="At 3D Cursor", description="Hold the link there, and not at its origin")

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        if hindrance := handles.hindrance(body_of(context.object)):
            cls.poll_message_set(hindrance)
            return False
        return super().poll(context)

    def work(self, context: bpy.types.Context) -> None:
        select_only(context, [handles.add_handle(context, body_of(context.object), self.at_cursor)])


class RBSIM_OT_remove_handles(Editing):
    """Delete this robot's handles. It keeps its pose"""

    bl_idname = "rbsim.remove_handles"
    bl_label = "Remove Handles"
    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        if not handles.handles_of(context.scene, posing.mechanism(context.object)):
            cls.poll_message_set("This robot has no handle")
            return False
        return super().poll(context)

    def work(self, context: bpy.types.Context) -> None:
        link = posing.link_of(context.object)
        for handle in handles.handles_of(context.scene, posing.mechanism(context.object)):
            for child in handle.children:
                child.parent, child.matrix_world = None, child.matrix_world.copy()
            bpy.data.objects.remove(handle)
        if link and link.name in context.view_layer.objects:
            select_only(context, [link])


CLASSES = (RBSIM_OT_add_handle, RBSIM_OT_remove_handles)
