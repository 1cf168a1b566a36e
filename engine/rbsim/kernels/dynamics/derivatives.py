"""The slopes of inverse and forward dynamics, after Singh, Russell and Wensing.

Here spatial vectors are true ones, in world axes about the origin of their tree's root. A free joint is three
sliders and a ball, and a planar one two sliders and a hinge. For freedom j at or before i, with I, B and f summed
over all that i moves, and v and a those of the frame that carries j:

    S' = v x S        S" = a x S + v x S'        R = S' + (v after the joint) x S

    d tau_i / d q_j = S_i . (B S'_j + I S"_j)        d tau_j / d q_i = S_j . (B S'_i + I S"_i + S_i x* f)
    d tau_i / d v_j = S_i . (B S_j + I R_j)          d tau_j / d v_i = S_j . (B S_i + I R_i)

B m = v x* I m - I (v x m) + m x* I v reads only the angular part of m. The slopes of forward dynamics are those of
inverse dynamics times -M^-1, which the articulated-body factors apply to a pack of columns at a time.
"""

from __future__ import annotations

from ..algebra.spatial import (
    NO_WRENCH,
    STILL,
    Inertia,
    Motion,
    Wrench,
    inertia_from,
    motion_at,
    power,
    wrench_from,
)
from ..algebra.vectors import ZERO, Mat3, Vec3, cross, dot, full, skew, transpose
from ..language import Record, Scalar, Table, Task, call, formula, kernel, part, routine, run_all, value
from .aba import massless_dof
from .kinematics import put_vector, turns_freely, vector_at
from .queries import MASSLESS, Query, accept, load_positions
from .system import Link

# What `apply_inverse_mass` reads of each freedom: its axis, its share and its mobility.
FACTOR_COLUMNS = 13


@value
class Subtree:
    inertia: Inertia
    whirl: Mat3  # the torque of B
    momentum: Vec3
    force: Wrench

    def __add__(self, other: Subtree) -> Subtree:
        return Subtree(
            self.inertia + other.inertia,
            self.whirl + other.whirl,
            self.momentum + other.momentum,
            self.force + other.force,
        )


class LinkSlopes(Record):
    link: Link
    parent: LinkSlopes  # that of a root is a spare, and stands for the world
    place: Vec3
    velocity: Motion
    acceleration: Motion
    subtree: Subtree


class DofSlopes(Record):
    axis: Motion
    rate: Motion
    curvature: Motion
    both_rates: Motion


class Columns(Record):
    """The columns that `apply_inverse_mass` works on.

    Its Scalars are packs. Both matrices have a row of `width` packs for each freedom.
    """

    parents: Table[int]  # the freedom before each; that of a root is one past the last
    factors: Table[float]
    width: int
    given: Table[Scalar]
    answers: Table[Scalar]
    state: Table[int]  # one number, shared with the caller
    forces: Table[Wrench]
    motions: Table[Motion]


class SlopeQuery(Record):
    """A query for the slopes of the dynamics.

    Each row of a matrix has the slopes in q, then in v. For forward dynamics those in tau follow.
    """

    query: Query
    world: LinkSlopes
    links: Table[LinkSlopes]
    dofs: Table[DofSlopes]
    parents: Table[int]
    width: int
    matrix: Table[float]
    factors: Table[float]
    solve: Table[Task]  # `apply_inverse_mass`, compiled for packs
    state: Table[int]


@formula
def _across(a: Motion, b: Motion) -> Motion:
    return Motion(cross(a.angular, b.angular), cross(a.angular, b.linear) + cross(a.linear, b.angular))


@formula
def _across_force(a: Motion, f: Wrench) -> Wrench:
    return Wrench(cross(a.angular, f.torque) + cross(a.linear, f.force), cross(a.angular, f.force))


@formula
def _own_subtree(inertia: Inertia, velocity: Motion, acceleration: Motion) -> Subtree:
    momentum = inertia * velocity
    half = skew(velocity.angular) * full(inertia.rotational) - skew(velocity.linear) * skew(inertia.moment)
    whirl = half + transpose(half) - skew(momentum.torque)
    return Subtree(inertia, whirl, momentum.force, inertia * acceleration + _across_force(velocity, momentum))


@formula
def _whirled(subtree: Subtree, spin: Vec3) -> Wrench:
    return Wrench(subtree.whirl * spin, cross(spin, subtree.momentum) * 2)


@kernel
def sweep_outwards(request: SlopeQuery) -> None:
    """Find each link's motion and the rates of its axes. Follows `move_links`. Takes each freedom's `acceleration`."""
    for slopes in request.links:
        link, parent = slopes.link, slopes.parent
        place = ZERO if parent is request.world else parent.place + link.offset
        velocity, acceleration = parent.velocity, parent.acceleration
        first, last = link.dofs[0].index, link.dofs[0].index + len(link.dofs)
        while first < last:
            count = 3 if turns_freely(link) and last - first == 3 else 1
            added = pushed = STILL
            for dof in part(request.query.system.dofs, first, count):
                own, axis = request.dofs[dof.index], motion_at(dof.axis, -place)
                rate = _across(velocity, axis)
                own.axis, own.rate, own.both_rates = axis, rate, rate * 2
                own.curvature = _across(acceleration, axis) + _across(velocity, rate)
                added, pushed = added + axis * dof.speed, pushed + axis * dof.acceleration + rate * dof.speed
            for own in part(request.dofs, first, count if count > 1 else 0):
                own.both_rates += _across(added, own.axis)
            velocity, acceleration, first = velocity + added, acceleration + pushed, first + count
        slopes.place, slopes.velocity, slopes.acceleration = place, velocity, acceleration
        slopes.subtree = _own_subtree(inertia_from(link.inertia, place), velocity, acceleration)


@kernel
def sweep_inwards(request: SlopeQuery, matrix: Table[float], sign: float) -> None:
    """Write the slopes of the efforts, times `sign`, into `matrix`.

    Entries for freedoms on different branches are left as they are.
    """
    dofs, parents, size, width = request.dofs, request.parents, len(request.dofs), request.width
    for slopes in reversed(request.links):
        link, subtree = slopes.link, slopes.subtree
        last = link.dofs[0].index + len(link.dofs) - 1
        for i in range(link.dofs[0].index, last + 1):
            own, row = dofs[i], part(matrix, i * width, width)
            axis = own.axis * sign
            heavy = subtree.inertia * axis
            whirled = transpose(subtree.whirl) * axis.angular + cross(subtree.momentum, axis.linear) * 2
            by_q = _whirled(subtree, own.rate.angular) + subtree.inertia * own.curvature
            by_q = (by_q + _across_force(own.axis, subtree.force)) * sign
            by_v = (_whirled(subtree, own.axis.angular) + subtree.inertia * own.both_rates) * sign
            in_ball = turns_freely(link) and i > last - 3
            j, joint_start = (last, last - 2) if in_ball else (i, i)
            while j < size:
                other = dofs[j]
                row[j] = dot(whirled, other.rate.angular) + power(other.curvature, heavy)
                row[size + j] = dot(whirled, other.axis.angular) + power(other.both_rates, heavy)
                if j < joint_start:
                    matrix[j * width + i], matrix[j * width + size + i] = (
                        power(other.axis, by_q),
                        power(other.axis, by_v),
                    )
                j = parents[j]
        if slopes.parent is not request.world:
            slopes.parent.subtree += subtree


@routine
def apply_inverse_mass(columns: Columns) -> None:
    parents, width, forces, motions = columns.parents, columns.width, columns.forces, columns.motions
    size = len(parents)
    answer = part(columns.answers, columns.state[0] * size * width, size * width)
    for column in range(width):
        for i in range(size - 1, -1, -1):
            factors, force = part(columns.factors, i * FACTOR_COLUMNS, FACTOR_COLUMNS), forces[i]
            left = columns.given[i * width + column] - power(
                Motion(vector_at(factors, 0), vector_at(factors, 3)), force
            )
            answer[i * width + column], forces[i] = left * factors[12], NO_WRENCH
            if parents[i] < size:
                forces[parents[i]] += force + Wrench(vector_at(factors, 6), vector_at(factors, 9)) * left
        for i in range(size):
            factors, motion = part(columns.factors, i * FACTOR_COLUMNS, FACTOR_COLUMNS), motions[parents[i]]
            found = answer[i * width + column] - power(
                motion, Wrench(vector_at(factors, 6), vector_at(factors, 9))
            )
            answer[i * width + column] = found
            motions[i] = motion + Motion(vector_at(factors, 0), vector_at(factors, 3)) * found


@kernel
def load_state(query: Query, state: int) -> Scalar:
    """Load one state and move the links.

    What is given counts both as the efforts and as the accelerations. Returns the sum of it all.
    """
    system, total = query.system, 0.0
    load_positions(query, state)
    for dof in system.dofs:
        at = state * len(system.dofs) + dof.index
        dof.speed, dof.given_acceleration = query.v[at], 0.0
        dof.effort = dof.acceleration = query.given[at]
        total += dof.speed + dof.effort
    call(query.move, system)
    for link in system.links:
        total += link.demand.torque.x
    return total


@routine
def inverse_dynamics_slopes(request: SlopeQuery) -> None:
    """Find each state's slopes of the efforts in q and v. The answer must start as zeros."""
    query, size = request.query, len(request.dofs) * request.width
    for state in range(query.states):
        if not accept(query, state, load_state(query, state)):
            return
        sweep_outwards(request)
        sweep_inwards(request, part(query.answer, state * size, size), 1.0)


@routine
def forward_dynamics_slopes(request: SlopeQuery) -> None:
    query, system = request.query, request.query.system
    for state in range(query.states):
        if not accept(query, state, load_state(query, state)):
            return
        call(query.accelerate, system)
        query.failed_dof = massless_dof(system)
        if query.failed_dof >= 0:
            query.status = MASSLESS
            return
        sweep_outwards(request)
        sweep_inwards(request, request.matrix, -1.0)
        for slopes in request.links:
            for dof in slopes.link.dofs:
                factors = part(request.factors, dof.index * FACTOR_COLUMNS, FACTOR_COLUMNS)
                axis, share = request.dofs[dof.index].axis, wrench_from(dof.share, slopes.place)
                put_vector(factors, 0, axis.angular)
                put_vector(factors, 3, axis.linear)
                put_vector(factors, 6, share.torque)
                put_vector(factors, 9, share.force)
                factors[12] = dof.mobility
        request.state[0] = state
        run_all(request.solve)
