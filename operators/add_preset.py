"""Add a preset. The choices and their options come from the engine."""

import bpy
from bpy.props import BoolProperty, EnumProperty

from ..rbsim_addon.authoring import presets
from ..rbsim_addon.blender.units import typed
from .reporting import Outcome, attempt, is_idle

_ITEMS = presets.menu_items()


class RBSIM_OT_add_preset(bpy.types.Operator):
    """Add a ready-made mechanism at the 3D cursor"""

    bl_idname = "rbsim.add_preset"
    bl_label = "Add Preset"
    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012

    preset: EnumProperty(name="Preset", items=_ITEMS)
    aim_camera: BoolProperty(
        name="Aim Camera", description="Move the scene's camera so that it frames the preset's motion"
    )

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return is_idle(cls, context)

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        chosen = properties.preset if properties.is_property_set("preset") else None
        return next((tip for name, _, tip in _ITEMS if name == chosen), cls.__doc__ or "")

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.use_property_split = True
        for name in ("preset", *presets.keywords(self.preset.lower()), "aim_camera"):
            self.layout.prop(self, name)

    def execute(self, context: bpy.types.Context) -> Outcome:
        name, given = self.preset.lower(), {}
        for identifier, keyword in presets.keywords(name).items():
            if self.properties.is_property_set(identifier):
                value = getattr(self, identifier)
                given[keyword] = value if isinstance(value, int) else typed(value)

        def work(_: list[str]) -> Outcome:
            presets.add_preset(context, name, given, self.aim_camera)
            return {"FINISHED"}

        return attempt(self, context, work)


RBSIM_OT_add_preset.__annotations__.update(presets.operator_properties())
