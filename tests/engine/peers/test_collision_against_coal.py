"""Distances and depths against Coal's, and hulls against Qhull's."""

import functools
import itertools
from dataclasses import replace

import coal
import numpy as np
import pytest
from narrow_phase import KINDS, SLOP, NarrowPhase, cloud_mesh, random_shape
from scenes import matrix_of, unit
from scipy.spatial import ConvexHull

import rbsim
from rbsim.geometry.frames import Frame, turn_about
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


def gap_along(a, b, normal):
    """How far apart two shapes are along a direction. The true gap, even below zero, is the widest of these."""
    return -reach(a, -normal) - reach(b, normal)


@functools.cache
def trials(kinds):
    """Each pair is tried at random, then moved to touch; square to the axes; and with one centre."""
    rng, narrow, found = np.random.default_rng(PAIRS.index(kinds)), NarrowPhase(), []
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
                found.append((a, b, gap, normal, gaps, coal_gap((a, b), geometries)))
                a = replace(a, position=a.position - gap_along(a, b, normal) * normal)
    return found


@pytest.mark.parametrize("kinds", PAIRS, ids="-".join)
def test_each_gap_agrees_with_coal_or_proves_it_wrong(kinds):
    """Coal errs in two ways: it gives up, with the lowest float, or it takes the long way out of a deep overlap."""
    rng = np.random.default_rng(0)
    for a, b, gap, normal, gaps, theirs in trials(kinds):
        assert gap_along(a, b, normal) == pytest.approx(gap, abs=2 * SLOP)
        assert gaps.min() == pytest.approx(gap, abs=SLOP)
        if abs(gap - theirs) >= 2 * SLOP:
            # Our normal parts the two by less than Coal's depth, and no other, near or far, does better.
            assert theirs < gap < SLOP
            others = normal + rng.normal(size=(200, 3)) * np.geomspace(1e-3, 10, 200)[:, None]
            assert max(gap_along(a, b, other / np.linalg.norm(other)) for other in others) < gap + 2 * SLOP


def test_nearly_all_gaps_agree_with_coal():
    agrees = [abs(gap - theirs) < 2 * SLOP for kinds in PAIRS for _, _, gap, _, _, theirs in trials(kinds)]
    assert np.mean(agrees) >= 0.97


def card(as_hull, **pose):
    size = np.array([0.09, 0.06, 3e-4])
    # A clipped corner keeps the hull from being taken for a box.
    corners = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
    corners = np.r_[corners[2:], corners[:2] * (0.9, 1, 1), corners[:2] * (1, 0.9, 1)] * size
    return cloud_mesh(corners, collision="hull", **pose) if as_hull else rbsim.Box(size, **pose)


SMALL = {
    "card": lambda **pose: card(False, **pose),
    "hull card": lambda **pose: card(True, **pose),
    "coin": lambda **pose: rbsim.Cylinder(0.02, 3e-4, **pose),
    "grain": lambda **pose: rbsim.Box((1e-3, 2e-3, 3e-4), **pose),
}
LARGE = {
    "slab": lambda **pose: rbsim.Box((2, 2, 3e-4), **pose),
    "disc": lambda **pose: rbsim.Cylinder(1, 3e-4, **pose),
}


@pytest.mark.parametrize("lower", SMALL | LARGE)
@pytest.mark.parametrize("upper", SMALL)
def test_thin_and_tiny_shapes_lie_on_each_other_far_from_the_origin(upper, lower):
    """All are 0.3 mm thick, so the slop is that of a run."""
    rng, slop = np.random.default_rng(1), SLOP * 3e-3
    narrow = NarrowPhase(slop)
    for tilt, wanted in itertools.product((0, 1e-6, 1e-4, 1e-2), (-2e-5, -slop, 0, slop, 1e-4)):
        frame = Frame.of(unit(rng, 4), 100 * unit(rng))
        up, lean = frame.rotation[:, 2], turn_about((*unit(rng, 2), 0), tilt)
        own = frame.then(Frame.of(lean, (*rng.uniform(-2e-4, 2e-4, 2), 0))).then(
            Frame.of(turn_about((0, 0, 1), rng.uniform(0, 7)))
        )
        a = SMALL[upper](position=own.position, orientation=own.quaternion)
        b = (SMALL | LARGE)[lower](position=frame.position, orientation=frame.quaternion)
        a = replace(a, position=a.position + (wanted - gap_along(a, b, up)) * up)
        gap, normal, points, gaps = narrow(a, b)
        # It is no less than the gap along the lower one's normal, and is that along its own.
        assert gap > wanted - 2 * slop and gap_along(a, b, normal) == pytest.approx(gap, abs=2 * slop)
        assert gaps.min() == pytest.approx(gap, abs=slop) and normal @ up > 0.999
        assert len(points) >= 3 or tilt > 1e-6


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
