"""Controls: set from a table or from their targets, and then added to by controllers."""

from __future__ import annotations

from ..dynamics.system import Link, System
from ..language import Record, Scalar, Table, routine
from ..stepping.recording import Output
from .curves import Curve, number_on


class Control(Record):
    column: int  # in the model
    target: Curve
    resting: Scalar  # added to the target: the start that a motor holds when it has none
    level: Scalar
    rate: float  # of the target, for feed-forward
    effort: Scalar  # what its actuator made of it


class Controls(Record):
    system: System
    output: Output
    rows: Table[Control]
    table: Table[Scalar]  # the whole model's; empty when targets are used
    hold: float  # the time for which each of its rows holds


@routine
def set_controls(controls: Controls) -> None:
    system, width = controls.system, controls.output.control_count
    first = min(int(system.epoch / controls.hold) * width, len(controls.table) - width)
    for control in controls.rows:
        if len(controls.table):
            control.level = controls.table[first + control.column]
        else:
            control.level, control.rate, _ = number_on(control.target, system, 0)
            control.level += control.resting


@routine
def record_controls(controls: Controls) -> None:
    output = controls.output
    for control in controls.rows:
        at = output.sample * output.control_count + control.column
        output.controls[at], output.efforts[at] = control.level, control.effort


class FeedbackTerm(Record):
    control: Control
    source: Link
    target: Curve
    position_gain: Scalar
    speed_gain: Scalar


class FeedbackTerms(Record):
    system: System
    rows: Table[FeedbackTerm]


@routine
def add_feedback(terms: FeedbackTerms) -> None:
    for term in terms.rows:
        target, rate, _ = number_on(term.target, terms.system, 0)
        lag, speed_lag = target - term.source.q[0], rate - term.source.dofs[0].speed
        term.control.level += term.position_gain * lag + term.speed_gain * speed_lag
