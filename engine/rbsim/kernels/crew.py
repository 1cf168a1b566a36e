"""Sharing the items of a job among threads, within compiled code.

Which thread takes an item must make no difference, so an item writes nothing that another reads or adds to. The
thread that posts a job works too, and waits only for items that a helper has begun.
"""

from __future__ import annotations

from .language import Record, Routine, Table, call, count_up, exchange, give_way, kernel, peek, routine

# Each counter has a line of the cache to itself.
CLAIMS, FINISHED, IS_DISMISSED, COUNTERS = 0, 16, 32, 48
# The claims are three numbers in one: of the items taken from the front, of those from the back, and of all.
BITS = 21
MASK = (1 << BITS) - 1
# Looks at a counter, after which a thread that waits gives way: the one that it waits for may need its core.
PATIENCE = 500


class Crew(Record):
    counters: Table[int]
    own: Hand  # of the thread that posts the jobs
    has_helpers: bool
    job: Routine
    first: int  # of its items, which are this far apart:
    spacing: int
    front: int  # the items that are done, while it is paused
    back: int
    shared_work: int  # the poster's, on jobs of several items


class Hand(Record):
    crew: Crew
    record: Record  # what its thread runs the jobs on
    from_back: bool  # two threads that keep to their ends find their items in their own caches
    item: int
    work: int  # a job adds its cost


@kernel
def is_open(claims: int) -> bool:
    return (claims & MASK) + (claims >> BITS & MASK) < claims >> 2 * BITS


@kernel
def take_items(hand: Hand, budget: int) -> int:
    """Work on items until none is left or the budget is spent. Returns how many."""
    crew, done = hand.crew, 0
    while hand.work < budget:
        claims = count_up(crew.counters, CLAIMS, 1 << BITS if hand.from_back else 1)
        if not is_open(claims):
            break
        place = (claims >> 2 * BITS) - 1 - (claims >> BITS & MASK) if hand.from_back else claims & MASK
        hand.item, done = crew.first + crew.spacing * place, done + 1
        call(crew.job, hand.record)
    return done


@routine
def lend_hand(hand: Hand) -> None:
    """What a helper does until it is dismissed."""
    counters, looks = hand.crew.counters, 0
    while not peek(counters, IS_DISMISSED):
        looks += 1
        if looks > PATIENCE:
            give_way(counters)
        if is_open(peek(counters, CLAIMS)):
            hand.work = looks = 0
            done = take_items(hand, 1 << 60)
            if done:
                count_up(counters, FINISHED, done)


@kernel
def share(crew: Crew, job: Routine, first: int, spacing: int, count: int, budget: int) -> bool:
    """Work on a job, and say whether it is done. If not, the same call goes on with it. Sets `crew.own.work`."""
    hand, before = crew.own, crew.front + crew.back
    hand.work = 0
    if crew.has_helpers and count > 1:
        crew.job, crew.first, crew.spacing = job, first, spacing
        exchange(crew.counters, CLAIMS, count << 2 * BITS | crew.back << BITS | crew.front)
        own, begun = take_items(hand, budget), count
        claims = exchange(crew.counters, CLAIMS, 0) if hand.work >= budget else 0
        if is_open(claims):
            crew.front, crew.back = claims & MASK, claims >> BITS & MASK
            begun = crew.front + crew.back
        else:
            crew.front, crew.back = count, 0
        looks = 0
        while peek(crew.counters, FINISHED) < begun - before - own:
            looks += 1
            if looks > PATIENCE:
                give_way(crew.counters)
        crew.counters[FINISHED] = 0
    else:
        while crew.front + crew.back < count and hand.work < budget:
            hand.item, crew.front = first + spacing * crew.front, crew.front + 1
            call(job, hand.record)
    crew.shared_work += hand.work * (count > 1)
    if crew.front + crew.back < count:
        return False
    crew.front = crew.back = 0
    return True
