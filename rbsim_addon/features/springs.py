"""Spring-dampers between two points."""

from __future__ import annotations

import numpy as np

import rbsim

from ..blender.units import typed
from ..properties.links import RBSIM_PG_spring
from ..rig import references
from ..rig.rig import BuiltRig, ReadRig
from .feature import EntryList, Feature, Fitted, Order, Rows


def read(rig: ReadRig) -> None:
    for name, obj in rig.having("springs"):
        for stored in obj.rbsim.springs:
            other, other_point = references.read_far_end(rig, obj, stored, stored.other_point, "a spring to")
            rig.spec.add_spring(
                name,
                other,
                point=rig.point(obj, stored.point),
                other_point=other_point,
                stiffness=typed(stored.stiffness),
                damping=typed(stored.damping),
                length=typed(stored.length) * rig.growth(obj) if stored.use_length else None,
            )


def write(rig: BuiltRig) -> None:
    for spring in rig.spec.springs:
        stored = rig.objects[spring.body].rbsim.springs.add()
        stored.point = np.divide(spring.point, rig.units.metres)
        stored.other_point = references.write_far_end(rig, stored, spring.other, spring.other_point)
        stored.stiffness, stored.damping = spring.stiffness, spring.damping
        if spring.length is not None:
            stored.length = spring.length


def _put_fitted(rig: ReadRig, fitted: rbsim.Spec, _: str, parameter: str) -> None:
    """Copy that field of every spring, since the one that was fitted may be in the list of its other body."""
    springs = [spring for _, obj in rig.having("springs") for spring in obj.rbsim.springs]
    for stored, spring in zip(springs, fitted.springs, strict=True):
        setattr(stored, parameter, getattr(spring, parameter))


FEATURE = Feature(
    order=Order.LINKS,
    read=read,
    write=write,
    settings=(
        EntryList(
            "springs",
            "Springs",
            RBSIM_PG_spring,
            word="Spring",
            tip="Join a point of this body to another point with a spring and a damper",
            copied_with="FORCES",
            pointer="other",
            rows=(
                Rows(("point", "other_point")),
                Rows(("stiffness", "damping")),
                Rows(("use_length",)),
                Rows(("length",), when="use_length"),
            ),
        ),
    ),
    fitted=tuple(
        Fitted(name, lambda settings: bool(settings.springs), _put_fitted)
        for name in ("damping", "stiffness")
    ),
)
