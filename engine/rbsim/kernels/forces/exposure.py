"""What a body gets from its surroundings with no part of its own: damping, the wind on its shape, and fields."""

from __future__ import annotations

from ..algebra.spatial import Wrench, motion_at, power
from ..algebra.vectors import ZERO, Sym3, Vec3, norm, transpose
from ..dynamics.system import Body, System
from ..language import Record, Routine, Scalar, Table, call, real, routine
from .applied import arm_of, push
from .drag import Air, against, wind_at
from .fields import GRAVITY, FieldLaw, field_force


class Exposed(Record):
    body: Body
    center: Vec3  # of mass; this and the next two are in its own frame
    inertia: Sym3
    hull: Vec3  # its quadratic drag
    pressure: Scalar  # that drag, for each square metre
    mass: Scalar
    damping: Scalar
    angular_damping: Scalar
    field_scale: Scalar
    gravity_scale: Scalar


class Exposure(Record):
    system: System
    air: Air
    fields: Table[FieldLaw]
    add_fields: Routine  # only scenes with fields compile it
    rows: Table[Exposed]


@routine
def add_fields(exposure: Exposure) -> None:
    system = exposure.system
    for row in exposure.rows:
        link, arm, force, weight = row.body.link, arm_of(row.body, row.center), ZERO, ZERO
        for field in exposure.fields:
            own = field_force(field, system, link.pose.position + arm, motion_at(link.velocity, arm).linear)
            if field.kind == GRAVITY:
                weight += own * (row.mass * row.gravity_scale)
            else:
                force += own * row.field_scale
        wrench = Wrench(ZERO, force + weight)
        system.power += power(push(row.body, arm, wrench), wrench)
        system.stir = max(system.stir, real(norm(force) / row.mass))


@routine
def apply_exposure(exposure: Exposure) -> None:
    system = exposure.system
    wind, system.stir = wind_at(exposure.air, system.time), 0.0
    for row in exposure.rows:
        link, arm = row.body.link, arm_of(row.body, row.center)
        axes, motion = link.pose.rotation * row.body.frame.rotation, motion_at(link.velocity, arm)
        through_air = transpose(axes) * (motion.linear - wind)
        drag = axes * against(row.hull * norm(through_air), through_air)
        torque = axes * (row.inertia * (transpose(axes) * motion.angular)) * -row.angular_damping
        wrench = Wrench(torque, drag - motion.linear * (row.mass * row.damping))
        system.power += power(push(row.body, arm, wrench), wrench)
        system.stir = max(system.stir, real(norm(drag) / row.mass))
    if len(exposure.fields):
        call(exposure.add_fields, exposure)
