"""Packing controls, and linear feedback on them."""

from __future__ import annotations

import math

import numpy as np

from ...kernels.control.controls import (
    Control,
    Controls,
    FeedbackTerm,
    FeedbackTerms,
    add_feedback,
    record_controls,
    set_controls,
)
from ...kernels.language import part
from ...spec.machines import Actuator, Feedback, Motor
from ..pack_island import PackedIsland, Phase
from .registry import Order, packs


@packs(Order.CONTROLS, always=True)
def pack_controls(packed: PackedIsland) -> None:
    setup, actuators = packed.setup, packed.island.of(Actuator)
    if not actuators:
        return
    table_rows, rows = len(setup.settings.controls), list[dict[str, object]]()
    for actuator in actuators:
        node = setup.tree.nodes[actuator.body]
        default = actuator.default_target(node.joint)
        if name := actuator.holds:
            default = 0.0
            packed.resting.append((len(rows), name, getattr(node, name).start))
        for column, target in zip(setup.tree.columns[id(actuator)], actuator.targets, strict=True):
            rows.append(
                {
                    "column": column,
                    "target": packed.curve(default if table_rows or target is None else target),
                }
            )
    hold = (setup.settings.duration / table_rows if table_rows else 0.0) or math.inf
    packed.breaks.update((hold * np.arange(1, table_rows)).tolist())
    controls = packed.add_rows(
        Phase.CONTROL,
        set_controls,
        (Controls, Control),
        rows,
        output=setup.output,
        table=setup.controls,
        hold=hold,
    )
    packed.add(Phase.RECORD, record_controls, controls)
    packed.steering = controls
    packed.hold_start(setup.settings.q, setup.settings.v)
    first = 0
    for actuator in actuators:
        packed.controls[id(actuator)] = part(controls.rows, first, len(actuator.targets))
        first += len(actuator.targets)


@packs(Order.CONTROLS, Feedback)
def pack_feedback(packed: PackedIsland) -> None:
    motors = {motor.body: motor for motor in packed.island.of(Motor)}
    rows = [
        {
            "control": packed.controls_of(motors[feedback.body])[0],
            "source": packed.body(feedback.source).link,
            "target": packed.curve(feedback.target),
            "position_gain": feedback.position_gain,
            "speed_gain": feedback.speed_gain,
        }
        for feedback in packed.island.of(Feedback)
    ]
    packed.add_rows(Phase.CONTROL, add_feedback, (FeedbackTerms, FeedbackTerm), rows)
