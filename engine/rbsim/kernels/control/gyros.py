"""Steering control-moment gyros, by the generalised singularity-robust inverse of Wie, Bailey and Heiberg.

A gimbal that turns at unit rate changes its rotor's momentum by a = axis x h. With A the matrix of those, the rates are
A' (A A' + softness E)^-1 times the change that is wanted. The softness rises where A loses its rank. E is the identity
with a wobble off its diagonal, which turns a torque that no gimbal can make into one that moves them on.
"""

from __future__ import annotations

import math

from ..algebra.trigonometry import sin_cos
from ..algebra.vectors import Sym3, Vec3, cross, diagonal, dot, full, outer, solve, symmetric
from ..language import Record, Scalar, Table, formula, larger, routine
from .attitude import Pointing

# The softness at a singular pose, the determinant at which it is half that, and the size of the wobble.
SOFTNESS, NEAR_SINGULAR, WOBBLE = 0.02, 0.05, 0.3


class Gimbal(Record):
    axis: Vec3
    lever: Vec3  # a, over the mean momentum of a rotor


class Gyros(Record):
    pointing: Pointing
    gimbals: Table[Gimbal]  # one for each of its flywheels
    momentum: Scalar
    frequency: float  # of the wobble


@formula
def _with_lever(gram: Sym3, lever: Vec3) -> Sym3:
    return gram + symmetric(outer(lever, lever))


@routine
def steer_gyros(gyros: Gyros) -> None:
    pointing, gram = gyros.pointing, diagonal(0.0 * gyros.momentum)
    for index in range(len(gyros.gimbals)):
        gimbal = gyros.gimbals[index]
        gimbal.lever = cross(gimbal.axis, pointing.flywheels[index].momentum) / gyros.momentum
        gram = _with_lever(gram, gimbal.lever)
    rows = full(gram)
    room = dot(rows.x, cross(rows.y, rows.z)) / NEAR_SINGULAR
    soft, angle = SOFTNESS / (1 + room * room), gyros.frequency * pointing.system.time
    sine, cosine = sin_cos(angle)
    third = sin_cos(angle * (math.sqrt(5) - 1) / 2 + 1)[0]
    gram += Sym3(soft, soft, soft, soft * WOBBLE * sine, soft * WOBBLE * cosine, soft * WOBBLE * third)
    push = solve(gram, pointing.torque / -gyros.momentum)

    excess = 1.0
    for index in range(len(gyros.gimbals)):
        excess = larger(excess, abs(dot(gyros.gimbals[index].lever, push)) / pointing.flywheels[index].most)
    for index in range(len(gyros.gimbals)):
        pointing.flywheels[index].control.level += dot(gyros.gimbals[index].lever, push) / excess
