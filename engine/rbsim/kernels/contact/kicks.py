"""One kick of a cluster: its forces and contacts change its speeds."""

from __future__ import annotations

from ..algebra.spatial import NO_WRENCH, Wrench, power, wrench_from
from ..algebra.vectors import ZERO, dot, norm
from ..collision.pairs import Pair, pair_at, points_in
from ..integrators.steps import LARGEST_STATE
from ..language import Scalar, call, kernel, larger, part, real, routine, run_all
from ..stepping.advance import DIVERGED, PAUSED, TORN
from .aims import choose_tolerances
from .building import build_all
from .easing import easing_share, prepare_easing, turn_blocks
from .events import crushing_depth, log_crushes, log_failure, log_impact
from .impact_times import least_bounce_of
from .islands import ContactIsland, collider_at, collider_count
from .jobs import GRAIN, flag, flagged_in, member_at, sections_of, share_out
from .retries import note_stray
from .solver import ROW, TWIST, Block, blocks_in, on_slabs, on_slabs_in_turn
from .solving import solve_then
from .step_control import halve_steps, is_accepted, limit_step, note_roughness, pull_on, step_for_answer
from .tolerances import SLOP, TORN_LOOP, TORN_STEPS, size_of
from .world import BEGIN_KICK, END_KICK, MEASURE, MOVE, Worker, World, gives_way, go_to, island_of, kick_of

# Contacts that give an island more than this many times the acceleration of its forces are a blow.
IMPULSIVE = 3.0
# Of the usual step: a kick too short to show that a contact has let go.
BRIEF = 0.01


@kernel
def keep_row_force(world: World, block: Block) -> None:
    row, longest = block.row, world.longest_kick
    row.last_force += (block.impulse.x - row.last_force * longest) / larger(longest, 0.5 * world.usual_step)
    if abs(block.impulse.x) <= 0 and longest > BRIEF * world.usual_step:
        row.last_force = 0.0


@kernel
def keep_pair_force(world: World, block: Block, kick: Scalar) -> None:
    pair, point, impulse = block.pair, block.point, block.frame * block.impulse
    weight = 1 / larger(kick, 0.5 * world.usual_step)
    if block.kind == TWIST:
        pair.twist += (impulse - pair.twist * kick) * weight
        return
    if block.impulse.x > 0 and point.approach > least_bounce_of(world, pair):
        share = norm(impulse) / (norm(impulse) + norm(pair.struck_with))
        pair.struck_at += (pair.a.pose.position + point.offset - pair.struck_at) * share
        pair.struck_with += impulse
    if block.impulse.x > 0 and not point.closes:
        point.force += (impulse - point.force * kick) * weight
    elif kick > BRIEF * world.usual_step:
        point.force = ZERO


@kernel
def sum_forces(world: World, pair: Pair) -> None:
    a, b, load = pair.a, pair.b, Wrench(pair.twist, ZERO)
    for point in points_in(world.pool, pair):
        if dot(point.force, point.normal) > 0:
            place = a.pose.position + point.offset
            load += wrench_from(Wrench(ZERO, point.force), point.offset)
            if gives_way(world, a):
                pull_on(a.link, point.force, place - a.link.pose.position)
            if gives_way(world, b):
                pull_on(b.link, -point.force, place - b.link.pose.position)
    pair.load = load


@routine
def keep_forces(worker: Worker) -> None:
    """Keep the impulses as forces, for the next solve and for the samples. A short kick knows little, and changes
    them little.

    It flags the pairs that have struck, and those whose islands need to know their loads.
    """
    world = worker.world
    section, blocks = world.sections[worker.hand.item], blocks_in(world.solver.slabs[worker.hand.item])
    at, section.flagged, section.has_crush = 0, 0, False
    while at < len(blocks) and blocks[at].kind == ROW:
        keep_row_force(world, blocks[at])
        at += 1
    for place in range(len(section.slots)):
        pair = pair_at(world.pool, section.slots, place)
        kick = larger(kick_of(world, island_of(world, pair.a)), kick_of(world, island_of(world, pair.b)))
        while at < len(blocks) and blocks[at].pair is pair:
            keep_pair_force(world, blocks[at], kick)
            at += 1
        sum_forces(world, pair)
        if pair.gap > -4 * SLOP * size_of(pair):
            pair.reported = 0.0
        section.has_crush |= -pair.gap > crushing_depth(world, pair)
        are_plain = world.is_plain or (
            island_of(world, pair.a).is_plain and island_of(world, pair.b).is_plain
        )
        if dot(pair.struck_with, pair.struck_with) > 0 or not are_plain:
            flag(world, section, pair)
    if easing_share(world) > 0:
        turn_blocks(world, section, blocks)
    worker.hand.work += len(blocks) // 2


@kernel
def pass_on_loads(world: World) -> None:
    """Deal with the pairs that `keep_forces` has flagged."""
    members = part(world.members, 0, 0 if world.is_plain else world.member_count)
    for index in members:
        for at in range(collider_count(world.islands[index])):
            collider_at(world.islands[index], at).load = NO_WRENCH
    has_crush = False
    for section in sections_of(world):
        has_crush |= section.has_crush
        for slot in flagged_in(world, section):
            pair = world.pool.pairs[slot]
            if dot(pair.struck_with, pair.struck_with) > 0:
                log_impact(world, pair, pair.struck_at, pair.struck_with)
                pair.struck_with = ZERO
            for sign in 1.0, -1.0:
                collider = pair.a if sign > 0 else pair.b
                if not island_of(world, collider).is_plain:
                    collider.load += wrench_from(
                        pair.load * sign, pair.a.pose.position - collider.link.pose.position
                    )
    if has_crush:
        log_crushes(world)
    for index in members:
        island, lift = world.islands[index], 0.0
        for at in range(collider_count(island)):
            lift -= real(dot(collider_at(island, at).load.force, island.stepper.system.gravity))
        island.stepper.system.is_supported = lift > 0


@kernel
def status_of(world: World, island: ContactIsland) -> int:
    """PAUSED if its run can go on."""
    stepper, constraints = island.stepper, island.constraints
    for index in range(len(stepper.y0) - 1):
        if not abs(real(stepper.y0[index])) < LARGEST_STATE:
            stepper.worst = index
            return DIVERGED
    is_open = False
    for index in range(len(constraints.equalities)):
        row = constraints.equalities[index]
        if abs(real(row.error)) > TORN_LOOP * row.unit:
            is_open, constraints.worst = True, index
    island.open_for = island.open_for + real(world.step / world.turning_step) if is_open else 0.0
    return TORN if island.open_for > TORN_STEPS else PAUSED


@kernel
def keep_efforts(world: World, island: ContactIsland) -> None:
    """Keep what the implicit laws gave, which goes with the forces of the contacts."""
    kick = kick_of(world, island)
    weight = 1 / larger(kick, 0.5 * world.usual_step)
    for dof in part(island.stepper.system.dofs, 0, len(island.efforts)):
        at = dof.index
        gained = island.change[at] + (dof.acceleration - island.pull[at]) * kick
        given = dof.effort * kick - dof.implicit_inertia * gained
        island.implicit[at] = dof.implicit_inertia
        island.efforts[at] += (given - island.efforts[at] * kick) * weight


@routine
def limit_steps(worker: Worker) -> None:
    """Draw the lessons of a kick for each island."""
    world = worker.world
    section = world.sections[worker.hand.item]
    section.culprit = 0
    for place in range(len(section.members)):
        island, square, pulled = member_at(world, section.members, place), 0.0, 0.0
        note_stray(world, island)
        keep_efforts(world, island)
        for link in island.links:
            square += real(power(link.correction, link.inertia * link.correction))
            pulled += real(power(link.pull, link.inertia * link.pull))
        island.had_impulsive_kick = square > pulled * (IMPULSIVE * real(kick_of(world, island))) ** 2
        if world.is_rough:
            note_roughness(world, island)
        if world.step > BRIEF * world.usual_step:
            limit_step(world, island)
        status = status_of(world, island)
        if status != PAUSED and not section.culprit:
            section.culprit, island.smooth[0].status = island.index + 1, status
    worker.hand.work += len(section.members)


@routine
def begin_kick(world: World) -> None:
    choose_tolerances(world, build_all(world))
    solve_then(world, END_KICK)


@routine
def end_kick(world: World) -> None:
    """Leave each island's `change`, and start the solve for its `shift`. Or try again with a shorter step."""
    solver, routines = world.solver, world.routines
    if not world.cursor:
        on_slabs(solver, routines.weigh_answer)
        limit, world.cursor = step_for_answer(world), 1
        if world.step > 0 and not is_accepted(world, limit):
            go_to(world, BEGIN_KICK)
            return
    if world.step > 1.5 * world.shortest_step:
        if not share_out(world, routines.look_ahead, world.pair_count, GRAIN):
            return
        if world.would_sink:
            halve_steps(world)
            go_to(world, MEASURE)
            return
    log_failure(world)
    run_all(world.listeners)
    on_slabs_in_turn(solver, routines.keep_forces)
    pass_on_loads(world)
    on_slabs(solver, routines.limit_steps)
    for section in reversed(sections_of(world)):
        if section.culprit:
            world.culprit = section.culprit - 1
            world.status = world.islands[world.culprit].smooth[0].status
    world.budget -= solver.count // 2 + world.link_count
    if world.floats:
        call(routines.note_momentum, world)

    world.depenetrates = easing_share(world) > 0 and prepare_easing(world)
    if world.depenetrates:
        solve_then(world, MOVE)
    else:
        go_to(world, MOVE)
