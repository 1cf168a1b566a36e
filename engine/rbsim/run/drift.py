"""How well a run kept what its scene conserves."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import InitVar, dataclass
from typing import Any

from ..spec import checks

QUANTITIES = ("energy", "momentum", "angular_momentum")


@dataclass(frozen=True)
class Drift:
    """The largest relative error in what the scene should conserve; None where nothing in it does.

    A figure may cover only a part of its quantity, and `scope` says which.

    Attributes:
        energy: after allowing for the work that forces have done. Time spent in contact does not count.
        momentum: of bodies that float and never touch, after allowing for gravity.
        angular_momentum: of bodies that float, about their centre of mass; of bodies on one ball joint, about
            the vertical through it.
    """

    # The slot keeps the scopes out of `vars`, which holds just the figures.
    __slots__ = ("__dict__", "_scopes")

    energy: float | None
    momentum: float | None
    angular_momentum: float | None
    scopes: InitVar[Mapping[str, str] | None] = None

    def __post_init__(self, scopes: Mapping[str, str] | None) -> None:
        self._scopes: dict[str, str]
        object.__setattr__(self, "_scopes", dict(scopes or {}))

    def scope(self, quantity: str) -> str:
        """What the figure for a quantity covers, in a few words such as "about the vertical".

        Empty if that is the whole quantity of all moving bodies, or if there is no figure.
        """
        checks.choice("quantity", quantity, QUANTITIES)
        return "" if getattr(self, quantity) is None else self._scopes.get(quantity, "")

    def __repr__(self) -> str:
        figures = (
            f"{name}={getattr(self, name)!r} {self.scope(name) and f'({self.scope(name)})'}".rstrip()
            for name in QUANTITIES
        )
        return f"Drift({', '.join(figures)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Drift, (self.energy, self.momentum, self.angular_momentum, self._scopes)
