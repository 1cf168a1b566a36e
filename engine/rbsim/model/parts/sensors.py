"""Packing what an island records for its sensors. `model/readings.py` does the rest."""

from __future__ import annotations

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
        }
        for sensor in setup.spec.sensors
        if sensor.body in own.bodies and "accelerometer" in sensor.quantities
    ]
    planets = packed.memory.table(Attractor, len(setup.spec.planets))
    for place, planet in enumerate(setup.spec.planets):
        planets[place] = attractor_of(planet)
    kinds = accelerometers.Accelerometers, accelerometers.Accelerometer
    packed.add_rows(
        Phase.RECORD, accelerometers.record_specific_forces, kinds, rows, output=setup.output, planets=planets
    )
