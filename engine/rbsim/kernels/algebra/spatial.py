"""Spatial vectors and inertias, angular part first.

All are in world axes and about some reference point; shifting moves that point by `offset`. Keeping each
link's own origin as its reference means that nothing large cancels, however far the link is from the world's.
"""

from __future__ import annotations

from ..language import Scalar, formula, value
from .vectors import (
    ZERO,
    Mat3,
    Sym3,
    Vec3,
    cross,
    diagonal,
    dot,
    full,
    outer,
    plus_cross,
    plus_skew_times,
    skew,
    symmetric,
    transpose,
    turned,
)


@value
class Motion:
    """A velocity or an acceleration: of the turning, and of the reference point."""

    angular: Vec3
    linear: Vec3

    def __add__(self, other: Motion | Turning) -> Motion:
        return Motion(self.angular + other.angular, self.linear + other.linear)

    def __sub__(self, other: Motion) -> Motion:
        return Motion(self.angular - other.angular, self.linear - other.linear)

    def __mul__(self, factor: Scalar) -> Motion:
        return Motion(self.angular * factor, self.linear * factor)


@value
class Turning:
    """A motion about the reference point. Formulas take it for a Motion, and drop the work on its zeros."""

    angular: Vec3
    linear = ZERO

    def __mul__(self, factor: Scalar) -> Turning:
        return Turning(self.angular * factor)


@value
class Wrench:
    """A force with its torque about the reference point; also a momentum or an impulse."""

    torque: Vec3
    force: Vec3

    def __add__(self, other: Wrench) -> Wrench:
        return Wrench(self.torque + other.torque, self.force + other.force)

    def __sub__(self, other: Wrench) -> Wrench:
        return Wrench(self.torque - other.torque, self.force - other.force)

    def __mul__(self, factor: Scalar) -> Wrench:
        return Wrench(self.torque * factor, self.force * factor)


STILL = Motion(ZERO, ZERO)
NO_WRENCH = Wrench(ZERO, ZERO)


@formula
def power(motion: Motion | Turning, wrench: Wrench) -> Scalar:
    return dot(motion.angular, wrench.torque) + dot(motion.linear, wrench.force)


@formula
def motion_at(motion: Motion, offset: Vec3) -> Motion:
    """The same rigid motion, at the point `offset` from its reference."""
    return Motion(motion.angular, plus_cross(motion.linear, motion.angular, offset))


@formula
def acceleration_at(acceleration: Motion, spin: Vec3, offset: Vec3) -> Motion:
    """The acceleration of a point that is fixed in a spinning body."""
    carried = motion_at(acceleration, offset)
    return Motion(carried.angular, plus_cross(carried.linear, spin, cross(spin, offset)))


@formula
def wrench_from(wrench: Wrench, offset: Vec3) -> Wrench:
    """A wrench given about the point `offset` from the reference, about the reference."""
    return Wrench(plus_cross(wrench.torque, offset, wrench.force), wrench.force)


@value
class Inertia:
    """The spatial inertia of a rigid body.

    `moment` is mass times centre, and `rotational` is about the reference point.
    """

    mass: Scalar
    moment: Vec3
    rotational: Sym3

    def __add__(self, other: Inertia) -> Inertia:
        return Inertia(self.mass + other.mass, self.moment + other.moment, self.rotational + other.rotational)

    def __mul__(self, motion: Motion) -> Wrench:
        return Wrench(
            plus_cross(self.rotational * motion.angular, self.moment, motion.linear),
            plus_cross(self.mass * motion.linear, motion.angular, self.moment),
        )


@formula
def turned_inertia(rotation: Mat3, inertia: Inertia) -> Inertia:
    return Inertia(inertia.mass, rotation * inertia.moment, turned(rotation, inertia.rotational))


@formula
def inertia_from(inertia: Inertia, offset: Vec3) -> Inertia:
    """An inertia given about the point `offset` from the reference, about the reference."""
    moment = inertia.moment + inertia.mass * offset
    moved = skew(offset) * skew(inertia.moment) + skew(moment) * skew(offset)
    return Inertia(inertia.mass, moment, inertia.rotational - symmetric(moved))


@formula
def newton_euler(inertia: Inertia, spin: Vec3, acceleration: Motion) -> Wrench:
    """The wrench that gives a spinning body an acceleration."""
    at_rest = inertia * acceleration
    return Wrench(
        plus_cross(at_rest.torque, spin, inertia.rotational * spin),
        plus_cross(at_rest.force, spin, cross(spin, inertia.moment)),
    )


@value
class Articulated:
    """The inertia felt at a link when the joints beyond it are loose: [[angular, coupling], [coupling', linear]]."""

    angular: Sym3
    coupling: Mat3
    linear: Sym3

    def __add__(self, other: Articulated) -> Articulated:
        return Articulated(
            self.angular + other.angular, self.coupling + other.coupling, self.linear + other.linear
        )

    def __mul__(self, motion: Motion | Turning) -> Wrench:
        return Wrench(
            self.angular * motion.angular + self.coupling * motion.linear,
            transpose(self.coupling) * motion.angular + self.linear * motion.linear,
        )


@formula
def articulated(inertia: Inertia) -> Articulated:
    return Articulated(inertia.rotational, skew(inertia.moment), diagonal(inertia.mass))


@formula
def articulated_from(inertia: Articulated, offset: Vec3) -> Articulated:
    """An articulated inertia given about the point `offset` from the reference, about the reference."""
    coupling = plus_skew_times(inertia.coupling, offset, full(inertia.linear))
    half_moved = plus_skew_times(full(inertia.angular), offset, transpose(inertia.coupling))
    angular = plus_skew_times(transpose(half_moved), offset, transpose(coupling))
    return Articulated(symmetric(angular), coupling, inertia.linear)


@formula
def minus_outer(inertia: Articulated, a: Wrench, b: Wrench) -> Articulated:
    """inertia - a b', for parallel a and b."""
    return Articulated(
        inertia.angular - symmetric(outer(a.torque, b.torque)),
        inertia.coupling - outer(a.torque, b.force),
        inertia.linear - symmetric(outer(a.force, b.force)),
    )
