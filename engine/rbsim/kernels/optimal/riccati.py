"""The backward pass of box-limited iLQR (Tassa, Mansard and Todorov).

With z = (u, x, 1), a step costs z' H z / 2 and leads to (x, 1) = F z. If the rest costs V from there, the step has
Q = H + F' V F. Its best u = G (x, 1) is found within the limits, and controls that are at one get no feedback.
"""

from __future__ import annotations

from ..algebra.bounded import BoundedProblem, factorize
from ..language import Record, Routine, Table, call, kernel, part, routine


class Riccati(Record):
    steps: int
    controls: int
    width: int  # of (x, 1)
    costs: Table[float]
    maps: Table[float]
    least: Table[float]  # of the change in each control
    most: Table[float]
    damping: Table[float]  # added to the cost of those changes
    gains: Table[float]

    value: Table[float]
    quality: Table[float]
    product: Table[float]
    closed: Table[float]  # z from (x, 1)
    problem: BoundedProblem
    solve: Routine


@kernel
def add_product(total: Table[float], a: Table[float], b: Table[float], inner: int) -> None:
    """total += a' b, for matrices with that many rows."""
    rows, columns = len(a) // inner, len(b) // inner
    for k in range(inner):
        source = part(b, k * columns, columns)
        for i in range(rows):
            factor, target = a[k * rows + i], part(total, i * columns, columns)
            if factor != 0:
                for j in range(columns):
                    target[j] += factor * source[j]


@kernel
def add_transformed(
    riccati: Riccati, total: Table[float], form: Table[float], change: Table[float], rows: int
) -> None:
    """total += change' form change, for a symmetric form."""
    product = part(riccati.product, 0, len(change))
    for at in range(len(product)):
        product[at] = 0.0
    add_product(product, form, change, rows)
    add_product(total, change, product, rows)


@kernel
def choose_gains(riccati: Riccati, first: int, gains: Table[float]) -> None:
    problem, quality, count, width = riccati.problem, riccati.quality, riccati.controls, riccati.width
    size = count + width
    for i in range(count):
        for j in range(count):
            problem.matrix[i * count + j] = quality[i * size + j] + riccati.damping[first + i] * (i == j)
        problem.offsets[i], problem.solution[i] = quality[i * size + size - 1], 0.0
        problem.least[i], problem.most[i] = riccati.least[first + i], riccati.most[first + i]
    call(riccati.solve, problem)

    free = 0
    for i in range(count):
        for j in range(width):
            gains[i * width + j] = 0.0
        gains[i * width + width - 1] = problem.solution[i]
        if problem.least[i] < problem.solution[i] < problem.most[i]:
            problem.free[free], free = i, free + 1
    factorize(problem, free)
    factor, step = problem.factor, problem.step
    for j in range(width - 1):
        for i in range(free):
            entry = -quality[problem.free[i] * size + count + j]
            for k in range(i):
                entry -= factor[i * free + k] * step[k]
            step[i] = entry * factor[i * free + i]
        for i in range(free - 1, -1, -1):
            for k in range(i + 1, free):
                step[i] -= factor[k * free + i] * step[k]
            step[i] *= factor[i * free + i]
            gains[problem.free[i] * width + j] = step[i]


@routine
def sweep_back(riccati: Riccati) -> None:
    """Run the backward Riccati pass.

    Leaves the gains, and in the last entry of `value` twice the change in cost that they promise.
    """
    count, width, value, quality = riccati.controls, riccati.width, riccati.value, riccati.quality
    size = count + width
    for at in range(len(value)):
        value[at] = 0.0
    for index in range(riccati.steps - 1, -1, -1):
        for at in range(len(quality)):
            quality[at] = riccati.costs[index * len(quality) + at]
        add_transformed(
            riccati, quality, value, part(riccati.maps, index * width * size, width * size), width
        )
        gains = part(riccati.gains, index * count * width, count * width)
        choose_gains(riccati, index * count, gains)
        for at in range(len(gains)):
            riccati.closed[at] = gains[at]
        for at in range(len(value)):
            value[at] = 0.0
        add_transformed(riccati, value, quality, riccati.closed, size)
        for i in range(width):
            for j in range(i):
                value[i * width + j] = value[j * width + i] = 0.5 * (
                    value[i * width + j] + value[j * width + i]
                )
