"""Materials that are more than a colour."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import bpy

from .build_shapes import shader_of

Stops = Sequence[tuple[float, Sequence[float]]]


def _material(name: str, color: Sequence[float], build: Callable[[Any, Any], None]) -> bpy.types.Material:
    """Find the material, or make it. `color` is what the solid viewport shows."""
    material: bpy.types.Material | None = bpy.data.materials.get(name)
    if material is None:
        material = bpy.data.materials.new(name)
        material.diffuse_color, material.roughness = color, 1.0
        if color[3] < 1:
            material.surface_render_method = "BLENDED"
        shader = shader_of(material, "BSDF_PRINCIPLED")
        shader.inputs["Base Color"].default_value = (*color[:3], 1)
        shader.inputs["Roughness"].default_value, shader.inputs["Specular IOR Level"].default_value = 1.0, 0.0
        build(material.node_tree, shader)
    return material


def _node(tree: Any, kind: str, source: Any = None, **inputs: float) -> Any:
    """A new node, to the left of the last, with `source` as its first input."""
    node = tree.nodes.new(f"ShaderNode{kind}")
    node.location = (-1400 + 250 * len(tree.nodes), 0)
    if source is not None:
        tree.links.new(source, node.inputs[0])
    for name, value in inputs.items():
        node.inputs[name].default_value = value
    return node


def _ramp(tree: Any, source: Any, stops: Stops) -> Any:
    node = _node(tree, "ValToRGB", source)
    elements = node.color_ramp.elements
    for _ in stops[2:]:
        elements.new(1.0)
    for index, (place, color) in enumerate(stops):
        elements[index].position, elements[index].color = place, (*color, 1.0)[:4]
    return node


def flame_material() -> bpy.types.Material:
    def build(tree: Any, shader: Any) -> None:
        along = _node(tree, "SeparateXYZ", _node(tree, "TexCoord").outputs["Generated"]).outputs["Z"]
        ramp = _ramp(
            tree, along, ((0, (1, 0.08, 0, 0)), (0.55, (1, 0.16, 0.005, 0.7)), (1, (1, 0.5, 0.08, 0.95)))
        )
        tree.links.new(ramp.outputs["Color"], shader.inputs["Emission Color"])
        tree.links.new(ramp.outputs["Alpha"], shader.inputs["Alpha"])
        shader.inputs["Base Color"].default_value = (0, 0, 0, 1)
        shader.inputs["Emission Strength"].default_value = 2.5

    return _material("rbsim Flame", (1, 0.4, 0.05, 0.8), build)


def disc_material() -> bpy.types.Material:
    def build(tree: Any, shader: Any) -> None:
        tree.links.new(_node(tree, "ObjectInfo").outputs["Alpha"], shader.inputs["Alpha"])

    return _material("rbsim Rotor Disc", (0.1, 0.11, 0.13, 0.15), build)


def globe_material() -> bpy.types.Material:
    def build(tree: Any, shader: Any) -> None:
        noise = _node(
            tree, "TexNoise", _node(tree, "TexCoord").outputs["Generated"], Scale=9, Detail=9, Roughness=0.6
        )
        sea, shore, land, cloud = (0.01, 0.05, 0.25), (0.02, 0.2, 0.4), (0.1, 0.22, 0.05), (0.85, 0.85, 0.85)
        stops = ((0.33, cloud), (0.42, sea), (0.52, shore), (0.53, land), (0.7, (0.4, 0.3, 0.15)))
        color = _ramp(tree, noise.outputs[0], stops).outputs["Color"]
        for name in ("Base Color", "Emission Color"):
            tree.links.new(color, shader.inputs[name])
        # Its night side still shows.
        shader.inputs["Emission Strength"].default_value = 0.15

    return _material("rbsim Globe", (0.03, 0.15, 0.45, 1), build)


def fields_material(size: float, plain: Sequence[float]) -> bpy.types.Material:
    """Patches of about that size in Blender lengths, against which a camera's own motion shows.

    The solid viewport shows the `plain` colour.
    """

    def build(tree: Any, shader: Any) -> None:
        cells = _node(tree, "TexVoronoi", _node(tree, "NewGeometry").outputs["Position"], Scale=1 / size)
        cells.voronoi_dimensions = "2D"
        stops = ((0.2, (0.06, 0.14, 0.03)), (0.5, (0.16, 0.24, 0.05)), (0.8, (0.36, 0.3, 0.1)))
        tree.links.new(
            _ramp(tree, cells.outputs["Color"], stops).outputs["Color"], shader.inputs["Base Color"]
        )

    return _material(f"rbsim Fields {size:.3g}", plain, build)
