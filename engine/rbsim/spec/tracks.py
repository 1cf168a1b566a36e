"""Quantities that change with time."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ModelError
from . import checks
from .checks import Array, Vector
from .splines import monotone_slopes, spline_slopes

MOST_KEYS = 1_000_000


@dataclass(frozen=True, eq=False, init=False)
class Track:
    """Values at rising times. Before the first and after the last, they are held.

    Attributes:
        times: (keys,), in seconds. A time that is given twice is a corner, or a jump if its two values differ:
            the keys on each side of it are interpolated on their own.
        values: (keys,) or (keys, width).
        interpolation: "smooth" is a cubic spline, best for samples of a smooth motion. "monotone" is a cubic that
            never overshoots, and eases in and out at its ends. The others are "linear" and "hold".
    """

    times: Array
    values: Array
    interpolation: str

    def __init__(self, times: ArrayLike, values: ArrayLike, interpolation: str = "smooth") -> None:
        checks.store(
            self,
            times=checks.array("A Track's times", times),
            values=checks.array("A Track's values", values),
            interpolation=checks.choice(
                "interpolation", interpolation, ("smooth", "monotone", "linear", "hold")
            ),
        )
        if self.times.ndim != 1 or not 1 <= len(self.times) <= MOST_KEYS:
            raise ModelError(f"A Track's times must be a list of 1 to {MOST_KEYS:,} numbers.")
        if self.values.ndim not in (1, 2) or len(self.values) != len(self.times):
            raise ModelError(
                f"A Track needs a value for each of its {len(self.times)} times, not {self.values.shape}."
            )
        spans = np.diff(self.times)
        rises = np.r_[False, spans >= 1e-9, False]
        is_corner = (spans == 0) & rises[:-2] & rises[2:]
        if (stuck := np.flatnonzero(~rises[1:-1] & ~is_corner)).size:
            raise ModelError(
                f"A Track's times must rise, but do not after {self.times[stuck[0]]:g} s. Sort them."
            )

    @property
    def rows(self) -> Array:
        """The values as (keys, width)."""
        return self.values.reshape(len(self.times), -1)

    @property
    def jumps(self) -> Array:
        """The times at which its value jumps."""
        may_jump = (np.diff(self.times) == 0) | (self.interpolation == "hold")
        return np.asarray(self.times[1:][may_jump & np.diff(self.rows, axis=0).any(axis=1)])

    def at(self, times: ArrayLike, derivative: int = 0) -> Array:
        """Its values or a derivative of them, as (times, width). At a corner, those just after it."""
        asked, knots = np.atleast_1d(checks.array("times", times)), np.unique(self.times)
        piece = np.searchsorted(knots, asked, side="right") - 1
        inside = (piece >= 0) & (piece < len(knots) - 1)
        found = self.rows[np.where(piece < 0, 0, -1)] * (derivative == 0)
        powers = np.polynomial.polynomial.polyder(self.polynomials()[piece[inside]].T, derivative)
        since = (asked - knots[piece])[inside]
        found[inside] = np.polynomial.polynomial.polyval(since, powers, tensor=False).T
        return found

    def polynomials(self) -> Array:
        """Its coefficients, as (pieces, width, powers), in the time since each piece began and from the constant up."""
        firsts = np.r_[0, np.flatnonzero(np.diff(self.times) == 0) + 1]
        counts = np.diff(firsts, append=len(self.times))
        places, found = [], []
        # The stretches between corners that have as many keys are worked out together.
        for count in np.unique(counts):
            keys = firsts[counts == count] + np.arange(count)[:, None]
            own = _polynomials(self.times[keys], self.rows[keys], self.interpolation)
            places.append(keys[:-1].ravel())
            found.append(own.reshape(-1, *own.shape[2:]))
        return np.concatenate(found)[np.concatenate(places).argsort()]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Track) and all(
            np.array_equal(mine, vars(other)[name]) for name, mine in vars(self).items()
        )

    def __hash__(self) -> int:
        return hash((self.times.tobytes(), self.interpolation))


def _polynomials(times: Array, rows: Array, interpolation: str) -> Array:
    spans = np.diff(times, axis=0)[..., None]
    chords = np.diff(rows, axis=0) / spans
    if interpolation == "hold" or len(times) == 1:
        powers = [rows[:-1]]
    elif interpolation == "linear":
        powers = [rows[:-1], chords]
    else:
        slopes = (spline_slopes if interpolation == "smooth" else monotone_slopes)(spans, chords)
        early, late = slopes[:-1] - chords, slopes[1:] - chords
        powers = [rows[:-1], slopes[:-1], -(2 * early + late) / spans, (early + late) / spans**2]
    return np.stack(powers, axis=-1)


def check_width(what: str, track: Track, width: int) -> Track:
    if track.rows.shape[1] != width:
        raise ModelError(f"{what} needs {width} number(s) at each time, not {track.rows.shape[1]}.")
    return track


def number_or_track(what: str, given: object) -> float | Track:
    return check_width(what, given, 1) if isinstance(given, Track) else checks.number(what, given)


def vector_or_track(what: str, given: Vector | Track, width: int = 3) -> Vector | Track:
    return check_width(what, given, width) if isinstance(given, Track) else checks.vector(what, given, width)


def columns_of(given: Vector | Track) -> list[float | Track]:
    if isinstance(given, Track):
        return [Track(given.times, column, given.interpolation) for column in given.rows.T]
    return list(given)


def with_steady_quaternions(what: str, track: Track) -> Track:
    """Make the last four columns unit quaternions, each on the same side as the one before."""
    rows = track.rows.copy()
    sizes = np.linalg.norm(rows[:, -4:], axis=1, keepdims=True)
    if sizes.min() < 1e-12:
        raise ModelError(f"{what} has a quaternion of no length at {track.times[sizes.argmin()]:g} s.")
    flips = np.where((rows[1:, -4:] * rows[:-1, -4:]).sum(axis=1) < 0, -1, 1)
    rows[:, -4:] /= np.where(np.abs(sizes - 1) < 5e-16, 1, sizes) * np.r_[1, np.cumprod(flips)][:, None]
    return Track(track.times, rows, track.interpolation)
