"""Accurate rigid multibody dynamics: describe a Spec, compile it to a Model, simulate a Trajectory."""

from . import compiler, presets, rotations, spatial
from ._version import __version__
from .errors import ModelError, ModelWarning, SimulationError, WarningCode
from .formats.mjcf import load_mjcf
from .formats.replacing import replacing
from .formats.urdf import load_urdf, save_urdf
from .geometry.convexity import collision_edges, hull_of, is_convex
from .geometry.fracture import Shard, fracture
from .geometry.texturing import texture_coordinates
from .inverse.control.problem import Problem, optimize
from .inverse.control.solution import Solution
from .inverse.identification.fit import Identification, identify
from .inverse.identification.logs.joint_log import JointLog, load_joint_log
from .inverse.identification.logs.motion_files import RecordedMotion, load_motion
from .inverse.sensitivity import Sensitivity, sensitivity
from .model.airframe import Hover, hover
from .model.mass import MassProperties, mass_properties
from .model.model import Model, Spec
from .model.settings import INTEGRATORS
from .model.threads import set_threads
from .run.batch import Batch, simulate_batch
from .run.drift import Drift
from .run.live import LiveSimulation
from .run.simulation import Simulation, simulate
from .run.state import State
from .run.stepper import Stepper, Steppers
from .run.trajectory import Contact, Trajectory, load_trajectory
from .run.viewer import show
from .spec.animations import Animation
from .spec.bodies import Body
from .spec.deformations import MOST_DEFORMED_POINTS, Deformation
from .spec.fields import Falloff, ForceField
from .spec.flight import FlightController, HelicopterRotor, Mixer, Rotor
from .spec.forces import Drag, Fin, Force, ForceLaw, Spring, Wind
from .spec.glue import GLUE_MATERIALS, Break, Glue
from .spec.goals import Goal
from .spec.instances import Instances
from .spec.joints import Fixed, Free, Helical, Joint, Planar, Prismatic, Revolute, Spherical
from .spec.keyframes import Keyframe
from .spec.law_texts import LawText
from .spec.machines import AttitudeController, AxisLock, Coupling, Distance, Feedback, Loop, Motor
from .spec.sensors import SENSOR_KINDS, Sensor
from .spec.shapes import Box, Capsule, Cylinder, Mesh, Plane, Shape, Sphere, Texture
from .spec.space import Planet, Thruster
from .spec.tracks import Track
from .spec.transmissions import Drive, Fluid, Tendon

__all__ = [
    "GLUE_MATERIALS",
    "INTEGRATORS",
    "MOST_DEFORMED_POINTS",
    "SENSOR_KINDS",
    "Animation",
    "AttitudeController",
    "AxisLock",
    "Batch",
    "Body",
    "Box",
    "Break",
    "Capsule",
    "Contact",
    "Coupling",
    "Cylinder",
    "Deformation",
    "Distance",
    "Drag",
    "Drift",
    "Drive",
    "Falloff",
    "Feedback",
    "Fin",
    "Fixed",
    "FlightController",
    "Fluid",
    "Force",
    "ForceField",
    "ForceLaw",
    "Free",
    "Glue",
    "Goal",
    "Helical",
    "HelicopterRotor",
    "Hover",
    "Identification",
    "Instances",
    "Joint",
    "JointLog",
    "Keyframe",
    "LawText",
    "LiveSimulation",
    "Loop",
    "MassProperties",
    "Mesh",
    "Mixer",
    "Model",
    "ModelError",
    "ModelWarning",
    "Motor",
    "Planar",
    "Plane",
    "Planet",
    "Prismatic",
    "Problem",
    "RecordedMotion",
    "Revolute",
    "Rotor",
    "Sensitivity",
    "Sensor",
    "Shape",
    "Shard",
    "Simulation",
    "SimulationError",
    "Solution",
    "Spec",
    "Sphere",
    "Spherical",
    "Spring",
    "State",
    "Stepper",
    "Steppers",
    "Tendon",
    "Texture",
    "Thruster",
    "Track",
    "Trajectory",
    "WarningCode",
    "Wind",
    "__version__",
    "collision_edges",
    "compiler",
    "fracture",
    "hover",
    "hull_of",
    "identify",
    "is_convex",
    "load_joint_log",
    "load_mjcf",
    "load_motion",
    "load_trajectory",
    "load_urdf",
    "mass_properties",
    "optimize",
    "presets",
    "replacing",
    "rotations",
    "save_urdf",
    "sensitivity",
    "set_threads",
    "show",
    "simulate",
    "simulate_batch",
    "spatial",
    "texture_coordinates",
]
