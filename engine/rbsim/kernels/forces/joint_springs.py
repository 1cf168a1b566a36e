"""Springs and dampers in joints."""

from __future__ import annotations

from ..algebra.rotations import conjugate, log, rotation_of
from ..algebra.vectors import Vec3, dot
from ..control.curves import Curve, rotation_on
from ..dynamics.kinematics import quaternion_at
from ..dynamics.system import Link, System
from ..language import Record, Scalar, Table, formula, routine


class JointSpring(Record):
    link: Link
    stiffness: Scalar
    rest: Scalar
    damping: Scalar


class JointSprings(Record):
    system: System
    rows: Table[JointSpring]


class BallSpring(Record):
    link: Link
    stiffness: Scalar
    rest: Curve
    damping: Scalar


class BallSprings(Record):
    system: System
    rows: Table[BallSpring]


@formula
def implicit_inertia(span: float, stiffness: Scalar, damping: Scalar) -> Scalar:
    """The extra inertia with which a kick of that span is stable, however stiff the spring and the damper."""
    return span * (damping + 0.5 * span * stiffness)


@formula
def stage_inertia(span: float, stiffness: Scalar, damping: Scalar) -> Scalar:
    """The extra inertia that makes a stage an implicit Euler step of that span."""
    return span * (damping + span * stiffness)


@routine
def apply_joint_springs(springs: JointSprings) -> None:
    system = springs.system
    for row in springs.rows:
        dof, stretch = row.link.dofs[0], row.link.q[0] - row.rest
        dof.effort -= row.stiffness * stretch
        dof.effort -= row.damping * dof.speed
        dof.implicit_inertia += implicit_inertia(system.kick_span, row.stiffness, row.damping)
        dof.implicit_inertia += stage_inertia(system.implicit_span, row.stiffness, row.damping)
        system.stored_energy += 0.5 * row.stiffness * stretch * stretch
        system.power -= row.damping * dof.speed * dof.speed


@routine
def apply_ball_springs(springs: BallSprings) -> None:
    """The damper acts on the spin relative to the rest pose, and moving that pose does work on the spring."""
    system = springs.system
    for row in springs.rows:
        dofs = row.link.dofs
        rest, rest_spin, _ = rotation_on(row.rest, system, 0)
        away = conjugate(rest) * quaternion_at(row.link.q, 0)
        turn, spin = log(away), Vec3(dofs[0].speed, dofs[1].speed, dofs[2].speed)
        drag = (rotation_of(conjugate(away)) * rest_spin - spin) * row.damping
        torque = drag - turn * row.stiffness
        dofs[0].effort += torque.x
        dofs[1].effort += torque.y
        dofs[2].effort += torque.z
        for dof in dofs:
            dof.implicit_inertia += implicit_inertia(system.kick_span, row.stiffness, row.damping)
            dof.implicit_inertia += stage_inertia(system.implicit_span, row.stiffness, row.damping)
        system.stored_energy += 0.5 * row.stiffness * dot(turn, turn)
        system.power += dot(drag, spin) - row.stiffness * dot(turn, rest_spin)
