"""The drag of a fluid on a box. Along each of its axes, and about each, it is -(linear + quadratic |u|) u."""

from __future__ import annotations

from ..algebra.spatial import Wrench, motion_at, power
from ..algebra.vectors import Mat3, Vec3, transpose
from ..dynamics.system import Body, System
from ..language import Record, Scalar, Table, formula, routine
from .applied import arm_of, push
from .drag import Air, against, wind_at


class ImmersedBox(Record):
    body: Body
    center: Vec3
    axes: Mat3  # in the body's frame
    linear: Scalar
    quadratic: Vec3
    angular: Scalar
    angular_quadratic: Vec3


class ImmersedBoxes(Record):
    system: System
    air: Air
    rows: Table[ImmersedBox]


@formula
def resistance(linear: Scalar, quadratic: Vec3, velocity: Vec3) -> Vec3:
    squares = Vec3(abs(velocity.x) * velocity.x, abs(velocity.y) * velocity.y, abs(velocity.z) * velocity.z)
    return against(quadratic, squares) - velocity * linear


@routine
def apply_fluid(boxes: ImmersedBoxes) -> None:
    wind = wind_at(boxes.air, boxes.system.time)
    for row in boxes.rows:
        link, arm = row.body.link, arm_of(row.body, row.center)
        axes, motion = link.pose.rotation * row.body.frame.rotation * row.axes, motion_at(link.velocity, arm)
        wrench = Wrench(
            axes * resistance(row.angular, row.angular_quadratic, transpose(axes) * motion.angular),
            axes * resistance(row.linear, row.quadratic, transpose(axes) * (motion.linear - wind)),
        )
        boxes.system.power += power(push(row.body, arm, wrench), wrench)
