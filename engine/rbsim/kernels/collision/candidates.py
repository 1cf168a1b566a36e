"""Gathering the many spots of a mesh, and choosing the few that stand for them all."""

from __future__ import annotations

import math

from ..algebra.rotations import Pose
from ..algebra.vectors import Vec3, dot
from ..language import Scalar, kernel, part, real
from .manifold import MOST_POINTS
from .query import Candidate, Query

MOST_CANDIDATES = 256
# In slops: spots this near are one, and gaps this near are alike.
TWINS, ALIKE = 10.0, 10.0
# In slops: how far apart two spots count as being for each radian between their normals.
LEVER = 2e4
# What a spot's gap counts for if it closes within the span.
URGENT = 0.1


@kernel
def swap(one: Candidate, other: Candidate) -> None:
    one.point, one.gap, other.point, other.gap = other.point, other.gap, one.point, one.gap
    one.normal, one.end_gap, other.normal, other.end_gap = (
        other.normal,
        other.end_gap,
        one.normal,
        one.end_gap,
    )
    one.feature, one.apart, other.feature, other.apart = other.feature, other.apart, one.feature, one.apart
    one.other_feature, other.other_feature = other.other_feature, one.other_feature


@kernel
def choose(query: Query, most: int) -> None:
    """Keep the deepest, the one that would end deepest, and then those that are low and unlike the others."""
    candidates, kept, slop = part(query.candidates, 0, query.candidate_count), 0, query.slop
    query.work += len(candidates) * min(most, len(candidates)) // 2
    while kept < min(len(candidates), most):
        best, merit = -1, -math.inf
        for index in range(kept, len(candidates)):
            candidate = candidates[index]
            worth = -real(candidate.gap)
            if kept:
                last = candidates[kept - 1]
                offset, turn = candidate.point - last.point, (candidate.normal - last.normal) * (LEVER * slop)
                apart = real(dot(offset, offset) + dot(turn, turn))
                candidate.apart = min(candidate.apart, apart) if kept > 1 else apart
                if candidate.apart <= (TWINS * slop) ** 2:
                    continue
                # All that touch are alike, however deep the first is.
                rise = max(real(candidate.gap) - max(real(candidates[0].gap), 0.0), 0.0)
                rise = rise * (URGENT if candidate.end_gap < 0 else 1.0) + ALIKE * slop
                worth = candidate.apart / (rise * rise)
                if kept == 1 and candidate.end_gap < min(last.end_gap, 0.0) - ALIKE * slop:
                    worth = -1e100 * candidate.end_gap
            if worth > merit:
                best, merit = index, worth
        if best < 0:
            break
        swap(candidates[best], candidates[kept])
        kept += 1
    query.candidate_count = kept


@kernel
def add_candidate(
    query: Query, point: Vec3, gap: Scalar, normal: Vec3, feature: Vec3, other_feature: Vec3, end_gap: float
) -> None:
    if query.candidate_count == len(query.candidates):
        choose(query, 2 * MOST_POINTS)
    candidate, query.candidate_count = query.candidates[query.candidate_count], query.candidate_count + 1
    candidate.point, candidate.gap, candidate.normal, candidate.end_gap = point, gap, normal, end_gap
    candidate.feature, candidate.other_feature = feature, other_feature


@kernel
def take_candidates(query: Query, frame: Pose, least_gap: float) -> None:
    """Answer the query with the best candidates, which are in a frame. What gave none is at least that far off."""
    choose(query, MOST_POINTS)
    query.count, query.gap, query.normal = query.candidate_count, least_gap, frame.rotation.z
    for place in range(query.count):
        spot, candidate = query.spots[place], query.candidates[place]
        spot.point, spot.gap, spot.normal = (
            frame * candidate.point,
            candidate.gap,
            frame.rotation * candidate.normal,
        )
        spot.feature, spot.other_feature = (
            frame.rotation * candidate.feature,
            frame.rotation * candidate.other_feature,
        )
        if not place:
            query.gap, query.normal, query.witness = min(real(spot.gap), least_gap), spot.normal, spot.point
