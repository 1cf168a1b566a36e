"""A whole sample of the state at which a run waits for its controls. It goes in a spare row of the output."""

from __future__ import annotations

from ..integrators.stepper import Stepper, copy, visit
from ..language import Record, Table, Task, kernel, routine, run_all
from .advance import SmoothIsland
from .recording import Output
from .stretches import Stretch


class Glance(Record):
    row: int
    time: Table[float]  # just one
    stretches: Table[Stretch]  # all that row
    output: Output
    islands: Table[SmoothIsland]  # those that cannot collide
    of_contact: Table[Task]  # they record the others


@kernel
def look_at_start(stepper: Stepper) -> None:
    """Evaluate the state between two steps, into the spare row of slopes."""
    copy(stepper.y0, stepper.y)
    visit(stepper, stepper.start, len(stepper.method.nodes))


@routine
def glance(request: Glance) -> None:
    for stretch in request.stretches:
        for index in range(len(stretch.words)):
            stretch.words[index] = 0.0
    request.output.sample = request.row
    run_all(request.of_contact)
    for island in request.islands:
        island.output.sample = request.row
        if island.is_idle:
            island.stepper.start = island.stepper.system.epoch = request.time[0]
        look_at_start(island.stepper)
        run_all(island.recorders)
