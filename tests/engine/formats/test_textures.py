"""Textures from mesh files and URDF materials, and how they lie on shapes."""

import base64
import json

import numpy as np
import pytest
from mjcf_files import PAINT
from robot_files import noting, one_arm, shape, write

import rbsim
from rbsim.geometry.outlines import triangles_of

# In each file, a corner's place in the texture is (x / 2, y / 4).
CORNERS = np.array([(0, 0, 0), (2, 0, 0), (2, 4, 0), (0, 4, 0)], dtype="<f4")
OBJ = "mtllib a.mtl\nv 0 0 0\nv 2 0 0\nv 2 4 0\nv 0 4 0\n"
OBJ += "vt 1 1\nvt 0 0\nvt 0 1\nvt 1 0\nusemtl m\nf 1/2 2/-1 3/1/1 4/3\n"
DAE = """<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<library_images><image id="i"><init_from>{}</init_from></image></library_images>
<library_effects><effect id="e"><profile_COMMON>
<newparam sid="u"><surface type="2D"><init_from>i</init_from></surface></newparam>
<newparam sid="s"><sampler2D><source>u</source></sampler2D></newparam>
<technique sid="t"><lambert><diffuse><texture texture="s" texcoord="c"/></diffuse></lambert></technique>
</profile_COMMON></effect></library_effects>
<library_materials><material id="m"><instance_effect url="#e"/></material></library_materials>
<library_geometries><geometry id="g"><mesh>
<source id="p"><float_array id="pa" count="12">0 0 0 2 0 0 2 4 0 0 4 0</float_array><technique_common>
<accessor source="#pa" count="4" stride="3"><param name="X"/><param name="Y"/><param name="Z"/></accessor>
</technique_common></source>
<source id="t"><float_array id="ta" count="8">1 1 0 0 0 1 1 0</float_array><technique_common>
<accessor source="#ta" count="4" stride="2"><param name="S"/><param name="T"/></accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<polylist count="1" material="m"><input semantic="VERTEX" source="#v" offset="0"/>
<input semantic="TEXCOORD" source="#t" offset="1" set="0"/><vcount>4</vcount><p>0 1 1 3 2 0 3 2</p></polylist>
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="z"><node><instance_geometry url="#g"><bind_material><technique_common>
<instance_material symbol="m" target="#m"/></technique_common></bind_material></instance_geometry></node>
</visual_scene></library_visual_scenes><scene><instance_visual_scene url="#z"/></scene></COLLADA>"""


def gltf(image):
    data = (
        (CORNERS[:, [0, 2, 1]] * np.float32([1, 1, -1])).tobytes()
        + np.float32([0, 1, 1, 1, 1, 0, 0, 0]).tobytes()
        + PAINT
    )
    views = [(0, 48), (48, 32), (80, len(PAINT))]
    return json.dumps(
        {
            "asset": {"version": "2.0"},
            "buffers": [{"uri": "data:;base64," + base64.b64encode(data).decode()}],
            "bufferViews": [{"buffer": 0, "byteOffset": start, "byteLength": size} for start, size in views],
            "accessors": [
                {"bufferView": it, "componentType": 5126, "count": 4, "type": f"VEC{3 - it}"} for it in (0, 1)
            ],
            "images": [image],
            "textures": [{"source": 0}],
            "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
            "meshes": [
                {"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "mode": 6, "material": 0}]}
            ],
            "nodes": [{"mesh": 0}],
        }
    )


def load(tmp_path, files, material=""):
    write(tmp_path / "my paint.png", PAINT)
    for name, content in files.items():
        write(tmp_path / name, content)
    visual = shape("visual", f'<mesh filename="{next(iter(files))}" scale="-1 1 1"/>', material)
    spec, notes = noting(rbsim.load_urdf, write(tmp_path / "r.urdf", one_arm(visual)))
    (mesh,) = list(spec.bodies.values())[-1].shapes
    return mesh, " ".join(notes)


@pytest.mark.parametrize(
    ("files", "material"),
    [
        ({"a.obj": OBJ, "a.mtl": "newmtl m\nKd 0 0 0\nmap_Kd my paint.png"}, ""),
        ({"a.obj": OBJ, "a.mtl": "newmtl m\nmap_Kd -s 1 1 1 -clamp off C:\\Users\\me\\My Paint.PNG"}, ""),
        ({"a.obj": OBJ}, '<material name="m"><texture filename="package://robot/my paint.png"/></material>'),
        ({"a.dae": DAE.format("./my%20paint.png")}, ""),
        ({"a.gltf": gltf({"uri": "my%20paint.png"})}, ""),
        ({"a.gltf": gltf({"bufferView": 2})}, ""),
        ({"a.gltf": gltf({"uri": "data:image/png;base64," + base64.b64encode(PAINT).decode()})}, ""),
    ],
)
def test_a_mirrored_mesh_keeps_its_texture_on_the_same_corners(files, material, tmp_path):
    mesh, notes = load(tmp_path, files, material)
    assert (mesh.texture.data, mesh.color, notes) == (PAINT, None, "")
    assert mesh.uv == pytest.approx(mesh.vertices[mesh.triangles][..., :2] / (-2, 4))


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("gone.png", "was not found"),
        ("a.obj", "no PNG or JPEG"),
        ("http://example.invalid/a.png", "never fetched"),
    ],
)
def test_a_texture_that_cannot_be_had_is_named_and_costs_no_geometry(name, words, tmp_path):
    mesh, notes = load(tmp_path, {"a.obj": OBJ, "a.mtl": f"newmtl m\nKd 1 0 0\nmap_Kd {name}"})
    assert words in notes and (mesh.texture, mesh.color, len(mesh.triangles)) == (None, (1, 0, 0, 1), 2)


@pytest.mark.parametrize(
    "solid", [rbsim.Box((1, 2, 3)), rbsim.Sphere(2), rbsim.Capsule(1, 3), rbsim.Cylinder(1, 3)]
)
def test_a_texture_covers_a_primitive_unmirrored_and_without_a_smeared_seam(solid):
    corners = triangles_of([solid])
    uv = rbsim.texture_coordinates(solid, corners)
    assert (uv.min(), uv.max()) == pytest.approx((0, 1))
    first, second = (uv[:, 1:] - uv[:, :1]).transpose(1, 2, 0)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    is_side = np.abs(normals[:, :2]).max(axis=1) > 1e-9
    assert ((first[0] * second[1] - first[1] * second[0])[is_side] > 0).all()
    assert isinstance(solid, rbsim.Box) or np.ptp(uv[is_side, :, 0], axis=1).max() < 0.05
