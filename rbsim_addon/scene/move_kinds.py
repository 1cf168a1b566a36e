"""What a change of a baked owner's channels at one frame means for its motion at all the others.

The same new channels can come from a move by hand, from another parent, or from another origin under the same geometry.
"""

from __future__ import annotations

from typing import NamedTuple

import bpy
import numpy as np

from rbsim.rotations import Rotation

from ..blender import matrices
from ..blender.owners import Owner
from ..blender.transform_channels import Channels
from ..blender.units import Array
from . import bake_record

_CLOSE = 10 * matrices.ROUND_OFF


class Change(NamedTuple):
    """A map from one motion on the parent to another.

    Attributes:
        origin, axes: the owner's new frame, in its old one.
        linear, offset: take the places of that origin to the parent's new space, and `turn` its rotations.
    """

    origin: Array
    axes: Array
    linear: Array
    offset: Array
    turn: Array

    def apply(self, places: Array, turns: Rotation) -> tuple[Array, Rotation]:
        moved = (places + turns.apply(self.origin)) @ self.linear.T + self.offset
        return moved, Rotation.from_matrix(self.turn) @ turns @ Rotation.from_matrix(self.axes)

    @property
    def only_shifts(self) -> bool:
        """Whether all places move by the same offset."""
        return not self.origin.any() and is_identity(self.linear)


def change_between(owner: Owner, old: Channels, new: Channels) -> Change:
    (was, turn_was, _), (now, turn_now, _) = old.placement, new.placement
    origin, axes, stretch = np.zeros(3), np.eye(3), None
    if keeps_geometry(owner, old, new):
        origin, axes, stretch = (now - was) @ turn_was, turn_was.T @ turn_now, 1.0
    elif has_other_landmarks(owner) and (found := _frame_under_landmarks(owner, old, new)):
        # Its parent's transform was applied together with its own.
        origin, axes, stretch = found
    turn = turn_now @ (turn_was @ axes).T
    if stretch is not None:
        linear = stretch * turn
    elif is_remounted(owner) and not matrices.is_flat(old.basis[:3, :3]):
        linear = new.basis[:3, :3] @ np.linalg.inv(old.basis[:3, :3])
    else:
        linear = np.eye(3)
    return Change(origin, axes, linear, now - linear @ (was + turn_was @ origin), turn)


def is_identity(linear: Array) -> bool:
    return bool(np.abs(linear - np.eye(3)).max() < 1e-6)


def is_remounted(owner: Owner) -> bool:
    """Whether it has another parent or parent inverse than the bake left it with."""
    if not isinstance(owner, bpy.types.Object):
        return False
    backup = owner.rbsim.backup
    has_parent = (owner.parent.name if owner.parent else "") == backup.parent_name
    inverse = tuple(matrices.array_of(owner.matrix_parent_inverse).flat)
    return not (has_parent and inverse == backup.left_inverse[:])


def has_other_landmarks(owner: Owner) -> bool:
    if not isinstance(owner, bpy.types.Object):
        return False
    now, then = bake_record.landmarks(owner), _noted_landmarks(owner)
    return now.tolist() != then.tolist() and not np.allclose(now, then, rtol=1e-6, atol=1e-9)


def keeps_geometry(owner: Owner, old: Channels, new: Channels) -> bool:
    """Whether its origin has moved while its geometry stayed on its parent, as with Set Origin and Apply."""
    if not has_other_landmarks(owner):
        return False
    before = np.c_[_noted_landmarks(owner), np.ones(3)] @ old.basis.T
    after = np.c_[bake_record.landmarks(owner), np.ones(3)] @ new.basis.T
    return bool(np.abs(after - before).max() < _CLOSE * np.abs(before).max())


def _frame_under_landmarks(owner: Owner, old: Channels, new: Channels) -> tuple[Array, Array, float] | None:
    """The new origin and axes in the old frame, and how much longer lengths have become, if the shape is the same."""
    before, after = _noted_landmarks(owner) * old.scale, bake_record.landmarks(owner) * new.scale
    then, now = before - before.mean(axis=0), after - after.mean(axis=0)
    left, spread, right = np.linalg.svd(then.T @ now)
    if spread[1] <= _CLOSE * spread[0]:
        return None
    axes = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
    stretch = float(np.linalg.norm(now) / np.linalg.norm(then))
    if np.abs(now @ axes.T / stretch - then).max() > _CLOSE * np.abs(before).max():
        return None
    return before.mean(axis=0) - axes @ after.mean(axis=0) / stretch, axes, stretch


def _noted_landmarks(owner: Owner) -> Array:
    return np.reshape(owner.rbsim.backup.landmarks[:], (3, 3))
