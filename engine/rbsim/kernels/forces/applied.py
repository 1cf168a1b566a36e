"""Steady forces and torques, fixed in the world or in a body."""

from __future__ import annotations

from ..algebra.spatial import Motion, Wrench, motion_at, power, wrench_from
from ..algebra.vectors import Vec3
from ..dynamics.system import Body, Link, System
from ..language import Record, Table, kernel, routine


@kernel
def arm_of(body: Body, point: Vec3) -> Vec3:
    """From its link's origin to a point of a body, in world axes."""
    return body.link.pose.rotation * (body.frame * point)


@kernel
def push(body: Body, arm: Vec3, wrench: Wrench) -> Motion:
    """Apply a wrench that is given about the end of `arm`, and return the velocity there."""
    applied = wrench_from(wrench, arm)
    body.link.demand -= applied
    body.applied += applied
    return motion_at(body.link.velocity, arm)


@kernel
def body_on(system: System, link: Link) -> Body:
    """The body whose joint moves a link."""
    place = 0
    while system.bodies[place].link is not link:
        place += 1
    return system.bodies[place]


class AppliedForce(Record):
    body: Body
    point: Vec3
    wrench: Wrench
    turns_with_body: bool
    start: float
    end: float


class AppliedForces(Record):
    system: System
    rows: Table[AppliedForce]


@routine
def apply_forces(forces: AppliedForces) -> None:
    system = forces.system
    for row in forces.rows:
        if row.start <= system.epoch < row.end:
            body, wrench = row.body, row.wrench
            if row.turns_with_body:
                rotation = body.link.pose.rotation * body.frame.rotation
                wrench = Wrench(rotation * wrench.torque, rotation * wrench.force)
            system.power += power(push(body, arm_of(body, row.point), wrench), wrench)
