"""Projected Gauss-Seidel over the blocks.

Between sweeps it moves on along a conjugate direction (Silcowitz, Niebe and Erleben), without which even short stacks
would need hundreds of them.
"""

from __future__ import annotations

import math

from ..algebra.vectors import ZERO, Vec3, dot
from ..language import clamp, kernel, part, real, routine
from .solver import (
    ANCHOR,
    CONNECT,
    ORDER,
    SOLVED,
    SWEEP,
    Solver,
    apply,
    apply_all,
    blocks_of,
    load_under,
    rate_of,
    size_squared,
    spend,
    within_circle,
)

# Sweeps before Newton's method is first considered. Progress is judged twice in as many.
PATIENCE = 30
# What Newton's method leaves adds up through a tall stack. After so many anchors it is too little to wake one.
THOROUGH_ANCHORS = 5
# Of the largest rate: changes below this are noise.
ROUND_OFF = 1e-14


@kernel
def work_of_sweep(solver: Solver) -> int:
    return 2 * solver.count + solver.entry_count // 5 + solver.size // 4


@routine
def warm_up(solver: Solver) -> None:
    """Start from the impulses given, or from as much of them as helps."""
    x = part(solver.x, 0, solver.size)
    gain = cost = fastest = 0.0
    for block in blocks_of(solver):
        block.direction = ZERO
        if block.enabled:
            gain -= real(dot(block.impulse, block.offset))
            cost += real(block.give * block.impulse.x * block.impulse.x)
            fastest = max(fastest, size_squared(block.offset) / (block.size * block.size))
        else:
            block.impulse = ZERO
    apply_all(solver)
    for number in x:
        cost += real(number * number)
    share = max(gain / cost, 0.0) if gain < 0.9 * cost and cost > 0 else 1.0
    for block in blocks_of(solver):
        block.impulse *= share
    for at in range(len(x)):
        x[at] *= share
        solver.before[at], solver.direction[at] = x[at], 0.0
    solver.goal = max(solver.goal, ROUND_OFF * math.sqrt(fastest))
    solver.work = solver.sweeps = solver.anchors = 0
    solver.momentum = solver.last_energy = 0.0
    solver.best_error = solver.earlier_error = math.inf
    solver.patience, solver.phase = PATIENCE * work_of_sweep(solver), SWEEP
    spend(solver, work_of_sweep(solver))


@kernel
def sweep(solver: Solver) -> float:
    """Make one sweep, and set the error that it found. Returns the energy of its changes."""
    blocks, x, momentum = blocks_of(solver), solver.x, solver.momentum
    energy = error = 0.0
    for index in range(len(blocks)):
        block = blocks[index]
        if not block.enabled:
            continue
        carried = block.direction * momentum
        old, rate = block.impulse + carried, rate_of(block, x)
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
    solver.error = math.sqrt(error)
    spend(solver, work_of_sweep(solver))
    return energy


@kernel
def next_phase(solver: Solver) -> int:
    solver.sweeps += 1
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
        return SOLVED if is_done or has_stalled else SWEEP
    if solver.work < solver.patience:
        return SWEEP
    return ORDER if solver.is_connected else CONNECT


@routine
def sweep_blocks(solver: Solver) -> None:
    x, before, direction = solver.x, solver.before, solver.direction
    while solver.phase == SWEEP and solver.budget > 0:
        energy = sweep(solver)
        solver.phase = next_phase(solver)
        following = (
            energy / solver.last_energy if energy < solver.last_energy and solver.phase == SWEEP else 0.0
        )
        for at in range(solver.size):
            direction[at] = direction[at] * solver.momentum + (x[at] - before[at])
            x[at] += direction[at] * following
            before[at] = x[at]
        solver.momentum, solver.last_energy = following, energy
