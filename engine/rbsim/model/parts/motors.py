"""Packing motors, and setting their gains from the inertia that they drive."""

from __future__ import annotations

import math
from collections.abc import Iterator

from ...errors import ModelWarning, WarningCode
from ...kernels.dynamics.reactions import measure_inertias
from ...kernels.forces.motors import (
    BAND,
    EFFORT,
    POSITION,
    SPEED,
    JointMotor,
    JointMotors,
    run_motors,
    watch_motors,
)
from ...kernels.language import fill
from ...kernels.stepping.advance import restart
from ...spec.machines import AttitudeController, Motor
from ..pack_island import PackedIsland, Phase, RoutineCaller
from .registry import Order, packs

# The natural frequency of a motor's default gains, in rad/s.
BANDWIDTH = 100.0
_MODES = {"effort": EFFORT, "speed": SPEED, "position": POSITION}


@packs(Order.MOTORS, Motor)
def pack_motors(packed: PackedIsland) -> None:
    motors, settings = packed.island.of(Motor), packed.setup.settings
    rows = [
        {
            "control": packed.controls_of(motor)[0],
            "link": packed.body(motor.body).link,
            "mode": _MODES[motor.mode],
            "max_effort": motor.max_effort,
            "max_speed": motor.max_speed,
            "fixed_step": 0.0 if settings.is_adaptive else settings.step,
            "reached_top_speed": math.inf,
        }
        for motor in motors
    ]
    table = packed.add_rows(Phase.FORCE, run_motors, (JointMotors, JointMotor), rows)
    pairs: list[tuple[Motor, JointMotor]] = list(zip(motors, table.rows, strict=True))
    for motor, record in pairs:
        if motor.mode == "speed":
            packed.add_state(record, "wound")
        if motor.max_speed < math.inf:
            packed.add_state(record, "expected")

    def tune(run: RoutineCaller) -> None:
        run(restart, packed.record)
        packed.run_start_tasks(run)
        for motor, record in pairs:
            _set_gains(motor, record, record.link.dofs[0].driven_inertia)
            if record.observing:
                packed.set_state(record, "expected", record.inertia * record.link.dofs[0].speed)
            if motor.mode == "speed":
                packed.limit_kick(record.unwinding)

    if any(motor.mode != "effort" or motor.max_speed < math.inf for motor in motors):
        packed.may_be_stiff = True
        packed.add(Phase.START, measure_inertias, packed.system, first=True)
        packed.starters.append(tune)

    wheels = {wheel for controller in packed.island.of(AttitudeController) for wheel in controller.wheels}
    if wheels:
        packed.add(Phase.WATCH, watch_motors, table)
        packed.reviewers.append(lambda: _saturated([pair for pair in pairs if pair[0].body in wheels]))


def _set_gains(motor: Motor, record: JointMotor, inertia: float) -> None:
    """Set a motor's gains for the inertia that it drives. A gain that is not given makes the pair critically damped."""
    if not inertia > 0:
        return  # The run refuses a massless joint by itself.
    stiffness, damping = motor.stiffness, motor.damping
    if stiffness is None:
        stiffness = inertia * BANDWIDTH**2 if damping is None else damping**2 / (4 * inertia)
    if damping is None:
        damping = 2 * math.sqrt(stiffness * inertia)
    closing = stiffness / damping if damping else 0.0
    fill(
        record,
        stiffness=stiffness,
        damping=damping,
        softening=closing**2 * inertia / motor.max_effort if motor.stiffness is None else 0.0,
        unwinding=2 * closing,
        governor=2 * BANDWIDTH * inertia if motor.max_speed < math.inf else 0.0,
        inertia=inertia,
    )
    if record.governor and record.governor * BAND * motor.max_speed < motor.max_effort:
        record.observing = BANDWIDTH


def _saturated(wheels: list[tuple[Motor, JointMotor]]) -> Iterator[ModelWarning]:
    for motor, record in wheels:
        if (time := float(record.reached_top_speed)) < math.inf:
            message = (
                f"Reaction wheel {motor.body!r} saturated at {time:.3g} s: at its top speed of {motor.max_speed:.4g} "
                "rad/s it can take up no more momentum. Raise its top speed or its inertia."
            )
            yield ModelWarning(message, motor.body, time, code=WarningCode.WHEEL_SATURATED)
