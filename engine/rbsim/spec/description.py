"""All that a Spec holds."""

from __future__ import annotations

from .add_flight import FlightParts
from .add_machines import MachineParts
from .editing import Editing
from .fields import FieldParts
from .forces import ForceParts
from .glue import GlueParts
from .goals import GoalParts
from .instances import InstanceParts
from .keyframes import KeyframeParts
from .sensors import SensorParts
from .space import SpaceParts
from .transmissions import TransmissionParts


class Description(
    Editing,
    SensorParts,
    KeyframeParts,
    TransmissionParts,
    ForceParts,
    MachineParts,
    FlightParts,
    SpaceParts,
    GoalParts,
    FieldParts,
    GlueParts,
    InstanceParts,
):
    """A Spec without `compile`, so that describing a scene depends on nothing above this package."""
