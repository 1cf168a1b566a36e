"""Motors on joints. In speed mode the spring pulls towards the integral of the target, which is a state."""

from __future__ import annotations

from ..control.controls import Control
from ..dynamics.system import Link, State, System
from ..language import Record, Scalar, Table, clamp, kernel, larger, real, routine, smaller, sqrt
from .joint_springs import implicit_inertia

EFFORT, SPEED, POSITION = range(3)
# A motor counts as having reached its top speed at this share of it.
NEARLY = 0.99


class JointMotor(Record):
    control: Control
    link: Link
    mode: int
    max_effort: Scalar
    max_speed: Scalar
    stiffness: Scalar
    damping: Scalar
    softening: Scalar  # of the spring far from the target, so that a weak motor can still brake in time
    governor: Scalar  # the effort allowed per unit of speed left below the top
    observing: float  # per second: how fast it learns its load, on top of which the governor allows that
    inertia: Scalar
    expected: State  # the momentum that its effort alone would have given
    unwinding: float  # per second: how fast a limited motor forgets the lag that it could not make up
    wound: State  # speed mode: the spring's effort
    reached_top_speed: float  # the first time that it did


class JointMotors(Record):
    system: System
    rows: Table[JointMotor]


@kernel
def motor_implicit_inertia(motor: JointMotor, span: float, asked: Scalar, governed: Scalar) -> Scalar:
    """A motor's `implicit_inertia`.

    At its limit a motor is a steady force, and its gains count for less the further past that they ask.
    """
    extra = implicit_inertia(span, motor.stiffness, motor.damping) * (0.0 if motor.mode == EFFORT else 1.0)
    if governed != asked:
        extra = implicit_inertia(span, 0.0, motor.governor)
    return extra * (motor.max_effort / abs(governed)) if abs(governed) > motor.max_effort else extra


@routine
def run_motors(motors: JointMotors) -> None:
    for motor in motors.rows:
        dof, wanted = motor.link.dofs[0], motor.control.level
        asked = wanted
        if motor.mode == SPEED:
            asked = motor.wound.level + motor.damping * (wanted - dof.speed)
        elif motor.mode == POSITION:
            lag = wanted - motor.link.q[0]
            asked = motor.stiffness * lag / sqrt(1 + motor.softening * abs(lag))
            asked += motor.damping * (motor.control.rate - dof.speed)

        effort, load = asked, 0.0 * asked
        if motor.observing > 0:
            load = motor.observing * (motor.expected.level - motor.inertia * dof.speed)
        if motor.governor > 0:
            effort = clamp(
                effort,
                smaller(load, 0.0) - motor.governor * (motor.max_speed + dof.speed),
                larger(load, 0.0) + motor.governor * (motor.max_speed - dof.speed),
            )
        governed, effort = effort, clamp(effort, -motor.max_effort, motor.max_effort)
        if motors.system.kick_span > 0:
            dof.implicit_inertia += motor_implicit_inertia(motor, motors.system.kick_span, asked, governed)
        if motor.mode == SPEED:
            motor.wound.rate = motor.stiffness * (wanted - dof.speed) + motor.unwinding * (effort - asked)
        if motor.observing > 0:
            motor.expected.rate = effort - load
        motor.control.effort = effort
        dof.effort += effort
        motors.system.power += effort * dof.speed


@routine
def watch_motors(motors: JointMotors) -> None:
    for motor in motors.rows:
        if abs(real(motor.link.dofs[0].speed)) >= NEARLY * real(motor.max_speed):
            motor.reached_top_speed = min(motor.reached_top_speed, motors.system.time)
