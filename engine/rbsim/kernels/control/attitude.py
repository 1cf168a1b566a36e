"""Attitude control by reaction wheels, in the axes of the hub's link.

The error gives a rate to turn at, which the wheels can both reach and brake from. The lag in rate gives an
acceleration, and Euler's equation with the wheels' momentum gives the torque: J a + w x (J w + sum h).
"""

from __future__ import annotations

from ..algebra.rotations import Quat, conjugate, log, quaternion_of, rotation_of
from ..algebra.vectors import ZERO, Sym3, Vec3, cross, dot, norm, transpose
from ..dynamics.system import Body, Dof, System
from ..language import Record, Scalar, Table, formula, larger, routine, sqrt
from .controls import Control
from .curves import Curve, rotation_on

# The inner loop is this much quicker than the outer, which damps the two critically.
INNER_LOOP = 4.0
UNTURNED = Quat(1.0, ZERO)


class Wheel(Record):
    control: Control
    dof: Dof
    axis: Vec3
    inertia: Scalar  # about its axis
    share: Vec3  # its effort is minus this, dotted with the torque wanted on the hub
    max_effort: Scalar


class WheelControl(Record):
    system: System
    hub: Body
    target: Curve
    wheels: Table[Wheel]
    inertia: Sym3  # of the whole craft, less the wheels' about their axes
    gain: Scalar
    top_rate: Scalar
    top_acceleration: Scalar


@formula
def closing_rate(error: Vec3, gain: Scalar, top_rate: Scalar, top_acceleration: Scalar) -> Vec3:
    """gain * error when that is small. From further off, the rate that half the top acceleration can stop."""
    braking, cruising = gain * gain / top_acceleration, gain * gain / (top_rate * top_rate)
    return error * (gain / sqrt(1 + braking * norm(error) + cruising * dot(error, error)))


@routine
def steer_with_wheels(control: WheelControl) -> None:
    link, mount = control.hub.link, control.hub.frame.rotation
    target, target_spin, target_acceleration = rotation_on(control.target, control.system, 0)
    turn = conjugate(quaternion_of(link.pose.rotation * mount, UNTURNED)) * target
    from_target = mount * rotation_of(turn)
    spin, carried = transpose(link.pose.rotation) * link.velocity.angular, from_target * target_spin

    wanted = carried + closing_rate(
        mount * log(turn), control.gain, control.top_rate, control.top_acceleration
    )
    acceleration = (
        (wanted - spin) * (INNER_LOOP * control.gain)
        + from_target * target_acceleration
        - cross(spin, carried)
    )
    momentum = control.inertia * spin
    for wheel in control.wheels:
        momentum += wheel.axis * (wheel.inertia * (wheel.dof.speed + dot(wheel.axis, spin)))
    torque = control.inertia * acceleration + cross(spin, momentum)

    # Scaling all the wheels alike keeps the torque's direction.
    excess = 1.0
    for wheel in control.wheels:
        excess = larger(excess, abs(dot(wheel.share, torque)) / wheel.max_effort)
    for wheel in control.wheels:
        wheel.control.level -= dot(wheel.share, torque) / excess
