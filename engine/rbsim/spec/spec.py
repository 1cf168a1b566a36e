"""The editable description of a scene."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .add_flight import FlightParts
from .add_forces import ForceParts
from .add_machines import MachineParts
from .goals import GoalParts

if TYPE_CHECKING:
    from ..model.model import Model


class Spec(ForceParts, MachineParts, FlightParts, GoalParts):
    """Bodies, joints and what acts on them as plain checked data, in SI units with Z up.

    Attributes:
        gravity: in m/s^2, in world axes.
        wind: what `set_wind` set.
        name: a title for the scene.
        duration: how long the scene is worth watching, in seconds; `simulate` uses it when given none.
    """

    def compile(self) -> Model:
        """Check the whole description and freeze it. Later edits of the Spec leave the Model as it is."""
        # The one call upwards, made late, so that describing a scene depends on nothing else.
        from ..model.model import Model

        return Model(self)

    def __copy__(self) -> Spec:
        twin = Spec(self.gravity, name=self.name, duration=self.duration)
        twin.wind, twin._bodies, twin._parts = self.wind, self._bodies.copy(), self._parts.copy()
        twin._single, twin._exclusions = self._single.copy(), self._exclusions.copy()
        twin._goals, twin._throws = self._goals, self._throws
        return twin

    def __repr__(self) -> str:
        return f"<Spec {self.name!r}: {len(self._bodies)} bodies>"
