"""Cutting meshes into shards, and the faces that those share."""

import manifold3d
import numpy as np
import pytest
from rubble import add_shards, box_mesh

import rbsim


def volume_of(vertices, triangles):
    return np.linalg.det(np.asarray(vertices)[triangles]).sum() / 6


def mesh_of(solid):
    found = solid.to_mesh64()
    return rbsim.Mesh(found.vert_properties, found.tri_verts)


BALL = manifold3d.Manifold.sphere(1, 24)
RING = manifold3d.CrossSection.circle(0.2, 12).translate((1, 0)).revolve(24)


@pytest.mark.parametrize(
    "solid", [BALL, RING, BALL - BALL.scale((0.9, 0.9, 0.9)), BALL + RING.translate((3, 0, 0))]
)
@pytest.mark.parametrize("pieces", [1, 3, 40])
def test_shards_fill_the_mesh_and_know_which_of_its_faces_they_have(solid, pieces):
    mesh = mesh_of(solid)
    shards = rbsim.fracture(mesh, pieces, seed=pieces)
    assert len(shards) >= pieces
    assert sum(volume_of(shard.vertices, shard.triangles) for shard in shards) == pytest.approx(
        solid.volume(), rel=1e-8
    )
    areas = np.zeros(len(mesh.triangles) + 1)
    for shard in shards:
        corners = shard.vertices[shard.triangles]
        np.add.at(
            areas,
            shard.sources,
            np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1),
        )
    corners = mesh.vertices[mesh.triangles]
    assert areas[:-1] == pytest.approx(
        np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1),
        abs=1e-7,
    )


def test_shards_are_smaller_near_the_centre_and_the_same_for_a_seed():
    shards, again = (rbsim.fracture(box_mesh((4, 4, 0.2)), 200, seed=5, center=(1, 1, 0)) for _ in range(2))
    distances = np.array([np.linalg.norm(shard.vertices.mean(axis=0) - (1, 1, 0)) for shard in shards])
    volumes = np.array([volume_of(shard.vertices, shard.triangles) for shard in shards])
    assert len(shards) == 200 and volumes[distances < 0.5].mean() < volumes[distances > 2].mean() / 10
    assert all(np.array_equal(one.vertices, other.vertices) for one, other in zip(shards, again, strict=True))


def test_glue_covers_every_cut_once():
    spec = rbsim.Spec()
    names = add_shards(spec, box_mesh((1, 2, 0.5), (100, 0, 0)), 60)
    spec.add_glue(names)
    surface = 0
    for name in names:
        corners = (mesh := spec.bodies[name].shapes[0]).vertices[mesh.triangles]
        surface += (
            np.linalg.norm(
                np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1
            ).sum()
            / 2
        )
    assert sum(hold.patch.area for hold in spec.compile().holds) == pytest.approx((surface - 7) / 2, rel=1e-4)


def test_an_open_mesh_is_refused():
    mesh = box_mesh((1, 1, 1))
    with pytest.raises(rbsim.ModelError, match="not closed"):
        rbsim.fracture(rbsim.Mesh(mesh.vertices, mesh.triangles[1:]), 5)
