"""Vectors and 3x3 matrices. A matrix times a vector or a matrix is the matrix product."""

from __future__ import annotations

from typing import Any, overload

from ..language import Scalar, formula, sqrt, value


@value
class Vec3:
    x: Scalar
    y: Scalar
    z: Scalar

    def __add__(self, other: Vec3) -> Vec3:
        return Vec3(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: Vec3) -> Vec3:
        return Vec3(self.x - other.x, self.y - other.y, self.z - other.z)

    def __neg__(self) -> Vec3:
        return Vec3(-self.x, -self.y, -self.z)

    def __mul__(self, factor: Scalar) -> Vec3:
        return Vec3(self.x * factor, self.y * factor, self.z * factor)

    __rmul__ = __mul__

    def __truediv__(self, divisor: Scalar) -> Vec3:
        return self * (1 / divisor)


ZERO = Vec3(0.0, 0.0, 0.0)


@formula
def dot(a: Vec3, b: Vec3) -> Scalar:
    return a.x * b.x + a.y * b.y + a.z * b.z


@formula
def cross(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@formula
def plus_cross(base: Vec3, a: Vec3, b: Vec3) -> Vec3:
    """base + cross(a, b), in the order that makes every product part of a fused multiply-add."""
    return Vec3(
        base.x + a.y * b.z - a.z * b.y, base.y + a.z * b.x - a.x * b.z, base.z + a.x * b.y - a.y * b.x
    )


@formula
def norm(a: Vec3) -> Scalar:
    return sqrt(dot(a, a))


@value
class Mat3:
    """A 3x3 matrix, by its columns. Those of a rotation are the inner frame's axes."""

    x: Vec3
    y: Vec3
    z: Vec3

    def __add__(self, other: Mat3) -> Mat3:
        return Mat3(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: Mat3) -> Mat3:
        return Mat3(self.x - other.x, self.y - other.y, self.z - other.z)

    @overload
    def __mul__(self, other: Vec3) -> Vec3: ...
    @overload
    def __mul__(self, other: Mat3) -> Mat3: ...
    def __mul__(self, other: Any) -> Any:
        if isinstance(other, Mat3):
            return Mat3(self * other.x, self * other.y, self * other.z)
        return self.x * other.x + self.y * other.y + self.z * other.z


@formula
def transpose(m: Mat3) -> Mat3:
    return Mat3(Vec3(m.x.x, m.y.x, m.z.x), Vec3(m.x.y, m.y.y, m.z.y), Vec3(m.x.z, m.y.z, m.z.z))


def skew(a: Vec3) -> Mat3:
    """The matrix of `cross(a, _)`."""
    return Mat3(Vec3(0.0, a.z, -a.y), Vec3(-a.z, 0.0, a.x), Vec3(a.y, -a.x, 0.0))


def plus_skew_times(base: Mat3, a: Vec3, m: Mat3) -> Mat3:
    """base + skew(a) * m."""
    return Mat3(plus_cross(base.x, a, m.x), plus_cross(base.y, a, m.y), plus_cross(base.z, a, m.z))


def outer(a: Vec3, b: Vec3) -> Mat3:
    return Mat3(a * b.x, a * b.y, a * b.z)


@value
class Sym3:
    """A symmetric matrix."""

    xx: Scalar
    yy: Scalar
    zz: Scalar
    xy: Scalar
    xz: Scalar
    yz: Scalar

    def __add__(self, other: Sym3) -> Sym3:
        return symmetric(full(self) + full(other))

    def __sub__(self, other: Sym3) -> Sym3:
        return symmetric(full(self) - full(other))

    def __mul__(self, vector: Vec3) -> Vec3:
        return full(self) * vector


@formula
def full(s: Sym3) -> Mat3:
    return Mat3(Vec3(s.xx, s.xy, s.xz), Vec3(s.xy, s.yy, s.yz), Vec3(s.xz, s.yz, s.zz))


def symmetric(m: Mat3) -> Sym3:
    """The Sym3 of a matrix that is known to be symmetric. The compiler drops the work on its lower half."""
    return Sym3(m.x.x, m.y.y, m.z.z, m.y.x, m.z.x, m.z.y)


@formula
def diagonal(entry: Scalar) -> Sym3:
    return Sym3(entry, entry, entry, 0.0, 0.0, 0.0)


@formula
def trace(s: Sym3) -> Scalar:
    return s.xx + s.yy + s.zz


@formula
def turned(rotation: Mat3, s: Sym3) -> Sym3:
    return symmetric(rotation * full(s) * transpose(rotation))


@formula
def solve(s: Sym3, b: Vec3) -> Vec3:
    """x such that s x = b."""
    m = full(s)
    across = cross(m.y, m.z)
    return Vec3(dot(across, b), dot(cross(m.z, m.x), b), dot(cross(m.x, m.y), b)) / dot(m.x, across)
