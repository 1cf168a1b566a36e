"""The threads of a run with contact, and the records that each works with."""

from __future__ import annotations

from collections.abc import Callable

from ...kernels.collision.broad import Scout
from ...kernels.collision.colliders import Collider
from ...kernels.compiler.loading import bind
from ...kernels.contact.world import GRAIN, Worker, World
from ...kernels.crew import COUNTERS, IS_DISMISSED, Crew, Hand, lend_hand
from ...kernels.language import Memory
from ..threads import parallel_map, thread_count
from .queries import new_query

# In units of a run's budget: a helper is worth waking for this much work that can be shared.
_WORTH_A_HELPER = 4000
_MOST_HELPERS = 15


def _new_hand(memory: Memory, world: World, from_back: bool) -> Hand:
    hand = memory.record(Hand, crew=world.crew, from_back=from_back)
    hand.record = memory.record(
        Worker,
        world=world,
        hand=hand,
        query=new_query(memory),
        scout=memory.record(Scout, search=world.search),
        slots=memory.table(int, GRAIN),
        ghosts=memory.table(Collider, 2),
    )
    return hand


class Workers:
    def __init__(self, memory: Memory, world: World) -> None:
        self._world = world
        # A memory of their own keeps the helpers out of a saved state.
        self._memory, self._hands = Memory(memory.scalar, memory.locate), list[Hand]()
        world.crew = memory.record(Crew, counters=memory.aligned(int, COUNTERS))
        world.crew.own = _new_hand(memory, world, from_back=False)

    def run(self, advance: Callable[[], None], budget: int) -> None:
        """Call `advance`, with as many helpers as its last call could have kept busy."""
        crew, memory = self._world.crew, self._memory
        helpers = min(thread_count() - 1, _MOST_HELPERS if crew.shared_work > _WORTH_A_HELPER else 0)
        crew.shared_work, crew.has_helpers, self._world.budget = (
            0,
            helpers > 0,
            budget * (1 + 3 * bool(helpers)),
        )
        if not helpers:
            advance()
            return
        while len(self._hands) < helpers:
            self._hands.append(_new_hand(memory, self._world, from_back=len(self._hands) % 2 == 0))

        def lead() -> None:
            try:
                advance()
            finally:
                crew.counters[IS_DISMISSED] = 1

        crew.counters[IS_DISMISSED] = 0
        jobs = [lead, *(bind(lend_hand, hand, memory.scalar) for hand in self._hands[:helpers])]
        parallel_map(lambda job: job(), jobs)
