"""External forces and torques."""

from __future__ import annotations

import math

import numpy as np

from ..blender.units import typed, typed_vector
from ..properties.force import RBSIM_PG_force
from ..rig.rig import BuiltRig, ReadRig
from .feature import EntryList, Feature, Order, Rows


def read(rig: ReadRig) -> None:
    for name, obj in rig.having("forces"):
        for stored in obj.rbsim.forces:
            rig.spec.add_force(
                name,
                typed_vector(stored.force),
                typed_vector(stored.torque),
                point=rig.point(obj, stored.point) if stored.use_point else None,
                frame=stored.frame.lower(),
                start=typed(stored.start),
                end=typed(stored.end) if stored.use_end else math.inf,
            )


def write(rig: BuiltRig) -> None:
    for force in rig.spec.forces:
        stored = rig.objects[force.body].rbsim.forces.add()
        stored.force, stored.torque = force.force, force.torque
        stored.frame, stored.start = force.frame.upper(), force.start
        if force.point is not None:
            stored.point = np.divide(force.point, rig.units.metres)
        if math.isfinite(force.end):
            stored.end = force.end


FEATURE = Feature(
    order=Order.LINKS,
    read=read,
    write=write,
    settings=(
        EntryList(
            "forces",
            "Forces",
            RBSIM_PG_force,
            word="Force",
            tip="Push or twist this body with a steady force or torque",
            copied_with="FORCES",
            head=("frame",),
            rows=(
                Rows(("force", "torque")),
                Rows(("use_point", "use_end")),
                Rows(("point",), when="use_point"),
                Rows(("start",)),
                Rows(("end",), when="use_end"),
            ),
        ),
    ),
)
