"""The springs and dampers of tendons, and drives, whose effort is affine in their activation, length and rate."""

from __future__ import annotations

from ..algebra.spatial import Wrench, motion_at, power
from ..algebra.vectors import Vec3
from ..control.controls import Control
from ..dynamics.shares import Share, length_of, pull
from ..dynamics.system import Body, State, System
from ..language import Record, Scalar, Table, clamp, kernel, larger, routine, where
from .applied import arm_of, push
from .joint_springs import implicit_inertia, stage_inertia

AT_ONCE, LAGGING, INTEGRATING = range(3)


class TendonSpring(Record):
    shares: Table[Share]
    stiffness: Scalar
    damping: Scalar
    shortest: Scalar  # it is slack between these
    longest: Scalar


class TendonSprings(Record):
    system: System
    rows: Table[TendonSpring]


class DriveRow(Record):
    control: Control
    shares: Table[Share]  # none if it pushes `body`
    body: Body
    point: Vec3
    wrench: Wrench
    gain: Scalar
    gain_by_length: Scalar
    gain_by_rate: Scalar
    bias: Scalar
    stiffness: Scalar
    damping: Scalar
    response: int
    quickness: Scalar  # one over its lag
    activation: State
    least_control: Scalar
    most_control: Scalar
    least_activation: Scalar
    most_activation: Scalar
    least_effort: Scalar
    most_effort: Scalar


class Drives(Record):
    system: System
    rows: Table[DriveRow]


@routine
def apply_tendons(tendons: TendonSprings) -> None:
    system = tendons.system
    for row in tendons.rows:
        length, rate = length_of(row.shares)
        stretch = length - clamp(length, row.shortest, row.longest)
        stiffness = row.stiffness * where(row.shortest < length, where(length < row.longest, 0.0, 1.0), 1.0)
        inertia = implicit_inertia(system.kick_span, stiffness, row.damping)
        inertia += stage_inertia(system.implicit_span, stiffness, row.damping)
        pull(row.shares, -row.stiffness * stretch - row.damping * rate, inertia)
        system.regime += (row.shares[0].link.dofs[0].index + 0.5) * where(stiffness > 0, 1.0, 0.0)
        system.stored_energy += 0.5 * row.stiffness * stretch * stretch
        system.power -= row.damping * rate * rate


@kernel
def activate(row: DriveRow) -> Scalar:
    """Set the rate of a drive's activation, and return its level."""
    wanted = clamp(row.control.level, row.least_control, row.most_control)
    if row.response == AT_ONCE:
        return wanted
    level = row.activation.level
    rate = wanted if row.response == INTEGRATING else (wanted - level) * row.quickness
    room = where(rate > 0, row.most_activation - level, level - row.least_activation)
    row.activation.rate = rate * where(room > 0, 1.0, 0.0)
    return clamp(level, row.least_activation, row.most_activation)


@kernel
def ask(row: DriveRow, level: Scalar, length: Scalar, rate: Scalar) -> Scalar:
    """Set a drive's effort, and return what it would be without a limit."""
    gain = row.gain + row.gain_by_length * length + row.gain_by_rate * rate
    asked = gain * level + row.bias - row.stiffness * length - row.damping * rate
    row.control.effort = clamp(asked, row.least_effort, row.most_effort)
    return asked


@kernel
def drive_joints(system: System, row: DriveRow, level: Scalar) -> None:
    length, rate = length_of(row.shares)
    asked = ask(row, level, length, rate)
    effort = row.control.effort
    stiffness = larger(row.stiffness - row.gain_by_length * level, 0.0)
    damping = larger(row.damping - row.gain_by_rate * level, 0.0)
    # At its limit it is a steady force, and in a kick its gains count for less the further past that they ask.
    is_free = where(effort != asked, 0.0, 1.0)
    share = where(effort != asked, abs(effort) / (abs(effort) + abs(asked - effort) + is_free), 1.0)
    inertia = implicit_inertia(system.kick_span, stiffness, damping) * share
    pull(row.shares, effort, inertia + stage_inertia(system.implicit_span, stiffness, damping) * is_free)
    system.regime += (row.control.column + 0.25) * (1.0 - is_free)
    system.power += effort * rate


@kernel
def drive_body(system: System, row: DriveRow, level: Scalar) -> None:
    link, arm = row.body.link, arm_of(row.body, row.point)
    axes = link.pose.rotation * row.body.frame.rotation
    wrench = Wrench(axes * row.wrench.torque, axes * row.wrench.force)
    rate = power(motion_at(link.velocity, arm), wrench)
    ask(row, level, 0.0 * rate, rate)
    push(row.body, arm, wrench * row.control.effort)
    system.power += row.control.effort * rate


@routine
def run_drives(drives: Drives) -> None:
    for row in drives.rows:
        if len(row.shares):
            drive_joints(drives.system, row, activate(row))
        else:
            drive_body(drives.system, row, activate(row))
