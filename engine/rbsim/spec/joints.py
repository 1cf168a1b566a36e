"""How a body may move on its parent. `axis` and `anchor` are in the body's own frame."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, ClassVar, cast

import numpy as np

from ..errors import ModelError
from . import checks
from .checks import IDENTITY, ORIGIN, Z_AXIS, Vector
from .tracks import Track, check_width, with_steady_quaternions


def checked_limits(what: str, given: Sequence[float] | None) -> tuple[float, float] | None:
    if given is None:
        return None
    if not hasattr(given, "__len__") or len(given) != 2:
        raise ModelError(f"{what} must be (lower, upper), not {given!r}.")
    lower, upper = (checks.bound(what, end) for end in given)
    if lower > upper:
        raise ModelError(f"{what} are reversed: {lower:g} is above {upper:g}. Swap them.")
    return lower, upper


def _orientations(what: str, given: Vector | Track) -> Vector | Track:
    if isinstance(given, Track):
        return with_steady_quaternions(what, check_width(what, given, 4))
    return checks.quaternion(what, given)


_CHECKS: dict[str, Callable[[str, Any], object]] = {
    "name": checks.optional(checks.name),
    "limits": checked_limits,
    "damping": checks.non_negative,
    "friction": checks.non_negative,
    "stiffness": checks.non_negative,
    "rest": checks.optional(checks.number),
    "rotor_inertia": checks.non_negative,
    "max_effort": checks.positive_bound,
    "max_speed": checks.positive_bound,
    "axis": checks.direction,
    "anchor": checks.vector,
    "velocity": checks.vector,
    "angular_velocity": checks.vector,
    "speed": checks.number,
    "start": checks.number,
    "pitch": checks.number,
    "cone": checks.optional(checks.positive),
    "twist": checked_limits,
    "neutral": checks.quaternion,
    "Spherical rest": checks.optional(_orientations),
}


@dataclass(frozen=True, kw_only=True)
class Joint:
    """What every joint has. Its `name` labels its coordinates, and defaults to the body's."""

    nq: ClassVar[int]
    nv: ClassVar[int]

    name: str | None = None

    def __post_init__(self) -> None:
        given, kind = vars(self), cast(type, type(self))
        for name, what, check in _checks_of(kind):
            given[name] = check(what, given[name])


@functools.cache
def _checks_of(kind: type) -> list[tuple[str, str, Callable[[str, Any], object]]]:
    """Each field's name, its name in messages, and its check."""
    named = ((field.name, f"{kind.__name__} {field.name}") for field in fields(kind))
    return [(name, what, _CHECKS.get(what, _CHECKS[name])) for name, what in named]


@dataclass(frozen=True)
class Fixed(Joint):
    """Welded to the parent."""

    nq = nv = 0


@dataclass(frozen=True, kw_only=True)
class _OneFreedom(Joint):
    """A joint with one freedom. Efforts are in N m on a joint that turns, and in N on one that slides.

    Attributes:
        start: its coordinate in the start pose.
        limits: (lower, upper) of that coordinate; either may be infinite. It stops dead at them.
        damping: effort per unit of speed.
        friction: the most effort that dry friction holds, and what it takes while moving.
        stiffness, rest: a spring, and the coordinate at which it is relaxed; `start` by default.
        rotor_inertia: that of a motor's rotor as the joint feels it, so times the gear ratio squared.
        max_effort, max_speed: its ratings, which a motor on it takes by default. Without one they do nothing.
    """

    nq = nv = 1

    start: float = 0.0
    damping: float = 0.0
    friction: float = 0.0
    stiffness: float = 0.0
    rest: float | None = None
    rotor_inertia: float = 0.0
    max_effort: float = math.inf
    max_speed: float = math.inf


@dataclass(frozen=True)
class Revolute(_OneFreedom):
    """A hinge about `axis` through `anchor`. `start` is its angle in the start pose; `speed` is in rad/s."""

    axis: Vector = Z_AXIS
    anchor: Vector = ORIGIN
    speed: float = 0.0
    limits: Sequence[float] | None = None


@dataclass(frozen=True)
class Prismatic(_OneFreedom):
    """A slider along `axis`. `start` is its travel in the start pose; `speed` is in m/s."""

    axis: Vector = Z_AXIS
    speed: float = 0.0
    limits: Sequence[float] | None = None


@dataclass(frozen=True)
class Helical(_OneFreedom):
    """A screw: a hinge that advances `pitch` metres along `axis` per radian. `speed` is in rad/s."""

    axis: Vector = Z_AXIS
    anchor: Vector = ORIGIN
    pitch: float = 0.01
    speed: float = 0.0
    limits: Sequence[float] | None = None


@dataclass(frozen=True)
class Spherical(Joint):
    """A ball joint at `anchor`. `angular_velocity` is relative to the parent, in the body's axes.

    Its coordinates are a quaternion: the turn from the start pose.

    Attributes:
        stiffness, damping: in N m/rad and N m s/rad, against the turn and the spin relative to `rest`.
        rest: coordinates, or a Track of them; the start pose by default.
        cone: the furthest that `axis` may swing from where it is in the neutral pose; under half a turn.
        twist: (lower, upper) of the turn about `axis` that is left after that swing. It needs a cone.
        neutral: the coordinates from which swing and twist are measured.
        rotor_inertia: an extra inertia against each of its three turns.
    """

    nq = 4
    nv = 3

    anchor: Vector = ORIGIN
    angular_velocity: Vector = ORIGIN
    _: KW_ONLY
    damping: float = 0.0
    stiffness: float = 0.0
    rest: Vector | Track | None = None
    axis: Vector = Z_AXIS
    cone: float | None = None
    twist: Sequence[float] | None = None
    neutral: Vector = IDENTITY
    rotor_inertia: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.twist is not None and self.cone is None:
            raise ModelError(
                "Spherical twist needs a cone, since a half turn of swing has no twist. Give one."
            )
        if max(map(abs, (self.cone or 0.0, *(self.twist or ())))) >= math.pi:
            raise ModelError("Spherical cone and twist must be under half a turn (pi). Narrow them.")
        if excess := self.beyond_limits(IDENTITY):
            raise ModelError(f"Spherical starts with {excess}. Widen that, or change the start pose.")

    def swing_and_twist(self, q: Vector) -> tuple[float, float]:
        """The two angles that `cone` and `twist` limit, at these coordinates."""
        w = np.dot(self.neutral, q)
        first, second = np.asarray(self.neutral), np.asarray(q)
        vector = first[0] * second[1:] - second[0] * first[1:] - np.cross(first[1:], second[1:])
        along, across = vector @ self.axis, float(np.linalg.norm(np.cross(vector, self.axis)))
        return 2 * math.atan2(across, math.hypot(w, along)), 2 * math.atan2(
            -along if w < 0 else along, abs(w)
        )

    def beyond_limits(self, q: Vector, slack: float = 1e-6) -> str:
        """What is outside, if anything."""
        if self.cone is None:
            return ""
        swing, twist = self.swing_and_twist(q)
        if swing > self.cone + slack:
            return f"a swing of {swing:g} rad, outside its cone of {self.cone:g}"
        if self.twist and not self.twist[0] - slack <= twist <= self.twist[1] + slack:
            return f"a twist of {twist:g} rad, outside its limits ({self.twist[0]:g}, {self.twist[1]:g})"
        return ""


@dataclass(frozen=True)
class Planar(Joint):
    """Slides in the plane normal to `axis`, and turns about `axis`.

    `velocity` (of the centre of mass, in the parent's axes) must lie in that plane, and `angular_velocity`
    (in the body's axes) along `axis`.
    """

    nq = nv = 3

    axis: Vector = Z_AXIS
    velocity: Vector = ORIGIN
    angular_velocity: Vector = ORIGIN


@dataclass(frozen=True)
class Free(Joint):
    """All six freedoms.

    `velocity` is that of the centre of mass, in the parent's axes; `angular_velocity` is in the body's axes.
    Both are relative to the parent.
    """

    nq = 7
    nv = 6

    velocity: Vector = ORIGIN
    angular_velocity: Vector = ORIGIN


OneFreedomJoint = Revolute | Prismatic | Helical


def limits_of(joint: Joint) -> Sequence[float]:
    return getattr(joint, "limits", None) or (-math.inf, math.inf)
