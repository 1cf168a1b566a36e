"""Spring-dampers between points on two bodies."""

from __future__ import annotations

from ..algebra.spatial import Wrench, motion_at
from ..algebra.vectors import ZERO, Vec3, dot, norm
from ..dynamics.system import Body, System
from ..language import Record, Scalar, Table, larger, routine
from .applied import arm_of, push


class PointSpring(Record):
    body: Body
    other: Body
    point: Vec3
    other_point: Vec3
    stiffness: Scalar
    damping: Scalar
    length: Scalar


class PointSprings(Record):
    system: System
    rows: Table[PointSpring]


@routine
def apply_springs(springs: PointSprings) -> None:
    for row in springs.rows:
        here, there = row.body.link, row.other.link
        arm, other_arm = arm_of(row.body, row.point), arm_of(row.other, row.other_point)
        span = there.pose.position - here.pose.position + (other_arm - arm)
        length = norm(span)
        along = span / larger(length, 1e-100)
        rate = dot(along, (motion_at(there.velocity, other_arm) - motion_at(here.velocity, arm)).linear)
        pull = span * row.stiffness + along * (row.damping * rate - row.stiffness * row.length)
        push(row.body, arm, Wrench(ZERO, pull))
        push(row.other, other_arm, Wrench(ZERO, -pull))
        springs.system.stored_energy += 0.5 * row.stiffness * (length - row.length) * (length - row.length)
        springs.system.power -= row.damping * rate * rate
