"""The threads of a run with contact, and the records that each works with."""

from __future__ import annotations

import time
from collections.abc import Callable

from ...kernels.collision.broad import Scout
from ...kernels.collision.colliders import Collider
from ...kernels.compiler.loading import bind
from ...kernels.contact.jobs import GRAIN
from ...kernels.contact.world import Worker, World
from ...kernels.crew import COUNTERS, IS_DISMISSED, Crew, Hand, lend_hand
from ...kernels.language import Memory
from ..threads import parallel_map, thread_count
from .queries import new_query

# In units of a run's budget: a helper is worth waking for this much work that can be shared.
_WORTH_A_HELPER = 4000
_MOST_HELPERS = 15
# Helpers are woken for each turn, so those are longer.
_LONGER_TURN = 4
# In seconds: how long helpers are tried, and then go untried at most. They must get this share of their cores' time.
_TRIAL, _LONGEST_PAUSE, _BUSY = 0.1, 3.0, 0.75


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
        self._most_helpers, self._pause = _MOST_HELPERS, _TRIAL
        self._alone_until = self._offered = self._used = 0.0
        world.crew = memory.record(Crew, counters=memory.aligned(int, COUNTERS))
        world.crew.own = _new_hand(memory, world, from_back=False)

    def run(self, advance: Callable[[], None], budget: int) -> None:
        """Call `advance`, with helpers if its last call could have kept them busy."""
        crew, memory = self._world.crew, self._memory
        is_worth_it = crew.shared_work > _WORTH_A_HELPER and time.perf_counter() > self._alone_until
        helpers = min(thread_count() - 1, self._most_helpers) if is_worth_it else 0
        crew.shared_work, crew.has_helpers = 0, helpers > 0
        self._world.budget = budget * (_LONGER_TURN if helpers else 1)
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

        crew.counters[IS_DISMISSED], began, used = 0, time.perf_counter(), time.process_time()
        parallel_map(
            lambda job: job(),
            [lead, *(bind(lend_hand, hand, memory.scalar) for hand in self._hands[:helpers])],
        )
        self._note_turn(helpers, time.perf_counter() - began, time.process_time() - used)

    def _note_turn(self, helpers: int, seconds: float, processor_seconds: float) -> None:
        """A thread that waits for a core holds the others up. So a busy machine gets fewer, or for a while none."""
        self._offered, self._used = self._offered + (helpers + 1) * seconds, self._used + processor_seconds
        if self._offered < _TRIAL * (helpers + 1):
            return
        if self._used > _BUSY * self._offered:
            self._most_helpers, self._pause = min(2 * helpers, _MOST_HELPERS), _TRIAL
        elif helpers > 1:
            self._most_helpers = helpers // 2
        else:
            self._alone_until, self._pause = (
                time.perf_counter() + self._pause,
                min(2 * self._pause, _LONGEST_PAUSE),
            )
        self._offered = self._used = 0.0
