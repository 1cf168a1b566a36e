"""The logs of impacts, and of what the user is to be warned of. `plan_step` sees that there is room in both."""

from __future__ import annotations

from ..algebra.vectors import Vec3, norm
from ..collision.pairs import Pair
from ..dynamics.system import Body
from ..language import clamp, kernel, real
from .crumbling import is_rubble
from .solver import FAILED, POINT, ROW, Block, Solver, blocks_of, rate_of
from .tolerances import COARSE_AIM, CRUSHED, SQUEEZED, thickness_of
from .world import CRUSH, UNSOLVED, World, members_of

# In steps: blows on one pair this soon after the first belong to it, as when a landing is spread over two steps.
SAME_EVENT = 1.5


@kernel
def log_impact(world: World, pair: Pair, point: Vec3, impulse: Vec3) -> None:
    """Add an impulse to a pair's impact event."""
    if max(pair.a.body.index, pair.b.body.index) >= world.logged_bodies:
        return
    if not pair.event or world.now - world.events[pair.event - 1].time > SAME_EVENT * world.longest_step:
        pair.event = world.event_count = world.event_count + 1
        event = world.events[pair.event - 1]
        event.time, event.body, event.other = world.now, pair.a.body.index, pair.b.body.index
    event = world.events[pair.event - 1]
    event.point += (point - event.point) * (norm(impulse) / (norm(impulse) + norm(event.impulse)))
    event.impulse += impulse


@kernel
def log_finding(world: World, kind: int, body: Body, other: Body, depth: float) -> None:
    finding, world.finding_count = world.findings[world.finding_count], world.finding_count + 1
    finding.kind, finding.time, finding.depth = kind, world.now, depth
    finding.body, finding.other = body.index, other.index


@kernel
def crushing_depth(world: World, pair: Pair) -> float:
    least = SQUEEZED if world.solver.phase == FAILED else CRUSHED
    return max(least * thickness_of(pair), 1.5 * pair.reported)


@kernel
def log_crushes(world: World) -> None:
    """Note each pair that lies deep in one another, and again whenever that has grown by half."""
    for block in blocks_of(world.solver):
        if block.kind == POINT:
            pair, depth = block.pair, -real(block.point.gap)
            # Rubble is meant to be crushed.
            if depth > crushing_depth(world, pair) and not is_rubble(pair):
                log_finding(world, CRUSH, pair.a.body, pair.b.body, depth)
                pair.reported = depth


@kernel
def violation_of(solver: Solver, block: Block) -> float:
    """How wrong a block's normal rate is, over its size. Unlike the solver's error, it leaves derivatives out."""
    if not block.enabled or block.leans_on:
        return 0.0
    impulse = block.impulse.x
    allowed = clamp(
        impulse - (rate_of(block, solver.x).x + block.give * impulse) * block.normal_mass,
        block.least,
        block.most,
    )
    return abs(real((allowed - impulse) * block.coupling.x)) / block.size


@kernel
def log_failure(world: World) -> None:
    """Note the worst block of a solve that has failed, unless the last solve did too."""
    solver, is_new, worst, error = world.solver, False, 0, 0.0
    for index in range(solver.count if solver.phase == FAILED else 0):
        violation = violation_of(solver, solver.blocks[index])
        if violation > error:
            worst, error = index, violation
    has_failed = error > COARSE_AIM / world.longest_step
    if not (has_failed or world.has_failed):
        return
    world.has_failed = has_failed
    for index in members_of(world):
        is_new |= has_failed and not world.islands[index].has_failed
        world.islands[index].has_failed = has_failed
    if is_new:
        block = solver.blocks[worst]
        if block.kind == ROW:
            log_finding(world, UNSOLVED, block.row.body, block.row.other, 0.0)
        else:
            log_finding(world, UNSOLVED, block.pair.a.body, block.pair.b.body, 0.0)
