"""Closed loops, and gears between joints."""

from __future__ import annotations

import dataclasses
import itertools
from typing import Any

import numpy as np

import rbsim

from ..blender import messages
from ..blender.owners import Owner, name_of
from ..blender.units import typed, typed_vector
from ..properties.links import RBSIM_PG_coupling, RBSIM_PG_loop
from ..rig import references
from ..rig.rig import BuiltRig, ReadRig
from ..scene import body_settings, hierarchy
from .feature import EntryList, Feature, Order

_LOCKS = ("lock_location", "lock_rotation")


def read(rig: ReadRig) -> None:
    for name, obj in rig.having("loops"):
        for stored in obj.rbsim.loops:
            is_rod = stored.joint == "DISTANCE"
            has_far_end = stored.use_other_anchor or is_rod
            other, far_end = references.read_far_end(rig, obj, stored, stored.other_anchor, "a loop to")
            joint = _joint(rig, obj, stored)
            breaks = body_settings.read_breaks(stored, rig.units)
            rig.spec.add_loop(
                name, other, joint=joint, other_anchor=far_end if has_far_end else None, **breaks
            )
        if hierarchy.moves(obj) and any(locks := [_locked_axes(getattr(obj.rbsim, each)) for each in _LOCKS]):
            rig.spec.add_loop(name, joint=rbsim.AxisLock(locks[0], locks[1]))
        for stored in obj.rbsim.couplings:
            references.need_one_freedom(obj, "a gear")
            driver = references.jointed(rig, obj, stored, "other", "a gear to")
            ratio = typed(stored.ratio) * rig.joint_growth(obj) / rig.joint_growth(driver)
            rig.spec.add_coupling(name, name_of(driver), ratio=ratio)


def write(rig: BuiltRig) -> None:
    for loop in rig.spec.loops:
        if isinstance(loop.joint, rbsim.AxisLock):
            _write_lock(rig.objects[loop.body], loop, loop.joint)
            continue
        stored, fields = rig.objects[loop.body].rbsim.loops.add(), vars(loop.joint)
        stored.joint, stored.name = type(loop.joint).__name__.upper(), fields.get("name") or ""
        stored.anchor = np.divide(fields.get("anchor", (0, 0, 0)), rig.units.metres)
        for name in ("axis", "length", "slack"):
            if fields.get(name) is not None:
                setattr(stored, name, fields[name])
        body_settings.write_breaks(stored, loop, rig.units)
        far_end = (0, 0, 0) if loop.other_anchor is None else loop.other_anchor
        stored.other_anchor = references.write_far_end(rig, stored, loop.other, far_end)
        stored.use_other_anchor = loop.other_anchor is not None
    for coupling in rig.spec.couplings:
        stored = rig.objects[coupling.body].rbsim.couplings.add()
        stored.other, stored.ratio = rig.objects[coupling.other], coupling.ratio


def _locked_axes(locks: Any) -> str:
    return "".join(itertools.compress("xyz", locks))


def _write_lock(obj: Owner, loop: rbsim.Loop, lock: rbsim.AxisLock) -> None:
    for name, axes in zip(_LOCKS, (lock.location, lock.rotation), strict=True):
        setattr(obj.rbsim, name, [axis in axes for axis in "xyz"])
    if loop.other or lock.anchor is not None or loop.can_break:
        messages.warn(
            obj, "has a lock that the panels cannot hold. Its centre of mass is locked to the world for good."
        )


def _joint(rig: ReadRig, obj: Owner, stored: Any) -> Any:
    body, kind = name_of(obj), getattr(rbsim, stored.joint.title())
    given = {
        "name": stored.name or None,
        "axis": typed_vector(stored.axis),
        "anchor": rig.point(obj, stored.anchor),
        "slack": stored.slack,
        "length": typed(stored.length) * rig.growth(obj) if stored.use_length else None,
    }
    try:
        return kind(
            **{field.name: given[field.name] for field in dataclasses.fields(kind) if field.name in given}
        )
    except rbsim.ModelError as error:
        raise rbsim.ModelError(f"Loop of {body!r}: {error}", body) from None


FEATURE = Feature(
    order=Order.LINKS,
    read=read,
    write=write,
    settings=(
        EntryList(
            "loops",
            "Loops",
            RBSIM_PG_loop,
            word="Loop",
            tip="Join this body to a second one, or to the world, closing a loop",
            pointer="other",
        ),
        EntryList(
            "couplings",
            "Gears",
            RBSIM_PG_coupling,
            word="Gear",
            tip="Make this body's joint move in step with another",
            pointer="other",
        ),
    ),
)
