"""Meshes and materials that show engine shapes. A primitive fills its bounds exactly, and so reads back."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

import rbsim

from ..blender.units import Array

SEGMENTS = 48
PLANE_SIZE = 10.0

Faces = list[list[int]]
# Of a solid of revolution: (radius, height) from the bottom up. It starts and ends on the axis.
Outline = list[tuple[float, float]]


def mesh_of(shape: rbsim.Shape, name: str, metres: float) -> bpy.types.Mesh:
    vertices, faces = _geometry(shape)
    if shape.texture is None:
        material = None if shape.color is None else material_of(tuple(shape.color))
        return _mesh(name, vertices / metres, faces, material)
    mesh = _mesh(name, vertices / metres, faces, _textured_material(shape.texture, shape.color))
    # Triangles count as quads, whose last corner comes twice.
    sizes = np.array(list(map(len, faces)))
    padded = [face + face[-1:] * (sizes.max() - len(face)) for face in faces] if np.ptp(sizes) else faces
    uv = rbsim.texture_coordinates(shape, vertices[np.array(padded)])
    mesh.uv_layers.new().uv.foreach_set("vector", uv[np.arange(sizes.max()) < sizes[:, None]].ravel())
    return mesh


def lathed_mesh(
    name: str, outline: Outline, material: bpy.types.Material, segments: int = SEGMENTS
) -> bpy.types.Mesh:
    return _mesh(name, *_revolved(outline, segments), material)


def link_mesh(name: str, pitch: float, radius: float) -> bpy.types.Mesh:
    """A link of a chain along z, of wire with this radius. It holds the next one a `pitch` further on."""
    turns, around = 2 * 7, 8
    angles = np.r_[np.linspace(0, math.pi, turns // 2), np.linspace(math.pi, math.tau, turns // 2)][:, None]
    across, bend = np.arange(around) * math.tau / around, 2.2 * radius
    reach, shift = (
        bend + radius * np.cos(across),
        np.repeat([1, -1], turns // 2)[:, None] * (pitch / 2 + radius - bend),
    )
    parts = reach * np.cos(angles), radius * np.sin(across) + 0 * angles, reach * np.sin(angles) + shift
    grid = np.arange(turns * around).reshape(turns, around)
    faces = np.stack([np.roll(grid, shift, (0, 1)) for shift in ((0, 0), (0, -1), (-1, -1), (-1, 0))], axis=2)
    mesh = _mesh(name, np.stack(parts, axis=2).reshape(-1, 3), faces.reshape(-1, 4).tolist(), None)
    mesh.shade_smooth()
    return mesh


def _mesh(name: str, vertices: Array, faces: Faces, material: bpy.types.Material | None) -> bpy.types.Mesh:
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(vertices.tolist(), [], faces)
    mesh.shade_smooth()
    mesh.set_sharp_from_angle(angle=math.radians(35))
    if material is not None:
        mesh.materials.append(material)
    return mesh


def material_of(color: Sequence[float], roughness: float = 0.35) -> bpy.types.Material:
    """Find or make the material of a colour. It is reused as long as the user leaves its colour alone."""
    name = "rbsim " + "".join(f"{round(255 * part):02X}" for part in color)
    for material in bpy.data.materials:
        if material.name.startswith(name) and np.allclose(material.diffuse_color[:], color):
            return material
    material = bpy.data.materials.new(name)
    material.diffuse_color, material.roughness = color, roughness
    shader = shader_of(material, "BSDF_PRINCIPLED")
    shader.inputs["Base Color"].default_value = color
    shader.inputs["Alpha"].default_value = color[3]
    shader.inputs["Roughness"].default_value = roughness
    shader.inputs["Specular IOR Level"].default_value = 0.2
    return material


def _textured_material(texture: rbsim.Texture, color: Any) -> bpy.types.Material:
    """Find or make the material of a texture in that tint. Its image is packed into the .blend."""
    image, tint = _packed_image(texture), tuple((1.0, 1.0, 1.0, 1.0) if color is None else color)
    for material in bpy.data.materials:
        known = material.node_tree.nodes if material.node_tree and material.name.startswith("rbsim ") else ()
        if any(getattr(node, "image", None) == image for node in known) and np.allclose(
            material.diffuse_color[:], tint
        ):
            return material
    material = bpy.data.materials.new(f"rbsim {texture.name}")
    material.diffuse_color, material.roughness = tint, 0.5
    shader = shader_of(material, "BSDF_PRINCIPLED")
    shader.inputs["Alpha"].default_value, shader.inputs["Specular IOR Level"].default_value = tint[3], 0.2
    tree: Any = material.node_tree
    nodes, links = tree.nodes, tree.links
    source = nodes.active = nodes.new("ShaderNodeTexImage")
    source.image, source.location, shown = image, (-600, 300), source.outputs["Color"]
    if min(tint[:3]) < 1:
        mix = nodes.new("ShaderNodeMix")
        mix.data_type, mix.blend_type, mix.location = "RGBA", "MULTIPLY", (-250, 300)
        first, second = (socket for socket in mix.inputs if socket.type == "RGBA")
        mix.inputs[0].default_value, second.default_value = 1.0, tint
        links.new(shown, first)
        shown = next(socket for socket in mix.outputs if socket.type == "RGBA")
    links.new(shown, shader.inputs["Base Color"])
    return material


def _packed_image(texture: rbsim.Texture) -> bpy.types.Image:
    for image in bpy.data.images:
        if (packed := image.packed_file) and packed.size == len(texture.data) and packed.data == texture.data:
            return image
    image = bpy.data.images.new(texture.name, 1, 1)
    image.pack(data=texture.data, data_len=len(texture.data))
    image.source, suffix = "FILE", ".png" if texture.media_type == "image/png" else ".jpg"
    # Where Unpack would write it.
    image.filepath_raw = f"//textures/{bpy.path.clean_name(image.name)}{suffix}"
    return image


def shader_of(new: bpy.types.Material | bpy.types.World, kind: str) -> Any:
    if bpy.app.version < (5, 0):
        new.use_nodes = True
    return next(node for node in new.node_tree.nodes if node.type == kind)


def _geometry(shape: rbsim.Shape) -> tuple[Array, Faces]:
    if isinstance(shape, rbsim.Mesh):
        return np.asarray(shape.vertices), np.asarray(shape.triangles).tolist()
    if isinstance(shape, rbsim.Plane):
        extent = (PLANE_SIZE, PLANE_SIZE) if shape.extent is None else shape.extent
        return np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * (*extent, 0) / 2, [[0, 1, 2, 3]]
    if isinstance(shape, rbsim.Box):
        corners = np.array(list(np.ndindex(2, 2, 2))) - 0.5
        sides = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
        return corners * shape.size, sides
    if isinstance(shape, rbsim.Cylinder):
        radius, top = shape.radius, shape.length / 2
        # A slight chamfer catches the light.
        edge = 0.06 * min(radius, 2 * top)
        return _lathe([(radius, top - edge), (radius - edge, top), (0.0, top)])
    assert isinstance(shape, rbsim.Sphere | rbsim.Capsule)
    middle = shape.length / 2 if isinstance(shape, rbsim.Capsule) else 0.0
    latitudes = np.linspace(0, math.pi / 2, SEGMENTS // 4 + 1)
    return _lathe([(shape.radius * math.cos(up), middle + shape.radius * math.sin(up)) for up in latitudes])


def _lathe(upper: list[tuple[float, float]]) -> tuple[Array, Faces]:
    """A solid of revolution, from the (radius, height) outline of its upper half that ends on the axis."""
    lower = [(radius, -height) for radius, height in reversed(upper) if height]
    return _revolved(lower + upper, SEGMENTS)


def _revolved(outline: Outline, segments: int) -> tuple[Array, Faces]:
    bottom, *rings, top = outline
    angles = np.arange(segments) * math.tau / segments
    vertices = [(r * math.cos(angle), r * math.sin(angle), z) for r, z in rings for angle in angles]
    poles, last = len(vertices), len(vertices) - segments
    faces = []
    for here in range(segments):
        beside = (here + 1) % segments
        faces += [[poles, beside, here], [poles + 1, last + here, last + beside]]
        for ring in range(0, last, segments):
            faces.append([ring + here, ring + beside, ring + segments + beside, ring + segments + here])
    return np.array([*vertices, (0, 0, bottom[1]), (0, 0, top[1])]), faces
