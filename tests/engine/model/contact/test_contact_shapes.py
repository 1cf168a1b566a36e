"""Every kind of shape, and meshes, in motion."""

import math

import numpy as np
import pytest
from contact_scenes import CUBE_FACES, FLOORS, cube_mesh, fastest, grid_mesh, on_floor, turn
from narrow_phase import cloud_mesh, random_shape
from scenes import G, matrix_of, unit

import rbsim

OPEN_BOX = cube_mesh(1, CUBE_FACES[:-1])


def l_shape(**options):
    """A closed prism over an L: two arms of length 1 and width 0.3, in the xz plane."""
    outline = [(0, 0), (1, 0), (1, 0.3), (0.3, 0.3), (0.3, 1), (0, 1)]
    corners = [(x, y, z) for y in (-0.3, 0.3) for x, z in outline]
    ends = [t for at in range(1, 5) for t in ((0, at, at + 1), (6, at + 7, at + 6))]
    sides = [t for a in range(6) for b in [(a + 1) % 6] for t in ((a, a + 6, b + 6), (a, b + 6, b))]
    return rbsim.Mesh(corners, ends + sides, **options)


def lowest(shape, run, body):
    up = matrix_of(run.orientation(body))[:, 2]
    if isinstance(shape, rbsim.Mesh):
        below = -(up @ shape.vertices.T).min(axis=1)
    elif isinstance(shape, rbsim.Box):
        below = np.abs(up) @ shape.size / 2
    else:
        across = np.hypot(up[:, 0], up[:, 1]) if isinstance(shape, rbsim.Cylinder) else 1
        below = shape.radius * across + np.abs(up[:, 2]) * getattr(shape, "length", 0) / 2
    return run.position(body)[:, 2] - below


@pytest.mark.parametrize("floor", FLOORS)
@pytest.mark.parametrize("kind", ["sphere", "capsule", "cylinder", "box", "hull", "flat"])
@pytest.mark.parametrize("seed", range(3))
def test_thrown_shapes_stay_above_the_floor_lose_energy_and_come_to_rest(kind, floor, seed):
    rng, spec = np.random.default_rng(seed), on_floor(FLOORS[floor])
    shape = random_shape(rng, kind)
    spec.add_body(
        "body",
        position=(0, 0, 2),
        orientation=unit(rng, 4),
        joint=rbsim.Free(rng.normal(size=3), 3 * rng.normal(size=3)),
        shapes=[shape],
        mass=1,
        center_of_mass=np.mean(getattr(shape, "vertices", [(0, 0, 0)]), axis=0),
        inertia=(0.05, 0.06, 0.07),
        restitution=0.25 * seed,
        rolling_friction=0.02,
        spinning_friction=0.02,
    )
    run = rbsim.simulate(spec.compile(), 25, fps=60)
    heights = lowest(shape, run, "body")
    assert heights.min() > -2e-3
    assert abs(heights[-1]) < 1e-4
    assert (run.energy - np.minimum.accumulate(run.energy)).max() < 2e-3 * run.energy[0]
    assert fastest(run) == 0


@pytest.mark.parametrize("tiles", ["mesh", "boxes"])
@pytest.mark.parametrize(
    "shape",
    [
        rbsim.Box((0.2, 0.3, 0.2)),
        rbsim.Sphere(0.1),
        rbsim.Cylinder(0.1, 0.2),
        rbsim.Cylinder(0.1, 0.3, orientation=turn((1, 0, 0), 90)),
        rbsim.Capsule(0.1, 0.3, orientation=turn((0, 1, 0), 90)),
    ],
    ids=["box", "ball", "can", "roller", "capsule"],
)
def test_nothing_catches_on_the_seams_of_a_floor(shape, tiles):
    spec = rbsim.Spec()
    boxes = [
        rbsim.Box((0.5, 0.5, 0.2), position=(x / 2, y / 2, -0.1)) for x in range(-8, 9) for y in range(-2, 5)
    ]
    spec.add_body("floor", joint=rbsim.Fixed(), shapes=boxes if tiles == "boxes" else [grid_mesh(8, 47)])
    spec.add_body("puck", position=(-3, 0, 0.1), joint=rbsim.Free((3, 0.7, 0)), shapes=[shape], friction=0)
    run = rbsim.simulate(spec.compile(), 2)
    assert np.abs(run.velocity("puck") - (3, 0.7, 0)).max() < 2e-3
    assert np.abs(run.position("puck")[:, 2] - 0.1).max() < 3e-5


def test_ball_rests_on_the_inner_floor_of_an_open_box():
    spec = on_floor(OPEN_BOX, restitution=0.5)
    spec.add_body(
        "ball",
        position=(0.1, 0, 1),
        joint=rbsim.Free((0.5, 0.3, 0)),
        shapes=[rbsim.Sphere(0.1)],
        rolling_friction=0.002,
        spinning_friction=0.002,
    )
    run = rbsim.simulate(spec.compile(), 8)
    assert run.position("ball")[-1, 2] == pytest.approx(-0.4, abs=1e-5)
    assert np.abs(run.position("ball")[:, :2]).max() < 0.4 + 1e-4
    assert fastest(run) == 0


def test_ball_swings_in_a_bowl_of_triangles_at_the_period_of_rolling():
    spec = on_floor(grid_mesh(0.6, 120, lambda x, y: 1 - np.sqrt(1 - x * x - y * y)))
    spec.add_body(
        "ball",
        position=(0.9 * math.sin(0.15), 0, 1 - 0.9 * math.cos(0.15) + 1e-5),
        shapes=[rbsim.Sphere(0.1)],
    )
    period = math.tau * math.sqrt(7 / 5 * 0.9 / G) * (1 + 0.15**2 / 16)
    path = rbsim.simulate(spec.compile(), 1.25 * period).position("ball")
    assert path[-1, 0] == pytest.approx(0, abs=2e-3)
    assert path[len(path) // 2 :, 0].max() == pytest.approx(path[0, 0], rel=0.02)


@pytest.mark.parametrize("seed", range(20))
def test_bullets_stay_inside_a_closed_mesh(seed):
    rng, spec = np.random.default_rng(seed), on_floor(cube_mesh(1), friction=0, restitution=1)
    shape = rbsim.Sphere(0.005) if seed % 2 else rbsim.Box([0.01] * 3)
    spec.add_body("bullet", joint=rbsim.Free(100 * unit(rng)), orientation=unit(rng, 4), shapes=[shape])
    run = rbsim.simulate(spec.compile(), 0.3, fps=5000)
    assert np.abs(run.position("bullet")).max() < 0.4951
    assert len(run.contacts) > 15
    assert run.energy.max() < 1.001 * run.energy[0]


def test_box_rests_across_the_edge_of_a_mesh():
    spec = on_floor(cube_mesh(1))
    spec.add_body(
        "box",
        position=(0.45, 0.46, 0.61),
        orientation=turn((0, 0, 1), 20),
        shapes=[rbsim.Box((0.3, 0.3, 0.2))],
    )
    assert rbsim.simulate(spec.compile(), 2).position("box")[-1] == pytest.approx((0.45, 0.46, 0.6), abs=2e-5)


@pytest.mark.parametrize(
    "shape",
    [
        rbsim.Cylinder(0.1, 0.2),
        cloud_mesh(
            [
                (x * math.cos(a), x * math.sin(a), z)
                for a in np.arange(7) * math.tau / 7
                for x, z in ((0.1, -0.1), (0.09, 0.1))
            ],
            collision="hull",
        ),
    ],
    ids=["cans", "hulls"],
)
def test_other_shapes_stack_as_well_as_boxes(shape):
    rng, spec = np.random.default_rng(0), on_floor()
    for level in range(5):
        place, heading = (
            (*rng.uniform(-0.002, 0.002, 2), 0.1 + 0.2 * level),
            turn((0, 0, 1), rng.uniform(0, 360)),
        )
        mass = {"mass": 1, "center_of_mass": (0, 0, 0), "inertia": [0.005] * 3}
        spec.add_body(f"level{level}", position=place, orientation=heading, shapes=[shape], **mass)
    path = rbsim.simulate(spec.compile(), 3).position("level4")
    assert np.abs(path - path[0]).max() < 1e-4


@pytest.mark.parametrize(
    ("collision", "rests_in_the_corner"),
    [("auto", True), ("parts", True), ("triangles", True), ("hull", False)],
)
def test_moving_concave_mesh_collides_as_drawn_unless_its_hull_is_chosen(collision, rests_in_the_corner):
    spec = on_floor()
    spec.add_body("bench", position=(0, 0, 0.03), shapes=[l_shape(collision=collision)])
    spec.add_body("ball", position=(0.6, 0, 1.1), shapes=[rbsim.Sphere(0.1)], rolling_friction=0.01)
    model = spec.compile()
    rbsim.compiler.precompile(model)
    assert rbsim.compiler.is_ready(model)
    place = rbsim.simulate(model, 2).position("ball")[-1]
    assert (np.linalg.norm(place - (0.6, 0, 0.4)) < 0.06) == rests_in_the_corner


def test_mesh_of_convex_pieces_keeps_the_room_between_them():
    legs = cube_mesh((0.1, 1, 0.5))
    corners = np.r_[legs.vertices - (0.5, 0, 0), legs.vertices + np.array([0.5, 0, 0])]
    spec = on_floor()
    spec.add_body(
        "posts",
        position=(0, 0, 0.25),
        shapes=[rbsim.Mesh(corners, np.r_[legs.triangles, legs.triangles + 8])],
    )
    spec.add_body("ball", position=(0, 0, 1), shapes=[rbsim.Sphere(0.1)])
    assert rbsim.simulate(spec.compile(), 1).position("ball")[-1] == pytest.approx((0, 0, 0.1), abs=1e-5)


def test_coin_wobbles_at_the_rate_of_eulers_disc():
    """Rolling steadily about its still centre, it precesses at the root of 4 g / (r sin(tilt))."""
    radius, tilt = 0.1, math.radians(15)
    rate, spec = math.sqrt(4 * G / (radius * math.sin(tilt))), on_floor(friction=1)
    spec.add_body(
        "coin",
        position=(0, 0, radius * math.sin(tilt) + 5e-6),
        orientation=turn((1, 0, 0), 15),
        joint=rbsim.Free(angular_velocity=(0, rate * math.sin(tilt), 0)),
        shapes=[rbsim.Cylinder(radius, 1e-5)],
    )
    run = rbsim.simulate(spec.compile(), 0.5, fps=500)
    axis = matrix_of(run.orientation("coin"))[:, :, 2]
    heading = np.unwrap(np.arctan2(axis[:, 1], axis[:, 0]))
    assert (heading[-1] - heading[0]) / 0.5 == pytest.approx(rate, rel=0.02)
    assert run.energy == pytest.approx(run.energy[0], rel=0.02)
