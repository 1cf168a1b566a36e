"""Cutting a phase's work into the items of a job, which threads share."""

from __future__ import annotations

from ..collision.pairs import AHEAD, Pair
from ..crew import share
from ..language import Routine, Table, expect, inlined, kernel, part
from .islands import ContactIsland
from .world import Section, Worker, World

# The islands, colliders or pairs in one item of a job.
GRAIN = 32


@kernel
def sections_of(world: World) -> Table[Section]:
    return part(world.sections, 0, world.solver.slab_count + 1)


@kernel
def share_out(world: World, job: Routine, count: int, grain: int) -> bool:
    """Work on a job over so many things while the budget lasts, and say whether it is done."""
    is_done = share(world.crew, job, 0, 1, (count + grain - 1) // grain, world.budget)
    world.budget -= world.crew.own.work
    return is_done


@kernel
def share_of(worker: Worker, things: Table[int], grain: int) -> Table[int]:
    """The things in its item of such a job."""
    first = worker.hand.item * grain
    return part(things, first, min(grain, len(things) - first))


@kernel
def share_span(worker: Worker, count: int) -> tuple[int, int]:
    """The start and the stop of its item in a job over pairs."""
    return worker.hand.item * GRAIN, min((worker.hand.item + 1) * GRAIN, count)


@inlined
def member_at(world: World, members: Table[int], place: int) -> ContactIsland:
    """One of many that are gone through in order. As with `pair_at`, the next are fetched ahead."""
    if place + 2 * AHEAD < len(members):
        expect(world.islands[members[place + 2 * AHEAD]])
        soon = world.islands[members[place + AHEAD]]
        expect(soon.links[0])
        if len(soon.colliders):
            expect(soon.colliders[0])
        expect(soon.stepper)
    return world.islands[members[place]]


@kernel
def member_grain(world: World) -> int:
    return max(GRAIN * world.member_count // world.link_count, 1)


@kernel
def flag(world: World, section: Section, pair: Pair) -> None:
    world.spare_slots[section.first_pair + section.flagged], section.flagged = pair.slot, section.flagged + 1


@kernel
def flagged_in(world: World, section: Section) -> Table[int]:
    return part(world.spare_slots, section.first_pair, section.flagged)
