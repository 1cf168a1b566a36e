"""Packing motors."""

from __future__ import annotations

import math
from collections.abc import Iterator

from ...errors import ModelWarning, WarningCode
from ...kernels.dynamics.reactions import measure_inertias
from ...kernels.forces.motor_gains import NOT_GIVEN, Tuning, Tunings, tune_motors
from ...kernels.forces.motors import (
    EFFORT,
    POSITION,
    SPEED,
    JointMotor,
    JointMotors,
    run_motors,
    watch_motors,
)
from ...kernels.stepping.advance import restart
from ...spec.machines import AttitudeController, Motor
from ..pack_island import PackedIsland, Phase, RoutineCaller
from ..servo_loads import servo_loads
from .registry import Order, packs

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
    packed.servoed += [record.link.dofs[0].index for motor, record in pairs if motor.mode != "effort"]
    tunings = []
    for motor, record in pairs:
        if motor.mode == "speed":
            packed.add_state(record, "wound", is_servos=True)
        gains = {"stiffness": motor.stiffness, "damping": motor.damping}
        tuning: dict[str, object] = {
            name: NOT_GIVEN if gain is None else gain for name, gain in gains.items()
        }
        if motor.max_speed < math.inf:
            tuning["expected_at"] = packed.add_state(record, "expected", is_servos=True)
        tunings.append(tuning | {"motor": record} | vars(servo_loads(packed)[motor.body]))
    speeders = [record for motor, record in pairs if motor.mode == "speed"]

    def tune(run: RoutineCaller) -> None:
        run(restart, packed.record)
        packed.run_start_tasks(run)
        for record in speeders:
            packed.limit_kick(record.unwinding)

    if any(motor.mode != "effort" or motor.max_speed < math.inf for motor in motors):
        packed.may_be_stiff, memory = True, packed.memory
        packed.add(Phase.START, measure_inertias, packed.system, first=True)
        packed.add(
            Phase.START,
            tune_motors,
            memory.record(Tunings, stepper=packed.stepper, rows=memory.rows(Tuning, tunings)),
        )
        packed.starters.append(tune)

    wheels = {wheel for controller in packed.island.of(AttitudeController) for wheel in controller.wheels}
    if wheels:
        packed.add(Phase.WATCH, watch_motors, table)
        packed.reviewers.append(lambda: _saturated([pair for pair in pairs if pair[0].body in wheels]))


def _saturated(wheels: list[tuple[Motor, JointMotor]]) -> Iterator[ModelWarning]:
    for motor, record in wheels:
        if (time := float(record.reached_top_speed)) < math.inf:
            message = (
                f"Reaction wheel {motor.body!r} saturated at {time:.3g} s: at its top speed of {motor.max_speed:.4g} "
                "rad/s it can take up no more momentum. Raise its top speed or its inertia."
            )
            yield ModelWarning(message, motor.body, time, code=WarningCode.WHEEL_SATURATED)
