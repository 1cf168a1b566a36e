"""Springs and dampers in joints."""

from __future__ import annotations

from ..algebra.rotations import log
from ..algebra.vectors import dot
from ..dynamics.kinematics import quaternion_at, turns_freely
from ..dynamics.system import Link, System
from ..language import Record, Scalar, Table, formula, stage


class JointSpring(Record):
    link: Link
    stiffness: Scalar
    rest: Scalar
    damping: Scalar


class JointSprings(Record):
    system: System
    rows: Table[JointSpring]


@formula
def padding(span: float, stiffness: Scalar, damping: Scalar) -> Scalar:
    """The extra inertia with which a kick of that span is stable, however stiff the spring and the damper."""
    return span * (damping + 0.5 * span * stiffness)


@stage
def apply_joint_springs(springs: JointSprings) -> None:
    system = springs.system
    for row in springs.rows:
        link, dofs = row.link, row.link.dofs
        if turns_freely(link):
            turn = log(quaternion_at(link.q, 0))
            dofs[0].effort -= row.stiffness * turn.x
            dofs[1].effort -= row.stiffness * turn.y
            dofs[2].effort -= row.stiffness * turn.z
            system.stored_energy += 0.5 * row.stiffness * dot(turn, turn)
        else:
            stretch = link.q[0] - row.rest
            dofs[0].effort -= row.stiffness * stretch
            system.stored_energy += 0.5 * row.stiffness * stretch * stretch
        for dof in dofs:
            dof.effort -= row.damping * dof.speed
            dof.padding += padding(system.kick_span, row.stiffness, row.damping)
            system.power -= row.damping * dof.speed * dof.speed
