"""The panels that only gather others."""

import bpy

from ..rbsim_addon.scene.hierarchy import rotor_of
from .layout import OfAnyBody


class _Heading(OfAnyBody):
    def draw(self, context: bpy.types.Context) -> None:
        """Blender needs this, though all that shows is in the sub-panels."""


class RBSIM_PT_control(_Heading):
    bl_label = "Control"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return super().poll(context) or rotor_of(context.object) is not None


class RBSIM_PT_measure(_Heading):
    bl_label = "Measure"
