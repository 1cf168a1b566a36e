"""Giving the user's own thrusters flames, and their rotors discs."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ..baking import outputs
from ..blender import fcurves
from ..blender.effect_marks import THRUST_PATH
from ..blender.units import Units
from ..rig import effects
from ..scene import hierarchy, keyability


def source_of(obj: bpy.types.Object | None) -> Any:
    """The rotor that it belongs to, or itself if it is a thruster."""
    return hierarchy.rotor_of(obj) or (obj if obj is not None and obj.rbsim.thruster.enabled else None)


def add_effect(context: bpy.types.Context, source: bpy.types.Object) -> None:
    keyability.check_editable(source)
    context.view_layer.update()
    rotor, units = source.rbsim.rotor, Units.of(context.scene)
    if not rotor.enabled:
        effects.add_flame(source, context.collection, units)
    elif rotor.kind == "HELICOPTER" or rotor.use_radius:
        effects.add_disc(source, rotor.radius, context.collection, units)
    else:
        widths = [max(blade.dimensions.to_tuple()) for blade in (source, *source.children_recursive)]
        effects.add_disc(source, max(widths) * units.metres / 2 or rotor.radius, context.collection, units)
    curves = {curve.data_path: curve for curve in fcurves.curves_of(source)}
    if (baked := curves.get("rbsim.output.thrust")) and THRUST_PATH not in curves:
        frames, thrusts = np.array([key.co for key in baked.keyframe_points]).T
        outputs.key(source, THRUST_PATH, frames, thrusts[:, None])
