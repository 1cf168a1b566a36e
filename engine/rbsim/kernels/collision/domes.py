"""Something small on something large and round.

They touch at one point, but the least tilt sends that across the whole face. So the face's corners are spots too.
"""

from __future__ import annotations

from ..algebra.vectors import ZERO, dot, norm
from ..language import kernel, larger
from .colliders import CYLINDER, SPHERE, hub_of, smaller_of
from .features import SQUARE
from .manifold import MOST_POINTS, feature
from .query import Query

# In reaches of the small one: the least radius of a dome.
DOME = 30.0
# Of its reach: a corner this near to a spot is that spot.
SAME_PLACE = 1e-2


@kernel
def add_corners_on_dome(query: Query) -> None:
    small = smaller_of(query.a, query.b)
    dome, side = (query.b, 1.0) if small is query.a else (query.a, -1.0)
    radius, axis = dome.geometry.radius + dome.geometry.half.x, dome.pose.rotation.z
    if dome.kind > CYLINDER or small.kind == SPHERE or radius < DOME * small.geometry.reach:
        return
    if dome.kind == CYLINDER and abs(dot(axis, query.normal)) > SQUARE:
        return
    known, corners = query.count, feature(small, query.triangle, query.normal * -side, query.outline)[0]
    taken = min(corners, MOST_POINTS - known)
    for turn in range(taken):
        corner = query.outline[turn * corners // taken]
        away = corner - hub_of(dome, corner)
        gap, outward = norm(away) - radius - small.geometry.radius, away / norm(away)
        point = corner - outward * (small.geometry.radius + (0.0 if side > 0 else 1.0) * gap)
        is_on_side = abs(dot(axis, outward)) < SQUARE
        is_new = gap <= query.range and (is_on_side or dome.kind != CYLINDER)
        for place in range(known):
            is_new &= norm(query.spots[place].point - point) > SAME_PLACE * small.geometry.reach
        if is_new:
            spot, query.count = query.spots[query.count], query.count + 1
            edge = axis if is_on_side and dome.kind != SPHERE else ZERO
            spot.point, spot.gap, spot.normal = point, larger(gap, query.gap), outward * side
            spot.feature, spot.other_feature = (ZERO, edge) if side > 0 else (edge, ZERO)
