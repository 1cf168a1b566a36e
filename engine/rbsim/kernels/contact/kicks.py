"""One kick of a cluster: its forces and contacts change its speeds."""

from __future__ import annotations

from ..algebra.spatial import NO_WRENCH, Wrench, power, wrench_from
from ..algebra.vectors import ZERO, Vec3, dot
from ..collision.colliders import frame_around
from ..collision.pairs import Pair
from ..language import Table, call, kernel, larger, part, real, routine
from .blocks import kick_of, read_answer
from .easing import prepare_easing
from .events import log_crushes, log_failure, log_impact
from .retries import note_strays
from .solver import ROW, TWIST, Block, blocks_of
from .solving import choose_tolerances, solve_then
from .step_control import halve_steps, is_accepted, note_roughness
from .world import BEGIN_KICK, END_KICK, MEASURE, MOVE, World, go_to, island_of, members_of

# Contacts that give an island more than this many times the acceleration of its forces are a blow.
IMPULSIVE = 3.0
# Of the usual step: a kick too short to show that a contact has let go.
BRIEF = 0.01


@kernel
def add_contact_load(pair: Pair, point: Vec3, wrench: Wrench) -> None:
    pair.a.load += wrench_from(wrench, point - pair.a.link.pose.position)
    pair.b.load -= wrench_from(wrench, point - pair.b.link.pose.position)


@kernel
def keep_forces(world: World, blocks: Table[Block]) -> None:
    """Keep the impulses as forces, for the next solve and for the samples.

    A short kick knows little, and changes them little.
    """
    longest = 0.0
    for index in members_of(world):
        island = world.islands[index]
        longest = larger(longest, kick_of(world, island))
        for collider in island.colliders:
            collider.load = NO_WRENCH
    for block in blocks:
        if block.kind == ROW:
            row = block.row
            row.last_force += (block.impulse.x - row.last_force * longest) / larger(
                longest, 0.5 * world.usual_step
            )
            if abs(block.impulse.x) <= 0 and longest > BRIEF * world.usual_step:
                row.last_force = 0.0
            continue
        pair = block.pair
        kick = larger(kick_of(world, island_of(world, pair.a)), kick_of(world, island_of(world, pair.b)))
        frame = frame_around(pair.normal if block.kind == TWIST else block.point.normal)
        impulse, weight = frame * block.impulse, 1 / larger(kick, 0.5 * world.usual_step)
        if block.kind == TWIST:
            pair.twist += (impulse - pair.twist * kick) * weight
            add_contact_load(pair, ZERO, Wrench(pair.twist, ZERO))
            continue
        point, place = block.point, pair.a.pose.position + block.point.offset
        if block.impulse.x > 0 and point.approach > pair.least_bounce:
            log_impact(world, pair, place, impulse)
        if block.impulse.x > 0 and not point.closes:
            point.force += (impulse - point.force * kick) * weight
            add_contact_load(pair, place, Wrench(ZERO, point.force))
        elif kick > BRIEF * world.usual_step:
            point.force = ZERO


@routine
def begin_kick(world: World) -> None:
    call(world.routines.build_blocks, world)
    if world.cursor > world.pair_count:
        choose_tolerances(world)
        solve_then(world, END_KICK, True)


@routine
def end_kick(world: World) -> None:
    """Leave each island's `change`, and start the solve for its `shift`. Or try again with a shorter step."""
    solver, blocks = world.solver, blocks_of(world.solver)
    if not world.cursor:
        note_roughness(world)
        for index in members_of(world):
            island = world.islands[index]
            read_answer(world, island, island.change, kick_of(world, island))
        if world.step > 0 and not is_accepted(world):
            go_to(world, BEGIN_KICK)
            return
    if world.step > 1.5 * world.shortest_step:
        call(world.routines.look_ahead, world)
        if world.would_sink:
            halve_steps(world)
            go_to(world, MEASURE)
            return
        if world.cursor < world.pair_count:
            return
    note_strays(world)
    log_failure(world)
    log_crushes(world)
    keep_forces(world, blocks)
    for index in members_of(world):
        island, square = world.islands[index], 0.0
        for x in part(solver.x, island.first, len(island.change)):
            square += real(x * x)
        pulled = lift = 0.0
        for link in island.stepper.system.links:
            pulled += real(power(link.pull, link.inertia * link.pull))
        island.had_impulsive_kick = square > pulled * (IMPULSIVE * real(kick_of(world, island))) ** 2
        for collider in island.colliders:
            lift -= real(dot(collider.load.force, island.stepper.system.gravity))
        island.stepper.system.is_supported = lift > 0
    world.budget -= len(blocks) + world.member_count
    if world.step > BRIEF * world.usual_step:
        call(world.routines.limit_steps, world)
    if world.floats:
        call(world.routines.note_momentum, world)

    world.depenetrates = world.step > 0 and prepare_easing(world)
    if world.depenetrates:
        solve_then(world, MOVE, False)
    else:
        go_to(world, MOVE)
