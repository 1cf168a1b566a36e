"""Any function of the frame as an engine Track: cubic pieces, as short as they need to be.

Each piece is fitted to samples inside it, so a corner or a jump at its end does not bend it.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

import rbsim

from . import matrices
from .units import Array, Units, typed_vector

# The most that a Track may stray: this share of its range, and no more than this many metres or radians.
TOLERANCE = 1e-5
# What single precision leaves of a number.
ROUND_OFF = 1e-6
# Blender's Elastic easing stops this share of its way short of its key.
EASING_GAP = 1.5e-3
# In frames. The samples of the longest piece are less than a frame apart.
LONGEST_PIECE = 4
# In frames. Blender takes a time this near a key for the key's own.
MARGIN = 2.0**-11
# Uneven, so that no steady spin or wave can hide between them.
_PROBES = np.array([0, 0.13, 0.31, 0.5, 0.71, 0.88, 1])
# Where the four keys of a cubic piece lie in it.
NODES = np.linspace(0, 1, 4)

# From frames to a row for each.
Sampler = Callable[[Array], Array]


class _Piece(NamedTuple):
    start: float
    end: float
    nodes: Array


def track_of(
    sampler: Sampler, units: Units, span: tuple[float, float], corners: Iterable[float], turns: bool = False
) -> rbsim.Track:
    """Fit a Track to the sampler over the frames of `span`. It has one key if nothing changes.

    Args:
        corners: frames at which it may bend or jump. Others are found, at the cost of more samples.
        turns: the last four columns are a quaternion, whose sign means nothing.
    """
    fitter = _Fitter(sampler, span, turns)
    # A cubic in frames is one in time only where the pace is steady.
    ramps = units.first_frame + np.flatnonzero(np.diff(units.paces))
    edges = fitter.edges({*corners, *ramps, *(ramps + 1)})
    probed = [fitter.probe(start, end) for start, end in itertools.pairwise(edges)]
    everything = np.concatenate([rows for _, rows in probed])
    fitter.set_tolerance(everything)
    if fitter.is_still(everything):
        return rbsim.Track([0], [typed_vector(everything[0])])
    pieces = [
        piece
        for (start, end), samples in zip(itertools.pairwise(edges), probed, strict=True)
        for piece in fitter.fit(start, end, *samples)
    ]
    for before, after in itertools.pairwise(pieces):
        fitter.join(before, after)
    frames = np.concatenate([np.linspace(piece.start, piece.end, len(NODES)) for piece in pieces])
    return rbsim.Track(units.time_at(frames), np.concatenate([piece.nodes for piece in pieces]))


class _Fitter:
    def __init__(self, sampler: Sampler, span: tuple[float, float], turns: bool) -> None:
        self._sampler, self._span, self._turns = sampler, span, turns
        # Blender's clock has single precision too.
        self._tick = float(np.spacing(np.float32(max(map(abs, span)))))
        self._margin = max(MARGIN, self._tick)
        self._shortest = 32 * self._margin
        self._tolerance = self._range = np.zeros(1)

    def edges(self, corners: Iterable[float]) -> list[float]:
        first, last = self._span
        edges = [first]
        for corner in (*sorted(frame for frame in corners if frame < last - self._shortest), last):
            if corner - edges[-1] >= self._shortest or corner == last:
                whole = range(math.ceil(edges[-1]) + LONGEST_PIECE, math.floor(corner), LONGEST_PIECE)
                edges += [*whole, corner]
        return edges

    def probe(self, start: float, end: float) -> tuple[Array, Array]:
        """Sample a piece. Return the shares of the way from start to end, and the rows there."""
        inner = start + self._margin + (end - start - 2 * self._margin) * _PROBES
        frames = inner.astype(np.float32).astype(float)
        rows = self._sampler(frames)
        if self._turns:
            rows[:, -4:] = matrices.unbroken(rows[:, -4:])
        return (frames - start) / (end - start), rows

    def set_tolerance(self, rows: Array) -> None:
        def of(part: Array) -> list[float]:
            allowed = TOLERANCE * min(np.ptp(part, axis=0).max(), 1) + ROUND_OFF * np.abs(part).max()
            return [max(allowed, 1e-30)] * part.shape[1]

        self._range = np.ptp(rows, axis=0)
        parts = np.split(rows, [-4], axis=1) if self._turns else [rows]
        self._tolerance = np.concatenate([of(part) for part in parts if part.size])
        if self._turns:
            # Even a position of zero carries the round-off of the turns that it came from.
            self._tolerance = np.maximum(self._tolerance, ROUND_OFF)

    def is_still(self, rows: Array) -> bool:
        return bool((np.ptp(rows, axis=0) <= self._tolerance * self._turns).all())

    def fit(self, start: float, end: float, shares: Array, rows: Array) -> Iterator[_Piece]:
        if not np.ptp(rows, axis=0).any():
            yield _Piece(start, end, np.tile(rows[0], (len(NODES), 1)))
            return
        length, basis = end - start, np.vander(shares, 4)
        cubic = np.linalg.lstsq(basis, rows, rcond=None)[0]
        # Short pieces may stray further, which bounds the work on noise.
        allowed = self._tolerance / min(length, 1) + self._tick * np.ptp(rows, axis=0) / length
        middle = round((start + end) / 2) if length >= 2 else (start + end) / 2
        steps = np.linalg.norm(np.diff(rows, axis=0), axis=1)
        if (np.abs(basis @ cubic - rows) <= allowed).all():
            yield _Piece(start, end, np.vander(NODES, 4) @ cubic)
        elif length > self._shortest:
            yield from self.fit(start, middle, *self.probe(start, middle))
            yield from self.fit(middle, end, *self.probe(middle, end))
        elif steps.max() > 0.9 * steps.sum() and 0 < steps.argmax() < len(steps) - 1:
            yield _Piece(start, middle, np.tile(rows[0], (len(NODES), 1)))
            yield _Piece(middle, end, np.tile(rows[-1], (len(NODES), 1)))
        else:
            yield _Piece(start, end, np.linspace(rows[0], rows[-1], len(NODES)))

    def join(self, before: _Piece, after: _Piece) -> None:
        """Close the gap between two pieces, unless it is a jump."""
        if self._turns and before.nodes[-1, -4:] @ after.nodes[0, -4:] < 0:
            after.nodes[:, -4:] *= -1
        allowed = sum(
            (4 * self._tolerance + 16 * self._margin * np.ptp(nodes, axis=0)) / min(end - start, 1)
            for start, end, nodes in (before, after)
        )
        if self._turns and np.ptp(before.nodes, axis=0).any():
            allowed += EASING_GAP * self._range
        if (np.abs(after.nodes[0] - before.nodes[-1]) > allowed).any():
            return
        # A piece that stands still stays so; otherwise each gives half, spread over its length.
        gap, meeting = after.nodes[0] - before.nodes[-1], before.nodes[-1].copy()
        if np.ptp(before.nodes, axis=0).any() or not np.ptp(after.nodes, axis=0).any():
            meeting += gap * (0.5 if np.ptp(after.nodes, axis=0).any() else 1.0)
        before.nodes[:] += NODES[:, None] * (meeting - before.nodes[-1])
        after.nodes[:] += NODES[::-1, None] * (meeting - after.nodes[0])
        before.nodes[-1] = after.nodes[0] = meeting
