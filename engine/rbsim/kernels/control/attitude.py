"""Attitude control, in the axes of the hub's link.

The error gives a rate to turn at, which the craft can both reach and brake from. The lag in rate gives an
acceleration, and Euler's equation with the wheels' momentum gives the torque: J a + w x (J w + sum h).
Thrusters, wheels or gyros then make that torque.
"""

from __future__ import annotations

from ..algebra.rotations import Quat, conjugate, log, quaternion_of, rotation_of
from ..algebra.vectors import ZERO, Mat3, Sym3, Vec3, cross, dot, norm, transpose
from ..dynamics.system import Body, Dof, System
from ..language import Record, Scalar, Table, formula, kernel, larger, routine, sqrt
from .controls import Control
from .curves import Curve, rotation_on

# The inner loop is this much quicker than the outer, which damps the two critically.
INNER_LOOP = 4.0
UNTURNED = Quat(1.0, ZERO)


class Flywheel(Record):
    """A reaction wheel, or the rotor of a gyro."""

    dof: Dof
    inertia: Scalar  # about its axis
    control: Control  # of the wheel, or of the gyro's gimbal
    most: Scalar  # of that control
    share: Vec3  # a wheel's effort is minus this, dotted with the torque wanted on the hub
    axis: Vec3
    momentum: Vec3


class Pointing(Record):
    system: System
    hub: Body
    target: Curve
    follows_orbit: bool  # the target is given in the frame of its orbit about `planet`
    planet: Vec3
    flywheels: Table[Flywheel]
    inertia: Sym3  # of the whole craft, less the flywheels' about their axes
    gain: Scalar
    top_rate: Scalar
    top_acceleration: Scalar

    torque: Vec3  # that is still wanted
    surplus: Vec3  # the momentum that the flywheels must hold once it is on target


@formula
def closing_rate(error: Vec3, gain: Scalar, top_rate: Scalar, top_acceleration: Scalar) -> Vec3:
    """gain * error when that is small. From further off, the rate that half the top acceleration can stop."""
    # The square of an infinite limit would have no derivative.
    braking, cruising = gain * gain / top_acceleration, gain / top_rate
    return error * (gain / sqrt(1 + braking * norm(error) + cruising * cruising * dot(error, error)))


@kernel
def target_of(pointing: Pointing) -> tuple[Quat, Vec3, Vec3]:
    """In the world, with its angular velocity and acceleration in its own axes."""
    target, spin, acceleration = rotation_on(pointing.target, pointing.system, 0)
    if not pointing.follows_orbit:
        return target, spin, acceleration
    link = pointing.hub.link
    place, velocity = link.pose.position - pointing.planet, link.velocity.linear
    up, orbit_rate = place / norm(place), cross(place, velocity) / dot(place, place)
    across = orbit_rate / norm(orbit_rate)
    target = quaternion_of(Mat3(cross(across, up), across, up), UNTURNED) * target
    carried = transpose(rotation_of(target)) * orbit_rate
    slowing = 2 * dot(place, velocity) / dot(place, place)
    return target, spin + carried, acceleration + cross(carried, spin) - carried * slowing


@routine
def point_craft(pointing: Pointing) -> None:
    link, mount = pointing.hub.link, pointing.hub.frame.rotation
    target, target_spin, target_acceleration = target_of(pointing)
    turn = conjugate(quaternion_of(link.pose.rotation * mount, UNTURNED)) * target
    from_target, into_link = mount * rotation_of(turn), transpose(link.pose.rotation)
    spin, carried = into_link * link.velocity.angular, from_target * target_spin

    wanted = carried + closing_rate(
        mount * log(turn), pointing.gain, pointing.top_rate, pointing.top_acceleration
    )
    acceleration = (
        (wanted - spin) * (INNER_LOOP * pointing.gain)
        + from_target * target_acceleration
        - cross(spin, carried)
    )
    momentum = pointing.inertia * spin
    for wheel in pointing.flywheels:
        wheel.axis = into_link * wheel.dof.axis.angular
        wheel.momentum = wheel.axis * (wheel.inertia * (wheel.dof.speed + dot(wheel.axis, spin)))
        momentum += wheel.momentum
    pointing.torque = pointing.inertia * acceleration + cross(spin, momentum)
    pointing.surplus = momentum - pointing.inertia * carried


@routine
def drive_wheels(pointing: Pointing) -> None:
    # Scaling all the wheels alike keeps the torque's direction.
    excess = 1.0
    for wheel in pointing.flywheels:
        excess = larger(excess, abs(dot(wheel.share, pointing.torque)) / wheel.most)
    for wheel in pointing.flywheels:
        wheel.control.level -= dot(wheel.share, pointing.torque) / excess
