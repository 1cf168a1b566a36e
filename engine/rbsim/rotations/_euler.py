"""The twelve Euler sequences. An extrinsic one is the reversed intrinsic one, with its angles reversed."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..spec import checks
from ..spec.checks import Array
from . import quaternions

SEQUENCES = tuple(a + b + c for a in "xyz" for b in "xyz" for c in "xyz" if a != b != c)
# Nearer to gimbal lock than this, the split between the outer angles is only rounding.
LOCK = 1e-14


class EulerSequence(NamedTuple):
    axes: tuple[int, ...]  # in the intrinsic order
    intrinsic: bool

    @classmethod
    def named(cls, sequence: str, intrinsic: bool) -> EulerSequence:
        # Case carries no meaning: "XYZ" is intrinsic in SciPy and extrinsic in Blender.
        name = checks.choice(
            "sequence", sequence.lower() if isinstance(sequence, str) else sequence, SEQUENCES
        )
        intrinsic = checks.flag("intrinsic", intrinsic)
        return cls(tuple("xyz".index(letter) for letter in (name if intrinsic else name[::-1])), intrinsic)

    def _ordered(self, values: Array) -> Array:
        """Reorder the last axis from the user's order to the intrinsic one, or back."""
        return values if self.intrinsic else values[..., ::-1]

    def _partial_turns(self, angles: Array) -> list[Array]:
        """The rotation after one, two and all three of the intrinsic turns."""
        turns: list[Array] = []
        for index, axis in enumerate(self.axes):
            turn = quaternions.from_rotation_vector(self._ordered(angles)[..., index, None] * np.eye(3)[axis])
            turns.append(quaternions.multiply(turns[-1], turn) if turns else turn)
        return turns

    def to_quaternion(self, angles: Array) -> Array:
        return self._partial_turns(angles)[-1]

    def turning_axes(self, angles: Array, in_body: bool) -> Array:
        """Columns that hold the axis of each angle: times the angles' rates, the angular velocity."""
        frames = [quaternions.to_matrix(turn) for turn in self._partial_turns(angles)]
        columns = [frame[..., axis] for frame, axis in zip(frames, self.axes, strict=True)]
        in_world = self._ordered(np.stack(columns, axis=-1))
        return np.swapaxes(frames[-1], -1, -2) @ in_world if in_body else in_world

    def from_quaternion(self, quaternion: Array) -> Array:
        """Turns a, b, c about axes i, j, i, with i x j = hand k, multiply out to

            (w, q_i) = cos(b/2) (cos, sin)((a + c)/2)     (q_j, hand q_k) = sin(b/2) (cos, sin)((a - c)/2)

        so arctangents give all three, accurately at any b. Turns about i, j, k followed by a quarter
        turn about j are the turns a, b + pi/2, -hand c about i, j, i.
        """
        i, j, last = self.axes
        k = 3 - i - j
        hand = 1 if (j - i) % 3 == 1 else -1
        if last == k:
            quaternion = quaternions.multiply(quaternion, quaternions.join(np.ones(1), np.eye(3)[j]))
        along = quaternion[..., 0] + 1j * quaternion[..., 1 + i]
        across = quaternion[..., 1 + j] + 1j * hand * quaternion[..., 1 + k]
        middle = 2 * np.arctan2(np.abs(across), np.abs(along))
        # At gimbal lock one of the two has no direction: choose it so that the user's third angle is zero.
        follow = np.positive if self.intrinsic else np.conj
        along, across = (
            np.where(np.abs(along) < LOCK, follow(across), along),
            np.where(np.abs(across) < LOCK, follow(along), across),
        )
        first, third = np.angle(along * across), np.angle(along * np.conj(across))
        if last == k:
            middle, third = middle - np.pi / 2, -hand * third
        return self._ordered(np.stack([first, middle, third], axis=-1)) + 0.0  # no negative zeros
