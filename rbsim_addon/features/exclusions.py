"""Pairs of bodies that pass through each other."""

from __future__ import annotations

from .. import hierarchy, notes, references
from ..rig import BuiltRig, ReadRig


def read(rig: ReadRig) -> None:
    for name, obj in rig.objects.items():
        for stored in obj.rbsim.exclusions:
            other = hierarchy.body_of(references.present(rig, obj, stored.other, "an exclusion of"))
            if other == obj:
                raise notes.refusal(obj, "has an exclusion of itself. Choose another body.")
            # What is no body is passed through anyway.
            if other is not None:
                rig.spec.exclude_collision(name, other.name_full)


def write(rig: BuiltRig) -> None:
    for body, other in rig.spec.exclusions:
        rig.objects[body].rbsim.exclusions.add().other = rig.objects[other]
