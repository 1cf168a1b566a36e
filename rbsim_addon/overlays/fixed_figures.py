"""The figures fixed to objects and bones. They are made once, in each one's own space, and hold at any frame."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import bpy
import numpy as np

import rbsim

from ..blender import messages
from ..blender.owners import Owner, hung_from, is_bone, name_of, pointed_at, world_length
from ..blender.units import Array, Units
from ..properties.overlay import OF_MATTER
from ..rig.rig import ReadRig
from ..scene import body_settings, extents, growth, hierarchy, presence, skeleton
from ..scene.unbaked_poses import Pose, Poses
from ..translate.read_scene import read_still
from . import figures
from .generated_objects import world_matrix
from .tumbling import AXES

# In a larger scene only the selected bodies are drawn, and at most this many.
MOST_BODIES = 200

# An object's name and library, and a bone's name or none: undo leaves no reference valid. None is the world.
Address = tuple[str, str | None, str] | None


class Link(NamedTuple):
    """A "spring", a "rope" or a "rod" between two points. A coil has that radius, and a taut rope that length."""

    name: str
    kind: str
    near: tuple[Address, Array]
    far: tuple[Address, Array]
    radius: float
    length: float


@dataclass
class FixedFigures:
    """The figures that are fixed to objects and bones, and the links between them.

    `names` are those of the bodies and rotors that are drawn, or None for all.
    """

    by_style: dict[str, list[tuple[Address, Array]]] = field(default_factory=lambda: defaultdict(list))
    links: list[Link] = field(default_factory=list)
    names: set[str] | None = None
    note: str = ""

    def lines(self) -> dict[str, Array]:
        """The lines of each style, in the world, as the objects stand now."""
        found = {
            style: figures.joined(_in_world(*figure) for figure in drawn)
            for style, drawn in self.by_style.items()
        }
        links = [found.get("links", figures.NOTHING)]
        for link in self.links:
            if len(ends := np.concatenate([_in_world(*link.near), _in_world(*link.far)])) == 2:
                links.append(figures.coil(ends[0], ends[1], link.radius) if link.kind == "spring" else ends)
        return found | {"links": figures.joined(links)}


def owner_at(address: Address) -> Any:
    """None for the world, and for what is gone."""
    obj: Any = address and bpy.data.objects.get(address[:2])
    return obj.pose and obj.pose.bones.get(address[2]) if obj and address and address[2] else obj


def _in_world(address: Address, points: Array) -> Array:
    if address is None:
        return points
    owner = owner_at(address)
    return figures.placed(points, np.array(world_matrix(owner))) if owner else points[:0]


def fixed_figures_of(context: bpy.types.Context) -> FixedFigures:
    objects = presence.objects_in(context.scene)
    settings, parts = context.scene.rbsim.overlay, hierarchy.parts_by_body(objects)
    bones = [bone for obj in sorted(objects, key=hierarchy.rank) for bone in skeleton.bodies_in(obj)]
    drawing, bodies, is_large = FixedFigures(), list(parts), len(parts) + len(bones) > MOST_BODIES
    if settings.only_selected or is_large:
        selected = set(context.view_layer.objects.selected)
        bodies = [body for body in bodies if selected.intersection(parts[body])][:MOST_BODIES]
        bones = [bone for bone in bones if bone.id_data in selected][: MOST_BODIES - len(bodies)]
        drawing.names = {part.name_full for body in bodies for part in parts[body]}
        drawing.names.update(map(name_of, bones))
        if is_large:
            drawing.note = f"In so large a scene only selected bodies are drawn, up to {MOST_BODIES}."
    builder, wants_matter = (
        _FigureBuilder(context, drawing, parts),
        any(getattr(settings, name) for name in OF_MATTER),
    )
    try:
        # A bake gives the warnings.
        with messages.collecting([], builder.units):
            for body in bodies:
                builder.draw_settings(body)
            for bone in bones:
                builder.draw_links(bone, world_length(bone) / 2 * builder.scale)
            # Only these need the meshes to be read.
            owners = [*(bodies if wants_matter else ()), *(bones if wants_matter or settings.joints else ())]
            if owners:
                needed = _needed_for(owners, context.scene).union(
                    skeleton.shaping_skins(objects) if wants_matter else ()
                )
                builder.draw_read(read_still(context, needed), owners)
    except rbsim.ModelError as error:
        drawing.note = str(error)
    return drawing


def _needed_for(owners: list[Any], scene: bpy.types.Scene) -> set[bpy.types.Object]:
    """The objects to read for these owners: their own, those above them, and the parts of all these."""
    needed = {link for owner in owners for link in hierarchy.lineage(owner.id_data)}
    return {
        obj
        for obj in scene.objects
        if obj in needed
        or hierarchy.body_of(obj) in needed
        or getattr(skeleton.carrier_of(obj), "id_data", None) in needed
    }


class _FigureBuilder:
    """Adds bodies' figures to a drawing, in metres, in the rigid frame that an object or bone starts with."""

    def __init__(
        self, context: bpy.types.Context, drawing: FixedFigures, parts: dict[Any, list[Any]]
    ) -> None:
        self._drawing, self._parts, self._settings = drawing, parts, context.scene.rbsim.overlay
        self._poses, self.units = Poses(context.evaluated_depsgraph_get()), Units.of(context.scene)
        # From Blender lengths to those of the marks, in metres.
        self.scale = self.units.metres * self._settings.size
        self._bone_poses: dict[bpy.types.PoseBone, Pose] = {}

    def draw_settings(self, body: bpy.types.Object) -> None:
        reach = self._reach(body)
        if self._settings.joints and body.rbsim.joint not in ("FREE", "FIXED"):
            self._joint(body, body_settings.read_joint(body, self.units, growth.of(body)), reach, body.parent)
        self.draw_links(body, reach)

    def draw_links(self, body: Owner, reach: float) -> None:
        if not self._settings.links:
            return
        for spring in body.rbsim.springs:
            self._link(body, "spring", spring, (spring.point, spring.other_point), reach)
        for loop in body.rbsim.loops:
            anchor = growth.point(loop.anchor, growth.of(body), self.units)
            self._add("links", body, figures.diamond(0.15 * reach) + anchor)
            if loop.joint == "DISTANCE" or loop.use_other_anchor:
                kind = "rope" if loop.joint == "DISTANCE" and loop.slack else "rod"
                self._link(body, kind, loop, (loop.anchor, loop.other_anchor), reach)

    def draw_read(self, rig: ReadRig, owners: list[Any]) -> None:
        self._bone_poses = {body.owner: body.start for body in rig.bodies.values() if is_bone(body.owner)}
        for owner in owners:
            if owner not in self._bone_poses:
                body = rig.spec.bodies[owner.name_full]
                self._matter(owner, body, self._reach(owner), hierarchy.can_be_pushed(owner))
                continue
            body = rig.spec.bodies[name_of(owner)]
            reach = extents.size(body) * self._settings.size
            if self._settings.joints:
                self._joint(owner, body.joint, reach, skeleton.body_of(hung_from(owner)) or owner.id_data)
            self._matter(owner, body, reach, hierarchy.can_be_pushed(owner))

    def _joint(self, owner: Any, joint: rbsim.Joint, reach: float, parent: Any) -> None:
        own, limits = figures.joint(joint, 0.6 * reach)
        self._add("joints", owner, own)
        if len(limits):
            self._drawing.by_style["limits"].append(self._pin(owner, limits, parent))

    def _matter(self, owner: Any, body: rbsim.Body, reach: float, can_move: bool) -> None:
        settings = self._settings
        for shape in body.shapes if settings.colliders and body.collides else ():
            if isinstance(shape, rbsim.Mesh) and shape.collision == "auto" and not can_move:
                shape = replace(shape, collision="triangles")
            if not shape.decorative:
                self._add("colliders", owner, figures.outline(shape, reach / settings.size))
        if not (can_move and (settings.centers or settings.principal_axes)):
            return
        matter = rbsim.mass_properties(body)
        if settings.centers and matter.mass:
            mark = [figures.ball(0.07 * reach), figures.crosses(np.zeros((1, 3)), 0.14 * reach)]
            self._add("centers", owner, figures.joined(mark) + matter.center_of_mass)
        if settings.principal_axes and matter.inertia.any():
            for style, axis in zip(AXES, matter.principal_axes.T, strict=True):
                self._add(style, owner, reach * np.array([[-axis, axis]]) + matter.center_of_mass)

    def _reach(self, body: bpy.types.Object) -> float:
        """Half the diagonal of its largest part, times the overlay's size."""
        reach = max(part.dimensions.length for part in self._parts[body]) / 2 or body.empty_display_size
        return float(reach * self.scale)

    def _link(self, body: Owner, kind: str, stored: Any, points: tuple[Any, Any], reach: float) -> None:
        if (other := pointed_at(stored, "other")) or not stored.use_other:
            ends = [
                (obj, growth.point(point, growth.of(obj), self.units)[None])
                for obj, point in zip((body, other), points, strict=True)
            ]
            length = stored.length * growth.of(body) / self.units.metres
            if not stored.use_length:
                length = math.dist(*(self._pin(obj, point, None)[1][0] for obj, point in ends))
            near, far = (self._pin(obj, point, obj) for obj, point in ends)
            radius = (0.25 if kind == "spring" else 0.2) * reach / self.units.metres
            self._drawing.links.append(Link(body.name, kind, near, far, radius, length))

    def _add(self, style: str, owner: Any, figure: Array) -> None:
        self._drawing.by_style[style].append(self._pin(owner, figure, owner))

    def _pin(self, owner: Any, points: Array, holder: Any) -> tuple[Address, Array]:
        """Fix points in the frame of `owner` to `holder`, and return its address and the points in its space.

        Each is an object or a bone, or None for the world.
        """
        matrix, address = np.eye(4) if owner is None else self._pose(owner).rigid, None
        if holder is not None:
            matrix, obj = np.linalg.pinv(self._pose(holder).world) @ matrix, holder.id_data
            address = obj.name, obj.library and obj.library.filepath, "" if holder == obj else holder.name
        return address, figures.placed(points / self.units.metres, matrix)

    def _pose(self, owner: Any) -> Pose:
        return self._bone_poses.get(owner) or self._poses.of(owner)
