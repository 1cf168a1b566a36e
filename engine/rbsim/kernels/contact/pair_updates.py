"""Which pairs may touch before the end of a tick, and what they wake."""

from __future__ import annotations

import math

from ..algebra.vectors import ZERO, dot
from ..collision.boxes import ENDLESS
from ..collision.broad import is_stale, may_ram
from ..collision.pairs import Pair, points_in
from ..language import call, expect, kernel, part, real, routine
from ..stepping.advance import ARRIVED, NEEDS_ROOM, PAUSED
from .approach import (
    CAUTION,
    blow_margin,
    lasting_share,
    pressing_at,
    range_of,
    swing_of,
    travel_of,
    vigour_of,
)
from .crumbling import is_crumbling
from .impact_times import restitution_of
from .islands import ASLEEP, ENGAGED, ContactIsland, is_in_heap
from .jobs import GRAIN, share_of, share_out, share_span
from .points import begin_item, least_gap, measure
from .sleep import wake
from .tolerances import FAST, SLOP, size_of, thickness_of
from .world import (
    APART,
    CATCH_UP,
    DORMANT,
    FORM_CLUSTERS,
    MAY_TOUCH,
    STALE,
    UPDATE_PAIRS,
    WORK_IN_BUDGET,
    Nearby,
    Worker,
    World,
    gives_way,
    go_to,
    island_at,
    island_of,
    touching_of,
)

# Of the thickness: a path that may stray further than this within a tick is not straight.
SWERVE = 0.05
# Over the pairs that are known, to pass blows on before more are looked for.
MOST_PASSES = 4
# Of the size: how deep what is animated may go into what is glued fast, before that must break.
RAMMED = 1e-3


@routine
def search_pairs(worker: Worker) -> None:
    world, scout, tree = worker.world, worker.scout, worker.world.search.tree
    for index in share_of(worker, part(tree.moved, 0, tree.moved_count), GRAIN):
        scout.collider, scout.work = world.colliders[index], 0
        call(world.routines.look_around, scout)
        worker.hand.work += 1 + scout.work // WORK_IN_BUDGET


@routine
def list_near_pairs(world: World) -> None:
    pool, tree = world.pool, world.search.tree
    if not world.cursor:
        tree.moved_count, pool.find_count[0], world.cursor = world.search.moved_count[0], 0, 1
        if tree.moved_count:
            call(world.routines.fit_tree, tree)
    if not share_out(world, world.routines.search_pairs, tree.moved_count, GRAIN):
        return
    call(world.routines.take_in_finds, pool)
    world.budget -= tree.moved_count + min(pool.find_count[0], len(pool.finds))
    if pool.is_full:
        world.status, world.cursor = NEEDS_ROOM, 0
    else:
        go_to(world, UPDATE_PAIRS)


@kernel
def decide_may_touch(world: World, pair: Pair, span: float, travel: float, bend: float) -> None:
    mine, theirs = island_of(world, pair.a), island_of(world, pair.b)
    impact_margin = max(mine.impact_margin, theirs.impact_margin)
    unforeseen = world.gravity if mine.state == ENGAGED or theirs.state == ENGAGED else 0.0
    reach = 4 * SLOP * size_of(pair) + bend + impact_margin + unforeseen * span * span
    # The points were chosen for a straight path.
    swerves = impact_margin + bend > SWERVE * thickness_of(pair) or not pair.count
    may_touch, fastest = swerves and pair.gap < impact_margin + CAUTION * travel, 0.0
    for point in points_in(world.pool, pair):
        room = real(point.gap) - reach - CAUTION * span * max(point.approach, 0.0)
        if room < 0 or dot(point.force, point.normal) > 0:
            may_touch, fastest = True, max(fastest, point.approach)
        elif not may_touch:
            lasting = span * min(lasting_share(world, pair.a, span), lasting_share(world, pair.b, span))
            if room < pressing_at(pair, point) * span * lasting:
                may_touch, fastest = True, point.approach
    pair.may_touch = may_touch or swing_of(pair, span) > pair.gap + SWERVE * thickness_of(pair)
    pair.blow = fastest if fastest > world.gravity * min(mine.longest_step, theirs.longest_step) else 0.0


@kernel
def judge(worker: Worker, pair: Pair) -> int:
    world, a, b = worker.world, pair.a, pair.b
    if min(island_of(world, a).state, island_of(world, b).state) >= ASLEEP:
        return DORMANT
    if is_stale(world.search, pair):
        return STALE
    span, margin = world.end - world.time, blow_margin(world, pair)
    yields = gives_way(world, a) or gives_way(world, b)
    if not (yields or (world.has_glue and may_ram(a, b))) or least_gap(pair) > a.leeway + b.leeway:
        pair.may_touch = False
    else:
        travel, bend = travel_of(pair, span)
        reach = range_of(world, pair, span, travel) + margin
        if pair.measured != world.ticks or reach > pair.range:
            measure(worker, pair, span, travel, reach)
        pair.measured = world.ticks
        decide_may_touch(world, pair, span, travel, bend)
        if not yields:
            pair.may_touch, pair.is_rammed = False, False
            for point in points_in(world.pool, pair):
                depth = point.approach * span - real(point.gap)
                pair.is_rammed |= point.approach > 0 and depth > RAMMED * size_of(pair)
        if not pair.may_touch:
            pair.twist = ZERO
    return MAY_TOUCH if pair.may_touch else APART


@kernel
def stands_as_before(world: World, nearby: Nearby) -> bool:
    """Whether a pair is sure to, without a look at more than this."""
    if nearby.standing > MAY_TOUCH or nearby.round == 0:
        return False
    mine, theirs = island_at(world, nearby.mine), island_at(world, nearby.theirs)
    if nearby.judged == world.ticks and nearby.margin == mine.impact_margin + theirs.impact_margin:
        return True
    a, b, listed = nearby.a, nearby.b, world.search.listed
    return (
        nearby.clearance - a.odometer - b.odometer > a.leeway + b.leeway
        and max(listed[a.index].round, listed[b.index].round) <= nearby.round
        and min(mine.state, theirs.state) < ASLEEP
    )


@kernel
def sum_up(world: World, pair: Pair, nearby: Nearby) -> None:
    a, b, span = pair.a, pair.b, world.end - world.time
    nearby.a, nearby.b, nearby.mine, nearby.theirs = a, b, a.island, b.island
    nearby.judged, nearby.round, nearby.margin = world.ticks, world.pool.round, blow_margin(world, pair)
    nearby.clearance = -math.inf if pair.may_touch else least_gap(pair) + a.odometer + b.odometer
    nearby.gives_way = int(gives_way(world, a)) + 2 * int(gives_way(world, b))
    nearby.thickness, nearby.restitution = thickness_of(pair), real(restitution_of(pair))
    nearby.is_crumbling = is_crumbling(world, pair)
    nearby.closing = pair.blow * span if pair.may_touch else 0.0
    if nearby.closing > 0:
        # A blow can turn all of their motion, spin included, into any direction.
        nearby.blow = vigour_of(pair) * span * (1 + nearby.restitution)


@routine
def judge_pairs(worker: Worker) -> None:
    world, pool, count = worker.world, worker.world.pool, 0
    begin_item(worker)
    start, stop = share_span(worker, pool.count)
    for place in range(start, stop):
        expect(world.nearby[pool.listed[min(place + GRAIN, pool.count - 1)]])
        if not stands_as_before(world, world.nearby[pool.listed[place]]):
            expect(pool.pairs[pool.listed[place]])
            worker.slots[count], count = pool.listed[place], count + 1
    for slot in part(worker.slots, 0, count):
        for point in points_in(pool, pool.pairs[slot]):
            expect(point)
    for slot in part(worker.slots, 0, count):
        world.nearby[slot].standing = judge(worker, pool.pairs[slot])
        sum_up(world, pool.pairs[slot], world.nearby[slot])
    worker.hand.work += GRAIN // 8 + count // 4


@kernel
def widen_margin(
    world: World, nearby: Nearby, island: ContactIsland, other: ContactIsland, blow: float
) -> bool:
    """Let a blow at a pair, or one that it passes on, send an island further. True if it does."""
    if island is world.ground:
        return False
    margin = max(blow, other.impact_margin)
    if nearby.restitution <= 0:
        # It may be stopped, or carried along. A guess will do, since a tick in which it proves wrong is taken again.
        carried = other.impact_margin * other.mass / (other.mass + island.mass)
        margin = max(blow, carried, min(other.impact_margin, island.travel))
        if margin < 0.5 * FAST * island.thinnest_near:
            return False
        island.lands_hard = True
    if not margin > CAUTION * island.impact_margin + 4 * SLOP * nearby.thickness:
        return False
    island.impact_margin = margin
    return True


@kernel
def widen_margins(world: World, nearby: Nearby) -> bool:
    """True if a pair that may touch may send an island further than was foreseen."""
    mine, theirs = island_at(world, nearby.mine), island_at(world, nearby.theirs)
    harmless = 0.0 if nearby.restitution > 0 else FAST * min(mine.thinnest_near, theirs.thinnest_near)
    blow = nearby.blow if nearby.closing > harmless else 0.0
    if nearby.restitution <= 0 and is_in_heap(mine, theirs):
        # In a heap there is always a little more. A tick in which that matters is taken again.
        if world.searches > 1:
            return False
        blow *= world.for_heaps.foresight
    if not blow + mine.impact_margin + theirs.impact_margin > 0:
        return False
    return widen_margin(world, nearby, mine, theirs, blow) | widen_margin(world, nearby, theirs, mine, blow)


@kernel
def reaches_further(world: World) -> bool:
    """Wake what may be touched, or else let blows reach further. True if the pairs must then be listed again."""
    pool, has_grown, world.touching_count = world.pool, False, 0
    for slot in part(pool.listed, 0, pool.count):
        nearby = world.nearby[slot]
        world.touching[world.touching_count] = slot
        world.touching_count += nearby.standing == MAY_TOUCH
        if nearby.standing <= MAY_TOUCH:
            for index in nearby.mine, nearby.theirs:
                island = island_at(world, index)
                # A jolt that is nothing to a crate would bury the card that falls just behind it.
                if nearby.thickness < island.thinnest_near:
                    island.thinnest_near = nearby.thickness
                if island.state == ASLEEP and nearby.standing == MAY_TOUCH:
                    wake(world, island)
    if not world.has_awake:
        return True
    world.ground.thinnest_near = ENDLESS
    touching, world.searches = touching_of(world), world.searches + 1
    for backwards in range(MOST_PASSES):
        is_growing = False
        for place in range(len(touching)):
            nearby = world.nearby[touching[len(touching) - 1 - place if backwards & 1 else place]]
            is_growing |= widen_margins(world, nearby)
        if not is_growing:
            break
        has_grown = True
    return has_grown


@routine
def update_pairs(world: World) -> None:
    """Find the listed pairs' points, and whether they may touch."""
    if not share_out(world, world.routines.judge_pairs, world.pool.count, GRAIN):
        return
    world.budget -= world.pool.count // 8
    if reaches_further(world):
        go_to(world, CATCH_UP)
        return
    go_to(world, FORM_CLUSTERS)
    world.status = ARRIVED if world.is_dry_run else PAUSED
