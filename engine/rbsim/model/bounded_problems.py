"""Room for a small quadratic problem between bounds."""

from __future__ import annotations

from ..kernels.algebra.bounded import BoundedProblem
from ..kernels.language import Memory, Scalar


def new_problem(memory: Memory, size: int) -> BoundedProblem:
    return memory.record(
        BoundedProblem,
        size=size,
        free=memory.table(int, size),
        **{name: memory.table(Scalar, size) for name in ("offsets", "least", "most", "solution", "step")},
        **{name: memory.table(Scalar, size * size) for name in ("matrix", "factor")},
    )
