"""The engine's presets, as Blender offers them."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from typing import Any

import bpy
from bpy.props import FloatProperty, IntProperty

import rbsim

from ..translate.build_scene import add_spec
from .camera_and_lights import add_camera_and_lights


def add_preset(
    context: bpy.types.Context, name: str, given: Mapping[str, float], aim_camera: bool = False
) -> None:
    """Build a preset at the 3D cursor, with a camera and lights if the scene lacks them."""
    origin = context.scene.cursor.location.to_tuple()
    add_camera_and_lights(
        context, add_spec(context, rbsim.presets.ALL[name](**given), origin), origin, aim_camera
    )


def menu_items() -> list[tuple[str, str, str]]:
    return [
        (name.upper(), _title(preset().name), (inspect.getdoc(preset) or "").split("\n")[0].rstrip("."))
        for name, preset in rbsim.presets.ALL.items()
    ]


def keywords(name: str) -> dict[str, str]:
    """The preset's parameters, under the names of the operator properties that stand for them."""
    return {f"{name}_{keyword}": keyword for keyword in rbsim.presets.parameters(rbsim.presets.ALL[name])}


def operator_properties() -> dict[str, Any]:
    return {
        identifier: _property(keyword, rbsim.presets.parameters(preset)[keyword])
        for name, preset in rbsim.presets.ALL.items()
        for identifier, keyword in keywords(name).items()
    }


def _title(words: str) -> str:
    return " ".join(word[0].upper() + word[1:] for word in words.replace("_", " ").split())


def _property(keyword: str, parameter: rbsim.presets.Parameter) -> Any:
    is_angle = parameter.unit == "rad"
    unit = f" ({parameter.unit})" if parameter.unit and not is_angle else ""
    common: dict[str, Any] = {"name": _title(keyword) + unit, "description": parameter.description}
    # The limits are soft, so that a script's value out of range is refused instead of clamped.
    low, high = max(parameter.minimum, -1e9), min(parameter.maximum, 1e9)
    if isinstance(parameter.default, int):
        return IntProperty(default=parameter.default, soft_min=int(low), soft_max=int(high), **common)
    return FloatProperty(
        default=parameter.default,
        soft_min=low,
        soft_max=high,
        subtype="ANGLE" if is_angle else "NONE",
        precision=3,
        step=100 if is_angle else min(max(round(abs(parameter.default) * 5), 1), 100),
        **common,
    )
