"""Piecewise polynomials in time. Their knots are breaks, so a step sees only one piece."""

from __future__ import annotations

from ..algebra.rotations import Quat, conjugate, normalized, overlap
from ..algebra.vectors import Vec3
from ..dynamics.system import System
from ..language import Record, Table, formula, kernel


class Curve(Record):
    knots: Table[float]  # where each piece starts, then infinity; the first piece reaches back for ever
    coefficients: Table[float]  # by piece, column and power
    width: int
    powers: int
    piece: int


@kernel
def curve_at(curve: Curve, system: System, column: int, derivative: int) -> float:
    """One column, or a derivative of it, at the system's time."""
    while curve.knots[curve.piece + 1] <= system.epoch:
        curve.piece += 1
    since, first = system.time - curve.knots[curve.piece], (curve.piece * curve.width + column) * curve.powers
    total = 0.0
    for power in range(curve.powers - 1, derivative - 1, -1):
        term = curve.coefficients[first + power]
        for taken in range(derivative):
            term *= power - taken
        total = total * since + term
    return total


@kernel
def vector_on(curve: Curve, system: System, column: int, derivative: int) -> Vec3:
    x, y = curve_at(curve, system, column, derivative), curve_at(curve, system, column + 1, derivative)
    return Vec3(x, y, curve_at(curve, system, column + 2, derivative))


@formula
def _turning(q: Quat, rate: Quat, curvature: Quat) -> tuple[Quat, Vec3, Vec3]:
    """For a quaternion of any length, the body rate is 2 vec(q* q') / |q|^2."""
    scale = 2 / overlap(q, q)
    spin = (conjugate(q) * rate).vector * scale
    return normalized(q), spin, ((conjugate(q) * curvature).vector - spin * overlap(q, rate)) * scale


@kernel
def rotation_on(curve: Curve, system: System, column: int) -> tuple[Quat, Vec3, Vec3]:
    """From four columns: the orientation, and its angular velocity and acceleration in its own axes."""
    return _turning(
        Quat(curve_at(curve, system, column, 0), vector_on(curve, system, column + 1, 0)),
        Quat(curve_at(curve, system, column, 1), vector_on(curve, system, column + 1, 1)),
        Quat(curve_at(curve, system, column, 2), vector_on(curve, system, column + 1, 2)),
    )
