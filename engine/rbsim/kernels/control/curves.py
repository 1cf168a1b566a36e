"""Piecewise polynomials in time. Their knots are breaks, so a step sees only one piece."""

from __future__ import annotations

from ..algebra.rotations import Quat, conjugate, normalized, overlap
from ..algebra.vectors import ZERO, Vec3
from ..dynamics.system import System
from ..language import Record, Table, formula, kernel


class Curve(Record):
    knots: Table[float]  # where each piece starts, then infinity; the first piece reaches back for ever
    coefficients: Table[float]  # by piece, column and power
    width: int
    powers: int
    piece: int


@kernel
def locate(curve: Curve, system: System, column: int) -> tuple[float, int]:
    """The time since the present piece began, and where a column's coefficients stand."""
    while curve.knots[curve.piece + 1] <= system.epoch:
        curve.piece += 1
    while curve.piece and curve.knots[curve.piece] > system.epoch:
        curve.piece -= 1
    return system.time - curve.knots[curve.piece], (curve.piece * curve.width + column) * curve.powers


@kernel
def number_on(curve: Curve, system: System, column: int) -> tuple[float, float, float]:
    """One column and its first two derivatives, at the system's time."""
    since, first = locate(curve, system, column)
    level = rate = curvature = 0.0
    for at in range(first + curve.powers - 1, first - 1, -1):
        level, rate, curvature = (
            level * since + curve.coefficients[at],
            rate * since + level,
            curvature * since + rate,
        )
    return level, rate, 2 * curvature


@kernel
def level_on(curve: Curve, system: System, column: int) -> float:
    """One column at the system's time. It keeps no place, so islands and threads can share the curve."""
    piece, stop = 0, len(curve.knots) - 1
    if stop == 1:
        return curve.coefficients[column]
    while stop - piece > 1:
        middle = (piece + stop) // 2
        piece, stop = (middle, stop) if curve.knots[middle] <= system.epoch else (piece, middle)
    since, first, level = system.time - curve.knots[piece], (piece * curve.width + column) * curve.powers, 0.0
    for at in range(first + curve.powers - 1, first - 1, -1):
        level = level * since + curve.coefficients[at]
    return level


@kernel
def vector_on(curve: Curve, system: System, column: int) -> tuple[Vec3, Vec3, Vec3, Vec3, Vec3]:
    """Three columns and their first four derivatives."""
    since, first = locate(curve, system, column)
    numbers, powers = curve.coefficients, curve.powers
    place = rate = curvature = jerk = snap = ZERO
    for at in range(first + powers - 1, first - 1, -1):
        snap, jerk, curvature = snap * since + jerk, jerk * since + curvature, curvature * since + rate
        rate = rate * since + place
        place = place * since + Vec3(numbers[at], numbers[at + powers], numbers[at + 2 * powers])
    return place, rate, curvature * 2, jerk * 6, snap * 24


@formula
def _turning(q: Quat, rate: Quat, curvature: Quat) -> tuple[Quat, Vec3, Vec3]:
    """The unit quaternion, the body rate and its rate of change.

    For a quaternion of any length, the body rate is 2 vec(q* q') / |q|^2.
    """
    scale = 2 / overlap(q, q)
    spin = (conjugate(q) * rate).vector * scale
    return normalized(q), spin, ((conjugate(q) * curvature).vector - spin * overlap(q, rate)) * scale


@kernel
def rotation_on(curve: Curve, system: System, column: int) -> tuple[Quat, Vec3, Vec3]:
    """From four columns: the orientation, and its angular velocity and acceleration in its own axes."""
    w, vector = number_on(curve, system, column), vector_on(curve, system, column + 1)
    return _turning(Quat(w[0], vector[0]), Quat(w[1], vector[1]), Quat(w[2], vector[2]))
