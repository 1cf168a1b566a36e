"""COLLADA files, through pycollada, which is imported only when needed."""

from __future__ import annotations

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ...geometry.frames import Frame, turn_about
from ...spec.checks import Array
from ...spec.shapes import Texture
from ..xml_text import plain_xml
from .images import Images
from .pieces import Piece, UnreadableMeshError, check_node_count, color_of
from .polygons import triangulated

_CHILDREN = ("node", "instance_node", "instance_geometry", "instance_controller")
_TRANSFORMS = ("matrix", "translate", "rotate", "scale", "skew", "lookat")


def read_collada(data: bytes, folder: Path) -> Iterator[Piece]:
    """Yield each piece of a file's scene.

    The file's unit counts and its up axis does not, as in RViz, for which robots' meshes are made.
    """
    from collada import scene

    document = _open(plain_xml(data))
    if document.xmlnode.find(".//{*}polygons/{*}ph") is not None:
        raise UnreadableMeshError("it has polygons with holes. Export it as triangles.")
    top = document.scene or document.scenes[0]
    _check_loaded(top.xmlnode, top.nodes)
    unit = document.xmlnode.find("{*}asset/{*}unit")
    metres = np.diag([1.0 if unit is None else float(unit.get("meter", 1))] * 3 + [1.0])
    waiting, images = [(node, metres) for node in top.nodes], Images(folder)
    for node, matrix in waiting:
        if isinstance(node, scene.GeometryNode):
            yield from _pieces(node.geometry, node.materials, matrix, images)
        elif isinstance(node, scene.ControllerNode):
            # A skin is taken in the pose in which it was bound.
            bound = matrix @ node.controller.bind_shape_matrix
            yield from _pieces(node.controller.geometry, node.materials, bound, images)
        elif isinstance(node, scene.NodeNode):
            waiting.append((node.node, matrix))
        elif isinstance(node, scene.Node):
            _check_loaded(node.xmlnode, [*node.children, *node.transforms])
            inner = np.linalg.multi_dot([matrix, np.eye(4), *map(_matrix, node.transforms)])
            waiting += [(below, inner) for below in node.children]
        check_node_count(len(waiting))


def _open(xml: bytes) -> Any:
    """Parse a document. A flaw in a light, a camera or a material does not cost the geometry."""
    import collada

    document = collada.Collada(io.BytesIO(xml), ignore=[collada.DaeError])
    if not document.errors:
        return document
    if len(document.geometries) < len(document.xmlnode.findall(".//{*}geometry/{*}mesh")):
        raise document.errors[-1]
    # pycollada drops a whole part whose material is broken.
    for bindings in document.xmlnode.findall(".//{*}bind_material/{*}technique_common"):
        bindings[:] = [bound for bound in bindings if bound.get("target", "")[1:] in document.materials]
    mended = collada.xmlutil.etree.tostring(document.xmlnode.getroot())
    return collada.Collada(io.BytesIO(mended), ignore=[collada.DaeError])


def _check_loaded(element: Any, loaded: list[Any]) -> None:
    """Refuse a node of which pycollada has passed over a part or a transform."""
    known = {id(each.xmlnode) for each in loaded}
    for inside in element:
        tag = str(inside.tag).rpartition("}")[2]
        if tag == "lookat" and element.find(".//{*}instance_geometry") is None:
            continue
        if tag == "lookat" or (tag in _CHILDREN + _TRANSFORMS and id(inside) not in known):
            name = element.get("name") or element.get("id")
            raise UnreadableMeshError(
                f"the <{tag}> in its node {name!r:.60} cannot be read. Export it again."
            )


def _matrix(transform: Any) -> Array:
    """A transform's matrix. pycollada takes the axis of a rotation to be of unit length."""
    matrix = np.array(transform.matrix, dtype=float)
    if hasattr(transform, "angle"):
        axis = np.array([transform.x, transform.y, transform.z], dtype=float)
        turn = turn_about(axis / (np.linalg.norm(axis) or 1), np.radians(float(transform.angle)) * axis.any())
        matrix[:3, :3] = Frame.of(turn).rotation
    return matrix


def _pieces(geometry: Any, materials: list[Any], matrix: Array, images: Images) -> Iterator[Piece]:
    from collada import polylist, triangleset

    effects = {bound.symbol: bound.target.effect for bound in materials}
    for faces in geometry.primitives:
        if isinstance(faces, triangleset.TriangleSet | polylist.Polylist) and len(faces):
            points = faces.vertex[faces.vertex_index.ravel()].astype(float)
            order = np.arange(len(points))
            if isinstance(faces, polylist.Polylist):
                order = triangulated(points, order, np.asarray(faces.vcounts))
            diffuse = getattr(effects.get(faces.material), "diffuse", None)
            piece = Piece(
                points, order.reshape(-1, 3), color_of(diffuse[:3]) if isinstance(diffuse, tuple) else None
            )
            if len(faces.texcoordset):
                uv = faces.texcoordset[0][faces.texcoord_indexset[0].ravel()][piece.triangles, :2]
                piece = piece._replace(uv=uv.astype(float), texture=_texture(diffuse, images))
            yield piece.moved(matrix)


def _texture(diffuse: Any, images: Images) -> Texture | str | None:
    path = diffuse.sampler.surface.image.path if hasattr(diffuse, "sampler") else None
    return images.get(path.strip()) if path else None
