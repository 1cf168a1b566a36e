"""Meshes whose vertices move, against rigid ones that move alike and against closed forms."""

import numpy as np
import pytest

import rbsim
from rbsim import Track
from rbsim.rotations import Rotation

G = 9.81
TIMES = np.linspace(0, 1.5, 109)


def sheet(count, width=2.0):
    line = np.linspace(-width / 2, width / 2, count + 1)
    points = np.array([(x, y, 0) for x in line for y in line])
    first = (np.arange(count)[:, None] * (count + 1) + np.arange(count)).ravel()
    corners = np.c_[first, first + count + 1, first + count + 2, first + 1]
    return points, np.r_[corners[:, :3], corners[:, [0, 2, 3]]]


def ball(radius):
    hull = rbsim.hull_of(
        radius
        * (points := np.random.default_rng(1).normal(size=(600, 3)))
        / np.linalg.norm(points, axis=1)[:, None]
    )
    return np.array(hull.vertices), hull.triangles


def ring():
    turns = np.array(list(np.ndindex(12, 6))) * (np.pi / 6, np.pi / 3)
    spokes = 0.1 + 0.04 * np.cos(turns[:, 1])
    points = np.c_[spokes * np.cos(turns[:, 0]), spokes * np.sin(turns[:, 0]), 0.04 * np.sin(turns[:, 1])]
    quads = np.array(
        [
            [(i + a) % 12 * 6 + (j + b) % 6 for a, b in ((0, 0), (1, 0), (1, 1), (0, 1))]
            for i, j in np.ndindex(12, 6)
        ]
    )
    return rbsim.Mesh(points, np.r_[quads[:, :3], quads[:, [0, 2, 3]]])


def scene(mesh, keys, times=TIMES, gravity=(0, 0, -G), **load):
    spec = rbsim.Spec(gravity=gravity)
    spec.add_body(
        "skin",
        joint=rbsim.Fixed(),
        shapes=[rbsim.Mesh(*mesh)],
        mass=1,
        inertia=(1, 1, 1),
        center_of_mass=(0, 0, 0),
    )
    spec.add_body("load", **load)
    if keys is not None:
        spec.add_deformation("skin", times, keys)
    return spec


def both_ways(mesh, places, turns=None, **options):
    """The runs with a mesh that is moved by its vertices, and as a whole."""
    turns = turns or Rotation.from_rotation_vector(0 * places)
    rigid = scene(mesh, None, **options)
    rigid.replace_body("skin", joint=rbsim.Free())
    rigid.add_animation("skin", Track(TIMES, np.c_[places, turns.as_quaternion()]))
    deforming = scene(mesh, mesh[0] @ turns.as_matrix().swapaxes(1, 2) + places[:, None], **options)
    return [rbsim.simulate(spec.compile(), TIMES[-1], fps=24) for spec in (deforming, rigid)]


def ease(start, end):
    share = np.clip((TIMES - start) / (end - start), 0, 1)
    return share**3 * (10 - 15 * share + 6 * share**2)


@pytest.mark.parametrize("restitution", [0, 0.6])
@pytest.mark.parametrize("shape", [rbsim.Box((0.2, 0.2, 0.2)), rbsim.Sphere(0.02)])
def test_a_fist_gives_the_speed_that_a_rigid_one_does(shape, restitution):
    load = {"shapes": [shape], "position": (0.6, 0, 0), "restitution": restitution}
    runs = both_ways(ball(0.06), np.outer(ease(0.1, 0.35), (1, 0, 0)), gravity=(0, 0, 0), **load)
    found, expected = (run.velocity("load")[-1] for run in runs)
    assert expected[0] > 6
    assert np.linalg.norm(found) == pytest.approx(np.linalg.norm(expected), rel=0.03)
    # Which facet a pea leaves from is chance, for a rigid fist too.
    assert isinstance(shape, rbsim.Sphere) or np.linalg.norm(found - expected) < 0.02 * expected[0]


@pytest.mark.parametrize("count", [1, 40])
@pytest.mark.parametrize(("shape", "height"), [(rbsim.Box((0.2, 0.2, 0.2)), 0.1), (ring(), 0.02 * 3**0.5)])
def test_a_platform_lifts_tilts_and_carries_as_a_rigid_one_does(count, shape, height):
    turns = Rotation.from_rotation_vector(np.outer(ease(0.1, 1.3), (0.1, 0.15, 0.5)))
    places = np.outer(ease(0.2, 1.4), (0.4, 0.1, 0.5))
    found, expected = both_ways(sheet(count), places, turns, shapes=[shape], position=(0.3, -0.2, height))
    assert np.abs(found.position("load") - expected.position("load")).max() < 1e-3


def test_a_sheet_that_stretches_carries_a_box_at_its_own_speed_there():
    points, triangles = sheet(1)
    keys = points * (1 + np.outer(ease(0, 1.5), (0.6, 0, 0)))[:, None]
    run = rbsim.simulate(
        scene(
            (points, triangles), keys, shapes=[rbsim.Box((0.02,) * 3)], position=(0.5, 0.2, 0.01)
        ).compile(),
        1.5,
    )
    assert run.position("load")[-1] == pytest.approx((0.8, 0.2, 0.01), abs=7e-3)


def test_a_ball_stays_on_a_wave_and_is_driven_along():
    points, triangles = sheet(60, 3)

    def height(x, time):
        return 0.06 * np.sin(4 * x - 5 * time) * np.minimum(time / 0.5, 1) ** 2

    keys = np.array([points + np.outer(height(points[:, 0], time), (0, 0, 1)) for time in TIMES])
    run = rbsim.simulate(
        scene((points, triangles), keys, shapes=[rbsim.Sphere(0.05)], position=(0, 0.01, 0.05)).compile(), 1.5
    )
    x, _, z = run.position("load").T
    assert np.abs(z - height(x, run.time) - 0.05).max() < 4e-3
    assert np.abs(x).max() > 0.02


def test_a_piston_that_grows_from_nothing_at_a_steady_speed_wakes_and_throws_a_box():
    cube = rbsim.hull_of(np.array(list(np.ndindex(2, 2, 2))) - (0.5, 0.5, 0))
    keys = [cube.vertices * (1, 1, height) for height in (0, 0, 0, 0.5)]
    spec = scene(
        (cube.vertices, cube.triangles),
        keys,
        [0, 2, 2, 2.25],
        shapes=[rbsim.Box((0.2,) * 3)],
        position=(0, 0, 0.101),
    )
    spec.add_body("floor", joint=rbsim.Fixed(), shapes=[rbsim.Plane(position=(0, 0, 0.001))])
    run = rbsim.simulate(spec.compile(), 3)
    assert run.position("load")[:, 2].max() == pytest.approx(0.6 + 2**2 / (2 * G), abs=2e-3)


def test_a_run_with_a_deforming_mesh_is_saved_and_restored():
    points, triangles = sheet(2)
    keys = points + np.outer(ease(0, 1), (0.2, 0, 0.2))[:, None]
    model = scene((points, triangles), keys, shapes=[rbsim.Sphere(0.1)], position=(0.3, 0.2, 0.1)).compile()
    first, second = (rbsim.Simulation(model, 1, fps=24) for _ in range(2))
    first.advance(np.inf, 10)
    second.restore(first.save())
    assert first.advance(np.inf) and second.advance(np.inf)
    np.testing.assert_array_equal(first.trajectory().q, second.trajectory().q)


def test_what_cannot_deform_is_refused():
    points, triangles = sheet(1)
    spec = scene((points, triangles), None, shapes=[rbsim.Mesh(*ball(1)), rbsim.Sphere(1)])
    for body, times, keys, shape, words in (
        ("skin", [0], [points[:3]], 0, "solid Mesh of 3 vertices"),
        ("load", [0], [points], 1, "solid Mesh"),
        ("skin", [0, 1], [points], 0, "of shape"),
        ("skin", [0, 1, 1, 2], [points, points, points + 1, points], 0, "cannot jump"),
    ):
        with pytest.raises(rbsim.ModelError, match=words):
            spec.add_deformation(body, times, keys, shape=shape)
    spec.add_deformation("load", [0], [ball(1)[0]])
    with pytest.raises(rbsim.ModelError, match="forces can move"):
        spec.compile()
