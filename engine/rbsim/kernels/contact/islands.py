"""An island that can collide keeps its own smooth steps until something comes near.

Then it is engaged, and goes by leapfrog: a kick of all the forces, then a coast with none. Between two steps its
speeds lag its positions by the half kick that is `pending_kick`.
"""

from __future__ import annotations

import math

from ..algebra.rotations import Pose, rotation_of
from ..algebra.spatial import (
    NO_WRENCH,
    STILL,
    Motion,
    acceleration_at,
    inertia_from,
    motion_at,
    turned_inertia,
)
from ..algebra.vectors import ZERO, Mat3, Sym3, Vec3, cross, diagonal, dot, full, norm, solve, transpose
from ..collision.colliders import CYLINDER, Collider, tumble
from ..constraints.rows import Row, measure
from ..constraints.solver import Constraints
from ..dynamics.kinematics import quaternion_at, vector_at
from ..dynamics.system import Link
from ..integrators.stepper import Stepper, copy, revisit, visit
from ..language import (
    Record,
    Routine,
    Scalar,
    Table,
    Task,
    formula,
    inlined,
    kernel,
    larger,
    part,
    real,
    routine,
    run_all,
    slope_size,
    sqrt,
)
from ..stepping.advance import SmoothIsland

# One that rides is glued to another, which moves it.
SMOOTH, ENGAGED, ASLEEP, RIDING, GROUND = range(5)
# In radians: a turn in a step so slight that it changes no speed.
NO_TURN = 1e-6
# Of a chain's mass: what a link counts as having at least, while it is taken as a free body.
LEAST_INERTIA = 1e-9


class Rider(Record):
    """A lone body that is glued to another island's link."""

    island: ContactIsland
    link: Link
    frame: Pose  # of its own link, in that one
    shard: int
    evaluate: Routine  # `evaluate_forces`


class Carried(Record):
    collider: Collider


class ContactIsland(Record):
    # What is read of every island in a step comes first, where it shares lines of the cache.
    index: int
    state: int
    leader: int
    next_in_cluster: int
    first_pair: int  # of the cluster that it leads, from 1
    slab: int
    thinnest_near: float  # the least thickness of it and of what is near it in this tick
    impact_margin: float  # how far a blow may send it within this tick
    pending_kick: Scalar
    place: Vec3
    spin: float  # of its fastest link, as last placed
    pace: float  # how fast any of it moved then, in unit speeds
    speed: float  # the same before its last solve
    step_limit: float  # from the errors of its last steps
    was_heaped: bool  # in its last tick in contact
    is_squeezed: bool  # it lies deep in something
    has_failed: bool  # its last solve
    lands_hard: bool  # a blow may be one with no bounce, which a kick takes
    still_time: float  # for how long it has been nearly still
    last_moved: float  # the time at which it was last more than nearly at rest, in a heap
    next_break: float
    first: int  # in the solver's coordinates
    caught_up: int  # the last tick to whose start it was brought
    first_sample: int  # the next to record, as that began

    is_lone: bool
    is_plain: bool  # it is one body, with no parts
    is_chain: bool  # the solver takes its links as free bodies, and joins them after each sweep
    is_passive: bool  # it has no parts, springs or dampers, which a longer step could upset
    may_sleep: bool
    is_steered: bool  # a control loop keeps correcting it, so its steps need fewer digits
    is_pushed: bool  # by any law but gravity
    floats: bool  # nothing but gravity and contact acts on it from outside
    size: float  # of its smallest link
    span: float  # of all of it
    fall_time: float  # for half its size
    longest_step: float
    links: Table[Link]
    depth: int  # the most freedoms between a link and the world
    thickness: float  # of its thinnest collider
    reach: float  # of the cores, from their links' origins
    mass: float
    smooth: Table[SmoothIsland]  # just its own
    stepper: Stepper
    constraints: Constraints
    rows: Table[Row]  # the constraints' equalities, and then their bounded rows
    colliders: Table[Collider]  # its own, and then its riders':
    carried: Table[Carried]
    riders: Table[Rider]
    pushes: Table[Task]  # all the laws of a plain body's forces
    listeners: Table[Task]  # they weigh what each solve does to its joints
    coasting_laws: Table[Task]  # `move_links` and `accelerate_links`
    deformers: Table[Task]  # they move the corners of its meshes
    deforming_pace: float
    jumps: Table[Task]  # what happens at its breaks

    duration: Scalar  # of the coast to come
    coasting_error: float  # that is allowed
    easing_sweeps: int  # in the last step of the heap that it leads
    pieces: int  # that the last one took
    balance: Scalar  # its energy less the work done on it
    open_for: float  # steps in which a loop of it has been pulled apart
    engaged_until: (
        float  # a steered one keeps to these steps through a hop, since its stiff servos are cheap in them
    )
    rough_until: float  # it has lately slid or landed
    travel: float  # how far any of it is to move in this tick
    stray: float  # how far it has left its foreseen path in this tick
    least_margin: float  # and what follows from that for the next
    was_jolted: bool
    replaying: bool
    was_recorded_asleep: bool

    # As it stood at the start of a tick.
    remembered: int  # that tick
    first_q: Table[Scalar]
    first_y: Table[Scalar]
    first_kick: Scalar

    pull: Table[Scalar]  # each freedom's acceleration by the forces
    drift: Table[Scalar]  # and without them, if it is steered
    change: Table[Scalar]  # of each speed, in the last kick
    # In that kick: the implicit inertia of each freedom, and the effort that its springs and servos thus really gave.
    implicit: Table[Scalar]
    efforts: Table[Scalar]
    shift: Table[Scalar]  # of each position, out of an overlap
    had_impulsive_kick: bool  # the last kick was more of a blow than a steady force
    saved_q: Table[Scalar]
    saved_y: Table[Scalar]
    total: Table[Scalar]


@inlined
def collider_count(island: ContactIsland) -> int:
    return len(island.colliders) + len(island.carried)


@inlined
def collider_at(island: ContactIsland, place: int) -> Collider:
    own = len(island.colliders)
    return island.colliders[place] if place < own else island.carried[place - own].collider


@formula
def _inverse_root(s: Sym3) -> Mat3:
    """E with E E' the inverse of s: Gram-Schmidt on the axes, with s as the metric."""
    columns: list[Vec3] = []
    for axis in Vec3(1.0, 0.0, 0.0), Vec3(0.0, 1.0, 0.0), Vec3(0.0, 0.0, 1.0):
        left = axis
        for column in columns:
            left -= column * dot(column, s * axis)
        columns.append(left / sqrt(dot(left, s * left)))
    return Mat3(*columns)


@kernel
def find_roots(island: ContactIsland) -> None:
    """Prepare its links to be taken as free bodies."""
    for link in island.links:
        least = 0.0 if island.is_lone else LEAST_INERTIA * island.mass
        own, mass = link.own_inertia, larger(link.own_inertia.mass, least)
        central = inertia_from(own, -own.moment / mass).rotational + diagonal(least * island.size**2)
        link.inverse_mass_root, link.own_inverse_root = 1 / sqrt(mass), _inverse_root(central)
        link.own_root = full(central) * link.own_inverse_root


@formula
def _squared(turn: Mat3) -> tuple[float, float]:
    """From the difference of two rotations: the squares of how far a unit can have moved, and one along z."""
    return real(0.5 * (dot(turn.x, turn.x) + dot(turn.y, turn.y) + dot(turn.z, turn.z))), real(
        dot(turn.z, turn.z)
    )


@routine
def place_colliders(island: ContactIsland) -> None:
    """Take the poses and motions from its links. Derivatives that are still changing count as motion."""
    speed = spin = 0.0
    if not island.is_plain:
        island.deforming_pace = 0.0
        run_all(island.deformers)
    for link in island.links:
        own = real(norm(link.velocity.angular))
        speed, spin = max(speed, real(norm(link.velocity.linear)) + own * island.size), max(spin, own)
    for at in range(collider_count(island)):
        collider = collider_at(island, at)
        link, before = collider.link, collider.pose
        pose = collider.pose = link.pose * collider.mount
        any_way, along_z = _squared(pose.rotation - before.rotation)
        turn = math.sqrt(along_z if collider.kind <= CYLINDER else any_way)
        collider.odometer += real(norm(pose.position - before.position)) + turn * collider.geometry.reach
        arm, turning = pose.position - link.pose.position, link.velocity.angular
        collider.motion, collider.tumbling = motion_at(link.velocity, arm), tumble(collider, turning)
        collider.felt = real(norm(acceleration_at(link.drift + link.response, turning, arm).linear))
        speed, island.place = max(speed, real(norm(collider.motion.linear))), pose.position
    for place in range(len(island.change)):
        speed = max(speed, 1e6 * slope_size(island.stepper.y0[len(island.change) + place]))
    island.spin, island.pace, island.is_squeezed = spin, speed * island.fall_time / island.size, False


@kernel
def evaluate_plain(island: ContactIsland) -> None:
    """All that changes of a plain body, without its laws."""
    link, q, y = island.links[0], island.stepper.q0, island.stepper.y0
    base, rate, inverse = link.placement, vector_at(y, 9), link.own_inverse_root
    rotation = base.rotation * rotation_of(quaternion_at(q, 3))
    link.pose = Pose(rotation, base * vector_at(q, 0))
    link.velocity = Motion(rotation * rate, base.rotation * vector_at(y, 6))
    link.inertia, link.inverse_root = turned_inertia(rotation, link.own_inertia), rotation * inverse
    turning = link.inverse_root * (transpose(inverse) * cross(link.own_inertia.rotational * rate, rate))
    link.coasting, link.response = Motion(turning, ZERO), Motion(turning, -link.drift.linear)
    link.pull = Motion(ZERO, -link.drift.linear)
    if len(island.pushes):
        link.demand, island.stepper.system.time = NO_WRENCH, island.stepper.start
        run_all(island.pushes)
        root = link.inverse_root
        pushed = Motion(root * (transpose(root) * link.demand.torque), link.demand.force / link.inertia.mass)
        link.response, link.pull = link.response - pushed, link.pull - pushed


@kernel
def visit_coasting(island: ContactIsland, passes: int) -> None:
    """Evaluate the stepper's `y` with no forces, into its spare row of slopes. The first pass gives only speeds."""
    stepper, system = island.stepper, island.stepper.system
    laws, gravity = stepper.laws, system.gravity
    stepper.laws, system.gravity = part(island.coasting_laws, 0, passes), ZERO
    for dof in system.dofs:
        dof.given_acceleration = 0.0
    visit(stepper, system.time, len(stepper.method.nodes))
    stepper.laws, system.gravity = laws, gravity


@routine
def evaluate_forces(island: ContactIsland) -> None:
    """Evaluate its state, and split each acceleration into what it has when it coasts and the forces' pull."""
    if island.is_plain:
        evaluate_plain(island)
        return
    stepper, system = island.stepper, island.stepper.system
    if island.is_lone:
        revisit(stepper)
        link = system.links[0]
        inertia, spin = link.inertia.rotational, link.velocity.angular
        link.coasting = Motion(-solve(inertia, cross(spin, inertia * spin)), ZERO)
        link.pull = link.drift + link.response + Motion(ZERO, system.gravity) - link.coasting
        link.inverse_root = link.pose.rotation * link.own_inverse_root
        return

    turns = fastest_spin(island) * island.longest_step > NO_TURN
    if turns:
        copy(stepper.y0, stepper.y)
        visit_coasting(island, 2)
    for link in system.links:
        link.coasting = link.drift + link.response if turns else STILL
    for dof in system.dofs:
        island.pull[dof.index] = -dof.acceleration if turns else 0.0
    for index in range(len(island.drift)):
        island.drift[index] = -island.pull[index]
    for row in island.rows:
        if turns:
            measure(row)
        row.coasting = row.acceleration if turns else 0.0
    system.kick_span = island.longest_step
    revisit(stepper)
    system.kick_span = 0.0
    for link in system.links:
        link.pull = link.drift + link.response + Motion(ZERO, system.gravity) - link.coasting
        if island.is_chain:
            link.center = link.inertia.moment * (link.inverse_mass_root * link.inverse_mass_root)
            link.inverse_root = link.pose.rotation * link.own_inverse_root
    for dof in system.dofs:
        island.pull[dof.index] += dof.acceleration


@kernel
def fastest_spin(island: ContactIsland) -> float:
    """A bound on the fastest spin of any of an island's links, from the stepper's speeds."""
    stepper, system = island.stepper, island.stepper.system
    if island.is_lone:
        return real(norm(vector_at(stepper.y0, 9)))
    fastest = 0.0
    for link in system.links:
        link.correction = link.parent.correction
        for dof in link.dofs:
            link.correction += dof.axis * stepper.y0[len(system.dofs) + dof.index]
        fastest = max(fastest, real(norm(link.correction.angular)))
    return fastest


@kernel
def is_in_heap(mine: ContactIsland, theirs: ContactIsland) -> bool:
    """Whether a pair is likely to be part of a heap in this tick."""
    return mine.was_heaped or theirs.was_heaped
