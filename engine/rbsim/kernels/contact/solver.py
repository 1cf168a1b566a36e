"""The problem that contacts, limits and loops pose together, and the state of its solve.

It is made of blocks of three rows: a normal, whose impulse lies between two bounds, and two rows whose impulse is
bounded by a circle. In the coordinates x the mass matrix is the identity: they are a free body's own, or those of a
mechanism's articulated-body factorisation. A block's rate is offset + sum(column x), and its impulse adds
column . impulse to x.

A solve ends when no block is wrong by more than its tolerance. It starts with `sweeps`, which are cheap. Once they
have cost as much as `newton` would, that takes over, since its work does not grow with loads or with mass ratios.
"""

from __future__ import annotations

from ..algebra.vectors import Mat3, Vec3, dot, transpose
from ..collision.pairs import Pair, Point
from ..constraints.ordering import Elimination
from ..constraints.rows import Row
from ..constraints.terms import Term
from ..crew import Crew, share
from ..dynamics.kinematics import put_vector, vector_at
from ..language import (
    Abreast,
    Record,
    Routine,
    Scalar,
    Table,
    Task,
    call,
    formula,
    inlined,
    kernel,
    part,
    real,
    slope_size,
    sqrt,
    value,
    where,
)

POINT, TWIST, ROW, UNUSED = range(4)
# `PackedWorld` lists the routines of the first phases in this order.
WARM_UP, SWEEP, CONNECT, ORDER, ANCHOR, LINEARIZE, DESCEND, SOLVED, FAILED, NEEDS_TABLES = range(10)
# The work for which a solve keeps to its aim.
CHEAP_WORK = 100_000
MOST_SLABS = 32
# The batches that a slab may be filling at once.
OPEN_BATCHES = 60


class Entry(Record):
    at: int
    column: Vec3


@value
class Columns:
    """Those of a block on a free body."""

    linear: Scalar  # times its frame
    angular: Mat3  # by the block's rows


class Block(Record):
    frame: Mat3
    mine: Columns
    theirs: Columns
    offset: Vec3
    impulse: Vec3
    direction: Vec3
    coupling: Vec3  # the rates that a unit of normal impulse gives
    normal_mass: Scalar
    tangent_mass: Scalar  # one for both rows, so that friction ends up opposing the slip
    least: Scalar
    most: Scalar
    friction: Scalar
    size: float  # of which its tolerance is a share

    give: Scalar  # its normal rate for each unit of its own impulse
    first: int  # in x, of the free body on either side; zero if there is none
    other_first: int
    entries: Table[Entry]
    enabled: bool
    has_lane: bool  # it may be swept in a batch
    leans_on: int  # of a twist: its bounds go with the load on this many blocks before it
    terms: Table[Term]
    kind: int
    pair: Pair
    point: Point
    row: Row
    gap: Scalar  # at the end of the step, but for its normal rate
    bend: Vec3  # the part of its offset that makes it follow a curve


class Batch(Abreast):
    """The blocks of points that share no body. Single precision is enough for the tolerances of a heap."""

    frame: Mat3
    mine: Columns
    theirs: Columns
    offset: Vec3
    impulse: Vec3
    direction: Vec3
    coupling: Vec3
    normal_mass: Scalar
    tangent_mass: Scalar
    least: Scalar
    most: Scalar
    friction: Scalar
    size: Scalar


class Slab(Record):
    """A stretch of the blocks and of x. See `slabs`."""

    solver: Solver
    first_block: int
    count: int
    first_x: int
    stop_x: int
    first_batch: int
    batch_count: int
    single_count: int  # the blocks in no batch, if there are any batches
    filling: Table[int]  # the next seat of each open batch, or zero

    energy: float  # of the changes in the last sweep
    error: float  # and the square of the largest
    gain: float  # from the impulses that a solve starts with
    cost: float
    fastest: float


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
    freedoms: int
    x: Table[Scalar]
    before: Table[Scalar]
    direction: Table[Scalar]
    entry_at: Table[int]  # the last entry made for each coordinate
    has_friction: bool

    crew: Crew
    slabs: Table[Slab]
    slab_count: int  # before the rest
    warm_slab: Routine  # jobs
    sweep_slab: Routine
    leave_slab: Routine
    join_chains: Routine
    has_chains: bool

    has_lanes: bool
    batches: Table[Batch]
    seats: Table[int]  # see `batches`
    singles: Table[int]
    taken: Table[int]  # for each row of x: a bit for each open batch that it is in
    seat_blocks: Routine
    sweep_batches: Routine
    empty_batches: Routine

    # Errors are rates over sizes.
    tolerance: float  # for now. It rises from the aim to the loosest as the work grows
    aim: float
    loosest: float
    goal: float  # to which it goes on while `spare_work` lasts
    spare_work: int
    good_enough: float  # with this, it gives up a hard way to its tolerance
    most_sweeps: int  # or zero
    least_sweeps: int
    cheap_sweeps: float  # for which it keeps to its aim; with zero, that goes by the work
    is_thorough: bool  # all is nearly at rest, and is to stay so
    phase: int
    budget: int  # work is in units of about 10 ns
    work: int
    error: float

    sweeps: int
    scale: float  # on the impulses, which the next sweep applies
    momentum: float
    last_momentum: float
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
    spent = solver.sweeps / solver.cheap_sweeps if solver.cheap_sweeps else solver.work / CHEAP_WORK
    solver.tolerance = min(solver.aim * max(spent * spent, 1.0), solver.loosest)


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


@formula
def rate_from(frame: Mat3, columns: Columns, linear: Vec3, angular: Vec3) -> Vec3:
    return transpose(frame) * (linear * columns.linear) + transpose(columns.angular) * angular


@kernel
def rate_of(block: Block, x: Table[Scalar]) -> Vec3:
    rate, first, other = block.offset, block.first, block.other_first
    if first:
        rate += rate_from(block.frame, block.mine, vector_at(x, first), vector_at(x, first + 3))
    if other:
        rate += rate_from(block.frame, block.theirs, vector_at(x, other), vector_at(x, other + 3))
    for entry in block.entries:
        rate += entry.column * x[entry.at]
    return rate


@inlined
def push_body(x: Table[Scalar], first: int, columns: Columns, force: Vec3, impulse: Vec3) -> None:
    if first:
        put_vector(x, first, vector_at(x, first) + force * columns.linear)
        put_vector(x, first + 3, vector_at(x, first + 3) + columns.angular * impulse)


@kernel
def apply(block: Block, x: Table[Scalar], impulse: Vec3) -> None:
    force = block.frame * impulse
    push_body(x, block.first, block.mine, force, impulse)
    push_body(x, block.other_first, block.theirs, force, impulse)
    for entry in block.entries:
        x[entry.at] += dot(entry.column, impulse)


@kernel
def blocks_in(slab: Slab) -> Table[Block]:
    return part(slab.solver.blocks, slab.first_block, slab.count)


@kernel
def on_slabs(solver: Solver, job: Routine) -> None:
    """Run a job on all the slabs, and on the rest. It may write only to what is their own."""
    share(solver.crew, job, 0, 1, solver.slab_count + 1, 1 << 60)


@kernel
def on_slabs_in_turn(solver: Solver, job: Routine) -> None:
    """The same for a job that writes to the bodies of its pairs too."""
    for first in range(2 if solver.slab_count else 0):
        share(solver.crew, job, first, 2, solver.slab_count // 2, 1 << 60)
    solver.crew.own.item = solver.slab_count
    call(job, solver.crew.own.record)


@kernel
def clear(solver: Solver) -> None:
    x, before = solver.x, solver.before
    for at in range(solver.size):
        x[at] = before[at] = 0.0


@kernel
def apply_all(solver: Solver) -> None:
    """Find x from the impulses."""
    clear(solver)
    for block in blocks_of(solver):
        if block.enabled:
            apply(block, solver.x, block.impulse)
    if solver.has_chains:
        on_slabs(solver, solver.join_chains)


@kernel
def load_under(blocks: Table[Block], index: int) -> Scalar:
    """The normal impulse on the points that a twist leans on."""
    load = 0.0 * blocks[index].impulse.x
    for other in part(blocks, index - blocks[index].leans_on, blocks[index].leans_on):
        load += other.impulse.x
    return load
