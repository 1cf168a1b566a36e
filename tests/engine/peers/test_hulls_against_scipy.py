"""Convex hulls against Qhull's."""

import numpy as np
import pytest
from scipy.spatial import ConvexHull, HalfspaceIntersection
from scipy.spatial.transform import Rotation

from rbsim.geometry.hulls import MOST_CORNERS, convex_hull
from rbsim.geometry.mesh_mass import convex_solid
from rbsim.geometry.polytopes import own_hull

LATTICE = np.array(list(np.ndindex(7, 7, 7))) / 6
CAN = np.array([(np.cos(at), np.sin(at), z) for at in np.arange(48) * np.pi / 24 for z in (0, 0.5, 1, 2)])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("kind", ["rock", "box", "card", "can"])
def test_a_hull_in_single_precision_has_qhulls_area_and_corners_from_the_mesh(kind, seed):
    rng = np.random.default_rng(seed)
    points = {
        "rock": rng.normal(size=(300, 3)),
        "box": LATTICE,
        "card": LATTICE * (1, 0.6, 1e-3),
        "can": CAN,
    }[kind]
    points = (
        (Rotation.random(random_state=seed).apply(points) + rng.normal(size=3))
        .astype(np.float32)
        .astype(float)
    )
    hull = convex_hull(points)
    assert hull.area == pytest.approx(ConvexHull(points).area, rel=1e-5)
    assert hull.depths(points).min() > -1e-5
    assert {*map(tuple, hull.corners)} <= {*map(tuple, points)}
    assert kind == "rock" or len(hull.outlines) == (50 if kind == "can" else 6)


def test_a_fine_ball_keeps_corners_that_are_spread_over_it():
    points = np.random.default_rng(0).normal(size=(10_000, 3))
    hull = convex_hull(points / np.linalg.norm(points, axis=1, keepdims=True))
    assert len(hull.corners) == MOST_CORNERS
    assert hull.depths(np.zeros((1, 3)))[0] > 0.99


def outward_triangles(points):
    theirs = ConvexHull(points)
    a, b, c = points[theirs.simplices].swapaxes(0, 1)
    is_outward = np.einsum("ij,ij->i", np.cross(b - a, c - a), theirs.equations[:, :3]) > 0
    return np.where(is_outward[:, None], theirs.simplices, theirs.simplices[:, ::-1])


@pytest.mark.parametrize("seed", range(5))
def test_a_cell_that_is_its_own_hull_has_the_faces_that_cut_it_out(seed):
    normals = Rotation.random(30, random_state=seed).apply((0, 0, 1))
    cell = HalfspaceIntersection(np.c_[normals, -np.ones(30)], np.zeros(3))
    points = cell.intersections + np.array([5, 6, 7])
    triangles = outward_triangles(points)
    hull, theirs = own_hull(points, triangles), ConvexHull(points)
    assert hull.area == pytest.approx(theirs.area)
    assert convex_solid(points, triangles).volume == pytest.approx(theirs.volume)
    assert sorted((hull.normals @ normals.T).argmax(axis=1)) == list(range(30))
    # Only outlines that go round anticlockwise add up to the area.
    rings = [hull.corners[outline] for outline in hull.outlines]
    areas = [np.cross(ring, np.roll(ring, -1, axis=0)).sum(axis=0) / 2 for ring in rings]
    assert np.einsum("ij,ij", areas, hull.normals) == pytest.approx(theirs.area)


def test_a_mesh_with_any_flaw_is_not_its_own_hull():
    points = Rotation.random(random_state=0).apply(np.r_[np.eye(3), -np.eye(3)])
    triangles = outward_triangles(points)
    (a, b, c), others = triangles[0], triangles[1:]
    split = np.r_[others, [(a, b, 6), (b, c, 6), (c, a, 6)]]
    middle = points[triangles[0]].mean(axis=0)
    assert own_hull(np.r_[points, [1.001 * middle]], split)
    flawed = {
        "dented": (np.r_[points, [0.999 * middle]], split),
        "with a vertex in a face": (np.r_[points, [middle]], split),
        "inside out": (points, triangles[:, ::-1]),
        "with a hole, and a face twice": (points, np.r_[others, others[:1]]),
    }
    assert [flaw for flaw, mesh in flawed.items() if own_hull(*mesh)] == []
