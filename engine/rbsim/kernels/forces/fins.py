"""Fins and tailplanes. Each is pushed along its normal, by its lift until it stalls, and then as a flat plate."""

from __future__ import annotations

from ..algebra.spatial import Wrench, motion_at, power
from ..algebra.vectors import ZERO, Vec3, dot, norm
from ..dynamics.system import Body, System
from ..language import Record, Scalar, Table, routine
from .applied import arm_of, push
from .drag import Air, wind_at

# The drag coefficient of a plate that is broadside on, and the sine of the angle at which half the lift is lost.
BROADSIDE, STALL = 1.2, 0.4


class FinRow(Record):
    body: Body
    point: Vec3
    normal: Vec3
    pressure_area: Scalar  # density area / 2
    lift_slope: Scalar


class Fins(Record):
    system: System
    air: Air
    rows: Table[FinRow]


@routine
def apply_fins(fins: Fins) -> None:
    wind = wind_at(fins.air, fins.system.time)
    for fin in fins.rows:
        link, arm = fin.body.link, arm_of(fin.body, fin.point)
        normal = link.pose.rotation * (fin.body.frame.rotation * fin.normal)
        airspeed = motion_at(link.velocity, arm).linear - wind
        across, speed = dot(airspeed, normal), norm(airspeed)
        ratio = across * across / (STALL * STALL * speed * speed + 1e-60)
        slope = BROADSIDE + (fin.lift_slope - BROADSIDE) / (1 + ratio * ratio)
        wrench = Wrench(ZERO, normal * (-fin.pressure_area * slope * speed * across))
        fins.system.power += power(push(fin.body, arm, wrench), wrench)
