"""A bake's quantities as keyed properties of an Empty, for the Graph Editor to show."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

import rbsim

from ..baking import recording
from ..baking.recording import Recording
from ..blender import fcurves
from . import generated_objects
from .graph_quantities import TITLES, Curve, curves_of, listed, shortened, with_colors
from .graph_requests import selected_bodies

KINDS = [
    ("ENERGY", "Energy", "Kinetic, potential and total energy, and the work put in"),
    ("MOMENTUM", "Momentum", "Total momentum, and angular momentum about the world's origin"),
    ("JOINTS", "Joints", "The value and the speed of each joint"),
    ("SENSORS", "Sensors", "What each sensor read"),
    ("SPIN", "Spin", "The selected bodies' angular velocities about their own principal axes"),
    ("MOTION", "Motion", "The selected bodies' positions, velocities and angular velocities"),
    ("MACHINES", "Machines", "Motors' efforts, rotors' speeds, thrusts and powers, and propellant"),
]
# In letters: what the channel list shows at the width that it opens with.
LONGEST_NAME, LONGEST_GROUP = 19, 15
# In bytes, as Blender allows for a property or a group.
_MOST_BYTES = 63
MOST_BODIES = 50
_SHORTER = {
    "Angular Momentum": "Ang. Mom.",
    "Angular Velocity": "Ang. Vel.",
    "Spin ": "",
    "accelerometer": "acc",
    "angular_velocity": "ang_vel",
}
_OF_BODIES = {"SPIN": ("spin",), "MOTION": ("position", "velocity", "angular_velocity")}
_MACHINES = "effort", "rotor_speed", "thrust", "power", "propellant"
# Each curve, under the name of its group.
Channels = list[tuple[str, Curve]]


def add_plot(context: bpy.types.Context, kind: str) -> bpy.types.Object:
    """Add an Empty that holds the bake's curves of this kind, in place of the last one."""
    run = recording.required(context.scene)
    groups, curves = zip(*_channels(context, run, kind), strict=True)
    empty = bpy.data.objects.new("rbsim Curves", None)
    generated_objects.replace(context.scene, "rbsim Curves", [empty])
    empty.name, empty.empty_display_size = f"{kind.title()} Curves", 1e-4
    fcurves.assign(empty, bpy.data.actions.new(empty.name))
    for name, group, curve in zip(
        _fitted([own.label for own in curves]), groups, with_colors(curves), strict=True
    ):
        # A ray that meets nothing reads infinity, which no key can hold.
        is_finite = np.isfinite(curve.values)
        empty[name] = float(curve.values[0])
        keyed: Any = fcurves.new_curve(
            empty,
            f'["{bpy.utils.escape_identifier(name)}"]',
            0,
            _cut(group.rpartition(": ")[2], LONGEST_GROUP),
        )
        generated_objects.key_linearly(keyed, run.frames[is_finite], curve.values[is_finite])
        keyed.color_mode, keyed.color = "CUSTOM", curve.color
        # Its keys would hide it, and a locked curve is grey. Under a modifier, even an idle one, they are not drawn.
        keyed.modifiers.new("LIMITS")
        if keyed.group:
            keyed.group.show_expanded = keyed.group.show_expanded_graph = True
    return empty


def _channels(context: bpy.types.Context, run: Recording, kind: str) -> Channels:
    if kind == "ENERGY":
        return [("", _with_unit(curve)) for curve in curves_of(run, "energy")]
    if kind == "MOMENTUM":
        return [
            ("", _with_unit(own))
            for name in ("total_momentum", "total_angular_momentum")
            for own in curves_of(run, name)
        ]
    if kind in _OF_BODIES:
        return _of_bodies(run, selected_bodies(context, run), _OF_BODIES[kind])
    if kind == "MACHINES":
        run.check_whole("efforts")
        found = [
            (
                _group_of(own),
                Curve(f"{own.source} {own.quantity.split('_')[-1]}", own.unit, values),
            )
            for own, values in run.columns
            if own.quantity in _MACHINES
        ]
        if not found:
            raise rbsim.ModelError("The bake has no motor, rotor or thruster. Add one, and bake again.")
        return found
    if kind == "SENSORS" and not len(run.sensors):
        raise rbsim.ModelError("The bake has no sensors. Add one under a body's Sensors, and bake again.")
    if kind == "JOINTS" and not len(run.joints):
        raise rbsim.ModelError(
            "No body has a joint to plot: all are Free or Fixed. Spin and Motion show those."
        )
    names, rows = (run.joints, run.joint_rows) if kind == "JOINTS" else (run.sensors, run.sensor_rows)
    notes = [own for own, _ in run.columns[0 if kind == "JOINTS" else len(run.joints) :]]
    groups = [_group_of(own) for own in notes] or [""] * len(names)
    return [
        (group, Curve(str(name), "", values))
        for group, name, values in zip(groups, names, rows.T, strict=False)
    ]


def _group_of(column: recording.Column) -> str:
    name, *parts = column.quantity.split(".")
    title = parts[0].split("_")[-1].title() if name == "sensor" else TITLES[name].split()[-1]
    if not column.unit:
        return "Quaternion"
    return group if len(group := f"{title} ({column.unit})") <= LONGEST_GROUP else f"In {column.unit}"


def _of_bodies(run: Recording, bodies: Sequence[str], quantities: Sequence[str]) -> Channels:
    run.check_whole("spins or velocities")
    if not 0 < len(bodies) <= MOST_BODIES:
        raise rbsim.ModelError(
            f"Select 1 to {MOST_BODIES} bodies that move. The bake has {listed(run.bodies)}."
        )
    return [
        (body, _with_unit(curve, f"{number} " * (len(bodies) > 1)))
        for number, body in enumerate(bodies, 1)
        for quantity in quantities
        for curve in curves_of(run, quantity, body)
    ]


def _with_unit(curve: Curve, prefix: str = "") -> Curve:
    return curve._replace(label=f"{prefix}{_abbreviated(curve.label)} ({curve.unit})")


def _abbreviated(label: str) -> str:
    for long, short in _SHORTER.items():
        label = label.replace(long, short)
    return label


def _fitted(labels: Sequence[str]) -> list[str]:
    """Names that fit the channel list, and all differ. A long name of a bone first loses that of its armature."""
    found: dict[str, None] = {}
    for label in labels:
        label = _abbreviated(label.rpartition(":")[2].strip()) if len(label) > LONGEST_NAME else label
        name, count = _cut(label, LONGEST_NAME), 1
        while name in found or name in ("", "rbsim"):
            count += 1
            name = f"{_cut(label, LONGEST_NAME - 4, _MOST_BYTES - 8)} #{count}"
        found[name] = None
    return list(found)


def _cut(text: str, letters: int, most_bytes: int = _MOST_BYTES) -> str:
    return shortened(text, lambda shown: len(shown) <= letters and len(shown.encode()) <= most_bytes)
