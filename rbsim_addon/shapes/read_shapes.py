"""An object's evaluated geometry as engine shapes."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import bpy
import numpy as np
from numpy.typing import NDArray

import rbsim

from ..blender import matrices, messages
from ..blender.bulk_values import rows_of
from ..blender.units import Array, Units, typed_vector
from ..scene import hierarchy
from ..scene.unbaked_poses import Pose, Poses

SURFACE_TYPES = ("MESH", "CURVE", "SURFACE", "FONT", "META")
# How far from round the bounds of a coarse ball or cylinder may be; an icosahedron's are 15% off.
FACETING = 0.16
_GRAIN = 2.0**-40


class Surface(NamedTuple):
    vertices: Array
    triangles: NDArray[np.int32]


def surfaces(
    depsgraph: bpy.types.Depsgraph, objects: Collection[bpy.types.Object]
) -> dict[bpy.types.Object, Surface]:
    """The faces of each object that has any, with modifiers and instances, in its own frame."""
    pieces: dict[bpy.types.Object, list[Surface]] = defaultdict(list)
    of_meshes: dict[int, list[Surface]] = {}
    for obj in objects:
        evaluated = obj.evaluated_get(depsgraph)
        # Objects that show one mesh as it is have the same evaluated data.
        key = (evaluated.data if obj.type == "MESH" and obj.mode == "OBJECT" else evaluated).as_pointer()
        if key not in of_meshes:
            of_meshes[key] = faces_of(evaluated)
        pieces[obj] += of_meshes[key]
    instancers = {
        obj for obj in objects if (obj.is_instancer or obj.modifiers) and not hierarchy.is_emitter(obj)
    }
    for instance in depsgraph.object_instances if instancers else ():
        owner = instance.parent.original if instance.is_instance else None
        if owner not in instancers or instance.particle_system:
            continue
        # A curve or a text lists its own surface as an instance.
        if owner.type != "MESH" and instance.object.original == owner and instance.persistent_id[0] == 0:
            continue
        place = np.linalg.pinv(np.array(instance.parent.matrix_world)) @ np.array(instance.matrix_world)
        if instance.object.type == "MESH":
            pieces[owner] += [moved(piece, place) for piece in faces_of(instance.object)]
    return {obj: joined(found) for obj, found in pieces.items() if found}


def shapes_in(
    frame: Array,
    parts: Iterable[bpy.types.Object],
    faces: dict[bpy.types.Object, Surface],
    poses: Poses,
    units: Units,
) -> list[rbsim.Shape]:
    """The shapes of the parts that have faces, in the frame whose rigid world matrix is `frame`."""
    return [
        _shape_of(part, faces[part], *placement(frame, poses[part], units)) for part in parts if part in faces
    ]


def placement(frame: Array, part: Pose, units: Units) -> tuple[Array, Array]:
    """The matrix from a part's frame to `frame`, in metres, and the rotation in it."""
    place = np.linalg.inv(frame) @ part.world
    place[:3] *= units.metres
    # Without the round-off of its place in the world, a mesh that is moved or copied is not prepared again.
    grain = _GRAIN * 2.0 ** round(math.log2(np.abs(place[:3, :3]).max() or 1.0))
    grains = np.array([grain, grain, grain, _GRAIN])
    place[:3] = np.rint(place[:3] / grains) * grains + 0.0
    return place, axes_in(frame, part)


def axes_in(frame: Array, part: Pose) -> Array:
    return frame[:3, :3].T @ part.rotation


def _shape_of(obj: bpy.types.Object, surface: Surface, place: Array, axes: Array) -> rbsim.Shape:
    material = obj.active_material
    looks: dict[str, Any] = {
        "name": obj.name,
        "decorative": not obj.rbsim.use_shape,
        "visible": not obj.hide_render,
        "color": material and typed_vector(material.diffuse_color).clip(0, 1),
    }
    kind = obj.rbsim.shape
    if kind != "MESH":
        if primitive := _primitive(kind, surface.vertices, place, axes, looks):
            return primitive
        if obj.rbsim.use_shape:
            messages.warn(
                obj,
                f"is stretched so that no {kind.lower()} fits it, and counts as its mesh. "
                "Scale it evenly, or set its Shape to Mesh.",
            )
    return rbsim.Mesh(*moved(surface, place), **looks)


def _primitive(
    kind: str, vertices: Array, place: Array, axes: Array, looks: dict[str, Any]
) -> rbsim.Shape | None:
    low, high = typed_vector(vertices.min(axis=0)), typed_vector(vertices.max(axis=0))
    pose: dict[str, Any] = {
        "position": place[:3, :3] @ (low + high) / 2 + place[:3, 3],
        "orientation": matrices.quaternion_of(axes),
    }
    if kind == "PLANE":
        return rbsim.Plane(**pose, **looks)
    scale = np.linalg.norm(place[:3, :3], axis=0)
    size = scale * (high - low)
    if not size.all() or (np.abs(np.abs(axes.T @ place[:3, :3]) / scale - np.eye(3)) > 1e-4).any():
        return None
    if kind == "BOX":
        return rbsim.Box(size, **pose, **looks)
    across = slice(2 if kind == "CYLINDER" else 3)
    widths = size if kind == "SPHERE" else size[:2]
    is_even = np.ptp(scale[across]) <= matrices.ROUND_OFF * scale[0]
    if np.ptp(widths) > (FACETING if is_even else matrices.ROUND_OFF) * widths.max():
        return None
    radius = widths.max() / 2
    if kind == "SPHERE":
        return rbsim.Sphere(radius, **pose, **looks)
    if kind == "CYLINDER":
        return rbsim.Cylinder(radius, size[2], **pose, **looks)
    if not is_even or size[2] < 2 * radius * (1 - matrices.ROUND_OFF):
        return None
    return rbsim.Capsule(radius, max(size[2] - 2 * radius, 0.0), **pose, **looks)


def faces_of(evaluated: bpy.types.Object) -> list[Surface]:
    if evaluated.type not in SURFACE_TYPES:
        return []
    try:
        mesh = evaluated.to_mesh()
        if mesh is None or not mesh.polygons:
            return []
        vertices, triangles = (
            rows_of(mesh.vertices, "co", 3),
            rows_of(mesh.loop_triangles, "vertices", 3, np.int32),
        )
        return [Surface(vertices.astype(float), triangles)]
    finally:
        evaluated.to_mesh_clear()


def moved(surface: Surface, place: Array) -> Surface:
    # A mirror turns the faces inside out, which would make this piece a hole among the others.
    (xx, xy, xz, _), (yx, yy, yz, _), (zx, zy, zz, _), _ = place.tolist()
    winding = -1 if xx * (yy * zz - yz * zy) + xy * (yz * zx - yx * zz) + xz * (yx * zy - yy * zx) < 0 else 1
    return Surface(surface.vertices @ place[:3, :3].T + place[:3, 3], surface.triangles[:, ::winding])


def joined(pieces: list[Surface]) -> Surface:
    if len(pieces) == 1:
        return pieces[0]
    offsets = np.cumsum([0] + [len(piece.vertices) for piece in pieces])
    triangles = [piece.triangles + offset for piece, offset in zip(pieces, offsets, strict=False)]
    return Surface(np.concatenate([piece.vertices for piece in pieces]), np.concatenate(triangles))
