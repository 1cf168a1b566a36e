"""Accurate rigid multibody dynamics: describe a Spec, compile it to a Model, simulate a Trajectory."""

from ._version import __version__
from .errors import ModelError, ModelWarning, SimulationError

__all__ = ["ModelError", "ModelWarning", "SimulationError", "__version__"]
