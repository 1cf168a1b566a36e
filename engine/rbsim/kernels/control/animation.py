"""Joints that follow a curve, whatever force that takes.

Their accelerations are given to the dynamics, and integrated like any other. At each knot their state is read
from the curve again; a jump in speed there is a blow, which the rest of the island feels.
"""

from __future__ import annotations

from ..algebra.rotations import rotation_of
from ..algebra.spatial import STILL, articulated, motion_at, power
from ..algebra.vectors import cross
from ..dynamics.kinematics import put_quaternion, put_vector, turns_freely, vector_at
from ..dynamics.system import FREE, Body, System
from ..integrators.stepper import Stepper, revisit
from ..language import Record, Routine, Scalar, Table, call, kernel, routine
from .curves import Curve, number_on, rotation_on


class Drive(Record):
    body: Body
    curve: Curve
    until: float
    q0: Table[Scalar]  # its part of the stepper's
    wanted: Table[Scalar]  # q, v and a on the curve


class Drives(Record):
    stepper: Stepper
    accelerate: Routine
    rows: Table[Drive]


@kernel
def read_curve(drive: Drive, system: System) -> None:
    link, wanted = drive.body.link, drive.wanted
    nq, nv = len(link.q), len(link.dofs)
    plain = nv - 3 * turns_freely(link)
    for column in range(plain):
        wanted[column], wanted[nq + column], wanted[nq + nv + column] = number_on(drive.curve, system, column)
    if turns_freely(link):
        orientation, spin, spin_rate = rotation_on(drive.curve, system, plain)
        put_quaternion(wanted, plain, orientation)
        put_vector(wanted, nq + plain, spin)
        put_vector(wanted, nq + nv + plain, spin_rate)
        if link.joint == FREE:
            # The curve follows the body's origin, and the link lies elsewhere in it.
            rotation, arm = rotation_of(orientation), -link.body_origin
            whirl = cross(spin_rate, arm) + cross(spin, cross(spin, arm))
            put_vector(wanted, 0, vector_at(wanted, 0) + rotation * arm)
            put_vector(wanted, nq, vector_at(wanted, nq) + rotation * cross(spin, arm))
            put_vector(wanted, nq + nv, vector_at(wanted, nq + nv) + rotation * whirl)


@routine
def drive_joints(drives: Drives) -> None:
    system = drives.stepper.system
    for drive in drives.rows:
        link, driven = drive.body.link, system.epoch < drive.until
        read_curve(drive, system)
        for place in range(len(link.dofs)):
            link.dofs[place].driven = driven
            link.dofs[place].given_acceleration = drive.wanted[len(link.q) + len(link.dofs) + place] * (
                1.0 if driven else 0.0
            )


@routine
def add_drive_power(drives: Drives) -> None:
    """Add the power that drives the animated joints to the system's. Follows `find_reactions`."""
    for drive in drives.rows:
        for dof in drive.body.link.dofs:
            if dof.driven:
                effort = power(dof.axis, drive.body.load) + dof.rotor_inertia * dof.acceleration - dof.effort
                drives.stepper.system.power += effort * dof.speed


@routine
def return_to_curves(drives: Drives) -> None:
    stepper, system = drives.stepper, drives.stepper.system
    for drive in drives.rows:
        link = drive.body.link
        if link.dofs[0].driven:
            system.had_impact = True
            for place in range(len(link.q)):
                drive.q0[place] = drive.wanted[place]
            for place in range(len(link.dofs)):
                link.dofs[place].given_acceleration = (
                    drive.wanted[len(link.q) + place] - link.dofs[place].speed
                )

    # Jumps in speed obey the equations of accelerations, without the steady forces.
    system.world.drift = STILL
    for link in system.links:
        link.drift = motion_at(link.parent.drift, link.offset)
        for dof in link.dofs:
            link.drift += dof.axis * dof.given_acceleration
            dof.effort = 0.0
        link.demand, link.articulated = link.inertia * link.drift, articulated(link.inertia)
    call(drives.accelerate, system)
    for dof in system.dofs:
        stepper.y0[len(system.dofs) + dof.index] += dof.acceleration
    revisit(stepper)
