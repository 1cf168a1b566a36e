"""A bake's energy, momentum, joints or sensors, as keyed properties of an Empty for the Graph Editor to show."""

from __future__ import annotations

import bpy
import numpy as np

import rbsim

from ..baking import recording
from ..baking.recording import Recording
from ..blender import fcurves
from ..blender.units import Array
from . import generated_objects

KINDS = [
    ("ENERGY", "Energy", "Kinetic, potential and total energy, and the work put in"),
    ("MOMENTUM", "Momentum", "Total momentum, and angular momentum about the world's origin"),
    ("JOINTS", "Joints", "The value and the speed of each joint"),
    ("SENSORS", "Sensors", "What each sensor read"),
]
# In bytes, as Blender allows for a property.
LONGEST_NAME = 63


def add_plot(context: bpy.types.Context, kind: str) -> bpy.types.Object:
    """Add an Empty that holds the bake's curves of this kind, in place of the last one."""
    run = recording.required(context.scene)
    columns = _columns(run, kind)
    if not columns and kind == "SENSORS":
        raise rbsim.ModelError("The bake has no sensors. Add one under a body's Sensors, and bake again.")
    if not columns:
        raise rbsim.ModelError(
            "No body has a joint to plot: all are Free or Fixed. Their own keys show them."
        )
    empty = bpy.data.objects.new("rbsim Curves", None)
    generated_objects.replace(context.scene, "rbsim Curves", [empty])
    empty.name, empty.empty_display_size = f"{kind.title()} Curves", 1e-4
    fcurves.assign(empty, bpy.data.actions.new(empty.name))
    for count, (label, values) in enumerate(columns.items()):
        if len(label.encode()) > LONGEST_NAME:
            label = f"{label.encode()[: LONGEST_NAME - 8].decode(errors='ignore')} {count}"
        empty[label] = float(values[0])
        curve = fcurves.new_curve(empty, f'["{bpy.utils.escape_identifier(label)}"]', 0)
        generated_objects.key_linearly(curve, run.frames, values)
        # The keys of a curve that can be edited would hide it.
        curve.lock = True
    return empty


def _columns(run: Recording, kind: str) -> dict[str, Array]:
    kinetic, potential, work, *momenta = run.totals.T
    if kind == "ENERGY":
        energies = {"Total": kinetic + potential, "Kinetic": kinetic, "Potential": potential, "Work": work}
        return {f"{name} (J)": values for name, values in energies.items()}
    if kind == "MOMENTUM":
        units = {"Momentum": "N·s", "Angular Momentum": "N·m·s"}
        labels = [f"{name} {axis} ({unit})" for name, unit in units.items() for axis in "XYZ"]
        return dict(zip(labels, momenta, strict=True))
    if kind == "SENSORS":
        return dict(zip(map(str, run.sensors), np.transpose(run.sensor_rows), strict=True))
    return dict(zip(map(str, run.joints), np.transpose(run.joint_rows), strict=True))
