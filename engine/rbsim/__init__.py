"""Accurate rigid multibody dynamics: describe a Spec, compile it to a Model, simulate a Trajectory."""

from . import presets
from ._version import __version__
from .errors import ModelError, ModelWarning, SimulationError
from .model.mass import MassProperties, mass_properties
from .spec.bodies import Body
from .spec.forces import Force
from .spec.joints import Fixed, Free, Helical, Joint, Planar, Prismatic, Revolute, Spherical
from .spec.shapes import Box, Capsule, Cylinder, Mesh, Plane, Shape, Sphere
from .spec.spec import Spec

__all__ = [
    "Body",
    "Box",
    "Capsule",
    "Cylinder",
    "Fixed",
    "Force",
    "Free",
    "Helical",
    "Joint",
    "MassProperties",
    "Mesh",
    "ModelError",
    "ModelWarning",
    "Planar",
    "Plane",
    "Prismatic",
    "Revolute",
    "Shape",
    "SimulationError",
    "Spec",
    "Sphere",
    "Spherical",
    "__version__",
    "mass_properties",
    "presets",
]
