"""Fins and tailplanes."""

from __future__ import annotations

import numpy as np

from ..blender.units import typed, typed_vector
from ..properties.air import RBSIM_PG_fin
from ..rig.rig import BuiltRig, ReadRig
from .feature import EntryList, Feature, Order, Rows

_NUMBERS = ("area", "lift_slope", "air_density")


def read(rig: ReadRig) -> None:
    for name, owner in rig.having("fins"):
        for stored in owner.rbsim.fins:
            numbers = {field: typed(getattr(stored, field)) for field in _NUMBERS}
            rig.spec.add_fin(
                name, position=rig.point(owner, stored.point), normal=typed_vector(stored.normal), **numbers
            )


def write(rig: BuiltRig) -> None:
    for fin in rig.spec.fins:
        stored = rig.objects[fin.body].rbsim.fins.add()
        stored.point, stored.normal = np.divide(fin.position, rig.units.metres), fin.normal
        for field in _NUMBERS:
            setattr(stored, field, getattr(fin, field))


FEATURE = Feature(
    order=Order.FIELDS,
    read=read,
    write=write,
    settings=(
        EntryList(
            "fins",
            "Fins",
            RBSIM_PG_fin,
            word="Fin",
            tip="Give this body a fin or a tailplane, which turns it into the airflow",
            copied_with="FORCES",
            rows=(Rows(("point", "normal")), Rows(_NUMBERS)),
        ),
    ),
)
