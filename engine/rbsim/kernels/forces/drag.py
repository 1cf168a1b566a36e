"""Drag in moving air. Coefficients are per axis of the body."""

from __future__ import annotations

from ..algebra.spatial import Wrench, motion_at, power
from ..algebra.trigonometry import sin_cos
from ..algebra.vectors import Vec3, norm, transpose
from ..dynamics.system import Body, System
from ..language import Record, Table, formula, kernel, routine
from .applied import arm_of, push


class Gust(Record):
    """One sine wave of the wind."""

    amplitude: Vec3
    frequency: float
    phase: float


class Air(Record):
    mean: Vec3
    gusts: Table[Gust]


class BodyDrag(Record):
    body: Body
    point: Vec3
    linear: Vec3
    quadratic: Vec3
    angular: Vec3


class BodyDrags(Record):
    system: System
    air: Air
    rows: Table[BodyDrag]


@kernel
def wind_at(air: Air, time: float) -> Vec3:
    wind = air.mean
    for gust in air.gusts:
        wind += gust.amplitude * sin_cos(gust.frequency * time + gust.phase)[0]
    return wind


@formula
def against(coefficients: Vec3, velocity: Vec3) -> Vec3:
    return -Vec3(coefficients.x * velocity.x, coefficients.y * velocity.y, coefficients.z * velocity.z)


@routine
def apply_drag(drags: BodyDrags) -> None:
    wind = wind_at(drags.air, drags.system.time)
    for row in drags.rows:
        link, arm = row.body.link, arm_of(row.body, row.point)
        axes, motion = link.pose.rotation * row.body.frame.rotation, motion_at(link.velocity, arm)
        through_air = transpose(axes) * (motion.linear - wind)
        force = against(row.linear + row.quadratic * norm(through_air), through_air)
        wrench = Wrench(axes * against(row.angular, transpose(axes) * motion.angular), axes * force)
        drags.system.power += power(push(row.body, arm, wrench), wrench)
