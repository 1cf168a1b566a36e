"""Minimise x' A x / 2 + offsets . x between bounds, for a semi-definite A, by an active-set method.

It ends with the exact answer, which error control needs; an iteration that only converges would add noise.
"""

from __future__ import annotations

from ..language import Record, Scalar, Table, clamp, kernel, real, routine, sqrt

# Added to the diagonal of the factor alone, which makes redundant rows harmless and leaves the answer as it is.
RIDGE = 1e-10


class BoundedProblem(Record):
    size: int
    matrix: Table[Scalar]
    offsets: Table[Scalar]
    least: Table[Scalar]
    most: Table[Scalar]
    solution: Table[Scalar]  # and the first guess

    free: Table[int]
    factor: Table[Scalar]
    step: Table[Scalar]


@kernel
def slope_of(problem: BoundedProblem, row: int) -> tuple[Scalar, float]:
    """The slope in one unknown, and the round-off in it."""
    slope, sizes = problem.offsets[row], abs(real(problem.offsets[row]))
    for column in range(problem.size):
        term = problem.matrix[row * problem.size + column] * problem.solution[column]
        slope, sizes = slope + term, sizes + abs(real(term))
    return slope, 1e-14 * sizes


@kernel
def factorize(problem: BoundedProblem, count: int) -> None:
    """Find the Cholesky factor of the free rows and columns."""
    factor = problem.factor
    for i in range(count):
        for j in range(i + 1):
            entry = problem.matrix[problem.free[i] * problem.size + problem.free[j]] * (1 + RIDGE * (i == j))
            for k in range(j):
                entry -= factor[i * count + k] * factor[j * count + k]
            factor[i * count + j] = 1 / sqrt(entry) if i == j else entry * factor[j * count + j]


@kernel
def descend(problem: BoundedProblem, count: int) -> int:
    """A Newton step in the free unknowns. Returns the place of the one whose bound cut it short, or -1."""
    factor, step = problem.factor, problem.step
    for i in range(count):
        entry = -slope_of(problem, problem.free[i])[0]
        for k in range(i):
            entry -= factor[i * count + k] * step[k]
        step[i] = entry * factor[i * count + i]
    for i in range(count - 1, -1, -1):
        for k in range(i + 1, count):
            step[i] -= factor[k * count + i] * step[k]
        step[i] *= factor[i * count + i]

    share, blocked = 1.0, -1
    for i in range(count):
        row = problem.free[i]
        room = (problem.most[row] if step[i] > 0 else problem.least[row]) - problem.solution[row]
        if abs(real(room)) < share * abs(real(step[i])):
            share, blocked = real(room) / real(step[i]), i
    for i in range(count):
        row = problem.free[i]
        problem.solution[row] += share * step[i]
        if i == blocked:
            problem.solution[row] = problem.most[row] if step[i] > 0 else problem.least[row]
    return blocked


@kernel
def most_held_back(problem: BoundedProblem) -> int:
    """The unknown that would gain most by leaving its bound, or -1."""
    best, gain = -1, 0.0
    for row in range(problem.size):
        slope, noise = slope_of(problem, row)
        leaves = (
            slope < 0
            if problem.solution[row] <= problem.least[row]
            else slope > 0 and problem.solution[row] >= problem.most[row]
        )
        promise = real(slope * slope / problem.matrix[row * problem.size + row])
        if leaves and abs(real(slope)) > noise and promise > gain:
            best, gain = row, promise
    return best


@routine
def solve_bounded(problem: BoundedProblem) -> None:
    count = 0
    for row in range(problem.size):
        problem.solution[row] = clamp(problem.solution[row], problem.least[row], problem.most[row])
        if problem.least[row] < problem.solution[row] < problem.most[row]:
            problem.free[count], count = row, count + 1
    for _ in range(20 + 10 * problem.size):
        factorize(problem, count)
        blocked = descend(problem, count)
        if blocked < 0:
            # Once more, to take out what the ridge left.
            blocked = descend(problem, count)
        if blocked >= 0:
            count -= 1
            problem.free[blocked] = problem.free[count]
            continue
        row = most_held_back(problem)
        for place in range(count):
            if problem.free[place] == row:
                return
        if row < 0:
            return
        problem.free[count], count = row, count + 1
