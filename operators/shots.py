"""Fracture and Make Chain."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import EnumProperty, FloatProperty, FloatVectorProperty, IntProperty, StringProperty

import rbsim

from ..rbsim_addon.authoring import chains, fracturing
from ..rbsim_addon.blender.units import typed
from ..rbsim_addon.properties.breaking import MATERIALS, strength_field
from .reporting import Editing, Outcome

_PRESETS = dict(zip((name for name, _, _ in MATERIALS), rbsim.GLUE_MATERIALS.values(), strict=True))


def _take_strength(settings: Any, _: bpy.types.Context) -> None:
    settings.strength = _PRESETS[settings.material][0]


def _materials(_: Any, __: bpy.types.Context, ___: str) -> list[str]:
    return list(bpy.data.materials.keys())


class RBSIM_OT_fracture(Editing):
    """Cut the selected objects into sleeping shards, glued to each other and to the Fixed bodies that they touch"""

    bl_idname = "rbsim.fracture"
    bl_label = "Fracture"
    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012

    pieces: IntProperty(name="Pieces", description="For each object", default=100, soft_min=2, soft_max=2000)
    seed: IntProperty(name="Seed", description="Another one gives other shards", min=0)
    material: EnumProperty(
        name="Material",
        description="Sets the strength, and the density of an object that has none",
        items=MATERIALS,
        update=_take_strength,
    )
    strength: strength_field()
    focus: FloatProperty(
        name="Focus",
        description="How much smaller the shards are near the centre",
        min=0,
        max=1,
        subtype="FACTOR",
    )
    center: FloatVectorProperty(
        name="Centre", description="The 3D cursor by default", subtype="TRANSLATION", options={"SKIP_SAVE"}
    )
    inner_material: StringProperty(
        name="Inside",
        description="The material of the cut faces; a plain one if empty",
        search=_materials,
    )

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Outcome:
        self.center, self.focus = context.scene.cursor.location, self.focus
        return context.window_manager.invoke_props_dialog(self)

    def work(self, context: bpy.types.Context) -> None:
        is_set, (strength, density) = self.properties.is_property_set, _PRESETS[self.material]
        cut = fracturing.Cut(
            self.pieces,
            self.seed,
            (self.center if is_set("center") else context.scene.cursor.location)[:],
            self.focus if is_set("focus") else float(is_set("center")),
            typed(self.strength) if is_set("strength") else strength,
            density,
            self.inner_material,
            is_set("strength") or is_set("material"),
        )
        self.report({"INFO"}, f"Made {fracturing.fracture(context, context.selected_objects, cut):,} shards")


class RBSIM_OT_make_chain(Editing):
    """Join the two selected objects with a chain or a rope"""

    bl_idname = "rbsim.make_chain"
    bl_label = "Make Chain"
    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012

    kind: EnumProperty(
        name="Kind", items=[("CHAIN", "Chain", "Links of steel"), ("ROPE", "Rope", "A light rope")]
    )
    links: IntProperty(
        name="Links", description="The number of its bodies", default=16, soft_min=1, soft_max=100
    )
    slack: FloatProperty(
        name="Slack",
        description="Its length beyond the straight way, as a share of that",
        min=0,
        max=10,
        soft_max=1,
        options={"SKIP_SAVE"},
    )
    thickness: FloatProperty(
        name="Thickness",
        description="Of the rope or the wire. At 0 it suits the links",
        min=0,
        step=0.1,
        precision=3,
        subtype="DISTANCE",
    )

    def work(self, context: bpy.types.Context) -> None:
        slack = self.slack if self.properties.is_property_set("slack") else None
        self.slack = chains.make_chain(
            context, context.selected_objects, self.kind, self.links, slack, self.thickness
        )
