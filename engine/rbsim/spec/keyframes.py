"""Named states."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ModelError
from . import checks
from .bodies import Body
from .checks import IDENTITY, ORIGIN, Array
from .joints import Free, OneFreedomJoint, Spherical
from .machines import Actuator
from .scene import Scene, known
from .tracks import Track


class Keyframe(NamedTuple):
    """A state and its controls, as `simulate` takes them."""

    q: Array
    v: Array
    controls: Array


@dataclass(frozen=True, kw_only=True)
class NamedState:
    """A keyframe by the names of its bodies and controls, so that it outlasts an edit of the Spec."""

    name: str
    others: Sequence[str]
    q: Sequence[Sequence[float]]
    v: Sequence[Sequence[float]]
    control_names: Sequence[str]
    controls: Sequence[float]


class KeyframeParts(Scene):
    _keyframes: tuple[NamedState, ...] = ()

    @property
    def keyframes(self) -> Mapping[str, Keyframe]:
        """By name. What was added after a keyframe is at rest in it, as it starts."""
        return {state.name: self._laid_out(state) for state in self._keyframes}

    def keyframe(self, name: str) -> Keyframe:
        states = {state.name: state for state in self._keyframes}
        return self._laid_out(states[known(name, states, "Spec", "keyframe")])

    def add_keyframe(
        self,
        name: str,
        *,
        q: ArrayLike | None = None,
        v: ArrayLike | None = None,
        controls: ArrayLike | None = None,
    ) -> None:
        """Keep a state of the bodies that are there now. By default it is the start pose, at rest."""
        if any(state.name == checks.name("A keyframe's name", name) for state in self._keyframes):
            raise ModelError(f"There is already a keyframe {name!r}. Give each its own name.")
        plain = self._laid_out(NamedState(name=name, others=(), q=(), v=(), control_names=(), controls=()))
        coordinates, speeds, levels = (
            checks.vector(f"The {what} of keyframe {name!r}", own if given is None else given, len(own))
            for what, given, own in zip(("q", "v", "controls"), (q, v, controls), plain, strict=True)
        )
        moving = [body for body in self._bodies.values() if body.joint.nv]
        state = NamedState(
            name=name,
            others=tuple(body.name for body in moving),
            q=_split(coordinates, [body.joint.nq for body in moving]),
            v=_split(speeds, [body.joint.nv for body in moving]),
            control_names=tuple(self._targets()),
            controls=levels,
        )
        self._keyframes += (state,)

    def _targets(self) -> dict[str, float]:
        found = {}
        for actuator in self.parts_of(Actuator):
            levels = actuator.levels(self._bodies[actuator.body].joint)
            for name, level in zip(actuator.control_names, levels, strict=True):
                found[name] = float(np.ravel(level.at(0.0))[0]) if isinstance(level, Track) else level
        return found

    def _laid_out(self, state: NamedState) -> Keyframe:
        kept = dict(zip(state.others, zip(state.q, state.v, strict=True), strict=True))
        q: list[float] = []
        v: list[float] = []
        for name, body in self._bodies.items():
            own_q, own_v = kept.get(name, ((), ()))
            if (len(own_q), len(own_v)) != (body.joint.nq, body.joint.nv):
                own_q, own_v = _start_of(body), [0.0] * body.joint.nv
            q += own_q
            v += own_v
        levels = dict(zip(state.control_names, state.controls, strict=True))
        controls = [levels.get(name, target) for name, target in self._targets().items()]
        return Keyframe(np.array(q, dtype=float), np.array(v, dtype=float), np.array(controls, dtype=float))


def _split(numbers: tuple[float, ...], counts: list[int]) -> tuple[tuple[float, ...], ...]:
    return tuple(numbers[end - count : end] for count, end in zip(counts, np.cumsum(counts), strict=True))


def _start_of(body: Body) -> Sequence[float]:
    if isinstance(body.joint, OneFreedomJoint):
        return [body.joint.start]
    if isinstance(body.joint, Free):
        return [*body.position, *body.orientation]
    return IDENTITY if isinstance(body.joint, Spherical) else ORIGIN[: body.joint.nq]
