"""Passing an impact from pair to pair.

Each round stops the pairs that are closing, and then gives them that impulse again times their restitution
(Poisson's rule). Loops, limits and contacts without bounce hold in every round.
"""

from __future__ import annotations

import math

from ..algebra.vectors import ZERO, dot
from ..language import kernel, real, routine, run_all
from .aims import choose_tolerances
from .answers import read_answer
from .building import build_all, fastest_rate
from .events import log_impact
from .impact_times import is_faint, least_bounce_of, restitution_of
from .jobs import member_grain, share_out
from .pair_blocks import impact_reach
from .solver import POINT, ROW, UNUSED, Block, blocks_of, rate_of
from .solving import solve_then
from .step_control import has_slid, note_roughness
from .world import BEGIN_ROUND, BEGIN_STEP, REBOUND, World, go_to, members_of, slots_of

# A light body between heavy ones needs pi times the root of their mass ratio.
MOST_ROUNDS = 1000
BISECTIONS = 10
# Of the energy that stopping takes: a bounce that gains less gains none.
LEAST_GAIN = 1e-6


@routine
def begin_impact(world: World) -> None:
    """Start on the impacts that are marked, in a cluster that has no kick pending."""
    if share_out(world, world.routines.evaluate_members, world.member_count, member_grain(world)):
        world.step, world.at_impact = 0.0, True
        build_all(world)
        world.at_impact, world.in_rounds, world.impacts, world.rounds = False, True, world.impacts + 1, 0
        go_to(world, BEGIN_ROUND)


@kernel
def closes(world: World, block: Block) -> bool:
    pair, speed = block.pair, -real(block.offset.x)
    if not world.rounds:
        return block.point.in_impact
    is_near = block.point.in_impact or block.point.gap < impact_reach(world, pair, speed)
    return is_near and (speed > 0 if restitution_of(pair) <= 0 else not is_faint(world, pair, speed))


@kernel
def choose_round(world: World) -> bool:
    """Enable what takes part in the next round. False if nothing is left to do."""
    for slot in slots_of(world):
        world.pool.pairs[slot].in_round = world.pool.pairs[slot].is_struck = False
    busy = world.bounces = False
    for block in blocks_of(world.solver):
        if block.kind == POINT and block.normal_mass > 0:
            pair, is_closing = block.pair, closes(world, block)
            pair.is_struck |= is_closing and (
                not world.rounds or -block.offset.x > least_bounce_of(world, pair)
            )
            pair.in_round |= is_closing or restitution_of(pair) <= 0
            world.bounces |= is_closing and restitution_of(pair) > 0
            busy |= is_closing and (not world.rounds or restitution_of(pair) > 0)
            block.enabled = is_closing or block.point.gap < impact_reach(world, pair, 0.0)
            block.enabled |= dot(block.point.force, block.point.normal) > 0
    for block in blocks_of(world.solver):
        block.impulse = ZERO
        if block.kind < ROW:
            block.enabled = block.pair.in_round and (block.enabled or block.leans_on > 0)
    return busy


@routine
def begin_round(world: World) -> None:
    world.budget -= world.solver.count // 4
    if world.rounds < MOST_ROUNDS and choose_round(world):
        world.attempts = 0
        choose_tolerances(world, fastest_rate(blocks_of(world.solver)))
        # What bounces must keep its energy.
        if world.bounces:
            world.solver.loosest = world.solver.aim
        solve_then(world, REBOUND)
    else:
        world.bounces = world.in_rounds = False
        go_to(world, BEGIN_STEP)


@kernel
def energy_gained(world: World) -> float:
    gain = 0.0
    for block in blocks_of(world.solver):
        if block.enabled:
            gain += real(dot(block.impulse, block.offset + rate_of(block, world.solver.x)))
    return 0.5 * gain


@kernel
def exact_stop(world: World) -> float:
    """The factor on a solve's impulses with which the points, on the whole, just stop.

    A bounce from there keeps its energy, whatever the solve has left over.
    """
    before = after = 0.0
    for block in blocks_of(world.solver):
        if block.enabled and block.kind == POINT:
            before += real(block.impulse.x * block.offset.x)
            after += real(block.impulse.x * rate_of(block, world.solver.x).x)
    return before / (before - after) if abs(after) < -0.1 * before else 1.0


@kernel
def end_round(world: World) -> None:
    is_rough = has_slid(world, blocks_of(world.solver))
    for block in blocks_of(world.solver):
        if block.kind == UNUSED:
            continue
        block.offset = rate_of(block, world.solver.x)
        if block.kind == POINT:
            pair, point, block.least, block.most = block.pair, block.point, 0.0, math.inf
            if block.impulse.x > 0 and block.enabled and pair.is_struck:
                impulse = block.frame * block.impulse
                log_impact(world, pair, pair.a.pose.position + point.offset, impulse)
    for index in members_of(world):
        island = world.islands[index]
        read_answer(world, island, island.change, 0.0)
        if is_rough:
            note_roughness(world, island)
        for place in range(len(island.change)):
            island.stepper.y0[len(island.change) + place] += island.change[place]
    run_all(world.listeners)
    world.rounds, world.budget = world.rounds + 1, world.budget - world.solver.count // 2 - world.member_count
    go_to(world, BEGIN_ROUND)


@routine
def rebound(world: World) -> None:
    """Follows the solve that stopped the points, and each one that has made them bounce.

    With friction off the line of centres the rule can make energy, so the bounce is then bisected down to none.
    """
    blocks, gain, is_done = blocks_of(world.solver), energy_gained(world), True
    if not world.attempts:
        world.lost, world.low_share, world.share, world.high_share = -gain, 0.0, 1.0, 1.0
        stop = exact_stop(world)
        for block in blocks:
            block.gap = block.impulse.x * stop
            is_done &= not (block.kind == POINT and block.impulse.x * restitution_of(block.pair) > 0)
    elif world.attempts <= BISECTIONS:
        gains = gain > LEAST_GAIN * world.lost
        is_done = world.attempts == 1 and not gains
        if gains:
            world.high_share = world.share
        else:
            world.low_share = world.share
        world.share = (
            0.5 * (world.low_share + world.high_share) if world.attempts < BISECTIONS else world.low_share
        )
    if is_done:
        end_round(world)
        return
    for block in blocks:
        if block.kind == POINT and restitution_of(block.pair) > 0:
            block.least = block.most = block.gap * (1 + world.share * restitution_of(block.pair))
    world.attempts += 1
    solve_then(world, REBOUND)
