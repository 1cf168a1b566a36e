"""The weight that a body has beyond its mass times gravity, which the dynamics give every body."""

from __future__ import annotations

from ..algebra.spatial import Wrench
from ..algebra.vectors import ZERO, Vec3, dot
from ..dynamics.system import Body, System
from ..language import Record, Table, routine
from .applied import arm_of, push


class ExtraWeight(Record):
    body: Body
    center: Vec3  # of mass, in the body's frame
    force: Vec3


class ExtraWeights(Record):
    system: System
    rows: Table[ExtraWeight]


@routine
def apply_extra_weights(weights: ExtraWeights) -> None:
    system = weights.system
    system.scaled_gravity_energy = 0.0
    for row in weights.rows:
        arm = arm_of(row.body, row.center)
        push(row.body, arm, Wrench(ZERO, row.force))
        system.scaled_gravity_energy -= dot(row.force, row.body.link.pose.position + arm)
