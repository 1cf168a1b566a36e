"""Newton's method on the augmented Lagrangian, for what sweeps are too slow to solve.

Under `penalties`, the impulses that the blocks ask for are the slope of a convex energy. Its least is found by Newton
steps with a line search. Then the anchors and the bounds move there, and a sweep says how wrong that is.

With r what is asked less what is applied, and G the slope of P, a step changes the rates by
du = J (M + J' G J)^-1 J' r, and the impulses by r - G du.
"""

from __future__ import annotations

import math

from ..algebra.spatial import NO_WRENCH
from ..algebra.vectors import ZERO, dot, transpose
from ..constraints.elimination import couple, load_inertias, stiffen
from ..constraints.terms import mixed, rates_of
from ..language import call, kernel, larger, real, routine
from .penalties import bounded, slip_of, stiffness_roots, unbounded
from .solver import (
    ANCHOR,
    DESCEND,
    FAILED,
    LINEARIZE,
    NEEDS_TABLES,
    POINT,
    SOLVED,
    SWEEP,
    Block,
    Solver,
    Trial,
    apply_all,
    load_under,
    on_slabs,
    rate_of,
    size_squared,
    spend,
)

# In masses of the whole cluster. The penalty grows while the error falls slowly.
FIRST_PENALTY, LAST_PENALTY, PENALTY_GROWTH = 30.0, 3e3, 10.0
# In a block's own masses: past this, round-off takes over.
LARGEST_PENALTY = 1e9
# What a small solve takes, as a rule. A large one in motion takes more, by the root of its blocks.
FEWEST_DESCENTS = 6
# Friction can circle for ever, or jam. After so many anchors, or so many that gain little, its bounds are held where
# the error was least. That problem is convex, keeps bodies apart and can only take energy.
FREE_ANCHORS, MOST_STALLS, MOST_ANCHORS = 12, 2, 24
EASY_DESCENTS, MOST_DESCENTS = 14, 40


@kernel
def descents_of(solver: Solver) -> float:
    return FEWEST_DESCENTS + (0.0 if solver.is_thorough else 0.5 * math.sqrt(solver.count))


@routine
def order_links(solver: Solver) -> None:
    """Find the order of elimination, but only for as long as Newton's method looks cheaper than more sweeps."""
    elimination = solver.elimination
    affordable = solver.work_left / descents_of(solver)
    if elimination.cost <= affordable and not solver.is_ordered:
        elimination.budget = 1000
        call(solver.order_nodes, elimination)
        solver.budget -= 1000 - elimination.budget
        solver.is_ordered = elimination.done == elimination.count
    if elimination.is_full:
        solver.phase = NEEDS_TABLES
    elif elimination.cost > affordable:
        solver.phase, solver.patience = SWEEP, 3 * solver.work // 2
    elif solver.is_ordered:
        has_room = 6 * elimination.coupling_count <= len(elimination.couplings)
        solver.phase = ANCHOR if has_room and solver.count <= len(solver.trials) else NEEDS_TABLES


@kernel
def set_penalty(solver: Solver, block: Block, trial: Trial) -> None:
    """Make a block stiff enough to carry all of the cluster."""
    lightest = solver.mass
    for term in block.terms:
        lightest = min(lightest, real(term.link.inertia.mass) if term.link.inertia.mass > 0 else lightest)
    trial.penalty = min(solver.penalty * solver.mass / lightest, LARGEST_PENALTY)
    rigid = trial.penalty * block.normal_mass
    trial.normal_penalty, trial.tangent_penalty = (
        rigid / (1 + rigid * block.give),
        trial.penalty * block.tangent_mass,
    )


@kernel
def keep_best(solver: Solver) -> None:
    solver.stalls = solver.stalls + 1 if solver.error > 0.7 * solver.best_error else 0
    if solver.error < solver.best_error:
        solver.best_error = solver.error
        for index in range(solver.count):
            solver.trials[index].best = solver.blocks[index].impulse


@kernel
def return_to_best(solver: Solver) -> None:
    for index in range(solver.count):
        solver.blocks[index].impulse = solver.trials[index].best
    solver.error = solver.best_error
    apply_all(solver)


@kernel
def set_bounds(solver: Solver, index: int) -> None:
    block, trial = solver.blocks[index], solver.trials[index]
    has_cone = block.kind == POINT and block.most >= math.inf and block.tangent_mass > 0
    trial.slope = block.friction * (1.0 if has_cone and not solver.holds_bounds else 0.0)
    load = larger(load_under(solver.blocks, index) if block.leans_on else block.impulse.x, 0.0)
    trial.least, trial.most = block.least, block.most
    if block.leans_on:
        trial.least, trial.most = -block.most * load, block.most * load
    trial.limit, trial.lift = block.friction * load, trial.slope * slip_of(trial.rate)


@routine
def move_anchors(solver: Solver) -> None:
    if not solver.anchors:
        on_slabs(solver, solver.leave_slab)
        solver.penalty, solver.best_error, solver.holds_bounds = FIRST_PENALTY, math.inf, False
    elif not solver.error < 0.3 * solver.best_error:
        solver.penalty = min(solver.penalty * PENALTY_GROWTH, LAST_PENALTY)
    keep_best(solver)
    is_stuck, sets_bounds = solver.stalls >= MOST_STALLS, not solver.holds_bounds
    if solver.holds_bounds and (is_stuck or solver.anchors >= MOST_ANCHORS):
        return_to_best(solver)
        solver.phase = FAILED if solver.error > solver.tolerance else SOLVED
        return
    if sets_bounds and (is_stuck or solver.anchors >= FREE_ANCHORS):
        return_to_best(solver)
        solver.penalty, solver.holds_bounds, solver.stalls = FIRST_PENALTY, True, -1
    for index in range(solver.count):
        block, trial = solver.blocks[index], solver.trials[index]
        trial.anchor = trial.guess = block.impulse
        if not block.enabled:
            continue
        set_penalty(solver, block, trial)
        trial.rate = rate_of(block, solver.x)
        if sets_bounds:
            set_bounds(solver, index)
        if block.give > 0:
            trial.lift = block.give * trial.anchor.x
    solver.anchors, solver.descents, solver.phase = solver.anchors + 1, 0, LINEARIZE
    spend(solver, 3 * solver.count)


@kernel
def add_stiffness(solver: Solver, block: Block, trial: Trial) -> None:
    roots = trial.roots = stiffness_roots(trial)
    if not dot(roots.x, roots.x) + dot(roots.z, roots.z) > 0:
        return
    for place in range(len(block.terms)):
        link, loads = block.terms[place].link, mixed(block.terms[place].loads, roots)
        stiffen(solver.elimination, link, loads)
        for earlier in range(place):
            other = block.terms[earlier]
            couple(solver.elimination, link, loads, other.link, mixed(other.loads, roots))


@kernel
def measure_errors(solver: Solver) -> tuple[float, float]:
    """Find what each block asks for. Returns the largest errors: of the impulses applied, and of the rates."""
    unbalanced = violated = 0.0
    for index in range(solver.count):
        block, trial = solver.blocks[index], solver.trials[index]
        if block.enabled:
            trial.wanted = bounded(trial, unbounded(trial, trial.rate))
            scale = (real(block.coupling.x) / block.size) ** 2
            unbalanced = max(unbalanced, size_squared(trial.wanted - block.impulse) * scale)
            violated = max(violated, size_squared(trial.wanted - trial.anchor) * scale / trial.penalty**2)
    return math.sqrt(unbalanced), math.sqrt(violated)


@kernel
def end_descent(solver: Solver, unbalanced: float, violated: float) -> None:
    apply_all(solver)
    solver.error, solver.momentum = max(unbalanced, violated), 0.0
    solver.phase = (
        SWEEP if not solver.holds_bounds else SOLVED if solver.error <= solver.tolerance else ANCHOR
    )


@routine
def linearize(solver: Solver) -> None:
    elimination = solver.elimination
    unbalanced, violated = measure_errors(solver)
    spend(solver, 3 * solver.count)
    is_least = solver.descents and not unbalanced > 0.2 * max(
        min(solver.tolerance, solver.best_error), violated
    )
    if not is_least and solver.descents == EASY_DESCENTS and solver.best_error <= solver.good_enough:
        return_to_best(solver)
        solver.phase = SOLVED
        return
    if is_least or solver.descents == MOST_DESCENTS:
        end_descent(solver, unbalanced, violated)
        return
    load_inertias(elimination)
    for index in range(solver.count):
        block, trial = solver.blocks[index], solver.trials[index]
        if block.enabled:
            add_stiffness(solver, block, trial)
            for term in block.terms:
                elimination.nodes[term.link.node].load += term.loads * (trial.wanted - block.impulse)
    elimination.nodes[0].load, solver.phase = NO_WRENCH, DESCEND
    spend(solver, 15 * solver.count + elimination.coupling_count)


@kernel
def slope_at(solver: Solver, share: float) -> float:
    """The slope of the energy, that share along the step."""
    slope = 0.0
    for index in range(solver.count):
        block, trial = solver.blocks[index], solver.trials[index]
        if block.enabled:
            asked = unbounded(trial, trial.rate + trial.rate_change * share)
            slope += real(
                dot(trial.rate_change, block.impulse + block.direction * share - bounded(trial, asked))
            )
    spend(solver, 2 * solver.count)
    return slope


@kernel
def search_line(solver: Solver) -> float:
    """The share of the step at which the energy is about least. Its slope rises, with sharp kinks."""
    low, high, first, above = 0.0, 1.0, slope_at(solver, 0.0), slope_at(solver, 1.0)
    if not (first < 0 and above > -0.05 * first):
        return 1.0
    below, last, last_slope = first, math.nan, math.nan
    for _ in range(30):
        # The secant of the two last points beyond the least finds a kink at once.
        share = high - above * (last - high) / (last_slope - above)
        if not low < share < high:
            share = 0.5 * (low + high)
        slope = slope_at(solver, share)
        if abs(slope) < -0.05 * first:
            return share
        if slope > 0:
            last, last_slope, high, above = high, above, share, slope
        else:
            low, below = share, slope
    return low + (high - low) * below / (below - above)


@routine
def descend(solver: Solver) -> None:
    elimination = solver.elimination
    elimination.budget = solver.budget
    call(solver.factorize, elimination)
    solver.budget = elimination.budget
    if elimination.done < elimination.count:
        return
    call(solver.substitute, elimination)
    for index in range(solver.count):
        block, trial = solver.blocks[index], solver.trials[index]
        if block.enabled:
            change = ZERO
            for term in block.terms:
                change += rates_of(elimination.nodes[term.link.node].motion, term.loads)
            trial.guess = trial.wanted - trial.roots * (transpose(trial.roots) * change)
            trial.rate_change, block.direction = change, trial.guess - block.impulse
    share = search_line(solver)
    for index in range(solver.count):
        block, trial = solver.blocks[index], solver.trials[index]
        if block.enabled:
            trial.rate += trial.rate_change * share
            block.impulse += block.direction * share
    solver.descents, solver.phase = solver.descents + 1, LINEARIZE
    spend(solver, 6 * solver.count + 3 * elimination.coupling_count)
