"""Drives and tendons, which may act on several joints, and the drag of fluids."""

from __future__ import annotations

import math
from typing import Any

import bpy
import numpy as np

import rbsim

from ..blender import messages, track_keys
from ..blender.owners import Owner, name_of
from ..blender.units import typed, typed_vector
from ..properties.transmissions import RBSIM_PG_drive, RBSIM_PG_fluid, RBSIM_PG_shared_joint, RBSIM_PG_tendon
from ..rig import references
from ..rig.rig import BuiltRig, ReadRig
from .feature import EntryList, Feature, Order

_GAINS = ("stiffness", "damping")
_OF_DRIVES = (*_GAINS, "gain", "bias", "lag", "activation")
_DRIVE_RANGES, _TENDON_RANGES = ("control_range", "effort_range", "activation_range"), ("rest", "limits")
# Blender stores an endless bound as its largest number.
_ENDLESS = 1e30


def read(rig: ReadRig) -> None:
    taken = {name for part in rig.spec.parts for name in getattr(part, "control_names", ())}
    for name, obj in rig.having("drives"):
        settings = obj.rbsim
        for shared in settings.shared_joints:
            if all(shared.label != each.label for each in (*settings.drives, *settings.tendons)):
                problem = f"shares a joint with {shared.label!r}, and has no drive or tendon of that name"
                raise messages.refusal(obj, f"{problem}. Correct it.")
        for stored in settings.tendons:
            options = _numbers(stored, _GAINS, _TENDON_RANGES)
            rig.spec.add_tendon(_joints(rig, obj, stored, "a tendon"), name=stored.label or name, **options)
        for index, stored in enumerate(settings.drives):
            # A copy of a robot has the same names as the first.
            label = (
                stored.label
                if stored.label and stored.label not in taken
                else f"{name} {stored.label} {index}"
            )
            taken.add(label)
            _read_drive(rig, obj, index, label)
        for stored in settings.fluids:
            rig.spec.add_fluid(name, **_numbers(stored, ("density", "viscosity"), ()))


def _read_drive(rig: ReadRig, obj: Owner, index: int, label: str) -> None:
    stored = obj.rbsim.drives[index]
    options = _numbers(stored, _OF_DRIVES, _DRIVE_RANGES)
    options |= {"gain_slopes": typed_vector(stored.gain_slopes), "integrates": stored.integrates}
    on: Any = name_of(obj)
    if stored.pushes:
        options |= {key: typed_vector(getattr(stored, key)) for key in ("force", "torque")}
        options["position"] = rig.point(obj, stored.point)
    elif obj.rbsim.joint == "SPHERICAL":
        on = {on: typed_vector(stored.torque)}
    else:
        on = _joints(rig, obj, stored, "a drive")
    rig.spec.add_drive(on, name=label, target=rig.timeline.number(obj, f"drives[{index}].control"), **options)


def _numbers(stored: Any, single: tuple[str, ...], ranges: tuple[str, ...]) -> dict[str, Any]:
    found: dict[str, Any] = {key: typed(getattr(stored, key)) for key in single}
    for key in (key for key in ranges if getattr(stored, f"use_{key}")):
        ends = typed_vector(getattr(stored, key)).tolist()
        found[key] = [end if abs(end) < _ENDLESS else math.copysign(math.inf, end) for end in ends]
    return found


def _joints(rig: ReadRig, obj: Owner, stored: Any, part: str) -> dict[str, float]:
    """The ratios are such that scaling a robot leaves its lengths as they are."""
    references.need_one_freedom(obj, part)
    found = {name_of(obj): typed(stored.ratio) / rig.joint_growth(obj)}
    for shared in obj.rbsim.shared_joints:
        if shared.label == stored.label:
            other = references.jointed(rig, obj, shared, "other", f"{part} on")
            found[name_of(other)] = found.get(name_of(other), 0.0) + typed(shared.ratio) / rig.joint_growth(
                other
            )
    return found


def write(rig: BuiltRig) -> None:
    for drive in rig.spec.drives:
        stored = _add_entry(
            rig, "drives", drive, (*_OF_DRIVES, *_DRIVE_RANGES, "gain_slopes", "integrates", "force")
        )
        stored.pushes, stored.point = not drive.ratios, np.divide(drive.position, rig.units.metres)
        stored.torque = drive.ratios if len(drive.ratios) > len(drive.bodies) else drive.torque
        track_keys.set_number(stored, "control", 0.0 if drive.target is None else drive.target, rig.units)
    for tendon in rig.spec.tendons:
        _add_entry(rig, "tendons", tendon, (*_GAINS, *_TENDON_RANGES))
    for fluid in rig.spec.fluids:
        stored = rig.objects[fluid.body].rbsim.fluids.add()
        stored.density, stored.viscosity = fluid.density, fluid.viscosity


def _add_entry(rig: BuiltRig, kind: str, part: rbsim.Drive | rbsim.Tendon, fields: tuple[str, ...]) -> Any:
    settings, label = rig.objects[part.body].rbsim, part.name
    # A drive is often named after the tendon that it pulls.
    while any(each.label == label for each in (*settings.drives, *settings.tendons)):
        label += " drive" if kind == "drives" else " tendon"
    stored = getattr(settings, kind).add()
    stored.label, stored.ratio = label, part.ratios[0] if part.ratios else 1.0
    for key in fields:
        if (value := getattr(part, key)) is not None:
            setattr(stored, key, value)
    for other, ratio in zip(part.others, part.ratios[1:], strict=False):
        shared = settings.shared_joints.add()
        shared.label, shared.other, shared.ratio = label, rig.objects[other], ratio
    return stored


def _add_shared_joint(_: bpy.types.Context, body: Owner) -> None:
    parts = [*body.rbsim.tendons, *body.rbsim.drives]
    body.rbsim.shared_joints.add().label = parts[-1].label if parts else ""


FEATURE = Feature(
    order=Order.CONTROLLERS,
    read=read,
    write=write,
    settings=(
        EntryList(
            "drives",
            "Drives",
            RBSIM_PG_drive,
            word="Drive",
            tip="Add an actuator with a control in units of its own, on one joint or several, or on the body",
        ),
        EntryList(
            "tendons",
            "Tendons",
            RBSIM_PG_tendon,
            word="Tendon",
            tip="Give a sum of joints' values a spring, a damper or limits",
        ),
        EntryList(
            "shared_joints",
            "Shared Joints",
            RBSIM_PG_shared_joint,
            word="Shared Joint",
            tip="Have a drive or a tendon of this body act on another body's joint too",
            pointer="other",
            add=_add_shared_joint,
        ),
        EntryList(
            "fluids",
            "Fluid",
            RBSIM_PG_fluid,
            word="Fluid",
            tip="Slow this body as air or water would slow a box of its mass and inertia",
            copied_with="FORCES",
        ),
    ),
)
