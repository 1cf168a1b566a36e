"""Cutting a large cluster into slabs, on which threads work side by side.

A pair belongs to the lower slab of its two bodies, so the pairs of the even slabs share no body, nor do those of the
odd ones. After them comes the rest: mechanisms, and pairs that span more. The cuts do not depend on the threads.
"""

from __future__ import annotations

import math

from ..algebra.vectors import ZERO, Vec3, dot
from ..collision.boxes import widest_axis
from ..language import LANES, LINE, formula, kernel, part, real, routine
from .jobs import sections_of
from .solver import MOST_SLABS
from .world import Nearby, World

# A slab has at least this many pairs, and is at least this many bodies thick.
LEAST_PAIRS, LEAST_THICKNESS = 400, 1.5
BINS = 256


@formula
def _squares(v: Vec3) -> Vec3:
    return Vec3(v.x * v.x, v.y * v.y, v.z * v.z)


@kernel
def cut_slabs(world: World) -> int:
    """Give each member a slab, with about as many in each. Returns how many there are."""
    members = part(world.spare_members, 0, world.member_count)
    origin, total, squares, sizes = world.islands[members[0]].place, ZERO, ZERO, 0.0
    for index in members:
        island = world.islands[index]
        total, squares = total + (island.place - origin), squares + _squares(island.place - origin)
        sizes += island.span
    spread = squares / len(members) - _squares(total / len(members))
    axis, middle = widest_axis(spread), origin + total / len(members)
    width = 3.5 * math.sqrt(max(real(dot(spread, axis)), 0.0))
    count = min(
        world.pair_count // LEAST_PAIRS, int(min(width * len(members) / sizes / LEAST_THICKNESS, MOST_SLABS))
    )
    # Two or four threads then get as many each.
    count -= count % 4
    if not count:
        return 0
    for place in range(BINS):
        world.bins[place] = 0
    for index in members:
        island = world.islands[index]
        island.slab = int(
            BINS * min(max(0.5 + 0.6 * real(dot(island.place - middle, axis)) / width, 0.0), 0.999)
        )
        world.bins[island.slab] += 1
    before = 0
    for place in range(BINS):
        world.bins[place], before = min(before * count // len(members), count - 1), before + world.bins[place]
    return count


@kernel
def slab_of(world: World, nearby: Nearby, rest: int) -> int:
    mine = world.islands[nearby.mine if nearby.gives_way & 1 else nearby.theirs].slab
    theirs = world.islands[nearby.theirs if nearby.gives_way & 2 else nearby.mine].slab
    return rest if max(mine, theirs) == rest or abs(mine - theirs) > 1 else min(mine, theirs)


@kernel
def give_coordinates(world: World) -> None:
    """A free body has a row of x. Each slab starts with a spare one for each lane."""
    solver, at = world.solver, LINE
    solver.has_chains, solver.freedoms = False, 0
    for place in range(solver.slab_count + 1):
        slab = solver.slabs[place]
        slab.first_x, at = at, at + LINE * LANES * solver.has_lanes
        for index in world.sections[place].members:
            island, world.islands[index].first = world.islands[index], at
            at += LINE * len(island.links) if island.is_lone or island.is_chain else len(island.change)
            solver.has_chains |= island.is_chain
            solver.freedoms += 6 if island.is_lone else len(island.change)
        slab.stop_x = at
    solver.size = at


@routine
def divide_cluster(world: World) -> None:
    """From its `spare_members` and `spare_slots` to its sections."""
    members, slots = (
        part(world.spare_members, 0, world.member_count),
        part(world.spare_slots, 0, world.pair_count),
    )
    rest = world.solver.slab_count = cut_slabs(world) if world.pair_count >= 4 * LEAST_PAIRS else 0
    world.solver.has_lanes = world.is_heap and len(world.solver.taken) > 0
    for section in sections_of(world):
        section.member_count = section.pair_count = 0
    for index in members:
        island = world.islands[index]
        island.slab = world.bins[island.slab] if rest and (island.is_lone or island.is_chain) else rest
        world.sections[island.slab].member_count += 1
    for slot in slots:
        nearby = world.nearby[slot]
        nearby.next = slab_of(world, nearby, rest)
        world.sections[nearby.next].pair_count += 1
    first_member = first_pair = 0
    for section in sections_of(world):
        section.members = part(world.members, first_member, section.member_count)
        section.slots = part(world.pair_slots, first_pair, section.pair_count)
        section.first_pair = first_pair
        first_member, first_pair = first_member + section.member_count, first_pair + section.pair_count
        section.member_count = section.pair_count = 0
    for index in members:
        section = world.sections[world.islands[index].slab]
        section.members[section.member_count], section.member_count = index, section.member_count + 1
    for slot in slots:
        section = world.sections[world.nearby[slot].next]
        section.slots[section.pair_count], section.pair_count = (
            slot,
            section.pair_count + 1,
        )
    give_coordinates(world)
