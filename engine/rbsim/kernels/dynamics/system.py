"""A forest of links, and what the algorithms leave in it.

A link is a moving body together with all that is welded to it. Its frame sits at its joint, with a hinge's or
slider's axis along z. Spatial quantities are in world axes about the link's own origin, and accelerations are
the plain ones of that point, less gravity.
"""

from __future__ import annotations

from ..algebra.rotations import Pose, Quat
from ..algebra.spatial import Articulated, Inertia, Motion, Wrench
from ..algebra.vectors import Vec3
from ..language import Record, Scalar, Table

REVOLUTE, HELICAL, PRISMATIC, PLANAR, SPHERICAL, FREE = range(6)


class Dof(Record):
    """One freedom of a joint."""

    index: int  # in its system
    least_pivot: float  # an inertia at or below this is round-off, and counts as none

    speed: Scalar
    effort: Scalar
    given_acceleration: Scalar  # what inverse dynamics is asked for; zero otherwise
    acceleration: Scalar

    axis: Motion  # the link's motion at unit speed
    pivot: Scalar  # the inertia felt along the axis
    share: Wrench  # the wrench that the axis needs, per unit of pivot


class Link(Record):
    parent: Link
    joint: int
    q: Table[Scalar]
    dofs: Table[Dof]
    placement: Pose  # the joint's fixed side, in the parent's frame
    pitch: Scalar
    own_inertia: Inertia  # in its own axes

    # Where its coordinates stand in the user's q and v, which follow a free body's origin and not the link's.
    public_q: int
    public_v: int
    body_origin: Vec3

    pose: Pose
    offset: Vec3  # from the parent's origin
    velocity: Motion
    drift: Motion  # the acceleration when each joint has just its given one
    inertia: Inertia
    demand: Wrench  # what that acceleration needs, less the forces applied
    articulated: Articulated
    response: Motion  # the acceleration on top of the drift


class Body(Record):
    """One of the user's bodies, as a frame on a link."""

    index: int  # in the model
    link: Link
    frame: Pose
    orientation: Quat  # as last reported, to keep the sign steady


class State(Record):
    """A quantity besides q and v that is integrated, such as a lagging motor's speed."""

    level: Scalar
    rate: Scalar


class System(Record):
    world: Link
    links: Table[Link]  # parents first
    dofs: Table[Dof]
    bodies: Table[Body]
    q: Table[Scalar]
    gravity: Vec3

    # In a run.
    time: float
    epoch: float  # just after the step's start: it picks the piece of whatever is piecewise in time
    states: Table[State]
    power: Scalar  # of all forces that have no potential
    stored_energy: Scalar  # the potential of all forces but gravity
