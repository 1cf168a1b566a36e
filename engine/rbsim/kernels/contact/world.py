"""The state of a run with contact, and its scales.

Time goes in ticks that all islands share. Those that may touch within a tick form a cluster, which crosses it in steps
of its own.
"""

from __future__ import annotations

from ..algebra.vectors import Vec3
from ..collision.broad import Sweep
from ..collision.colliders import Collider
from ..collision.pairs import Pair, Pool
from ..collision.query import Query
from ..dynamics.system import Body
from ..language import Record, Routine, Scalar, Table, kernel, part
from ..stepping.advance import Run
from .islands import ContactIsland
from .solver import Solver

# A tick is the time in which a body of the usual size falls 1 / (2 * 32^2) of that size.
TICKS_PER_FALL = 32
# Of the smaller body's size: an overlap that is left alone.
SLOP = 2e-5
# A cluster of up to this many islands stops at the very time of each impact.
FEW = 16
# In blocks.
SIMPLE = 12
# Blocks times sweeps: for one solve of all clusters, and for that of any one.
SWEEP_BUDGET, LEAST_SHARE, LEAST_SWEEPS = 20_000, 1500, 12


class Event(Record):
    time: float
    body: float
    other: float
    point: Vec3
    impulse: Vec3


class Routines(Record):
    advance: Routine
    update_pairs: Routine
    list_pairs: Routine
    collide: Routine
    step_cluster: Routine
    evaluate_forces: Routine
    coast: Routine
    build_blocks: Routine
    solve_blocks: Routine
    kick: Routine
    resolve_impacts: Routine
    record_samples: Routine


class World(Record):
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
    natural_tick: float  # what the sizes and gravity ask for
    tick: float  # or the run's largest step
    gravity: float  # its strength
    unit_speed: float  # of a body that has fallen half its size

    is_dry_run: bool  # the pair update before the run, which records nothing
    time: float
    end: float  # of the tick
    ticks: int
    next_break: int
    sample: int  # the first whose contact forces are not yet written
    recorded: int
    stop_sample: int
    budget: int
    status: int
    culprit: int  # an island
    awake_pairs: int
    needed_blocks: int
    needed_entries: int

    events: Table[Event]
    event_count: int
    deepest: float  # the worst overlap, as a share of the smaller body, with its time and bodies
    deepest_time: float
    deepest_body: int
    deepest_other: int

    # The cluster at work.
    members: Table[int]
    member_count: int
    pair_slots: Table[int]
    pair_count: int
    pairs_are_current: bool  # its islands and pairs stand as the tick's pair update found them
    now: float
    lateness: Scalar  # zero, with the derivatives of `now`, which an impact's time gives it
    step: Scalar  # zero for the half kick that brings the speeds up to date
    usual_step: float
    grace: float  # what is due within this time of an impact is part of it
    is_exact: bool  # steps end at the very time of an impact, and not just within its grace
    at_impact: bool
    is_converged: bool
    depenetrates: bool  # the last kick found overlaps
    island: ContactIsland  # whose samples are recorded
    sample_until: float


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
def configure_solver(world: World, tolerance: float) -> None:
    """Set the solver's tolerances and most sweeps for the cluster at work.

    It gets its part of the tick's sweeps, and a simple one is solved to the last digits.
    """
    solver = world.solver
    share = max(SWEEP_BUDGET * world.pair_count // max(world.awake_pairs, world.pair_count, 1), LEAST_SHARE)
    solver.tolerance, solver.noise, solver.good_enough = (
        tolerance,
        1e-8 * world.unit_speed,
        1e-4 * world.unit_speed,
    )
    if len(world.islands) <= FEW and (solver.count <= SIMPLE or world.solves_fully):
        # What is left over would be noise to anyone who takes differences of runs.
        share, solver.tolerance, solver.noise, solver.good_enough = (
            2 * share,
            0.0,
            1e-12 * world.unit_speed,
            0.0,
        )
    # What starts at rest has no forces yet to start from.
    solver.most_sweeps = max(share // max(solver.count, 1), LEAST_SWEEPS) * (
        10 if world.time < 4 * world.tick else 1
    )


@kernel
def size_of(pair: Pair) -> float:
    return min(pair.a.size, pair.b.size)
