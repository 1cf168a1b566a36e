"""Mesh files in every form that their standards allow."""

import base64
import json
import struct

import numpy as np
import pytest
import trimesh
from robot_files import COLLADA, CORNER, CORNER_OBJ, inertial, one_arm, shape, write

import rbsim

# A U of area 7 in a square of 9. No fan covers just that.
U = [(0, 0), (3, 0), (3, 3), (2, 3), (2, 1), (1, 1), (1, 3), (0, 3)]


@pytest.fixture
def read(tmp_path):
    def meshes(name, content, named=None):
        write(tmp_path / name, content)
        file = one_arm(inertial(), shape("visual", f'<mesh filename="{named or name}"/>'))
        return rbsim.load_urdf(write(tmp_path / "robot.urdf", file)).bodies["arm"].shapes

    return meshes


def faces(vertices, triangles):
    """Each triangle's corners from its least, which keeps the side that it faces."""
    rows = [
        list(map(tuple, row)) for row in np.round(np.array(vertices, float)[np.array(triangles)], 4).tolist()
    ]
    return sorted(row[row.index(min(row)) :] + row[: row.index(min(row))] for row in rows)


def faces_of(meshes):
    return sorted(face for mesh in meshes for face in faces(mesh.vertices, mesh.triangles))


def areas(meshes):
    corners = np.array(faces_of(meshes))
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


def test_relative_indices_count_back_from_where_they_stand(read):
    corner = "o part\nv {0} 0 0\nv {1} 0 0\nv {0} 1 0\nv {0} 0 1\nf -4 -2 -3\nf -4 -3 -1\ng\nf -4 -1 -2\nf -3 -2 -1\n"
    expected = faces(*CORNER) + faces(np.add(CORNER[0], (5, 0, 0)), CORNER[1])
    assert faces_of(read("a.obj", corner.format(0, 1) + corner.format(5, 6))) == expected


@pytest.mark.parametrize(
    "text",
    [
        CORNER_OBJ.replace(" ", "\t").replace("\n", "\r"),
        CORNER_OBJ.replace("\n", " # note\r\n  "),
        CORNER_OBJ.replace(" 1 ", " 1 \\\n "),
        CORNER_OBJ.replace("v 1 0 0", "v 1 0 0 0.5").replace("v 0 1 0", "v 0 1 0 0.1 0.2 0.3"),
        CORNER_OBJ.replace("f 1 3 2", "vt 0 0\nvn 0 0 1\nl 1 2\np 1\ns off\nf 1/1/1 3//1 2/1"),
        "\n".join(sorted(CORNER_OBJ.splitlines(), key=lambda line: line[0])),
        "mtllib absent.mtl\ncsh touch never\n" + CORNER_OBJ.replace("f 1 4", "usemtl b\nf 1 4"),
    ],
    ids=range(7),
)
def test_every_spelling_of_an_obj_gives_the_same_faces(text, read):
    assert faces_of(read("a.obj", text)) == faces(*CORNER)


def test_materials_come_from_several_libraries_whose_names_may_have_spaces(read, tmp_path):
    write(tmp_path / "my part.mtl", "newmtl Paint #1\nKd 1 0 0\nnewmtl Paint #2\nKd 0.5\n")
    write(tmp_path / "b.mtl", "newmtl blue\nKd 0 0 1\n")
    text = "mtllib my part.mtl\nmtllib absent.mtl B.MTL\n" + CORNER_OBJ.replace("f ", "usemtl {}\nf ")
    meshes = read("a.obj", text.format("Paint #1", "Paint #2", "blue", "Paint #1"))
    assert {mesh.color[:3]: len(mesh.triangles) for mesh in meshes} == {
        (1, 0, 0): 2,
        (0.5,) * 3: 1,
        (0, 0, 1): 1,
    }


@pytest.mark.parametrize("kind", ["obj", "dae"])
@pytest.mark.parametrize("side", [1, -1])
def test_a_concave_polygon_is_covered_once(kind, side, read):
    points = [f"{y} 0 {x}" for x, y in U[::side]]
    text = "".join(f"v {point}\n" for point in points) + "f 1 2 3 4 5 6 7 8"
    if kind == "dae":
        text = COLLADA.replace("0 0 0 1000 0 0 0 2000 0 0 0 3000", " ".join(points)).replace("0.001", "1")
        text = text.replace("3 3 3</vcount><p>0 1 3 0 3 2 1 2 3", "8</vcount><p>0 1 2 3 4 5 6 7")
        text = text.replace('"12"', '"24"').replace('"4"', '"8"').replace("<p>0 2 1", "<p>0 0 0")
    found = areas(read(f"a.{kind}", text))[:, 1] * side
    assert (found.sum(), np.abs(found).sum()) == pytest.approx((7, 7))


def test_a_collada_rotation_may_have_a_long_axis_and_a_node_may_be_used_twice(read):
    turned = '<node><rotate>0 0 2 90</rotate><instance_node url="#n"/></node></visual_scene>'
    points = np.multiply(CORNER[0], (1, 2, 3)) + np.array([0.5, 0, 0])
    expected = faces(points, CORNER[1]) + faces(points[:, [1, 0, 2]] * (-1, 1, 1), CORNER[1])
    assert faces_of(read("a.dae", COLLADA.replace("</visual_scene>", turned))) == sorted(expected)


ASCII_STL = trimesh.exchange.stl.export_stl_ascii(trimesh.Trimesh(*CORNER))
BINARY_STL = trimesh.exchange.stl.export_stl(trimesh.Trimesh(*CORNER))


@pytest.mark.parametrize(
    "content",
    [
        b"solid part" + BINARY_STL[10:],
        BINARY_STL + b"\r\n",
        BINARY_STL + bytes(300),
        ASCII_STL.upper().replace("\n", "\r"),
        ASCII_STL.replace("solid", "solid vertex normal", 1),
        ASCII_STL.replace("endfacet", "endfacet\nendsolid\nsolid next", 1).rpartition("endsolid")[0],
        ASCII_STL.encode("utf-16"),
    ],
    ids=range(7),
)
def test_every_spelling_of_an_stl_gives_the_same_faces(content, read):
    assert faces_of(read("a.stl", content)) == faces(*CORNER)


class Gltf:
    """A document with one node and one primitive, which a test fills in."""

    def __init__(self, points=CORNER[0], indices=CORNER[1]):
        self.data, self.node, self.primitive = b"", {"mesh": 0}, {"attributes": {}}
        self.json = {"asset": {"version": "2.0"}, "bufferViews": [], "accessors": [], "nodes": [self.node]}
        self.json |= {"meshes": [{"primitives": [self.primitive]}], "scenes": [{"nodes": [0]}]}
        self.primitive["attributes"]["POSITION"] = self.accessor(points)
        if indices is not None:
            self.primitive["indices"] = self.accessor(np.reshape(indices, (-1, 1)), "u1")

    def view(self, rows, kind, **more):
        data = np.array(rows, kind).tobytes()
        self.json["bufferViews"].append(
            {"buffer": 0, "byteOffset": len(self.data), "byteLength": len(data), **more}
        )
        self.data += data + bytes(-len(data) % 4)
        return {"bufferView": len(self.json["bufferViews"]) - 1}

    def accessor(self, rows, kind="f4", **more):
        count, width = np.shape(rows)
        shape = {"type": {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}[width], "count": count}
        component = {"u1": 5121, "i2": 5122, "f4": 5126}[kind]
        self.json["accessors"].append({**self.view(rows, kind), **shape, "componentType": component, **more})
        return len(self.json["accessors"]) - 1

    def text(self, uri=None):
        uri = uri or f"data:application/octet-stream;base64,{base64.b64encode(self.data).decode()}"
        return json.dumps({**self.json, "buffers": [{"uri": uri, "byteLength": len(self.data)}]})


def upright(points, triangles=CORNER[1]):
    return faces(np.array(points)[:, [0, 2, 1]] * (1, -1, 1), triangles)


@pytest.mark.parametrize(
    ("name", "uri"), [("my pièce.bin", "my%20pi%C3%A8ce.bin"), ("50%25.bin", "50%25.bin")]
)
def test_a_gltf_buffer_may_have_an_escaped_name(name, uri, read, tmp_path):
    write(tmp_path / name, (file := Gltf()).data)
    assert faces_of(read("a.gltf", file.text(uri))) == upright(CORNER[0])


def test_a_package_uri_may_be_escaped(read):
    assert faces_of(read("my arm/a b.obj", CORNER_OBJ, "package://my%20arm/a%20b.obj")) == faces(*CORNER)


def test_nested_and_mirrored_nodes_lie_where_trimesh_puts_them(read, tmp_path):
    file = Gltf()
    file.node |= {"translation": [1, 2, 3], "rotation": [0.5, 0.1, 0.7, 0.5], "scale": [-1, 2, 3]}
    file.json["nodes"] += [
        {"children": [0], "matrix": [0, 2, 0, 0, -1, 0, 0, 0, 0, 0, 1, 0, 4, 5, 6, 1]},
        {"mesh": 0},
    ]
    file.json |= {"scenes": [{"nodes": [2]}, {"nodes": [1]}], "scene": 1}
    found, theirs = read("a.gltf", file.text()), trimesh.load_scene(tmp_path / "a.gltf").to_mesh()
    assert theirs.volume == pytest.approx(2)
    assert faces_of(found) == upright(theirs.vertices, theirs.faces)


@pytest.mark.parametrize(
    ("mode", "order", "triangles"),
    [
        (4, np.ravel(CORNER[1]), CORNER[1]),
        (5, [0, 2, 1, 3, 0, 2], CORNER[1]),
        (6, [0, 2, 1, 3, 2], CORNER[1][:3]),
    ],
)
@pytest.mark.parametrize("is_indexed", [True, False])
def test_lists_strips_and_fans_face_outwards(mode, order, triangles, is_indexed, read):
    file = Gltf(indices=order) if is_indexed else Gltf(np.array(CORNER[0])[order], None)
    file.primitive["mode"] = mode
    assert faces_of(read("a.gltf", file.text())) == upright(CORNER[0], triangles)


def sparse(file):
    places = {**file.view([1, 2, 3], "u1"), "componentType": 5121}
    del file.json["accessors"][0]["bufferView"]
    file.json["accessors"][0]["sparse"] = {
        "count": 3,
        "indices": places,
        "values": file.view(2 * np.eye(3), "f4"),
    }


def strided(file):
    rows = np.c_[np.full(4, 9), np.multiply(CORNER[0], 2), np.full(4, 9)]
    file.json["accessors"][0] |= {**file.view(rows, "f4", byteStride=20), "byteOffset": 4}


def quantised(file):
    file.primitive["attributes"]["POSITION"] = file.accessor(
        np.multiply(CORNER[0], 32767), "i2", normalized=True
    )
    file.json["extensionsRequired"] = ["KHR_mesh_quantization"]
    file.node["scale"] = [2, 2, 2]


def morphed(file):
    file.primitive["targets"] = [{"POSITION": file.accessor(np.multiply(CORNER[0], 4))}]
    file.json["meshes"][0]["weights"] = [0.25]


def skinned(file):
    file.primitive["attributes"]["JOINTS_0"] = file.accessor(np.zeros((4, 4)), "u1")
    file.primitive["attributes"]["WEIGHTS_0"] = file.accessor([[1, 0, 0, 0]] * 4)
    file.json["skins"] = [
        {"joints": [1], "inverseBindMatrices": file.accessor([np.diag([4, 4, 4, 1]).ravel()])}
    ]
    file.json["nodes"].append({"scale": [0.5, 0.5, 0.5]})
    file.json["scenes"][0]["nodes"].append(1)
    file.node |= {"skin": 0, "translation": [9, 9, 9]}


def instanced(file):
    file.node["extensions"] = {
        "EXT_mesh_gpu_instancing": {"attributes": {"SCALE": file.accessor([[2, 2, 2]])}}
    }


def under_a_camera_and_in_no_scene(file):
    file.json["nodes"].append({"camera": 0, "children": [0], "scale": [2, 2, 2]})
    del file.json["scenes"]


@pytest.mark.parametrize(
    "double", [sparse, strided, quantised, morphed, skinned, instanced, under_a_camera_and_in_no_scene]
)
def test_each_way_to_double_a_gltf_mesh_doubles_it(double, read):
    double(file := Gltf())
    assert faces_of(read("a.gltf", file.text())) == upright(np.multiply(CORNER[0], 2))


def gltf_with(**entries):
    return json.dumps(json.loads(Gltf().text()) | entries)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.gltf", gltf_with(extensionsRequired=["KHR_draco_mesh_compression"]), "needs KHR_draco"),
        ("a.gltf", gltf_with(asset={"version": "1.0"}), "glTF 1.0"),
        ("a.glb", b"glTF" + struct.pack("<3I", 1, 0, 0), "glTF 1"),
        ("a.gltf", Gltf().text("https://robots.invalid/a.bin"), "no .bin file beside it"),
        ("a.gltf", Gltf().text("robot.urdf"), "no .bin file beside it"),
        ("a.gltf", Gltf().text("data:;base64,AAAA"), "shorter than it says"),
        ("a.obj", CORNER_OBJ + "f 0 1 2", "vertex that the file lacks"),
        ("a.obj", CORNER_OBJ + "f -5 1 2", "vertex that the file lacks"),
        ("a.obj", CORNER_OBJ + "v 0,5 1 2", "line 9 has 'v 0,5"),
        ("a.obj", CORNER_OBJ + "surf 0 1 0 1 1 2 3 4", "free-form"),
        ("a.stl", BINARY_STL[:-20], "as many as its header says"),
        (
            "a.dae",
            COLLADA.replace("<translate>", "<skew>45 0 1 0 1 0 0</skew><translate>"),
            "<skew> in its node 'n'",
        ),
        (
            "a.dae",
            COLLADA.replace("</node>", '<instance_geometry url="#gone"/></node>'),
            "<instance_geometry>",
        ),
        ("a.dae", COLLADA.replace('"0.001"', '"0,001"'), "0,001"),
    ],
    ids=range(14),
)
def test_a_mesh_that_would_come_out_wrong_is_named_with_the_cause(name, content, words, read):
    with pytest.warns(rbsim.ModelWarning, match=f"{name}.*{words}"):
        assert read(name, content) == ()
