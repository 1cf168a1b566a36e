"""How a body may move on its parent. `axis` and `anchor` are in the body's own frame."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, ClassVar

from . import checks
from .checks import ORIGIN, Z_AXIS, Vector, store

_CHECKS: dict[str, Callable[[str, Any], object]] = {
    "name": lambda what, given: None if given is None else checks.name(what, given),
    "axis": checks.direction,
    "anchor": checks.vector,
    "velocity": checks.vector,
    "angular_velocity": checks.vector,
    "speed": checks.number,
    "start": checks.number,
    "pitch": checks.number,
}


@dataclass(frozen=True, kw_only=True)
class Joint:
    """What every joint has. Its `name` labels its coordinates, and defaults to the body's."""

    nq: ClassVar[int]
    nv: ClassVar[int]

    name: str | None = None

    def __post_init__(self) -> None:
        for field in fields(self):
            what = f"{type(self).__name__} {field.name}"
            store(self, **{field.name: _CHECKS[field.name](what, getattr(self, field.name))})


@dataclass(frozen=True)
class Fixed(Joint):
    """Welded to the parent."""

    nq = nv = 0


@dataclass(frozen=True, kw_only=True)
class _OneFreedom(Joint):
    nq = nv = 1

    start: float = 0.0


@dataclass(frozen=True)
class Revolute(_OneFreedom):
    """A hinge about `axis` through `anchor`. `start` is its angle in the start pose; `speed` is in rad/s."""

    axis: Vector = Z_AXIS
    anchor: Vector = ORIGIN
    speed: float = 0.0


@dataclass(frozen=True)
class Prismatic(_OneFreedom):
    """A slider along `axis`. `start` is its travel in the start pose; `speed` is in m/s."""

    axis: Vector = Z_AXIS
    speed: float = 0.0


@dataclass(frozen=True)
class Helical(_OneFreedom):
    """A screw: a hinge that advances `pitch` metres along `axis` per radian. `speed` is in rad/s."""

    axis: Vector = Z_AXIS
    anchor: Vector = ORIGIN
    pitch: float = 0.01
    speed: float = 0.0


@dataclass(frozen=True)
class Spherical(Joint):
    """A ball joint at `anchor`. `angular_velocity` is relative to the parent, in the body's axes."""

    nq = 4
    nv = 3

    anchor: Vector = ORIGIN
    angular_velocity: Vector = ORIGIN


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
