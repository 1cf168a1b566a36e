"""The stress in a bond. Its two sides are rigid, so the traction is linear across it:

t(r) = f / A + (J^-1 m) x r        J: the second moments of the area about its centre
"""

from __future__ import annotations

from ..algebra.spatial import Wrench
from ..algebra.vectors import Sym3, Vec3, cross, dot, norm, solve
from ..language import Record, Table, kernel, real

# In seconds: a blow counts as its impulse over this time.
BLOW = 1 / 240
# What each pascal of pressure adds to the strength in shear.
INNER_FRICTION = 0.6


class Section(Record):
    area: float
    moments: Sym3
    normal: Vec3  # out of the side that gets the load
    radius: float
    outline: Table[Vec3]  # from its centre; there is none where only the last two limits count
    strength: float
    most_force: float
    most_torque: float


@kernel
def overload_of(section: Section, load: Wrench) -> float:
    """The load, about its centre, in those that break it. Below one it may be an upper bound."""
    worst = max(real(norm(load.force)) / section.most_force, real(norm(load.torque)) / section.most_torque)
    if not len(section.outline):
        return worst
    mean, slope = load.force / section.area, solve(section.moments, load.torque)
    bound = real(norm(mean) + norm(slope) * section.radius) / section.strength
    if bound < 0.5:
        return bound
    for corner in section.outline:
        traction = mean + cross(slope, corner)
        tension = real(dot(traction, section.normal))
        shear = real(norm(traction - section.normal * tension)) + INNER_FRICTION * min(tension, 0.0)
        worst = max(worst, max(tension, shear) / section.strength)
    return worst
