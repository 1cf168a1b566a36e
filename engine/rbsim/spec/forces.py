"""Passive forces, as entries of a Spec."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..errors import ModelError
from . import checks
from .checks import ORIGIN, Vector, optional
from .parts import Pair, Part


@dataclass(frozen=True, kw_only=True)
class Force(Part):
    """One entry of `Spec.forces`."""

    force: Vector = ORIGIN
    torque: Vector = ORIGIN
    point: Vector | None = None
    frame: str = "world"
    start: float = 0.0
    end: float = math.inf

    def _check(self) -> None:
        checks.apply(self, force=checks.vector, torque=checks.vector, point=optional(checks.vector))
        checks.apply(self, start=checks.number, end=checks.bound)
        checks.choice("frame", self.frame, ("world", "body"))
        if self.end <= self.start:
            raise ModelError(f"end ({self.end:g} s) must come after start ({self.start:g} s).")


@dataclass(frozen=True, kw_only=True)
class Spring(Pair):
    """One entry of `Spec.springs`."""

    point: Vector = ORIGIN
    other_point: Vector = ORIGIN
    stiffness: float = 0.0
    damping: float = 0.0
    length: float | None = None

    def _check(self) -> None:
        super()._check()
        checks.apply(
            self, point=checks.vector, other_point=checks.vector, length=optional(checks.non_negative)
        )
        checks.apply(self, stiffness=checks.non_negative, damping=checks.non_negative)


def _per_axis(what: str, given: Vector) -> tuple[float, ...]:
    numbers = checks.vector(what, given) if np.ndim(checks.array(what, given)) else (given,) * 3
    return tuple(checks.non_negative(what, number) for number in numbers)


@dataclass(frozen=True, kw_only=True)
class Drag(Part):
    """One entry of `Spec.drags`. Each coefficient is kept as three, one for each axis."""

    linear: float | Vector = 0.0
    quadratic: float | Vector = 0.0
    angular: float | Vector = 0.0
    point: Vector | None = None

    def _check(self) -> None:
        checks.apply(
            self, linear=_per_axis, quadratic=_per_axis, angular=_per_axis, point=optional(checks.vector)
        )


@dataclass(frozen=True, kw_only=True)
class Wind:
    """`Spec.wind`; `Spec.set_wind` explains the fields."""

    velocity: Vector = ORIGIN
    gusts: float = 0.0
    gust_time: float = 2.0
    seed: int = 0

    def __post_init__(self) -> None:
        checks.store(
            self,
            velocity=checks.vector("The wind's velocity", self.velocity),
            gusts=checks.non_negative("gusts", self.gusts),
            gust_time=checks.positive("gust_time", self.gust_time),
            seed=checks.count("The wind's seed", self.seed, 2**63 - 1, least=0),
        )
