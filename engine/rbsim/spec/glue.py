"""Glue between bodies, and the record of what has broken."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from types import MappingProxyType

from ..errors import ModelError
from . import checks
from .checks import Vector
from .scene import Scene, known

# Typical strengths in tension, in Pa, and densities, in kg/m^3.
GLUE_MATERIALS = MappingProxyType(
    {
        "mortar": (2e5, 1900.0),
        "plaster": (5e5, 1000.0),
        "ice": (1e6, 917.0),
        "concrete": (3e6, 2400.0),
        "stone": (8e6, 2700.0),
        "wood": (2e7, 600.0),
        "glass": (4e7, 2500.0),
        "cast iron": (2e8, 7200.0),
    }
)
BREAK_KINDS = ("joint", "loop", "glue")


@dataclass(frozen=True)
class Glue:
    """One entry of `Spec.glues`."""

    bodies: tuple[str, ...]
    strength: float
    to: tuple[str, ...] = ()


@dataclass(frozen=True)
class Break:
    """Something that broke in a run.

    Attributes:
        time: in seconds.
        body, other: what it held together. `other` is None for the world.
        kind: "joint", "loop" or "glue".
        point: where, in the world.
        number: of a loop, its place among those from `body` to `other`.
    """

    time: float
    body: str
    other: str | None
    kind: str
    point: Vector
    number: int = 0


class GlueParts(Scene):
    glues: tuple[Glue, ...] = ()

    def add_glue(
        self, bodies: Iterable[str], *, strength: float | str = "mortar", to: Iterable[str] = ()
    ) -> None:
        """Bond those of these bodies that touch face to face as they start, fixed ones too.

        What is glued together moves as one rigid body. A bond breaks when its tension or shear exceeds the strength.

        Args:
            strength: in Pa over the shared area, or one of `GLUE_MATERIALS`. Of two glues on a pair, the later counts.
            to: further bodies, which are bonded to those that they touch but not to each other. Of such bodies that can
                move on each other, a piece holds on to the one with which it shares most area.
        """
        names = self._glued("bodies", bodies)
        others = tuple(name for name in self._glued("to", to) if name not in names)
        if not names or len(names) + len(others) < 2:
            raise ModelError("Glue: it needs two or more bodies.")
        if isinstance(strength, str):
            strength = GLUE_MATERIALS[checks.choice("Glue: strength", strength, GLUE_MATERIALS)][0]
        self.glues = (
            *self.glues,
            Glue(tuple(names), checks.positive_bound("Glue: strength", strength), others),
        )

    def _glued(self, what: str, given: Iterable[str]) -> dict[str, None]:
        if isinstance(given, str) or not isinstance(given, Iterable):
            raise ModelError(f"Glue: {what} must be a list of names, not {given!r:.80}.")
        return dict.fromkeys(known(name, self._bodies, "Glue") for name in given)
