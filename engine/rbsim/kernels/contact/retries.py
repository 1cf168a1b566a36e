"""Taking a tick again when an island has strayed further than its pairs were chosen for, and so may have missed one."""

from __future__ import annotations

from ..algebra.vectors import norm
from ..integrators.stepper import copy
from ..language import Scalar, Table, kernel, part, real, routine, run_all
from ..stepping.ledger import TOTAL_COLUMNS
from .islands import ENGAGED, ContactIsland
from .world import CATCH_UP, World, awake_of, go_to, kick_of

MOST_RETRIES = 5
# An island's next margin, for each unit that it has strayed.
FORESIGHT = 1.5


@kernel
def sums_of(world: World) -> tuple[Table[Scalar], Table[Scalar]]:
    """What islands add to in the samples that this tick may hold."""
    output, first = world.run.output, world.recorded - world.run.output.first
    count = min(len(world.first_totals), len(output.totals) - first * TOTAL_COLUMNS) // TOTAL_COLUMNS
    width = 6 * output.support_count
    return (
        part(output.totals, first * TOTAL_COLUMNS, count * TOTAL_COLUMNS),
        part(output.support_loads, first * width, count * width),
    )


@kernel
def remember_tick(world: World) -> None:
    totals, loads = sums_of(world)
    copy(totals, part(world.first_totals, 0, len(totals)))
    copy(loads, part(world.first_loads, 0, len(loads)))
    world.first_event, world.first_finding, world.has_strayed = world.event_count, world.finding_count, False


@kernel
def remember_island(world: World, island: ContactIsland) -> None:
    copy(island.stepper.q0, island.first_q)
    copy(island.stepper.y0, island.first_y)
    island.first_kick, island.first_sample = island.pending_kick, island.smooth[0].sample
    island.remembered, island.stray = world.ticks, 0.0
    for link in island.links:
        link.foreseen = link.velocity


@kernel
def note_stray(world: World, island: ContactIsland) -> None:
    """Add how far the coming coast takes it off its foreseen path. Follows `read_answer`."""
    step, span, strays, jolt = real(world.step), world.end - world.time, 0.0, 0.0
    for link in island.links:
        change = link.velocity + link.pull * kick_of(world, island) + link.correction - link.foreseen
        strays = max(strays, real(norm(change.linear) + norm(change.angular) * island.reach))
        jolt = max(jolt, real(norm(link.correction.linear) + norm(link.correction.angular) * island.reach))
    island.stray += strays * step
    harmless = world.quality.stray * island.thinnest_near + world.gravity * span * span
    if island.stray > harmless + island.impact_margin or (jolt * step > harmless and not world.lands_hard):
        world.has_strayed = True
    island.least_margin = FORESIGHT * island.stray if island.stray > harmless else 0.0
    island.was_jolted |= jolt * step > 0.5 * harmless


@routine
def retry_tick(world: World) -> None:
    for index in awake_of(world):
        island = world.islands[index]
        if island.remembered == world.ticks:
            copy(island.first_q, island.stepper.q0)
            copy(island.first_y, island.stepper.y0)
            island.pending_kick, island.smooth[0].sample = island.first_kick, island.first_sample
            island.state, island.stepper.system.is_engaged, island.still_time = ENGAGED, True, 0.0
            island.least_margin = max(island.least_margin, island.impact_margin)
    for slot in part(world.pool.listed, 0, world.pool.count):
        pair = world.pool.pairs[slot]
        pair.event, pair.reported = pair.event if pair.event <= world.first_event else 0, 0.0
    totals, loads = sums_of(world)
    copy(world.first_totals, totals)
    copy(world.first_loads, loads)
    world.event_count, world.finding_count = world.first_event, world.first_finding
    world.ticks, world.retries = world.ticks + 1, world.retries + 1
    run_all(world.before_retry)
    go_to(world, CATCH_UP)
