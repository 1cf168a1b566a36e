"""Setting up many objects at once."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Any

import bpy

import rbsim

from .. import features
from ..blender import fcurves, messages
from ..blender.owners import Owner, pointed_at
from ..scene import keyability

_SETTINGS = {
    "MASS": "use_gravity gravity_scale use_shape shape density mass center_of_mass inertia inertia_products "
    "radius skin mesh_source",
    "JOINT": "joint axis anchor pitch lower_limit upper_limit cone twist joint_damping joint_friction joint_stiffness "
    "rest rotor_inertia animation handover handover_frame reactions strength break_force break_torque break_frame "
    "lock_location lock_rotation",
    "START": "speed velocity angular_velocity parent_motion asleep preroll loop",
    "FORCES": "damping angular_damping field_scale",
    "COLLISION": "collides collision friction restitution rolling_friction spinning_friction "
    "friction_priority collision_groups surface_velocity",
}


def make_bodies(objects: Collection[bpy.types.Object], joint: str | None) -> None:
    """Make the objects bodies with this joint. With none, they stop being bodies and keep their settings."""
    _check(objects)
    for obj in objects:
        obj.rbsim.enabled = joint is not None
        obj.rbsim.joint = joint or obj.rbsim.joint
        obj.update_tag()


def copy_settings(source: Owner, targets: Collection[Owner], kinds: Collection[str]) -> None:
    """Copy these kinds of setting to the targets, which become bodies. Keys on them are not copied."""
    if not source.rbsim.enabled:
        raise messages.refusal(source, "is not a body. Select the body to copy from last.")
    _check(targets)
    names = {name for kind in kinds for name in _SETTINGS.get(kind, "").split()}
    names |= {name for name, group in features.GROUPS.items() if group.copied_with in kinds}
    names = (names | {f"use_{name}" for name in names}) & set(source.rbsim.bl_rna.properties.keys())
    for target in targets:
        target.rbsim.enabled = True
        copy_fields(source.rbsim, target.rbsim, target, names)
        target.id_data.update_tag()


def _check(objects: Collection[Owner]) -> None:
    if not objects:
        raise rbsim.ModelError("There is nothing to set up. Select the objects first.")
    for obj in objects:
        keyability.check_editable(fcurves.animated_by(obj))


def copy_fields(source: Any, target: Any, owner: Owner, names: Iterable[str] | None = None) -> None:
    fields, stored = source.bl_rna.properties, set(source.keys())
    if names is None:
        names = {name for name in (*stored, *target.keys()) if name in fields}
        names |= {f"use_{name}" for name in names if f"use_{name}" in fields}
    # Setting a value ticks its switch, so the switches go last.
    for name in sorted(names, key=lambda name: name.startswith("use_")):
        value = getattr(source, name)
        if fields[name].type == "COLLECTION":
            getattr(target, name).clear()
            for entry in value:
                if not hasattr(entry, "other") or pointed_at(entry, "other") != owner:
                    copy_fields(entry, getattr(target, name).add(), owner)
        elif isinstance(value, bpy.types.PropertyGroup):
            copy_fields(value, getattr(target, name), owner)
        elif name in stored:
            setattr(target, name, value)
        else:
            target.property_unset(name)
