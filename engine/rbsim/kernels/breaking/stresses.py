"""How a piece's loads pass through its bonds, each of which is a bed of springs.

    K u = steady loads        (K + a M) u = sudden loads

The second lets inertia take a blow within a few shards, so a fast ball makes a hole where a slow push would topple.
Both are solved by conjugate gradients. Whatever they leave over is passed down a tree, which gives loads that balance
exactly. If any such loads are within the strength the piece stands, and that is most often known with no solve at all.
"""

from __future__ import annotations

from ..algebra.spatial import NO_WRENCH, STILL, Motion, Wrench, motion_at, power, wrench_from
from ..algebra.vectors import Sym3, Vec3, diagonal, dot, full, outer, solve, symmetric
from ..language import Scalar, Table, formula, kernel, real, routine
from .pieces import Bond, Glue, Strain
from .sections import overload_of

# In shards: how far a blow is felt.
REACH = 6.0
# Of the loads: what a solve may leave.
SUDDEN_ERROR, STEADY_ERROR = 3e-2, 1e-5
LEAST_STEPS, MOST_STEPS = 16, 4000
# In seconds for each shard: steady loads change slowly, so a large piece is not solved for them in every tick.
REST = 5e-5
# Of the worst overload: the bonds that break with it, before the loads are found again.
SUDDEN_SHARE, STEADY_SHARE = 0.4, 0.9


@kernel
def strain_load(bond: Bond, moves: Table[Motion]) -> Wrench:
    apart = motion_at(moves[bond.theirs], bond.other_arm) - motion_at(moves[bond.mine], bond.arm)
    return Wrench(bond.section.moments * apart.angular, apart.linear * bond.section.area) * bond.softness


@kernel
def multiply(glue: Glue, strain: Strain, moves: Table[Motion]) -> None:
    """Fill `products` with the loads that would give these moves."""
    products, products[0] = glue.products, NO_WRENCH
    for index in glue.piece.members:
        products[index] = glue.shards[index].inertia * moves[index] * strain.inertness
    for index in glue.piece.members:
        for bond in glue.shards[index].bonds:
            if not bond.is_broken:
                load = strain_load(bond, moves)
                products[index] -= wrench_from(load, bond.arm)
                products[bond.theirs] += wrench_from(load, bond.other_arm)
        glue.world.budget -= 1


@formula
def _scaled(s: Sym3, factor: Scalar) -> Sym3:
    return symmetric(full(s) * full(diagonal(factor)))


@formula
def _turning(moments: Sym3, area: float, arm: Vec3) -> Sym3:
    return moments + diagonal(area * dot(arm, arm)) - symmetric(outer(arm, arm * area))


@kernel
def sum_stiffnesses(glue: Glue) -> None:
    shards, stiffness, mass = glue.shards, 0.0, 0.0
    shards[0].sliding, shards[0].turning = 0.0, diagonal(0.0)
    for index in glue.piece.members:
        shards[index].sliding, shards[index].turning = 0.0, diagonal(0.0)
    for index in glue.piece.members:
        for bond in shards[index].bonds:
            area, moments, weight = (
                bond.section.area,
                bond.section.moments,
                bond.softness * (not bond.is_broken),
            )
            mine, theirs = shards[index], shards[bond.theirs]
            mine.sliding, theirs.sliding = mine.sliding + area * weight, theirs.sliding + area * weight
            mine.turning += _scaled(_turning(moments, area, bond.arm), weight)
            theirs.turning += _scaled(_turning(moments, area, bond.other_arm), weight)
            stiffness += area * weight
        mass += real(shards[index].inertia.mass) * shards[index].can_ride
    # A lattice has three bonds to a shard.
    glue.sudden.inertness = stiffness / (3 * REACH * REACH * mass)


@kernel
def eased(glue: Glue, strain: Strain, index: int) -> Motion:
    """The move that would take a shard's residual away if all others stood still."""
    shard, residual = glue.shards[index], glue.residuals[index]
    if strain.is_pinned and index == glue.piece.members[0]:
        return STILL
    turning = shard.turning + _scaled(shard.inertia.rotational, strain.inertness)
    sliding = shard.sliding + shard.inertia.mass * strain.inertness
    return Motion(solve(turning, residual.torque), residual.force / sliding)


@kernel
def find_residuals(glue: Glue, strain: Strain) -> None:
    multiply(glue, strain, strain.moves)
    for index in glue.piece.members:
        glue.residuals[index] = strain.loads[index] - glue.products[index]


@kernel
def begin_gradients(glue: Glue, strain: Strain) -> None:
    glue.alignment = glue.first_alignment = 0.0
    for index in glue.piece.members:
        glue.residuals[index] = strain.loads[index]
        glue.first_alignment += power(eased(glue, strain, index), strain.loads[index])
    find_residuals(glue, strain)
    for index in glue.piece.members:
        glue.directions[index] = eased(glue, strain, index)
        glue.alignment += power(glue.directions[index], glue.residuals[index])


@kernel
def descend(glue: Glue, strain: Strain, steps: int, error: float) -> bool:
    """Take up to so many steps, and say whether the error is reached."""
    members, directions, residuals = glue.piece.members, glue.directions, glue.residuals
    for _ in range(steps):
        if not glue.alignment > error * error * glue.first_alignment + 1e-200:
            return True
        multiply(glue, strain, directions)
        curvature = alignment = 0.0 * glue.alignment
        for index in members:
            curvature += power(directions[index], glue.products[index])
        length = glue.alignment / curvature
        for index in members:
            strain.moves[index] += directions[index] * length
            residuals[index] -= glue.products[index] * length
            glue.easings[index] = eased(glue, strain, index)
            alignment += power(glue.easings[index], residuals[index])
        for index in members:
            directions[index] = glue.easings[index] + directions[index] * (alignment / glue.alignment)
        glue.alignment = alignment
    return False


@kernel
def judge_bonds(glue: Glue, rest: Table[Wrench]) -> float:
    """Find each bond's overload and return the worst. `rest` is passed down the tree, which spoils it."""
    shards, members, worst = glue.shards, glue.piece.members, 0.0
    for index in members:
        for bond in shards[index].bonds:
            if not bond.is_broken:
                bond.load = strain_load(bond, glue.steady.moves) + bond.blow
    for index in reversed(members):
        if shards[index].stem >= 0:
            bond = glue.bonds[shards[index].stem]
            if bond.mine == index:
                load = wrench_from(rest[index], -bond.arm)
                bond.load -= load
                rest[bond.theirs] += wrench_from(load, bond.other_arm)
            else:
                load = wrench_from(rest[index], -bond.other_arm)
                bond.load += load
                rest[bond.mine] += wrench_from(load, bond.arm)
    for index in members:
        for bond in shards[index].bonds:
            bond.overload = 0.0 if bond.is_broken else overload_of(bond.section, bond.load)
            worst = max(worst, bond.overload)
    return worst


@kernel
def judge_with(glue: Glue, steady: float, sudden: float) -> float:
    """`judge_bonds`, with these shares of the residuals and of the sudden loads."""
    for index in glue.piece.members:
        glue.products[index] = glue.residuals[index] * steady + glue.sudden.loads[index] * sudden
    return judge_bonds(glue, glue.products)


@kernel
def spread_blows(glue: Glue, is_solved: bool) -> float:
    """Give the bonds the sudden loads, or none. Returns the worst overload that they alone make."""
    worst = 0.0
    for index in glue.piece.members:
        for bond in glue.shards[index].bonds:
            bond.blow = NO_WRENCH
            if is_solved and not bond.is_broken:
                bond.blow = strain_load(bond, glue.sudden.moves)
                bond.overload = overload_of(bond.section, bond.blow)
                worst = max(worst, bond.overload)
    return worst


@routine
def find_overloads(glue: Glue) -> None:
    """Set `worst` and `cracking` for the piece at work, whose loads are known."""
    spread_blows(glue, False)
    find_residuals(glue, glue.steady)
    glue.worst = judge_with(glue, 1.0, 1.0)
    if glue.worst <= 1:
        return
    sum_stiffnesses(glue)
    piece, time, sudden = glue.piece, glue.world.time, 1.0
    if judge_with(glue, 0.0, 1.0) > 1:
        for index in piece.members:
            glue.sudden.moves[index] = STILL
        begin_gradients(glue, glue.sudden)
        descend(glue, glue.sudden, MOST_STEPS, SUDDEN_ERROR)
        glue.worst, sudden = spread_blows(glue, True), 0.0
        glue.cracking = max(SUDDEN_SHARE * glue.worst, 1.0)
        if glue.worst > 1:
            return
    glue.worst = 0.0
    if time < piece.rests_until:
        return
    begin_gradients(glue, glue.steady)
    steps, is_solved = 0, False
    glue.worst = judge_with(glue, 1.0, sudden)
    while glue.worst > 1 and not is_solved and steps < MOST_STEPS:
        batch = max(LEAST_STEPS, steps // 2)
        is_solved, steps = descend(glue, glue.steady, batch, STEADY_ERROR), steps + batch
        glue.worst = judge_with(glue, 1.0, sudden)
    glue.cracking = max(STEADY_SHARE * glue.worst, 1.0)
    if glue.worst <= 1:
        piece.rests_until = time + REST * len(piece.members)
