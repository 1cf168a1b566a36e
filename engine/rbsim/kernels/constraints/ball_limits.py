"""The cone and twist limits of a ball joint.

Its turn from the neutral pose is a quaternion (w, v), and s = v . a is the part about the axis a. Then

    cos^2(swing / 2) = w^2 + s^2        twist = 2 atan2(s, w)

With the body rate W, w' = -v . W / 2 and s' = (w a + a x v) . W / 2. Without angular acceleration,
w'' = -|W|^2 w / 4 and s'' = -|W|^2 s / 4.
"""

from __future__ import annotations

from ..algebra.rotations import Quat
from ..algebra.vectors import Vec3, cross, dot
from ..language import Scalar, atan2, formula, larger, where


@formula
def swing_of(turn: Quat, axis: Vec3, spin: Vec3) -> tuple[Scalar, Vec3, Scalar]:
    """cos^2(swing / 2), its gradient in the body's axes, and its second rate at a steady spin."""
    w, s = turn.w, dot(turn.vector, axis)
    of_w, of_s = turn.vector * -0.5, (axis * w + cross(axis, turn.vector)) * 0.5
    w_rate, s_rate, level = dot(of_w, spin), dot(of_s, spin), w * w + s * s
    bend = 2 * (w_rate * w_rate + s_rate * s_rate) - 0.5 * dot(spin, spin) * level
    return level, (of_w * w + of_s * s) * 2, bend


@formula
def twist_of(turn: Quat, axis: Vec3, spin: Vec3) -> tuple[Scalar, Vec3, Scalar]:
    """The twist, from -pi to pi, its gradient in the body's axes, and its second rate at a steady spin."""
    w, s, side = turn.w, dot(turn.vector, axis), where(turn.w < 0, -1.0, 1.0)
    level, widening, _ = swing_of(turn, axis, spin)
    scale = 1 / larger(level, 1e-12)
    gradient = ((axis * w + cross(axis, turn.vector)) * w + turn.vector * s) * scale
    return 2 * atan2(s * side, w * side), gradient, -dot(gradient, spin) * dot(widening, spin) * scale
