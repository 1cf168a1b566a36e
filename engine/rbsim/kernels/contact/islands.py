"""An island that can collide keeps its own smooth steps until something comes near.

Then it is engaged, and goes by leapfrog: a kick of all the forces, then a coast with none. Between two steps its
speeds lag its positions by the half kick that is `pending_kick`.
"""

from __future__ import annotations

from ..algebra.spatial import STILL, Motion
from ..algebra.vectors import ZERO, Mat3, Sym3, Vec3, cross, dot, norm, solve
from ..collision.colliders import Collider, velocity_at
from ..constraints.rows import Row, measure
from ..constraints.solver import Constraints
from ..dynamics.kinematics import vector_at
from ..integrators.stepper import Stepper, copy, revisit, visit
from ..language import (
    Record,
    Routine,
    Scalar,
    Table,
    Task,
    call,
    formula,
    kernel,
    part,
    real,
    routine,
    slope_size,
    sqrt,
)
from ..stepping.advance import SmoothIsland

SMOOTH, ENGAGED, ASLEEP, GROUND = range(4)
# In radians: a turn in a step so slight that it changes no speed.
NO_TURN = 1e-6


class ContactIsland(Record):
    index: int
    smooth: Table[SmoothIsland]  # just its own
    stepper: Stepper
    constraints: Constraints
    rows: Table[Row]  # the constraints' equalities, and then their bounded rows
    colliders: Table[Collider]
    coasting_laws: Table[Task]  # `move_links` and `accelerate_links`
    jumps: Table[Task]  # what happens at its breaks
    is_lone: bool
    may_sleep: bool
    depth: int  # the most freedoms between a link and the world
    floats: bool  # nothing but gravity and contact acts on it from outside
    size: float  # of its smallest link
    thickness: float  # of its thinnest collider
    reach: float  # of the cores, from their links' origins
    span: float  # of all of it
    mass: float
    fall_time: float  # for half its size
    longest_step: float

    state: int
    step_limit: float  # from the errors of its last steps
    has_failed: bool  # its last solve
    pending_kick: Scalar
    duration: Scalar  # of the coast to come
    pieces: int  # that the last one took
    balance: Scalar  # its energy less the work done on it
    speed: float  # in unit speeds, before its last solve
    open_for: float  # steps in which a loop of it has been pulled apart
    rough_until: float  # it has lately slid or landed
    still_time: float  # for how long it has been nearly still
    thinnest_near: float  # the least thickness of it and of what is near it in this tick
    spin: float  # of its fastest link, at the start of this tick
    travel: float  # how far any of it is to move in this tick
    impact_margin: float  # how far a blow may send it within this tick
    lands_hard: bool  # that may be one with no bounce, which a kick takes
    stray: float  # how far it has left its foreseen path in this tick
    least_margin: float  # and what follows from that for the next
    was_jolted: bool
    leader: int
    next_in_cluster: int
    first_pair: int  # of the cluster that it leads
    replaying: bool

    # As it stood at the start of a tick.
    remembered: int  # that tick
    first_q: Table[Scalar]
    first_y: Table[Scalar]
    first_kick: Scalar
    first_sample: int

    first: int  # in the solver's coordinates
    inverse_inertia_root: Mat3  # of a lone body: its spin for each of three coordinates
    pull: Table[Scalar]  # each freedom's acceleration by the forces
    change: Table[Scalar]  # of each speed, in the last kick
    shift: Table[Scalar]  # of each position, out of an overlap
    had_impulsive_kick: bool  # the last kick was more of a blow than a steady force
    saved_q: Table[Scalar]
    saved_y: Table[Scalar]
    total: Table[Scalar]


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
def place_colliders(island: ContactIsland) -> None:
    for collider in island.colliders:
        collider.pose = collider.link.pose * collider.mount


@kernel
def evaluate_island(island: ContactIsland, time: float, evaluate: Routine) -> None:
    island.stepper.start = time
    call(evaluate, island)
    place_colliders(island)


@kernel
def visit_coasting(island: ContactIsland) -> None:
    """Evaluate the stepper's `y` with no forces, into its spare row of slopes."""
    stepper, system = island.stepper, island.stepper.system
    laws, gravity = stepper.laws, system.gravity
    stepper.laws, system.gravity = island.coasting_laws, ZERO
    for dof in system.dofs:
        dof.given_acceleration = 0.0
    visit(stepper, system.time, len(stepper.method.nodes))
    stepper.laws, system.gravity = laws, gravity


@routine
def evaluate_forces(island: ContactIsland) -> None:
    """Evaluate its state, and split each acceleration into what it has when it coasts and the forces' pull."""
    stepper, system = island.stepper, island.stepper.system
    if island.is_lone:
        revisit(stepper)
        link = system.links[0]
        inertia, spin = link.inertia.rotational, link.velocity.angular
        link.coasting = Motion(-solve(inertia, cross(spin, inertia * spin)), ZERO)
        link.pull = link.drift + link.response + Motion(ZERO, system.gravity) - link.coasting
        island.inverse_inertia_root = _inverse_root(inertia)
        return

    turns = fastest_spin(island) * island.longest_step > NO_TURN
    if turns:
        copy(stepper.y0, stepper.y)
        visit_coasting(island)
    for link in system.links:
        link.coasting = link.drift + link.response if turns else STILL
    for dof in system.dofs:
        island.pull[dof.index] = -dof.acceleration if turns else 0.0
    for row in island.rows:
        if turns:
            measure(row)
        row.coasting = row.acceleration if turns else 0.0
    system.kick_span = island.longest_step
    revisit(stepper)
    system.kick_span = 0.0
    for link in system.links:
        link.pull = link.drift + link.response + Motion(ZERO, system.gravity) - link.coasting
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
def speed_of(island: ContactIsland) -> float:
    """How fast any of it moves, in unit speeds. Derivatives that are still changing count as motion."""
    speed = 0.0
    for number in part(island.stepper.y0, len(island.change), len(island.change)):
        speed = max(speed, 1e6 * slope_size(number))
    for collider in island.colliders:
        speed = max(speed, real(norm(velocity_at(collider, collider.pose.position).linear)))
    for link in island.stepper.system.links:
        speed = max(speed, real(norm(link.velocity.linear) + norm(link.velocity.angular) * island.size))
    return speed * island.fall_time / island.size
