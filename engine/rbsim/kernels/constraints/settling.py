"""Between steps: close the loops, stop joints at their limits, and decide which joints stick.

Within a step the set of rows is fixed, so the motion is smooth. `find_switch` ends the step at the moment when a
joint reaches a limit or stops sliding. Letting go needs no such search: a row's force just reaches its bound.
"""

from __future__ import annotations

import math

from ..algebra.rotations import exp
from ..algebra.vectors import Vec3, dot
from ..dynamics.kinematics import quaternion_at, vector_at
from ..integrators.stepper import Stepper, displace, revisit
from ..integrators.steps import interpolated
from ..language import Record, Routine, Scalar, Table, call, kernel, real, routine, slope_size
from .rows import JOINTS, Row, ball_limit, measure
from .solver import Constraints

TOUCHING, RESTING = 1e-9, 1e-10
# A switch is found this far past its place, so that the next is always some time away.
OVERSHOOT = 1e-12
# Of a row's unit: the error that is left alone, the one from which a single correction is enough, and the
# largest that a redundant row may keep.
CLOSED, NEARLY_CLOSED, OPEN = 1e-14, 1e-8, 1e-4
LARGEST_CORRECTION, MOST_CORRECTIONS = 0.3, 100
LOOKS_PER_STEP = 8


class Settling(Record):
    constraints: Constraints
    choose: Routine


@kernel
def correct_positions(constraints: Constraints) -> float:
    """One Newton step, if needed. Returns the error before it."""
    stepper, error = constraints.stepper, 0.0
    for row in constraints.equalities:
        row.residual = row.error
        error = max(error, abs(real(row.error)) / row.unit * row.active)
    for row in constraints.bounded:
        row.active = row.friction <= 0 and row.error < TOUCHING and not row.body.link.dofs[0].driven
        row.residual, row.multiplier, row.least, row.most = row.error, 0.0, 0.0, math.inf
        error = max(error, -real(row.error) * row.active)
    if error > CLOSED:
        call(constraints.solve, constraints)
        largest = LARGEST_CORRECTION
        for index in range(len(constraints.change)):
            largest = max(largest, abs(real(constraints.change[index])) / constraints.dof_units[index])
        for index in range(len(constraints.change)):
            constraints.change[index] *= LARGEST_CORRECTION / largest
        displace(stepper.system, stepper.q0, constraints.change, stepper.q0)
        revisit(stepper)
    return error


@kernel
def rate_from(row: Row, speeds: Table[Scalar], first: int) -> float:
    """The rate of a bounded row, for the speeds that stand from `first` on."""
    at = first + row.body.link.dofs[0].index
    return real(row.factor * speeds[at] if row.kind == JOINTS else dot(row.gradient, vector_at(speeds, at)))


@kernel
def correct_speeds(constraints: Constraints) -> None:
    """Make the speeds obey the rows, by an impact without bounce. Dry friction, being finite, takes no part in it."""
    stepper, needed = constraints.stepper, constraints.rank > 0
    nv, hit, pull = len(constraints.change), False, 0.0
    for row in constraints.equalities:
        row.residual = row.rate
    for row in constraints.bounded:
        row.residual, row.multiplier = row.rate, 0.0
        if row.active and row.rate < 0:
            needed, hit = True, hit or row.rate < -RESTING
        pull = max(pull, abs(real(row.acceleration)) * row.active)
    if needed:
        call(constraints.solve, constraints)
    if hit:
        # Joints can rock from stop to stop without end. One that would not even leave its stop is caught there.
        stepper.system.had_impact = True
        for row in constraints.bounded:
            leaving = real(row.rate) + rate_from(row, constraints.change, 0)
            if row.active and leaving * leaving < 2 * pull * TOUCHING:
                row.least = -math.inf
        call(constraints.solve, constraints)
    if needed:
        for index in range(nv):
            stepper.y0[nv + index] += constraints.change[index]

    for row in constraints.bounded:
        dof = row.body.link.dofs[0]
        speed = rate_from(row, stepper.y0, nv)
        row.active = abs(speed) < RESTING and not dof.driven and (row.active or row.friction > 0)
        if row.active and row.kind == JOINTS:
            stepper.y0[nv + dof.index] = 0.0
        row.least = -row.friction
        if row.friction > 0:
            row.most = row.friction
            row.sliding = 0.0 if row.active or dof.driven else math.copysign(1.0, speed)
    revisit(stepper)


@kernel
def let_go(row: Row) -> None:
    """Release a row that does not hold even now, since it would only put a kink in the step."""
    measure(row)
    holds = row.multiplier != 0 and row.least < row.multiplier < row.most
    if row.active and not holds and abs(real(row.acceleration)) > RESTING:
        if row.friction > 0:
            row.active, row.sliding = False, math.copysign(1.0, real(row.acceleration))
        else:
            row.active = row.acceleration < 0


@kernel
def lateness(constraints: Constraints) -> Scalar:
    """Zero, with the derivatives of the time of the switch that ended the step."""
    row = constraints.bounded[constraints.switched - 1]
    level, rate = (row.rate, row.acceleration) if row.friction > 0 else (row.error, row.rate)
    return (real(level) - level) * (1 / real(rate) if abs(real(rate)) > 0 else 0.0)


@kernel
def slide_in_time(stepper: Stepper, delay: Scalar) -> None:
    """Move the state along its slope by `delay`.

    A run whose switch comes later follows the old law for longer, and the new one for less.
    """
    for index in range(len(stepper.y)):
        stepper.y[index] = stepper.y0[index] + stepper.slopes[index] * delay
    displace(stepper.system, stepper.q0, stepper.y, stepper.q0)
    for index in range(len(stepper.system.dofs), len(stepper.y)):
        stepper.y0[index] = stepper.y[index]
    revisit(stepper)


@routine
def settle_constraints(settling: Settling) -> None:
    constraints = settling.constraints
    delay = lateness(constraints) if constraints.switched else 0.0
    constraints.switched = 0
    if slope_size(delay) > 0:
        slide_in_time(constraints.stepper, delay)
    for _ in range(MOST_CORRECTIONS):
        call(settling.choose, constraints)
        if not correct_positions(constraints) > NEARLY_CLOSED:
            break
    correct_speeds(constraints)
    for row in constraints.bounded:
        let_go(row)
    if slope_size(delay) > 0:
        revisit(constraints.stepper)
        slide_in_time(constraints.stepper, -delay)

    constraints.gap = constraints.slip = 0.0
    for index in range(len(constraints.equalities)):
        row = constraints.equalities[index]
        constraints.slip = max(constraints.slip, abs(real(row.rate)) / row.unit)
        if abs(real(row.error)) > constraints.gap * row.unit:
            constraints.worst, constraints.gap = index, abs(real(row.error)) / row.unit
    constraints.stepper.system.torn = constraints.gap > OPEN


@kernel
def vector_within(stepper: Stepper, index: int, share: float) -> Vec3:
    return Vec3(
        interpolated(stepper, index, share),
        interpolated(stepper, index + 1, share),
        interpolated(stepper, index + 2, share),
    )


@kernel
def ball_margin(stepper: Stepper, row: Row, share: float, of_rate: bool) -> float:
    index, q0 = row.body.link.dofs[0].index, quaternion_at(stepper.q0, row.body.link.first_q)
    spin = vector_within(stepper, len(stepper.system.dofs) + index, share)
    error, gradient, _ = ball_limit(row, q0 * exp(vector_within(stepper, index, share)), spin)
    if of_rate:
        return -real(dot(gradient, spin))
    return real(error) - min(real(ball_limit(row, q0, spin)[0]), 0.0) + OVERSHOOT


@kernel
def margin(constraints: Constraints, row: Row, share: float, of_rate: bool) -> float:
    """What must stay above zero for a row not to switch, that share through the step; or a limit's rate."""
    stepper, index = constraints.stepper, row.body.link.dofs[0].index
    if row.kind != JOINTS:
        return ball_margin(stepper, row, share, of_rate)
    if row.friction > 0 or of_rate:
        speed = real(interpolated(stepper, len(constraints.change) + index, share))
        return -speed * real(row.factor) if of_rate else speed * row.sliding + OVERSHOOT
    start = real(row.factor * stepper.q0[row.body.link.first_q] - row.length)
    return max(start, 0.0) + real(row.factor * interpolated(stepper, index, share)) + OVERSHOOT


@kernel
def first_below_zero(constraints: Constraints, row: Row, early: float, late: float, of_rate: bool) -> float:
    for _ in range(60):
        middle = 0.5 * (early + late)
        early, late = (early, middle) if margin(constraints, row, middle, of_rate) < 0 else (middle, late)
    return late


@routine
def find_switch(constraints: Constraints) -> None:
    """Lower the stepper's `kept_share` to the first switch. Needs the step's dense output."""
    stepper = constraints.stepper
    for index in range(len(constraints.bounded)):
        row = constraints.bounded[index]
        if row.active or row.body.link.dofs[0].driven:
            continue
        span = stepper.kept_share / LOOKS_PER_STEP
        for look in range(LOOKS_PER_STEP):
            early, late = look * span, (look + 1) * span
            lowest = late
            if row.friction <= 0 and margin(constraints, row, late, True) < 0 < margin(
                constraints, row, early, True
            ):
                # It turns back here, and might have grazed the limit.
                lowest = first_below_zero(constraints, row, early, late, True)
            if margin(constraints, row, lowest, False) < 0:
                stepper.kept_share = first_below_zero(constraints, row, early, lowest, False)
                constraints.switched = index + 1
                break
