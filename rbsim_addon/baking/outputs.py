"""Efforts, reactions and what rotors, thrusters and sensors did, keyed on `rbsim.output` with a key to a frame."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

import rbsim

from ..blender import fcurves
from ..blender.effect_marks import THRUST_PATH, drives_effects
from ..blender.owners import Owner, path_in
from ..blender.transform_channels import Channel
from ..blender.units import Array

_FLAGS = {
    "effort": "has_effort",
    "joint_force": "has_reactions",
    "rotor_speed": "has_rotor",
    "propellant": "has_thruster",
}


def are_wanted(obj: Owner) -> bool:
    """Whether a body has outputs to key. One linked from another file cannot be keyed, and has none."""
    settings = obj.rbsim
    return (
        bool(settings.motor.enabled or settings.use_reactions or settings.sensors)
        and obj.id_data.library is None
    )


def read(run: rbsim.Trajectory, name: str, obj: Owner, per_frame: int) -> dict[str, Array]:
    """Read the outputs of a body, a rotor or a thruster from a run, as (frames, parts) by the name of each property."""
    found: dict[str, Array] = {}
    if name in run.rotor_names:
        found |= {"rotor_speed": run.rotor_speed(name)[:, None], "thrust": run.thrust(name)[:, None]}
        found["shaft_power"] = run.shaft_power(name)[:, None]
    if name in run.thruster_names:
        found |= {"thrust": run.thrust(name)[:, None], "propellant": run.propellant(name)[:, None]}
    if name in run.body_names and obj.rbsim.motor.enabled:
        found["effort"] = run.effort(name)[:, None]
    if name in run.body_names and obj.rbsim.use_reactions:
        found |= {"joint_force": run.joint_force(name), "joint_torque": run.joint_torque(name)}
    for place, sensor in enumerate(own for own in run.spec.sensors if own.body == name):
        parts = np.hsplit(run.sensor(sensor.name), len(sensor.quantities))
        found |= {
            f"sensors[{place}].{quantity}": rows
            for quantity, rows in zip(sensor.quantities, parts, strict=True)
        }
    return {quantity: rows[::per_frame].copy() for quantity, rows in found.items()}


def write(
    owner: Owner, found: dict[str, Array], first_frame: float, earlier: Mapping[Channel, Array]
) -> None:
    readings = owner.rbsim.output.sensors
    readings.clear()
    for stored in getattr(owner.rbsim, "sensors", ()):
        readings.add().name = stored.label or stored.kind.lower()
    for quantity, rows in found.items():
        frames = first_frame + np.arange(len(rows), dtype=float)
        key(owner, f"rbsim.output.{quantity}", frames, rows, earlier)
        if quantity == "thrust" and drives_effects(owner):
            key(owner, THRUST_PATH, frames, rows, earlier)
        if quantity in _FLAGS:
            setattr(owner.rbsim.output, _FLAGS[quantity], True)


def key(
    owner: Owner, path: str, frames: Array, rows: Array, earlier: Mapping[Channel, Array] | None = None
) -> None:
    """Key each column, after the frames and values that are `earlier` on its channel."""
    obj = fcurves.animated_by(owner)
    for index, values in enumerate(rows.T):
        curve = fcurves.new_curve(obj, path_in(owner, path), index, fcurves.BAKE_GROUP)
        keys = np.hstack([(earlier or {}).get((path, index), np.zeros((2, 0)))[:2], [frames, values]])
        flat = np.zeros(keys.shape[1])
        fcurves.add_keys(curve, keys[0], keys[1], flat, flat, "LINEAR")
    obj.update_tag(refresh={"OBJECT", "TIME"})
