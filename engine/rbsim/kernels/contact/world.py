"""The state of a run with contact.

Time goes in ticks. Islands that may touch within a tick form a cluster, which crosses it in steps of its own. The work
is a chain of phases, each short, which names the next. So it can stop after any of them, to pause or to have a table
made longer, and go on to the same bits.
"""

from __future__ import annotations

from ..algebra.spatial import Wrench
from ..algebra.vectors import Vec3
from ..collision.broad import Sweep
from ..collision.colliders import Collider
from ..collision.pairs import Pool
from ..collision.query import Query
from ..dynamics.system import Body
from ..language import Record, Routine, Scalar, Table, Task, kernel, part
from ..stepping.advance import Run
from .islands import ContactIsland
from .solver import Solver

# The phases of a tick, of a step, and of an impact. `PackedWorld` lists their routines in this order.
BEGIN_TICK, CATCH_UP, LIST_PAIRS, UPDATE_PAIRS, FORM_CLUSTERS, NEXT_CLUSTER, END_TICK, ARRIVE = range(8)
BEGIN_STEP, MEASURE, PLAN_STEP, BEGIN_KICK, SOLVE, END_KICK, MOVE, END_CLUSTER = range(8, 16)
BEGIN_IMPACT, BEGIN_ROUND, REBOUND, RETRY_TICK = range(16, 20)

CRUSH, UNSOLVED = range(2)
# The units of work of the solver and of collision in one of the run's budget.
WORK_IN_BUDGET = 10


class Event(Record):
    time: float
    body: float
    other: float
    point: Vec3
    impulse: Vec3


class Finding(Record):
    """Something that the user is to be warned of."""

    kind: int
    time: float
    body: int
    other: int
    depth: float


class Routines(Record):
    advance: Routine
    list_pairs: Routine
    collide: Routine
    evaluate_forces: Routine
    coast: Routine
    shift_links: Routine
    build_blocks: Routine
    record_samples: Routine
    note_momentum: Routine
    restore_momentum: Routine
    find_next_impact: Routine
    limit_steps: Routine
    look_ahead: Routine


class World(Record):
    phases: Table[Task]
    routines: Routines
    run: Run  # of one smooth island at a time
    islands: Table[ContactIsland]
    ground: ContactIsland  # stands for all that is fixed
    ground_body: Body  # the parent of its roots
    colliders: Table[Collider]
    sweep: Sweep
    pool: Pool
    query: Query
    solver: Solver
    breaks: Table[float]  # of all the islands
    solves_fully: bool  # a tolerance was asked for, or derivatives
    tick: float
    gravity: float  # its strength

    phase: int
    cursor: int  # within the phase
    is_dry_run: bool  # the pair update before the run, which records nothing
    time: float
    end: float  # of the tick
    ticks: int
    next_break: int
    has_grown: bool  # a blow was found to reach further
    first_pairs: Table[int]  # of each collider, while pairs are put in order
    sample: int  # the first whose contact forces are not yet written
    recorded: int
    stop_sample: int
    budget: int
    status: int
    culprit: int  # an island
    needed_blocks: int
    needed_entries: int

    events: Table[Event]
    event_count: int
    findings: Table[Finding]
    finding_count: int

    # For taking the tick again.
    has_strayed: bool
    retries: int
    first_event: int
    first_finding: int
    first_totals: Table[Scalar]
    first_loads: Table[Scalar]

    # The cluster at work.
    leader: int
    members: Table[int]
    member_count: int
    pair_slots: Table[int]
    pair_count: int
    floats: bool  # nothing but gravity acts on it from outside
    lands_hard: bool  # one of its islands does
    longest_step: float  # for its sizes and parts
    unit_speed: float
    now: float
    lateness: Scalar  # zero, with the derivatives of `now`, which an impact's time gives it
    cuts: int  # recent steps that ended at an impact
    is_closing: bool  # it stands at a break, and has only its pending kick left

    # The step at work.
    turning_step: float  # for its present spins
    usual_step: float  # and for its errors too
    shortest_step: float  # to which they may cut it
    step: Scalar  # zero for the half kick that brings the speeds up to date
    planned_step: float
    step_limit: float  # for the next
    bends: bool  # the constraints are followed along their curves, and not their tangents
    would_sink: bool  # it would put a pair deep in one another
    after_solve: int  # a phase
    after_move: int
    depenetrates: bool
    largest_move: float  # that is asked of the easing, in sizes
    moved_for: float  # since its pairs were measured
    momentum: Wrench  # about the centre of mass, as it is to be kept
    center: Vec3  # of mass, at the kick
    center_velocity: Vec3  # after it
    since: Scalar
    sample_until: float

    # The impact at work.
    is_due: bool
    wait: Scalar  # until the next may be
    grace: float  # what is due within this time of an impact is part of it
    is_exact: bool  # steps end at the very time of an impact, and not just within its grace
    at_impact: bool
    impacts: int  # taken at this very time
    rounds: int
    bounces: bool  # something in this round does
    first_speed: float
    attempts: int  # at a rebound that adds no energy
    lost: float
    low_share: float
    share: float
    high_share: float


@kernel
def island_of(world: World, collider: Collider) -> ContactIsland:
    return world.islands[collider.island] if collider.island < len(world.islands) else world.ground


@kernel
def members_of(world: World) -> Table[int]:
    return part(world.members, 0, world.member_count)


@kernel
def slots_of(world: World) -> Table[int]:
    return part(world.pair_slots, 0, world.pair_count)


@kernel
def go_to(world: World, phase: int) -> None:
    world.phase, world.cursor = phase, 0
