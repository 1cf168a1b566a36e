"""Mass properties of primitives, compounds and meshes."""

import itertools

import numpy as np
import pytest
from scenes import matrix_of

import rbsim

CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
QUADS = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
FACES = np.array([triangle for a, b, c, d in QUADS for triangle in ((a, b, c), (a, c, d))])
TURN = np.array([0.5, -0.1, 0.7, 0.5])


def measure(*shapes, **typed):
    return rbsim.mass_properties(rbsim.Body(name="thing", shapes=shapes, **typed))


def assert_same(a, b, rel=1e-12):
    assert a.mass == pytest.approx(b.mass, rel=rel)
    assert a.center_of_mass == pytest.approx(b.center_of_mass, rel=rel, abs=rel)
    assert a.inertia == pytest.approx(b.inertia, abs=rel * b.inertia.max())


def lathe(radii, heights, sides=400):
    """A closed surface of revolution about z."""
    angles = np.arange(sides) * 2 * np.pi / sides
    vertices = [
        (r * np.cos(a), r * np.sin(a), z) for r, z in zip(radii, heights, strict=True) for a in angles
    ]
    ring, side = (index.ravel() for index in np.indices((len(radii) - 1, sides)))
    a, b = ring * sides + side, ring * sides + (side + 1) % sides
    return rbsim.Mesh(vertices, np.r_[np.c_[a, b, b + sides], np.c_[a, b + sides, a + sides]])


def test_box_has_the_textbook_inertia():
    box = measure(rbsim.Box((1, 2, 3)), density=2)
    assert (box.mass, box.volume) == (12, 6)
    assert box.inertia == pytest.approx(np.diag([13, 10, 5]))


def test_round_primitives_match_fine_meshes_of_them():
    arc = np.linspace(0, np.pi / 2, 100)
    radii, drop = 0.3 * np.r_[np.sin(arc), np.sin(arc[::-1])], 0.3 * np.r_[-np.cos(arc), np.cos(arc[::-1])]
    assert_same(measure(rbsim.Sphere(0.3)), measure(lathe(radii, drop)), rel=3e-4)
    assert_same(
        measure(rbsim.Capsule(0.3, 0.8)), measure(lathe(radii, drop + np.repeat([-0.4, 0.4], 100))), rel=3e-4
    )
    assert_same(
        measure(rbsim.Cylinder(0.3, 0.8)), measure(lathe([0, 0.3, 0.3, 0], [-0.4, -0.4, 0.4, 0.4])), rel=3e-4
    )


def test_two_turned_halves_make_the_whole():
    axes, center = matrix_of(TURN), np.array([1, -2, 0.5])
    halves = [
        rbsim.Box((size, 2, 3), position=center + axes @ (x, 0, 0), orientation=TURN)
        for size, x in ((0.3, -0.35), (0.7, 0.15))
    ]
    whole = measure(rbsim.Mesh(CORNERS * (1, 2, 3) @ axes.T + center, FACES), mass=12)
    assert_same(measure(*halves, mass=12), whole)
    assert whole.inertia == pytest.approx(axes @ np.diag([13, 10, 5]) @ axes.T)
    assert whole.principal_moments == pytest.approx([5, 10, 13])
    assert np.abs(whole.principal_axes) == pytest.approx(np.abs(axes[:, ::-1]))
    assert np.linalg.det(whole.principal_axes) == pytest.approx(1)


def test_typed_values_replace_those_of_the_shapes():
    shapes = rbsim.Box((1, 2, 3)), rbsim.Sphere(5, position=(9, 0, 0), decorative=True), rbsim.Plane()
    assert measure(*shapes).mass == 6000
    moved = measure(*shapes, mass=12, center_of_mass=(1, 1, 1))
    assert (*moved.center_of_mass, *moved.inertia.diagonal()) == pytest.approx((1, 1, 1, 13, 10, 5))
    assert measure(*shapes, inertia=(2, 3, 4)).inertia == pytest.approx(np.diag([2, 3, 4]))


def test_an_inward_facing_cube_inside_is_a_hollow():
    hollow = measure(rbsim.Mesh(np.r_[2 * CORNERS, CORNERS], np.r_[FACES, FACES[:, ::-1] + 8]), density=1)
    assert hollow.volume == pytest.approx(7)
    assert hollow.inertia == pytest.approx(np.eye(3) * (32 - 1) / 6)


@pytest.mark.parametrize(
    "mesh",
    [
        rbsim.Mesh(CORNERS, FACES[:, ::-1]),
        rbsim.Mesh(CORNERS * (-1, 1, 1), FACES),
        rbsim.Mesh(CORNERS[FACES].reshape(-1, 3), np.arange(36).reshape(-1, 3)),
        rbsim.Mesh(np.r_[CORNERS, [(50, 0, 0)]], np.r_[FACES, [(0, 0, 1)]]),
    ],
    ids=["flipped", "mirrored", "split vertices", "loose vertex and empty face"],
)
def test_the_same_cube_stored_another_way(mesh):
    assert_same(measure(mesh), measure(rbsim.Box((1, 1, 1))))


def test_a_small_mesh_far_from_its_origin_keeps_its_inertia():
    far = measure(rbsim.Mesh(CORNERS * (0.01, 0.02, 0.03) + (1000, -2000, 500), FACES))
    assert_same(far, measure(rbsim.Box((0.01, 0.02, 0.03), position=(1000, -2000, 500))), rel=1e-10)


@pytest.mark.parametrize(
    ("faces", "flaw"),
    [
        (FACES[2:], "is not closed"),
        (FACES[:2], "is not closed"),
        (np.r_[FACES[:2], FACES[:2, ::-1]], "encloses no volume"),
    ],
)
def test_what_is_not_a_solid_counts_as_a_shell_with_a_warning(faces, flaw):
    with pytest.warns(rbsim.ModelWarning, match=f"'thing' {flaw}.*shell .* mm thick"):
        shell = measure(rbsim.Mesh(CORNERS + 10, faces))
    assert shell.mass > 0
    assert np.abs(shell.center_of_mass - 10).max() <= 0.5
    assert shell.principal_moments[0] > 0


@pytest.mark.parametrize(
    ("is_hollow", "flipped"), [(False, [0, 3, 5, 6, 9, 10]), (False, list(range(1, 12))), (True, [2, 14, 15])]
)
def test_a_closed_mesh_with_some_faces_flipped_is_still_exact(is_hollow, flipped):
    faces = np.r_[FACES, FACES[:, ::-1] + 8][: 24 if is_hollow else 12]
    faces[flipped] = faces[flipped, ::-1]
    with pytest.warns(rbsim.ModelWarning, match="'thing' has some faces flipped.*solid"):
        found = measure(rbsim.Mesh(np.r_[2 * CORNERS, CORNERS] + 10, faces))
    assert found.volume == pytest.approx(7 if is_hollow else 8)
    assert found.center_of_mass == pytest.approx([10] * 3)


@pytest.mark.parametrize("size", [0.2, 1])
def test_a_mirrored_copy_beside_a_part_is_no_cavity(size):
    pair = rbsim.Mesh(np.r_[CORNERS, CORNERS * (-size, size, size) + (1.5, 0, 0)], np.r_[FACES, FACES + 8])
    boxes = [rbsim.Box((1, 1, 1)), rbsim.Box((size,) * 3, position=(1.5, 0, 0))]
    assert_same(measure(pair), rbsim.mass_properties(rbsim.Body(name="boxes", shapes=boxes)))


def test_a_flat_plane_has_the_inertia_of_a_plate():
    with pytest.warns(rbsim.ModelWarning):
        plate = measure(rbsim.Mesh(CORNERS * (0, 2, 3), FACES[:2]), mass=12)
    assert plate.inertia == pytest.approx(np.diag([13, 9, 4]))


def test_impossible_inertia_is_kept_with_a_warning_and_negative_is_refused():
    with pytest.warns(rbsim.ModelWarning, match="'thing'.*no real object"):
        assert measure(mass=1, inertia=(1, 1, 5)).inertia[2, 2] == 5
    with pytest.raises(rbsim.ModelError, match=r"'thing'.*negative"):
        measure(mass=1, inertia=(1, 1, -1))
    with pytest.warns(rbsim.ModelWarning, match="'thing'.*-1, 1 and 3.*no real object"):
        measure(mass=1, inertia=[(1, 2, 0), (2, 1, 0), (0, 0, 1)])
