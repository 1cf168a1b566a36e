"""Spring-dampers between two points."""

from __future__ import annotations

import numpy as np

from ..blender.units import typed, typed_vector
from ..rig import references
from ..rig.rig import BuiltRig, ReadRig


def read(rig: ReadRig) -> None:
    for name, obj in rig.objects.items():
        for stored in obj.rbsim.springs:
            other, other_point = references.read_far_end(rig, stored, stored.other_point, "a spring to")
            rig.spec.add_spring(
                name,
                other,
                point=typed_vector(stored.point) * rig.units.metres,
                other_point=other_point,
                stiffness=typed(stored.stiffness),
                damping=typed(stored.damping),
                length=typed(stored.length) if stored.use_length else None,
            )


def write(rig: BuiltRig) -> None:
    for spring in rig.spec.springs:
        stored = rig.objects[spring.body].rbsim.springs.add()
        stored.point = np.divide(spring.point, rig.units.metres)
        stored.other_point = references.write_far_end(rig, stored, spring.other, spring.other_point)
        stored.stiffness, stored.damping = spring.stiffness, spring.damping
        if spring.length is not None:
            stored.length = spring.length
