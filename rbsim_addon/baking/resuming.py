"""Where a bake that goes on from a frame starts: as the scene shows that frame, with the speeds of its bake."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np

import rbsim
from rbsim.rotations import Rotation

from ..blender import matrices, messages
from ..blender.units import Array
from ..rig.crowds import Crowd
from ..rig.rig import ReadRig
from ..rig.sources import BodySource
from ..scene import extents, hierarchy
from . import history, holding, shown_motion
from .history import SPEEDS, History

# In rad, and as a share of a body's size: a start that is further from the keys would show as a jump.
MOST_JUMP = 0.02
_AGAIN = "Bake from the start."


class Resumption:
    """A body that has no bake, or one that begins later, starts as it stands.

    Attributes:
        continued: the names of the others, and of their rotors.
        crowds: each one's poses up to the frame before, and the frame of the first.
    """

    def __init__(
        self,
        context: bpy.types.Context,
        rig: ReadRig,
        model: rbsim.Model,
        moving: Mapping[str, BodySource],
        frame: float,
    ) -> None:
        self.frame, self._rig = frame, rig
        self._histories: dict[str, History] = {}
        self.crowds: dict[bpy.types.Object, tuple[Array, float]] = {}
        self._rows: dict[str, Array] = {}
        self._joints: dict[str, tuple[Array, Array]] = {}
        self._breaks: list[rbsim.Break] = []
        self.continued = [
            name
            for name, own in moving.items()
            if (kept := own.owner.rbsim.backup).is_baked and kept.frame <= frame
        ]
        baked = [
            moving[name]
            for name in self.continued
            if name in rig.bodies and hierarchy.moves(moving[name].owner)
        ]
        poses: Any = shown_motion.poses_at(context, baked, [frame])[:, 0] if baked else []
        self._shown = {source.name: pose for source, pose in zip(baked, poses, strict=True)}
        for source in baked:
            self._add_body(source)
        for crowd in rig.crowds:
            self._add_crowd(crowd)
        stored = json.loads(rig.scene.rbsim.result.levels or "{}")
        self.state = rbsim.State.at(
            model,
            float(rig.units.time_at(frame)),
            bodies=self._rows,
            joints=self._joints,
            breaks=self._breaks,
            levels={name: np.array(own) for name, own in stored.get(repr(float(frame)), {}).items()},
        )

    def _add_body(self, source: BodySource) -> None:
        name, owner, body = source.name, source.owner, self._rig.spec.bodies[source.name]
        if (past := history.load(owner)) is None:
            raise messages.refusal(owner, f"has a bake that does not hold its speeds. {_AGAIN}")
        first = owner.rbsim.backup.frame
        if (at := round(self.frame - first)) >= len(past.rows):
            last = first + len(past.rows) - 1
            raise messages.refusal(
                owner, f"is baked from frame {first:g} to {last:g}. Go on from one of those."
            )
        width = SPEEDS + (0 if history.is_loose(body) else body.joint.nq + body.joint.nv)
        if not history.is_loose(body) and (past.joint, past.rows.shape[1]) != (
            type(body.joint).__name__,
            width,
        ):
            raise messages.refusal(owner, f"has another joint than it was baked with. {_AGAIN}")
        self._histories[name] = past._replace(rows=past.rows[:at, :width])
        for frame, kind, one, other, number in past.breaks:
            ends = (name, body.parent) if kind == "joint" else (one or name, name if other == "" else other)
            if frame <= self.frame:
                time = float(self._rig.units.time_at(frame))
                self._breaks.append(rbsim.Break(time, *ends, kind, (0.0, 0.0, 0.0), number))
        pose, (speeds, q, v) = self._shown[name], np.split(past.rows[at], [SPEEDS, SPEEDS + body.joint.nq])
        # What has never moved stays to the last digit, and so stays asleep.
        is_unmoved = history.is_loose(body) and body.asleep and not past.rows[: at + 1].any()
        if (history.is_loose(body) or body.can_break) and not is_unmoved:
            self._rows[name] = np.r_[
                pose, (speeds.reshape(2, 3) @ matrices.of_quaternion(*pose[3:]).T).ravel()
            ]
        if body.joint.nq and not history.is_loose(body):
            self._joints[name] = q, v

    def _add_crowd(self, crowd: Crowd) -> None:
        if (stored := holding.stored_poses(self._rig, crowd)) is None or stored[1][0] > self.frame:
            return
        poses, frames = stored
        if (at := round(self.frame - frames[0])) >= len(frames):
            raise messages.refusal(
                crowd.emitter,
                f"is baked from frame {frames[0]:g} to {frames[-1]:g}. Go on from one of those.",
            )
        self.crowds[crowd.emitter] = poses[:at], frames[0]
        early, late = max(at - 1, 0), min(at + 1, len(frames) - 1)
        span = float(np.diff(self._rig.units.time_at(frames[[early, late]]))[0])
        turns = [
            (Rotation(poses[b, :, 3:]) @ Rotation(poses[a, :, 3:]).inverse())
            for a, b in ((early, at), (at, late))
        ]
        spins = sum(turn.as_rotation_vector() for turn in turns)
        rows = np.hstack([poses[at], (poses[late, :, :3] - poses[early, :, :3]) / span, spins / span])
        self._rows |= {
            name: row
            for name, row, birth in zip(crowd.names, rows, crowd.births, strict=True)
            if birth < self.frame
        }

    def whole_history(self, name: str, later: History) -> History:
        earlier = self._histories.get(name)
        return later._replace(rows=np.vstack([earlier.rows, later.rows])) if earlier else later

    def check(self, run: rbsim.Trajectory) -> None:
        """Refuse a run that does not start where the keys are."""
        for name, pose in self._shown.items():
            if not self._rig.bodies[name].keeps_to_joint:
                # Its rig's stretch is shown on top.
                continue
            shift = np.linalg.norm(run.position(name)[0] - pose[:3]) / extents.size(
                self._rig.spec.bodies[name]
            )
            if max(shift, 2 * np.arccos(min(abs(run.orientation(name)[0] @ pose[3:]), 1))) > MOST_JUMP:
                raise messages.refusal(
                    self._rig.bodies[name].owner,
                    f"would jump on frame {self.frame:g}, as its joint no longer fits its keys. {_AGAIN}",
                )
