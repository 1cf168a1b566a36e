"""Looking at all of a run's state, sensors included, while it waits for its controls."""

from __future__ import annotations

import numpy as np

from ..kernels.compiler.loading import bind, new_memory
from ..kernels.contact.samples import glance_at_contact
from ..kernels.stepping.glances import Glance, glance
from ..kernels.stepping.stretches import Stretch
from ..spec.description import Description
from .pack_run import PackedRun
from .readings import SensorReader, key_of
from .tree import Tree


class Glances:
    """`sample` has views of one row of each of a run's arrays, which `take` fills.

    Unless it `is_whole`, the totals and the reactions of fixed bodies are only right if a sensor needs them.
    """

    def __init__(self, packed: PackedRun, spec: Description, tree: Tree, is_whole: bool = False) -> None:
        memory, self._packed = new_memory(), packed
        self._row, self._views = packed.spare_row()
        self.sample, self._time = packed.views(self._row), np.zeros(1)
        self._record = memory.record(
            Glance,
            row=self._row.start,
            time=memory.shared(float, self._time),
            stretches=memory.rows(Stretch, [{"words": memory.shared(float, view)} for view in self._views]),
            output=packed.output,
            islands=packed.record.islands,
            of_contact=memory.tasks([(glance_at_contact, packed.world.record)] if packed.world else []),
        )
        self._glance, self._reader = bind(glance, self._record, brief=True), None
        self._needs_sums = is_whole or any(
            not tree.nodes[sensor.body].carrier and {"force", "torque"} & set(sensor.quantities)
            for sensor in spec.sensors
        )
        if spec.sensors:
            self._reader = SensorReader(spec, tree)
            self._reader.aim(self.sample, self._time)

    def reseed(self, seed: int | None) -> None:
        if self._reader:
            self._reader.record.seed = 0 if seed is None else key_of(seed)

    def take(self, time: float) -> None:
        self._time[0] = time
        self._glance()
        if self._needs_sums:
            self._packed.sum_chunks(self._row)
        if self._reader:
            self._reader.run()

    def clear(self) -> None:
        """Leave the row empty, as a run that drops samples needs it."""
        for view in self._views:
            view[:] = 0.0
