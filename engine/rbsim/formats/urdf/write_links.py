"""A body as a <link>."""

from __future__ import annotations

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from ...geometry.frames import Frame
from ...model.tree import Node
from ...spec.bodies import Body
from ...spec.shapes import Box, Capsule, Cylinder, Mesh, Plane, Shape, Sphere
from ..meshes.obj import obj_text
from .names import Names, writable
from .values import EXTRA, MOMENTS, SURFACE, spelled, write_origin


def file_name_part(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "_", name)[:40]


class LinkWriter:
    """Writes bodies as links. `meshes` gathers the text of each mesh file, with its path from the URDF's folder."""

    def __init__(self, robot: Element, mesh_folder: str) -> None:
        self._robot, self._mesh_folder = robot, mesh_folder
        self.meshes: dict[str, str] = {}
        self._materials: dict[str, str] = {}

    def write(self, node: Node, name: str) -> None:
        body, link, labels = node.body, SubElement(self._robot, "link", name=name), Names()
        # MuJoCo weighs the shapes of a link that has no <inertial>.
        if node.dry.mass or node.dry.inertia.any() or body.shapes:
            inertial = SubElement(link, "inertial")
            write_origin(inertial, Frame.of(position=node.dry.center_of_mass))
            SubElement(inertial, "mass", value=spelled(node.dry.mass))
            SubElement(
                inertial, "inertia", {key: spelled(node.dry.inertia[at]) for key, at in MOMENTS.items()}
            )
        for shape in body.shapes:
            roles = ["visual"] * shape.visible + ["collision"] * (body.collides and not shape.decorative)
            for frame, form in self._forms(shape, name) if roles and not isinstance(shape, Plane) else ():
                for role in roles:
                    element = SubElement(link, role)
                    write_origin(element, frame)
                    SubElement(element, "geometry").append(form)
                    self._write_looks(element, shape, labels)
        _write_surface(link, body)

    def _write_looks(self, element: Element, shape: Shape, labels: Names) -> None:
        """Write a shape's name, colour and way of colliding: as URDF says them, or else in our own element."""
        extra, is_visual = Element(EXTRA), element.tag == "visual"
        # MuJoCo wants these names to differ throughout the robot, which only a visual's may.
        if shape.name and is_visual:
            element.set("name", labels.take(shape.name))
        if shape.name and element.get("name") != shape.name and is_visual == shape.visible:
            writable(shape.name)
            extra.set("name", shape.name)
        if shape.color is not None and is_visual:
            self._write_color(element, spelled(shape.color))
        elif shape.color is not None and not shape.visible:
            SubElement(extra, "color", rgba=spelled(shape.color))
        if isinstance(shape, Mesh) and shape.collision != "hull":
            extra.set("collision", shape.collision)
        if extra.attrib or len(extra):
            element.append(extra)

    def _write_color(self, visual: Element, rgba: str) -> None:
        name = self._materials.setdefault(rgba, f"color_{len(self._materials) + 1}")
        SubElement(SubElement(visual, "material", name=name), "color", rgba=rgba)

    def _forms(self, shape: Shape, link: str) -> Iterator[tuple[Frame, Element]]:
        frame = Frame.of(shape.orientation, shape.position)
        if isinstance(shape, Box):
            yield frame, Element("box", size=spelled(shape.size))
        elif isinstance(shape, Mesh):
            text = obj_text(np.asarray(shape.vertices), np.asarray(shape.triangles))
            # The number keeps names apart where case does not count, and from Windows' reserved ones.
            fresh = f"{self._mesh_folder}/{len(self.meshes) + 1}_{file_name_part(link)}.obj"
            yield frame, Element("mesh", filename=self.meshes.setdefault(text, fresh))
        else:
            assert isinstance(shape, Sphere | Cylinder | Capsule)
            radius, length = spelled(shape.radius), getattr(shape, "length", 0.0)
            if length:
                yield frame, Element("cylinder", radius=radius, length=spelled(length))
            # Not every reader knows <capsule>.
            for end in () if isinstance(shape, Cylinder) else sorted({-length / 2, length / 2}):
                yield frame.then(Frame.of(position=(0, 0, end))), Element("sphere", radius=radius)


def _write_surface(link: Element, body: Body) -> None:
    unusual = {
        key: spelled(getattr(body, key))
        for key in (*SURFACE, "collision_groups")
        if getattr(body, key) != getattr(Body, key)
    }
    if not body.collides:
        unusual["collides"] = "false"
    if unusual:
        SubElement(link, EXTRA, unusual)
