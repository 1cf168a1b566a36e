"""Force fields. `Spec.add_field` gives their laws.

All the islands of a run share these records, also across threads, so nothing here writes to one.
"""

from __future__ import annotations

import math

from ..algebra.rotations import Pose, Quat, normalized, rotation_of
from ..algebra.trigonometry import sin_cos
from ..algebra.vectors import ZERO, Mat3, Vec3, cross, dot, norm, transpose
from ..collision.gjk import nearest_on_triangle
from ..control.curves import Curve, level_on
from ..dynamics.system import System
from ..language import Record, Scalar, Table, atan2, clamp, formula, kernel, larger, real, sqrt

FORCE, WIND, VORTEX, HARMONIC, DRAG, TURBULENCE, MAGNET, GRAVITY = range(8)
POINT, LINE, PLANE, SURFACE, POINTS = range(5)
SPHERE, TUBE, CONE = range(3)
# A body would chatter without end on a sharp edge. So one takes this share of the distance at which it lies,
EDGE = 0.01
# and at the field's centre or plane this share of the falloff's unit.
CORE = 2e-3


class Fading(Record):
    power: Curve
    start: Curve
    end: Curve
    has_end: bool
    unit: float


class Eddy(Record):
    amplitude: Vec3
    wave: Vec3
    phase: float


class FieldLaw(Record):
    kind: int
    shape: int
    falloff_shape: int
    side: float  # the sign of the height at which it acts, or zero
    inverse_square: bool
    position: Curve
    orientation: Curve
    strength: Curve
    weight: Curve
    drag: Curve
    damping: Curve
    inflow: Curve
    size: Curve
    falloff: Fading
    radial_falloff: Fading
    corners: Table[Vec3]  # of triangles, or each point and then its normal
    eddies: Table[Eddy]


@formula
def _eased(share: Scalar) -> Scalar:
    inside = clamp(share, 0.0, 1.0)
    return inside * inside * (3 - 2 * inside)


@kernel
def fade(fading: Fading, system: System, distance: Scalar) -> Scalar:
    power, share = level_on(fading.power, system, 0), 1.0 + 0.0 * distance
    if power != 0:
        base = 1 + larger(distance - level_on(fading.start, system, 0), 0.0) / fading.unit
        # The second factor is one, and carries the derivatives.
        share = math.pow(real(base), -power) * (1 - power * (base / real(base) - 1))
    if fading.has_end:
        end = level_on(fading.end, system, 0)
        share *= _eased((end - distance) / max(EDGE * end, 1e-100) + 0.5 * (end > 0))
    return share


@kernel
def falloff_at(field: FieldLaw, system: System, apart: Vec3, normal: Vec3, place: Vec3) -> Scalar:
    height = dot(normal, place)
    share = level_on(field.weight, system, 0) * fade(
        field.falloff, system, norm(apart) if field.falloff_shape == SPHERE else abs(height)
    )
    if field.side != 0:
        share *= _eased(field.side * height / (CORE * field.falloff.unit) + 1)
    if field.falloff_shape != SPHERE:
        across = norm(place - normal * height)
        share *= fade(
            field.radial_falloff, system, across if field.falloff_shape == TUBE else atan2(across, height)
        )
    return share


@kernel
def turbulence(field: FieldLaw, place: Vec3) -> Vec3:
    force = ZERO
    for eddy in field.eddies:
        force += eddy.amplitude * sin_cos(dot(eddy.wave, place) + eddy.phase)[0]
    return force


@kernel
def push_of(field: FieldLaw, system: System, source: Vec3, normal: Vec3, place: Vec3, velocity: Vec3) -> Vec3:
    """The force from one point of a field. All is in the field's own frame."""
    apart = place - source
    share = falloff_at(field, system, apart, normal, place)
    if not share > 0:
        return ZERO
    strength, core = level_on(field.strength, system, 0) * share, CORE * field.falloff.unit
    distance, force = sqrt(dot(apart, apart) + core * core), normal * strength
    if field.kind == FORCE:
        force = apart * (strength / (distance * distance * distance if field.inverse_square else distance))
    elif field.kind == VORTEX and field.shape == POINT:
        around = cross(normal, apart)
        force = around * (strength * distance / sqrt(dot(around, around) + core * core))
    elif field.kind == VORTEX:
        force = Vec3(-place.y, place.x, 0.0) * strength
    elif field.kind == HARMONIC:
        force = apart * (strength * (level_on(field.size, system, 0) / distance - 1))
    elif field.kind == DRAG:
        force = velocity * (-strength * sqrt(dot(velocity, velocity) + 1e-30))
    elif field.kind == TURBULENCE:
        force = turbulence(field, place / max(level_on(field.size, system, 0), core)) * strength
    elif field.kind == MAGNET:
        around = cross(normal, apart) if field.shape <= LINE else normal
        force = cross(velocity, around) * (strength / sqrt(dot(around, around) + core * core))
    force -= Vec3(place.x, place.y, 0.0) * (level_on(field.inflow, system, 0) * share * share)
    reaches = (
        _eased(share * 1e3)
        if field.falloff.has_end or field.radial_falloff.has_end or field.side != 0
        else 1.0
    )
    return force - velocity * (
        level_on(field.drag, system, 0) * share + level_on(field.damping, system, 0) * reaches
    )


@kernel
def nearest_on_surface(corners: Table[Vec3], place: Vec3) -> tuple[Vec3, Vec3]:
    """The point, and the normal there."""
    source, facing, least = place, place, math.inf
    for first in range(0, len(corners), 3):
        a, b, c = corners[first], corners[first + 1], corners[first + 2]
        normal = cross(b - a, c - a) / norm(cross(b - a, c - a))
        way = nearest_on_triangle(Mat3(a - place, b - place, c - place))[0]
        if dot(way, way) < least:
            source, facing, least = place + way, normal, real(dot(way, way))
    return source, facing


@kernel
def vector_of(curve: Curve, system: System, column: int) -> Vec3:
    return Vec3(
        level_on(curve, system, column),
        level_on(curve, system, column + 1),
        level_on(curve, system, column + 2),
    )


@kernel
def field_force(field: FieldLaw, system: System, point: Vec3, motion: Vec3) -> Vec3:
    turn = normalized(Quat(level_on(field.orientation, system, 0), vector_of(field.orientation, system, 1)))
    pose = Pose(rotation_of(turn), vector_of(field.position, system, 0))
    place, velocity = transpose(pose.rotation) * (point - pose.position), transpose(pose.rotation) * motion
    source, normal, force = place * 0.0, place * 0.0 + Vec3(0.0, 0.0, 1.0), place * 0.0
    if field.shape == LINE or (field.shape == PLANE and field.kind == VORTEX):
        source = normal * place.z
    elif field.shape == PLANE:
        source = place - normal * place.z
    elif field.shape == SURFACE:
        source, normal = nearest_on_surface(field.corners, place)
    for first in range(0, len(field.corners) if field.shape == POINTS else 1, 2):
        if field.shape == POINTS:
            source, normal = field.corners[first], field.corners[first + 1]
        force += push_of(field, system, source, normal, place, velocity)
    return pose.rotation * force
