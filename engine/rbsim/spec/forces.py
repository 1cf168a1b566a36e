"""Forces that act on bodies from outside their joints."""

from __future__ import annotations

import math
from dataclasses import dataclass

from ..errors import ModelError
from . import checks
from .bodies import blaming
from .checks import ORIGIN, Vector, store


@dataclass(frozen=True, kw_only=True)
class Force:
    """One entry of `Spec.forces`; `Spec.add_force` explains the fields."""

    body: str
    force: Vector = ORIGIN
    torque: Vector = ORIGIN
    point: Vector | None = None
    frame: str = "world"
    start: float = 0.0
    end: float = math.inf

    def __post_init__(self) -> None:
        with blaming(self.body, "Force on"):
            store(
                self,
                force=checks.vector("force", self.force),
                torque=checks.vector("torque", self.torque),
                point=None if self.point is None else checks.vector("point", self.point),
                frame=checks.choice("frame", self.frame, ("world", "body")),
                start=checks.number("start", self.start),
                end=checks.bound("end", self.end),
            )
            if self.end <= self.start:
                raise ModelError(f"end ({self.end:g} s) must come after start ({self.start:g} s).")
