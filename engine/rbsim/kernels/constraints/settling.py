"""Between steps: close the loops, stop joints at their limits, and decide which joints stick.

Within a step the set of rows is fixed, so the motion is smooth. `switches` ends the step at the moment when a
joint reaches a limit or stops sliding. Letting go needs no such search: a row's force just reaches its bound.
"""

from __future__ import annotations

import math

from ..integrators.stepper import Stepper, displace, revisit, revisit_unsettled, try_revisit
from ..integrators.steps import TIME_FUZZ
from ..language import Record, Routine, Scalar, Table, Task, call, kernel, real, routine, run_all, slope_size
from ..stepping.conservation import about_center, add_rigid_motion, motion_against, shift_roots
from .fronts import OPERATIONS_PER_UNIT
from .rows import JOINTS, ROPE, Row, is_driven, measure
from .solver import Constraints

TOUCHING, RESTING = 1e-9, 1e-10
# Of its length and speed: a rope that pulls has not gone slack if it is off by less.
DRIFTING = 1e-4
# The slip after a jolt that is neglected: as a share of the tolerance, and at least.
JOLT, LEAST_JOLT = 1e-2, 1e-12
# Of a row's unit: the error that is left alone, the one from which a single correction is enough, and the
# largest that a redundant row may keep.
CLOSED, NEARLY_CLOSED, OPEN = 1e-14, 1e-8, 1e-4
LARGEST_CORRECTION, MOST_CORRECTIONS = 0.3, 100
# Of the step that its error allows: the one to take over a singular pose, and the one from right on it, where a row
# has vanished and would not hold for the rest of the step.
SINGULAR_STEP, UNHELD_STEP = 0.4, 1e-3
# Likewise: the time within which a switch shortens the step, and the least that it leaves of it.
NEAR_SWITCH, NEAREST_SWITCH = 0.25, 1e-4

LOOK, CHOOSE, MOVE, BRAKE, CATCH, SORT, LET_GO = range(7)


class Settling(Record):
    constraints: Constraints
    choosers: Table[Task]  # `choose_rows`, if there are equalities
    move: Routine  # `move_anchored` or `move_floating`
    listeners: Table[Task]  # they see each impact, before it changes the speeds

    phase: int
    corrections: int
    error: float  # before the last of them
    delay: Scalar
    last_time: float
    last_strength: float  # of the weakest row then
    last_rank: int
    last_weakest: int


@kernel
def pose_positions(constraints: Constraints) -> float:
    """Set the rows up for one Newton step, and return the error before it."""
    error, constraints.solver.least_scale = 0.0, 0.01
    for row in constraints.equalities:
        row.residual = row.error
        error = max(error, abs(real(row.error)) / row.unit * row.active)
    for row in constraints.bounded:
        is_taut = row.kind == ROPE and row.active and row.last_force > 0 and row.error < DRIFTING * row.unit
        row.active = is_taut or (row.friction <= 0 and row.error < TOUCHING and not is_driven(row))
        row.residual, row.multiplier, row.least, row.most = row.error, 0.0, 0.0, math.inf
        error = max(error, -real(row.error) * row.active)
        if is_taut:
            row.least, error = -math.inf, max(error, real(row.error) / row.unit)
    return error


@kernel
def correct_positions(constraints: Constraints) -> None:
    stepper, change, largest = constraints.stepper, constraints.solver.change, LARGEST_CORRECTION
    for index in range(len(change)):
        largest = max(largest, abs(real(change[index])) / constraints.choice.dof_units[index])
    for index in range(len(change)):
        change[index] *= LARGEST_CORRECTION / largest
    displace(stepper.system, stepper.q0, change, stepper.q0)
    revisit_unsettled(stepper)


@routine
def move_anchored(constraints: Constraints) -> None:
    correct_positions(constraints)


@routine
def move_floating(constraints: Constraints) -> None:
    """The same joint speeds have another momentum in another pose, so that is put back, and the centre of mass too."""
    stepper, system = constraints.stepper, constraints.stepper.system
    first_center, _, before = about_center(system)
    correct_positions(constraints)
    # At the start, it is the speeds that are given.
    if stepper.start > 0:
        center, inertia, after = about_center(system)
        add_rigid_motion(system, stepper.y0, center, motion_against(after - before, inertia))
        shift_roots(system, stepper.q0, first_center - center)
        revisit_unsettled(stepper)


@kernel
def pose_speeds(constraints: Constraints) -> bool:
    """Set the rows up for an impact without bounce, and say if one is needed. Dry friction is too weak to count."""
    needed, fastest = constraints.stepper.has_loops and constraints.choice.rank > 0, 0.0
    for dof in constraints.stepper.system.dofs:
        fastest = max(fastest, abs(real(dof.speed)) / constraints.choice.dof_units[dof.index])
    constraints.solver.least_scale = 0.01 * fastest
    for row in constraints.solver.rows:
        row.residual, row.multiplier = row.rate, 0.0
    for row in constraints.equalities:
        # Steps keep a coupling to round-off.
        needed |= row.active and abs(real(row.rate)) + slope_size(row.rate) > CLOSED * row.unit * fastest
    for row in constraints.bounded:
        # A taut rope drifts either way, as a loop does.
        needed |= row.active and (row.rate < 0 or row.kind == ROPE)
        if row.kind == ROPE and row.last_force > 0 and abs(real(row.rate)) < DRIFTING * row.unit * fastest:
            row.least = -math.inf
    return needed


@kernel
def is_barely_jolted(constraints: Constraints, row: Row) -> bool:
    """Whether dry friction that held before an impact would stop its joint again within the tolerance."""
    dof = row.body.link.dofs[0]
    speed, slip = (
        real(constraints.solver.change[dof.index]),
        max(JOLT * constraints.stepper.tolerance, LEAST_JOLT),
    )
    return abs(real(row.rate)) < RESTING and speed * speed < 2 * real(row.friction * dof.mobility) * slip


@kernel
def catch_joints(constraints: Constraints) -> bool:
    """Joints can rock from stop to stop without end. After a hit, one that would not even leave its stop is caught.

    So is one that is barely jolted, or its slip would lift others off their stops, whose return would jolt it again.
    """
    hit, pull = False, 0.0
    for row in constraints.bounded:
        hit |= row.active and row.rate < -RESTING
        pull = max(pull, abs(real(row.acceleration)) * row.active)
    if hit:
        constraints.stepper.system.had_impact = True
        for row in constraints.bounded:
            if row.active and real(row.residual * row.residual) < 2 * pull * TOUCHING:
                row.least = -math.inf
            elif row.friction > 0 and is_barely_jolted(constraints, row):
                row.active, row.least = True, -math.inf
        for row in constraints.solver.rows:
            row.residual = row.rate
    return hit


@kernel
def correct_speeds(constraints: Constraints) -> None:
    change = constraints.solver.change
    for index in range(len(change)):
        constraints.stepper.y0[len(change) + index] += change[index]


@kernel
def sort_joints(constraints: Constraints) -> None:
    """Decide by their speeds which rest at a limit, which may stick and which slide."""
    y0, nv = constraints.stepper.y0, len(constraints.solver.change)
    for row in constraints.bounded:
        dof = row.body.link.dofs[0]
        speed = real(y0[nv + dof.index] if row.friction > 0 else row.residual)
        row.active = abs(speed) < RESTING and not is_driven(row) and (row.active or row.friction > 0)
        if row.active and row.kind == JOINTS:
            y0[nv + dof.index] = 0.0
        row.least = -row.friction
        if row.friction > 0:
            row.most = row.friction
            row.sliding = 0.0 if row.active or dof.driven else math.copysign(1.0, speed)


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


@kernel
def measure_gaps(constraints: Constraints) -> None:
    constraints.gap = constraints.slip = 0.0
    for index in range(len(constraints.equalities)):
        row = constraints.equalities[index]
        constraints.slip = max(constraints.slip, abs(real(row.rate)) / row.unit)
        if abs(real(row.error)) > constraints.gap * row.unit:
            constraints.worst, constraints.gap = index, abs(real(row.error)) / row.unit
    constraints.stepper.system.torn = constraints.gap > OPEN


@kernel
def slow_for_singular_pose(settling: Settling) -> None:
    """Shorten the next step if the weakest row is about to vanish.

    A stage that falls near such a pose magnifies its own error, and no estimate covers those of the dense output.
    """
    stepper, strength = settling.constraints.stepper, settling.constraints.choice.strength
    elapsed, loss = stepper.start - settling.last_time, settling.last_strength - strength
    if elapsed > 0 and loss * stepper.proposal > strength * elapsed:
        stepper.proposal *= SINGULAR_STEP
    rank = settling.constraints.choice.rank
    if elapsed > 0 and rank < settling.last_rank:
        stepper.proposal *= UNHELD_STEP
    if rank != settling.last_rank:
        settling.constraints.vanished = (settling.last_weakest + 1) * (
            elapsed > 0 and rank < settling.last_rank
        )
    settling.last_weakest = settling.constraints.choice.weakest
    settling.last_time, settling.last_strength, settling.last_rank = stepper.start, strength, rank


@kernel
def foresee_switch(constraints: Constraints) -> None:
    """End the next step soon after a switch that is at hand. Beyond it the motion is of no use, and often violent."""
    stepper = constraints.stepper
    soonest = near = NEAR_SWITCH * stepper.proposal
    for row in constraints.bounded:
        left, loss = real(row.error), -real(row.rate)
        if row.friction > 0:
            left, loss = real(row.rate) * row.sliding, -real(row.acceleration) * row.sliding
        if not row.active and 0 < left < loss * soonest:
            soonest = left / loss
    wait = max(2 * soonest, NEAREST_SWITCH * stepper.proposal, 100 * TIME_FUZZ * stepper.start)
    stepper.switch_due = stepper.start + wait if soonest < near else 0.0


@kernel
def next_phase(settling: Settling) -> int:
    """Do the work of one phase, which follows its solve if it has one."""
    constraints, stepper, phase = settling.constraints, settling.constraints.stepper, settling.phase
    if phase == LOOK:
        settling.delay = lateness(constraints) if constraints.switched else 0.0
        constraints.switched = settling.corrections = 0
        if slope_size(settling.delay) > 0:
            slide_in_time(stepper, settling.delay)
        return CHOOSE
    if phase == CHOOSE:
        run_all(settling.choosers)
        front = constraints.choice.front
        stepper.work, front.operations = stepper.work + front.operations // OPERATIONS_PER_UNIT, 0
        settling.error = pose_positions(constraints)
        if settling.error > CLOSED:
            return MOVE
    if phase == MOVE:
        call(settling.move, constraints)
        settling.corrections += 1
        if settling.error > NEARLY_CLOSED and settling.corrections < MOST_CORRECTIONS:
            return CHOOSE
    if phase <= MOVE:
        return BRAKE if pose_speeds(constraints) else SORT
    if phase == BRAKE and catch_joints(constraints):
        return CATCH
    if phase <= CATCH:
        run_all(settling.listeners)
        correct_speeds(constraints)
        return SORT
    if phase == SORT:
        sort_joints(constraints)
        return LET_GO
    if not len(constraints.bounded):
        revisit_unsettled(stepper)
    elif not try_revisit(stepper):
        return LET_GO
    stepper.is_settled = len(constraints.bounded) > 0 and not slope_size(settling.delay) > 0
    for row in constraints.bounded:
        was_active = row.active
        let_go(row)
        stepper.is_settled &= row.active == was_active
    if slope_size(settling.delay) > 0:
        revisit(stepper)
        slide_in_time(stepper, -settling.delay)
    measure_gaps(constraints)
    slow_for_singular_pose(settling)
    foresee_switch(constraints)
    return LOOK


@routine
def settle_constraints(settling: Settling) -> None:
    """Do a part of the work, and leave the stepper unfinished unless it was the last."""
    constraints, stepper = settling.constraints, settling.constraints.stepper
    phase = settling.phase = settling.phase if stepper.is_unfinished else LOOK
    # From here on, it speaks of the evaluations that the phases make.
    stepper.is_unfinished = phase == LET_GO and constraints.solver.is_solving
    if MOVE <= phase <= CATCH:
        call(constraints.solve, constraints.solver)
    if phase == LET_GO or not constraints.solver.is_solving:
        settling.phase = next_phase(settling)
    stepper.is_unfinished = settling.phase != LOOK
