"""Adding and removing the forces, springs, loops and so on of the active body."""

import bpy
from bpy.props import EnumProperty, IntProperty

from ..rbsim_addon.blender import list_entries
from ..rbsim_addon.features import goals
from ..rbsim_addon.rig import targets
from ..rbsim_addon.scene.hierarchy import body_of
from .reporting import Outcome

# Each identifier is a list of `object.rbsim`, in capitals.
_LISTS = [
    ("FORCES", "Force", "Push or twist this body with a steady force or torque"),
    ("SPRINGS", "Spring", "Join a point of this body to another point with a spring and a damper"),
    ("DRAGS", "Drag", "Slow this body in the air, and let the wind push it"),
    ("LOOPS", "Loop", "Join this body to a second one, or to the world, closing a loop"),
    ("COUPLINGS", "Gear", "Make this body's joint move in step with another"),
    ("FEEDBACKS", "Feedback", "Add to the motor's target in proportion to how far a joint lags"),
    ("WHEELS", "Wheel", "Name the wheels to use, instead of using all"),
    ("WAYPOINTS", "Waypoint", "Add an Empty for the craft to pass, a little ahead of the last one"),
    ("EXCLUSIONS", "Exclusion", "Let this body and another pass through each other"),
    ("GOALS", "Goal", "Add a ghost of this body. Move it to where the body should be, and press Solve"),
]


class _OnActiveBody(bpy.types.Operator):
    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        body = body_of(context.object)
        return body is not None and body.library is None


class RBSIM_OT_add_entry(_OnActiveBody):
    """Add an entry to a list of this body"""

    bl_idname = "rbsim.add_entry"
    bl_label = "Add Entry"

    kind: EnumProperty(name="Kind", items=_LISTS)

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        return next(tip for kind, _, tip in _LISTS if kind == properties.kind)

    def execute(self, context: bpy.types.Context) -> Outcome:
        body = body_of(context.object)
        if self.kind == "WAYPOINTS":
            targets.add_waypoint(context, body)
        elif self.kind == "GOALS":
            goals.add_goal(context, body)
        else:
            getattr(body.rbsim, self.kind.lower()).add()
        return {"FINISHED"}


class RBSIM_OT_remove_entry(_OnActiveBody):
    """Remove this from the body"""

    bl_idname = "rbsim.remove_entry"
    bl_label = "Remove Entry"

    kind: EnumProperty(name="Kind", items=_LISTS)
    index: IntProperty(name="Index", min=0)

    def execute(self, context: bpy.types.Context) -> Outcome:
        body, name = body_of(context.object), self.kind.lower()
        if self.index >= len(getattr(body.rbsim, name)):
            self.report(
                {"ERROR"}, f"{body.name!r} has no entry {self.index} in its {name}; they count from 0."
            )
            return {"CANCELLED"}
        list_entries.remove_entry(body, name, self.index)
        return {"FINISHED"}


class RBSIM_OT_add_attitude_target(_OnActiveBody):
    """Add an Empty for this body to follow. Turn it, or keyframe its rotation"""

    bl_idname = "rbsim.add_attitude_target"
    bl_label = "Add Target"

    def execute(self, context: bpy.types.Context) -> Outcome:
        body = body_of(context.object)
        body.rbsim.attitude.enabled, body.rbsim.attitude.target = True, targets.add_target(context, body)
        return {"FINISHED"}


class RBSIM_OT_add_flight_target(_OnActiveBody):
    """Add an Empty for this craft to follow. Move it, or keyframe it"""

    bl_idname = "rbsim.add_flight_target"
    bl_label = "Add Target"

    def execute(self, context: bpy.types.Context) -> Outcome:
        body = body_of(context.object)
        body.rbsim.flight.target = targets.add_target(context, body)
        return {"FINISHED"}
