"""What the sidebar's panels have in common."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy

from ..rbsim_addon import features
from ..rbsim_addon.blender.effect_marks import is_effect
from ..rbsim_addon.blender.owners import Owner, is_bone
from ..rbsim_addon.scene.hierarchy import active_body, body_of
from .sidebar import Sidebar as Sidebar
from .sidebar import paragraph as paragraph


def readout(layout: bpy.types.UILayout, label: str, *values: str) -> None:
    row = layout.split(factor=0.5)
    left, right = row.column(align=True), row.column(align=True)
    left.alignment = "RIGHT"
    left.label(text=label)
    for value in values:
        right.label(text=value, translate=False)


def titled(layout: bpy.types.UILayout, settings: bpy.types.PropertyGroup, name: str) -> None:
    """Draw a vector in one row under its name, which leaves room for the unit."""
    column = layout.column(align=True)
    column.label(text=settings.bl_rna.properties[name].name)
    column.row(align=True).prop(settings, name, text="")


def has_faces(obj: bpy.types.Object) -> bool:
    """Whether the object is of a kind that can have faces."""
    return obj.type not in ("EMPTY", "CAMERA", "LIGHT") or obj.is_instancer


class Closed(Sidebar):
    """A panel that starts closed."""

    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012


class OfBody(Closed):
    """A panel about what only objects have."""

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return body_of(context.object) is not None and not is_bone(active_body(context))


class OfAnyBody(Closed):
    """A panel about what objects and bones both have, if their joint is one of `joints`."""

    joints: tuple[str, ...] | None = None

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        body = active_body(context)
        return body is not None and (cls.joints is None or body.rbsim.joint in cls.joints)


def active_settings(context: bpy.types.Context) -> Any:
    body: Any = active_body(context)
    return body.rbsim


class JointUnits(NamedTuple):
    position: str
    speed: str
    effort: str
    stiffness: str
    damping: str
    inertia: str

    @classmethod
    def of(cls, settings: Any) -> JointUnits:
        if settings.joint == "PRISMATIC":
            return cls("m", "m/s", "N", "N/m", "N·s/m", "kg")
        return cls("rad", "rad/s", "N·m", "N·m/rad", "N·m·s", "kg·m²")


def switched(layout: bpy.types.UILayout, settings: Any, name: str, text: str, shown: str = "") -> None:
    """Draw a value beside the box that puts it to use."""
    row = layout.row(align=True)
    row.prop(settings, f"use_{name}", text="")
    value = row.row(align=True)
    value.active = getattr(settings, f"use_{name}")
    value.prop(settings, shown or name, text=text)


def keyed(layout: bpy.types.UILayout, settings: Any, name: str, text: str, index: int = -1) -> None:
    """Draw a value beside the dot that keyframes it."""
    row = layout.row(align=True)
    row.prop(settings, name, text=text, index=index)
    row.prop_decorator(settings, name, index=index)


def keyed_setting(layout: bpy.types.UILayout, body: Owner, setting: str, text: str) -> None:
    """Draw a keyable setting such as "motor.angle". Blender's own dot cannot key a bone's, so that gets a button."""
    group, _, name = setting.rpartition(".")
    settings = body.rbsim.path_resolve(group) if group else body.rbsim
    if not is_bone(body):
        keyed(layout, settings, name, text)
        return
    row = layout.row(align=True)
    row.prop(settings, name, text=text)
    row.operator("rbsim.key_setting", text="", icon="KEY_HLT").setting = setting


def entries(
    layout: bpy.types.UILayout, settings: Any, name: str, points: bool = True
) -> Iterator[tuple[bpy.types.UILayout, bpy.types.UILayout, Any]]:
    """Draw a box for each entry of a list, with its pointer if `points`, and then a button that adds one.

    Yields the top row of each box, the box, and the entry.
    """
    kind = features.LISTS[name]
    for index, entry in enumerate(getattr(settings, name)):
        box = layout.box()
        row = box.row()
        head = row.row(align=True)
        remove = row.operator("rbsim.remove_entry", text="", icon="X", emboss=False)
        remove.kind, remove.index = name.upper(), index
        if kind.pointer and points:
            draw_pointer(head, box, entry, kind.pointer)
        yield head, box, entry
    layout.operator("rbsim.add_entry", text=f"Add {kind.word}", icon="ADD").kind = name.upper()


def draw_pointer(head: bpy.types.UILayout, box: bpy.types.UILayout, entry: Any, name: str) -> None:
    target, placeholder = getattr(entry, name), "Choose a body"
    if hasattr(entry, "use_other"):
        placeholder = "Deleted" if entry.use_other else "The world"
        if entry.use_other and target is None:
            head.alert = True
            head.prop(entry, "use_other", text="")
    head.prop(entry, name, text="", placeholder=placeholder)
    if target is not None and target.pose:
        box.prop_search(entry, f"{name}_bone", target.pose, "bones", icon="BONE_DATA")


def effect_button(layout: bpy.types.UILayout, source: bpy.types.Object, text: str) -> None:
    if not any(map(is_effect, source.children)):
        layout.operator("rbsim.add_effect", text=text, icon="ADD")


def rpm(layout: bpy.types.UILayout, spin: float) -> None:
    if spin:
        row = layout.row()
        row.alignment = "RIGHT"
        row.label(text=f"{spin * 60 / math.tau:.5g} rpm")
