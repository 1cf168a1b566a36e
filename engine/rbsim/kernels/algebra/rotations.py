"""Quaternions (w, x, y, z; body to world), rotation vectors and poses."""

from __future__ import annotations

from typing import Any, overload

from ..language import Scalar, atan2, formula, larger, seldom, sqrt, value, where
from .trigonometry import sin_cos, sinc_cos_of_square
from .vectors import Mat3, Vec3, cross, dot


@value
class Quat:
    w: Scalar
    vector: Vec3

    def __mul__(self, other: Quat) -> Quat:
        vector = self.w * other.vector + other.w * self.vector + cross(self.vector, other.vector)
        return Quat(self.w * other.w - dot(self.vector, other.vector), vector)


@formula
def overlap(a: Quat, b: Quat) -> Scalar:
    return a.w * b.w + dot(a.vector, b.vector)


@formula
def conjugate(q: Quat) -> Quat:
    return Quat(q.w, -q.vector)


def _scaled(q: Quat, factor: Scalar) -> Quat:
    return Quat(q.w * factor, q.vector * factor)


@formula
def normalized(q: Quat) -> Quat:
    return _scaled(q, 1 / sqrt(overlap(q, q)))


@formula
def renormalized(q: Quat) -> Quat:
    """Normalise a quaternion that is only off by round-off, by a step of Newton's method with no root or division."""
    return _scaled(q, 1.5 - 0.5 * overlap(q, q))


@formula
def rotation_of(q: Quat) -> Mat3:
    """The rotation that any non-zero quaternion stands for."""
    w, x, y, z = q.w, q.vector.x, q.vector.y, q.vector.z
    s = 2 / overlap(q, q)
    return Mat3(
        Vec3(1 - s * (y * y + z * z), s * (x * y + w * z), s * (x * z - w * y)),
        Vec3(s * (x * y - w * z), 1 - s * (x * x + z * z), s * (y * z + w * x)),
        Vec3(s * (x * z + w * y), s * (y * z - w * x), 1 - s * (x * x + y * y)),
    )


@formula
def quaternion_of(r: Mat3, near: Quat) -> Quat:
    """Of the two quaternions of a rotation, the one nearer to `near`.

    Each column of 4 q q' is linear in the matrix; the one with the largest diagonal keeps the most digits.
    """
    wx, wy, wz = r.y.z - r.z.y, r.z.x - r.x.z, r.x.y - r.y.x
    xy, xz, yz = r.x.y + r.y.x, r.x.z + r.z.x, r.y.z + r.z.y
    ww, xx = 1 + r.x.x + r.y.y + r.z.z, 1 + r.x.x - r.y.y - r.z.z
    yy, zz = 1 - r.x.x + r.y.y - r.z.z, 1 - r.x.x - r.y.y + r.z.z
    w_or_x = where(ww > xx, Quat(ww, Vec3(wx, wy, wz)), Quat(wx, Vec3(xx, xy, xz)))
    y_or_z = where(yy > zz, Quat(wy, Vec3(xy, yy, yz)), Quat(wz, Vec3(xz, yz, zz)))
    q = normalized(where(r.x.x > 0, w_or_x, y_or_z))
    return _scaled(q, where(overlap(q, near) < 0, -1.0, 1.0))


@value
class _HalfAngle:
    """sin(h) / h and cos(h)."""

    sinc: Scalar
    cosine: Scalar


def _half_angle(square: Scalar) -> tuple[Scalar, Scalar]:
    """sin(h) / h and cos(h), where h is half of the angle whose square is given."""

    def of_large() -> _HalfAngle:
        half = sqrt(square) * 0.5
        sine, cosine = sin_cos(half)
        return _HalfAngle(sine / half, cosine)

    found = seldom(square >= 4, of_large, _HalfAngle(*sinc_cos_of_square(square * 0.25)))
    return found.sinc, found.cosine


@formula
def exp(turn: Vec3) -> Quat:
    """The quaternion of a rotation vector."""
    sinc, cosine = _half_angle(dot(turn, turn))
    return Quat(cosine, turn * (0.5 * sinc))


@formula
def log(q: Quat) -> Vec3:
    """The shortest rotation vector of a unit quaternion."""
    square = dot(q.vector, q.vector)
    sine = sqrt(larger(square, 1e-10))
    factor = where(square < 1e-10, 2 + square / 3, 2 * atan2(sine, abs(q.w)) / sine)
    return q.vector * where(q.w < 0, -factor, factor)


@formula
def turn_rate(turn: Vec3, body_rate: Vec3) -> Vec3:
    """How fast `turn` changes when R0 exp(turn) spins at `body_rate`: the inverse right Jacobian of exp."""
    square = dot(turn, turn)
    sinc, cosine = _half_angle(square)
    curvature = where(
        square < 1e-4, 1 / 12 + square * (1 / 720), (sinc - cosine) / (sinc * larger(square, 1e-4))
    )
    across = cross(turn, body_rate)
    return body_rate + 0.5 * across + curvature * cross(turn, across)


@formula
def turned_by(r: Mat3, sine: Scalar, cosine: Scalar) -> Mat3:
    """A frame turned about its own z by the angle with that sine and cosine."""
    return Mat3(r.x * cosine + r.y * sine, r.y * cosine - r.x * sine, r.z)


@formula
def turned_about_z(r: Mat3, angle: Scalar) -> Mat3:
    return turned_by(r, *sin_cos(angle))


@value
class Pose:
    """An inner frame in an outer one. Times a point or a pose in the inner frame, it gives that in the outer."""

    rotation: Mat3
    position: Vec3

    @overload
    def __mul__(self, other: Vec3) -> Vec3: ...
    @overload
    def __mul__(self, other: Pose) -> Pose: ...
    def __mul__(self, other: Any) -> Any:
        if isinstance(other, Pose):
            return Pose(self.rotation * other.rotation, self * other.position)
        return self.position + self.rotation * other
