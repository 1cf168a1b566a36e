"""Answering a batch of states a pack at a time."""

from __future__ import annotations

from ..language import PACK, Record, Routine, Table, call, kernel, part, routine
from .queries import ANSWERED, Query

WIDTH = PACK.width


class PackedQuery(Record):
    """A batch of states to answer in packs.

    `query` is on packs and holds one state. The `lanes` are its four tables, seen as plain numbers.
    """

    query: Query
    answer_one: Routine
    states: int
    q: Table[float]
    v: Table[float]
    given: Table[float]
    answer: Table[float]
    q_lanes: Table[float]
    v_lanes: Table[float]
    given_lanes: Table[float]
    answer_lanes: Table[float]


@kernel
def gather(rows: Table[float], state: int, lanes: Table[float], lane: int) -> None:
    width = len(lanes) // WIDTH
    row = part(rows, state * width, width)
    for index in range(width):
        lanes[index * WIDTH + lane] = row[index]


@routine
def answer_in_packs(request: PackedQuery) -> None:
    """Answer a batch of states, a pack at a time. The last pack is filled up with the last state."""
    width = len(request.answer_lanes) // WIDTH
    for first in range(0, request.states, WIDTH):
        for lane in range(WIDTH):
            state = min(first + lane, request.states - 1)
            gather(request.q, state, request.q_lanes, lane)
            gather(request.v, state, request.v_lanes, lane)
            gather(request.given, state, request.given_lanes, lane)
        call(request.answer_one, request.query)
        if request.query.status != ANSWERED:
            return
        for lane in range(min(WIDTH, request.states - first)):
            row = part(request.answer, (first + lane) * width, width)
            for index in range(width):
                row[index] = request.answer_lanes[index * WIDTH + lane]
