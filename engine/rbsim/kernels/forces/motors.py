"""Motors on joints. In speed mode the spring pulls towards the integral of the target, which is a state.

With d the speed that is left below the top, a governor allows the effort

    load + governor * d + 2 * strength * (d / band)^3

The linear term suits the inertia, and is all that a heavy link needs. A light link would get little from it, so the
cube gives the whole effort outside the band, whatever the inertia. An observer learns the load, which brings d to zero,
where the cube is flat: so the law is stiff only for a moment after the load changes.
"""

from __future__ import annotations

import math

from ..control.controls import Control
from ..dynamics.system import Link, State, System
from ..language import Record, Scalar, Table, clamp, kernel, larger, real, routine, smaller, sqrt, where
from .joint_springs import implicit_inertia, stage_inertia

EFFORT, SPEED, POSITION = range(3)
# A motor counts as having reached its top speed at this share of it.
NEARLY = 0.99
# Of the top speed: a motor eases off only this near to it, and brakes with all its effort this far past it.
BAND = 0.05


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
    observing: float  # per second: how fast it learns its load; zero if the linear term is all that it needs
    fixed_step: float  # of the integrator, or zero if that adapts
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


@kernel
def strength_of(motor: JointMotor, asked: Scalar) -> Scalar:
    return motor.max_effort if real(motor.max_effort) < math.inf else abs(asked)


@kernel
def govern(motor: JointMotor, asked: Scalar, load: Scalar) -> Scalar:
    """The effort that the governor allows of what is asked."""
    speed = motor.link.dofs[0].speed
    below, above = motor.max_speed - speed, -motor.max_speed - speed
    most, least = motor.governor * below, motor.governor * above
    if motor.observing > 0:
        band, held = BAND * motor.max_speed, clamp(load, -motor.max_effort, motor.max_effort)
        steepness = 2 * strength_of(motor, asked) / (band * band * band)
        most += held + steepness * below * below * below
        least += held + steepness * above * above * above
    return clamp(asked, least, most)


@kernel
def steady_over_step(motor: JointMotor, span: float, asked: Scalar, effort: Scalar) -> Scalar:
    """Add the inertia with which a step of that span lands on the governor's cube, and does not leap it.

    Returns the share of a change of effort that is left to move the real inertia.
    """
    dof, band = motor.link.dofs[0], BAND * motor.max_speed
    slope = strength_of(motor, asked) / band
    left = (motor.max_speed - abs(dof.speed)) / band
    if effort != clamp(asked, -motor.max_effort, motor.max_effort):
        # The tangent is flat at the top speed, where a load would throw the link far. Beyond the band, the chord.
        shape = larger(6 * left * left, 1.0) if abs(left) < 1 else 1 / abs(left)
        dof.implicit_inertia += span * slope * shape
    else:
        room = motor.max_speed - dof.speed if effort > 0 else motor.max_speed + dof.speed
        dof.pivot_floor = span * abs(effort) / larger(room, 0.5 * band)
    return motor.inertia / larger(motor.inertia + dof.implicit_inertia, dof.pivot_floor)


@kernel
def motor_stage_inertia(motor: JointMotor, span: float, asked: Scalar, governed: Scalar) -> Scalar:
    """A motor's `stage_inertia`, from the slopes of the law that it follows at present."""
    extra = stage_inertia(span, motor.stiffness, motor.damping) * (0.0 if motor.mode == EFFORT else 1.0)
    if motor.governor > 0:
        band, speed = BAND * motor.max_speed, motor.link.dofs[0].speed
        left = (motor.max_speed - where(governed < asked, speed, -speed)) / band
        cube = 6 * strength_of(motor, asked) * left * left / band * (1.0 if motor.observing > 0 else 0.0)
        extra = where(governed != asked, span * (motor.governor + cube), extra)
    return extra * where(abs(governed) < motor.max_effort, 1.0, 0.0)


@routine
def run_motors(motors: JointMotors) -> None:
    stage = motors.system.implicit_span
    for motor in motors.rows:
        dof, wanted = motor.link.dofs[0], motor.control.level
        asked = wanted
        if motor.mode == SPEED:
            # An implicit stage needs the spring at its end, and the state lags its start by another span.
            asked = motor.wound.level + (motor.damping + 2 * stage * motor.stiffness) * (wanted - dof.speed)
        elif motor.mode == POSITION:
            lag = wanted - motor.link.q[0]
            asked = motor.stiffness * lag / sqrt(1 + motor.softening * abs(lag))
            asked += motor.damping * (motor.control.rate - dof.speed)

        load = 0.0 * asked
        if motor.observing > 0:
            load = motor.observing * (motor.expected.level - motor.inertia * dof.speed)
        governed = govern(motor, asked, load) if motor.governor > 0 else asked
        effort = clamp(governed, -motor.max_effort, motor.max_effort)
        if motors.system.kick_span > 0:
            dof.implicit_inertia += motor_implicit_inertia(motor, motors.system.kick_span, asked, governed)
        if stage > 0:
            dof.implicit_inertia += motor_stage_inertia(motor, stage, asked, governed)
        if motor.mode == SPEED:
            motor.wound.rate = motor.stiffness * (wanted - dof.speed) + motor.unwinding * (effort - asked)
        if motor.observing > 0:
            motor.expected.rate = effort - load
            span = max(motors.system.kick_span, motor.fixed_step)
            if span > 0:
                # What the added inertia takes is no load. A load that has gone is forgotten at the full rate.
                known = clamp(effort, smaller(load, 0.0), larger(load, 0.0))
                share = steady_over_step(motor, span, asked, effort)
                motor.expected.rate = known - load + share * (effort - known)
        motor.control.effort = effort
        motors.system.regime += (dof.index + 1.0) * where(
            effort != governed, 2.0, where(governed != asked, 1.0, 0.0)
        )
        dof.effort += effort
        motors.system.power += effort * dof.speed


@routine
def watch_motors(motors: JointMotors) -> None:
    for motor in motors.rows:
        if abs(real(motor.link.dofs[0].speed)) >= NEARLY * real(motor.max_speed):
            motor.reached_top_speed = min(motor.reached_top_speed, motors.system.time)
