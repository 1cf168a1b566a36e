"""The integrators, as tables of weights on the slopes k of a step's stages.

Stage 0 is the start. The stage numbered `end` is the result, whose slope the next step starts with; any after it
serve dense output alone. With t the share of the step and F_p = h sum(dense[p] k), the state in between is

    y0 + t (F_0 + (1 - t) (F_1 + t (F_2 + (1 - t) (F_3 + ...))))

in which one row makes a line, and three the cubic that matches both ends' slopes.

A stage with a span s is a linearly implicit Euler step of that length. It is evaluated at the positions q + s v, with
the analytic slopes of the joints' springs, dampers and motors as extra inertia:

    (M + s D + s^2 K) a = F        k = (v + s a, a)

The articulated-body algorithm and the constraints solve that as they solve any other stage, in linear time.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..language import Memory, Record, Table
from . import dop853
from .extrapolation import Extrapolation

Weights = Sequence[Sequence[float]]


class Tableau(NamedTuple):
    order: int
    end: int
    stages: Weights
    errors: Weights = ()
    dense_beyond_cubic: Weights = ()


IMPLICIT_ORDERS = {"implicit5": 5, "implicit6": 6}


TABLEAUS = {
    "euler": Tableau(1, 1, [[1]]),
    "rk4": Tableau(4, 4, [[1 / 2], [0, 1 / 2], [0, 0, 1], [1 / 6, 1 / 3, 1 / 3, 1 / 6]]),
    "dopri5": Tableau(
        5,
        6,
        [
            [1 / 5],
            [3 / 40, 9 / 40],
            [44 / 45, -56 / 15, 32 / 9],
            [19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729],
            [9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656],
            [35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84],
        ],
        [[71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40]],
        [
            [
                -12715105075 / 11282082432,
                0,
                87487479700 / 32700410799,
                -10690763975 / 1880347072,
                701980252875 / 199316789632,
                -1453857185 / 822651844,
                69997945 / 29380423,
            ]
        ],
    ),
    "dop853": Tableau(8, 12, dop853.STAGES, dop853.FIFTH_AND_THIRD_ORDER_ERRORS, dop853.DENSE_BEYOND_CUBIC),
}
# Kutta's third-order rule, for steps after each of which the controls jump. It does not evaluate its end.
KUTTA = "kutta3"
TABLEAUS[KUTTA] = Tableau(
    4,  # that of its error estimate, once sharpened
    3,
    [[1 / 2], [-1, 2], [1 / 6, 2 / 3, 1 / 6]],
    [[1 / 6, -1 / 3, 1 / 6], [-1, 1]],
)
# A fifth less work for each step that holds a sample, where sixth order is enough between steps.
BRIEF_DOP853 = "brief dop853"
TABLEAUS[BRIEF_DOP853] = TABLEAUS["dop853"]


class Method(Record):
    """An integrator's tableau. Each table of weights has one column per stage."""

    order: int
    end: int
    semi_implicit: bool  # positions move at the new speeds
    is_implicit: bool
    skips_end: bool  # the slope there is not found
    nodes: Table[float]
    spans: Table[float]  # as shares of the step; zero in an explicit stage
    weights: Table[float]
    errors: Table[float]  # no rows for fixed steps
    dense: Table[float]
    dense_rows: int


def _implicit_arrays(order: int) -> dict[str, np.ndarray]:
    steps = Extrapolation(order)
    weights, spans = np.array([0 * steps.result, *steps.starts, steps.result]), np.array([0, *steps.spans, 0])
    dense = steps.dense()
    # No stage sees a kink before the first Euler step ends. The slope is then wrong for about half of it.
    unseen = (dense[0] + dense[1] - np.eye(len(spans))[0]) * (0.5 / order)
    return {"spans": spans, "weights": weights, "errors": np.array([steps.error, unseen]), "dense": dense}


def _explicit_arrays(tableau: Tableau) -> dict[str, np.ndarray]:
    width = len(tableau.stages) + 1

    def padded(rows: Weights) -> np.ndarray:
        return np.array([[*row, *[0] * (width - len(row))] for row in rows], dtype=float).reshape(-1, width)

    weights = padded([[], *tableau.stages])
    chord, first, last = weights[tableau.end], np.eye(width)[0], np.eye(width)[tableau.end]
    cubic = [chord, first - chord, 2 * chord - first - last]
    dense = [chord] if tableau.order == 1 else [*cubic, *padded(tableau.dense_beyond_cubic)]
    errors = padded(tableau.errors)
    return {"spans": np.zeros(width), "weights": weights, "errors": errors, "dense": np.array(dense)}


def _elementary_weights(weights: np.ndarray, order: int) -> np.ndarray:
    """A row for each rooted tree of up to that order, with its weight in each stage. Some come twice."""
    by_order = {1: [np.ones(len(weights))]}
    for size in range(2, order + 1):
        by_order[size] = [
            stem * (weights @ branch)
            for own in range(1, size)
            for stem in by_order[own]
            for branch in by_order[size - own]
        ]
    return np.vstack(list(by_order.values()))


def _without_dense_stages(arrays: dict[str, np.ndarray], count: int, order: int) -> dict[str, np.ndarray]:
    """The same method with its first stages alone, whose dense output keeps that order."""
    trees = _elementary_weights(arrays["weights"], order)
    dense = arrays["dense"][:order]
    stand_ins = np.linalg.lstsq(trees[:, :count], trees[:, count:] @ dense[:, count:].T, rcond=1e-11)[0]
    return {
        "spans": arrays["spans"][:count],
        "weights": arrays["weights"][:count, :count],
        "errors": arrays["errors"][:, :count],
        "dense": dense[:, :count] + stand_ins.T,
    }


@functools.cache
def _arrays(name: str) -> dict[str, np.ndarray]:
    arrays = _explicit_arrays(TABLEAUS[name]) if name in TABLEAUS else _implicit_arrays(IMPLICIT_ORDERS[name])
    if name == KUTTA:
        arrays["dense"] = arrays["dense"][:2]
    if name == BRIEF_DOP853:
        arrays = _without_dense_stages(arrays, TABLEAUS[name].end + 1, 6)
    nodes = np.array([math.fsum(row) for row in arrays["weights"]]) + arrays["spans"]
    nodes[np.abs(nodes - 1) < 1e-12] = 1
    return {"nodes": nodes, **arrays}


def new_method(memory: Memory, name: str) -> Method:
    arrays = _arrays(name)
    order, end = TABLEAUS[name][:2] if name in TABLEAUS else (IMPLICIT_ORDERS[name], len(arrays["nodes"]) - 1)
    tables = {field: memory.numbers(float, numbers) for field, numbers in arrays.items()}
    return memory.record(
        Method,
        order=order,
        end=end,
        semi_implicit=name == "euler",
        is_implicit=name in IMPLICIT_ORDERS,
        skips_end=name == KUTTA,
        dense_rows=len(arrays["dense"]),
        **tables,
    )
