"""From finished samples to sensors' readings. Specific forces and contacts' forces are in their columns already."""

from __future__ import annotations

from ..algebra.rotations import Pose, Quat, exp, rotation_of
from ..algebra.vectors import Vec3, cross, transpose
from ..dynamics.bodies import ANGULAR_VELOCITY, BODY_COLUMNS, ORIENTATION, VELOCITY
from ..dynamics.kinematics import put_quaternion, put_vector, quaternion_at, vector_at
from ..language import Record, Table, kernel, part, routine
from ..stepping.recording import Output
from .noise import normal_at
from .rays import Target, distance_to

# The first four are turned into the sensor's own axes.
OF_VECTORS = "gyro", "velocimeter", "force", "torque", "recorded", "position", "velocity", "angular_velocity"
QUANTITIES = *OF_VECTORS, "orientation", "range", "joint_position", "joint_speed"
GYRO, VELOCIMETER, FORCE, TORQUE, RECORDED, PLACE, SPEED, SPIN = range(8)
TURN, RANGE, JOINT_POSITION, JOINT_SPEED = range(8, 12)


class Flaw(Record):
    """Of one column."""

    noise: float
    bias: float
    key: int


class Gauge(Record):
    """One quantity of one sensor."""

    quantity: int
    column: int
    body: int
    link: int  # as a target's
    position: Vec3
    orientation: Quat
    anchor: Vec3  # of its body's joint
    coordinate: int  # in q or v
    directions: Table[float]
    max_range: float
    flaws: Table[Flaw]


class Readings(Record):
    output: Output
    times: Table[float]  # of its rows
    seed: int
    gauges: Table[Gauge]
    targets: Table[Target]


@kernel
def error_of(readings: Readings, flaw: Flaw, time: float) -> float:
    return flaw.bias + flaw.noise * normal_at(flaw.key ^ readings.seed, time) if flaw.noise > 0 else flaw.bias


@kernel
def pose_in(rows: Table[float], body: int) -> Pose:
    at = body * BODY_COLUMNS
    return Pose(rotation_of(quaternion_at(rows, at + ORIENTATION)), vector_at(rows, at))


@kernel
def vector_of(gauge: Gauge, output: Output, row: int) -> Vec3:
    """A quantity that is a vector, in the world's axes."""
    body, quantity = row * output.body_count + gauge.body, gauge.quantity
    pose, spin = (
        pose_in(output.bodies, body),
        vector_at(output.bodies, body * BODY_COLUMNS + ANGULAR_VELOCITY),
    )
    if quantity in (GYRO, SPIN):
        return spin
    if quantity in (VELOCIMETER, SPEED):
        return vector_at(output.bodies, body * BODY_COLUMNS + VELOCITY) + cross(
            spin, pose.rotation * gauge.position
        )
    if quantity == PLACE:
        return pose * gauge.position
    force = vector_at(output.reactions, 6 * body + 3)
    if quantity == FORCE:
        return force
    return vector_at(output.reactions, 6 * body) + cross(
        pose.rotation * (gauge.anchor - gauge.position), force
    )


@kernel
def read_ranges(readings: Readings, gauge: Gauge, frame: Pose, time: float, found: Table[float]) -> None:
    for ray in range(len(found)):
        direction, distance = frame.rotation * vector_at(gauge.directions, 3 * ray), gauge.max_range
        for target in readings.targets:
            if target.link != gauge.link and target.appears_at <= time:
                distance = distance_to(target, frame.position, direction, distance)
        if distance < gauge.max_range:
            distance = min(max(distance + error_of(readings, gauge.flaws[ray], time), 0.0), gauge.max_range)
        found[ray] = distance


@kernel
def read_gauge(readings: Readings, gauge: Gauge, row: int, time: float) -> None:
    output, quantity, flaws = readings.output, gauge.quantity, gauge.flaws
    found, body = (
        part(output.sensors, row * output.sensor_width + gauge.column, len(flaws)),
        row * output.body_count + gauge.body,
    )
    turn = quaternion_at(output.bodies, body * BODY_COLUMNS + ORIENTATION) * gauge.orientation
    if quantity == RANGE:
        frame = Pose(rotation_of(turn), pose_in(output.bodies, body) * gauge.position)
        read_ranges(readings, gauge, frame, time, found)
        return
    if quantity == TURN:
        errors = Vec3(
            error_of(readings, flaws[0], time),
            error_of(readings, flaws[1], time),
            error_of(readings, flaws[2], time),
        )
        put_quaternion(output.sensors, row * output.sensor_width + gauge.column, turn * exp(errors))
        return
    if quantity == JOINT_POSITION:
        found[0] = output.q[row * output.nq + gauge.coordinate]
    elif quantity == JOINT_SPEED:
        found[0] = output.v[row * output.nv + gauge.coordinate]
    elif quantity != RECORDED:
        vector = vector_of(gauge, output, row)
        put_vector(found, 0, transpose(rotation_of(turn)) * vector if quantity < RECORDED else vector)
    for column in range(len(found)):
        found[column] += error_of(readings, flaws[column], time)


@routine
def read_sensors(readings: Readings) -> None:
    output = readings.output
    for row in range(len(readings.times)):
        for target in readings.targets:
            target.pose = pose_in(output.bodies, row * output.body_count + target.body) * target.mount
        for gauge in readings.gauges:
            read_gauge(readings, gauge, row, readings.times[row])
