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
from ..mesh_files import obj_text
from .names import Names
from .values import EXTRA, MOMENTS, Notes, spelled, write_origin


def file_name_part(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "_", name)[:40]


class LinkWriter:
    """Writes bodies as links. `meshes` gathers the text of each mesh file, with its path from the URDF's folder."""

    def __init__(self, robot: Element, mesh_folder: str) -> None:
        self._robot, self._mesh_folder = robot, mesh_folder
        self.meshes: dict[str, str] = {}
        self._materials: dict[str, str] = {}

    def write(self, node: Node, name: str, notes: Notes) -> None:
        body, link, labels = node.body, SubElement(self._robot, "link", name=name), Names()
        # MuJoCo weighs the shapes of a link that has no <inertial>.
        if node.mass.mass or node.mass.inertia.any() or body.shapes:
            inertial = SubElement(link, "inertial")
            write_origin(inertial, Frame.of(position=node.mass.center_of_mass))
            SubElement(inertial, "mass", value=spelled(node.mass.mass))
            SubElement(
                inertial, "inertia", {key: spelled(node.mass.inertia[at]) for key, at in MOMENTS.items()}
            )
        for shape in body.shapes:
            roles = ["visual"] * shape.visible + ["collision"] * (body.collides and not shape.decorative)
            if isinstance(shape, Plane):
                notes.add("has an endless plane, which URDF cannot say, so it is left out. Use a box.")
                continue
            for frame, form in self._forms(shape, name) if roles else ():
                for role in roles:
                    element = SubElement(link, role)
                    # MuJoCo wants these names to differ throughout the robot, which only a visual's may.
                    if shape.name and role == "visual":
                        element.set("name", labels.take(shape.name))
                    write_origin(element, frame)
                    SubElement(element, "geometry").append(form)
                    if shape.color is not None and role == "visual":
                        self._write_color(element, spelled(shape.color))
        surface = {key: getattr(body, key) for key in ("friction", "restitution")}
        if unusual := {key: spelled(value) for key, value in surface.items() if value != getattr(Body, key)}:
            SubElement(link, EXTRA, unusual)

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
