"""The routines of contact, and the records that hold them."""

from __future__ import annotations

from ...kernels.collision.broad import list_pairs
from ...kernels.collision.narrow import collide
from ...kernels.constraints.elimination import factorize, substitute
from ...kernels.constraints.ordering import Elimination, Node, order_nodes
from ...kernels.contact import clusters, impacts, kicks, newton, pair_updates, solving, steps, sweeps, ticks
from ...kernels.contact.blocks import build_blocks
from ...kernels.contact.coasting import coast, shift_links
from ...kernels.contact.foresight import look_ahead
from ...kernels.contact.impact_times import find_next_impact
from ...kernels.contact.islands import evaluate_forces
from ...kernels.contact.momentum import note_momentum, restore_momentum
from ...kernels.contact.retries import retry_tick
from ...kernels.contact.samples import record_samples, replay_contacts
from ...kernels.contact.solver import Solver
from ...kernels.contact.step_control import limit_steps
from ...kernels.contact.world import Routines, World
from ...kernels.dynamics.aba import accelerate_links
from ...kernels.dynamics.reactions import clear_applied
from ...kernels.language import Memory, Routine, Scalar
from ...kernels.stepping.advance import advance
from .queries import QUERY_ROUTINES

# Both in the order of the phases' numbers.
_PHASES: tuple[Routine, ...] = (
    ticks.begin_tick,
    pair_updates.catch_up,
    pair_updates.list_near_pairs,
    pair_updates.update_pairs,
    clusters.form_clusters,
    clusters.next_cluster,
    ticks.end_tick,
    ticks.arrive,
    steps.begin_step,
    steps.measure_pairs,
    steps.plan_step,
    kicks.begin_kick,
    solving.solve,
    kicks.end_kick,
    steps.move,
    clusters.end_cluster,
    impacts.begin_impact,
    impacts.begin_round,
    impacts.rebound,
    retry_tick,
)
_SOLVER_PHASES: tuple[Routine, ...] = (
    sweeps.warm_up,
    sweeps.sweep_blocks,
    solving.connect_links,
    newton.order_links,
    newton.move_anchors,
    newton.linearize,
    newton.descend,
)
_HELD: tuple[Routine, ...] = (
    advance,
    list_pairs,
    collide,
    evaluate_forces,
    coast,
    shift_links,
    build_blocks,
    record_samples,
    note_momentum,
    restore_momentum,
    find_next_impact,
    limit_steps,
    look_ahead,
)
_HELD_BY_SOLVER: tuple[Routine, ...] = order_nodes, factorize, substitute
CONTACT_ROUTINES = (
    *_PHASES,
    *_SOLVER_PHASES,
    *_HELD,
    *_HELD_BY_SOLVER,
    *QUERY_ROUTINES,
    replay_contacts,
    clear_applied,
    accelerate_links,
    ticks.advance_world,
)


def give_routines(memory: Memory, world: World) -> None:
    world.phases = memory.tasks([(phase, world) for phase in _PHASES])
    world.routines = memory.record(Routines, **{routine.__name__: routine for routine in _HELD})


def new_solver(memory: Memory, world: World, freedoms: int, links: int) -> Solver:
    elimination = memory.record(
        Elimination,
        nodes=memory.table(Node, links + 1),
        lists=memory.table(int, 0),
        order=memory.table(int, links),
        **{name: memory.table(Scalar, 6 * (links + 1)) for name in ("scales", "speeds")},
    )
    solver = memory.record(
        Solver,
        elimination=elimination,
        entry_at=memory.table(int, freedoms),
        **{name: memory.table(Scalar, freedoms) for name in ("x", "before", "direction")},
        **{routine.__name__: routine for routine in _HELD_BY_SOLVER},
    )
    solver.phases = memory.tasks(
        [(phase, world if phase is solving.connect_links else solver) for phase in _SOLVER_PHASES]
    )
    return solver
