"""An island's constraints as a law of motion: they correct its accelerations, and report their forces."""

from __future__ import annotations

from ..algebra.spatial import motion_at, power
from ..dynamics.system import Link
from ..integrators.stepper import Stepper, revisit
from ..language import Record, Routine, Table, call, kernel, part, routine
from .active_set import ActiveSet, begin, rows_in
from .choice import Choice
from .rows import CONE, JOINTS, TENDON, Row, measure
from .terms import add_joint_terms


class Constraints(Record):
    stepper: Stepper
    equalities: Table[Row]
    bounded: Table[Row]
    solver: ActiveSet
    solve: Routine
    move_links: Routine
    # It is kept through a step, since off the constraint, where a step's stages lie, redundant rows only look
    # independent.
    choice: Choice

    has_locks: bool  # the last evaluation may have left joints locked in the articulated-body factors
    switched: int  # from 1: the bounded row at whose switch the last step ended
    vanished: int  # from 1: an equality that a singular pose has left without a Jacobian
    worst: int  # the equality that is most open, and by how much of its unit
    gap: float
    slip: float


class DrivenLink(Record):
    constraints: Constraints
    link: Link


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
    elif row.kind == TENDON:
        for share in row.shares:
            share.link.dofs[0].effort += share.ratio * row.multiplier
    elif row.kind >= CONE:
        for dof in row.body.link.dofs:
            dof.effort += power(dof.axis, row.wrench) * row.multiplier
    else:
        row.body.applied += row.wrench * row.multiplier
        row.other.applied += row.other_wrench * row.multiplier


@routine
def constrain(constraints: Constraints) -> None:
    """Correct the accelerations so that they obey the active rows. Follows `accelerate_links`."""
    stepper, solver, busy = constraints.stepper, constraints.solver, False
    system = stepper.system
    if not stepper.is_unfinished:
        solver.is_solving, solver.least_scale = False, 0.0
        for row in solver.rows:
            # Within a step, nothing reads the others.
            if row.active or not stepper.stage:
                measure(row)
            row.residual, row.multiplier, busy = row.acceleration, row.last_force, busy or row.active
        stepper.work += len(solver.rows) // 2
        if stepper.is_unsettled or not busy:
            return
    call(constraints.solve, solver)
    stepper.is_unfinished = solver.is_solving
    if solver.is_solving:
        return
    for link in system.links:
        motion = motion_at(link.parent.correction, link.offset)
        for dof in link.dofs:
            dof.acceleration += solver.change[dof.index]
            motion += dof.axis * solver.change[dof.index]
        link.response, link.correction = link.response + motion, motion
    for index in rows_in(solver):
        note_force(solver.rows[index])
    for index in range(len(constraints.equalities), len(solver.rows)):
        row = solver.rows[index]
        row.last_force = row.multiplier
        system.power += row.multiplier * row.rate
        if row.active and not row.least < row.multiplier < row.most:
            system.regime += index + 1.0
        if row.kind == JOINTS and row.multiplier != 0 and solver.factor.equations[index].is_free:
            # Exactly, so that round-off cannot make it creep.
            row.body.link.dofs[0].acceleration = 0.0


@routine
def measure_driven_inertia(driven: DrivenLink) -> None:
    """Raise a joint's `driven_inertia` to what it feels through the equalities. Follows `constrain`."""
    constraints, solver, dof = driven.constraints, driven.constraints.solver, driven.link.dofs[0]
    if constraints.has_locks:
        revisit(constraints.stepper)
    # The bounded rows come last, and are left out.
    rows, solver.rows = solver.rows, constraints.equalities
    for row in solver.rows:
        row.residual = 0.0
    for index in range(len(solver.rows), len(rows)):
        solver.factor.equations[index].is_free = False
    begin(solver)
    for term in part(solver.room, 0, add_joint_terms(solver.room, 0, driven.link, 1.0)):
        solver.wrenches[term.link.dofs[0].index] += term.loads.x
    call(solver.push, solver)
    whole = solver.change[dof.index]
    while solver.is_solving:
        call(constraints.solve, solver)
    mobility, solver.rows = solver.change[dof.index], rows
    # At a dead centre it is endless, and says nothing of the rest of the stroke.
    if mobility > 1e-10 * whole and mobility * dof.driven_inertia < 1:
        dof.driven_inertia = 1 / mobility
