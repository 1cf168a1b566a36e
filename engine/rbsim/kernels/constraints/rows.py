"""Constraint rows. Each is one function C(q), to be kept at zero or above it.

    POINT     C = n . (p - p')    n fixed in the other body    C'' = n . (a - a' - 2 w' x (v - v')), all at p
    ANGLE     C = u . n           u fixed in the body          C'  = (u x n) . (w - w')
    DISTANCE  C = |p - p'| - L    n along p - p'               C'' = n . (a - a') + |v - v'|^2 across n / |p - p'|
    ROPE      C = L - |p - p'|
    JOINTS    C = c q + c' q' - L
    CONE, TWIST  C = g f(q) - L   f from `ball_limits`; the other body is the joint's parent
    TENDON    C = sum of c q - L  over its `shares`

A unit multiplier applies `wrench` and `other_wrench`, or the efforts c and c'.
"""

from __future__ import annotations

from ..algebra.rotations import Quat, conjugate
from ..algebra.spatial import Wrench, acceleration_at, motion_at, wrench_from
from ..algebra.vectors import ZERO, Vec3, cross, dot, norm
from ..dynamics.kinematics import quaternion_at
from ..dynamics.shares import Share, length_of
from ..dynamics.system import Body
from ..language import Record, Scalar, Table, kernel, larger
from .ball_limits import swing_of, twist_of

POINT, ANGLE, DISTANCE, ROPE, JOINTS, CONE, TWIST, TENDON = range(8)


class Row(Record):
    kind: int
    body: Body
    other: Body
    # In the frames of the two links.
    point: Vec3
    other_point: Vec3
    axis: Vec3
    other_axis: Vec3
    factor: Scalar
    other_factor: Scalar
    shares: Table[Share]
    length: Scalar
    neutral: Quat  # of a ball joint's limit
    gain: Scalar
    unit: float  # a typical size of C, which makes rows comparable

    friction: Scalar  # above zero in a row of dry friction; any other bounded row is a limit
    sliding: float  # of dry friction: the sign of the speed, or zero while it may stick
    active: bool
    least: Scalar
    most: Scalar

    wrench: Wrench
    other_wrench: Wrench
    gradient: Vec3  # of a ball joint's limit, in that joint's freedoms
    error: Scalar
    rate: Scalar
    acceleration: Scalar
    coasting: Scalar  # in contact: that acceleration without forces

    residual: Scalar  # what the solver is to cancel
    multiplier: Scalar
    last_force: Scalar  # the next solve for forces starts from it


@kernel
def is_driven(row: Row) -> bool:
    """Whether a bounded row is of a joint that follows a curve, and so has no say."""
    if row.kind == TENDON:
        follows = True
        for share in row.shares:
            follows &= share.link.dofs[0].driven
        return follows
    return row.kind != ROPE and row.body.link.dofs[0].driven


@kernel
def ball_limit(row: Row, q: Quat, spin: Vec3) -> tuple[Scalar, Vec3, Scalar]:
    """C, its gradient, and C'' at a steady spin."""
    turn = conjugate(row.neutral) * q
    level, gradient, bend = (
        swing_of(turn, row.axis, spin) if row.kind == CONE else twist_of(turn, row.axis, spin)
    )
    return row.gain * level - row.length, gradient * row.gain, row.gain * bend


@kernel
def measure(row: Row) -> None:
    """Fill in the Jacobian, and C with its two rates, from the links' present motion."""
    here, there = row.body.link, row.other.link
    if row.kind == JOINTS:
        mine, theirs = here.dofs[0], there.dofs[0]
        row.error = row.factor * here.q[0] + row.other_factor * there.q[0] - row.length
        row.rate = row.factor * mine.speed + row.other_factor * theirs.speed
        row.acceleration = row.factor * mine.acceleration + row.other_factor * theirs.acceleration
        return
    if row.kind == TENDON:
        length, row.rate = length_of(row.shares)
        row.error, row.acceleration = length - row.length, 0.0
        for share in row.shares:
            row.acceleration += share.ratio * share.link.dofs[0].acceleration
        return
    if row.kind >= CONE:
        x, y, z = here.dofs[0], here.dofs[1], here.dofs[2]
        body_rate = Vec3(x.speed, y.speed, z.speed)
        row.error, row.gradient, bend = ball_limit(row, quaternion_at(here.q, 0), body_rate)
        torque = here.pose.rotation * row.gradient
        row.wrench, row.other_wrench = Wrench(torque, ZERO), Wrench(-torque, ZERO)
        row.rate = dot(row.gradient, body_rate)
        row.acceleration = dot(row.gradient, Vec3(x.acceleration, y.acceleration, z.acceleration)) + bend
        return

    spin, other_spin = here.velocity.angular, there.velocity.angular
    acceleration, other_acceleration = here.drift + here.response, there.drift + there.response
    normal = there.pose.rotation * row.other_axis
    if row.kind == ANGLE:
        axis = here.pose.rotation * row.axis
        about = cross(axis, normal)
        about_rate = cross(cross(spin, axis), normal) + cross(axis, cross(other_spin, normal))
        row.wrench, row.other_wrench = Wrench(about, ZERO), Wrench(-about, ZERO)
        row.error, row.rate = dot(axis, normal), dot(about, spin - other_spin)
        row.acceleration = dot(about, (acceleration - other_acceleration).angular) + dot(
            about_rate, spin - other_spin
        )
        return

    arm, other_arm = here.pose.rotation * row.point, there.pose.rotation * row.other_point
    span = here.pose.position - there.pose.position + (arm - other_arm)
    side = -1.0 if row.kind == ROPE else 1.0
    if row.kind == POINT:
        other_arm += span
    else:
        normal = span / larger(norm(span), 1e-100) * side
    velocity = (motion_at(here.velocity, arm) - motion_at(there.velocity, other_arm)).linear
    apart = acceleration_at(acceleration, spin, arm) - acceleration_at(
        other_acceleration, other_spin, other_arm
    )
    row.wrench, row.other_wrench = (
        wrench_from(Wrench(ZERO, normal), arm),
        wrench_from(Wrench(ZERO, -normal), other_arm),
    )
    row.error, row.rate = dot(normal, span) - side * row.length, dot(normal, velocity)
    if row.kind == POINT:
        row.acceleration = dot(normal, apart.linear - 2 * cross(other_spin, velocity))
    else:
        row.acceleration = dot(normal, apart.linear) + side * (
            dot(velocity, velocity) - row.rate * row.rate
        ) / larger(norm(span), 1e-100)
