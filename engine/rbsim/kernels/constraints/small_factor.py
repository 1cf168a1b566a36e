"""The same factor for a mechanism of few freedoms, by modified Gram-Schmidt on the rows' whole vectors.

With so few numbers, keeping a front costs more than it saves, to run and to compile.
"""

from __future__ import annotations

import math

from ..algebra.spatial import NO_WRENCH, power, wrench_from
from ..language import Table, kernel, part, real, routine
from .factor import DEPENDENT, RIDGE, Factor, loads_of, note_subtraction
from .fronts import subtract


@kernel
def inner(a: Table[float], b: Table[float]) -> float:
    total = 0.0
    for at in range(len(a)):
        total += a[at] * b[at]
    return total


@kernel
def find_vector(factor: Factor, index: int, vector: Table[float]) -> None:
    wrenches = factor.wrenches
    for at in range(len(vector)):
        vector[at] = 0.0
    for load in loads_of(factor, index):
        wrenches[load.link.dofs[0].index] += load.wrench
    for link in reversed(factor.system.links):
        wrench, wrenches[link.dofs[0].index] = wrenches[link.dofs[0].index], NO_WRENCH
        for dof in reversed(link.dofs):
            felt = power(dof.axis, wrench)
            vector[dof.index] = real(felt) * math.sqrt(real(dof.mobility))
            wrench -= dof.share * felt
        if len(link.parent.dofs):
            wrenches[link.parent.dofs[0].index] += wrench_from(wrench, link.offset)


@routine
def factorize_few_rows(factor: Factor) -> None:
    """The front holds the orthogonal vectors, one after another. Each ridge makes them one longer."""
    front, length = factor.front, len(factor.system.dofs)
    stride, factor.used, front.count = length + front.height, 0, 0
    for index in range(len(factor.equations)):
        equation, place = factor.equations[index], front.count
        if not equation.is_free:
            continue
        if equation.is_bounded:
            for other in range(place):
                front.entries[other * stride + length] = 0.0
            length += 1
        vector, front.members[place] = part(front.entries, place * stride, length), index
        find_vector(factor, index, vector)
        whole = inner(vector, vector)
        if equation.is_bounded:
            vector[length - 1] = equation.ridge = RIDGE * math.sqrt(whole)
        for other in range(place):
            earlier = part(front.entries, other * stride, length)
            share = inner(earlier, vector) / factor.equations[front.members[other]].compliance
            subtract(vector, earlier, share)
            note_subtraction(factor, place, other, share)
        left = inner(vector, vector)
        equation.compliance = 0.0 if left <= DEPENDENT * DEPENDENT * whole else left
        front.count += equation.compliance != 0
        front.operations += (40 + 4 * place) * length
