"""The least change of motion that satisfies the rows: Gauss's principle, for positions, speeds or accelerations.

The articulated-body factorisation is M = L D L'. In the coordinates x = sqrt(D) L' dv the mass matrix is the
identity, and a row's vector b = L^-1 J' / sqrt(D) takes one walk to the root. The task is then the shortest x
with b . x = -residual. Equalities are orthogonalised, which keeps the digits that forming J M^-1 J' would lose
near a singular pose. Bounded rows are solved in what freedom is left.
"""

from __future__ import annotations

from ..algebra.spatial import NO_WRENCH, Wrench, motion_at, power, wrench_from
from ..dynamics.system import Link, System
from ..integrators.stepper import Stepper
from ..language import Record, Routine, Scalar, Table, call, kernel, real, routine, sqrt
from .bounded import BoundedProblem
from .rows import CONE, JOINTS, Row, measure

# In the pure geometry, a row with less than this left of it adds nothing. Single-precision input is well below.
REDUNDANT = 1e-5


class Constraints(Record):
    stepper: Stepper
    equalities: Table[Row]
    bounded: Table[Row]
    dof_units: Table[float]  # a typical move of each freedom
    problem: BoundedProblem
    solve_bounded: Routine
    solve: Routine

    # The independent equalities, best first. They are kept through a step, since off the constraint, where a
    # step's stages lie, redundant rows only look independent.
    chosen: Table[int]
    rank: int
    weakest: float  # what was left of the last one
    change: Table[Scalar]  # x, and after `spread` the change in each freedom

    switched: int  # from 1: the bounded row at whose switch the last step ended
    worst: int  # the equality that is most open, and by how much of its unit
    gap: float
    slip: float


@kernel
def inner(a: Table[Scalar], b: Table[Scalar]) -> Scalar:
    total = 0.0
    for index in range(len(a)):
        total += a[index] * b[index]
    return total


@kernel
def add_scaled(total: Table[Scalar], vector: Table[Scalar], factor: Scalar) -> None:
    for index in range(len(total)):
        total[index] += factor * vector[index]


@kernel
def clear(vector: Table[Scalar]) -> None:
    for index in range(len(vector)):
        vector[index] = 0.0


@kernel
def walk_to_root(
    system: System, link: Link, wrench: Wrench, effort: Scalar, vector: Table[Scalar], loose: bool
) -> None:
    """Add the efforts that a wrench and an effort on a link's joint cause; with `loose`, as each joint gives way."""
    while link is not system.world:
        for dof in reversed(link.dofs):
            felt = power(dof.axis, wrench) + effort
            if loose:
                vector[dof.index] += felt * sqrt(dof.mobility)
                wrench -= dof.share * felt
            elif not dof.driven:
                vector[dof.index] += felt
        wrench, effort, link = wrench_from(wrench, link.offset), 0.0, link.parent


@kernel
def find_vector(system: System, row: Row, loose: bool) -> None:
    clear(row.vector)
    walk_to_root(system, row.body.link, row.wrench, row.factor, row.vector, loose)
    walk_to_root(system, row.other.link, row.other_wrench, row.other_factor, row.vector, loose)


@kernel
def strip(constraints: Constraints, vector: Table[Scalar], parts: Table[Scalar], count: int) -> None:
    """Take out of a vector its parts along the first chosen rows."""
    for place in range(count):
        basis = constraints.equalities[constraints.chosen[place]].vector
        parts[place] = inner(basis, vector)
        add_scaled(vector, basis, -parts[place])


@kernel
def normalize(row: Row) -> None:
    row.size = sqrt(inner(row.vector, row.vector))
    scale = 1 / row.size
    for index in range(len(row.vector)):
        row.vector[index] *= scale


@routine
def choose_rows(constraints: Constraints) -> None:
    """Gram-Schmidt with pivoting, on the geometry alone, so that masses have no say in what is redundant."""
    rows = constraints.equalities
    for row in rows:
        find_vector(constraints.stepper.system, row, False)
        row.active = False
        for index in range(len(row.vector)):
            row.vector[index] *= constraints.dof_units[index] / row.unit
    constraints.rank = 0
    while True:
        best, largest = -1, REDUNDANT * REDUNDANT
        for index in range(len(rows)):
            left = 0.0 if rows[index].active else real(inner(rows[index].vector, rows[index].vector))
            if left > largest:
                best, largest = index, left
        if best < 0:
            return
        normalize(rows[best])
        rows[best].active, constraints.chosen[constraints.rank] = True, best
        constraints.rank, constraints.weakest = constraints.rank + 1, real(rows[best].size)
        for row in rows:
            if not row.active:
                add_scaled(row.vector, rows[best].vector, -inner(row.vector, rows[best].vector))


@kernel
def solve_bounded_rows(constraints: Constraints) -> None:
    """Add their part to x, and take their share out of the equalities' multipliers."""
    system, problem, rows = constraints.stepper.system, constraints.problem, constraints.bounded
    problem.size = 0
    for index in range(len(rows)):
        row, place = rows[index], problem.size
        if row.active:
            find_vector(system, row, True)
            whole, problem.offsets[place] = (
                inner(row.vector, row.vector),
                row.residual + inner(row.vector, constraints.change),
            )
            strip(constraints, row.vector, row.parts, constraints.rank)
            # Where the equalities leave a joint no freedom, they carry its load.
            if inner(row.vector, row.vector) > 1e-20 * whole:
                problem.owners[place], problem.solution[place] = index, row.multiplier
                problem.least[place], problem.most[place] = row.least, row.most
                problem.size += 1
        row.multiplier = 0.0

    size = problem.size
    for i in range(size):
        for j in range(i + 1):
            entry = inner(rows[problem.owners[i]].vector, rows[problem.owners[j]].vector)
            problem.matrix[i * size + j] = problem.matrix[j * size + i] = entry
    call(constraints.solve_bounded, problem)
    for i in range(size):
        row = rows[problem.owners[i]]
        row.multiplier = problem.solution[i]
        add_scaled(constraints.change, row.vector, row.multiplier)
        for place in range(constraints.rank):
            constraints.equalities[constraints.chosen[place]].multiplier -= row.parts[place] * row.multiplier


@kernel
def spread(system: System, change: Table[Scalar]) -> None:
    """From x to the change in each freedom, and in each link's motion."""
    for link in system.links:
        motion = motion_at(link.parent.correction, link.offset)
        for dof in link.dofs:
            change[dof.index] = change[dof.index] * sqrt(dof.mobility) - power(motion, dof.share)
            motion += dof.axis * change[dof.index]
        link.correction = motion


@routine
def solve_rows(constraints: Constraints) -> None:
    """Cancel the residuals of the active rows. Leaves their multipliers, and the `change`."""
    system, change, rows = constraints.stepper.system, constraints.change, constraints.equalities
    clear(change)
    for row in rows:
        row.multiplier = 0.0
    for place in range(constraints.rank):
        row = rows[constraints.chosen[place]]
        find_vector(system, row, True)
        left = row.residual + inner(row.vector, change)
        strip(constraints, row.vector, row.parts, place)
        normalize(row)
        row.multiplier = -left / row.size
        add_scaled(change, row.vector, row.multiplier)
    solve_bounded_rows(constraints)

    # So far the multipliers belong to the orthogonal vectors; back-substitution gives those of the rows.
    for place in range(constraints.rank - 1, -1, -1):
        row = rows[constraints.chosen[place]]
        row.multiplier /= row.size
        for before in range(place):
            rows[constraints.chosen[before]].multiplier -= row.parts[before] * row.multiplier
    spread(system, change)


@routine
def apply_sliding_friction(constraints: Constraints) -> None:
    for row in constraints.bounded:
        if row.sliding != 0:
            dof = row.body.link.dofs[0]
            dof.effort -= row.friction * row.sliding
            constraints.stepper.system.power -= row.friction * row.sliding * dof.speed


@kernel
def note_force(row: Row) -> None:
    """Add a row's force to the efforts or applied wrenches, for the reactions. The accelerations have it already."""
    if row.kind == JOINTS:
        row.body.link.dofs[0].effort += row.factor * row.multiplier
        row.other.link.dofs[0].effort += row.other_factor * row.multiplier
    elif row.kind >= CONE:
        for dof in row.body.link.dofs:
            dof.effort += power(dof.axis, row.wrench) * row.multiplier
    else:
        row.body.applied += row.wrench * row.multiplier
        row.other.applied += row.other_wrench * row.multiplier


@routine
def constrain(constraints: Constraints) -> None:
    """Correct the accelerations so that they obey the active rows. Follows `accelerate_links`."""
    system, busy = constraints.stepper.system, False
    for rows in (constraints.equalities, constraints.bounded):
        for row in rows:
            measure(row)
            row.residual, row.multiplier, busy = row.acceleration, row.last_force, busy or row.active
    if not busy:
        return
    call(constraints.solve, constraints)
    for link in system.links:
        link.response += link.correction
        for dof in link.dofs:
            dof.acceleration += constraints.change[dof.index]
    for row in constraints.equalities:
        note_force(row)
    for row in constraints.bounded:
        note_force(row)
        row.last_force = row.multiplier
        system.power += row.multiplier * row.rate
        if (
            row.kind == JOINTS
            and row.active
            and row.multiplier != 0
            and row.least < row.multiplier < row.most
        ):
            # Exactly, so that round-off cannot make it creep.
            row.body.link.dofs[0].acceleration = 0.0


@routine
def measure_constrained_inertias(constraints: Constraints) -> None:
    """Raise each `driven_inertia` to what the freedom feels through the equalities. Follows `constrain`."""
    system, vector = constraints.stepper.system, constraints.change
    for link in system.links:
        if len(link.dofs) == 1 and len(constraints.equalities):
            clear(vector)
            walk_to_root(system, link, NO_WRENCH, 1.0, vector, True)
            whole = inner(vector, vector)
            strip(constraints, vector, constraints.equalities[0].parts, constraints.rank)
            mobility = inner(vector, vector)
            # At a dead centre it is endless, and says nothing of the rest of the stroke.
            if mobility > 1e-10 * whole and mobility * link.dofs[0].driven_inertia < 1:
                link.dofs[0].driven_inertia = 1 / mobility
