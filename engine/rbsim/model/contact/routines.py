"""The routines of contact, and the records that hold them."""

from __future__ import annotations

from ...kernels.breaking import cracks, riding, splitting
from ...kernels.breaking.hearing import tell_guards
from ...kernels.breaking.stresses import find_overloads
from ...kernels.collision.boxes import fit_tree
from ...kernels.collision.broad import look_around
from ...kernels.collision.narrow import collide
from ...kernels.collision.pairs import take_in_finds
from ...kernels.constraints.elimination import factorize, substitute
from ...kernels.constraints.ordering import Elimination, Node, order_nodes
from ...kernels.contact import (
    batches,
    catching_up,
    clusters,
    impacts,
    kicks,
    newton,
    pair_updates,
    solving,
    steps,
    sweeps,
    ticks,
    waking,
)
from ...kernels.contact.building import build_blocks
from ...kernels.contact.chains import join_chains
from ...kernels.contact.coasting import coast, shift_links
from ...kernels.contact.deforming import deform, find_triangles
from ...kernels.contact.easing import read_shifts
from ...kernels.contact.foresight import look_ahead
from ...kernels.contact.islands import evaluate_forces, place_colliders
from ...kernels.contact.momentum import note_momentum, restore_momentum
from ...kernels.contact.points import find_points
from ...kernels.contact.retries import retry_tick
from ...kernels.contact.samples import blend_members, record_samples, replay_contacts
from ...kernels.contact.slabs import divide_cluster
from ...kernels.contact.solver import MOST_SLABS, OPEN_BATCHES, Slab, Solver
from ...kernels.contact.step_control import weigh_answer
from ...kernels.contact.tolerances import HEAP
from ...kernels.contact.world import Routines, World
from ...kernels.crew import lend_hand
from ...kernels.dynamics.aba import accelerate_links, accelerate_lone_body
from ...kernels.dynamics.reactions import clear_applied
from ...kernels.language import FLOAT, LANES, LINE, Memory, Routine, Scalar, fill, part
from ...kernels.stepping.advance import advance
from .queries import QUERY_ROUTINES

# Both in the order of the phases' numbers.
_PHASES: tuple[Routine, ...] = (
    ticks.begin_tick,
    catching_up.catch_up,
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
    ticks.review_tick,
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
    fit_tree,
    look_around,
    take_in_finds,
    collide,
    find_points,
    place_colliders,
    evaluate_forces,
    coast,
    shift_links,
    record_samples,
    note_momentum,
    restore_momentum,
    divide_cluster,
    catching_up.catch_up_islands,
    pair_updates.search_pairs,
    pair_updates.judge_pairs,
    steps.evaluate_members,
    steps.measure_slots,
    steps.survey_section,
    build_blocks,
    weigh_answer,
    look_ahead,
    kicks.keep_forces,
    kicks.limit_steps,
    read_shifts,
    blend_members,
    steps.move_members,
)
_HELD_BY_SOLVER: tuple[Routine, ...] = (
    order_nodes,
    factorize,
    substitute,
    sweeps.warm_slab,
    sweeps.sweep_slab,
    sweeps.leave_slab,
    join_chains,
)
# Only runs on floats with many links need these.
_ABREAST: tuple[Routine, ...] = batches.seat_blocks, batches.sweep_batches, batches.empty_batches
DEFORMING_ROUTINES = deform, find_triangles
WAKING_ROUTINES = waking.lay_sleepers, waking.wake_sleepers
BREAKING_ROUTINES = (
    cracks.weigh_contacts,
    cracks.break_bonds,
    find_overloads,
    splitting.join_pieces,
    splitting.split_pieces,
    riding.push_riders,
    riding.record_riders,
    riding.probe_riders,
    tell_guards,
    accelerate_lone_body,
)
CONTACT_ROUTINES = (
    *_PHASES,
    *_SOLVER_PHASES,
    *_HELD,
    *_HELD_BY_SOLVER,
    *_ABREAST,
    *QUERY_ROUTINES,
    replay_contacts,
    clear_applied,
    accelerate_links,
    lend_hand,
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
    size = LINE * (links + 1 + LANES * (MOST_SLABS + 1) * (links >= HEAP)) + freedoms
    solver = memory.record(
        Solver,
        elimination=elimination,
        entry_at=memory.table(int, size),
        crew=world.crew,
        slabs=memory.table(Slab, MOST_SLABS + 1),
        **{name: memory.aligned(Scalar, size) for name in ("x", "before", "direction")},
        **{routine.__name__: routine for routine in _HELD_BY_SOLVER},
    )
    filling = memory.table(int, OPEN_BATCHES * len(solver.slabs))
    for place, slab in enumerate(solver.slabs):
        fill(slab, solver=solver, filling=part(filling, place * OPEN_BATCHES, OPEN_BATCHES))
    if memory.scalar is FLOAT and links >= HEAP:
        fill(
            solver,
            taken=memory.table(int, size // LINE),
            **{routine.__name__: routine for routine in _ABREAST},
        )
    solver.phases = memory.tasks(
        [(phase, world if phase is solving.connect_links else solver) for phase in _SOLVER_PHASES]
    )
    return solver
