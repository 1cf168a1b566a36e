"""Taking a step, with or without error control, and reading the state within it."""

from __future__ import annotations

import math

from ..language import Scalar, Table, kernel, larger, magnitude, part, slope_size
from .stepper import Stepper, copy, displace, is_due, slope_row, try_visit

SAFETY, MOST_SHRINKING, MOST_GROWTH = 0.9, 0.2, 6.0
# Times that differ by less than this share are one time: k / fps and k * step round differently.
TIME_FUZZ = 1e-14
# A state past this has diverged; stopping here keeps it within single precision too.
LARGEST_STATE = 1e30
# Derivatives are held to this many times the tolerance.
SLOPE_LEEWAY = 100.0

TAKEN, INTERRUPTED, FAILED = range(3)
# In radians: a step that turns the fastest joint by less is held back by something other than its motion.
CRAWL = 1e-2
# In rad/s: one whose round-off can do that.
FAST_JOINT = 50.0


@kernel
def sum_weighted_slopes(stepper: Stepper, weights: Table[float], row: int, total: Table[Scalar]) -> None:
    """Sum the stages' slopes k with one row of weights: total = h sum(weights[row] k)."""
    width, h = len(stepper.method.nodes), stepper.size
    first = h * weights[row * width]
    for index in range(len(total)):
        total[index] = first * stepper.slopes[index]
    # Two slopes a pass halve the loads and stores. Those without weight may hold anything.
    waiting, held = 0, 0.0
    for column in range(1, width):
        weight = h * weights[row * width + column]
        if weight != 0 and waiting:
            earlier, slope = slope_row(stepper, waiting), slope_row(stepper, column)
            for index in range(len(total)):
                total[index] = total[index] + held * earlier[index] + weight * slope[index]
            waiting = 0
        elif weight != 0:
            waiting, held = column, weight
    if waiting:
        slope = slope_row(stepper, waiting)
        for index in range(len(total)):
            total[index] += held * slope[index]


@kernel
def form_stage(stepper: Stepper, row: int) -> None:
    method, y, y0, nv = stepper.method, stepper.y, stepper.y0, len(stepper.system.dofs)
    sum_weighted_slopes(stepper, method.weights, row, y)
    for index in range(nv, len(y)):
        y[index] += y0[index]
    if method.semi_implicit:
        for index in range(nv):
            y[index] = stepper.slopes[index] + (y[nv + index] - y0[nv + index])
            stepper.slopes[index] = y[index]
            y[index] *= stepper.size
    if method.spans[row] > 0:
        for index in range(nv):
            y[index] += method.spans[row] * stepper.size * y[nv + index]


@kernel
def finish_implicit_stage(stepper: Stepper, span: float) -> None:
    """Have the positions move at the new speeds, and the efforts that really acted do work at the mean ones."""
    slope = stepper.slope
    for dof in stepper.system.dofs:
        gain = span * dof.acceleration
        slope[dof.index] += gain
        slope[len(slope) - 1] += 0.5 * gain * dof.effort - dof.implicit_inertia * dof.acceleration * (
            dof.speed + 0.5 * gain
        )


@kernel
def run_stages(stepper: Stepper, first: int, stop: int) -> bool:
    """Evaluate those stages, or the rest of them. False if the deadline came first."""
    stepper.stage = max(stepper.stage, first)
    while stepper.stage < stop:
        if is_due(stepper):
            return False
        row = stepper.stage
        if not stepper.is_unfinished:
            form_stage(stepper, row)
        span = stepper.system.implicit_span = stepper.method.spans[row] * stepper.size
        stepper.stage += try_visit(stepper, stepper.start + stepper.method.nodes[row] * stepper.size, row)
        stepper.system.implicit_span = 0.0
        if not stepper.is_unfinished:
            stepper.last_regime = stepper.system.regime
            stepper.has_kink |= magnitude(stepper.last_regime - stepper.first_regime) > 0
        if span > 0:
            finish_implicit_stage(stepper, span)
    stepper.stage = 0
    return True


@kernel
def error_floor(stepper: Stepper) -> float:
    """The size below which an entry's error is absolute.

    A fast loop near a singular pose leaves round-off in the speeds that it locks, which no step is short enough for.
    """
    fastest = 0.0
    for index in range(len(stepper.y0) - 1):
        fastest = max(fastest, magnitude(stepper.y0[index]))
    return fastest if fastest > FAST_JOINT and fastest * stepper.size < CRAWL else 1.0


@kernel
def error_squared(stepper: Stepper, row: int, floor: float) -> float:
    """The sum of squares of one of the method's error estimates, each entry over its tolerance."""
    sum_weighted_slopes(stepper, stepper.method.errors, row, stepper.y)
    total = largest = 0.0
    # The last entry, the work, is only bookkeeping.
    for index in range(len(stepper.y) - 1):
        before, after, wrong = stepper.y0[index], stepper.y1[index], stepper.y[index]
        error = magnitude(wrong / (floor + larger(abs(before), abs(after))))
        if slope_size(wrong) > 0:
            # Slopes can move quickly where the values stand still.
            error += slope_size(wrong) / (SLOPE_LEEWAY * (1 + max(slope_size(before), slope_size(after))))
        error /= stepper.tolerance * (stepper.leeways[index] if len(stepper.leeways) else 1.0)
        total += error * error
        if error > largest:
            largest, stepper.worst = error, index
    return total


@kernel
def relative_error(stepper: Stepper) -> float:
    """The error of the step just tried, relative to the tolerance: up to 1 is good enough."""
    floor = error_floor(stepper) if stepper.has_loops else 1.0
    error = error_squared(stepper, 0, floor)
    if len(stepper.method.errors) > len(stepper.method.nodes):
        second = (
            error_squared(stepper, 1, floor) if stepper.has_kink or not stepper.method.is_implicit else 0.0
        )
        if stepper.method.is_implicit:
            error += second
        elif error > 0:
            # The estimate is sharpened with one of a lower order, as in DOP853.
            error *= error / (error + 0.01 * second)
    return math.sqrt(error / len(stepper.y))


@kernel
def is_sound(stepper: Stepper) -> bool:
    for index in range(len(stepper.y1) - 1):
        if not magnitude(stepper.y1[index]) < LARGEST_STATE:
            stepper.worst = index
            return False
    return True


@kernel
def size_step(stepper: Stepper, limit: float) -> None:
    start = stepper.start
    if len(stepper.method.errors):
        end = start + min(stepper.proposal, stepper.largest_step)
        limit = min(limit, stepper.switch_due) if stepper.switch_due > start else limit
    else:
        end = (math.floor(start * (1 + TIME_FUZZ) / stepper.largest_step) + 1) * stepper.largest_step
    stepper.was_cut = end * (1 + TIME_FUZZ) >= limit
    stepper.end = limit if stepper.was_cut else end
    stepper.size, stepper.has_kink = stepper.end - start, False


@kernel
def take_step(stepper: Stepper, limit: float) -> int:
    """Make one step that ends at `limit` or before, or go on with one that was interrupted."""
    method, stepper.dense_ready = stepper.method, False
    while True:
        if not stepper.stage:
            size_step(stepper, limit)
        if not run_stages(stepper, 1, method.end + 1 - method.skips_end):
            return INTERRUPTED
        if method.skips_end:
            form_stage(stepper, method.end)
        copy(stepper.y, stepper.y1)
        if not len(method.errors):
            return TAKEN if is_sound(stepper) else FAILED

        error = relative_error(stepper) if is_sound(stepper) else math.inf
        factor = SAFETY * max(error, 1e-300) ** (-1 / method.order) if error == error else 0.0
        growth, stepper.was_rejected = 1.0 if stepper.was_rejected else MOST_GROWTH, False
        proposal = stepper.size * min(max(factor, MOST_SHRINKING), growth)
        if error <= 1:
            stepper.proposal = max(proposal, stepper.proposal) if stepper.was_cut else proposal
            stepper.forced = False
            return TAKEN
        if proposal < max(stepper.start * TIME_FUZZ, 1e-20):
            # One step as short as time allows crosses a jump in a law. A second in a row is a blow-up.
            stepper.forced = error < math.inf and not stepper.forced
            return TAKEN if stepper.forced else FAILED
        stepper.proposal, stepper.was_rejected = proposal, True


@kernel
def prepare_dense_output(stepper: Stepper) -> bool:
    """False if it was interrupted."""
    method, size = stepper.method, len(stepper.y)
    if not stepper.dense_ready and run_stages(stepper, method.end + 1, len(method.nodes)):
        for row in range(method.dense_rows):
            sum_weighted_slopes(stepper, method.dense, row, part(stepper.dense, row * size, size))
        stepper.dense_ready = True
    return stepper.dense_ready


@kernel
def interpolated(stepper: Stepper, index: int, share: float) -> Scalar:
    """One entry of y, that share of the way through a step whose dense output is prepared."""
    total = 0.0
    for row in range(stepper.method.dense_rows - 1, -1, -1):
        total = (total + stepper.dense[row * len(stepper.y) + index]) * (1 - share if row % 2 else share)
    return stepper.y0[index] + total


@kernel
def finish_step(stepper: Stepper) -> None:
    """Make the step's end the next one's start."""
    system, y0, nv = stepper.system, stepper.y0, len(stepper.system.dofs)
    displace(system, stepper.q0, stepper.y1, stepper.q0)
    copy(stepper.y1, y0)
    copy(slope_row(stepper, stepper.method.end), slope_row(stepper, 0))
    for index in range(nv):
        y0[index], stepper.slopes[index] = 0.0, y0[nv + index]
    stepper.start, stepper.first_regime = stepper.end, stepper.last_regime
