"""Tendons and drives, which act on several joints at once, and the drag of a fluid."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import ModelError
from . import checks
from .bodies import Body
from .checks import ORIGIN, Vector, optional, store
from .joints import Joint, OneFreedomJoint, Spherical, checked_limits
from .machines import Actuator
from .parts import Part, Traits
from .scene import Scene, known
from .tracks import number_or_track

# That the joints of a tendon with limits may join. One row of the constraints has room for so many.
MOST_HELD_LINKS = 4

Joints = Mapping[str, float | Vector]


@dataclass(frozen=True, kw_only=True)
class Transmission(Part):
    """A part with a length: the sum of its bodies' joint coordinates, each times its ratio."""

    name: str
    others: Sequence[str] = ()
    ratios: Sequence[float] = ()
    stiffness: float = 0.0
    damping: float = 0.0

    def _check(self) -> None:
        checks.apply(self, name=checks.name)
        store(self, others=tuple(checks.name("Each of its bodies", name) for name in self.others))
        store(self, ratios=tuple(checks.number("Each ratio", ratio) for ratio in self.ratios))
        if len(set(self.bodies)) < len(self.bodies):
            raise ModelError("a joint is listed twice. List each once.")

    @property
    def bodies(self) -> tuple[str, ...]:
        return self.body, *self.others

    @property
    def title(self) -> str:
        return f"{self._kind} {self.name!r}"

    def check_joints(self, bodies: Mapping[str, Body]) -> None:
        joints = [bodies[known(name, bodies, self.title)].joint for name in self.bodies]
        if isinstance(self, Drive) and (len(joints), len(self.ratios)) == (1, 3):
            if not isinstance(joints[0], Spherical):
                raise self.error(f"{self.body!r} has no Spherical joint, so give it one ratio.")
            return
        if len(self.ratios) != len(joints):
            raise self.error("it needs one ratio for each joint.")
        for name, joint in zip(self.bodies, joints, strict=True):
            if not isinstance(joint, OneFreedomJoint):
                kind = type(joint).__name__
                raise self.error(f"{name!r} has a {kind} joint. Make it Revolute, Prismatic or Helical.")

    def start_length(self, bodies: Mapping[str, Body]) -> float:
        starts = [getattr(bodies[name].joint, "start", 0.0) for name in self.bodies]
        return sum(ratio * start for ratio, start in zip(self.ratios, starts, strict=False))


@dataclass(frozen=True, kw_only=True)
class Tendon(Transmission):
    """One entry of `Spec.tendons`."""

    rest: float | Sequence[float] | None = None
    limits: Sequence[float] | None = None

    def _check(self) -> None:
        super()._check()
        checks.apply(self, stiffness=checks.non_negative, damping=checks.non_negative, limits=checked_limits)
        if self.rest is not None and not hasattr(self.rest, "__len__"):
            store(self, rest=(self.rest, self.rest))
        checks.apply(self, rest=checked_limits)
        if not any(self.ratios):
            raise ModelError("it moves with no joint. Give one a ratio that is not zero.")

    @property
    def traits(self) -> Traits:
        holds = self.limits is not None
        return Traits(steady=True, branchless=not holds, external=False, constrains=holds)

    def check_joints(self, bodies: Mapping[str, Body]) -> None:
        super().check_joints(bodies)
        if self.limits is not None and (links := held_links(self.bodies, bodies)) > MOST_HELD_LINKS:
            raise self.error(
                f"with limits, its joints may join {MOST_HELD_LINKS} moving links, as three in a row do, "
                f"and not {links}. Use fewer joints."
            )


def held_links(names: Collection[str], bodies: Mapping[str, Body]) -> int:
    """How many moving links the joints of these bodies join."""
    return len({*names, *(_support(name, bodies) for name in names)} - {None})


def _support(name: str, bodies: Mapping[str, Body]) -> str | None:
    """The nearest body above that has a freedom."""
    parent = bodies[name].parent
    while parent is not None and not bodies[parent].joint.nv:
        parent = bodies[parent].parent
    return parent


@dataclass(frozen=True, kw_only=True)
class Drive(Transmission, Actuator):
    """One entry of `Spec.drives`. Without ratios it pushes its body from outside."""

    position: Vector = ORIGIN
    force: Vector = ORIGIN
    torque: Vector = ORIGIN
    gain: float = 1.0
    gain_slopes: Vector = (0.0, 0.0)
    bias: float = 0.0
    control_range: Sequence[float] | None = None
    effort_range: Sequence[float] | None = None
    lag: float = 0.0
    integrates: bool = False
    activation: float = 0.0
    activation_range: Sequence[float] | None = None

    def _check(self) -> None:
        super()._check()
        for check, names in (
            (checks.vector, ("position", "force", "torque")),
            (checks.number, ("gain", "bias", "stiffness", "damping", "activation")),
            (checked_limits, ("control_range", "effort_range", "activation_range")),
        ):
            checks.apply(self, **dict.fromkeys(names, check))
        checks.apply(self, lag=checks.non_negative, integrates=checks.flag, target=optional(number_or_track))
        store(self, gain_slopes=checks.vector("gain_slopes", self.gain_slopes, 2))
        if self.lag and self.integrates:
            raise ModelError("it can lag or integrate, but not both. Leave one out.")
        if self.ratios and any([*self.force, *self.torque]):
            raise ModelError("it acts on joints or with a force and a torque, not both. Use two drives.")

    @property
    def has_activation(self) -> bool:
        return bool(self.lag or self.integrates)

    @property
    def traits(self) -> Traits:
        on_joints = bool(self.ratios)
        return Traits(
            steady=not self.has_activation,
            branchless=len(self.ratios) <= len(self.bodies),
            external=not on_joints,
            drives_joint=on_joints,
        )

    @property
    def control_names(self) -> tuple[str, ...]:
        return (self.name,)

    def control_ranges(self, joint: Joint) -> Sequence[Sequence[float]]:
        return [self.control_range or (-math.inf, math.inf)]

    def check_joints(self, bodies: Mapping[str, Body]) -> None:
        if self.ratios or self.others:
            super().check_joints(bodies)


@dataclass(frozen=True, kw_only=True)
class Fluid(Part):
    """One entry of `Spec.fluids`."""

    traits = Traits(steady=True, branchless=True, external=True, feels_wind=True)

    density: float = 0.0
    viscosity: float = 0.0

    def _check(self) -> None:
        checks.apply(self, density=checks.non_negative, viscosity=checks.non_negative)


def _spread(joints: Joints) -> dict[str, Any]:
    if not isinstance(joints, Mapping) or not joints:
        raise ModelError(f'joints must give bodies\' ratios, as {{"finger": 0.5}} does, not {joints!r:.80}.')
    body, *others = joints
    ratios = [checks.array(f"The ratio of {name!r}", given).ravel() for name, given in joints.items()]
    return {"body": body, "others": others, "ratios": [ratio for own in ratios for ratio in own]}


class TransmissionParts(Scene):
    @property
    def tendons(self) -> tuple[Tendon, ...]:
        return self.parts_of(Tendon)

    @property
    def drives(self) -> tuple[Drive, ...]:
        return self.parts_of(Drive)

    @property
    def fluids(self) -> tuple[Fluid, ...]:
        return self.parts_of(Fluid)

    def add_tendon(self, joints: Joints, *, name: str | None = None, **options: Any) -> None:
        """Tie hinges, sliders or screws together by a length: the sum of their coordinates, each times its ratio.

        Args:
            joints: the ratio for each body's joint.
            stiffness, damping: the effort for each unit of that length past `rest`, and of its rate.
            rest: the length at which it is relaxed, or (shortest, longest); that at the start by default.
            limits: (lower, upper) of the length. It stops dead at them, and if they are equal it keeps that length.
        """
        fields = _spread(joints)
        tendon = Tendon(name=fields["body"] if name is None else name, **fields, **options)
        tendon.check_joints(self._bodies)
        self.add_part(tendon)

    def add_drive(self, on: str | Joints, *, name: str | None = None, **options: Any) -> None:
        """Add an actuator with one control, named `name` or after its first body. Its effort is

            gain * activation + bias - stiffness * length - damping * rate of length

        Args:
            on: the ratios of joints, as for a tendon, or three for one ball joint. Or a body, which it pushes.
            position, force, torque: for a body, in its frame: where it pushes, and how for each unit of effort.
                Its length is then zero, and its rate is the body's velocity along those.
            gain_slopes: what each unit of length, and of its rate, adds to `gain`.
            target: the control, when `simulate` is given none; zero by default.
            control_range, activation_range, effort_range: (least, most), to which each is clipped.
            lag, integrates: the activation follows the control with this time constant, or is its integral. With
                neither, it is the control.
            activation: at the start, for one that lags or integrates.
        """
        fields = {"body": on} if isinstance(on, str) else _spread(on)
        drive = Drive(name=fields["body"] if name is None else name, **fields, **options)
        drive.check_joints(self._bodies)
        self.add_part(drive)

    def add_fluid(self, body: str, *, density: float = 0.0, viscosity: float = 0.0) -> None:
        """Slow a body as a fluid would slow the box that has its mass and inertia. It gives no buoyancy.

        Args:
            density, viscosity: the fluid's, in kg/m^3 and Pa s. It moves with the wind.
        """
        self.add_part(Fluid(body=body, density=density, viscosity=viscosity))
