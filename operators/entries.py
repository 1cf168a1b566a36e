"""Adding and removing the forces, springs, loops and so on of the active body."""

import bpy
from bpy.props import EnumProperty, IntProperty, StringProperty

from ..rbsim_addon import features
from ..rbsim_addon.blender import fcurves, list_entries, track_keys
from ..rbsim_addon.blender.owners import path_in, title_of
from ..rbsim_addon.rig import targets
from ..rbsim_addon.scene.hierarchy import active_body, body_of
from .reporting import Outcome

_LISTS = [(name.upper(), kind.word, kind.tip) for name, kind in features.LISTS.items()]


class _OnActiveBody(bpy.types.Operator):
    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        body = active_body(context)
        return body is not None and body.id_data.library is None


class RBSIM_OT_add_entry(_OnActiveBody):
    """Add an entry to a list of this body"""

    bl_idname = "rbsim.add_entry"
    bl_label = "Add Entry"

    kind: EnumProperty(name="Kind", items=_LISTS)

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        return next(tip for kind, _, tip in _LISTS if kind == properties.kind)

    def execute(self, context: bpy.types.Context) -> Outcome:
        body, kind = active_body(context), features.LISTS[self.kind.lower()]
        if not hasattr(body.rbsim, kind.name):
            self.report({"ERROR"}, f"{title_of(body)} cannot have {kind.name}. Give them to an object.")
            return {"CANCELLED"}
        if kind.add:
            kind.add(context, body)
        else:
            getattr(body.rbsim, kind.name).add()
        return {"FINISHED"}


class RBSIM_OT_remove_entry(_OnActiveBody):
    """Remove this from the body"""

    bl_idname = "rbsim.remove_entry"
    bl_label = "Remove Entry"

    kind: EnumProperty(name="Kind", items=_LISTS)
    index: IntProperty(name="Index", min=0)

    def execute(self, context: bpy.types.Context) -> Outcome:
        body, name = active_body(context), self.kind.lower()
        if self.index >= len(getattr(body.rbsim, name, ())):
            self.report(
                {"ERROR"}, f"{title_of(body)} has no entry {self.index} in its {name}; they count from 0."
            )
            return {"CANCELLED"}
        list_entries.remove_entry(body, name, self.index)
        return {"FINISHED"}


class RBSIM_OT_key_setting(_OnActiveBody):
    """Keyframe this value at the current frame"""

    bl_idname = "rbsim.key_setting"
    bl_label = "Insert Keyframe"

    setting: StringProperty(
        name="Setting", description='Its path in the active body\'s settings, such as "motor.angle"'
    )

    def execute(self, context: bpy.types.Context) -> Outcome:
        body = active_body(context)
        path = path_in(body, f"rbsim.{self.setting}")
        track_keys.key_present_value(fcurves.animated_by(body), path, context.scene.frame_current_final)
        return {"FINISHED"}


class _OnActiveObject(_OnActiveBody):
    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        body = body_of(context.object)
        return body is not None and body.library is None


class RBSIM_OT_add_attitude_target(_OnActiveObject):
    """Add an Empty for this body to follow. Turn it, or keyframe its rotation"""

    bl_idname = "rbsim.add_attitude_target"
    bl_label = "Add Target"

    def execute(self, context: bpy.types.Context) -> Outcome:
        body = body_of(context.object)
        body.rbsim.attitude.enabled, body.rbsim.attitude.target = True, targets.add_target(context, body)
        return {"FINISHED"}


class RBSIM_OT_add_flight_target(_OnActiveObject):
    """Add an Empty for this craft to follow. Move it, or keyframe it"""

    bl_idname = "rbsim.add_flight_target"
    bl_label = "Add Target"

    def execute(self, context: bpy.types.Context) -> Outcome:
        body = body_of(context.object)
        body.rbsim.flight.target = targets.add_target(context, body)
        return {"FINISHED"}
