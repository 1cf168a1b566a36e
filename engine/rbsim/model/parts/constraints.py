"""Packing an island's constraints, and bringing its start into line with them."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...errors import ModelError, ModelWarning, SimulationError, WarningCode
from ...kernels.constraints import solver
from ...kernels.constraints.active_set import solve_rows
from ...kernels.constraints.choice import choose_rows
from ...kernels.constraints.rows import Row
from ...kernels.constraints.settling import Settling, move_anchored, move_floating, settle_constraints
from ...kernels.constraints.switches import find_switch
from ...kernels.dynamics.kinematics import move_links
from ...kernels.language import part
from ...kernels.stepping.advance import PAUSED, TORN, restart
from ...spec.joints import Free
from ...spec.machines import Coupling, Loop, Motor
from ...spec.parts import Part
from ...spec.transmissions import Tendon
from ..pack_island import PackedIsland, Phase, RoutineCaller
from .constraint_rows import (
    Fields,
    bounded_rows,
    coupling_rows,
    is_locked,
    island_size,
    loop_rows,
    tendon_row,
)
from .constraint_sweep import SweepPlan
from .registry import Order, packs
from .taut_lines import taut_rows
from .trains import pack_holding

# One evaluation of an island cannot be interrupted, and has to stay short enough for a run to be cancelled.
MOST_ROWS = 30_000


@packs(Order.CONSTRAINTS, Loop, Coupling, always=True)
def pack_constraints(packed: PackedIsland) -> None:
    bounded, loops, couplings = list(bounded_rows(packed)), packed.island.of(Loop), packed.island.of(Coupling)
    locked = {
        tendon: tendon.limits[0] for tendon in packed.island.of(Tendon) if tendon.limits and is_locked(tendon)
    }
    if not (bounded or loops or couplings or locked):
        return
    size = island_size(packed)
    of_loops = [(loop, row) for loop in loops for row in loop_rows(packed, loop, size)]
    owned: list[tuple[Part, Fields]] = [(loop, row) for loop, row in of_loops if not loop.is_rope]
    bounded = [*(row for loop, row in of_loops if loop.is_rope), *bounded]
    owned += [(coupling, row) for coupling in couplings for row in coupling_rows(packed, coupling, size)]
    owned += [(tendon, tendon_row(packed, tendon, length)) for tendon, length in locked.items()]
    if len(owned) + len(bounded) > MOST_ROWS:
        name = packed.name
        message = (
            f"The mechanism of {name!r} has over {MOST_ROWS} constraint rows. Use fewer loops and limits."
        )
        raise ModelError(message, name)
    owned += taut_rows(packed, size)

    memory, rows = packed.memory, [*(row for _, row in owned), *bounded]
    plan = SweepPlan(packed, rows, len(owned))
    packed.rows = memory.rows(Row, rows)
    equalities = part(packed.rows, 0, len(owned))
    constraints = packed.constraints = memory.record(
        solver.Constraints,
        stepper=packed.stepper,
        equalities=equalities,
        bounded=part(packed.rows, len(owned), len(bounded)),
        solver=plan.new_solver(packed.rows),
        solve=solve_rows,
        move_links=move_links,
        choice=plan.new_choice(equalities, size),
    )
    packed.record.settles_each_step, packed.stepper.has_loops = True, bool(loops)
    if not (bounded and not locked and pack_holding(packed, constraints, bounded)):
        packed.add(Phase.CONSTRAIN, solver.constrain, constraints)
    move = move_floating if packed.island.floats else move_anchored
    choosers = memory.tasks([(choose_rows, constraints.choice)] if owned else [])
    settling = memory.record(Settling, constraints=constraints, choosers=choosers, move=move)
    packed.add(Phase.SETTLE, settle_constraints, settling)
    packed.settling, places = settling, {id(row): place for place, row in enumerate(rows)}
    for loop, row in of_loops:
        packed.loop_rows.setdefault(id(loop), []).append(places[id(row)])
    if bounded:
        packed.add(Phase.FORCE, solver.apply_sliding_friction, constraints)
        packed.add(Phase.SWITCH, find_switch, constraints)
    if owned:
        for motor in packed.island.of(Motor):
            driven = memory.record(
                solver.DrivenLink, constraints=constraints, link=packed.body(motor.body).link
            )
            packed.add(Phase.START, solver.measure_driven_inertia, driven)
        assembly = _Assembly(packed, constraints, [owner for owner, _ in owned])
        packed.starters.append(assembly.start)
        packed.reviewers.append(assembly.review)
        packed.explainers.append(assembly.explain)


class _Assembly:
    def __init__(self, packed: PackedIsland, constraints: solver.Constraints, owners: list[Part]) -> None:
        self._island, self._constraints, self._owners = packed, constraints, owners
        self._overruled: str | None = None

    def start(self, run: RoutineCaller) -> None:
        """Close the loops. Joints that were given a speed keep it, and the others follow them."""
        packed, dofs = self._island, list(self._island.system.dofs)
        run(restart, packed.record)
        if packed.record.status != PAUSED:
            return
        given, animated = packed.start_v, np.array([dof.driven for dof in dofs], dtype=bool)
        moving = {node for node, speed in zip(packed.dof_nodes, given, strict=True) if speed}
        typed = np.array([node in moving for node in packed.dof_nodes], dtype=bool)
        loose = np.array([isinstance(node.joint, Free) for node in packed.dof_nodes], dtype=bool)
        # A floating mechanism that goes on from another run is to keep its momentum, which it has just done.
        goes_on = packed.island.floats and packed.stepper.start > 0
        for kept in () if goes_on else (typed | loose, typed, animated):
            packed.speeds[:] = given
            for dof, is_kept in zip(dofs, kept | animated, strict=True):
                dof.driven = is_kept
            run(restart, packed.record)
            if self._constraints.slip <= 1e-5 * np.abs(given).max(initial=0):
                break
        for dof in dofs:
            dof.driven = False
        packed.stepper.y0.lanes[-1] = 0
        changes = np.abs(packed.speeds - given) * typed
        # A later start has its speeds from a run, and they may be nothing but round-off.
        if not packed.stepper.start and changes.max(initial=0) > 1e-4 * np.abs(given).max(initial=0):
            self._overruled = packed.dof_nodes[changes.argmax()].name

    def review(self) -> Iterator[ModelWarning]:
        if name := self._overruled:
            message = (
                f"The start speed of {name!r} does not fit its loops, couplings or limits, so it was changed as by "
                "an impact. Give a speed to just one joint for each freedom of the mechanism."
            )
            yield ModelWarning(message, name, 0.0, code=WarningCode.START_SPEED_CHANGED)

    def explain(self) -> SimulationError | None:
        constraints, time = self._constraints, float(self._island.stepper.start)
        if self._island.record.status == TORN:
            row, owner = constraints.equalities[constraints.worst], self._owners[constraints.worst]
            when = f"at {time:.6g} s" if time else "at the start"
            problem = f"cannot close {when}: it stays {abs(row.error):.3g} off"
        elif constraints.vanished or (constraints.choice.rank and constraints.choice.strength < 1e-2):
            owner = self._owners[
                constraints.vanished - 1 if constraints.vanished else constraints.choice.weakest
            ]
            problem = f"cannot close after {time:.6g} s, where it is pulled straight"
        else:
            return None
        advice = "Check its anchors, its links' lengths and limits, and any animation that moves them."
        return SimulationError(f"{owner.title} {problem}. {advice}", owner.body, time)
