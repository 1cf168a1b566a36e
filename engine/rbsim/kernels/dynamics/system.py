"""A forest of links, and what the algorithms leave in it.

A link is a moving body together with all that is welded to it. Its frame sits at its joint, with a hinge's or
slider's axis along z. Spatial quantities are in world axes about the link's own origin, and accelerations are
the plain ones of that point, less gravity.
"""

from __future__ import annotations

from ..algebra.rotations import Pose, Quat
from ..algebra.spatial import Articulated, Inertia, Motion, Wrench
from ..algebra.vectors import Mat3, Sym3, Vec3
from ..language import Record, Scalar, Table

REVOLUTE, HELICAL, PRISMATIC, PLANAR, SPHERICAL, FREE = range(6)


class Dof(Record):
    """One freedom of a joint."""

    index: int  # in its system
    before: int  # the next on the way to the root, or -1
    least_pivot: float  # an inertia at or below this is round-off, and counts as none
    rotor_inertia: Scalar

    driven: bool  # it has its given acceleration, whatever the effort
    is_locked: bool  # for one solve, as if it were driven
    speed: Scalar
    effort: Scalar
    implicit_inertia: Scalar  # the inertia that makes its springs and dampers implicit, in a kick or a stage
    pivot_floor: Scalar  # the inertia with which its motor cannot pass its top speed within one step
    given_acceleration: Scalar  # what inverse dynamics is asked for, or a curve demands; else zero
    acceleration: Scalar

    axis: Motion  # the link's motion at unit speed
    rooted_axis: Motion  # the same about its tree's root, for the mass matrix
    pivot: Scalar  # the inertia felt along the axis
    mobility: Scalar  # its inverse, and zero if driven
    share: Wrench  # the wrench that the axis needs, per unit of pivot
    driven_inertia: Scalar  # for setting a motor's gains


class Link(Record):
    parent: Link
    joint: int
    first_q: int  # in its system
    q: Table[Scalar]
    dofs: Table[Dof]
    placement: Pose  # the joint's fixed side, in the parent's frame
    pitch: Scalar
    own_inertia: Inertia  # in its own axes

    # Where its coordinates stand in the user's q and v, which follow a free body's origin and not the link's.
    public_q: int
    public_v: int
    body_origin: Vec3

    sine: Scalar  # of a hinge's angle
    cosine: Scalar
    pose: Pose
    offset: Vec3  # from the parent's origin
    velocity: Motion
    drift: Motion  # the acceleration when each joint has just its given one
    inertia: Inertia
    demand: Wrench  # what that acceleration needs, less the forces applied
    articulated: Articulated
    response: Motion  # the acceleration on top of the drift
    correction: Motion  # what constraints last added
    node: int  # in an elimination, from 1; zero if it cannot be moved
    # In contact: its acceleration without forces, and what they add.
    coasting: Motion
    pull: Motion
    foreseen: Motion  # its velocity at the start of the tick
    # And what its joint bears, and the sum of force times arm for all that pulls on it.
    borne: Vec3
    leverage: Sym3
    # Where the solver takes it as a free body: its place in x, or zero, and what turns those numbers into its motion.
    first: int
    center: Vec3  # of mass, from its origin
    inverse_mass_root: Scalar
    inverse_root: Mat3  # E, with E E' the inverse of its inertia about that centre
    own_inverse_root: Mat3  # in its own axes
    own_root: Mat3  # the transpose of the inverse of that


class Body(Record):
    """One of the user's bodies, as a frame on a link."""

    index: int  # in the model
    support_column: int  # of one that is fixed: its place among those that a run's islands bear on
    parent: Body
    link: Link
    frame: Pose
    inertia: Inertia  # its own part of the link's
    anchor: Vec3  # of its joint, in the link's frame
    applied: Wrench
    load: Wrench  # what its joint exerts on it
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
    supports: Table[Body]  # bodies fixed to the world that it bears on, parents first
    q: Table[Scalar]
    gravity: Vec3
    free_fall: Vec3  # gravity times its bodies' scale, if they share one

    # In a run.
    time: float
    epoch: float  # just after the step's start: it picks the piece of whatever is piecewise in time
    states: Table[State]
    power: Scalar  # of all forces that have no potential
    stored_energy: Scalar  # the potential of all forces but gravity
    scaled_gravity_energy: Scalar  # what its bodies' scales add to the potential of gravity
    regime: Scalar  # a checksum of the rows and motors at their bounds; the laws have a kink where it changes
    had_impact: bool  # an impact has just changed its speeds
    stir: float  # the largest acceleration that fields and the wind give any of its bodies
    torn: bool  # a loop cannot be closed

    is_engaged: bool  # in contact, or near it
    engagements: int
    is_supported: bool  # contacts bear some of its weight
    last_kick: Scalar  # of the solve that has just changed its speeds; zero for an impact
    kick_span: float  # the step for which springs and dampers are made implicit
    implicit_span: float  # the same in a stage of the implicit method
