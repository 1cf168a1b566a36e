"""Motors on joints. In speed mode the spring pulls towards the integral of the target, which is a state."""

from __future__ import annotations

from ..control.controls import Control
from ..dynamics.system import Link, State, System
from ..language import Record, Scalar, Table, clamp, real, sqrt, stage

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
    unwinding: float  # per second: how fast a limited motor forgets the lag that it could not make up
    wound: State  # speed mode: the spring's effort
    reached_top_speed: float  # the first time that it did


class JointMotors(Record):
    system: System
    rows: Table[JointMotor]


@stage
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

        effort = asked
        if motor.governor > 0:
            effort = clamp(
                effort,
                -motor.governor * (motor.max_speed + dof.speed),
                motor.governor * (motor.max_speed - dof.speed),
            )
        effort = clamp(effort, -motor.max_effort, motor.max_effort)
        if motor.mode == SPEED:
            motor.wound.rate = motor.stiffness * (wanted - dof.speed) + motor.unwinding * (effort - asked)
        motor.control.effort = effort
        dof.effort += effort
        motors.system.power += effort * dof.speed


@stage
def watch_motors(motors: JointMotors) -> None:
    for motor in motors.rows:
        if abs(real(motor.link.dofs[0].speed)) >= NEARLY * real(motor.max_speed):
            motor.reached_top_speed = min(motor.reached_top_speed, motors.system.time)
