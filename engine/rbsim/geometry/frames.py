"""Fixed frames, as used while a model is put together."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..spec.checks import IDENTITY, ORIGIN, Array, Vector
from ..spec.shapes import Shape

_EYE = np.eye(3)
_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])


def rotation_matrix(quaternion: Vector) -> Array:
    w, x, y, z = quaternion
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)],
            [2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)],
            [2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)],
        ]
    )


def cross(a: Array, b: Array) -> Array:
    """As `numpy.cross` along the last axis, which takes ten times as long for a few vectors."""
    return a.take(_NEXT, -1) * b.take(_LAST, -1) - a.take(_LAST, -1) * b.take(_NEXT, -1)


def turn_z_onto(axis: Vector) -> tuple[float, ...]:
    """The quaternion of the shortest turn that takes +z onto a unit axis; about x when that is -z."""
    x, y, z = axis
    # 1 + z loses its digits near -z, where this form keeps them.
    w = 1 + z if z >= 0 else (x * x + y * y) / (1 - z)
    size = np.hypot(w, np.hypot(x, y))
    return (w / size, -y / size, x / size, 0.0) if size > 0 else (0.0, 1.0, 0.0, 0.0)


def turn_about(axis: Vector, angle: float) -> tuple[float, ...]:
    return (np.cos(angle / 2), *(np.sin(angle / 2) * np.asarray(axis)))


def parallel_axis(offset: Array) -> Array:
    """The inertia of a unit point mass at `offset`."""
    return _EYE * (offset @ offset) - offset[:, None] * offset


class Frame(NamedTuple):
    """The pose of an inner frame in an outer one."""

    quaternion: Array
    position: Array

    @classmethod
    def of(cls, quaternion: Vector = IDENTITY, position: Vector = ORIGIN) -> Frame:
        if type(quaternion) is type(position) is tuple and position == ORIGIN and quaternion == IDENTITY:
            return UNMOVED
        return cls(np.array(quaternion, dtype=float), np.array(position, dtype=float))

    @property
    def rotation(self) -> Array:
        return rotation_matrix(self.quaternion.tolist())

    def point(self, inner: Vector) -> Array:
        return self.rotation @ np.asarray(inner) + self.position

    def points(self, inner: Array) -> Array:
        return inner @ self.rotation.T + self.position

    def then(self, inner: Frame) -> Frame:
        """The pose here of a frame that is given in this one's inner frame."""
        if self is UNMOVED or inner is UNMOVED:
            turn, position = other = inner if self is UNMOVED else self
            return other if other is UNMOVED else Frame(turn / np.sqrt(turn @ turn), position)
        w, x, y, z = self.quaternion.tolist()
        product = np.array([[w, -x, -y, -z], [x, w, -z, y], [y, z, w, -x], [z, -y, x, w]]) @ inner.quaternion
        return Frame(product / np.sqrt(product @ product), self.point(inner.position))

    def inverse(self) -> Frame:
        return Frame(self.quaternion * (1, -1, -1, -1), -(self.position @ self.rotation))


# Most frames are this one, and products skip it.
UNMOVED = Frame(np.array(IDENTITY), np.array(ORIGIN))
UNMOVED.quaternion.flags.writeable = UNMOVED.position.flags.writeable = False


def frame_of(shape: Shape) -> Frame:
    """A shape's frame in its body."""
    return Frame.of(shape.orientation, shape.position)


class Frames(NamedTuple):
    """Many frames at once, as (frames, 3, 3) and (frames, 3)."""

    rotations: Array
    positions: Array

    @classmethod
    def of(cls, quaternions: Array, positions: Array) -> Frames:
        return cls(rotation_matrix(quaternions.T).transpose(2, 0, 1), positions)

    @classmethod
    def stacked(cls, frames: Sequence[Frame]) -> Frames:
        rotations, positions = np.tile(_EYE, (len(frames), 1, 1)), np.zeros((len(frames), 3))
        if rows := [row for row, frame in enumerate(frames) if frame is not UNMOVED]:
            quaternions, places = zip(*[frames[row] for row in rows], strict=True)
            rotations[rows], positions[rows] = cls.of(np.array(quaternions), np.array(places))
        return cls(rotations, positions)

    def turned(self, vectors: Array) -> Array:
        """A vector for each frame, from its inner axes to the outer."""
        turned: Array = np.einsum("nij,nj->ni", self.rotations, vectors)
        return turned

    def points(self, inner: Array) -> Array:
        return self.turned(inner) + self.positions

    def then(self, inner: Frames) -> Frames:
        return Frames(self.rotations @ inner.rotations, self.points(inner.positions))
