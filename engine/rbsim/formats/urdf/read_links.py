"""A <link> as a body: its inertia, and its visual and collision shapes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from ...errors import ModelError
from ...spec.bodies import Body
from ...spec.shapes import Box, Capsule, Cylinder, Mesh, Shape, Sphere, Texture
from .mesh_library import MeshLibrary
from .values import EXTRA, MOMENTS, SURFACE, Notes, child, label, number, numbers, read_origin

_ROUND: dict[str, tuple[type[Shape], tuple[str, ...]]] = {
    "sphere": (Sphere, ("radius",)),
    "cylinder": (Cylinder, ("radius", "length")),
    "capsule": (Capsule, ("radius", "length")),
}


class LinkReader:
    def __init__(self, robot: Element, meshes: MeshLibrary | None, repair: bool) -> None:
        self._meshes, self._repair = meshes, repair
        # A material may be defined in any visual, and used by name in the others.
        materials = [*robot.findall("link/visual/material"), *robot.findall("material")]
        self._colors = {label(each): color for each in materials if (color := each.find("color")) is not None}
        self._images = {
            label(each): label(child(each, "texture"), "filename")
            for each in materials
            if each.find("texture") is not None
        }
        self._colors.pop("", None)
        self._images.pop("", None)

    def read(self, link: Element, name: str, notes: Notes) -> Body:
        """Read a link as a body, without its place or its joint."""
        visuals = [shape for tag in link.findall("visual") for shape in self._shapes(tag, notes)]
        solids = [shape for tag in link.findall("collision") for shape in self._shapes(tag, notes)]
        extra = child(link, EXTRA)
        surface: dict[str, Any] = {key: number(extra, key) for key in SURFACE if label(extra, key)}
        if (groups := extra.get("collision_groups")) is not None:
            surface["collision_groups"] = [int(word) if word.isdecimal() else word for word in groups.split()]
        if label(extra, "collides") == "false":
            surface["collides"] = False
        return Body(name=name, shapes=_merged(visuals, solids), **self._inertial(link, notes), **surface)

    def _inertial(self, link: Element, notes: Notes) -> dict[str, Any]:
        inertial = link.find("inertial")
        if inertial is None:
            return {"mass": 0.0}
        weight, moments = child(inertial, "mass"), child(inertial, "inertia")
        needed = {
            "mass": label(weight, "value"),
            **{key: label(moments, key) for key in ("ixx", "iyy", "izz")},
        }
        if missing := [key for key, given in needed.items() if not given]:
            notes.add(f"has an <inertial> without {', '.join(missing)}, which counts as zero. Add it.")
        if (mass := number(weight, "value")) < 0:
            if not self._repair:
                raise ModelError(f"its mass is {mass:g}. Make it positive, or load with repairs.")
            notes.repaired(f"has a mass of {mass:g}. Its <inertial> was left out.")
            return {"mass": 0.0}
        tensor = np.zeros((3, 3))
        for key, entry in MOMENTS.items():
            tensor[entry] = tensor.T[entry] = number(moments, key)
        frame = read_origin(inertial)
        inertia = frame.rotation @ tensor @ frame.rotation.T
        return {"mass": mass, "center_of_mass": frame.position, "inertia": inertia}

    def _shapes(self, element: Element, notes: Notes) -> Iterator[Shape]:
        is_visual, frame, extra = element.tag == "visual", read_origin(element), child(element, EXTRA)
        common: dict[str, Any] = {
            "position": frame.position,
            "orientation": frame.quaternion,
            "name": extra.get("name") or label(element) or None,
            "decorative": is_visual,
            "visible": is_visual,
            "color": self._color(child(element, "material") if is_visual else extra, notes),
            "texture": self._texture(child(element, "material"), notes) if is_visual else None,
        }
        forms = [form for form in child(element, "geometry") if form.tag in ("box", "mesh", *_ROUND)]
        if not forms:
            notes.add(
                f"has a <{element.tag}> with no box, sphere, cylinder, capsule or mesh, which is left out."
            )
            return
        form = forms[0]
        if form.tag == "mesh":
            yield from self._mesh(form, common | {"collision": label(extra, "collision") or "hull"}, notes)
            return
        sizes = numbers(form, "size", 3) if form.tag == "box" else _round_sizes(form)
        if min(sizes) > 0 or (form.tag == "capsule" and sizes[0] > 0 == sizes[1]):
            yield Box(sizes, **common) if form.tag == "box" else _ROUND[form.tag][0](*sizes, **common)
        else:
            notes.add(f"has a {element.tag} {form.tag} of zero or negative size, which is left out.")

    def _mesh(self, form: Element, common: dict[str, Any], notes: Notes) -> Iterator[Mesh]:
        scale = np.ones(3) * (numbers(form, "scale", 3, 1) if label(form, "scale") else 1.0)
        if not scale.all():
            notes.add("has a mesh that is scaled to zero size, which is left out.")
        elif self._meshes:
            for piece in self._meshes.pieces(label(form, "filename"), notes, by_color=common["decorative"]):
                # A mesh's own looks win, as they do in RViz.
                vertices, triangles, color, uv, own = piece.moved(np.diag([*scale, 1.0]))
                texture = own or common["texture"]
                looks: dict[str, Any] = {
                    "color": color if own else color or common["color"],
                    "texture": texture,
                }
                yield Mesh(vertices, triangles, uv=uv if texture else None, **common | looks)

    def _texture(self, material: Element, notes: Notes) -> Texture | None:
        name = label(child(material, "texture"), "filename") or self._images.get(label(material))
        return self._meshes.texture(name, notes) if name and self._meshes else None

    def _color(self, material: Element, notes: Notes) -> tuple[float, ...] | None:
        color = material.find("color")
        if color is None and material.tag != EXTRA:
            color = self._colors.get(label(material))
        if color is None:
            return None
        try:
            parts = numbers(color, "rgba", 4, 3)
        except ModelError as error:
            notes.add(f"has a colour that is left out: {error}")
            return None
        if min(parts) < 0 or max(parts) > 1:
            notes.add(
                f"has the colour {label(color, 'rgba')!r:.80}, which is left out. Give numbers from 0 to 1."
            )
            return None
        return parts


def _round_sizes(form: Element) -> tuple[float, ...]:
    return tuple(numbers(form, key, 1)[0] for key in _ROUND[form.tag][1])


def _merged(visuals: list[Shape], solids: list[Shape]) -> list[Shape]:
    """A link's shapes in one list, where a visual and a collision shape that are the same become one."""
    waiting: dict[Shape, list[int]] = {}
    for index, solid in enumerate(solids):
        waiting.setdefault(replace(solid, name=None), []).append(index)
    shapes, hidden = [], dict(enumerate(solids))
    for visual in visuals:
        looks = {key: vars(visual)[key] for key in ("name", "color", "texture", "uv") if key in vars(visual)}
        bare: dict[str, Any] = dict.fromkeys(looks)
        if twins := waiting.get(replace(visual, **bare, decorative=False, visible=False)):
            visual = replace(hidden.pop(twins.pop()), **looks, visible=True)
        shapes.append(visual)
    return [*shapes, *hidden.values()]
