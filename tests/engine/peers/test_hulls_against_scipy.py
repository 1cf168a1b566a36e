"""Convex hulls against Qhull's."""

import numpy as np
import pytest
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from rbsim.geometry.hulls import MOST_CORNERS, convex_hull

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
