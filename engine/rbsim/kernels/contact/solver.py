"""Projected Gauss-Seidel over blocks of three rows: a normal, and two rows bounded by a circle.

It works in the coordinates x of `constraints.solver`, in which the mass matrix is the identity. A block's rate is
offset + sum(column x), and its impulse adds column . impulse to x. Between sweeps it moves on along a conjugate
direction (Silcowitz, Niebe and Erleben), without which stacks and heavy loads would need thousands of sweeps.
"""

from __future__ import annotations

import math

from ..algebra.vectors import ZERO, Vec3, dot
from ..collision.pairs import Pair, Point
from ..constraints.rows import Row
from ..language import (
    Record,
    Scalar,
    Table,
    clamp,
    formula,
    inlined,
    kernel,
    part,
    real,
    routine,
    slope_size,
    sqrt,
    where,
)

POINT, TWIST, ROW = range(3)
# Of the largest rate: changes below this are noise.
ROUND_OFF = 1e-14
PATIENCE = 40


class Entry(Record):
    at: int
    column: Vec3


class Block(Record):
    entries: Table[Entry]
    enabled: bool
    leans_on: int  # of a twist: its bounds go with the load on this many blocks before it
    offset: Vec3
    impulse: Vec3
    direction: Vec3
    coupling: Vec3  # the rates that a unit of normal impulse gives
    normal_mass: Scalar
    tangent_mass: Scalar  # one for both rows, so that friction ends up opposing the slip
    least: Scalar
    most: Scalar
    friction: Scalar

    kind: int
    pair: Pair
    point: Point
    row: Row
    gap: Scalar  # at the end of the step, but for its normal rate


class Solver(Record):
    blocks: Table[Block]
    entries: Table[Entry]
    count: int
    entry_count: int
    size: int
    x: Table[Scalar]
    before: Table[Scalar]
    direction: Table[Scalar]
    entry_at: Table[int]  # the last entry made for each coordinate

    most_sweeps: int
    tolerance: float  # of the first sweep's change in rates
    noise: float  # a change in rates that is good enough in any case
    good_enough: float  # and one that is, if the solve has stalled
    sweeps: int  # that it took


@formula
def _size_squared(v: Vec3) -> float:
    """The squared length of a vector. Derivatives count, since they must converge too."""
    slopes = Vec3(slope_size(v.x), slope_size(v.y), slope_size(v.z))
    return real(dot(v, v)) + dot(slopes, slopes)


@inlined
def rate_of(block: Block, x: Table[Scalar]) -> Vec3:
    rate = block.offset
    for entry in block.entries:
        rate += entry.column * x[entry.at]
    return rate


@inlined
def apply(block: Block, x: Table[Scalar], impulse: Vec3) -> None:
    for entry in block.entries:
        x[entry.at] += dot(entry.column, impulse)


@kernel
def warm_up(blocks: Table[Block], x: Table[Scalar]) -> None:
    """Start from the impulses given, or from as much of them as helps."""
    gain = cost = 0.0
    for at in range(len(x)):
        x[at] = 0.0
    for block in blocks:
        block.direction = ZERO
        if block.enabled:
            apply(block, x, block.impulse)
            gain -= real(dot(block.impulse, block.offset))
        else:
            block.impulse = ZERO
    for at in range(len(x)):
        cost += real(x[at] * x[at])
    if gain < 0.9 * cost:
        share = max(gain / cost, 0.0) if cost > 0 else 0.0
        for block in blocks:
            block.impulse *= share
        for at in range(len(x)):
            x[at] *= share


@kernel
def sweep(blocks: Table[Block], x: Table[Scalar], momentum: float) -> tuple[float, float]:
    """Make one Gauss-Seidel sweep of the blocks.

    Returns the squares of its changes, summed: in energy, and in rates.
    """
    energy = rates = 0.0
    for index in range(len(blocks)):
        block = blocks[index]
        if not block.enabled:
            continue
        carried = block.direction * momentum
        old, rate = block.impulse + carried, rate_of(block, x)
        normal = old.x - rate.x * block.normal_mass
        if block.leans_on:
            load = 0.0 * normal
            for other in part(blocks, index - block.leans_on, block.leans_on):
                load += other.impulse.x
            normal = clamp(normal, -block.most * load, block.most * load)
        else:
            load = normal = clamp(normal, block.least, block.most)
        slip = rate + block.coupling * (normal - old.x)
        first, second = old.y - slip.y * block.tangent_mass, old.z - slip.z * block.tangent_mass
        square, limit = first * first + second * second, block.friction * load
        if square >= limit * limit:
            share = where(square > 0, limit / sqrt(square), 0.0)
            first, second = first * share, second * share
        block.impulse = Vec3(normal, first, second)
        step = block.impulse - old
        block.direction = carried + step
        change = _size_squared(step) * real(block.coupling.x)
        if change > 0:
            apply(block, x, step)
            energy, rates = energy + change, rates + change * real(block.coupling.x)
    return energy, rates


@routine
def solve_blocks(solver: Solver) -> None:
    blocks, x = part(solver.blocks, 0, solver.count), part(solver.x, 0, solver.size)
    before, direction = solver.before, solver.direction
    warm_up(blocks, x)
    for at in range(len(x)):
        before[at], direction[at] = x[at], 0.0
    momentum, last, enough = 0.0, 0.0, solver.noise**2
    for block in blocks:
        enough = max(enough, ROUND_OFF**2 * _size_squared(block.offset) * block.enabled)
    best = earlier_best = math.inf
    for count in range(1, solver.most_sweeps + 1):
        energy, rates = sweep(blocks, x, momentum)
        solver.sweeps = count
        if count == 1:
            enough = max(enough, rates * solver.tolerance**2)
        if not rates > enough or count == solver.most_sweeps:
            return
        best = min(best, rates)
        if count % PATIENCE == 0:
            # Friction can leave it circling. If that is near the answer, more sweeps gain nothing.
            if best > 0.25 * earlier_best and best < solver.good_enough**2:
                return
            earlier_best = best
        following = energy / last if energy < last else 0.0
        for at in range(len(x)):
            direction[at] = direction[at] * momentum + (x[at] - before[at])
            x[at] += direction[at] * following
            before[at] = x[at]
        momentum, last = following, energy
