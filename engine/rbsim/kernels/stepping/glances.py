"""A whole sample of the state at which a run waits for its controls. It goes in a spare row of the output."""

from __future__ import annotations

from ..language import Record, Table, Task, routine, run_all
from .advance import SmoothIsland
from .recording import Output
from .stretches import Stretch


class Glance(Record):
    row: int
    stretches: Table[Stretch]  # all that row
    output: Output
    islands: Table[SmoothIsland]  # those that cannot collide
    of_contact: Table[Task]  # they record the others


@routine
def glance(request: Glance) -> None:
    for stretch in request.stretches:
        for index in range(len(stretch.words)):
            stretch.words[index] = 0.0
    request.output.sample = request.row
    run_all(request.of_contact)
    for island in request.islands:
        island.output.sample = request.row
        run_all(island.recorders)
