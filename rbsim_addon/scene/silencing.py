"""Switching off, for as long as an owner is baked, the constraints and drivers that would override its keys.

A constraint is keyed off, so that a take in the NLA plays too. A driver is pointed at the backup, as curves are.
"""

from __future__ import annotations

import json
from collections.abc import Iterable

import bpy
import numpy as np

from ..blender import fcurves, messages
from ..blender.owners import Owner, path_in
from ..blender.transform_channels import PATHS
from ..blender.units import Array
from . import bake_record
from .bake_record import PARKED, WIDTHS


def silenced(owner: Owner) -> dict[str, float | None]:
    """The constraints that its bake has switched off, by name: None if muted, or else the influence that they had."""
    return dict(json.loads(text)) if (text := owner.rbsim.backup.silenced) else {}


def active_constraints(owner: Owner) -> list[bpy.types.Constraint]:
    """Those that act at some frame, without the bake."""
    if not owner.constraints:
        return []
    off = silenced(owner)
    return [
        each
        for each in owner.constraints
        if each.name in off
        or ((each.enabled or _is_switched(each)) and (each.influence > 0 or _is_animated(each, "influence")))
    ]


def drivers_on(owner: Owner, parking: str = "") -> list[bpy.types.FCurve]:
    """Those of its transform that play, or that are parked."""
    if (animation := fcurves.animated_by(owner).animation_data) is None:
        return []
    paths = {path_in(owner, parking + path) for path in PATHS}
    return [curve for curve in animation.drivers if curve.data_path in paths and not curve.mute]


def check(owner: Owner) -> None:
    for constraint in active_constraints(owner):
        if _is_switched(constraint) and _is_animated(constraint, "influence"):
            raise messages.refusal(
                owner,
                f"has keys on both the switch and the influence of the constraint {constraint.name!r}, so the bake "
                "cannot turn it off. Key just its influence.",
            )


def silence(owner: Owner, frames: Array) -> None:
    """Of an unbaked owner whose action is claimed. Its constraints go off and on in turn at these frames."""
    constraints = active_constraints(owner)
    if off := {each.name: each.influence if _is_switched(each) else None for each in constraints}:
        owner.rbsim.backup.silenced = json.dumps(off)
    switch(owner, is_off=True)
    for each in constraints:
        is_off, influence = np.arange(len(frames)) % 2 == 0, off[each.name]
        name, values = ("mute", is_off) if influence is None else ("influence", influence * ~is_off)
        bake_record.key_steps(fcurves.animated_by(owner), each.path_from_id(name), 0, frames, values)


def switch(owner: Owner, is_off: bool, keys: Iterable[bpy.types.FCurve] = ()) -> None:
    """`keys` are its baked ones on constraints. They still find a constraint that has been renamed."""
    muted, off = {curve.data_path for curve in keys}, silenced(owner)
    for each in owner.constraints if off or muted else ():
        if (influence := off.get(each.name)) is not None:
            each.influence = 0.0 if is_off else influence
        elif each.name in off or each.path_from_id("mute") in muted:
            each.mute = is_off
    for path in WIDTHS if owner.rbsim.backup.holds_widths and not is_off else ():
        setattr(owner, path, (1, 1, 1))
    for curve in drivers_on(owner, "" if is_off else PARKED):
        curve.data_path = path_in(owner, PARKED * is_off + bake_record.split_path(curve)[2])
        curve.is_valid = True


def _is_switched(constraint: bpy.types.Constraint) -> bool:
    return _is_animated(constraint, "mute") or _is_animated(constraint, "enabled")


def _is_animated(constraint: bpy.types.Constraint, name: str) -> bool:
    return not all(
        map(fcurves.is_baked, fcurves.animating(constraint.id_data, constraint.path_from_id(name)))
    )
