"""The least change of motion that satisfies the rows: Gauss's principle, for positions, speeds or accelerations.

Newton steps in the free rows' multipliers cancel their residuals. A multiplier that meets a bound is held there until
it would gain by leaving. Each step is applied to the links and the residuals are measured anew, so the answer is right
to round-off, which error control needs; an iteration that only converges would add noise.
"""

from __future__ import annotations

import math

from ..algebra.spatial import NO_WRENCH, Wrench, motion_at, power, wrench_from
from ..algebra.vectors import dot
from ..dynamics.system import System
from ..integrators.stepper import Stepper
from ..language import (
    Record,
    Routine,
    Scalar,
    Table,
    call,
    clamp,
    kernel,
    part,
    real,
    routine,
    slope_size,
    sqrt,
)
from .factor import Factor, loads_of, substitute_backwards, substitute_forwards
from .fronts import OPERATIONS_PER_UNIT
from .rows import Row
from .terms import MOST_TERMS, Term, row_terms

# Of the terms in a residual.
ROUND_OFF = 1e-13
MOST_REFINEMENTS = 6
# When more multipliers than these pass their bounds, all are held at once. That is quick but can cycle, so it ends.
FEW, HASTY_ROUNDS = 4, 30
# A load that still spreads from row to row after so many releases may reach them all, so all are tried at once.
SPREADING = 5
# The work after which a solve returns unfinished. It is no run's budget, so that results do not depend on that.
SLICE = 50_000


class ActiveSet(Record):
    stepper: Stepper
    rows: Table[Row]
    factor: Factor
    factorize: Routine
    push: Routine
    room: Table[Term]
    wrenches: Table[Wrench]  # by each link's first freedom
    shift: Table[Scalar]  # the last step's x, and then its change in each freedom
    change: Table[Scalar]  # of all steps
    taking_part: Table[int]
    count: int

    is_solving: bool
    is_stale: bool  # the free rows are not those of the factor
    rounds: int
    releases: int
    refinements: int
    was_exact: bool
    has_gained: bool  # a row that was last released has moved
    least_scale: float  # the size of what the residuals were computed from, if that is known
    scale: float  # that, or the largest residual at the start


@kernel
def spread(system: System, change: Table[Scalar]) -> None:
    """From x to the change in each freedom, and in each link's motion."""
    for link in system.links:
        motion = motion_at(link.parent.correction, link.offset)
        for dof in link.dofs:
            change[dof.index] = change[dof.index] * sqrt(dof.mobility) - power(motion, dof.share)
            motion += dof.axis * change[dof.index]
        link.correction = motion


@kernel
def rows_in(solver: ActiveSet) -> Table[int]:
    return part(solver.taking_part, 0, solver.count)


@routine
def push_links(solver: ActiveSet) -> None:
    """Apply the rows' steps and what `wrenches` holds, and bring the residuals up to date."""
    system, factor, wrenches, shift = solver.stepper.system, solver.factor, solver.wrenches, solver.shift
    for index in rows_in(solver):
        for load in loads_of(factor, index):
            wrenches[load.link.dofs[0].index] += load.wrench * factor.equations[index].step
    for link in reversed(system.links):
        wrench, wrenches[link.dofs[0].index] = wrenches[link.dofs[0].index], NO_WRENCH
        for dof in reversed(link.dofs):
            felt = power(dof.axis, wrench)
            shift[dof.index], wrench = felt * sqrt(dof.mobility), wrench - dof.share * felt
        if len(link.parent.dofs):
            wrenches[link.parent.dofs[0].index] += wrench_from(wrench, link.offset)
    spread(system, shift)
    for index in range(len(shift)):
        solver.change[index] += shift[index]
    for index in rows_in(solver):
        row, equation = solver.rows[index], factor.equations[index]
        for load in loads_of(factor, index):
            motion, torque, force = load.link.correction, load.wrench.torque, load.wrench.force
            row.residual += power(motion, load.wrench) * row.unit
            terms = dot(motion.angular, motion.angular) * dot(torque, torque)
            equation.noise += math.sqrt(real(terms + dot(motion.linear, motion.linear) * dot(force, force)))
    solver.stepper.work += 1 + (len(system.links) + solver.count) // 2


@kernel
def begin(solver: ActiveSet) -> None:
    """Take the active rows' Jacobians, and guess from the bounded ones' multipliers which are free."""
    factor, is_loaded = solver.factor, False
    solver.count = solver.rounds = solver.releases = 0
    solver.is_solving = solver.is_stale = solver.has_gained = True
    solver.scale = solver.least_scale
    for index in range(len(solver.change)):
        solver.change[index] = 0.0
    for index in range(len(solver.rows)):
        row, equation = solver.rows[index], factor.equations[index]
        guess, row.multiplier, equation.is_free = row.multiplier, 0.0, row.active
        if not row.active:
            continue
        solver.taking_part[solver.count], solver.count = index, solver.count + 1
        equation.loads, equation.noise, equation.is_released = 0, 0.0, False
        for term in row_terms(row, solver.room):
            load = factor.loads[MOST_TERMS * index + equation.loads]
            load.link, load.wrench = term.link, term.loads.x * (1 / row.unit)
            equation.loads += 1
        solver.scale = max(solver.scale, abs(real(row.residual)) / row.unit)
        if equation.is_bounded:
            equation.is_free = row.least < guess < row.most
            # A limit's last force may be vast, after a step that blew up, and would leave its round-off.
            if row.most < math.inf and not math.isnan(real(guess)):
                row.multiplier = clamp(guess, row.least, row.most)
        equation.step, is_loaded = row.multiplier * row.unit, is_loaded or row.multiplier != 0
    solver.stepper.work += 1 + solver.count // 2
    if is_loaded:
        call(solver.push, solver)


@kernel
def find_steps(solver: ActiveSet) -> float:
    """Newton's step. Returns the square of its x, the ridges included."""
    factor, square = solver.factor, 0.0
    for index in rows_in(solver):
        row, equation = solver.rows[index], factor.equations[index]
        equation.step = -row.residual / row.unit if equation.is_free else 0.0
    substitute_forwards(factor)
    for index in rows_in(solver):
        equation = factor.equations[index]
        if equation.is_free:
            equation.step *= 1 / equation.compliance if equation.compliance != 0 else 0.0
            square += real(equation.step * equation.step) * equation.compliance
    substitute_backwards(factor)
    return square


@kernel
def row_in_conflict(solver: ActiveSet, square: float) -> int:
    """If the step lies mostly in the ridges, rows contradict each other: the one that is to give way. Else -1."""
    culprit, largest, total = -1, 0.0, 0.0
    for index in rows_in(solver):
        equation = solver.factor.equations[index]
        if equation.is_bounded and equation.is_free:
            share = (equation.ridge * real(equation.step)) ** 2
            # Rather the newcomer, or they would take turns.
            weight = share * (1e6 if equation.is_released else 1.0)
            total += share
            if weight > largest:
                culprit, largest = index, weight
    return culprit if total > 0.5 * square else -1


@kernel
def reach_of(solver: ActiveSet, index: int) -> float:
    """The share of its step after which a row meets a bound."""
    row, step = solver.rows[index], real(solver.factor.equations[index].step)
    if not solver.factor.equations[index].is_bounded or not abs(step) > 0:
        return math.inf
    return real((row.most if step > 0 else row.least) - row.multiplier) * row.unit / step


@kernel
def take_steps(solver: ActiveSet, share: float) -> None:
    """Move the multipliers by that share of their steps, and hold those that meet a bound."""
    for index in rows_in(solver):
        row, equation = solver.rows[index], solver.factor.equations[index]
        before, reach = row.multiplier, reach_of(solver, index)
        if reach <= share:
            row.multiplier = row.most if equation.step > 0 else row.least
            equation.step, equation.is_free, solver.is_stale = (
                (row.multiplier - before) * row.unit,
                False,
                True,
            )
        else:
            equation.step *= share
            row.multiplier += equation.step / row.unit
        solver.has_gained |= equation.is_released and row.multiplier != before
    if share > 0:
        call(solver.push, solver)


@kernel
def descend(solver: ActiveSet) -> None:
    culprit, share, passing = row_in_conflict(solver, find_steps(solver)), 1.0, 0
    for index in rows_in(solver):
        reach = reach_of(solver, index)
        share, passing = min(share, reach), passing + (reach < 1)
    if culprit >= 0 and not passing:
        solver.factor.equations[culprit].is_free, solver.is_stale = False, True
    else:
        take_steps(solver, 1.0 if culprit < 0 and passing > FEW and solver.rounds < HASTY_ROUNDS else share)


@kernel
def is_beyond_noise(solver: ActiveSet, index: int) -> bool:
    row = solver.rows[index]
    return abs(real(row.residual)) > ROUND_OFF * row.unit * (
        solver.scale + solver.factor.equations[index].noise
    )


@kernel
def needs_refining(solver: ActiveSet) -> bool:
    """Derivatives are right one step after the values."""
    is_exact, has_slopes = True, False
    for index in rows_in(solver):
        equation = solver.factor.equations[index]
        if equation.is_free and equation.compliance != 0:
            is_exact &= not is_beyond_noise(solver, index)
            has_slopes |= slope_size(solver.rows[index].residual) > 0
    is_done = is_exact and (solver.was_exact or not has_slopes)
    solver.was_exact, solver.refinements = is_exact, solver.refinements + 1
    return not is_done and solver.refinements < MOST_REFINEMENTS


@kernel
def set_free(solver: ActiveSet) -> None:
    """Free all rows that would gain by leaving their bounds. At least one then does, unless it was round-off."""
    if not solver.has_gained or solver.rounds > HASTY_ROUNDS + 20 + 10 * solver.count:
        return
    solver.has_gained = False
    for index in rows_in(solver):
        row, equation = solver.rows[index], solver.factor.equations[index]
        equation.is_released = False
        if not equation.is_free and is_beyond_noise(solver, index):
            equation.is_free = row.multiplier < row.most if row.residual < 0 else row.multiplier > row.least
            equation.is_released, solver.is_stale = equation.is_free, solver.is_stale or equation.is_free
    solver.releases += 1
    if solver.is_stale and solver.releases == SPREADING:
        solver.has_gained = True
        for index in rows_in(solver):
            solver.factor.equations[index].is_free = True


@routine
def solve_rows(solver: ActiveSet) -> None:
    """Cancel the residuals of the active rows, which leaves their multipliers and the `change`.

    While `is_solving`, it has to be called again.
    """
    stepper, factor = solver.stepper, solver.factor
    if not solver.is_solving:
        begin(solver)
    until = stepper.work + SLICE
    while solver.is_solving and stepper.work < until:
        has_free = False
        for index in rows_in(solver):
            has_free |= factor.equations[index].is_free
        if solver.is_stale and has_free:
            call(solver.factorize, factor)
            solver.refinements, solver.was_exact, solver.rounds = 0, False, solver.rounds + 1
        solver.is_stale = False
        if has_free:
            descend(solver)
        if not (solver.is_stale or (has_free and needs_refining(solver))):
            set_free(solver)
            solver.is_solving = solver.is_stale
        stepper.work += 1 + solver.count // 4 + factor.front.operations // OPERATIONS_PER_UNIT
        factor.front.operations = 0
