"""Where things should end up, for `optimize` and `inverse_kinematics`. A run does not look at any of it."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import ModelError
from . import checks
from .bodies import naming_body
from .checks import ORIGIN, Array, Vector, optional, store
from .joints import Joint
from .scene import Scene, known

AIMS = ("position", "orientation", "velocity", "angular_velocity", "q", "v")


def partly_given(what: str, given: Any, length: int | None = None) -> tuple[float | None, ...]:
    """Numbers, of which those that are None or NaN are left open."""
    entries = np.array(given, dtype=object).ravel().tolist()
    if length is not None and len(entries) != length:
        raise ModelError(f"{what} must be {length} numbers, not {given!r:.80}.")
    is_open = [entry is None or (isinstance(entry, float) and math.isnan(entry)) for entry in entries]
    return tuple(
        None if skip else checks.number(what, entry) for entry, skip in zip(entries, is_open, strict=True)
    )


@dataclass(frozen=True)
class Goal:
    """What one body should do at some time. An entry of a vector that is None or NaN is left open.

    Attributes:
        time: in seconds, or several times; None is the end.
        position, velocity: of its `point`, which is given in its own frame, in world axes.
        orientation, angular_velocity: in the world.
        q, v: those of its joint.
        weight: None if the goal must be met. A number makes it a wish, whose miss costs weight * miss^2 / 2.
    """

    body: str
    _: KW_ONLY
    time: float | Vector | None = None
    position: ArrayLike | None = None
    orientation: Vector | None = None
    velocity: ArrayLike | None = None
    angular_velocity: ArrayLike | None = None
    point: Vector = ORIGIN
    q: ArrayLike | None = None
    v: ArrayLike | None = None
    weight: float | None = None

    def __post_init__(self) -> None:
        with naming_body(checks.name("A goal's body", self.body), "Goal of"):
            checks.apply(
                self,
                orientation=optional(checks.quaternion),
                point=checks.vector,
                weight=optional(checks.positive),
            )
            for name in ("position", "velocity", "angular_velocity", "q", "v"):
                if (given := getattr(self, name)) is not None:
                    store(self, **{name: partly_given(name, given, None if name in ("q", "v") else 3)})
            if all(entry is None for aim in AIMS for entry in getattr(self, aim) or ()):
                raise ModelError(f"it asks for nothing. Give one of {', '.join(AIMS)}.")
            if self.time is not None:
                times = checks.array("time", self.time)
                if times.ndim > 1 or not times.size or times.min() < 0:
                    raise ModelError("time must be one or more times from zero on.")
                store(self, time=tuple(times.tolist()) if times.ndim else float(times))

    def target(self, aim: str, joint: Joint) -> tuple[Array, NDArray[np.intp], bool]:
        """One of its `AIMS` in numbers, which entries of its miss count, and whether it ends in a quaternion.

        The miss of a quaternion has three entries.
        """
        target = np.array(getattr(self, aim), dtype=float)
        length = {"q": joint.nq, "v": joint.nv}.get(aim, len(target))
        if len(target) != length:
            raise ModelError(f"{aim} must be {length} numbers for its {type(joint).__name__} joint.")
        turns, given = aim == "orientation" or (aim == "q" and joint.nq > joint.nv), ~np.isnan(target)
        if turns:
            if given[-4:].any() != given[-4:].all():
                raise ModelError("a quaternion must be given whole, or left open whole.")
            target[-4:] = checks.quaternion(aim, target[-4:]) if given[-1] else (1, 0, 0, 0)
        return target, np.flatnonzero(given[:-1] if turns else given), turns


class GoalParts(Scene):
    _goals: tuple[Goal, ...] = ()
    _throws: tuple[str, ...] = ()

    @property
    def goals(self) -> tuple[Goal, ...]:
        return self._goals

    @property
    def throws(self) -> tuple[str, ...]:
        return self._throws

    def add_goal(self, body: str, **aims: Any) -> None:
        """Keep a `Goal` with the scene. `optimize` uses these when it is given none."""
        self._goals += (Goal(known(body, self._bodies, "Goal"), **aims),)

    def add_throw(self, body: str) -> None:
        """Let `optimize` choose how fast a body starts: along its joint, or without changing its spin if it is free."""
        if not self._bodies[known(body, self._bodies, "Throw")].joint.nv:
            raise ModelError(f"Throw of {body!r}: it is fixed. Give it a joint that moves.", body)
        self._throws = tuple(dict.fromkeys([*self._throws, body]))
