"""Moving meshes collide as they are drawn."""

import math
from dataclasses import replace

import numpy as np
import pytest
from concave_scenes import (
    bowl,
    chain,
    cup,
    gear,
    head,
    in_world,
    joined,
    lathe,
    matter,
    meshing_gears,
    nut_on_bolt,
    open_box,
    torus,
    washer,
)
from contact_scenes import CUBE_FACES, FLOORS, cube_mesh, fastest, grid_mesh, on_floor, turn
from narrow_phase import NarrowPhase
from scenes import G, matrix_of, unit

import rbsim

ROD = [(0, 0), (0.01, 0), (0.01, 0.1), (0, 0.1)]
GROUNDS = FLOORS | {
    "cylinder": rbsim.Cylinder(5, 1, position=(1, 2, -0.5)),
    "hull": lathe([(0, -1), (5, -1), (4, 0), (0, 0)], 7, False, collision="hull", position=(1, 1, 0)),
}


def by_triangles(mesh):
    return replace(mesh, collision="triangles")


def turns_of(run, body):
    side = matrix_of(run.orientation(body))[:, :, 0]
    return np.unwrap(np.arctan2(side[:, 1], side[:, 0])) / math.tau


def with_overlap(spec, duration):
    with pytest.warns(rbsim.ModelWarning, match="overlap at the start"):
        run = rbsim.simulate(spec.compile(), duration)
    assert len(run.warnings) == 1
    return run


def test_gears_turn_at_the_ratio_of_their_teeth():
    run = rbsim.simulate(meshing_gears((18, 36), speed=2).compile(), 1.5)
    assert run.q[-1, 0] == pytest.approx(3, abs=0.02)
    # The follower lags by half of the backlash, which is 2 mm at a radius of 0.36 m and more for the facets.
    lag = run.q[len(run.q) // 4 :] @ (0.5, 1)
    assert np.abs(lag - 0.002 / 0.36).max() < 0.002 / 0.36


@pytest.mark.parametrize(("spin", "friction"), [(-40, 0.0), (60, 0.02)])
def test_twisted_nut_advances_by_the_pitch(spin, friction):
    run = rbsim.simulate(nut_on_bolt(spin, friction, pitch=0.0025, play=0.0003).compile(), 0.2, fps=500)
    turns, rise = turns_of(run, "nut"), run.position("nut")[:, 2] - 0.02
    assert turns[-1] * np.sign(spin) > 1.25
    # On flanks of 30 degrees, the play lets it sink this far.
    assert np.abs(rise - 0.0025 * turns).max() < 1.05 * 0.0003 * math.tan(math.pi / 6)


@pytest.mark.parametrize(
    "rod",
    [
        rbsim.Cylinder(0.01, 0.1, position=(0, 0, 0.05)),
        lathe(ROD, closed=False),
        lathe(ROD, closed=False, collision="hull"),
    ],
    ids=["cylinder", "triangles", "hull"],
)
def test_washer_falls_freely_down_its_rod(rod):
    spec = on_floor()
    spec.add_body("rod", joint=rbsim.Fixed(), shapes=[rod])
    spec.add_body("washer", position=(0, 0, 0.2), shapes=[washer(hole=0.0105)])
    run = rbsim.simulate(spec.compile(), 0.4, fps=100)
    assert run.position("washer")[19, 2] == pytest.approx(0.2 - G / 2 * 0.19**2, abs=1e-6)
    assert run.position("washer")[-1] == pytest.approx((0, 0, 0.0015), abs=1e-5)


@pytest.mark.parametrize("ground", GROUNDS)
@pytest.mark.parametrize(
    "mesh", [head(), bowl(), bowl(wall=0), open_box(0.2)], ids=["head", "bowl", "sheet", "box"]
)
def test_dropped_mesh_rests_within_a_thousandth_of_its_size(mesh, ground):
    spec, brakes = on_floor(GROUNDS[ground]), {"rolling_friction": 0.002, "spinning_friction": 0.002}
    spec.add_body(
        "body", position=(0, 0, 0.6), orientation=unit(np.random.default_rng(1), 4), **matter(mesh), **brakes
    )
    run = rbsim.simulate(spec.compile(), 4, fps=30)
    lowest = np.array([in_world(run, "body", mesh, sample)[:, 2].min() for sample in range(len(run.energy))])
    assert lowest.min() > -2e-4 and abs(lowest[-1]) < 2e-4
    assert (run.energy - np.minimum.accumulate(run.energy)).max() < 2e-3 * run.energy[0]
    assert fastest(run) < 1e-6


def test_things_rest_in_an_open_box_that_slides_to_a_stop():
    spec, things = (
        on_floor(),
        {"ball": rbsim.Sphere(0.02), "die": rbsim.Box([0.04] * 3), "ring": torus(wire=0.02)},
    )
    spec.add_body("box", joint=rbsim.Free((1, 0, 0)), shapes=[open_box(0.4, wall=0.005)], mass=5)
    for place, (name, shape) in enumerate(things.items()):
        spec.add_body(
            name, position=(0, 0.12 * place - 0.13, 0.1), shapes=[shape], mass=0.1, rolling_friction=0.002
        )
    run = rbsim.simulate(spec.compile(), 2)
    assert run.position("box")[-1, 0] > 0.08
    for name in things:
        assert run.position(name)[-1, 2] == pytest.approx(0.025, abs=2e-5)


def test_chain_of_tori_hangs_at_its_length_on_few_points():
    simulation = rbsim.Simulation(chain(6).compile(), 1)
    simulation.advance(math.inf)
    run = simulation.trajectory()
    assert run.position("link6")[-1] == pytest.approx((0, 0, -6 * 2 * (0.05 - 0.012)), abs=5e-5)
    assert run.contact_force("link0")[-1] == pytest.approx((0, 0, -0.6 * G), abs=1e-2)
    assert fastest(run) == 0 and len(simulation.contact_points()) <= 6 * 4


def test_swinging_chain_of_tori_holds():
    run = rbsim.simulate(chain(8, degrees=80).compile(), 1.5)
    places = np.array([run.position(f"link{index}") for index in range(9)])
    assert np.linalg.norm(np.diff(places, axis=0), axis=2).max() < 2 * (0.05 - 0.012) + 1e-4
    assert places[-1, :, 0].max() > 0.4 and run.energy.max() < run.energy[0] + 1e-3


def test_cups_nest_as_deep_as_their_walls_allow():
    spec = on_floor()
    for level in range(3):
        spec.add_body(f"cup{level}", position=(0.002 * level, 0, 0.07 * level), shapes=[cup()], friction=0.05)
    run = rbsim.simulate(spec.compile(), 1)
    # A wall of 2 mm, on a cone that widens by 1 in 4.
    assert run.position("cup2")[-1] == pytest.approx((*run.position("cup0")[-1, :2], 2 * 0.008), abs=5e-5)


@pytest.mark.parametrize("twist", [0, 11])
@pytest.mark.parametrize(
    ("mesh", "height"),
    [
        (washer(0.01), 0.003),
        (gear(8), 0.05),
        (torus(), 0.024),
        (by_triangles(cube_mesh((0.09, 0.06, 3e-4))), 3e-4),
    ],
    ids=["washers", "gears", "tori", "cards"],
)
def test_equal_meshes_stack_flush(mesh, height, twist):
    spec = on_floor()
    for level in range(4):
        place, heading = (0, 0, height * (level + 0.5)), turn((0, 0, 1), twist * level)
        spec.add_body(f"level{level}", position=place, orientation=heading, shapes=[mesh])
    path = rbsim.simulate(spec.compile(), 0.5).position("level3")
    assert np.abs(path - path[0]).max() < 1e-3 * height


def test_sheets_with_no_thickness_keep_their_order():
    spec = on_floor()
    for level in range(4):
        sheet = matter(by_triangles(grid_mesh(0.1, 2)))
        spec.add_body(
            f"{level}", position=(0, 0, 0.01 * level), orientation=turn((0, 0, 1), 11 * level), **sheet
        )
    run = rbsim.simulate(spec.compile(), 0.5)
    heights = np.array([run.position(f"{level}")[-1, 2] for level in range(4)])
    assert (np.diff(heights) > 0).all() and np.abs(heights).max() < 1e-4


@pytest.mark.parametrize("floor", ["grid", "tiles", "joined tiles"])
@pytest.mark.parametrize("mesh", [open_box(0.2), cup()], ids=["box", "cup"])
def test_a_mesh_does_not_catch_on_the_seams_of_another(mesh, floor):
    tiles = [
        cube_mesh((0.5, 0.5, 0.2), position=(x / 2, y / 2, -0.1)) for x in range(-1, 8) for y in range(-1, 3)
    ]
    spec, shapes = (
        rbsim.Spec(),
        {"grid": [grid_mesh(8, 47)], "tiles": tiles, "joined tiles": [joined(*tiles)]},
    )
    spec.add_body("floor", joint=rbsim.Fixed(), shapes=shapes[floor])
    spec.add_body("puck", joint=rbsim.Free((3, 0.7, 0)), shapes=[mesh], friction=0)
    run = rbsim.simulate(spec.compile(), 1)
    assert np.abs(run.velocity("puck") - (3, 0.7, 0)).max() < 1e-4


def test_mesh_slides_down_a_mesh_as_coulomb_says():
    slope, spec = math.radians(35), rbsim.Spec()
    spec.add_body("floor", joint=rbsim.Fixed(), orientation=turn((0, 1, 0), 35), shapes=[grid_mesh(4, 23)])
    spec.add_body("ring", "floor", position=(0, 0, 0.01), shapes=[washer(0.05, 0.1, 0.02)])
    speed = np.linalg.norm(rbsim.simulate(spec.compile(), 1).velocity("ring")[-1])
    assert speed == pytest.approx(G * (math.sin(slope) - 0.5 * math.cos(slope)), rel=1e-4)


@pytest.mark.parametrize(
    "wall", [grid_mesh(2, 30), cube_mesh((2, 2, 0.001), position=(0, 0, -5e-4))], ids=["sheet", "plate"]
)
@pytest.mark.parametrize("mesh", [torus(), bowl(0.05, 0, 16, 4)], ids=["torus", "sheet"])
@pytest.mark.parametrize("seed", range(3))
def test_mesh_at_a_hundred_metres_a_second_does_not_pass_a_thin_one(wall, mesh, seed):
    rng, spec = np.random.default_rng(seed), on_floor(wall, gravity=(0, 0, 0))
    joint = rbsim.Free((*10 * rng.normal(size=2), -100), 30 * seed * rng.normal(size=3))
    spec.add_body(
        "shot",
        position=(0, 0, 0.5),
        orientation=unit(rng, 4),
        joint=joint,
        **matter(mesh),
        restitution=0.3 * seed,
    )
    run = rbsim.simulate(spec.compile(), 0.01, fps=10_000)
    assert min(in_world(run, "shot", mesh, sample)[:, 2].min() for sample in range(101)) > -1e-4
    assert run.energy.max() < 1.001 * run.energy[0]


@pytest.mark.parametrize("seed", range(6))
def test_spinning_tori_that_meet_at_speed_bounce_and_keep_their_momentum(seed):
    rng, spec = np.random.default_rng(seed), rbsim.Spec((0, 0, 0))
    for side in (-1, 1):
        place, heading = (0.15 * side, 0, 0), unit(rng, 4)
        joint = rbsim.Free((-50 * side, 0, 0), 250 * rng.normal(size=3))
        spec.add_body(
            f"{side}", position=place, orientation=heading, joint=joint, shapes=[torus()], restitution=0.8
        )
    run = rbsim.simulate(spec.compile(), 0.012, fps=1000)
    assert run.contacts and not run.warnings and run.energy.max() < 1.001 * run.energy[0]
    assert np.abs(run.velocity("1") + run.velocity("-1")).max() < 1e-6


def messed_up(mesh, flaw):
    vertices, triangles, rng = mesh.vertices, mesh.triangles, np.random.default_rng(0)
    if flaw == "inside out":
        triangles = triangles[:, ::-1]
    elif flaw == "mixed winding":
        triangles = np.where(rng.random((len(triangles), 1)) < 0.5, triangles, triangles[:, ::-1])
    elif flaw == "split vertices":
        vertices, triangles = vertices[triangles.ravel()], np.arange(triangles.size).reshape(-1, 3)
    elif flaw == "holes":
        triangles = triangles[rng.random(len(triangles)) < 0.9]
    elif flaw == "two-sided":
        triangles = np.r_[triangles, triangles[:, ::-1]]
    elif flaw == "slivers":
        # Each face is split at a point on, or a hair inside, one of its edges.
        hair = np.arange(len(triangles))[:, None] % 2 * 1e-7
        corners, (a, b, c), new = vertices[triangles], triangles.T, len(vertices) + np.arange(len(triangles))
        vertices = np.r_[vertices, (corners[:, 0] + corners[:, 1]) * (1 - hair) / 2 + corners[:, 2] * hair]
        triangles = np.r_[np.c_[a, b, new], np.c_[b, c, new], np.c_[c, a, new]]
    elif flaw == "overlapping pieces":
        return joined(mesh, replace(mesh, orientation=turn((0, 0, 1), 5)))
    return rbsim.Mesh(vertices, triangles)


@pytest.mark.parametrize(
    ("flaw", "scale"),
    [
        *(
            (flaw, 1)
            for flaw in ("inside out", "mixed winding", "split vertices", "holes", "two-sided", "slivers")
        ),
        ("overlapping pieces", 1),
        ("none", 0.02),
        ("none", 2000),
    ],
)
def test_flawed_tiny_and_huge_rings_land_on_each_other(flaw, scale):
    mesh, spec = messed_up(washer(0.03 * scale, 0.06 * scale, 0.02 * scale, 16), flaw), on_floor()
    for level in range(3):
        place, heading = np.array([0.004 * level, 0, 0.01 + 0.04 * level]) * scale, turn((1, 0, 4), 9 * level)
        spec.add_body(f"ring{level}", position=place, orientation=heading, **matter(mesh))
    run = rbsim.simulate(spec.compile(), 0.8 * math.sqrt(scale), fps=30 / math.sqrt(scale))
    assert run.position("ring2")[-1, 2] == pytest.approx(0.05 * scale, abs=1e-4 * scale)
    assert not run.warnings and fastest(run) < 1e-4 * math.sqrt(scale)


def test_mesh_of_a_hundred_thousand_triangles_rests_on_another():
    spec, fine = on_floor(), torus(segments=400, sides=128)
    spec.add_body("below", position=(0, 0, 0.012), shapes=[fine])
    spec.add_body("above", position=(0, 0, 0.038), orientation=turn((0, 0, 1), 7), shapes=[fine])
    assert rbsim.simulate(spec.compile(), 0.05).position("above")[-1] == pytest.approx(
        (0, 0, 0.036), abs=2e-5
    )


@pytest.mark.parametrize("share", [0.03, 0.2, 0.6])
@pytest.mark.parametrize(
    ("mesh", "height"), [(torus(), 0.024), (washer(0.01), 0.003)], ids=["tori", "washers"]
)
def test_meshes_that_start_in_one_another_are_reported_and_part_the_short_way(mesh, height, share):
    spec = rbsim.Spec((0, 0, 0))
    spec.add_body("below", shapes=[mesh])
    spec.add_body(
        "above", position=(0, 0, height * (1 - share)), orientation=turn((0, 0, 1), 20), shapes=[mesh]
    )
    run = with_overlap(spec, 0.5)
    assert float(str(run.warnings[0]).split(" by ")[1].split()[0]) == pytest.approx(share * height, rel=0.2)
    assert run.position("above")[-1] - run.position("below")[-1] == pytest.approx(
        (0, 0, height), abs=0.05 * height
    )
    assert fastest(run) < 1e-9


def test_links_that_start_pulled_into_one_another_stay_linked():
    spec = rbsim.Spec()
    spec.add_body("hook", joint=rbsim.Fixed(), orientation=turn((0, 1, 0), 90), shapes=[torus()])
    spec.add_body("link", position=(0, 0, -0.084), orientation=turn((1, 0, 0), 90), shapes=[torus()])
    assert with_overlap(spec, 0.5).position("link")[-1, 2] == pytest.approx(-0.076, abs=2e-4)


INSIDE = {"ball": rbsim.Sphere(0.05), "die": rbsim.Box([0.1] * 3), "ring": torus(wire=0.05, radius=0.08)}


@pytest.mark.parametrize("thing", INSIDE)
@pytest.mark.parametrize("holder", ["fixed", "animated", "free"])
@pytest.mark.parametrize("waist", [0.4, 0.25], ids=["convex", "concave"])
def test_closed_mesh_holds_what_starts_inside_it(waist, holder, thing):
    spec, vessel = on_floor(), lathe([(0, 0), (0.4, 0), (waist, 0.4), (0.4, 0.8), (0, 0.8)], 12, False)
    joint = {"fixed": rbsim.Fixed(), "animated": rbsim.Prismatic((1, 0, 0)), "free": rbsim.Free()}[holder]
    spec.add_body(
        "vessel", position=(0 if holder == "animated" else 3, 0, 0), joint=joint, shapes=[vessel], mass=20
    )
    if holder == "animated":
        spec.add_animation("vessel", rbsim.Track([0, 1], [3, 4]))
    spec.add_body("thing", position=(3, 0, 0.6), shapes=[INSIDE[thing]], mass=1, rolling_friction=0.01)
    run = rbsim.simulate(spec.compile(), 2)
    place = run.position("thing")[-1] - run.position("vessel")[-1]
    assert not run.warnings and place[2] == pytest.approx(0.05, abs=1e-4) and np.hypot(*place[:2]) < 0.4


@pytest.mark.parametrize("thing", INSIDE)
@pytest.mark.parametrize("joint", [rbsim.Fixed(), rbsim.Free()], ids=["fixed", "free"])
def test_what_only_pokes_into_a_solid_mesh_is_eased_out(joint, thing):
    spec = on_floor()
    spec.add_body("solid", position=(0, 0, 0.25), joint=joint, shapes=[washer(0.2, 1.0, 0.5)])
    spec.add_body("thing", position=(0.6, 0.03, 0.48), shapes=[INSIDE[thing]])
    assert with_overlap(spec, 2).position("thing")[-1] == pytest.approx((0.6, 0.03, 0.55), abs=0.01)


def test_shallow_grooves_and_small_holes_are_not_convex():
    rod = [(0, 0), (0.002, 0), (0.002, 0.5), (0.0018, 0.501), (0.002, 0.502), (0.002, 1), (0, 1)]
    assert not rbsim.is_convex(lathe(rod, closed=False))
    assert rbsim.is_convex(lathe(rod[:3] + rod[4:], closed=False))
    can = lathe([(0, 0), (1, 0), (1, 1), (0.05, 1)], closed=False)
    assert not rbsim.is_convex(can) and not rbsim.is_convex(cube_mesh(1, CUBE_FACES[:1] + CUBE_FACES[2:3]))
    assert rbsim.is_convex(grid_mesh(1, 3))


def test_slab_on_a_fine_mesh_stands_on_few_points():
    spec = on_floor(grid_mesh(1.2, 100))
    spec.add_body("slab", position=(0, 0, 0.051), shapes=[rbsim.Box((1, 1, 0.1))])
    simulation = rbsim.Simulation(spec.compile(), 0.2)
    simulation.advance(math.inf)
    assert 3 <= len(simulation.contact_points()) <= 32
    assert simulation.trajectory().position("slab")[-1] == pytest.approx((0, 0, 0.05), abs=1e-4)


def test_plate_rests_on_the_whole_rim_of_a_sheet():
    spec = on_floor(bowl(wall=0))
    spec.add_body(
        "lid", position=(0.01, 0, 0.03), orientation=turn((1, 2, 0), 3), shapes=[rbsim.Box((0.3, 0.3, 0.02))]
    )
    run = rbsim.simulate(spec.compile(), 1.5)
    assert run.position("lid")[-1, 2] == pytest.approx(0.01, abs=2e-5) and fastest(run) == 0


def test_derivatives_pass_through_a_mesh_that_slides_on_another():
    spec = on_floor(grid_mesh(4, 9))
    spec.add_body(
        "ring", position=(0, 0, 0.01), joint=rbsim.Free((1, 0, 0)), shapes=[washer(0.05, 0.1, 0.02, 8)]
    )
    found = rbsim.sensitivity(
        spec.compile(), 0.1, fps=10, parameters=[("ring", "velocity.x"), ("ring", "friction")]
    )
    # The pair's friction is the root of the product of two.
    assert found.position("ring")[-1, 0] == pytest.approx([0.1, -0.25 * G * 0.1**2], rel=1e-3)


@pytest.mark.parametrize(
    "other",
    [
        rbsim.Plane(position=(0, 0, -0.011)),
        rbsim.Box((0.4, 0.4, 0.02), position=(0, 0, -0.021)),
        rbsim.Sphere(0.008, position=(-0.038, 0, -0.006)),
        washer(0.05, 0.1, 0.02, 3, position=(0, 0, -0.021), orientation=turn((0, 0, 1), 40)),
        washer(0.05, 0.1, 0.02, 3, position=(0, 0, -0.016), orientation=turn((0, 0, 1), 40)),
    ],
    ids=["plane", "slab", "sunk ball", "mesh", "tangled mesh"],
)
def test_a_mesh_collides_the_same_uncompiled_and_within_its_bounds(other):
    ring = washer(0.05, 0.1, 0.02, 3)
    # A formula works out both sides of a choice.
    with np.errstate(invalid="ignore"):
        compiled, plain = (NarrowPhase(is_compiled=choice)(ring, other, -1) for choice in (True, False))
    assert len(plain[3]) and plain[0] == pytest.approx(compiled[0], abs=1e-9)
    assert plain[1] == pytest.approx(compiled[1], abs=1e-9)


def test_a_run_with_meshes_goes_on_to_the_same_bits_after_it_is_restored():
    model = chain(3, degrees=60).compile()
    whole, simulation = rbsim.simulate(model, 0.3, fps=50), rbsim.Simulation(model, 0.3, fps=50)
    simulation.advance(math.inf, samples=7)
    resumed = rbsim.Simulation(model, 0.3, fps=50)
    resumed.restore(simulation.save())
    resumed.advance(math.inf)
    assert np.array_equal(resumed.trajectory().q[-1], whole.q[-1])
