"""A run as a glTF file, read back by the format's own rules and by trimesh."""

import base64
import json
import math
import struct

import numpy as np
import pytest
import trimesh
from shown_scenes import CORNER, ODD_NAME, QUARTERS, menagerie

import rbsim
from rbsim.rotations import Rotation

Z_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])


class Gltf:
    def __init__(self, path):
        data = path.read_bytes()
        if path.suffix == ".glb":
            assert struct.unpack("<4sII", data[:12]) == (b"glTF", 2, len(data))
            end = 20 + struct.unpack("<I", data[12:16])[0]
            self.tree, self.buffer = json.loads(data[20:end]), data[end + 8 :]
        else:
            self.tree = json.loads(data)
            self.buffer = base64.b64decode(self.tree["buffers"][0]["uri"].partition(",")[2])
        self.nodes = {node["name"]: node for node in self.tree["nodes"]}
        self.keys = {}
        for animation in self.tree.get("animations", ()):
            for channel in animation["channels"]:
                sampler, target = animation["samplers"][channel["sampler"]], channel["target"]
                name = self.tree["nodes"][target["node"]]["name"]
                self.keys[name, target["path"]] = (
                    self.rows(sampler["input"])[:, 0],
                    self.rows(sampler["output"]),
                )

    def view(self, number):
        view = self.tree["bufferViews"][number]
        return self.buffer[view["byteOffset"] :][: view["byteLength"]]

    def rows(self, number):
        accessor = self.tree["accessors"][number]
        kind = {5126: "<f4", 5123: "<u2", 5125: "<u4"}[accessor["componentType"]]
        return np.frombuffer(self.view(accessor["bufferView"]), kind).reshape(accessor["count"], -1)

    def at(self, name, path, time):
        if (name, path) not in self.keys:
            return np.array(self.nodes[name].get(path, (0, 0, 0, 1) if path == "rotation" else (0, 0, 0)))
        times, rows = self.keys[name, path]
        return np.array([np.interp(time, times, column) for column in rows.T])

    def turn(self, name, time):
        return Z_UP @ Rotation(np.roll(self.at(name, "rotation", time), 1)).as_matrix() @ Z_UP.T

    def primitive(self, name):
        node = self.nodes[name]
        node = node if "mesh" in node else self.tree["nodes"][node["children"][-1]]
        return self.tree["meshes"][node["mesh"]]["primitives"][0]

    def attribute(self, name, which):
        return self.rows(self.primitive(name)["attributes"][which])


@pytest.fixture(scope="module")
def run():
    return rbsim.simulate(menagerie().compile(), 0.5, fps=24)


@pytest.fixture
def saved(tmp_path):
    def save_and_read(given, name="run.glb", **options):
        run = rbsim.simulate(given.compile(), 0.5, fps=8) if isinstance(given, rbsim.Spec) else given
        run.save_gltf(tmp_path / name, **options)
        return Gltf(tmp_path / name)

    return save_and_read


def standing(*shapes):
    spec = rbsim.Spec()
    for number, shape in enumerate(shapes):
        spec.add_body(f"body {number}", joint=rbsim.Fixed(), shapes=[shape], position=(number, 0, 0))
    return spec


@pytest.mark.parametrize("name", ["run.glb", "run.gltf"])
def test_each_body_is_a_node_that_has_its_pose_at_each_sample(run, saved, name, tmp_path):
    file = saved(run, name)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert len(file.nodes) == len(file.tree["nodes"]) and len(file.tree["animations"]) == 1
    for body in run.body_names:
        for time, position, turn in zip(run.time, run.position(body), run.orientation(body), strict=True):
            assert Z_UP @ file.at(body, "translation", time) == pytest.approx(position, abs=1e-5)
            assert file.turn(body, time) == pytest.approx(Rotation(turn).as_matrix(), abs=2e-5)


def test_what_spins_more_than_a_turn_between_samples_keeps_its_speed(run, saved):
    file = saved(run)
    onto_x = Rotation.from_rotation_vector((0, math.pi / 2, 0)).as_matrix()
    for name, mount, speed in (("top", np.eye(3), 200), ("fan", onto_x, 300)):
        for time in np.random.default_rng(1).uniform(0, 0.5, 20):
            expected = mount @ Rotation.from_rotation_vector((0, 0, speed * time)).as_matrix()
            # The test blends linearly, where a reader would go along the arc.
            assert file.turn(name, time) == pytest.approx(expected, abs=0.02)
    assert file.tree["nodes"].index(file.nodes["fan"]) in file.nodes["craft"]["children"]


def test_what_stands_has_no_keys_and_what_appears_is_unseen_until_then(run, saved):
    file = saved(run)
    assert not {("ground", "translation"), ("ground", "rotation"), ("top", "translation")} & file.keys.keys()
    times, scales = file.keys["late", "scale"]
    assert times.tolist() == [0, 0.25] and scales[:, 0] == pytest.approx([0, 1], abs=1e-5)
    assert file.keys["late", "translation"][0][:2].tolist() == [0, 0.25]
    assert "animations" not in saved(standing(CORNER)).tree


def test_colours_textures_and_shared_meshes(run, saved):
    file = saved(run)
    assert file.nodes["shard"]["mesh"] == file.nodes["late"]["mesh"]
    assert file.primitive("brick")["attributes"] == file.primitive("craft")["attributes"]
    assert (len(file.nodes["brick"]["children"]), len(file.nodes[ODD_NAME]["children"])) == (1, 2)
    material = file.tree["materials"][file.primitive("brick")["material"]]
    assert material["pbrMetallicRoughness"]["baseColorFactor"] == [0.8, 0.1, 0.2, 0.5]
    assert material["alphaMode"] == "BLEND"
    (image,) = file.tree["images"]
    assert file.view(image["bufferView"]) == QUARTERS.data
    # The image's top is at the ball's.
    heights, down = file.attribute("top", "POSITION")[:, 1], file.attribute("top", "TEXCOORD_0")[:, 1]
    assert down == pytest.approx(np.arccos(heights) / math.pi, abs=1e-5)


@pytest.mark.parametrize(
    ("shape", "volume"),
    [
        (rbsim.Box((0.3, 0.2, 0.1), position=(1, 2, 3), orientation=(0.9, 0.1, 0.3, -0.3)), 0.006),
        (rbsim.Sphere(0.5, position=(0, 1, 2)), math.pi / 6),
        (rbsim.Cylinder(0.1, 2, orientation=(0.5, 0.5, 0.7, 0.1)), 0.02 * math.pi),
        (rbsim.Capsule(0.3, 1, orientation=(0.5, 0.5, 0.7, 0.1)), 0.126 * math.pi),
        (CORNER, 0.008 / 6),
    ],
)
def test_trimesh_finds_each_solid_closed_and_with_its_mass_in_place(saved, tmp_path, shape, volume):
    saved(spec := standing(shape))
    scene = trimesh.load(tmp_path / "run.glb")
    pose, name = scene.graph[scene.graph.nodes_geometry[0]]
    own = scene.geometry[name]
    mesh = trimesh.Trimesh(trimesh.transform_points(own.vertices, pose) @ Z_UP.T, own.faces)
    matter = rbsim.mass_properties(spec.bodies["body 0"])
    assert mesh.is_watertight and mesh.volume == pytest.approx(volume, rel=0.02)
    assert mesh.center_mass == pytest.approx(matter.center_of_mass, abs=1e-5)
    assert mesh.moment_inertia * 1000 == pytest.approx(matter.inertia, rel=0.04, abs=1e-6)


def test_normals_are_smooth_round_a_drum_and_sharp_at_its_rims(saved):
    drum = trimesh.creation.cylinder(1, 2, sections=40)
    # As in an STL file, with no vertex shared, and with a triangle of no area.
    corners = np.r_[drum.triangles.reshape(-1, 3), np.zeros((3, 3))]
    soup = rbsim.Mesh(corners, np.arange(len(corners)).reshape(-1, 3), decorative=True)
    file = saved(standing(rbsim.Cylinder(1, 2), soup, rbsim.Sphere(2)))
    for name, sides in (("body 0", 48), ("body 1", 40)):
        points, normals = (file.attribute(name, which) for which in ("POSITION", "NORMAL"))
        is_wall = np.abs(normals[:, 1]) < 0.5
        assert is_wall.sum() == 2 * sides
        assert normals[is_wall] == pytest.approx(points[is_wall] * (1, 0, 1), abs=1e-6)
        assert normals[~is_wall] == pytest.approx(np.sign(points[~is_wall]) * (0, 1, 0), abs=1e-6)
    assert file.attribute("body 2", "NORMAL") == pytest.approx(file.attribute("body 2", "POSITION"), abs=1e-6)


def test_a_plane_lies_under_all_of_the_motion(run, saved):
    corners = saved(run).attribute("ground", "POSITION") @ Z_UP.T
    places = run.poses()[..., :2].reshape(-1, 2)
    assert (corners[:, :2].min(axis=0) < places).all() and (places < corners[:, :2].max(axis=0)).all()


def test_a_deforming_mesh_takes_each_of_its_shapes(saved):
    spec = standing(CORNER)
    spec.add_deformation("body 0", [0, 0.25, 0.5], [CORNER.vertices * size for size in (1, 3, 2)])
    file = saved(spec)
    times, weights = file.keys["body 0", "weights"]
    shifts = np.array([file.rows(target["POSITION"]) for target in file.primitive("body 0")["targets"]])
    points = file.attribute("body 0", "POSITION")
    assert times.tolist() == [0, 0.25, 0.5]
    assert points + np.tensordot(weights.reshape(3, 3), shifts, 1) == pytest.approx(
        np.multiply.outer((1, 3, 2), points)
    )


def test_a_loaded_run_needs_its_spec_and_a_wrong_suffix_is_refused(run, saved, tmp_path):
    run.save_npz(tmp_path / "run.npz")
    loaded = rbsim.load_trajectory(tmp_path / "run.npz")
    assert saved(loaded, spec=menagerie()).buffer == saved(run).buffer
    with pytest.raises(rbsim.SimulationError, match="Give the Spec"):
        saved(loaded)
    with pytest.raises(rbsim.SimulationError, match=r"must end in \.glb or \.gltf"):
        run.save_gltf(tmp_path / "run.npz")
    assert rbsim.load_trajectory(tmp_path / "run.npz").body_names == run.body_names
