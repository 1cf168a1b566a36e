"""Turning a craft by thrusters, or having them take momentum off its flywheels.

The throttles are those from 0 to 1 that come nearest to the torque, with the least push on the craft's centre.
"""

from __future__ import annotations

from ..algebra.bounded import BoundedProblem
from ..algebra.vectors import Vec3, dot, norm
from ..dynamics.system import State
from ..language import Record, Routine, Scalar, Table, call, clamp, larger, routine
from .attitude import Pointing
from .controls import Control

# Of what the flywheels can hold: unloading starts between the first two, and ends between the last.
BEGINS, HAS_BEGUN, ENDS, HAS_ENDED = 0.65, 0.7, 0.1, 0.05


class Jet(Record):
    control: Control
    max_thrust: Scalar
    torque: Vec3  # at full throttle


class Gauge(Record):
    per_momentum: Vec3  # dotted with a momentum, it gives the share of a flywheel's limit that it takes


class Jets(Record):
    pointing: Pointing
    rows: Table[Jet]
    problem: BoundedProblem
    solve: Routine
    per_square_torque: Scalar

    gauges: Table[Gauge]  # none if it has no flywheels
    unloading: State  # a latch, from 0 to 1
    unloading_torque: Scalar


@routine
def fire_jets(jets: Jets) -> None:
    pointing, problem = jets.pointing, jets.problem
    torque = pointing.torque
    if len(jets.gauges):
        fill, on = 0.0, jets.unloading.level
        for gauge in jets.gauges:
            fill = larger(fill, abs(dot(gauge.per_momentum, pointing.surplus)))
        begins = clamp((fill - BEGINS) / (HAS_BEGUN - BEGINS), 0.0, 1.0)
        ends = clamp((ENDS - fill) / (ENDS - HAS_ENDED), 0.0, 1.0)
        # The last term drives it to whichever end is nearer.
        jets.unloading.rate = 2 * pointing.gain * (begins * (1 - on) - ends * on + on * (1 - on) * (on - 0.5))
        dump = pointing.surplus * (-0.25 * pointing.gain)
        torque = dump * (larger(2 * on - 1, 0.0) / larger(norm(dump) / jets.unloading_torque, 1.0))
    for index in range(len(jets.rows)):
        problem.offsets[index] = -dot(jets.rows[index].torque, torque) * jets.per_square_torque
        problem.solution[index] = 0.0
    call(jets.solve, problem)
    for index in range(len(jets.rows)):
        jet = jets.rows[index]
        jet.control.level += problem.solution[index] * jet.max_thrust
        pointing.torque -= jet.torque * problem.solution[index]
