"""From links back to the user's bodies: poses, velocities and Jacobians."""

from __future__ import annotations

from ..algebra.rotations import quaternion_of
from ..algebra.spatial import motion_at
from ..algebra.vectors import Vec3
from ..language import Record, Scalar, Table, call, kernel, part, routine
from .kinematics import put_quaternion, put_vector
from .queries import Query, load_positions
from .system import Body, System

# A body's state is a row of its origin's position, its quaternion, and its linear and angular velocity.
POSITION, ORIENTATION, VELOCITY, ANGULAR_VELOCITY, BODY_COLUMNS = 0, 3, 7, 10, 13


@kernel
def write_bodies(system: System, rows: Table[Scalar]) -> None:
    for body in system.bodies:
        link, at = body.link, body.index * BODY_COLUMNS
        arm = link.pose.rotation * body.frame.position
        velocity = motion_at(link.velocity, arm)
        body.orientation = quaternion_of(link.pose.rotation * body.frame.rotation, body.orientation)
        put_vector(rows, at + POSITION, link.pose.position + arm)
        put_quaternion(rows, at + ORIENTATION, body.orientation)
        put_vector(rows, at + VELOCITY, velocity.linear)
        put_vector(rows, at + ANGULAR_VELOCITY, velocity.angular)


@routine
def forward_kinematics(query: Query) -> None:
    system = query.system
    width = len(system.bodies) * BODY_COLUMNS
    for state in range(query.states):
        load_positions(query, state)
        call(query.move, system)
        write_bodies(system, part(query.answer, state * width, width))


class PointQuery(Record):
    query: Query
    body: Body
    point: Vec3  # in the body's frame


@routine
def jacobian(request: PointQuery) -> None:
    """Find the Jacobian of a point of a body.

    Each state's answer is the transpose, a row of six per freedom, and must start as zeros.
    """
    query, system = request.query, request.query.system
    for state in range(query.states):
        load_positions(query, state)
        call(query.move, system)
        link = request.body.link
        arm = link.pose.rotation * (request.body.frame * request.point)
        while link is not system.world:
            for dof in link.dofs:
                column, at = motion_at(dof.axis, arm), 6 * (state * len(system.dofs) + dof.index)
                put_vector(query.answer, at, column.angular)
                put_vector(query.answer, at + 3, column.linear)
            arm += link.offset
            link = link.parent
