"""The specific force at a point: its acceleration, less that of gravity there."""

from __future__ import annotations

from ..algebra.rotations import Pose
from ..algebra.spatial import acceleration_at
from ..algebra.vectors import diagonal, transpose
from ..dynamics.kinematics import put_vector
from ..dynamics.system import Body, System
from ..forces.planets import Attractor, pull_of
from ..language import Record, Table, routine
from ..stepping.recording import Output


class Accelerometer(Record):
    body: Body
    frame: Pose  # in the body's
    column: int


class Accelerometers(Record):
    system: System
    output: Output
    planets: Table[Attractor]
    rows: Table[Accelerometer]


@routine
def record_specific_forces(sensors: Accelerometers) -> None:
    output = sensors.output
    for sensor in sensors.rows:
        link, frame = sensor.body.link, sensor.body.frame * sensor.frame
        arm = link.pose.rotation * frame.position
        felt = acceleration_at(link.drift + link.response, link.velocity.angular, arm).linear
        # A planet does not pull on what is fixed, which is so held against it.
        for planet in sensors.planets:
            felt -= pull_of(planet, link.pose.position + arm, 1.0, diagonal(0.0))[0].force
        at = output.sample * output.sensor_width + sensor.column
        put_vector(output.sensors, at, transpose(link.pose.rotation * frame.rotation) * felt)
