"""Finding the moment within a step at which a joint reaches a limit or stops sliding, or a rope goes taut."""

from __future__ import annotations

from ..algebra.rotations import exp
from ..algebra.vectors import Vec3, dot
from ..dynamics.kinematics import quaternion_at
from ..integrators.stepper import Stepper, displace
from ..integrators.steps import interpolated
from ..language import call, kernel, real, routine
from .rows import JOINTS, ROPE, TENDON, Row, ball_limit, is_driven, measure
from .solver import Constraints

# A switch is found this far past its place, so that the next is always some time away.
OVERSHOOT = 1e-12
LOOKS_PER_STEP = 8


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
def rope_margin(constraints: Constraints, row: Row, share: float, of_rate: bool) -> float:
    stepper, system = constraints.stepper, constraints.stepper.system
    for index in range(2 * len(system.dofs)):
        stepper.y[index] = interpolated(stepper, index, share)
    displace(system, stepper.q0, stepper.y, system.q)
    for dof in system.dofs:
        dof.speed = stepper.y[len(system.dofs) + dof.index]
    call(constraints.move_links, system)
    measure(row)
    return -real(row.rate) if of_rate else real(row.error) + OVERSHOOT * row.unit


@kernel
def tendon_margin(stepper: Stepper, row: Row, share: float, of_rate: bool) -> float:
    start, change, skipped = -real(row.length), 0.0, len(stepper.system.dofs) * of_rate
    for joint in row.shares:
        start += real(joint.ratio * stepper.q0[joint.link.first_q])
        change += real(joint.ratio * interpolated(stepper, skipped + joint.link.dofs[0].index, share))
    return -change if of_rate else max(start, 0.0) + change + OVERSHOOT


@kernel
def margin(constraints: Constraints, row: Row, share: float, of_rate: bool) -> float:
    """What must stay above zero for a row not to switch, that share through the step; or a limit's rate."""
    stepper, index = constraints.stepper, row.body.link.dofs[0].index
    if row.kind == ROPE:
        return rope_margin(constraints, row, share, of_rate)
    if row.kind == TENDON:
        return tendon_margin(stepper, row, share, of_rate)
    if row.kind != JOINTS:
        return ball_margin(stepper, row, share, of_rate)
    if row.friction > 0 or of_rate:
        speed = real(interpolated(stepper, len(stepper.system.dofs) + index, share))
        return -speed * real(row.factor) if of_rate else speed * row.sliding + OVERSHOOT
    start = real(row.factor * stepper.q0[row.body.link.first_q] - row.length)
    return max(start, 0.0) + real(row.factor * interpolated(stepper, index, share)) + OVERSHOOT


@kernel
def first_below_zero(constraints: Constraints, row: Row, early: float, late: float, of_rate: bool) -> float:
    for _ in range(60):
        middle = 0.5 * (early + late)
        early, late = (early, middle) if margin(constraints, row, middle, of_rate) < 0 else (middle, late)
    return late


@kernel
def is_out_of_reach(constraints: Constraints, row: Row) -> bool:
    """Whether a joint's row is too far from its switch for this step. No factor of the dense output exceeds one."""
    stepper, index = constraints.stepper, row.body.link.dofs[0].index
    index, reach = index + len(stepper.system.dofs) * (row.friction > 0), 0.0
    for term in range(stepper.method.dense_rows):
        reach += abs(real(stepper.dense[term * len(stepper.y) + index]))
    return row.kind == JOINTS and reach < margin(constraints, row, 0.0, False)


@routine
def find_switch(constraints: Constraints) -> None:
    """Lower the stepper's `kept_share` to the first switch. Needs the step's dense output."""
    stepper = constraints.stepper
    for index in range(len(constraints.bounded)):
        row = constraints.bounded[index]
        if row.active or is_driven(row) or is_out_of_reach(constraints, row):
            continue
        stepper.work += LOOKS_PER_STEP // 2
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
