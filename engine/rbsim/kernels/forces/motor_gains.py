"""Setting motors' gains at the start of a run, from the inertia that each drives and the load that it may meet."""

from __future__ import annotations

import math

from ..integrators.stepper import Stepper
from ..language import Record, Scalar, Table, kernel, larger, real, routine, smaller, sqrt
from .motors import BAND, JointMotor

# In rad/s: the natural frequency of the default gains, and the highest to which a load raises it.
BANDWIDTH, QUICKEST = 100.0, 2000.0
NOT_GIVEN = -1.0


class Tuning(Record):
    motor: JointMotor
    stiffness: Scalar  # as given
    damping: Scalar
    # The stiffnesses for its loads: the one that is worth having if its link can take it, and the one that it needs.
    wanted: Scalar
    needed: Scalar
    moves_load: bool  # what it moves may have far more inertia than its link
    expected_at: int  # in y


class Tunings(Record):
    stepper: Stepper
    rows: Table[Tuning]


@kernel
def gains_of(tuning: Tuning, inertia: Scalar) -> tuple[Scalar, Scalar]:
    """A gain that is not given makes the pair critically damped."""
    stiffness, damping = tuning.stiffness, tuning.damping
    if stiffness < 0 and damping < 0:
        for_load = larger(smaller(tuning.wanted, inertia * QUICKEST**2), tuning.needed)
        stiffness = larger(inertia * BANDWIDTH**2, for_load)
        if tuning.moves_load:
            return stiffness, stiffness * (2 / BANDWIDTH)
    elif stiffness < 0:
        stiffness = damping * damping / (4 * inertia)
    return stiffness, 2 * sqrt(stiffness * inertia) if damping < 0 else damping


@routine
def tune_motors(tunings: Tunings) -> None:
    """Follows `measure_inertias`. The run refuses a massless joint by itself."""
    for tuning in tunings.rows:
        motor = tuning.motor
        dof = motor.link.dofs[0]
        inertia = motor.inertia = dof.driven_inertia
        if not inertia > 0:
            continue
        motor.stiffness, motor.damping = gains_of(tuning, inertia)
        closing = motor.stiffness / motor.damping if motor.damping > 0 else 0.0 * inertia
        motor.unwinding = 2 * real(closing)
        if tuning.stiffness < 0:
            motor.softening = closing * closing * inertia / motor.max_effort
        if real(motor.max_speed) < math.inf:
            motor.governor = 2 * BANDWIDTH * inertia
            if motor.governor * BAND * motor.max_speed < motor.max_effort:
                motor.observing = BANDWIDTH
                tunings.stepper.y0[tuning.expected_at] = inertia * dof.speed
