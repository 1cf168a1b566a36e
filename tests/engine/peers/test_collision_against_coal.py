"""Distances and depths against Coal's, and hulls against Qhull's."""

import itertools
from dataclasses import replace

import coal
import numpy as np
import pytest
from narrow_phase import KINDS, SLOP, NarrowPhase, random_shape
from scenes import matrix_of, unit
from scipy.spatial import ConvexHull

import rbsim
from rbsim.geometry.hulls import MOST_CORNERS, convex_hull

QUARTER_TURNS = [q for q in itertools.product((-1, 0, 1), repeat=4) if np.count_nonzero(q) in (1, 2, 4)]
PAIRS = list(itertools.combinations_with_replacement(KINDS, 2))[:-1]


def in_coal(shape):
    if isinstance(shape, rbsim.Mesh):
        points, triangles = coal.StdVec_Vec3s(), coal.StdVec_Triangle()
        points.extend(list(np.array(shape.vertices)))
        # Coal climbs along edges, so every point is joined to every other.
        for a, b in itertools.combinations(range(len(points)), 2):
            triangles.append(coal.Triangle(a, b, next(c for c in range(3) if c not in (a, b))))
        geometry = coal.Convex(points, triangles)
    elif isinstance(shape, rbsim.Box):
        geometry = coal.Box(*shape.size)
    elif isinstance(shape, rbsim.Sphere):
        geometry = coal.Sphere(shape.radius)
    else:
        geometry = getattr(coal, type(shape).__name__)(shape.radius, shape.length)
    return geometry


def coal_gap(shapes, geometries):
    request, result = coal.DistanceRequest(), coal.DistanceResult()
    request.gjk_tolerance = request.epa_tolerance = 1e-9
    request.gjk_max_iterations = request.epa_max_iterations = 1000
    places = [coal.Transform3s(matrix_of(shape.orientation), np.array(shape.position)) for shape in shapes]
    return coal.distance(geometries[0], places[0], geometries[1], places[1], request, result)


def reach(shape, direction):
    local, height = direction @ matrix_of(shape.orientation), direction @ shape.position
    if isinstance(shape, rbsim.Mesh):
        return height + (shape.vertices @ local).max()
    if isinstance(shape, rbsim.Box):
        return height + np.abs(local) @ shape.size / 2
    across = np.hypot(*local[:2]) if isinstance(shape, rbsim.Cylinder) else 1
    return height + shape.radius * across + abs(local[2]) * getattr(shape, "length", 0) / 2


@pytest.mark.parametrize("kinds", PAIRS, ids="-".join)
def test_gaps_agree_with_coal(kinds):
    """Each pair is tried at random, then moved to touch; square to the axes; and with one centre."""
    rng, narrow, agreed, tried = np.random.default_rng(PAIRS.index(kinds)), NarrowPhase(), 0, 0
    for _ in range(4):
        originals = [random_shape(rng, kind) for kind in kinds]
        geometries = [in_coal(shape) for shape in originals]
        for trial in range(25):
            turns = [
                unit(rng, 4) if trial % 2 else QUARTER_TURNS[rng.integers(len(QUARTER_TURNS))] for _ in kinds
            ]
            place = rng.normal(size=3) * 0.6 * (trial > 3) * (rng.random(3) < 0.8)
            a, b = (
                replace(originals[0], orientation=turns[0], position=place),
                replace(originals[1], orientation=turns[1]),
            )
            for _ in ("as placed", "touching"):
                gap, normal, _, gaps = narrow(a, b)
                theirs, along = coal_gap((a, b), geometries), -reach(a, -normal) - reach(b, normal)
                # Two boxes that are apart may be given a wider plane than the best, as it parts them all the same.
                assert along == pytest.approx(gap, abs=2 * SLOP) or (
                    kinds == ("box", "box") and 0 < along < gap
                )
                assert gaps.min() == pytest.approx(gap, abs=SLOP)
                # The gap along any direction is a proven lower bound, so where ours is wider Coal's is wrong.
                assert along > theirs - 2 * SLOP or gap > theirs - 2 * SLOP
                agreed, tried = agreed + (abs(gap - theirs) < 2 * SLOP), tried + 1
                a = replace(a, position=a.position - along * normal)
    assert agreed >= 0.85 * tried


@pytest.mark.parametrize("count", [4, 30, 700, 5000])
@pytest.mark.parametrize("form", ["ball", "sheet", "grid", "cloud"])
def test_hull_agrees_with_qhull(form, count):
    rng = np.random.default_rng(count)
    points = rng.normal(size=(count, 3))
    if form == "ball":
        points /= np.linalg.norm(points, axis=1, keepdims=True)
    elif form == "grid":
        points = np.r_[np.eye(3), -np.eye(3), np.round(points)]
    points = points * (1, 1, 1e-3 if form == "sheet" else 1) @ matrix_of(unit(rng, 4)) + 100
    hull, theirs = convex_hull(points), ConvexHull(points)
    is_whole = len(theirs.vertices) <= MOST_CORNERS
    assert hull.area == pytest.approx(theirs.area, rel=1e-5 if is_whole else 0.01)
    assert hull.depths(points).min() > (-2e-4 if is_whole else -0.01)
    for normal, outline in zip(hull.normals, hull.outlines, strict=True):
        ring = hull.corners[outline] - hull.corners[outline[0]]
        assert (np.cross(ring, np.roll(ring, -1, axis=0)) @ normal).min() > -1e-12
