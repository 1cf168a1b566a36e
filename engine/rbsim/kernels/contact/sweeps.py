"""Projected Gauss-Seidel over the blocks.

Between sweeps it moves on along a conjugate direction (Silcowitz, Niebe and Erleben), without which even short stacks
would need hundreds of them.
"""

from __future__ import annotations

import math

from ..algebra.vectors import ZERO, Vec3, dot
from ..language import call, clamp, kernel, part, real, routine
from .newton import descents_of
from .solver import (
    ANCHOR,
    CONNECT,
    ORDER,
    SOLVED,
    SWEEP,
    Slab,
    Solver,
    apply,
    clear,
    load_under,
    on_slabs,
    on_slabs_in_turn,
    rate_of,
    size_squared,
    spend,
    within_circle,
)
from .world import Worker

# Sweeps before Newton's method is first considered. Progress is judged twice in as many.
PATIENCE = 30
# What Newton's method leaves adds up through a tall stack. After so many anchors it is too little to wake one.
THOROUGH_ANCHORS = 5
# Of the largest rate: changes below this are noise.
ROUND_OFF = 1e-14
# The least work of an elimination, for each freedom.
LEAST_COST = 8


@kernel
def singles_in(slab: Slab) -> int:
    return slab.single_count if slab.batch_count else slab.count


@kernel
def single_at(slab: Slab, place: int) -> int:
    return slab.solver.singles[slab.first_block + place] if slab.batch_count else slab.first_block + place


@kernel
def work_of_sweep(solver: Solver) -> int:
    singles = 0
    for slab in part(solver.slabs, 0, solver.slab_count + 1):
        singles += singles_in(slab)
    joining = solver.size // 2 if solver.has_chains else 0
    return 4 * singles + (solver.count - singles) // 2 + solver.entry_count // 5 + solver.size // 16 + joining


@routine
def warm_slab(worker: Worker) -> None:
    solver = worker.world.solver
    slab = solver.slabs[worker.hand.item]
    slab.gain, slab.cost, slab.fastest, slab.batch_count = 0.0, 0.0, 0.0, 0
    if solver.has_lanes:
        call(solver.seat_blocks, slab)
    for place in range(singles_in(slab)):
        block = solver.blocks[single_at(slab, place)]
        block.direction = ZERO
        if not block.enabled:
            block.impulse = ZERO
            continue
        slab.fastest = max(slab.fastest, size_squared(block.offset) / (block.size * block.size))
        slab.gain -= real(dot(block.impulse, block.offset))
        slab.cost += real(block.give * block.impulse.x * block.impulse.x)
        apply(block, solver.x, block.impulse)


@routine
def warm_up(solver: Solver) -> None:
    """Start from the impulses given, or from as much of them as helps."""
    x = part(solver.x, 0, solver.size)
    gain = cost = fastest = 0.0
    clear(solver)
    on_slabs_in_turn(solver, solver.warm_slab)
    if solver.has_chains:
        on_slabs(solver, solver.join_chains)
    for slab in part(solver.slabs, 0, solver.slab_count + 1):
        gain, cost, fastest = gain + slab.gain, cost + slab.cost, max(fastest, slab.fastest)
    for at in range(len(x) if gain != 0 else 0):
        cost += real(x[at] * x[at])
    solver.scale = max(gain / cost, 0.0) if gain < 0.9 * cost and cost > 0 else 1.0
    solver.goal = max(solver.goal, ROUND_OFF * math.sqrt(fastest))
    solver.work = solver.sweeps = solver.anchors = 0
    solver.momentum = solver.last_momentum = solver.last_energy = 0.0
    solver.best_error = solver.earlier_error = math.inf
    solver.patience, solver.phase = PATIENCE * work_of_sweep(solver), SWEEP
    spend(solver, work_of_sweep(solver))


@kernel
def move_on(solver: Solver, start: int, stop: int) -> None:
    """Take a stretch of x along the conjugate direction, as the sweep does with the impulses."""
    x, before = part(solver.x, start, stop - start), part(solver.before, start, stop - start)
    direction = part(solver.direction, start, stop - start)
    scale, momentum, last_momentum = solver.scale, solver.momentum, solver.last_momentum
    for at in range(len(x)):
        direction[at] = x[at] - before[at] + (direction[at] * last_momentum if last_momentum > 0 else 0.0)
        x[at] = before[at] = x[at] * scale + direction[at] * momentum


@kernel
def sweep_singles(solver: Solver, slab: Slab) -> None:
    blocks, x, scale, momentum = solver.blocks, solver.x, solver.scale, solver.momentum
    energy, error = slab.energy, slab.error
    for place in range(singles_in(slab)):
        index = single_at(slab, place)
        block = blocks[index]
        if not block.enabled:
            continue
        carried = block.direction * momentum
        old, rate = block.impulse * scale + carried, rate_of(block, x)
        normal = old.x - (rate.x + block.give * old.x) * block.normal_mass
        if block.leans_on:
            load = load_under(blocks, index)
            normal = clamp(normal, -block.most * load, block.most * load)
        else:
            load = normal = clamp(normal, block.least, block.most)
        block.impulse = Vec3(normal, 0.0, 0.0)
        if block.friction * load > 0:
            grip = old - (rate + block.coupling * (normal - old.x)) * block.tangent_mass
            block.impulse = within_circle(normal, grip.y, grip.z, block.friction * load)
        step = block.impulse - old
        block.direction = carried + step
        change = size_squared(step) * real(block.coupling.x)
        if change > 0:
            apply(block, x, step)
            energy += change
            if change * real(block.coupling.x) > error * block.size * block.size:
                error = change * real(block.coupling.x) / (block.size * block.size)
    slab.energy, slab.error = energy, error


@routine
def sweep_slab(worker: Worker) -> None:
    solver, place = worker.world.solver, worker.hand.item
    slab = solver.slabs[place]
    if place % 2 == 0:
        move_on(solver, slab.first_x, solver.slabs[min(place + 1, solver.slab_count)].stop_x)
    slab.energy = slab.error = 0.0
    if slab.batch_count:
        call(solver.sweep_batches, slab)
    sweep_singles(solver, slab)
    worker.hand.work += slab.count // 16


@routine
def leave_slab(worker: Worker) -> None:
    """Give the blocks the impulses that their batches have found."""
    slab = worker.world.solver.slabs[worker.hand.item]
    if slab.batch_count:
        call(slab.solver.empty_batches, slab)


@kernel
def next_phase(solver: Solver) -> int:
    solver.sweeps += 1
    if solver.sweeps == solver.most_sweeps:
        return SOLVED
    if solver.anchors:
        is_early = solver.is_thorough and solver.anchors < THOROUGH_ANCHORS and solver.error > solver.goal
        return SOLVED if solver.error <= solver.tolerance and not is_early else ANCHOR
    solver.best_error = min(solver.best_error, solver.error)
    has_stalled = False
    if solver.sweeps % (PATIENCE // 2) == 0:
        gain = math.log(max(solver.earlier_error / max(solver.best_error, 1e-300), 1.001))
        rounds = math.log(max(solver.error / solver.tolerance, 2.0)) / gain
        solver.work_left = min(rounds * PATIENCE // 2 * work_of_sweep(solver), 3.0 * solver.work)
        has_stalled, solver.earlier_error = solver.best_error > 0.7 * solver.earlier_error, solver.best_error
    if not solver.error > solver.tolerance:
        is_done = not solver.error > solver.goal or solver.work > solver.spare_work
        return SOLVED if (is_done or has_stalled) and solver.sweeps >= solver.least_sweeps else SWEEP
    if solver.work < solver.patience:
        return SWEEP
    if solver.work_left < LEAST_COST * solver.freedoms * descents_of(solver):
        solver.patience = 3 * solver.work // 2
        return SWEEP
    return ORDER if solver.is_connected else CONNECT


@routine
def sweep_blocks(solver: Solver) -> None:
    while solver.phase == SWEEP and solver.budget > 0:
        on_slabs_in_turn(solver, solver.sweep_slab)
        if solver.has_chains:
            on_slabs(solver, solver.join_chains)
        energy = error = 0.0
        for slab in part(solver.slabs, 0, solver.slab_count + 1):
            energy, error = energy + slab.energy, max(error, slab.error)
        solver.error = math.sqrt(error)
        spend(solver, work_of_sweep(solver))
        solver.phase, solver.scale, solver.last_momentum = next_phase(solver), 1.0, solver.momentum
        goes_on = energy < solver.last_energy and solver.phase == SWEEP
        solver.momentum, solver.last_energy = energy / solver.last_energy if goes_on else 0.0, energy
    if solver.phase == SOLVED and solver.has_lanes and solver.has_friction:
        on_slabs(solver, solver.leave_slab)
