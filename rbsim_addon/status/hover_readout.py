"""How a craft would hover, in words for its panel."""

from __future__ import annotations

import math
from dataclasses import dataclass

import bpy

import rbsim

from ..blender import messages
from ..blender.units import Units
from ..scene import hierarchy
from ..translate.read_scene import read_family

# A label and its lines of text.
Figure = tuple[str, tuple[str, ...]]


@dataclass(frozen=True)
class Hovering:
    """The figures of a craft's hover. `note` says what would keep the craft from flying."""

    figures: tuple[Figure, ...] = ()
    note: str = ""


def measure(context: bpy.types.Context, craft: bpy.types.Object) -> Hovering:
    if not any(map(hierarchy.rotor_of, craft.children_recursive)):
        return Hovering()
    figures: tuple[Figure, ...] = ()
    try:
        # The Mass Properties panel and the bake give the warnings.
        with messages.collecting([], Units.of(context.scene)):
            spec = read_family(context, craft).spec
            figures = _figures(spec, rbsim.hover(spec, craft.name_full))
            spec.add_flight_controller(craft.name_full)
            spec.compile()
    except rbsim.ModelError as error:
        return Hovering(figures, str(error))
    return Hovering(figures)


def _figures(spec: rbsim.Spec, hover: rbsim.Hover) -> tuple[Figure, ...]:
    ratio = hover.thrust_to_weight
    figures: list[Figure] = [("Thrust/weight", (f"{ratio:.2f}" if math.isfinite(ratio) else "no limit",))]
    if speeds := [hover.controls[rotor.name] for rotor in spec.rotors if rotor.name in hover.controls]:
        lines = _span(speeds, "rad/s"), _span([speed * 60 / math.tau for speed in speeds], "rpm")
        figures.append(("Hover speed", lines))
    pitches = [hover.controls.get(rotor.control_names[0]) for rotor in spec.helicopter_rotors]
    if angles := tuple(f"{math.degrees(pitch):.1f}°" for pitch in pitches if pitch is not None):
        figures.append(("Hover collective", angles))
    return tuple(figures)


def _span(values: list[float], unit: str) -> str:
    ends = dict.fromkeys(f"{end:.0f}" for end in (min(values), max(values)))
    return f"{' to '.join(ends)} {unit}"
