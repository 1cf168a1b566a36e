"""Pairs of bodies that pass through each other."""

from __future__ import annotations

from ..blender import messages
from ..blender.owners import name_of
from ..properties.links import RBSIM_PG_exclusion
from ..rig import references
from ..rig.rig import BuiltRig, ReadRig
from ..scene import hierarchy
from .feature import EntryList, Feature, Order


def read(rig: ReadRig) -> None:
    for name, obj in rig.having("exclusions"):
        for stored in obj.rbsim.exclusions:
            other = hierarchy.body_at(references.chosen(rig, obj, stored, "other", "an exclusion of"))
            if other == obj:
                raise messages.refusal(obj, "has an exclusion of itself. Choose another body.")
            # What is no body is passed through anyway.
            if other is not None:
                rig.spec.exclude_collision(name, name_of(other))


def write(rig: BuiltRig) -> None:
    for body, other in rig.spec.exclusions:
        rig.objects[body].rbsim.exclusions.add().other = rig.objects[other]


FEATURE = Feature(
    order=Order.LAST,
    read=read,
    write=write,
    settings=(
        EntryList(
            "exclusions",
            "Exclusions",
            RBSIM_PG_exclusion,
            word="Exclusion",
            tip="Let this body and another pass through each other",
            copied_with="COLLISION",
            pointer="other",
        ),
    ),
)
