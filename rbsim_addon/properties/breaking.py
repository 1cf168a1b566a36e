"""When a joint or a loop breaks, and `object.rbsim.glue`."""

import math
from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty

import rbsim

from .fields import flag, number, switching_on

MATERIALS = [
    (name.upper().replace(" ", "_"), name.title(), f"{strength / 1e6:g} MPa, {density:g} kg/m³")
    for name, (strength, density) in rbsim.GLUE_MATERIALS.items()
]
_STRENGTHS = [strength for strength, _ in rbsim.GLUE_MATERIALS.values()]


def break_fields() -> dict[str, Any]:
    """The fields that joints and loops share."""
    found = {}
    for name, label, tip, default, least in (
        (
            "force",
            "Force (N)",
            "It breaks at this force. A blow counts as its impulse over 1/240 s",
            1000,
            1e-9,
        ),
        ("torque", "Torque (N·m)", "It breaks at this torque about its anchor", 100, 1e-9),
        ("frame", "Frame", "It breaks on this frame, whatever its load", 25, -1e7),
    ):
        switch = f"use_break_{name}"
        found[switch] = flag(f"Break at a {name.title()}", tip)
        found[f"break_{name}"] = number(
            label, tip, default, min=least, precision=1, step=100, update=switching_on(switch)
        )
    return found


def strength_field(**more: Any) -> Any:
    tip = "The tension or shear at which a bond breaks, over the area that two pieces share"
    return number("Strength (Pa)", tip, _STRENGTHS[0], min=1e-6, precision=0, step=100, **more)


def _share_strength(glue: Any, _: bpy.types.Context) -> None:
    if glue.group and not _sharing:
        _sharing.append(glue)
        try:
            for obj in _others_in(glue):
                obj.rbsim.glue.strength, obj.rbsim.glue.to_fixed = glue.strength, glue.to_fixed
        finally:
            _sharing.clear()


def _others_in(glue: Any) -> list[bpy.types.Object]:
    objects = {obj for scene in glue.id_data.users_scene for obj in scene.objects} - {glue.id_data}
    return [obj for obj in objects if obj.rbsim.glue.group == glue.group and obj.library is None]


def _groups(_: Any, context: bpy.types.Context, __: str) -> list[str]:
    return sorted({obj.rbsim.glue.group for obj in context.scene.objects} - {""})


def _material(glue: Any) -> int:
    alike = (place for place, own in enumerate(_STRENGTHS) if math.isclose(own, glue.strength, rel_tol=1e-6))
    return next(alike, len(_STRENGTHS))


def _set_material(glue: Any, place: int) -> None:
    if place < len(_STRENGTHS):
        glue.strength = _STRENGTHS[place]


# The glue whose change is being passed on to its group.
_sharing: list[Any] = []


class RBSIM_PG_glue(bpy.types.PropertyGroup):
    group: StringProperty(
        name="Group",
        description="Bodies with the same name here are bonded where their faces touch. Empty is no glue",
        options=set(),
        search=_groups,
    )
    strength: strength_field(update=_share_strength)
    material: EnumProperty(
        name="Material",
        description="Sets the strength of the whole group to a typical one",
        items=[*MATERIALS, ("CUSTOM", "Custom", "As typed")],
        options=set(),
        get=_material,
        set=_set_material,
    )
    to_fixed: flag(
        "Hold On to Fixed Bodies",
        "Also bond the group to the Fixed bodies that it touches",
        True,
        update=_share_strength,
    )
