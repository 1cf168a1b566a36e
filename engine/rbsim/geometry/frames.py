"""Fixed frames, as used while a model is put together."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..spec.checks import Array, Vector

_EYE = np.eye(3)


def rotation_matrix(quaternion: Vector) -> Array:
    w, x, y, z = quaternion
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)],
            [2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)],
            [2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)],
        ]
    )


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
    def of(cls, quaternion: Vector = (1, 0, 0, 0), position: Vector = (0, 0, 0)) -> Frame:
        return cls(np.array(quaternion, dtype=float), np.array(position, dtype=float))

    @property
    def rotation(self) -> Array:
        return rotation_matrix(self.quaternion.tolist())

    def point(self, inner: Vector) -> Array:
        return self.rotation @ np.asarray(inner) + self.position

    def then(self, inner: Frame) -> Frame:
        """The pose here of a frame that is given in this one's inner frame."""
        w, x, y, z = self.quaternion.tolist()
        product = np.array([[w, -x, -y, -z], [x, w, -z, y], [y, z, w, -x], [z, -y, x, w]]) @ inner.quaternion
        return Frame(product / np.sqrt(product @ product), self.point(inner.position))

    def inverse(self) -> Frame:
        return Frame(self.quaternion * (1, -1, -1, -1), -(self.position @ self.rotation))
