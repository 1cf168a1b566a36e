"""All that a Spec holds."""

from __future__ import annotations

from .add_flight import FlightParts
from .add_machines import MachineParts
from .forces import ForceParts
from .goals import GoalParts
from .space import SpaceParts


class Description(ForceParts, MachineParts, FlightParts, SpaceParts, GoalParts):
    """A Spec without `compile`, so that describing a scene depends on nothing above this package."""
