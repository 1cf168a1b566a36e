"""Make the selected objects rotors."""

import bpy
from bpy.props import EnumProperty

from ..rbsim_addon.authoring.rotor_sizing import make_rotors
from .reporting import Outcome, attempt, is_idle

_CRAFTS = [
    ("MULTICOPTER", "Multicopter", "Propellers that push up and spin in turn each way, sized to hover"),
    ("HELICOPTER", "Helicopter", "A main and a tail rotor, sized to hover"),
]


class RBSIM_OT_make_rotors(bpy.types.Operator):
    """Make the selected children of a body its rotors, with settings that let it hover"""

    bl_idname = "rbsim.make_rotors"
    bl_label = "Make Rotors"
    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012

    craft: EnumProperty(name="Craft", items=_CRAFTS)

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return is_idle(cls, context)

    def execute(self, context: bpy.types.Context) -> Outcome:
        def work(_: list[str]) -> Outcome:
            make_rotors(context, context.selected_objects, self.craft == "HELICOPTER")
            return {"FINISHED"}

        return attempt(self, context, work)
