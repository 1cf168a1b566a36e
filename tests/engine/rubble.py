"""Scenes that are glued together, for tests and benchmarks."""

from contact_scenes import cube_mesh

import rbsim
from rbsim import Box, Fixed, Free, Mesh, Plane, Sphere


def box_mesh(size, center=(0, 0, 0)):
    return Mesh((cube := cube_mesh(size)).vertices + center, cube.triangles)


def add_shards(spec, mesh, pieces, seed=1, **matter):
    names = []
    for number, shard in enumerate(rbsim.fracture(mesh, pieces, seed=seed)):
        middle = shard.vertices.mean(axis=0)
        shape = Mesh(shard.vertices - middle, shard.triangles)
        names.append(spec.add_body(f"shard {number}", position=middle, shapes=[shape], **matter))
    return names


def struck_wall(pieces, size=(0.3, 6, 3), speed=30.0, radius=0.3, strength=2e5):
    """A steel ball meets the middle of a wall after a quarter of a second."""
    spec = rbsim.Spec()
    spec.add_body("floor", joint=Fixed(), shapes=[Plane()])
    shards = add_shards(spec, box_mesh(size, (0, 0, size[2] / 2)), pieces, density=2000, asleep=True)
    spec.add_glue(["floor", *shards], strength=strength)
    start = (-speed / 4 - radius - size[0] / 2, 0, size[2] / 2 + 0.3)
    spec.add_body(
        "ball", position=start, shapes=[Sphere(radius)], density=7800, joint=Free(velocity=(speed, 0, 0))
    )
    return spec, shards


def cantilever(strength, count=8, length=2.0, width=0.15, height=0.1, turn=(1, 0, 0, 0), **matter):
    """Blocks that stand out from a wall. `turn` turns the whole scene, gravity too."""
    rotation = rbsim.rotations.Rotation(turn)
    spec = rbsim.Spec(rotation.apply((0, 0, -9.81)))
    spec.add_body(
        "wall",
        joint=Fixed(),
        shapes=[Box((0.2, 1, 1))],
        position=rotation.apply((-0.1, 0, 0)),
        orientation=turn,
    )
    for place in range(count):
        position = rotation.apply(((place + 0.5) * length / count, 0, 0))
        shape = Box((length / count, width, height))
        spec.add_body(f"block {place}", position=position, orientation=turn, shapes=[shape], **matter)
    spec.add_glue(spec.bodies, strength=strength)
    return spec
