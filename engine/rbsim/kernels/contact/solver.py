"""The problem that contacts, limits and loops pose together, and the state of its solve.

It is made of blocks of three rows: a normal, whose impulse lies between two bounds, and two rows whose impulse is
bounded by a circle. In the coordinates x of the articulated-body factorisation the mass matrix is the identity. A
block's rate is offset + sum(column x), and its impulse adds column . impulse to x.

A solve ends when no block is wrong by more than its tolerance. It starts with `sweeps`, which are cheap. Once they
have cost as much as `newton` would, that takes over, since its work does not grow with loads or with mass ratios.
"""

from __future__ import annotations

from ..algebra.vectors import Mat3, Vec3, dot
from ..collision.pairs import Pair, Point
from ..constraints.ordering import Elimination
from ..constraints.rows import Row
from ..constraints.terms import Term
from ..language import (
    Record,
    Routine,
    Scalar,
    Table,
    Task,
    formula,
    inlined,
    kernel,
    part,
    real,
    slope_size,
    sqrt,
    where,
)

POINT, TWIST, ROW = range(3)
# `PackedWorld` lists the routines of the first phases in this order.
WARM_UP, SWEEP, CONNECT, ORDER, ANCHOR, LINEARIZE, DESCEND, SOLVED, FAILED, NEEDS_TABLES = range(10)
# The work for which a solve keeps to its aim.
CHEAP_WORK = 100_000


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
    give: Scalar  # its normal rate for each unit of its own impulse
    size: float  # of which its tolerance is a share

    terms: Table[Term]
    kind: int
    pair: Pair
    point: Point
    row: Row
    gap: Scalar  # at the end of the step, but for its normal rate
    bend: Vec3  # the part of its offset that makes it follow a curve


class Trial(Record):
    """What Newton's method keeps for a block."""

    anchor: Vec3  # the impulse that the penalty is measured from
    best: Vec3  # the one with the least error so far
    rate: Vec3
    wanted: Vec3  # the impulse that this rate asks for
    guess: Vec3  # and what that was to be after a whole step
    rate_change: Vec3
    roots: Mat3  # of its stiffness
    penalty: float  # in its own masses
    normal_penalty: Scalar
    tangent_penalty: Scalar
    slope: Scalar  # of its cone, or zero for a cylinder
    lift: Scalar
    least: Scalar
    most: Scalar
    limit: Scalar  # the cylinder's radius


class Solver(Record):
    phases: Table[Task]
    blocks: Table[Block]
    terms: Table[Term]
    entries: Table[Entry]
    count: int
    term_count: int
    entry_count: int
    size: int
    x: Table[Scalar]
    before: Table[Scalar]
    direction: Table[Scalar]
    entry_at: Table[int]  # the last entry made for each coordinate

    # Errors are rates over sizes.
    tolerance: float  # for now. It rises from the aim to the loosest as the work grows
    aim: float
    loosest: float
    goal: float  # to which it goes on while `spare_work` lasts
    spare_work: int
    is_thorough: bool  # all is nearly at rest, and is to stay so
    phase: int
    budget: int  # work is in units of about 10 ns
    work: int
    error: float

    sweeps: int
    momentum: float
    last_energy: float
    best_error: float
    earlier_error: float
    work_left: float  # that they seem to need
    patience: int  # the work after which the sweeps give way

    elimination: Elimination
    order_nodes: Routine
    factorize: Routine
    substitute: Routine
    trials: Table[Trial]
    is_connected: bool  # the elimination has this problem's links
    is_ordered: bool
    mass: float  # of all its links
    penalty: float  # in that mass
    holds_bounds: bool
    stalls: int
    anchors: int  # how often they have been moved
    descents: int  # since then


@kernel
def blocks_of(solver: Solver) -> Table[Block]:
    return part(solver.blocks, 0, solver.count)


@kernel
def spend(solver: Solver, work: int) -> None:
    solver.work, solver.budget = solver.work + work, solver.budget - work
    solver.tolerance = min(solver.aim * max((solver.work / CHEAP_WORK) ** 2, 1.0), solver.loosest)


@formula
def size_squared(v: Vec3) -> float:
    """The squared length of a vector. Derivatives count, since they must converge too."""
    slopes = Vec3(slope_size(v.x), slope_size(v.y), slope_size(v.z))
    return real(dot(v, v)) + dot(slopes, slopes)


@formula
def within_circle(normal: Scalar, first: Scalar, second: Scalar, limit: Scalar) -> Vec3:
    square = first * first + second * second
    share = where(square < limit * limit, 1.0, where(square > 0, limit / sqrt(square), 0.0))
    return Vec3(normal, first * share, second * share)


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
def apply_all(solver: Solver) -> None:
    """Find x from the impulses."""
    for at in range(solver.size):
        solver.x[at] = 0.0
    for block in blocks_of(solver):
        if block.enabled:
            apply(block, solver.x, block.impulse)


@kernel
def load_under(blocks: Table[Block], index: int) -> Scalar:
    """The normal impulse on the points that a twist leans on."""
    load = 0.0 * blocks[index].impulse.x
    for other in part(blocks, index - blocks[index].leans_on, blocks[index].leans_on):
        load += other.impulse.x
    return load
