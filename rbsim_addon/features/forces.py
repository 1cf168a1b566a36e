"""External forces and torques."""

from __future__ import annotations

import math

import numpy as np

from ..blender.units import typed, typed_vector
from ..rig.rig import Rig


def read(rig: Rig) -> None:
    for name, obj in rig.objects.items():
        for stored in obj.rbsim.forces:
            rig.spec.add_force(
                name,
                typed_vector(stored.force),
                typed_vector(stored.torque),
                point=typed_vector(stored.point) * rig.units.metres if stored.use_point else None,
                frame=stored.frame.lower(),
                start=typed(stored.start),
                end=typed(stored.end) if stored.use_end else math.inf,
            )


def write(rig: Rig) -> None:
    for force in rig.spec.forces:
        stored = rig.objects[force.body].rbsim.forces.add()
        stored.force, stored.torque = force.force, force.torque
        stored.frame, stored.start = force.frame.upper(), force.start
        if force.point is not None:
            stored.point = np.divide(force.point, rig.units.metres)
        if math.isfinite(force.end):
            stored.end = force.end
