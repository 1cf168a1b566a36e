"""A whole fit: its rounds, the noise of each record, and what the data leaves open."""

from __future__ import annotations

import contextlib
import copy
import itertools
import math
from typing import NamedTuple

import numpy as np

from ...errors import ModelError, SimulationError
from ...spec.checks import Array
from .least_squares import SIGNIFICANT, Descent
from .plateaus import deviation_on_plateau, leaves_plateau

# A parameter takes part in an open direction if it has this share of it, squared.
_INVOLVED = 1e-3
# A miss above this share of the motion, if it is no mere noise, means that the model does not explain it.
_POOR = 0.1
_MOST_RESTARTS = 3
# While the record in use grows, a miss above this share is reason to look beyond a plateau.
_SUSPECT = 0.01


class Estimate(NamedTuple):
    deviations: Array
    undetermined: list[list[int]]
    is_settled: bool


def estimate(descent: Descent) -> Estimate:
    _begin(descent)
    _best_of_starts(descent)
    is_settled = descent.settle()
    if leaves_plateau(descent):
        _grow(descent)
        is_settled = descent.settle()
    for _ in range(2 if len(descent.observations.series) > 1 else 0):
        noise = noise_of(descent)
        descent.weights = 1 / np.maximum(noise, 1e-3 * noise.max() + 1e-12)[descent.observations.owners]
        is_settled = descent.settle()
    deviations, open_rows = _doubts(descent)
    groups = _groups(open_rows.T @ open_rows)
    for (index,) in [group for group in groups if len(group) == 1 and not any(poor_records(descent))]:
        deviations[index] = deviation_on_plateau(descent, index)
        if deviations[index] < math.inf:
            groups.remove([index])
            open_rows[:, index] = 0
    if groups:
        _, shares, rows = np.linalg.svd(open_rows, full_matrices=False)
        _return_to_guess(descent, rows[shares > 0.5])
        deviations[np.concatenate(groups)] = math.inf
    return Estimate(deviations, groups, is_settled)


def noise_of(descent: Descent, table: Array | None = None) -> Array:
    """For each record, the root mean square of its misses, or of another table."""
    seen, owners = descent.observations.seen[: descent.rows], descent.observations.owners
    squares = np.where(seen, descent.table if table is None else table, 0) ** 2
    return np.sqrt(np.bincount(owners, squares.sum(axis=0)) / np.bincount(owners, seen.sum(axis=0)).clip(1))


def poor_records(descent: Descent, share: float = _POOR) -> list[bool]:
    """For each record, whether the model misses the rows in use by more than that share of the motion.

    Noise changes from sample to sample; the miss of a wrong model does not.
    """
    observations, noise = descent.observations, noise_of(descent)
    table = descent.table
    jitter = np.zeros(table.shape)
    for column, is_seen in enumerate(observations.seen[: descent.rows].T):
        jitter[is_seen, column] = np.diff(table[is_seen, column], prepend=table[is_seen, column][:1])
    spreads = noise_of(descent, np.broadcast_to(observations.spreads, table.shape))
    kinds = np.array([kind for kind, _ in observations.series])
    # A record that hardly moves is judged by the liveliest of its kind.
    largest = np.array([spreads[kinds == kind].max() for kind in kinds])
    return list((noise > share * largest + 1e-5) & (noise > noise_of(descent, jitter)))


def _begin(descent: Descent) -> None:
    """Check that the start runs.

    A mass or an inertia of zero may not run at all, and is then started at a typical size.
    """
    unknowns = descent.unknowns
    try:
        descent.observations.misses(descent.values, descent.rows)
    except (ModelError, SimulationError):
        is_zero = (descent.values == 0) & (unknowns.least == 0)
        if not is_zero.any():
            raise
        descent.values = unknowns.start(np.where(is_zero, unknowns.scales(descent.values), descent.values))
        descent.observations.misses(descent.values, descent.rows)


def _grow(descent: Descent) -> None:
    start = descent.values
    for rows in descent.observations.horizons:
        descent.rows = rows
        # What suited a shorter stretch may not even run for this one.
        if not descent.accepts(descent.values, math.inf):
            descent.values, descent.table = start, descent.observations.misses(start, rows)
        descent.settle(is_rough=True)
        # One parameter that leaves its plateau may give the next a slope, or a plateau of its own.
        for _ in descent.values:
            if not (any(poor_records(descent, _SUSPECT)) and leaves_plateau(descent)):
                break
            descent.settle(is_rough=True)


def _best_of_starts(descent: Descent) -> None:
    """Fit from the start, and keep the best of any restarts.

    A fit that explains little may be in a false minimum, so it is tried from the most promising other guesses.
    """
    start = descent.values
    _grow(descent)
    if not any(poor_records(descent)):
        return
    best, others = copy.copy(descent), []
    descent.rows = descent.observations.horizons[len(descent.observations.horizons) // 4]
    for index, factor in itertools.product(np.flatnonzero(start * (descent.unknowns.least == 0)), (0.1, 10)):
        other = np.minimum(
            np.where(np.arange(len(start)) == index, factor * start, start), descent.unknowns.most
        )
        if descent.accepts(other, math.inf):
            others.append((descent.cost, other))
    for _, descent.values in sorted(others, key=lambda pair: pair[0])[:_MOST_RESTARTS]:
        with contextlib.suppress(ModelError, SimulationError):
            _grow(descent)
            if descent.cost < best.cost:
                best = copy.copy(descent)
        if not any(poor_records(best)):
            break
    vars(descent).update(vars(best))


def _doubts(descent: Descent) -> tuple[Array, Array]:
    """The standard deviations, and the directions in which the data knows no better than the guess."""
    found, scales = descent.directions(), descent.unknowns.scales(descent.values)
    spreads = math.sqrt(descent.variance) / np.maximum(found.strengths, 1e-300)
    moved = np.abs(found.rows @ ((descent.values - descent.unknowns.guess) / scales))
    is_open = ~found.is_real | ((spreads > 1) & (moved < SIGNIFICANT * spreads))
    deviations = scales * np.linalg.norm(found.rows.T * np.where(found.is_real, spreads, 0), axis=1)
    return deviations, found.rows[is_open]


def _groups(projector: Array) -> list[list[int]]:
    """Parameters that can change together, or alone, without changing the fit."""
    groups: list[set[int]] = []
    involved = np.flatnonzero(projector.diagonal() > _INVOLVED)
    for index in involved:
        tied = set(involved[np.abs(projector[index, involved]) > 10 * _INVOLVED].tolist()) | {int(index)}
        joined = tied.union(*(group for group in groups if group & tied))
        groups = [*(group for group in groups if not group & tied), joined]
    return sorted(map(sorted, groups))


def _return_to_guess(descent: Descent, open_rows: Array) -> None:
    """Undo what the search did in the open directions, unless that spoils the fit."""
    unknowns, before = descent.unknowns, (descent.values, descent.table)
    ceiling = descent.cost + SIGNIFICANT**2 * len(open_rows) * descent.variance + 1e-16
    scales, strongest = unknowns.scales(descent.values), descent.directions().strengths[0]
    is_alone = (open_rows**2).sum(axis=0) > 1 - _INVOLVED
    wish = descent.values - scales * (open_rows.T @ open_rows @ ((descent.values - unknowns.guess) / scales))
    wish = unknowns.nearest(np.where(is_alone, unknowns.guess, wish), np.diag(scales), 0 * wish)
    if not descent.accepts(wish, math.inf) or is_alone.all():
        if descent.cost > ceiling:
            descent.values, descent.table = before
        return
    descent.anchors = strongest * open_rows / scales
    descent.settle()
    descent.anchors = descent.anchors[:0]
    descent.accepts(np.where(is_alone, unknowns.guess, descent.values), ceiling)
    if descent.cost > ceiling:
        descent.values, descent.table = before
