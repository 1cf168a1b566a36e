"""Packing what an island records for its sensors. `model/readings.py` does the rest."""

from __future__ import annotations

import math

from ...geometry.frames import Frame
from ...kernels.forces.planets import Attractor
from ...kernels.sensing import accelerometers
from ...spec.sensors import Accelerometers
from ..pack_island import PackedIsland, Phase
from ..pack_system import pose
from .registry import Order, packs
from .space import attractor_of


@packs(Order.GUARDS, Accelerometers)
def pack_accelerometers(packed: PackedIsland) -> None:
    setup, (own,) = packed.setup, packed.island.of(Accelerometers)
    rows = [
        {
            "body": packed.body(sensor.body),
            "frame": pose(Frame.of(sensor.orientation, sensor.position)),
            "column": setup.tree.sensor_columns[sensor.name].start
            + 3 * sensor.quantities.index("accelerometer"),
            "jolts": packed.memory.rows(
                accelerometers.Jolt, [{"time": -math.inf}] * accelerometers.MOST_JOLTS
            ),
        }
        for sensor in setup.spec.sensors
        if sensor.body in own.bodies and "accelerometer" in sensor.quantities
    ]
    planets = packed.memory.table(Attractor, len(setup.spec.planets))
    for place, planet in enumerate(setup.spec.planets):
        planets[place] = attractor_of(planet)
    rate = setup.settings.control_rate if setup.settings.controller else setup.settings.fps
    kinds = accelerometers.Accelerometers, accelerometers.Accelerometer
    packed.accelerometers = record = packed.add_rows(
        Phase.RECORD,
        accelerometers.record_specific_forces,
        kinds,
        rows,
        output=setup.output,
        planets=planets,
        interval=1 / rate,
    )
    if packed.constraints:
        record.solver = packed.constraints.solver
        packed.add(Phase.JOLT, accelerometers.feel_stop, record)
