"""Impacts: finding when the next is due, and passing it from pair to pair.

Each round stops the pairs that are closing, and then gives them that impulse again times their restitution
(Poisson's rule). Loops, limits and contacts without bounce hold in every round.
"""

from __future__ import annotations

import math

from ..algebra.vectors import ZERO, dot
from ..collision.colliders import frame_around
from ..collision.pairs import Pair, Point, points_in
from ..language import Scalar, Table, call, kernel, larger, part, real, routine, smaller, sqrt
from .approach import approach_at, pressing_at
from .blocks import impact_reach, read_answer
from .curvature import slip_rate
from .events import log_impact
from .solver import POINT, ROW, Block, rate_of
from .world import FEW, SLOP, World, configure_solver, island_of, members_of, size_of, slots_of

# Blocks times rounds, for one impact.
ROUND_BUDGET, LEAST_ROUNDS, MOST_ROUNDS = 20_000, 4, 400
# Of the smaller body's size: a pair that closes by more in a tick could pass through.
FAST = 0.25
# Of the slop: the gap at which an impact is taken in a small scene.
EXACTLY = 1e-4
# In steps: a bounce against anything but gravity is followed if it takes this long to its top.
SHORTEST_FLIGHT = 0.05


@kernel
def restitution_of(pair: Pair) -> Scalar:
    return larger(pair.a.restitution, pair.b.restitution)


@kernel
def is_fast(world: World, pair: Pair, approach: float) -> bool:
    return approach * world.tick > FAST * size_of(pair)


@kernel
def time_to_impact(world: World, pair: Pair, point: Point, pending_kick: Scalar) -> Scalar:
    """The time until a point hits, or infinity if it closes too slowly.

    Contacts elsewhere may hold one side back, so it errs on the early side.
    """
    approach = approach_at(pair, point)
    point.approach = real(approach)
    if not (world.member_count <= FEW or restitution_of(pair) > 0 or is_fast(world, pair, point.approach)):
        return math.inf
    # In the middle of the last coast, what rests did not close at all.
    coasted = (
        dot(point.normal, slip_rate(pair, point, pair.a.link.coasting, pair.b.link.coasting)) * pending_kick
    )
    point.approach += real(coasted)
    pushed, rests = larger(pressing_at(pair, point), 0.0), dot(point.force, point.normal) > 0
    acceleration, gap = pushed + world.gravity, larger(point.gap, 0.0)
    arrival, flight = point.approach, world.tick
    if world.is_exact and not rests and restitution_of(pair) > 0 and pushed * world.tick > pair.least_bounce:
        # A spin swings a corner in, and back after its bounce, within one step.
        arrival, flight = math.sqrt(arrival**2 + 2 * real(pushed * gap)), SHORTEST_FLIGHT * world.usual_step
    if arrival <= max(pair.least_bounce, (real(pushed) + world.gravity * rests) * flight):
        return math.inf
    speed = approach + larger(coasted, 0.0) + acceleration * pending_kick
    root = sqrt(speed * speed + 2 * acceleration * gap)
    return 2 * gap / (speed + root) if speed > 0 else (root - speed) / acceleration


@kernel
def next_impact(world: World, had_impact: bool) -> tuple[bool, Scalar]:
    """Whether an impact is due now, and the least time until another may be. Marks the points that are part of it."""
    is_due, soonest = False, math.inf + world.lateness
    exactly = EXACTLY if len(world.islands) <= FEW else math.inf
    falling = world.islands[world.members[0]].stepper.system.gravity
    for slot in slots_of(world):
        pair = world.pool.pairs[slot]
        pending_kick, slop = (
            larger(island_of(world, pair.a).pending_kick, island_of(world, pair.b).pending_kick),
            SLOP * size_of(pair),
        )
        pressing = abs(real(dot(pair.normal, falling))) if world.member_count <= FEW else world.gravity
        pair.least_bounce = pressing * world.tick + 3e-5 * world.unit_speed
        for point in points_in(world.pool, pair):
            wait = time_to_impact(world, pair, point, pending_kick)
            soon = wait <= world.grace and point.gap < FAST * size_of(pair)
            point.closes = wait < math.inf
            point.in_impact = point.closes and point.approach > 0 and (soon or point.gap < slop)
            if had_impact and restitution_of(pair) > 0 and point.gap > impact_reach(world, pair):
                # Too far off to have been part of the impact that sent it on its way.
                point.in_impact = False
            if point.in_impact and (had_impact or not world.is_exact or point.gap < exactly * slop):
                is_due = not had_impact
            else:
                soonest = smaller(soonest, wait)
    return is_due, soonest


@kernel
def choose_round(world: World, blocks: Table[Block], first: bool) -> bool:
    """Enable what takes part in the next round. False if nothing is left to do."""
    for slot in slots_of(world):
        world.pool.pairs[slot].in_round = False
    busy = False
    for block in blocks:
        if block.kind == POINT and block.normal_mass > 0:
            pair = block.pair
            closes = block.point.in_impact if first else block.offset.x < -pair.least_bounce
            pair.in_round |= closes or restitution_of(pair) <= 0
            busy |= closes and (first or restitution_of(pair) > 0)
    for block in blocks:
        block.impulse = ZERO
        if block.kind != ROW:
            block.enabled = block.pair.in_round and block.normal_mass + block.leans_on > 0
    return busy


@kernel
def energy_gained(blocks: Table[Block], x: Table[Scalar]) -> float:
    gain = 0.0
    for block in blocks:
        gain += real(dot(block.impulse, block.offset + rate_of(block, x)))
    return 0.5 * gain


@kernel
def rebound(world: World, blocks: Table[Block]) -> None:
    """Solve again with restitution, so that the points bounce. Follows the solve that stopped them."""
    bouncy, lost = False, -energy_gained(blocks, world.solver.x)
    for block in blocks:
        block.gap = block.impulse.x
        bouncy |= block.kind == POINT and block.impulse.x * restitution_of(block.pair) > 0
    # With friction off the line of centres the rule can make energy, so the bounce is bisected down to none.
    low, high, share = 0.0, 1.0, 1.0
    for attempt in range(12 * bouncy):
        for block in blocks:
            if block.kind == POINT:
                block.least = block.gap * (1 + share * restitution_of(block.pair))
        call(world.routines.solve_blocks, world.solver)
        gains = energy_gained(blocks, world.solver.x) > 1e-6 * lost
        if share == 1 and not gains:
            break
        low, high = (low, share) if gains else (share, high)
        share = 0.5 * (low + high) if attempt < 10 else low


@routine
def resolve_impacts(world: World) -> None:
    """Change the speeds of a cluster, which has no pending kick, by the impacts that are marked."""
    solver = world.solver
    world.step, world.at_impact = 0.0, True
    call(world.routines.build_blocks, world)
    world.at_impact = False
    blocks = part(solver.blocks, 0, solver.count)
    configure_solver(world, 1e-6)
    for number in range(min(max(ROUND_BUDGET // max(len(blocks), 1), LEAST_ROUNDS), MOST_ROUNDS)):
        if not choose_round(world, blocks, number == 0):
            break
        call(world.routines.solve_blocks, solver)
        rebound(world, blocks)
        for block in blocks:
            block.offset = rate_of(block, solver.x)
            if block.kind == POINT:
                pair, block.least = block.pair, 0.0
                if block.impulse.x > 0:
                    place = pair.a.pose.position + block.point.offset
                    log_impact(world, pair, place, frame_around(block.point.normal) * block.impulse)
        for index in members_of(world):
            island = world.islands[index]
            read_answer(world, island, island.change, 0.0)
            for place_in_y in range(len(island.change)):
                island.stepper.y0[len(island.change) + place_in_y] += island.change[place_in_y]
