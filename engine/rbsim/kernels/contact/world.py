"""The state of a run with contact.

Time goes in ticks. Islands that may touch within a tick form a cluster, which crosses it in steps of its own. The work
is a chain of phases, each short, which names the next. So it can stop after any of them, to pause or to have a table
made longer, and go on to the same bits.
"""

from __future__ import annotations

from ..algebra.spatial import Wrench
from ..algebra.vectors import Vec3
from ..collision.broad import Scout, Search
from ..collision.colliders import Collider
from ..collision.pairs import Pair, Pool
from ..collision.query import Query
from ..crew import Crew, Hand
from ..language import Record, Routine, Scalar, Table, Task, call, kernel, part
from ..stepping.advance import Run
from .islands import ContactIsland
from .solver import Solver
from .tolerances import Quality

# The phases of a tick, of a step, and of an impact. `PackedWorld` lists their routines in this order.
BEGIN_TICK, CATCH_UP, LIST_PAIRS, UPDATE_PAIRS, FORM_CLUSTERS, NEXT_CLUSTER, END_TICK, ARRIVE = range(8)
BEGIN_STEP, MEASURE, PLAN_STEP, BEGIN_KICK, SOLVE, END_KICK, MOVE, END_CLUSTER = range(8, 16)
BEGIN_IMPACT, BEGIN_ROUND, REBOUND, RETRY_TICK, REVIEW_TICK = range(16, 21)

CRUSH, UNSOLVED = range(2)
# How a listed pair stands. It is dormant when nothing of it is awake.
APART, MAY_TOUCH, STALE, DORMANT = range(4)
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


class Touch(Record):
    """A sensor of the force that one body gets from another."""

    body: int
    other: int  # or -1 for any
    column: int


class Nearby(Record):
    """What a tick needs to know of a listed pair, in little memory."""

    standing: int
    mine: int  # the islands
    theirs: int
    judged: int  # the tick in which it was, and the margin for blows then:
    margin: float
    a: Collider
    b: Collider
    clearance: float  # as the pair's, if that alone can show it to be apart
    round: int  # of the pool, in which the pair itself was last looked at
    gives_way: int  # 1 if a does, and 2 if b does
    thickness: float
    restitution: float
    is_crumbling: bool
    closing: float  # how far, if that is by a blow
    blow: float  # and how far that can send them
    next: int  # slot in its cluster


class Section(Record):
    """The islands and pairs of one of the solver's slabs, and what the jobs on them have found."""

    members: Table[int]
    slots: Table[int]
    first_pair: int
    flagged: int  # of its slots, how many a job has left in `spare_slots` to be dealt with in order
    member_count: int
    pair_count: int

    blocks: int
    entries: int
    due: int  # pairs with an impact within a step
    rate: float  # the square of the fastest, over its size
    bend_work: float
    energy: float
    kick: Scalar  # the longest
    spin: float  # the fastest after the kick
    is_rough: bool
    only_rolls: bool
    has_crush: bool
    culprit: int  # an island whose run cannot go on, from 1
    needs_easing: bool
    moves: int  # that are asked of the easing
    total_move: float
    largest_move: float
    farthest: float  # that it has moved anything


class Worker(Record):
    """What one thread works with."""

    world: World
    hand: Hand
    query: Query
    scout: Scout
    slots: Table[int]  # of its item
    # For `find_points`.
    pair: Pair
    span: float
    reach: float
    travel: float
    ghosts: Table[Collider]  # a pair's two, where a step would leave them


class Routines(Record):
    advance: Routine
    fit_tree: Routine
    look_around: Routine
    take_in_finds: Routine
    collide: Routine
    find_points: Routine
    place_colliders: Routine
    evaluate_forces: Routine
    coast: Routine
    shift_links: Routine
    record_samples: Routine
    note_momentum: Routine
    restore_momentum: Routine
    divide_cluster: Routine

    # Jobs, which take a `Worker`.
    catch_up_islands: Routine
    search_pairs: Routine
    judge_pairs: Routine
    evaluate_members: Routine
    measure_slots: Routine
    survey_section: Routine
    build_blocks: Routine
    weigh_answer: Routine
    look_ahead: Routine
    keep_forces: Routine
    limit_steps: Routine
    read_shifts: Routine
    blend_members: Routine
    move_members: Routine


class World(Record):
    phases: Table[Task]
    routines: Routines
    run: Run  # of one smooth island at a time
    islands: Table[ContactIsland]
    ground: ContactIsland  # stands for all that is fixed
    colliders: Table[Collider]
    search: Search
    pool: Pool
    nearby: Table[Nearby]  # by slot
    touching: Table[int]  # the slots of those that may touch
    touching_count: int
    searches: int  # in this tick
    crew: Crew
    solver: Solver
    breaks: Table[float]  # of all the islands
    has_belts: bool
    has_glue: bool
    before_tick: Table[Task]  # they wake islands
    listeners: Table[Task]  # they see each solve that has changed speeds
    after_tick: Table[Task]  # they may have it taken again
    before_retry: Table[Task]
    solves_fully: bool  # a tolerance was asked for, or derivatives
    runs_on: bool  # a steered cluster leaves its kick pending at the horizon, for the next controls to share
    near: float  # as in `NEAR`. Points are carried along for half as far
    for_few: Quality
    for_heaps: Quality
    quality: Quality  # one of them, for the cluster at work
    tick: float  # the shortest
    longest_tick: float
    present_tick: float
    usual_size: float
    gravity: float  # its strength

    phase: int
    cursor: int  # within the phase
    is_dry_run: bool  # the pair update before the run, which records nothing
    time: float
    end: float  # of the tick
    ticks: int
    next_break: int
    awake: Table[int]  # the islands that are not asleep, as of the start of this tick
    awake_count: int
    has_awake: bool  # that list is up to date
    heaped: int  # those of them that were in heaps in the last tick, less the others that were engaged
    heap_step: float  # the longest that those heaps could take next
    sleep_sample: int  # the first that those asleep may lack
    sample: int  # the first whose contact forces are not yet written
    recorded: int
    stop_sample: int
    budget: int
    status: int
    culprit: int  # an island
    needed_blocks: int
    needed_entries: int

    touches: Table[Touch]
    logged_bodies: int  # the impacts of later ones are left out
    events: Table[Event]
    event_count: int
    findings: Table[Finding]
    finding_count: int

    # For taking the tick again.
    has_strayed: bool
    has_split: bool  # glue has broken
    retries: int
    first_event: int
    first_finding: int
    first_totals: Table[Scalar]
    first_loads: Table[Scalar]

    # The cluster at work.
    leader: int  # among the awake
    members: Table[int]
    member_count: int
    pair_slots: Table[int]
    pair_count: int
    sections: Table[Section]
    spare_members: Table[int]
    spare_slots: Table[int]
    bins: Table[int]
    link_count: int
    is_grounded: bool  # it may touch something fixed
    is_heap: bool  # so many bodies touch that their landings are not taken one by one
    is_plain: bool  # all its islands are
    is_steered: bool  # one of them is
    is_engaged: bool  # it has pairs, or keeps to these steps without
    has_failed: bool  # the last solve of one of them
    next_jump: float  # the first break of any of them
    next_sample: int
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
    wished_step: float  # and for its errors too
    usual_step: float  # and within a tick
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
    is_rough: bool  # its last solve has let a point slide, or has stopped one
    longest_kick: Scalar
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
    least_bounce: float  # for all its pairs
    at_impact: bool
    in_rounds: bool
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
def island_at(world: World, index: int) -> ContactIsland:
    return world.islands[index] if index < len(world.islands) else world.ground


@kernel
def island_of(world: World, collider: Collider) -> ContactIsland:
    return island_at(world, collider.island)


@kernel
def gives_way(world: World, collider: Collider) -> bool:
    """Whether it can be pushed in this tick."""
    return collider.yields_from < world.end


@kernel
def awake_of(world: World) -> Table[int]:
    return part(world.awake, 0, world.awake_count)


@kernel
def touching_of(world: World) -> Table[int]:
    return part(world.touching, 0, world.touching_count)


@kernel
def evaluate_island(world: World, island: ContactIsland, time: float) -> None:
    island.stepper.start = time
    call(world.routines.evaluate_forces, island)
    call(world.routines.place_colliders, island)


@kernel
def members_of(world: World) -> Table[int]:
    return part(world.members, 0, world.member_count)


@kernel
def slots_of(world: World) -> Table[int]:
    return part(world.pair_slots, 0, world.pair_count)


@kernel
def go_to(world: World, phase: int) -> None:
    world.phase, world.cursor = phase, 0


@kernel
def leader_of(world: World, island: ContactIsland) -> ContactIsland:
    while island.leader != island.index:
        island.leader = world.islands[island.leader].leader
        island = world.islands[island.leader]
    return island


@kernel
def kick_of(world: World, island: ContactIsland) -> Scalar:
    return island.pending_kick + 0.5 * world.step


@kernel
def cluster_leader(world: World) -> ContactIsland:
    return world.islands[world.awake[world.leader]]
