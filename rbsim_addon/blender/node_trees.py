"""Building Geometry Nodes trees in few words."""

from __future__ import annotations

from typing import Any

import bpy

# Of the grid on which the nodes are laid out.
_COLUMN, _ROW = 200, 260


class TreeBuilder:
    """A new tree from geometry to geometry. Each node stands to the right of those that feed it."""

    def __init__(self, name: str) -> None:
        tree: Any = bpy.data.node_groups.new(name, "GeometryNodeTree")
        self.tree, tree.is_modifier = tree, True
        for side in ("INPUT", "OUTPUT"):
            self.tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
        self._heights: dict[int, int] = {}
        self.geometry = self.add("NodeGroupInput")[0]

    def add(self, kind: str, *inputs: Any, **settings: Any) -> list[Any]:
        """Add a node, and return its outputs. `inputs` are sockets or values in the order shown; None skips one."""
        node = self.tree.nodes.new(kind)
        for name, value in settings.items():
            setattr(node, name, value)
        column = 0
        for socket, given in zip((each for each in node.inputs if each.enabled), inputs, strict=False):
            for value in given if isinstance(given, list) else [given]:
                if isinstance(value, bpy.types.NodeSocket):
                    self.tree.links.new(value, socket)
                    column = max(column, round(value.node.location.x / _COLUMN) + 1)
                elif value is not None:
                    socket.default_value = value
        self._heights[column] = self._heights.get(column, -1) + 1
        node.location = column * _COLUMN, -self._heights[column] * _ROW
        return [socket for socket in node.outputs if socket.enabled]

    def math(self, operation: str, *inputs: Any) -> Any:
        return self.add("ShaderNodeMath", *inputs, operation=operation)[0]

    def attribute(self, name: str, kind: str) -> Any:
        return self.add("GeometryNodeInputNamedAttribute", name, data_type=kind)[0]

    def is_born(self, births: Any) -> Any:
        return self.math("LESS_THAN", births, self.math("ADD", self.frame(), 1e-3))

    def frame(self) -> Any:
        return self.add("GeometryNodeInputSceneTime")[1]

    def finish(self, geometry: Any) -> None:
        self.add("NodeGroupOutput", geometry)

    def put_on(self, obj: Any, name: str) -> None:
        obj.modifiers.new(name, "NODES").node_group = self.tree


def points_mesh(name: str, places: Any, **attributes: tuple[str, Any]) -> bpy.types.Mesh:
    """A mesh of bare vertices, with attributes that are each given as a type and an array."""
    mesh: Any = bpy.data.meshes.new(name)
    mesh.vertices.add(len(places))
    for label, (kind, values) in {"position": ("FLOAT_VECTOR", places), **attributes}.items():
        attribute = mesh.attributes.get(label) or mesh.attributes.new(label, kind, "POINT")
        flat = values.astype("i" if kind == "INT" else "f", copy=False).ravel()
        attribute.data.foreach_set("vector" if kind == "FLOAT_VECTOR" else "value", flat)
    return mesh  # type: ignore[no-any-return]
