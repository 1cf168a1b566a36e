"""A rigid body as the user describes it."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ModelError
from . import checks
from .checks import IDENTITY, ORIGIN, Vector, store
from .joints import Free, Joint, limits_of
from .shapes import Shape

DEFAULT_DENSITY = 1000.0
COLLISION_GROUPS = 32
DEFAULT_GROUPS = (0,)


class naming_body:
    """Put a body's name on any ModelError raised inside. `contextmanager` would take five times as long."""

    def __init__(self, body: str, what: str = "Body") -> None:
        self._body, self._what = body, what

    def __enter__(self) -> None:
        return None

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, ModelError):
            raise ModelError(f"{self._what} {self._body!r}: {error}", self._body) from None


@dataclass(frozen=True, kw_only=True)
class Body:
    """One entry of `Spec.bodies`; `Spec.add_body` explains the fields."""

    name: str
    parent: str | None = None
    position: Vector = ORIGIN
    orientation: Vector = IDENTITY
    joint: Joint = field(default_factory=Free)
    shapes: Sequence[Shape] = ()
    mass: float | None = None
    density: float | None = None
    center_of_mass: Vector | None = None
    inertia: ArrayLike | None = None
    friction: float = 0.5
    restitution: float = 0.0
    collides: bool = True
    rolling_friction: float = 0.0
    spinning_friction: float = 0.0
    friction_priority: int = 0
    collision_groups: Collection[int] = DEFAULT_GROUPS
    gravity_scale: float = 1.0
    asleep: bool = False
    appears_at: float = 0.0
    surface_velocity: Vector = ORIGIN
    damping: float = 0.0
    angular_damping: float = 0.0
    field_scale: float = 1.0
    break_force: float = math.inf
    break_torque: float = math.inf
    break_at: float = math.inf

    def __post_init__(self) -> None:
        with naming_body(checks.name("A body's name", self.name)):
            if self.parent is not None:
                checks.name("parent (a body's name, or None for the world)", self.parent)
            if not isinstance(self.joint, Joint) or type(self.joint) is Joint:
                raise ModelError(f"joint must be one such as rbsim.Revolute(), not {self.joint!r}.")
            lower, upper = limits_of(self.joint)
            if not lower <= (start := getattr(self.joint, "start", 0.0)) <= upper:
                raise ModelError(
                    f"its joint starts at {start:g}, outside its limits ({lower:g}, {upper:g}). Widen them."
                )
            if self.mass is not None and self.density is not None:
                raise ModelError("give mass or density, not both.")
            if not 0 <= checks.number("restitution", self.restitution) <= 1:
                raise ModelError(f"restitution must be from 0 to 1, not {self.restitution:g}.")
            center = self.center_of_mass
            store(
                self,
                position=checks.vector("position", self.position),
                orientation=checks.quaternion("orientation", self.orientation),
                shapes=shape_list(self.shapes),
                mass=None if self.mass is None else checks.non_negative("mass", self.mass),
                density=None if self.density is None else checks.positive("density", self.density),
                center_of_mass=None if center is None else checks.vector("center_of_mass", center),
                inertia=None if self.inertia is None else _inertia(self.inertia),
                friction=checks.non_negative("friction", self.friction),
                restitution=float(self.restitution),
                collides=checks.flag("collides", self.collides),
                rolling_friction=checks.non_negative("rolling_friction", self.rolling_friction),
                spinning_friction=checks.non_negative("spinning_friction", self.spinning_friction),
                collision_groups=_groups(self.collision_groups),
                gravity_scale=checks.number("gravity_scale", self.gravity_scale),
            )
            given = vars(self)
            # Most of many bodies leave all of these alone.
            for name, default, check in _SELDOM_SET:
                if given[name] is not default:
                    given[name] = check(name, given[name])
            if self.can_break and isinstance(self.joint, Free):
                raise ModelError("a Free joint holds nothing, so it cannot break. Use a loop or glue.")
            if self.appears_at and not (isinstance(self.joint, Free) and self.parent is None):
                raise ModelError("only a Free body with no parent can appear later.")

    @property
    def can_break(self) -> bool:
        return min(self.break_force, self.break_torque, self.break_at) < math.inf


def _time(what: str, given: object) -> float:
    return math.inf if checks.bound(what, given) == math.inf else checks.non_negative(what, given)


BREAK_CHECKS = {
    "break_force": checks.positive_bound,
    "break_torque": checks.positive_bound,
    "break_at": _time,
}
_RARE_CHECKS: dict[str, Callable[..., object]] = {
    "friction_priority": lambda what, given: checks.count(what, given, 2**31 - 1, 0),
    "asleep": checks.flag,
    "appears_at": checks.non_negative,
    "surface_velocity": checks.vector,
    "damping": checks.non_negative,
    "angular_damping": checks.non_negative,
    "field_scale": checks.number,
    **BREAK_CHECKS,
}
_SELDOM_SET = [(name, getattr(Body, name), check) for name, check in _RARE_CHECKS.items()]


def _groups(given: object) -> tuple[int, ...]:
    if given is DEFAULT_GROUPS:
        return DEFAULT_GROUPS
    if not isinstance(given, Iterable):
        raise ModelError(f"collision_groups must be a list of numbers such as [0, 3], not {given!r:.80}.")
    return tuple(
        sorted({checks.count("Each collision group", group, COLLISION_GROUPS - 1, 0) for group in given})
    )


def shape_list(given: object) -> tuple[Shape, ...]:
    if isinstance(given, (list, tuple, Iterable)):
        shapes = tuple(given)
        for shape in shapes:
            if not isinstance(shape, Shape) or type(shape) is Shape:
                break
        else:
            return shapes
    raise ModelError(f"shapes must be a list such as [rbsim.Sphere(0.1)], not {given!r:.80}.")


def _inertia(given: ArrayLike) -> tuple[tuple[float, ...], ...]:
    tensor = checks.array("inertia", given)
    if tensor.shape == (3,):
        tensor = np.diag(tensor)
    if tensor.shape != (3, 3):
        raise ModelError(f"inertia must be 3 moments or a 3x3 tensor, not of shape {tensor.shape}.")
    if np.abs(tensor - tensor.T).max() > 1e-6 * np.abs(tensor).max():
        raise ModelError("inertia must be symmetric. Check the products of inertia.")
    return tuple(map(tuple, ((tensor + tensor.T) / 2).tolist()))
