"""The outward pass that every algorithm starts with: poses, velocities, and the forces of inertia.

With r the offset from the parent, (w, v) the parent's velocity and (W, V) the joint's,

    angular acceleration = parent's + w x W
    linear acceleration  = parent's at r + 2 w x V
"""

from __future__ import annotations

from ..algebra.rotations import Pose, Quat, rotation_of, turned_about_z, turned_by
from ..algebra.spatial import (
    STILL,
    Motion,
    Turning,
    acceleration_at,
    articulated,
    motion_at,
    newton_euler,
    turned_inertia,
)
from ..algebra.trigonometry import sin_cos
from ..algebra.vectors import ZERO, Mat3, Vec3, plus_cross
from ..language import Scalar, Table, formula, inlined, kernel, routine
from .system import FREE, HELICAL, PLANAR, PRISMATIC, REVOLUTE, SPHERICAL, Link, System


@kernel
def vector_at(numbers: Table[Scalar], at: int) -> Vec3:
    return Vec3(numbers[at], numbers[at + 1], numbers[at + 2])


@kernel
def quaternion_at(numbers: Table[Scalar], at: int) -> Quat:
    return Quat(numbers[at], Vec3(numbers[at + 1], numbers[at + 2], numbers[at + 3]))


@kernel
def put_vector(numbers: Table[Scalar], at: int, vector: Vec3) -> None:
    numbers[at], numbers[at + 1], numbers[at + 2] = vector.x, vector.y, vector.z


@kernel
def put_quaternion(numbers: Table[Scalar], at: int, q: Quat) -> None:
    numbers[at], numbers[at + 1], numbers[at + 2], numbers[at + 3] = q.w, q.vector.x, q.vector.y, q.vector.z


@kernel
def turns_freely(link: Link) -> bool:
    """Whether its last four coordinates are a quaternion, and its last three speeds a body rate."""
    return link.joint >= SPHERICAL


@inlined
def place_link(link: Link) -> tuple[Mat3, Vec3]:
    """Set the axes of a link's freedoms, and return its rotation and its offset from its parent."""
    parent, q, dofs, joint = link.parent, link.q, link.dofs, link.joint
    base = parent.pose.rotation * link.placement.rotation
    offset = parent.pose.rotation * link.placement.position

    if joint <= HELICAL:
        rotation = turned_about_z(base, q[0])
        lead = ZERO
        if joint == HELICAL:
            lead = base.z * link.pitch
            offset += lead * q[0]
        dofs[0].axis = Motion(base.z, lead)
    elif joint == PRISMATIC:
        rotation = base
        offset += base.z * q[0]
        dofs[0].axis = Motion(ZERO, base.z)
    elif joint == PLANAR:
        rotation = turned_about_z(base, q[2])
        offset += base.x * q[0] + base.y * q[1]
        dofs[0].axis, dofs[1].axis, dofs[2].axis = (
            Motion(ZERO, base.x),
            Motion(ZERO, base.y),
            Motion(base.z, ZERO),
        )
    else:
        first = len(dofs) - 3
        rotation = base * rotation_of(quaternion_at(q, first))
        dofs[first].axis = Motion(rotation.x, ZERO)
        dofs[first + 1].axis = Motion(rotation.y, ZERO)
        dofs[first + 2].axis = Motion(rotation.z, ZERO)
        if joint == FREE:
            offset += base * vector_at(q, 0)
            dofs[0].axis, dofs[1].axis, dofs[2].axis = (
                Motion(ZERO, base.x),
                Motion(ZERO, base.y),
                Motion(ZERO, base.z),
            )
    return rotation, offset


@formula
def with_joint(
    velocity: Motion, drift: Motion, rate: Motion | Turning, gain: Motion | Turning
) -> tuple[Motion, Motion]:
    """A link's velocity and drift, from those of its parent at its origin and those of its joint."""
    spin, pushed = velocity.angular, drift + gain
    return velocity + rate, Motion(
        plus_cross(pushed.angular, spin, rate.angular), plus_cross(pushed.linear, spin, rate.linear * 2)
    )


@inlined
def move_link(
    link: Link, rotation: Mat3, offset: Vec3, rate: Motion | Turning, gain: Motion | Turning
) -> None:
    parent = link.parent
    link.pose, link.offset = Pose(rotation, parent.pose.position + offset), offset
    velocity = motion_at(parent.velocity, offset)
    velocity, drift = with_joint(
        velocity, acceleration_at(parent.drift, velocity.angular, offset), rate, gain
    )
    link.velocity, link.drift = velocity, drift
    inertia = link.inertia = turned_inertia(rotation, link.own_inertia)
    link.demand, link.articulated = newton_euler(inertia, velocity.angular, drift), articulated(inertia)


@routine
def move_links(system: System) -> None:
    system.world.drift = Motion(ZERO, -system.gravity)
    # In a loop of its own, the series keeps its coefficients in registers.
    for link in system.links:
        if link.joint == REVOLUTE:
            link.sine, link.cosine = sin_cos(link.q[0])
    for link in system.links:
        if link.joint == REVOLUTE:
            above, dof = link.parent.pose.rotation, link.dofs[0]
            rotation = turned_by(above * link.placement.rotation, link.sine, link.cosine)
            dof.axis, axis = Motion(rotation.z, ZERO), Turning(rotation.z)
            move_link(
                link,
                rotation,
                above * link.placement.position,
                axis * dof.speed,
                axis * dof.given_acceleration,
            )
        else:
            rotation, offset = place_link(link)
            rate = gain = STILL
            for dof in link.dofs:
                rate, gain = rate + dof.axis * dof.speed, gain + dof.axis * dof.given_acceleration
            move_link(link, rotation, offset, rate, gain)


@kernel
def spread_speed_change(system: System, change: Table[Scalar]) -> None:
    """Give each link as its `correction` what this change of the joints' speeds does to its velocity."""
    for link in system.links:
        link.correction = motion_at(link.parent.correction, link.offset)
        for dof in link.dofs:
            link.correction += dof.axis * change[dof.index]
