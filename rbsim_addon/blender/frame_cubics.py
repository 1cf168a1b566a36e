"""What is too slow to sample as closely as it needs: four samples within each frame, and the cubic through them."""

from __future__ import annotations

from typing import Any

import numpy as np

import rbsim

from . import matrices
from .sampling import MARGIN, NODES
from .units import Array, Units

_POWERS = NODES[:, None] ** np.arange(4)
# In metres or of a quaternion: what changes less stands still, and a gap that is smaller is no jump.
STILL, LEAST_JUMP = 1e-5, 1e-3


class FrameCubics:
    """`frames` has the frames to sample, from a frame before the range to one after it.

    None is a whole one, so a corner or a jump there does not bend the cubics beside it.
    """

    def __init__(self, units: Units) -> None:
        self._units, self._starts = units, units.first_frame + np.arange(-1, units.intervals + 1)
        margin = max(MARGIN, float(np.spacing(np.float32(np.abs(self._starts).max() + 1))))
        frames = (self._starts[:, None] + NODES.clip(margin, 1 - margin)).astype(np.float32).astype(float)
        self.frames = frames.ravel()
        self._to_cubics = np.linalg.inv((frames - self._starts[:, None])[..., None] ** np.arange(4))

    def at(self, samples: Any, frames: Array) -> Array:
        """The values at any frames. On a jump they are those after it."""
        piece = (self._starts.searchsorted(frames + 1e-9) - 1).clip(0)
        shares = np.minimum(frames - self._starts[piece], 1)
        weights = np.einsum("fp,fpn->fn", shares[:, None] ** np.arange(4), self._to_cubics[piece])
        by_frame = samples.reshape(-1, 4, *samples.shape[1:])
        return np.asarray(np.einsum("fn,fn...->f...", weights, by_frame[piece]))

    def keys_of(self, shots: list[Any]) -> tuple[Array, list[Any]]:
        """Times from the first frame on, and keys of the shots' own type. Each frame is a piece, and none jumps.

        Frames whose shots are one and the same array become a single piece.
        """
        frames: list[float] = []
        keys: list[Any] = []
        for piece in range(len(self._starts) - 1, 0, -1):
            start, own = self._starts[piece], shots[4 * piece : 4 * piece + 4]
            end = keys[-1] if keys else own[-1]
            if not all(shot is end for shot in own):
                nodes = np.tensordot(_POWERS @ self._to_cubics[piece], np.subtract(own, own[0]), 1) + own[0]
                nodes = (nodes + np.multiply.outer(NODES, end - nodes[-1])).astype(end.dtype)
                frames += (start + NODES[::-1]).tolist()
                keys += [end, nodes[2], nodes[1], own[0] if own[0] is shots[4 * piece - 1] else nodes[0]]
            elif len(keys) > 1 and keys[-2] is end:
                frames[-1] = start
            else:
                frames += [start + 1, start]
                keys += [end, end]
        # Under Time Stretching a frame's end is not quite the next one's start.
        return self._units.time_at(np.round(frames[::-1], 9)), keys[::-1]

    def track_of(self, rows: Array, span: tuple[float, float]) -> rbsim.Track:
        """From a position and a quaternion at each sample. It has one key if nothing changes within the span."""
        rows = np.hstack([rows[:, :3], matrices.unbroken(rows[:, 3:])]).reshape(-1, 4, 7)
        within = (self._starts + 1 > span[0] + 1e-9) & (self._starts < span[1] - 1e-9)
        nodes = (_POWERS @ self._to_cubics @ rows)[within]
        if np.ptp(nodes, axis=(0, 1)).max() < STILL:
            return rbsim.Track([0], nodes[:1, 0])
        moves = np.ptp(nodes, axis=1).max(axis=1)
        is_joined = np.abs(nodes[1:, 0] - nodes[:-1, -1]).max(axis=1) < LEAST_JUMP + 0.01 * (
            moves[1:] + moves[:-1]
        )
        # The calmer of two frames knows best where they meet.
        meetings = np.where((moves[:-1] < moves[1:])[:, None], nodes[:-1, -1], nodes[1:, 0])[is_joined]
        nodes[:-1, -1][is_joined] = nodes[1:, 0][is_joined] = meetings
        frames = self._starts[within, None] + NODES
        frames[:-1, -1] = frames[1:, 0]
        return rbsim.Track(self._units.time_at(frames.ravel()), nodes.reshape(-1, 7))


def without_jumps(track: rbsim.Track) -> rbsim.Track:
    """A Track with four keys to a piece, with each jump spread over the piece before it."""
    if not track.jumps.size:
        return track
    nodes = track.rows.reshape(-1, 4, track.rows.shape[1]).copy()
    nodes[:-1] += (NODES**2 * (3 - 2 * NODES))[:, None] * (nodes[1:, :1] - nodes[:-1, -1:])
    nodes[:-1, -1] = nodes[1:, 0]
    return rbsim.Track(track.times, nodes.reshape(track.rows.shape))
