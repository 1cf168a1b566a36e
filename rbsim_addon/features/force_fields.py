"""Blender's force field objects. They push as they do Blender's own rigid bodies: by strength over frame rate, in N."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

import rbsim
from rbsim.rotations import Rotation

from ..blender import messages
from ..rig import build_objects
from ..rig.rig import BuiltRig, ReadRig, Rig
from ..scene import effectors
from ..shapes.build_shapes import mesh_of
from ..shapes.read_shapes import moved, placement, surfaces
from .feature import Feature, Order

# The root mean square of the push of Blender's turbulence, for each unit of its strength.
TURBULENCE = 0.3
# Blender holds both coefficients of a Drag field to this.
MOST_DRAG = 2.0
# In N s/m: that of a Vortex field whose shape is no point.
WHIRL_DAMPING = 1.0
_SIDES = {"BOTH": "both", "POSITIVE": "above", "NEGATIVE": "below"}
# For each Falloff: the names of its power, its start and its end, and of the switches of those two.
_FALLOFFS = {
    "falloff": ("falloff_power", "distance_min", "distance_max", "use_min_distance", "use_max_distance"),
    "radial_falloff": ("radial_falloff", "radial_min", "radial_max", "use_radial_min", "use_radial_max"),
}

# Applies a law to some of a field's settings, by their names.
Reader = Callable[..., Any]


def read(rig: ReadRig) -> None:
    for obj in effectors.acting(rig.scene, rig.present):
        if obj.field.apply_to_location:
            _add_field(rig, obj)


def _add_field(rig: ReadRig, obj: bpy.types.Object) -> None:
    field, timeline = obj.field, rig.timeline
    kind, weight = effectors.KINDS[field.type]

    def of(law: Callable[..., Any], *names: str) -> Any:
        return timeline.derived(law, *(timeline.of(obj, f"field.{name}") for name in names))

    motion, settings = timeline.motion(obj), _forces(rig, field, of)
    for name, rows in (("position", motion.rows[:, :3]), ("orientation", motion.rows[:, 3:])):
        settings[name] = rbsim.Track(motion.times, rows) if len(rows) > 1 else rows[0]
    if rig.scene.rigidbody_world:
        weights = (timeline.of(rig.scene, f"{effectors.WEIGHTS}.{name}") for name in ("all", weight))
        settings["weight"] = timeline.derived(np.multiply, *weights)
    for name, (power, start, end, has_start, has_end) in _FALLOFFS.items():
        unit = _unit(rig, name, field.falloff_type)
        settings[name] = rbsim.Falloff(
            power=of(np.asarray, power),
            start=of(unit.__mul__, start) if getattr(field, has_start) else 0.0,
            end=of(unit.__mul__, end) if getattr(field, has_end) else None,
            unit=float(unit),
        )
    if field.shape in ("SURFACE", "POINTS"):
        settings["mesh"] = _mesh(rig, obj)
    rig.spec.add_field(
        kind,
        name=obj.name_full,
        shape=field.shape.lower(),
        falloff_shape=field.falloff_type.lower(),
        side=_SIDES[field.z_direction],
        **settings,
    )


def _unit(rig: Rig, falloff: str, shape: str) -> Any:
    return np.array(math.radians(1) if (falloff, shape) == ("radial_falloff", "CONE") else rig.units.metres)


def _per_strength(rig: Rig, field: Any) -> float:
    """The engine's strength for each unit of Blender's."""
    rate, metres = rig.scene.render.fps, rig.units.metres
    factors = {
        "DRAG": rate**2,
        "MAGNET": rate,
        "VORTEX": 1 / metres,
        "HARMONIC": 1 / metres,
        "TURBULENCE": TURBULENCE,
    }
    is_inverse_square = field.type == "FORCE" and field.use_gravity_falloff
    return float(factors.get(field.type, metres**2 if is_inverse_square else 1.0) / rate)


def _forces(rig: ReadRig, field: Any, of: Reader) -> dict[str, Any]:
    factor, metres = _per_strength(rig, field), rig.units.metres
    if field.type == "DRAG":
        # Blender's two labels are the wrong way round: its Linear goes with the square of the speed.
        return {
            "strength": of(lambda strength: np.minimum(strength, MOST_DRAG) * factor, "linear_drag"),
            "drag": of(lambda drag: np.minimum(drag, MOST_DRAG), "quadratic_drag"),
        }
    found = {"strength": of(lambda strength: strength * factor, "strength")}
    if field.type == "HARMONIC":
        found["size"] = of(lambda length: length * metres, "rest_length")
        found["damping"] = of(
            lambda share, own: 2 * share * np.sqrt(np.abs(own)), "harmonic_damping", "strength"
        )
        return found
    found["drag"] = of(np.asarray, "inflow" if field.type == "VORTEX" else "flow")
    if field.type == "FORCE":
        found["inverse_square"] = field.use_gravity_falloff
    elif field.type == "TURBULENCE":
        found |= {"size": of(lambda size: np.where(size, size, 1) * metres, "size"), "seed": field.seed}
    elif field.type == "VORTEX" and field.shape != "POINT":
        found |= {"inflow": of(lambda strength: strength**2 * factor, "strength"), "damping": WHIRL_DAMPING}
    return found


def _mesh(rig: ReadRig, obj: bpy.types.Object) -> rbsim.Mesh:
    if (surface := surfaces(rig.timeline.depsgraph, [obj]).get(obj)) is None:
        raise messages.refusal(obj, "is a field shaped by its mesh, but has no faces. Choose another shape.")
    pose = rig.poses.solid(obj)
    return rbsim.Mesh(*moved(surface, placement(pose.rigid, pose, rig.units)[0]))


def write(rig: BuiltRig) -> None:
    for field in rig.spec.fields:
        is_whirl = field.kind == "vortex" and field.shape != "point"
        is_damped = field.drag if field.kind == "harmonic" else field.damping
        if field.kind == "gravity" or field.tracks or is_whirl or is_damped or field.inflow:
            messages.warn_of_scene(
                f"No force field of Blender's is quite like {field.name!r}, so it is left out."
            )
        else:
            _build(rig, field)


def _build(rig: BuiltRig, field: Any) -> None:
    mesh = field.mesh and mesh_of(field.mesh, field.name, rig.units.metres)
    obj = build_objects.add_frame(
        rig, field.name, None, field.position, Rotation(field.orientation), 1.0, mesh
    )
    if obj.field is None:
        with bpy.context.temp_override(object=obj, active_object=obj):
            bpy.ops.object.forcefield_toggle()
    own: Any = obj.field
    own.type = field.kind.upper()
    own.shape, own.falloff_type = field.shape.upper(), field.falloff_shape.upper()
    own.z_direction = next(name for name, side in _SIDES.items() if side == field.side)
    own.use_gravity_falloff, own.seed = field.inverse_square, field.seed % 128
    own.strength, own.size = (
        field.weight * field.strength / _per_strength(rig, own),
        field.size / rig.units.metres,
    )
    if field.kind == "harmonic":
        own.harmonic_damping = field.damping / (2 * math.sqrt(abs(own.strength)) or 1)
    else:
        setattr(own, "quadratic_drag" if field.kind == "drag" else "flow", field.weight * field.drag)
    for name, (power, start, end, has_start, has_end) in _FALLOFFS.items():
        falloff, unit = getattr(field, name), _unit(rig, name, own.falloff_type)
        values = (
            falloff.power,
            falloff.start / unit,
            (falloff.end or 0) / unit,
            falloff.start > 0,
            falloff.end is not None,
        )
        for setting, value in zip((power, start, end, has_start, has_end), values, strict=True):
            setattr(own, setting, value)


FEATURE = Feature(order=Order.FIELDS, read=read, write=write)
