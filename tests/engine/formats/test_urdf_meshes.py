"""Finding and reading the meshes of a robot."""

import numpy as np
import pytest
import trimesh
from robot_files import COLLADA, CORNER, CORNER_OBJ, inertial, noting, one_arm, shape, write

import rbsim

GREEN = '<material name="green"><color rgba="0 1 0 1"/></material>'


def shapes_of(folder, name, role="visual", **options):
    file = one_arm(inertial(), shape(role, f'<mesh filename="{name}"/>', GREEN))
    return rbsim.load_urdf(write(folder / "robot.urdf", file), **options).bodies["arm"].shapes


@pytest.mark.parametrize(
    "name",
    [
        "package://my arm/meshes/part.obj",
        "package://renamed/meshes/part.obj",
        "$(find my arm)/meshes/part.obj",
        "../meshes/part.obj",
        "meshes/part.obj",
        "..\\meshes\\Part.OBJ",
        "file://../meshes/part.obj",
        "file:///home/someone/else/meshes/part.obj",
        "C:\\cad\\meshes\\part.obj",
        "URI",
    ],
)
def test_paths_resolve_without_ros(name, tmp_path):
    path = write(tmp_path / "my arm/meshes/part.obj", CORNER_OBJ)
    [mesh] = shapes_of(tmp_path / "my arm/urdf", name.replace("URI", path.as_uri()))
    assert len(mesh.triangles) == 4 and mesh.color == (0, 1, 0, 1)


def test_a_missing_mesh_says_where_it_was_sought_and_a_search_folder_finds_it(tmp_path):
    write(tmp_path / "elsewhere/hand/part.obj", CORNER_OBJ)
    place = tmp_path / "robot", "package://hand/part.obj"
    shapes, [note] = noting(shapes_of, *place)
    assert not shapes and "package://hand/part.obj" in note and str(tmp_path / "hand") in note
    assert shapes_of(*place, meshes=False) == ()
    assert len(shapes_of(*place, search=[tmp_path / "elsewhere"])) == 1


@pytest.mark.parametrize(
    "name", ["https://robots.invalid/a.stl", "//robots.invalid/a.stl", r"\\robots.invalid\a.stl"]
)
def test_a_remote_mesh_is_not_fetched(name, tmp_path):
    with pytest.warns(rbsim.ModelWarning, match="never fetched"):
        assert shapes_of(tmp_path, name) == ()


@pytest.mark.parametrize(("name", "kind"), [("a.STL", "stl"), ("a.stl", "stl_ascii"), ("a.obj", "obj")])
def test_formats_without_colours_take_the_robots(name, kind, tmp_path):
    write(tmp_path / name, trimesh.Trimesh(*CORNER).export(file_type=kind))
    [mesh] = shapes_of(tmp_path, name)
    assert sorted(map(tuple, mesh.vertices.tolist())) == sorted(CORNER[0]) and mesh.color == (0, 1, 0, 1)


def test_an_obj_has_the_colours_of_its_materials(tmp_path):
    write(tmp_path / "a.mtl", "# matière\nnewmtl blue\nKd 0 0.25 1\n".encode("cp1252"))
    write(tmp_path / "a.obj", f"# pièce\nmtllib a.mtl\nusemtl blue\n{CORNER_OBJ}".encode("cp1252"))
    assert [mesh.color for mesh in shapes_of(tmp_path, "a.obj")] == [(0, 0.25, 1, 1)]


@pytest.mark.parametrize("kind", ["glb", "gltf"])
def test_gltf_is_turned_from_y_up_and_keeps_its_colour(kind, tmp_path):
    corner = trimesh.Trimesh(np.multiply(CORNER[0], (1, 2, 3)), CORNER[1])
    corner.visual = trimesh.visual.TextureVisuals(
        material=trimesh.visual.material.PBRMaterial(baseColorFactor=(0, 0, 255, 255))
    )
    trimesh.Scene(corner).export(tmp_path / f"a.{kind}")
    [mesh] = shapes_of(tmp_path, f"a.{kind}")
    assert mesh.vertices.sum(axis=0) == pytest.approx((1, -3, 2)) and mesh.color == (0, 0, 1, 1)


def test_collada_keeps_its_unit_nodes_and_colours_and_its_axes_as_they_are(tmp_path):
    write(tmp_path / "a.dae", COLLADA)
    drawn = {mesh.color: len(mesh.triangles) for mesh in shapes_of(tmp_path, "a.dae")}
    assert drawn == {(1, 0, 0, 1): 1, (0, 1, 0, 1): 3}
    [solid] = shapes_of(tmp_path, "a.dae", "collision")
    matter = rbsim.mass_properties(rbsim.Body(name="a", shapes=[solid]))
    assert (matter.volume, *matter.center_of_mass) == pytest.approx((1, 0.75, 0.5, 0.75))


def test_collada_nodes_that_multiply_are_refused(tmp_path):
    copies = [
        f'<node id="n{level + 1}">' + f'<instance_node url="#n{level}"/>' * 10 + "</node>"
        for level in range(12)
    ]
    write(
        tmp_path / "a.dae",
        COLLADA.replace("</visual_scene>", f'<node id="n0"/>{"".join(copies)}</visual_scene>'),
    )
    with pytest.raises(rbsim.ModelError, match="over 100,000 nodes"):
        shapes_of(tmp_path, "a.dae")


def test_a_mirrored_mesh_gives_a_positive_mass(tmp_path):
    write(tmp_path / "a.obj", CORNER_OBJ)
    file = one_arm(shape("collision", '<mesh filename="a.obj" scale="-2 1 1"/>'))
    with pytest.warns(rbsim.ModelWarning, match="Repaired"):
        arm = rbsim.load_urdf(write(tmp_path / "a.urdf", file), repair=True).bodies["arm"]
    assert (arm.mass, *arm.center_of_mass) == pytest.approx((1000 / 3, -0.5, 0.25, 0.25))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.stl", b"\0" * 99),
        ("a.dae", "<a"),
        ("a.glb", "?"),
        ("a.fbx", ""),
        ("a.obj", CORNER_OBJ.replace("v 1", "v nan")),
    ],
)
def test_a_damaged_mesh_is_named_and_left_out(name, content, tmp_path):
    write(tmp_path / name, content)
    with pytest.warns(rbsim.ModelWarning, match=f"'arm' has the mesh .*{name}"):
        assert shapes_of(tmp_path, name) == ()
