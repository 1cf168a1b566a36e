"""From a thrust and three torques to the rotors' controls.

The wrench is linear in the rotors' outputs: exactly for fixed-pitch rotors, and about the hover for a helicopter's.
The pseudo-inverse gives outputs that make it. If one is out of its limits, the least weighted error within them
is found, with weights that give up yaw first, then thrust, then tilt. Wrenches are in the craft's frame, whose z
is the way that it thrusts.
"""

from __future__ import annotations

from ..algebra.bounded import BoundedProblem
from ..algebra.spatial import Motion, Wrench, power
from ..algebra.vectors import Mat3, Vec3, dot
from ..dynamics.system import System
from ..forces.rotors import Servo
from ..language import (
    Record,
    Routine,
    Scalar,
    Table,
    Task,
    call,
    clamp,
    formula,
    kernel,
    routine,
    run_all,
    sqrt,
    where,
)
from .controls import Control


class Channel(Record):
    servo: Servo
    effect: Wrench  # per unit of its output
    share: Motion  # its row of the pseudo-inverse
    trim: Scalar  # its output in hover
    least: Scalar
    most: Scalar
    span: Scalar
    idles_from: float  # the time from which it is left at its least
    bias: Scalar  # what the air adds to its output
    # In a hover, the control that gives an output u is linear u + root sqrt(u).
    linear: Scalar
    root: Scalar
    lag_ratio: Scalar  # a lagging servo is asked for this many times its way to go
    wanted: Scalar


class Mixing(Record):
    system: System
    channels: Table[Channel]
    problem: BoundedProblem
    solve: Routine
    gives_up_yaw_at: float  # from then on the problem has the second of these matrices
    with_yaw: Table[Scalar]
    without_yaw: Table[Scalar]
    allowances: Table[Task]  # they find the biases that depend on the outputs
    hover: Wrench
    reach: Wrench  # no change from the hover can be larger
    wanted: Wrench


@kernel
def control_for(channel: Channel, output: Scalar) -> Scalar:
    return channel.linear * output + channel.root * sqrt(abs(output)) * where(output < 0, -1.0, 1.0)


@formula
def thrust_at(control: Scalar, linear: Scalar, root: Scalar) -> Scalar:
    """The u for which the control is linear u + root sqrt(u)."""
    signed_root = 2 * control / (root + sqrt(root * root + 4 * linear * abs(control)))
    return signed_root * abs(signed_root)


@kernel
def output_of(channel: Channel, control: Scalar) -> Scalar:
    """The inverse of `control_for`, for a thrust."""
    return thrust_at(control, channel.linear, channel.root)


@kernel
def present_wrench(mixing: Mixing) -> Wrench:
    """What the rotors give now, as far as the mixer knows."""
    wrench = mixing.hover
    for channel in mixing.channels:
        wrench += channel.effect * (channel.servo.output - channel.trim)
    return wrench


@routine
def mix(mixing: Mixing) -> None:
    channels, problem = mixing.channels, mixing.problem
    change, reach = mixing.wanted - mixing.hover, mixing.reach
    # A hopeless demand must not outweigh those that come before it.
    yaw = clamp(change.torque.z, -reach.torque.z, reach.torque.z)
    thrust = clamp(change.force.z, -reach.force.z, reach.force.z)
    change = Wrench(Vec3(change.torque.x, change.torque.y, yaw), Vec3(0.0, 0.0, thrust))
    fits, epoch = True, mixing.system.epoch
    for index in range(len(channels)):
        channel = channels[index]
        channel.wanted, per_span = channel.trim + power(channel.share, change), 1 / channel.span
        least, most = channel.least, channel.least if epoch >= channel.idles_from else channel.most
        if epoch >= channel.servo.stops_at:
            least = most = channel.bias
        problem.least[index] = (least - channel.wanted) * per_span
        problem.most[index] = (most - channel.wanted) * per_span
        problem.solution[index] = 0.0
        fits = fits and problem.least[index] <= 0 <= problem.most[index]
    if not fits:
        problem.matrix = mixing.with_yaw if epoch < mixing.gives_up_yaw_at else mixing.without_yaw
        call(mixing.solve, problem)

    for index in range(len(channels)):
        channel, moved = channels[index], problem.solution[index]
        # Exactly at a limit, since the square root would blow up round-off near zero.
        channel.wanted = where(
            moved <= problem.least[index], channel.least, channel.wanted + moved * channel.span
        )
    run_all(mixing.allowances)
    for channel in channels:
        level = control_for(channel, channel.wanted - channel.bias)
        if channel.servo.lag > 0 and mixing.system.time > 0:
            level += (channel.lag_ratio - 1) * (level - channel.servo.state.level)
        if epoch < channel.servo.stops_at:
            channel.servo.control.level += level + channel.servo.lag * channel.servo.sway


class DirectInput(Record):
    mixing: Mixing
    controls: Table[Control]  # thrust, then the torques
    into_craft: Mat3


@routine
def read_direct_input(direct: DirectInput) -> None:
    thrust, x, y, z = direct.controls[0], direct.controls[1], direct.controls[2], direct.controls[3]
    torque = direct.into_craft * Vec3(x.level, y.level, z.level)
    direct.mixing.wanted = Wrench(torque, Vec3(0.0, 0.0, thrust.level))


@routine
def report_direct_input(direct: DirectInput) -> None:
    wrench, axes, controls = present_wrench(direct.mixing), direct.into_craft, direct.controls
    controls[0].effort = wrench.force.z
    controls[1].effort, controls[2].effort = dot(axes.x, wrench.torque), dot(axes.y, wrench.torque)
    controls[3].effort = dot(axes.z, wrench.torque)
