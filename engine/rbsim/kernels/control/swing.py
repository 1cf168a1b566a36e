"""Damping a slung load, by moving the craft over it.

A load on a line swings as r'' = -w^2 r - a, where a is the craft's acceleration. So a = gain r' damps it. The craft's
aim is shifted by d, with d'' = gain r' - 2 leak d' - leak^2 d, which forgets a load that trails steadily.
"""

from __future__ import annotations

from ..algebra.vectors import ZERO, Vec3
from ..dynamics.system import State
from ..language import Record, Scalar, Table, routine
from .flight import Carried, Pilot


class Swing(Record):
    pilot: Pilot
    loads: Table[Carried]
    gain: Scalar
    leak: Scalar
    x: State
    y: State
    x_rate: State
    y_rate: State


@routine
def damp_swing(swing: Swing) -> None:
    pilot, momentum, mass = swing.pilot, ZERO, 0.0
    for load in swing.loads:
        momentum, mass = (
            momentum + (load.link.inertia * load.link.velocity).force,
            mass + load.link.inertia.mass,
        )
    apart = momentum / mass - pilot.link.velocity.linear
    shift, rate = Vec3(swing.x.level, swing.y.level, 0.0), Vec3(swing.x_rate.level, swing.y_rate.level, 0.0)
    push = Vec3(apart.x, apart.y, 0.0) * swing.gain - (rate * 2 + shift * swing.leak) * swing.leak
    swing.x.rate, swing.y.rate, swing.x_rate.rate, swing.y_rate.rate = rate.x, rate.y, push.x, push.y
    pilot.shift, pilot.shift_rate, pilot.shift_acceleration = shift, rate, push
