"""A body's joint, mass and surface, between its owner's `rbsim` and the engine."""

from __future__ import annotations

import dataclasses
import math
from typing import Any

import bpy
import numpy as np

import rbsim

from ..blender import messages
from ..blender.owners import Owner, name_of
from ..blender.units import Array, Units, typed, typed_vector

GROUPS = 32
_PRODUCTS = ([0, 0, 1], [1, 2, 2])
_SURFACE = ("friction", "restitution", "rolling_friction", "spinning_friction")
_SELDOM_SET = ("friction_priority", "asleep", "damping", "angular_damping", "field_scale", "surface_velocity")
_LOADS = ("break_force", "break_torque")
# `friction` is the surface's, so the joint's own goes by another name, as do its kin.
_RENAMED = {name: f"joint_{name}" for name in ("damping", "friction", "stiffness")}
# A joint's ratings wait in the settings of its motor, until that is switched on.
_RATINGS = ("max_effort", "max_speed")
_OPEN_LIMITS = {"lower_limit": -math.inf, "upper_limit": math.inf}


def read_joint(obj: Owner, units: Units, growth: float, **given: Any) -> rbsim.Joint:
    """Read a body's joint from its settings, apart from the fields that are `given`.

    Each field of an engine joint is the setting of the same name, but for the few that are optional. `growth` is
    the factor for its lengths.
    """
    settings = obj.rbsim
    kind: type[rbsim.Joint] = getattr(rbsim, settings.joint.title())
    fields: dict[str, Any] = {"name": settings.joint_name or None, **given}
    for name in set(_numeric_fields(kind)) - set(given):
        stored = getattr(settings, _RENAMED.get(name, name))
        fields[name] = typed(stored) if isinstance(stored, float) else typed_vector(stored[:])
    if "anchor" in fields:
        fields["anchor"] *= units.metres * growth
    if "pitch" in fields:
        fields["pitch"] *= growth
    travel = growth if kind is rbsim.Prismatic else 1.0
    if kind.nq == 1:
        limits = tuple(
            typed(getattr(settings, name)) * travel if getattr(settings, f"use_{name}") else open_end
            for name, open_end in _OPEN_LIMITS.items()
        )
        fields["limits"] = limits if any(map(math.isfinite, limits)) else None
        fields["start"] *= travel
        fields["rest"] = typed(settings.rest) * travel if settings.use_rest else None
        for name in () if settings.motor.enabled else _RATINGS:
            if getattr(settings.motor, f"use_{name}"):
                fields[name] = typed(getattr(settings.motor, name)) or math.inf
    if kind is rbsim.Spherical:
        fields.setdefault("cone", typed(settings.cone) if settings.use_cone else None)
        fields.setdefault("twist", typed_vector(settings.twist) if settings.use_twist else None)
    try:
        return kind(**fields)
    except rbsim.ModelError as error:
        raise rbsim.ModelError(f"Joint of {name_of(obj)!r}: {error}", name_of(obj)) from None


def write_joint(obj: bpy.types.Object, joint: rbsim.Joint, units: Units) -> None:
    settings = obj.rbsim
    settings.joint, settings.joint_name = type(joint).__name__.upper(), joint.name or ""
    for name in _numeric_fields(type(joint)):
        value = getattr(joint, name)
        setattr(
            settings, _RENAMED.get(name, name), np.divide(value, units.metres) if name == "anchor" else value
        )
    for name, limit in zip(_OPEN_LIMITS, getattr(joint, "limits", None) or (), strict=False):
        if math.isfinite(limit):
            setattr(settings, name, limit)
    for name in ("rest",) if joint.nq == 1 else ("cone", "twist"):
        if (value := getattr(joint, name, None)) is not None:
            setattr(settings, name, value)
    for name in _RATINGS:
        if math.isfinite(rating := getattr(joint, name, math.inf)):
            setattr(settings.motor, name, rating)
    if isinstance(joint, rbsim.Spherical):
        if joint.rest is not None:
            messages.warn(
                obj, "has a ball joint whose rest the panels cannot hold. It rests in the start pose."
            )
        if np.any(joint.neutral[1:]):
            messages.warn(
                obj,
                "has a ball joint whose neutral pose the panels cannot hold. "
                "Its cone and twist count from the start pose.",
            )


def read_matter(obj: Owner, units: Units, growth: float) -> dict[str, Any]:
    """The keywords of `Spec.add_body` that say what the body is made of."""
    settings = obj.rbsim
    matter = {name: typed(getattr(settings, name)) for name in _SURFACE} | {"collides": settings.collides}
    matter["collision_groups"] = [group for group, is_in in enumerate(settings.collision_groups[:]) if is_in]
    matter["gravity_scale"] = typed(settings.gravity_scale) if settings.use_gravity else 0.0
    for name in filter(settings.is_property_set, _SELDOM_SET):
        stored = getattr(settings, name)
        matter[name] = (
            stored
            if isinstance(stored, int)
            else typed(stored)
            if isinstance(stored, float)
            else typed_vector(stored)
        )
    if getattr(obj, "field", None) and obj.field.type != "NONE":
        # As in Blender, or it would push itself.
        matter["field_scale"] = 0.0
    if settings.use_mass:
        matter["mass"] = typed(settings.mass)
    elif settings.is_property_set("density"):
        matter["density"] = typed(settings.density)
    if settings.use_center_of_mass:
        matter["center_of_mass"] = typed_vector(settings.center_of_mass) * (units.metres * growth)
    if settings.use_inertia:
        tensor = np.diag(typed_vector(settings.inertia))
        tensor[_PRODUCTS] = tensor.T[_PRODUCTS] = typed_vector(settings.inertia_products)
        matter["inertia"] = tensor * growth**2
    return matter


def write_matter(obj: bpy.types.Object, body: rbsim.Body, units: Units) -> None:
    settings = obj.rbsim
    for name in (*_SURFACE, "collides", "mass", "density"):
        if getattr(body, name) is not None:
            setattr(settings, name, getattr(body, name))
    settings.collision_groups = [group in body.collision_groups for group in range(GROUPS)]
    for name in _SELDOM_SET:
        if getattr(body, name) != getattr(rbsim.Body, name):
            setattr(settings, name, getattr(body, name))
    write_breaks(settings, body, units)
    if not body.gravity_scale:
        settings.use_gravity = False
    elif body.gravity_scale != 1:
        settings.gravity_scale = body.gravity_scale
    if body.center_of_mass is not None:
        settings.center_of_mass = np.divide(body.center_of_mass, units.metres)
    if body.inertia is not None:
        write_inertia(settings, np.array(body.inertia))


def read_breaks(settings: Any, units: Units) -> dict[str, Any]:
    """The keywords that say when a joint or a loop breaks."""
    found = {name: typed(getattr(settings, name)) for name in _LOADS if getattr(settings, f"use_{name}")}
    if settings.use_break_frame:
        found["break_at"] = max(float(units.time_at(typed(settings.break_frame))), 0.0)
    return found


def write_breaks(settings: Any, holder: rbsim.Body | rbsim.Loop, units: Units) -> None:
    for name in _LOADS:
        if math.isfinite(getattr(holder, name)):
            setattr(settings, name, getattr(holder, name))
    if math.isfinite(holder.break_at):
        settings.break_frame = units.frame_at(holder.break_at)


def write_inertia(settings: Any, tensor: Array) -> None:
    settings.inertia, settings.inertia_products = tensor.diagonal().tolist(), tensor[_PRODUCTS].tolist()


def _numeric_fields(kind: type[rbsim.Joint]) -> list[str]:
    optional = ("name", "limits", "rest", "cone", "twist", "neutral", *_RATINGS)
    return [field.name for field in dataclasses.fields(kind) if field.name not in optional]
