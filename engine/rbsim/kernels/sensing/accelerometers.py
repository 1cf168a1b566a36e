"""The specific force at a point: its acceleration, less that of gravity there.

In contact it is what the last kick really did. The forces at a sample's own state would not add up to its speeds, since
stiff servos are implicit in a kick. An impact is spread over the time between two readings, so one of them has it.
"""

from __future__ import annotations

import math

from ..algebra.rotations import Pose
from ..algebra.spatial import Motion, acceleration_at, motion_at
from ..algebra.vectors import ZERO, Mat3, Vec3, diagonal, transpose
from ..constraints.active_set import ActiveSet
from ..contact.impact_times import least_bounce_of
from ..contact.islands import ASLEEP, ENGAGED, ContactIsland
from ..contact.solver import POINT, blocks_of
from ..contact.world import World, cluster_leader, kick_of
from ..dynamics.kinematics import put_vector, spread_speed_change
from ..dynamics.system import Body, System
from ..forces.applied import arm_of
from ..forces.planets import Attractor, pull_of
from ..language import Record, Table, kernel, larger, routine
from ..stepping.recording import Output

# Those that a sensor remembers. Any more within one interval are added to the last.
MOST_JOLTS = 16
# Of the interval: round-off in a time.
SAME_TIME = 1e-9


class Jolt(Record):
    time: float
    tick: int  # of contact, or zero
    change: Vec3  # of the velocity, in the world's axes


class Accelerometer(Record):
    body: Body
    frame: Pose  # in the body's
    column: int
    # In the last kick, and in its own axes: without contacts, and what they added.
    unhindered: Vec3
    hindrance: Vec3
    jolts: Table[Jolt]
    last_jolt: int


class Accelerometers(Record):
    system: System
    output: Output
    planets: Table[Attractor]
    rows: Table[Accelerometer]
    interval: float  # between two readings
    solver: ActiveSet  # of its constraints
    world: World
    islands: Table[ContactIsland]  # its own, if it can collide


@kernel
def axes_of(sensor: Accelerometer) -> Mat3:
    return sensor.body.link.pose.rotation * (sensor.body.frame.rotation * sensor.frame.rotation)


@kernel
def in_own_axes(sensor: Accelerometer, vector: Vec3) -> Vec3:
    return transpose(axes_of(sensor)) * vector


@kernel
def arm_to(sensor: Accelerometer) -> Vec3:
    return arm_of(sensor.body, sensor.frame.position)


@kernel
def evaluated(sensor: Accelerometer) -> Vec3:
    link = sensor.body.link
    return in_own_axes(
        sensor, acceleration_at(link.drift + link.response, link.velocity.angular, arm_to(sensor)).linear
    )


@kernel
def speed_change(sensor: Accelerometer, change: Motion) -> Vec3:
    return motion_at(change, arm_to(sensor)).linear


@kernel
def add_jolt(sensor: Accelerometer, interval: float, time: float, tick: int, change: Vec3) -> None:
    oldest, last = (sensor.last_jolt + 1) % len(sensor.jolts), sensor.jolts[sensor.last_jolt].time
    if last != time and (sensor.jolts[oldest].time < time - interval or last == -math.inf):
        sensor.last_jolt, sensor.jolts[oldest].change = oldest, ZERO
    jolt = sensor.jolts[sensor.last_jolt]
    jolt.time, jolt.tick, jolt.change = time, tick, jolt.change + change


@kernel
def has_landed(world: World, island: ContactIsland) -> bool:
    """Whether the kick has stopped one of its points, and so was an impact."""
    for block in blocks_of(world.solver):
        if block.kind == POINT and block.impulse.x > 0:
            pair = block.pair
            if island.index in (pair.a.island, pair.b.island) and block.point.approach > least_bounce_of(
                world, pair
            ):
                return True
    return False


@routine
def feel_solve(sensors: Accelerometers) -> None:
    """Follows each solve of contact that has changed speeds, in any cluster."""
    world, island = sensors.world, sensors.islands[0]
    if island.state != ENGAGED or island.leader != cluster_leader(world).index:
        return
    for sensor in sensors.rows:
        for jolt in sensor.jolts:
            # This tick is being taken again.
            if 0 < jolt.tick != world.ticks and jolt.time >= world.time:
                jolt.time = -math.inf
        change, kick = speed_change(sensor, sensor.body.link.correction), kick_of(world, island)
        if world.in_rounds:
            add_jolt(sensor, sensors.interval, world.now, world.ticks, change)
            continue
        news, sensor.unhindered = in_own_axes(sensor, change) - sensor.hindrance * kick, evaluated(sensor)
        if has_landed(world, island):
            add_jolt(sensor, sensors.interval, world.now, world.ticks, axes_of(sensor) * news)
        else:
            # As with contact's forces, a short kick knows little.
            sensor.hindrance += news * (1 / larger(kick, 0.5 * world.usual_step))


@routine
def feel_stop(sensors: Accelerometers) -> None:
    """Follows a solve that changes the speeds between smooth steps."""
    system = sensors.system
    if not (system.had_impact and system.time > 0):
        return
    spread_speed_change(system, sensors.solver.change)
    for sensor in sensors.rows:
        add_jolt(sensor, sensors.interval, system.time, 0, speed_change(sensor, sensor.body.link.correction))


@routine
def record_specific_forces(sensors: Accelerometers) -> None:
    system, output = sensors.system, sensors.output
    for sensor in sensors.rows:
        felt, place = evaluated(sensor), sensor.body.link.pose.position + arm_to(sensor)
        for island in sensors.islands:
            if island.state == ENGAGED:
                felt = sensor.unhindered + sensor.hindrance
            elif island.state == ASLEEP:
                felt = in_own_axes(sensor, -system.gravity)
        for jolt in sensor.jolts:
            if SAME_TIME < (system.time - jolt.time) / sensors.interval <= 1 + SAME_TIME:
                felt += in_own_axes(sensor, jolt.change * (1 / sensors.interval))
        # A planet does not pull on what is fixed, which is so held against it.
        for planet in sensors.planets:
            felt -= in_own_axes(sensor, pull_of(planet, place, 1.0, diagonal(0.0))[0].force)
        put_vector(output.sensors, output.sample * output.sensor_width + sensor.column, felt)
