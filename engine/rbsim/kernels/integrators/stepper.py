"""The state of an integrator, and the slope of the equations of motion.

Within a step the unknowns are y = (d, v, states, work), where the displacement d lives in the tangent space at
the step's start: q = q0 + d, or q0 exp(d) for a rotation (Munthe-Kaas). So any Runge-Kutta method keeps its order,
and quaternions stay on the sphere.
"""

from __future__ import annotations

from ..algebra.rotations import exp, renormalized, turn_rate
from ..dynamics.kinematics import put_quaternion, put_vector, quaternion_at, turns_freely, vector_at
from ..dynamics.system import System
from ..language import Record, Routine, Scalar, Table, Task, call, kernel, part, routine, run_all
from .methods import Method


class Stepper(Record):
    system: System
    laws: Table[Task]  # in order, they take the system from its state to its accelerations
    evaluate: Routine
    method: Method
    tolerance: float
    leeways: Table[float]  # the tolerance of each entry of y, in those; empty if all are one
    has_loops: bool
    largest_step: float  # the only step, for a method without an error estimate

    start: float
    size: float
    end: float
    kept_share: float  # of the step, up to a switch within it
    was_cut: bool  # it ended at a switch or a limit of time, where a law may jump
    switch_due: float  # a time by which a switch is expected, if later than the start
    proposal: float  # for the next step's size
    worst: int  # the entry of y that limited the step, or broke it
    forced: bool  # the last step missed the tolerance
    stage: int  # the next of a step that has paused, else zero
    was_rejected: bool  # a try at this step
    first_regime: Scalar  # the system's, at the start
    last_regime: Scalar  # and in the latest stage
    has_kink: bool  # the stages' regimes differ

    part_count: int  # of its island, for the work of an evaluation
    work: int  # so far, in units of about one link's evaluation
    deadline: int  # the work at which to pause; zero for never
    is_unsettled: bool  # its state is about to be corrected, so the forces of constraints are of no use
    is_settled: bool  # the last settler has left the first slope, so it need not be found again
    may_lock: bool  # this evaluation may lock the joints that are held
    needs_factors: bool  # and must then leave the articulated-body factors as if it had not
    is_unfinished: bool  # the last law or settler has paused, and goes on when it is called again

    q0: Table[Scalar]
    y0: Table[Scalar]
    y1: Table[Scalar]  # at the end
    y: Table[Scalar]  # what `evaluate` reads
    slope: Table[Scalar]  # where `evaluate` writes
    slopes: Table[Scalar]  # a row per stage, and a spare one
    dense: Table[Scalar]  # a row per row of the method's
    dense_ready: bool


@kernel
def slope_row(stepper: Stepper, row: int) -> Table[Scalar]:
    return part(stepper.slopes, row * len(stepper.y), len(stepper.y))


@kernel
def copy(source: Table[Scalar], target: Table[Scalar]) -> None:
    for index in range(len(target)):
        target[index] = source[index]


@kernel
def displace(system: System, q0: Table[Scalar], d: Table[Scalar], q: Table[Scalar]) -> None:
    """q = q0 moved by d. The two may be one table."""
    if len(q) == len(system.dofs):
        for index in range(len(q)):
            q[index] = q0[index] + d[index]
        return
    at = column = 0
    for link in system.links:
        for _ in range(len(link.dofs) - 3 * turns_freely(link)):
            q[at] = q0[at] + d[column]
            at, column = at + 1, column + 1
        if turns_freely(link):
            put_quaternion(q, at, renormalized(quaternion_at(q0, at) * exp(vector_at(d, column))))
            at, column = at + 4, column + 3


@routine
def evaluate(stepper: Stepper) -> None:
    """Put the system in the state `y` at its present time, and find the slope there."""
    system, y, slope = stepper.system, stepper.y, stepper.slope
    nv = len(system.dofs)
    displace(system, stepper.q0, y, system.q)
    for dof in system.dofs:
        dof.speed, dof.effort, dof.implicit_inertia, dof.pivot_floor = y[nv + dof.index], 0.0, 0.0, 0.0
    for index in range(len(system.states)):
        system.states[index].level = y[2 * nv + index]
    system.power = system.stored_energy = system.regime = 0.0

    run_all(stepper.laws)

    for index in range(nv):
        slope[index], slope[nv + index] = system.dofs[index].speed, system.dofs[index].acceleration
    for link in part(system.links, 0, len(system.links) if len(system.q) > nv else 0):
        if turns_freely(link):
            at = link.dofs[len(link.dofs) - 3].index
            put_vector(slope, at, turn_rate(vector_at(y, at), vector_at(y, nv + at)))
    for index in range(len(system.states)):
        slope[2 * nv + index] = system.states[index].rate
    slope[len(y) - 1] = system.power
    stepper.work += 1 + len(system.links) + (len(system.bodies) - len(system.links) + stepper.part_count) // 4


@kernel
def is_due(stepper: Stepper) -> bool:
    return 0 < stepper.deadline <= stepper.work


@kernel
def try_visit(stepper: Stepper, time: float, slope: int) -> bool:
    """Evaluate the state `y`, writing its slope into that row. False if that has to be done again to finish it.

    It may lock the joints that are held. Unless `needs_factors`, no impulse can be solved for with what that leaves.
    """
    stepper.system.time, stepper.slope, stepper.may_lock = time, slope_row(stepper, slope), True
    call(stepper.evaluate, stepper)
    stepper.may_lock = False
    if not slope:
        stepper.first_regime = stepper.system.regime
    return not stepper.is_unfinished


@kernel
def try_revisit(stepper: Stepper) -> bool:
    copy(stepper.y0, stepper.y)
    return try_visit(stepper, stepper.start, 0)


@kernel
def visit(stepper: Stepper, time: float, slope: int) -> None:
    """Evaluate the state `y` with no locks, however long it takes."""
    stepper.system.time, stepper.slope = time, slope_row(stepper, slope)
    call(stepper.evaluate, stepper)
    while stepper.is_unfinished:
        call(stepper.evaluate, stepper)


@kernel
def revisit(stepper: Stepper) -> None:
    """Evaluate the step's start."""
    copy(stepper.y0, stepper.y)
    visit(stepper, stepper.start, 0)


@kernel
def revisit_unsettled(stepper: Stepper) -> None:
    stepper.is_unsettled = True
    revisit(stepper)
    stepper.is_unsettled = False


@kernel
def show_state(stepper: Stepper) -> None:
    """Give its system the coordinates at the step's start, and evaluate nothing."""
    system = stepper.system
    copy(stepper.q0, system.q)
    for dof in system.dofs:
        dof.speed = stepper.y0[len(system.dofs) + dof.index]


@routine
def keep_states(stepper: Stepper) -> None:
    """Take over the levels that laws have set, as some do at the start of a run."""
    states, first = stepper.system.states, 2 * len(stepper.system.dofs)
    for index in range(len(states)):
        stepper.y0[first + index] = states[index].level
