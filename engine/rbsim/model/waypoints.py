"""The smooth path through timed waypoints: the spline of degree seven with the least jerk and snap.

Its jerk is continuous, and zero where it rests, so the rate at which a craft must tilt never jumps.
"""

from __future__ import annotations

import functools
import itertools

import numpy as np
from numpy.typing import NDArray

from ..spec.checks import Array
from .curves import Pieces

# Level flight stays level, and a pause stays a pause, so these groups of columns are fitted apart.
_ACROSS, _HEIGHT = slice(0, 2), slice(2, 3)

# In seconds. Snap counts for more than jerk in anything that happens faster than this.
_SUDDEN = 0.25
# Of the distance between two waypoints: how far the path may leave the line between them.
_WIDEST_SWING = 0.5
# To shed a speed and return to the line takes this many times as long as the hardest stop.
_BRAKING = 5
# Holding the path lowers its speed at the waypoints, which lets it be held sooner.
_ROUNDS = 3
# Knots that drew apart faster would let the spline ring more from each to the next.
_WIDENING = 1.4
_SERIES = np.polynomial.polynomial
_POWERS = np.arange(8)
# From the value and three derivatives at each end of a piece of unit length to its coefficients.
_HERMITE = np.linalg.inv(
    [_SERIES.polyval(end, _SERIES.polyder(np.eye(8), order)) for end in (0.0, 1.0) for order in range(4)]
)


def _mean_square(derivative: int) -> Array:
    """The mean square of that derivative over a piece of unit length, as a quadratic form in its ends."""
    coefficients, powers = _SERIES.polyder(_HERMITE, derivative), _POWERS[:-derivative]
    return np.asarray(coefficients.T @ (1 / (1 + powers[:, None] + powers)) @ coefficients)


_JERK, _SNAP = _mean_square(3), _mean_square(4)


@functools.lru_cache(maxsize=16)
def course_through(
    waypoints: tuple[tuple[float, ...], ...],
    start: tuple[float, ...],
    velocity: tuple[float, ...],
    most_acceleration: float,
) -> tuple[Pieces, Pieces]:
    """The path and the heading, for a craft that has that (x, y, z, heading) and velocity at time zero.

    It sets off with that velocity and ends at rest, unless the waypoints leave no room for either. Each turn goes
    the shorter way round.
    """
    rows = np.array([(*row, start[3])[:5] for row in waypoints])
    if rows[0, 0] > 1e-6:
        rows = np.vstack([(0.0, *start), rows])
    times, places, headings = rows[:, 0], rows[:, 1:4], np.unwrap(rows[:, 4])[:, None]
    path = _path(times, places, np.array(velocity), most_acceleration)
    # A spline carries the speed of a quick piece far into a slow one. More knots hold it to the line there.
    is_wide = _swings_wide(path, times, places)
    for _ in range(_ROUNDS if is_wide.any() else 0):
        knots = np.union1d(times, _knots_after_braking(path, times, places, is_wide, most_acceleration))
        on_lines = np.transpose([np.interp(knots, times, column) for column in places.T])
        path = _path(knots, on_lines, np.array(velocity), most_acceleration)
    return path, Pieces.between(times, headings, _legs(times, headings, np.zeros(1), np.inf))


def _path(times: Array, places: Array, velocity: Array, most_acceleration: float) -> Pieces:
    columns = [
        _legs(times, places[:, group], velocity[group], most_acceleration) for group in (_ACROSS, _HEIGHT)
    ]
    return Pieces.between(times, places, np.concatenate(columns, axis=1))


def _swings_wide(path: Pieces, times: Array, places: Array) -> NDArray[np.bool_]:
    """For each pair of waypoints, whether the path strays far from the line between them."""
    chords, moments = np.diff(places, axis=0), np.linspace(times[:-1], times[1:], 9)
    lengths, points = (
        np.linalg.norm(chords, axis=1),
        path.at(moments.ravel()).reshape(*moments.shape, 3) - places[:-1],
    )
    along = ((points * chords).sum(axis=2) / np.maximum(lengths, 1e-100) ** 2).clip(0, 1)
    swings = np.linalg.norm(points - along[..., None] * chords, axis=2).max(axis=0)
    return np.asarray(swings > _WIDEST_SWING * lengths + 1e-6)


def _knots_after_braking(
    path: Pieces, times: Array, places: Array, is_wide: NDArray[np.bool_], most_acceleration: float
) -> list[float]:
    """Times within those pieces, ever further apart, from when the craft can have shed its speed at either end."""
    found = []
    for piece in np.flatnonzero(is_wide):
        span = times[piece + 1] - times[piece]
        mean_velocity = (places[piece + 1] - places[piece]) / span
        for end, inwards in ((piece, 1), (piece + 1, -1)):
            excess = float(np.linalg.norm(path.at(times[[end]], 1)[0] - mean_velocity))
            reach = max(_BRAKING * excess / most_acceleration, 4 * _SUDDEN)
            while reach < span / 2.2:
                found.append(times[end] + inwards * reach)
                reach *= _WIDENING
    return found


def _legs(times: Array, values: Array, start_rate: Array, most_curvature: float) -> Array:
    """Fit a spline to each leg, and return the coefficients as (pieces, width, 8).

    A leg runs from one pause to the next.
    """
    pieces = np.zeros((len(times) - 1, values.shape[1], 8))
    pieces[:, :, 0] = values[:-1]
    # Single precision must not turn a pause into a move.
    pauses = np.abs(np.diff(values, axis=0)).max(axis=1) <= 1e-6 * np.abs(values).max()
    for is_pause, indices in itertools.groupby(range(len(pieces)), pauses.__getitem__):
        first, *rest = indices
        stop = first + len(rest) + 1
        if is_pause:
            continue
        leg = times[first : stop + 1], values[first : stop + 1], start_rate * (first == 0)
        fitted = _spline(*leg, loose=(False, False))
        if len(fitted) > 2:
            spans = np.diff(leg[0])
            loose = (
                first == 0 and _peak_curvature(fitted[0], spans[0]) > most_curvature,
                stop == len(pieces) and _peak_curvature(fitted[-1], spans[-1]) > most_curvature,
            )
            fitted = _spline(*leg, loose=loose) if any(loose) else fitted
        pieces[first:stop] = fitted
    return pieces


def _peak_curvature(piece: Array, span: float) -> float:
    return float(
        np.linalg.norm(_SERIES.polyval(np.linspace(0, span, 9), _SERIES.polyder(piece.T, 2)), axis=0).max()
    )


def _spline(times: Array, values: Array, start_rate: Array, loose: tuple[bool, bool]) -> Array:
    """The pieces of the spline through the values with the least jerk and snap.

    The three derivatives at the knots solve a block-tridiagonal system.
    """
    spans, knots = np.diff(times), len(times)
    scales = spans[:, None] ** np.tile(np.arange(4), 2)
    h = spans[:, None, None]
    costs = (_JERK / h**5 + _SUDDEN**2 * _SNAP / h**7) * scales[:, :, None] * scales[:, None, :]
    early, late, rises = slice(1, 4), slice(5, 8), np.diff(values, axis=0)[:, None, :]
    middle, right = np.zeros((knots, 3, 3)), np.zeros((knots, 3, values.shape[1]))
    above, below = costs[:, early, late].copy(), costs[:, late, early].copy()
    for end, own in ((slice(None, -1), early), (slice(1, None), late)):
        middle[end] += costs[:, own, own]
        right[end] -= costs[:, own, 4:5] * rises
    if not loose[0]:
        middle[0], above[0], right[0] = np.eye(3), 0, np.outer((1, 0, 0), start_rate)
    if not loose[1]:
        middle[-1], below[-1], right[-1] = np.eye(3), 0, 0

    for knot in range(knots):
        middle[knot] = np.linalg.inv(middle[knot])
        if knot + 1 < knots:
            factor = below[knot] @ middle[knot]
            middle[knot + 1] -= factor @ above[knot]
            right[knot + 1] -= factor @ right[knot]
    right[-1] = middle[-1] @ right[-1]
    for knot in range(knots - 2, -1, -1):
        right[knot] = middle[knot] @ (right[knot] - above[knot] @ right[knot + 1])

    ends = np.concatenate([0 * rises, right[:-1], rises, right[1:]], axis=1) * scales[:, :, None]
    pieces: Array = np.swapaxes(_HERMITE @ ends / (spans[:, None] ** _POWERS)[:, :, None], 1, 2)
    pieces[:, :, 0] = values[:-1]
    return pieces
