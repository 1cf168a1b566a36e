"""Motors, loops, couplings, animations and controllers, as entries of a Spec."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields

from ..errors import ModelError
from . import checks
from .bodies import BREAK_CHECKS
from .checks import IDENTITY, ORIGIN, Vector, optional
from .joints import Fixed, Joint, Planar, Prismatic, Revolute, Spherical, limits_of
from .parts import Pair, Part, Traits
from .tracks import Track, check_width, number_or_track, with_steady_quaternions


@dataclass(frozen=True, kw_only=True)
class Actuator(Part):
    """A part that takes controls."""

    target: float | Track | None = None

    @property
    def control_names(self) -> tuple[str, ...]:
        return (self.body,)

    @property
    def targets(self) -> tuple[float | Track | None, ...]:
        """Its targets, one for each control."""
        return (self.target,)

    @property
    def holds(self) -> str | None:
        """Which of its joint's "q" and "v" it keeps as a run starts, for want of a target."""
        return None

    def levels(self, joint: Joint) -> list[float | Track]:
        """Its targets, with the default for each that it lacks."""
        return [self.default_target(joint) if target is None else target for target in self.targets]

    def default_target(self, joint: Joint) -> float:
        """The level of a control that has no target. `joint` is that of its body."""
        return 0.0

    def control_ranges(self, joint: Joint) -> Sequence[Sequence[float]]:
        """The least and the most of each control that has an effect."""
        return [(-math.inf, math.inf)] * len(self.control_names)


@dataclass(frozen=True, kw_only=True)
class Motor(Actuator):
    """One entry of `Spec.motors`."""

    mode: str = "effort"
    max_effort: float = math.inf
    max_speed: float = math.inf
    stiffness: float | None = None
    damping: float | None = None

    def _check(self) -> None:
        checks.choice("mode", self.mode, ("effort", "speed", "position"))
        checks.apply(self, max_effort=checks.positive_bound, max_speed=checks.positive_bound)
        gain = optional(checks.non_negative)
        checks.apply(self, target=optional(number_or_track), stiffness=gain, damping=gain)
        if self.mode == "effort" and (self.stiffness is not None or self.damping is not None):
            raise ModelError("gains do nothing in effort mode. Set mode to 'speed' or 'position'.")

    @property
    def traits(self) -> Traits:
        return Traits(
            steady=self.mode != "speed",
            branchless=self.max_speed == math.inf,
            external=False,
            drives_joint=True,
        )

    @property
    def holds(self) -> str | None:
        return {"position": "q", "speed": "v"}.get(self.mode) if self.target is None else None

    def default_target(self, joint: Joint) -> float:
        return (
            0.0 if self.mode == "effort" else float(vars(joint)["speed" if self.mode == "speed" else "start"])
        )

    def control_ranges(self, joint: Joint) -> Sequence[Sequence[float]]:
        most = self.max_effort if self.mode == "effort" else self.max_speed
        return [limits_of(joint) if self.mode == "position" else (-most, most)]


@dataclass(frozen=True)
class Distance:
    """For loops: a rod with a ball at each end, or with `slack` a rope, which only pulls.

    `length` is that in the start pose by default.
    """

    anchor: Vector = ORIGIN
    length: float | None = None
    slack: bool = False

    def __post_init__(self) -> None:
        checks.apply(self, anchor=checks.vector, length=optional(checks.positive), slack=checks.flag)


@dataclass(frozen=True)
class AxisLock:
    """For loops: no move along the other's axes that `location` names, and no turn about those in `rotation`.

    Each is some of "xyz". `anchor` is the point that is held, by default the centre of mass.
    """

    location: str = ""
    rotation: str = ""
    anchor: Vector | None = None

    def __post_init__(self) -> None:
        checks.apply(self, location=_axes, rotation=_axes, anchor=optional(checks.vector))
        if not self.location + self.rotation:
            raise ModelError("An AxisLock must lock something. Give it a location or a rotation.")


def _axes(what: str, given: object) -> str:
    if not isinstance(given, str) or not set(given.lower()) <= set("xyz"):
        raise ModelError(f'{what} must be some of the letters "xyz", not {given!r}.')
    return "".join(sorted(set(given.lower())))


@dataclass(frozen=True, kw_only=True)
class Loop(Pair):
    """One entry of `Spec.loops`."""

    joint: Joint | Distance | AxisLock
    other_anchor: Vector | None = None
    break_force: float = math.inf
    break_torque: float = math.inf
    break_at: float = math.inf

    def _check(self) -> None:
        super()._check()
        checks.apply(self, other_anchor=optional(checks.vector), **BREAK_CHECKS)
        if isinstance(self.joint, AxisLock):
            return
        if not isinstance(self.joint, Revolute | Spherical | Fixed | Prismatic | Planar | Distance):
            kinds = "Revolute, Spherical, Fixed, Prismatic, Planar, Distance or AxisLock"
            raise ModelError(f"its joint must be a {kinds}, not {self.joint!r:.60}.")
        for field in fields(self.joint):
            is_geometry = field.name in ("axis", "anchor", "length", "slack", "name")
            if not is_geometry and getattr(self.joint, field.name) != field.default:
                raise ModelError(
                    f"a loop's joint takes no {field.name}. Put that on one of the bodies' own joints."
                )

    @property
    def can_break(self) -> bool:
        return min(self.break_force, self.break_torque, self.break_at) < math.inf

    @property
    def is_rope(self) -> bool:
        return isinstance(self.joint, Distance) and self.joint.slack

    @property
    def traits(self) -> Traits:
        return Traits(steady=True, branchless=False, external=self.other is None, constrains=True)


@dataclass(frozen=True, kw_only=True)
class Coupling(Pair):
    """One entry of `Spec.couplings`."""

    traits = Traits(steady=True, branchless=False, external=False, constrains=True)

    other: str
    ratio: float = 1.0

    def _check(self) -> None:
        super()._check()
        checks.name("other", self.other)
        checks.apply(self, ratio=checks.number)


@dataclass(frozen=True, kw_only=True)
class Feedback(Part):
    """One entry of `Spec.feedbacks`."""

    traits = Traits(steady=False, branchless=True, external=False, stiff=True, drives_joint=True)

    source: str
    position_gain: float = 0.0
    speed_gain: float = 0.0
    target: float | Track = 0.0

    def _check(self) -> None:
        checks.apply(self, position_gain=checks.number, speed_gain=checks.number, target=number_or_track)

    @property
    def bodies(self) -> tuple[str, ...]:
        return self.body, self.source


def orientation_or_track(what: str, given: Vector | Track) -> Vector | Track:
    if isinstance(given, Track):
        return with_steady_quaternions(what, check_width(what, given, 4))
    return checks.quaternion(what, given)


def _names(what: str, given: Sequence[str]) -> tuple[str, ...]:
    if isinstance(given, str) or not isinstance(given, Sequence):
        raise ModelError(f"{what} must be a list of names, not {given!r}.")
    return tuple(checks.name(f"Each of its {what}", name) for name in given)


@dataclass(frozen=True, kw_only=True)
class AttitudeController(Part):
    """One entry of `Spec.attitude_controllers`."""

    traits = Traits(steady=False, branchless=False, external=False, stiff=True)

    wheels: Sequence[str] = ()
    gyros: Sequence[str] = ()
    thrusters: Sequence[str] = ()
    target: Vector | Track = IDENTITY
    frame: str = "world"
    response_time: float = 0.25

    def _check(self) -> None:
        checks.apply(self, wheels=_names, gyros=_names, thrusters=_names)
        checks.apply(self, target=orientation_or_track, response_time=checks.positive)
        checks.choice("frame", self.frame, ("world", "orbit"))
        if self.wheels and self.gyros:
            raise ModelError("it steers with wheels or with gyros, not both. Leave one out.")
        kind, names = ("gyros", self.gyros) if self.gyros else ("wheels", self.wheels)
        if (names or not self.thrusters) and len(set(names)) < max(3, len(names)):
            raise ModelError(f"it needs three or more different {kind}, not {list(names)}.")
        if len(set(self.thrusters)) < len(self.thrusters):
            raise ModelError("a thruster is listed twice. List each once.")

    @property
    def bodies(self) -> tuple[str, ...]:
        return self.body, *self.wheels, *self.gyros
