"""A short way to the accelerations of a tree whose joints rest at limits or stick.

Joints that are coupled form a train, and any other joint is a train by itself. From one evaluation to the next the same
trains nearly always hold. So they are locked in the articulated-body algorithm, which costs nothing, and the guess is
checked: a held train must need an effort within its rows' bounds, and any other must give way to its load. That proves
the answer to be the active set's, which is only run if a few guesses fail.
"""

from __future__ import annotations

from ..algebra.spatial import Wrench, articulated, power, wrench_from
from ..dynamics.system import Link
from ..language import Record, Routine, Scalar, Table, call, clamp, inlined, kernel, part, routine
from .rows import Row
from .solver import Constraints

MOST_GUESSES = 5
# As a limit's last force, any above zero says that it holds.
HOLDING = 1.0


class Member(Record):
    link: Link
    ratio: Scalar  # its speed when the train's is one


class Stop(Record):
    """A limit or the dry friction of a member."""

    row: Row
    link: Link
    gain: Scalar  # the effort on the train for a unit multiplier


class Train(Record):
    members: Table[Member]
    stops: Table[Stop]
    is_touched: bool  # one of its rows is active
    is_held: bool


class Holding(Record):
    constraints: Constraints
    accelerate: Routine
    constrain: Routine
    trains: Table[Train]
    # As the forces left them.
    demands: Table[Wrench]
    efforts: Table[Scalar]


@inlined
def lock(train: Train) -> None:
    """Lock a train if one of its rows last held it, and else apply their last forces."""
    train.is_held = train.is_touched = False
    for stop in train.stops:
        row = stop.row
        row.multiplier = 0.0
        if row.active:
            train.is_touched = True
            train.is_held |= row.least < row.last_force < row.most
    if not train.is_touched:
        return
    for stop in train.stops:
        row = stop.row
        if row.active and not train.is_held:
            row.multiplier = row.most if row.last_force >= row.most else row.least
            stop.link.dofs[0].effort += row.factor * row.multiplier
    for member in train.members:
        member.link.dofs[0].is_locked = train.is_held


@kernel
def couple(holding: Holding) -> None:
    """Solve the couplings alone."""
    constraints, solver = holding.constraints, holding.constraints.solver
    rows, solver.rows = solver.rows, constraints.equalities
    for index in range(len(solver.rows), len(rows)):
        solver.factor.equations[index].is_free = False
    call(holding.constrain, constraints)
    while solver.is_solving:
        call(holding.constrain, constraints)
    solver.rows = rows


@kernel
def find_loads(holding: Holding) -> None:
    """Leave in each link's `demand` the wrench that passes through its joint."""
    system = holding.constraints.stepper.system
    for index in range(len(system.links)):
        link = system.links[index]
        link.demand = holding.demands[index] + link.inertia * link.response
    for link in reversed(system.links):
        if link.parent is not system.world:
            link.parent.demand += wrench_from(link.demand, link.offset)


@kernel
def bears_load(train: Train) -> bool:
    """Have the rows of a held train take up its load, one after another."""
    load, is_borne = 0.0, False
    for member in train.members:
        dof = member.link.dofs[0]
        load += (power(dof.axis, member.link.demand) - dof.effort) * member.ratio
    for stop in train.stops:
        row = stop.row
        if row.active and not is_borne:
            needed = load / stop.gain
            row.multiplier, is_borne = clamp(needed, row.least, row.most), row.least <= needed <= row.most
            load -= row.multiplier * stop.gain
        row.last_force = row.multiplier
    return is_borne


@kernel
def gives_way(train: Train) -> bool:
    """Whether a loose train moves as its rows' forces assume. If not, it is to be held next."""
    for stop in train.stops:
        row = stop.row
        row.last_force, acceleration = row.multiplier, row.factor * stop.link.dofs[0].acceleration
        if row.active and (acceleration > 0 if row.multiplier > 0 else acceleration < 0):
            row.last_force = 0.0 if row.friction > 0 else HOLDING
            return False
    return True


@kernel
def try_guess(holding: Holding) -> bool:
    stepper, is_any_held, must_couple = holding.constraints.stepper, False, False
    for train in holding.trains:
        lock(train)
        is_any_held |= train.is_held
        # Between steps the couplings' gaps are read.
        must_couple |= len(train.members) > 1 and not (train.is_held and stepper.stage > 0)
    call(holding.accelerate, stepper.system)
    if must_couple:
        couple(holding)
    if is_any_held:
        find_loads(holding)
    is_right = True
    for train in holding.trains:
        if train.is_touched:
            is_right &= bears_load(train) if train.is_held else gives_way(train)
            for member in train.members:
                member.link.dofs[0].is_locked = False
    return is_right


@kernel
def account_for_stops(holding: Holding) -> None:
    system = holding.constraints.stepper.system
    for index in range(len(holding.trains)):
        train = holding.trains[index]
        if train.is_touched and not train.is_held:
            system.regime += index + 1.0
            for stop in train.stops:
                system.power += stop.row.multiplier * stop.row.factor * stop.link.dofs[0].speed


@kernel
def reset_links(holding: Holding) -> None:
    links = holding.constraints.stepper.system.links
    for index in range(len(links)):
        links[index].demand, links[index].articulated = (
            holding.demands[index],
            articulated(links[index].inertia),
        )


@kernel
def refactor(holding: Holding) -> None:
    """Find the factors without locks, and keep the accelerations."""
    system, kept = holding.constraints.stepper.system, holding.constraints.solver.change
    for link in system.links:
        link.correction = link.response
    for dof in system.dofs:
        kept[dof.index] = dof.acceleration
    reset_links(holding)
    call(holding.accelerate, system)
    for link in system.links:
        link.response = link.correction
    for dof in system.dofs:
        dof.acceleration = kept[dof.index]


@routine
def accelerate_holding(holding: Holding) -> None:
    """Does the work of `accelerate_links` and `constrain`."""
    constraints, stepper = holding.constraints, holding.constraints.stepper
    system = stepper.system
    constraints.has_locks = stepper.may_lock and not stepper.is_unfinished
    if constraints.has_locks:
        for index in range(len(system.links)):
            holding.demands[index] = system.links[index].demand
        for dof in system.dofs:
            holding.efforts[dof.index] = dof.effort
        for row in part(constraints.bounded, 0, 0 if stepper.stage else len(constraints.bounded)):
            # Between steps, a limit that has just been reached is likely to hold.
            if row.active and row.friction <= 0 and row.last_force <= 0:
                row.last_force = HOLDING
        for _ in range(MOST_GUESSES):
            if try_guess(holding):
                account_for_stops(holding)
                if stepper.needs_factors:
                    refactor(holding)
                return
            reset_links(holding)
            for dof in system.dofs:
                dof.effort = holding.efforts[dof.index]
            stepper.work += len(system.links)
    call(holding.accelerate, system)
    call(holding.constrain, constraints)
