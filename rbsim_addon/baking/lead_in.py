"""Runs before the first frame, which leave some joints settled or in the swing of a cycle; and closing that cycle."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

import rbsim

from ..blender import messages
from ..blender.units import Array
from ..rig.rig import ReadRig
from ..rig.sources import BodySource
from . import holding
from .channel_motion import ChannelCurve, Motion

MOST_CYCLES = 12
# In radians or metres: coordinates that end a cycle this near to their start have found it; and those that are off.
_CLOSED, _OPEN = 2e-5, 0.05
_ON_JOINTS = (rbsim.Motor, rbsim.Coupling, rbsim.Tendon, rbsim.Drive)
_ON_BODIES = (rbsim.Spring, rbsim.Loop, rbsim.Drag, rbsim.Force, rbsim.Fluid)


class LeadIn:
    """Call `advance` until it returns True. Then `q` and `v` are the start of the real run, unless they are None.

    Attributes:
        closing: the bodies whose keys are to end as they start.
    """

    def __init__(
        self, rig: ReadRig, model: rbsim.Model, moving: Mapping[str, BodySource], options: dict[str, Any]
    ) -> None:
        self._rig, self._model, self._options = rig, model, options
        bodies = {
            name: own for name, own in moving.items() if name in rig.bodies and rig.spec.bodies[name].joint.nq
        }
        bodies = {name: own for name, own in bodies.items() if not own.shares or own.shares.at(0)[0, 0] == 1}
        self._settling = {
            name: own.owner.rbsim.preroll for name, own in bodies.items() if own.owner.rbsim.preroll
        }
        self._looping = [name for name, own in bodies.items() if own.owner.rbsim.use_loop]
        self._period = _period(rig) if self._looping else 0.0
        self.closing = set(self._looping if self._period == rig.units.duration else ())
        self.q: Array | None = None
        self.v: Array | None = None
        self._run: rbsim.Simulation | None = None
        self._runs = self._plan()

    def advance(self, seconds: float) -> bool:
        deadline = time.perf_counter() + seconds
        while run := self._run or next(self._runs, None):
            # The real run gives the warnings.
            with messages.collecting([], self._rig.units):
                self._run = None if run.advance(max(deadline - time.perf_counter(), 1e-3)) else run
            if self._run or time.perf_counter() > deadline:
                return False
        return True

    def _plan(self) -> Iterator[rbsim.Simulation]:
        rig, model = self._rig, self._model
        if self._settling:
            with messages.collecting([], rig.units):
                still = _standing_still(rig, self._settling).compile()
            duration = max(self._settling.values()) / rig.units.fps
            yield (run := rbsim.Simulation(still, duration, fps=1 / duration, **self._options))
            self._start_from(run, still, list(self._settling))
        for _ in range(MOST_CYCLES if self._looping else 0):
            yield (
                run := rbsim.Simulation(
                    model, self._period, fps=1 / self._period, q=self.q, v=self.v, **self._options
                )
            )
            if (gaps := self._start_from(run, model, self._looping)).max() < _CLOSED:
                return
        if self._looping and gaps.max() > (_OPEN if self.closing else 50 * _CLOSED):
            messages.warn(
                rig.bodies[self._looping[gaps.argmax()]].owner,
                f"does not repeat itself after {MOST_CYCLES} cycles, so its loop is not quite physical or seamless. "
                "Give it more damping or Strength, and see that the animation repeats.",
            )

    def _start_from(self, run: rbsim.Simulation, model: rbsim.Model, names: list[str]) -> Array:
        """Have these joints start as a run of some model ends, and return how far each has come in it."""
        found, whole = run.trajectory(), self._model
        if self.q is None or self.v is None:
            self.q, self.v = whole.start_q.copy(), whole.start_v.copy()
        for name in names:
            self.q[whole.q_slice(name)] = found.q[-1, model.q_slice(name)]
            self.v[whole.v_slice(name)] = found.v[-1, model.v_slice(name)]
        return np.array([np.ptp(found.q[[0, -1], model.q_slice(name)], axis=0).max() for name in names])


def closed(motion: Motion, per_frame: int) -> Motion:
    """With what is left between its end and its start spread over its length."""

    def close(curve: ChannelCurve) -> ChannelCurve:
        if len(curve.values) < 2:
            return curve
        share, frames = np.linspace(0, 1, len(curve.values))[:, None], (len(curve.values) - 1) / per_frame
        side = -1 if curve.path == "rotation_quaternion" and curve.values[0] @ curve.values[-1] < 0 else 1
        gap, kink = (side * rows[0] - rows[-1] for rows in (curve.values, curve.slopes * frames))
        if curve.path == "rotation_euler":
            gap -= 2 * np.pi * np.round(gap / (2 * np.pi))
        values = curve.values + share**2 * (gap * (3 - 2 * share) + kink * (share - 1))
        return replace(
            curve,
            values=values,
            slopes=curve.slopes + share * (6 * gap * (1 - share) + kink * (3 * share - 2)) / frames,
        )

    location, turn = map(close, motion.tracks)
    return replace(motion, tracks=(location, turn), scales=tuple(map(close, motion.scales)))


def _period(rig: ReadRig) -> float:
    """The length of the range, or a frame more if it is only then that the animation is back at its start."""
    units = rig.units
    times = units.time_at(np.array([units.first_frame, units.last_frame, units.last_frame + 1]))
    rows = np.hstack([np.zeros((3, 1)), *(animation.track.at(times) for animation in rig.spec.animations)])
    at_last, after = np.minimum(*(np.abs(rows[1:] - side * rows[0]) for side in (1, -1))).max(axis=1)
    return float(times[2]) if after < 0.1 * at_last else units.duration


def _standing_still(rig: ReadRig, free: Mapping[str, int]) -> rbsim.Spec:
    """The scene with all else welded where it starts, and with the aims that those bodies have then."""
    spec, emitted = rig.spec.emptied(), {name for crowd in rig.crowds for name in crowd.names}
    for name, body in rig.spec.bodies.items():
        joint = body.joint if name in free else rbsim.Fixed()
        if isinstance(joint, rbsim.Spherical) and isinstance(joint.rest, rbsim.Track):
            joint = replace(joint, rest=joint.rest.at(0)[0])
        if name not in emitted:
            spec.put_body(replace(body, joint=joint, asleep=False, **holding.UNBREAKABLE))
    for part in rig.spec.parts:
        moved = [name in free for name in part.bodies]
        if isinstance(part, rbsim.Motor | rbsim.Drive) and isinstance(part.target, rbsim.Track):
            part = replace(part, target=part.target.at(0)[0, 0])
        if (isinstance(part, _ON_JOINTS) and all(moved)) or (isinstance(part, _ON_BODIES) and any(moved)):
            spec.add_part(part)
    spec.glues = ()
    return spec
