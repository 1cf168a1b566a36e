"""Pairs of bodies that pass through each other."""

from __future__ import annotations

from ..blender import messages
from ..rig import references
from ..rig.rig import BuiltRig, ReadRig
from ..scene import hierarchy


def read(rig: ReadRig) -> None:
    for name, obj in rig.objects.items():
        for stored in obj.rbsim.exclusions:
            other = hierarchy.body_of(references.present(rig, obj, stored.other, "an exclusion of"))
            if other == obj:
                raise messages.refusal(obj, "has an exclusion of itself. Choose another body.")
            # What is no body is passed through anyway.
            if other is not None:
                rig.spec.exclude_collision(name, other.name_full)


def write(rig: BuiltRig) -> None:
    for body, other in rig.spec.exclusions:
        rig.objects[body].rbsim.exclusions.add().other = rig.objects[other]
