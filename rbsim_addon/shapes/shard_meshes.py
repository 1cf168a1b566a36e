"""An object's mesh made ready for cutting, and the meshes of its shards, which look as it did."""

from __future__ import annotations

import math
from typing import Any

import bmesh
import bpy
import numpy as np
from mathutils import Matrix

import rbsim

from ..blender import messages
from ..blender.bulk_values import rows_of
from ..blender.units import Array

# Of its size: vertices that are nearer than this are one. Text and imported meshes come in loose faces.
_WELD = 1e-6
_LAYERS = {"FLOAT2": ("vector", 2), "FLOAT_COLOR": ("color", 4), "BYTE_COLOR": ("color", 4)}


class Whole:
    """The evaluated mesh of an object, closed and under a linear map.

    Attributes:
        solid: what is to be cut.
    """

    def __init__(self, obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph, linear: Array) -> None:
        evaluated: Any = obj.evaluated_get(depsgraph)
        try:
            if (shown := evaluated.to_mesh()) is None or not shown.polygons:
                raise messages.refusal(
                    obj, "has no faces, so there is nothing to cut. Realize any instances."
                )
            normals = rows_of(shown.corner_normals, "vector", 3) @ np.linalg.inv(linear)
            space = obj.data if obj.type == "MESH" else shown
            self._texture_space = linear @ space.texspace_location[:], np.abs(linear) @ space.texspace_size[:]
            mesh = _closed(obj, shown, normals, linear)
        finally:
            evaluated.to_mesh_clear()
        self._materials = [slot.material for slot in obj.material_slots] or [None]
        triangles, vertices = mesh.loop_triangles, rows_of(mesh.vertices, "co", 3).astype(float)
        corners, loops = (rows_of(triangles, name, 3, np.int32) for name in ("vertices", "loops"))
        self.solid = rbsim.Mesh(vertices, corners, name=obj.name)
        self._corners, self._slots = (
            vertices[corners],
            rows_of(triangles, "material_index", 1, np.int32)[:, 0],
        )
        self._normals = rows_of(mesh.attributes["rbsim_normal"].data, "vector", 3)[loops]
        self._layers = {
            (layer.name, layer.data_type): rows_of(layer.data, *_LAYERS[layer.data_type])[
                loops if layer.domain == "CORNER" else corners
            ]
            for layer in mesh.attributes
            if layer.data_type in _LAYERS
            and layer.domain in ("CORNER", "POINT")
            and not layer.name.startswith(".")
        }
        self._rendered_map = next((layer.name for layer in mesh.uv_layers if layer.active_render), None)
        self._size = float(np.ptp(vertices, axis=0).max())
        bpy.data.meshes.remove(mesh)

    def mesh_of(
        self, shard: rbsim.Shard, origin: Array, name: str, inner: bpy.types.Material
    ) -> bpy.types.Mesh:
        mesh: Any = bpy.data.meshes.new(name)
        mesh.from_pydata((shard.vertices - origin).tolist(), [], shard.triangles.tolist(), shade_flat=False)
        for material in (*self._materials, inner):
            mesh.materials.append(material)
        corners, is_outer = shard.vertices[shard.triangles], shard.sources >= 0
        sources = shard.sources[is_outer]
        mesh.polygons.foreach_set(
            "material_index", np.where(is_outer, self._slots[shard.sources], len(self._materials)).astype("i")
        )
        shares = _shares(self._corners[sources], corners[is_outer])
        flat = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        for (label, kind), values in self._layers.items():
            own = (
                _projected(corners, flat) / self._size if kind == "FLOAT2" else np.ones((len(corners), 3, 4))
            )
            own[is_outer] = shares @ values[sources]
            mesh.attributes.new(label, kind, "CORNER").data.foreach_set(
                _LAYERS[kind][0], own.astype("f").ravel()
            )
        if self._rendered_map:
            mesh.uv_layers.active = mesh.uv_layers[self._rendered_map]
            mesh.uv_layers.active.active_render = True
        normals = np.repeat(flat[:, None], 3, axis=1)
        outer = shares @ self._normals[sources]
        # A filled hole has none of its own.
        normals[is_outer] = np.where(outer.any(axis=2, keepdims=True), outer, normals[is_outer])
        normals /= np.maximum(np.linalg.norm(normals, axis=2, keepdims=True), 1e-300)
        mesh.set_sharp_from_angle(angle=math.radians(1))
        mesh.normals_split_custom_set(normals.reshape(-1, 3).tolist())
        mesh.use_auto_texspace = False
        mesh.texspace_location, mesh.texspace_size = self._texture_space[0] - origin, self._texture_space[1]
        return mesh  # type: ignore[no-any-return]


def _closed(obj: bpy.types.Object, shown: Any, normals: Array, linear: Array) -> Any:
    """A new mesh, which has the normals as an attribute."""
    work: Any = bmesh.new()
    work.from_mesh(shown)
    layer = work.loops.layers.float_vector.new("rbsim_normal")
    for loop, normal in zip(
        (loop for face in work.faces for loop in face.loops), normals.tolist(), strict=True
    ):
        loop[layer] = normal
    work.transform(Matrix(linear.tolist()).to_4x4())
    size = np.ptp([vertex.co[:] for vertex in work.verts], axis=0).max()
    rims = {vertex for edge in work.edges if edge.is_boundary for vertex in edge.verts}
    bmesh.ops.remove_doubles(
        work, verts=[vertex for vertex in work.verts if vertex in rims], dist=_WELD * size
    )
    if filled := bmesh.ops.holes_fill(work, edges=work.edges[:], sides=0)["faces"]:
        messages.warn(obj, f"is open, so its shards have its holes filled: {len(filled)}.")
    for loop in (loop for face in filled for loop in face.loops):
        loop[layer] = (0, 0, 0)
    work.to_mesh(mesh := bpy.data.meshes.new(obj.name))
    work.free()
    return mesh


def _shares(triangles: Array, points: Array) -> Array:
    """(n, 3, 3): the barycentric coordinates of three points in each triangle."""
    along = (points - triangles[:, :1]) @ np.linalg.pinv(triangles[:, 1:] - triangles[:, :1])
    return np.concatenate([1 - along.sum(axis=2, keepdims=True), along], axis=2)


def _projected(corners: Array, normals: Array) -> Array:
    """Each triangle as seen along the axis that it faces most."""
    axes = (np.abs(normals).argmax(axis=1)[:, None, None] + np.array([1, 2])) % 3
    return np.take_along_axis(corners, axes, axis=2)
