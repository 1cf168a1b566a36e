"""`rbsim.force_laws` of an object or a bone."""

from typing import Any

import bpy
from bpy.props import PointerProperty

from ..blender import trusted_texts


def _on_chosen(entry: Any, _: bpy.types.Context) -> None:
    if entry.text:
        trusted_texts.trust(entry.text)


class RBSIM_PG_force_law(bpy.types.PropertyGroup):
    text: PointerProperty(
        name="Text",
        description="Python that defines law(time, position, orientation, velocity, angular_velocity), which "
        "returns a force and a torque",
        type=bpy.types.Text,
        update=_on_chosen,
    )
