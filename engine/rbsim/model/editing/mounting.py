"""Carrying what one Spec says of its world over to the place where it is mounted in another."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...errors import ModelError
from ...geometry.frames import UNMOVED, Frame
from ...rotations.quaternions import conjugate, multiply
from ...spec.animations import Animation
from ...spec.bodies import Body
from ...spec.checks import ORIGIN, Array, Vector
from ...spec.fields import ForceField
from ...spec.flight import FlightController
from ...spec.forces import Force, ForceLaw, Law, Spring
from ...spec.goals import Goal
from ...spec.joints import Free, Planar
from ...spec.keyframes import NamedState
from ...spec.machines import AttitudeController, AxisLock, Distance, Loop
from ...spec.references import title_of
from ...spec.tracks import Track

# A smaller entry of a rotation matrix is round-off.
_NO_TURN = 1e-12


@dataclass(frozen=True)
class _MovedLaw:
    """A force law that goes on seeing the world that it was written for."""

    law: Law
    position: Vector
    orientation: Vector

    def __call__(self, time: float, position: Array, turn: Array, velocity: Array, spin: Array) -> Any:
        frame = Frame.of(self.orientation, self.position)
        axes, own_turn = frame.rotation, multiply(conjugate(frame.quaternion), turn)
        force, torque = self.law(
            time, (position - frame.position) @ axes, own_turn, velocity @ axes, spin @ axes
        )
        return axes @ np.asarray(force, dtype=float), axes @ np.asarray(torque, dtype=float)


class Mount:
    """Where the world of one Spec lies in another.

    Args:
        parent, local: the body that carries it, and its pose in that.
        world: its pose in the world at the start.
    """

    def __init__(self, parent: str | None, local: Frame, world: Frame) -> None:
        self._parent, self._local, self._world = parent, local, world
        # The frame in which each Free root had its coordinates, seen from its new parent.
        self._free_roots: dict[str, Frame] = {}

    def root(self, body: Body, is_carried: bool) -> Body:
        """A body that had no parent. Unless it is carried it stays in the world."""
        frame, joint = self._local if is_carried else self._world, body.joint
        pose = frame.then(Frame.of(body.orientation, body.position))
        if isinstance(joint, Free | Planar):
            joint = replace(joint, velocity=frame.rotation @ joint.velocity)
        if isinstance(joint, Free):
            self._free_roots[body.name] = frame
        parent = self._parent if is_carried else None
        return replace(body, parent=parent, position=pose.position, orientation=pose.quaternion, joint=joint)

    def needs_own_axes(self, entry: object) -> bool:
        """Whether an entry goes by the axes of its world, which only a body can stand in for."""
        is_lock = isinstance(entry, Loop) and entry.other is None and isinstance(entry.joint, AxisLock)
        return is_lock and np.abs(self._local.quaternion[1:]).max() > _NO_TURN

    def entry(self, entry: Any) -> Any:
        """An entry of the Spec, once all its roots have been mounted."""
        try:
            changes = self._of_anchors(entry) or ({} if self._world is UNMOVED else self._in_world(entry))
        except ModelError as error:
            message = f"attach: {title_of(entry)} cannot carry over, since {error}"
            raise ModelError(message, getattr(entry, "body", None)) from None
        return replace(entry, **changes) if changes else entry

    def _of_anchors(self, entry: object) -> dict[str, Any]:
        if isinstance(entry, Spring) and entry.other is None:
            return {"other": self._parent, "other_point": self._local.point(entry.other_point)}
        if isinstance(entry, Loop) and entry.other is None:
            anchor = entry.other_anchor or (ORIGIN if isinstance(entry.joint, Distance) else None)
            return {"other": self._parent, "other_anchor": anchor and self._local.point(anchor)}
        if isinstance(entry, Animation) and (frame := self._free_roots.get(entry.body)):
            track = entry.track
            return {"track": Track(track.times, _poses(frame, track.rows), track.interpolation)}
        if isinstance(entry, NamedState):
            frames = [self._free_roots.get(name) for name in entry.others]
            return {
                field: tuple(
                    tuple(move(frame, np.array(row)).tolist()) if frame else row
                    for frame, row in zip(frames, getattr(entry, field), strict=True)
                )
                for field, move in (("q", _poses), ("v", _speeds))
            }
        return {}

    def _in_world(self, entry: object) -> dict[str, Any]:
        world = self._world
        if isinstance(entry, Force) and entry.frame == "world":
            return {"force": world.rotation @ entry.force, "torque": world.rotation @ entry.torque}
        if isinstance(entry, ForceLaw):
            return {"law": _MovedLaw(entry.law, tuple(world.position), tuple(world.quaternion))}
        if isinstance(entry, ForceField):
            return _each(world, entry, position=_points, orientation=_turns)
        if isinstance(entry, AttitudeController) and entry.frame == "world":
            return _each(world, entry, target=_turns)
        if isinstance(entry, FlightController):
            moves = {"target": _points, "attitude": _turns, "heading": _headings, "height": _heights}
            return _each(world, entry, waypoints=_waypoints, **moves)
        if isinstance(entry, Goal):
            found = _each(
                world,
                entry,
                position=_points,
                orientation=_turns,
                velocity=_vectors,
                angular_velocity=_vectors,
            )
            frame = self._free_roots.get(entry.body)
            return found | (_each(frame, entry, q=_poses, v=_speeds) if frame else {})
        return {}


def _each(frame: Frame, entry: object, **moves: Any) -> dict[str, Any]:
    """Move those of its fields that are given, be they numbers or Tracks."""
    found: dict[str, Any] = {}
    for name, move in moves.items():
        if isinstance(given := getattr(entry, name), Track):
            found[name] = Track(given.times, move(frame, given.values), given.interpolation)
        elif given is not None:
            found[name] = move(frame, np.array(given, dtype=float)).tolist()
    return found


def _vectors(frame: Frame, vectors: Array) -> Array:
    """Entries that are NaN are open, and stay so."""
    rotation, is_open = frame.rotation, np.isnan(vectors)
    opened = is_open @ (np.abs(rotation.T) > _NO_TURN)
    if opened.sum() > is_open.sum():
        raise ModelError("its open entries lie along no axis once it is turned. Give them all, or remove it.")
    return np.where(opened, np.nan, np.nan_to_num(vectors) @ rotation.T)


def _points(frame: Frame, points: Array) -> Array:
    return _vectors(frame, points) + frame.position


def _turns(frame: Frame, quaternions: Array) -> Array:
    return multiply(frame.quaternion, quaternions)


def _poses(frame: Frame, rows: Array) -> Array:
    return np.concatenate([_points(frame, rows[..., :3]), _turns(frame, rows[..., 3:])], axis=-1)


def _speeds(frame: Frame, speeds: Array) -> Array:
    return np.concatenate([_vectors(frame, speeds[:3]), speeds[3:]])


def _yaw(frame: Frame) -> float:
    w, x, y, z = frame.quaternion
    if max(abs(x), abs(y)) > _NO_TURN:
        raise ModelError(
            "its heights and headings need an upright world. Turn it only about z, or remove it."
        )
    return float(2 * np.arctan2(z, w))


def _headings(frame: Frame, headings: Array) -> Array:
    return headings + _yaw(frame)


def _heights(frame: Frame, heights: Array) -> Array:
    _yaw(frame)
    return np.asarray(heights + frame.position[2])


def _waypoints(frame: Frame, rows: Array) -> Array:
    headings = _headings(frame, rows[:, 4:]) if rows.shape[1] > 4 else rows[:, 4:]
    return np.hstack([rows[:, :1], _points(frame, rows[:, 1:4]), headings])
