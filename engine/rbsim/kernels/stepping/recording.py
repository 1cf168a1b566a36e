"""Writing a system's state into the arrays of a trajectory."""

from __future__ import annotations

from ..algebra.rotations import rotation_of
from ..algebra.spatial import wrench_from
from ..algebra.vectors import cross
from ..dynamics.bodies import BODY_COLUMNS, write_bodies
from ..dynamics.kinematics import put_vector, quaternion_at, vector_at
from ..dynamics.system import FREE, Body, System
from ..language import Record, Scalar, Table, kernel, part, routine


class Output(Record):
    """The samples of a run. Each table has a row per sample, in the user's order."""

    first: int  # the sample in the first row
    sample: int  # the row being written
    nq: int
    nv: int
    body_count: int
    control_count: int
    rotor_count: int
    thruster_count: int
    sensor_width: int
    q: Table[Scalar]
    v: Table[Scalar]
    bodies: Table[Scalar]
    totals: Table[Scalar]
    reactions: Table[Scalar]  # for each body, torque then force
    controls: Table[Scalar]
    efforts: Table[Scalar]
    rotors: Table[Scalar]
    thrusters: Table[Scalar]
    contact_forces: Table[Scalar]
    sensors: Table[Scalar]
    # Islands that run side by side must not add to one number, so each chunk of them has its own totals and these.
    support_count: int
    support_loads: Table[Scalar]


class Recording(Record):
    system: System
    output: Output


@kernel
def write_coordinates(system: System, output: Output) -> None:
    for link in system.links:
        q = part(output.q, output.sample * output.nq + link.public_q, len(link.q))
        v = part(output.v, output.sample * output.nv + link.public_v, len(link.dofs))
        for index in range(len(q)):
            q[index] = link.q[index]
        for index in range(len(v)):
            v[index] = link.dofs[index].speed
        if link.joint == FREE:
            rotation = rotation_of(quaternion_at(q, 3))
            put_vector(q, 0, vector_at(q, 0) + rotation * link.body_origin)
            put_vector(v, 0, vector_at(v, 0) + rotation * cross(vector_at(v, 3), link.body_origin))


@routine
def record_coordinates(recording: Recording) -> None:
    write_coordinates(recording.system, recording.output)


@routine
def record_state(recording: Recording) -> None:
    system, output = recording.system, recording.output
    write_coordinates(system, output)
    width = output.body_count * BODY_COLUMNS
    write_bodies(system, part(output.bodies, output.sample * width, width))


@kernel
def add_load(loads: Table[Scalar], row: int, body: Body) -> None:
    load = wrench_from(body.load, -(body.link.pose.rotation * body.anchor))
    put_vector(loads, 6 * row, vector_at(loads, 6 * row) + load.torque)
    put_vector(loads, 6 * row + 3, vector_at(loads, 6 * row + 3) + load.force)


@routine
def record_reactions(recording: Recording) -> None:
    """Add the joints' reactions and the supports' loads to the sample. Follows `find_reactions`."""
    system, output = recording.system, recording.output
    for body in system.bodies:
        add_load(output.reactions, output.sample * output.body_count + body.index, body)
    for body in system.supports:
        add_load(output.support_loads, output.sample * output.support_count + body.support_column, body)
