"""Hashing all that Blender evaluates on the way to a body: nested settings, and the data-blocks that they read."""

from __future__ import annotations

import re
import zlib
from collections.abc import Collection, Sized
from typing import Any

import bpy
import numpy as np

from ..blender import fcurves, modifiers
from ..blender.transform_channels import MODE, PATHS, Channels
from ..blender.units import SLOW_MOTION, Units
from ..scene import bake_record, effectors, hierarchy
from .digests import Reader

# Structs that hold settings of the one that owns them.
_NESTED = {"CurveMapping", "CurveMap", "CurveMapPoint", "CurveProfile", "CurveProfilePoint", "ColorRamp"}
_NESTED |= {"ColorRampElement", "ConstraintTargetBone", "TextBox", "TextCharacterFormat", "ImageUser"}
_NESTED |= {"FModifierEnvelopeControlPoint", "DriverVariable", "DriverTarget"}
_READ_BLOCKS = (
    bpy.types.Collection,
    bpy.types.Texture,
    bpy.types.Image,
    bpy.types.Lattice,
    bpy.types.Text,
    bpy.types.ParticleSettings,
)
_LABELS = {"name", "label", "bl_idname", "bl_label", "bl_description", "frame_current"}
_LOOKS = re.compile(r"(color|hide_|show_|display|visible_|empty_display|pass_index|is_)\w*|.*\.show_viewport")
# What a driver may read that changes with the frame, and counts by what makes it change.
_EVALUATED = re.compile(r"frame_\w+|matrix\w*|dimensions|location|rotation_\w+|head|tail")
_OF_SCENE = ("[", effectors.WEIGHTS, SLOW_MOTION)
_OF_BONE = ("use_connect", "use_inherit_rotation", "inherit_scale", "use_local_location", "use_deform")
_OF_OBJECT = (
    "instance_type",
    "instance_collection",
    "use_instance_vertices_rotation",
    "parent_vertices",
    "use_instance_faces_scale",
    "instance_faces_scale",
    "show_only_shape_key",
    "track_axis",
    "up_axis",
)
_OF_IK = list(filter(re.compile("(use_|lock_)?ik_").match, bpy.types.PoseBone.bl_rna.properties.keys()))
_OF_PLAYING = ("use_nla", "action_blend_type", "action_influence", "action_extrapolation")
_READ_ANY_ATTRIBUTE = {
    "NODES",
    "DISPLACE",
    "WARP",
    "WAVE",
    "DECIMATE",
    "VERTEX_WEIGHT_EDIT",
    "VERTEX_WEIGHT_MIX",
}
_ATTRIBUTES = {"FLOAT": ("value", 1), "FLOAT_VECTOR": ("vector", 3), "FLOAT2": ("vector", 2)}
_ATTRIBUTES |= {"FLOAT_COLOR": ("color", 4), "BYTE_COLOR": ("color", 4), "QUATERNION": ("value", 4)}
_ATTRIBUTES |= {"INT": ("value", 1), "INT8": ("value", 1), "BOOLEAN": ("value", 1)}


class ThoroughReader(Reader):
    def __init__(self, owner: Any) -> None:
        self._blocks: dict[Any, None] = {}
        super().__init__(owner)

    def blocks_read(self) -> list[Any]:
        return list(self._blocks)

    def add_object(self, obj: Any) -> None:
        super().add_object(obj)
        for name in _OF_OBJECT:
            self.add_value(name, getattr(obj, name))
        self.add(obj.data.pose_position if obj.pose else None)
        if modifiers.own(obj):
            self.add(obj.vertex_groups.keys())
        if obj.field and obj.field.type != "NONE":
            self.add_fields(obj.field, "field.", effectors.other_names(obj.field))
        for system in obj.particle_systems if hierarchy.is_emitter(obj) else ():
            self.add_value("settings", system.settings)
            self.add(system.seed, system.vertex_group_density)
        if obj.type == "LATTICE":
            self.add_value("data", obj.data)
        for bone in obj.pose.bones if obj.pose else ():
            self.add_value(bone.path_from_id(MODE), Channels.unbaked(bone).rotation_mode)
            self.add(*(getattr(bone.bone, name) for name in _OF_BONE))
            for name in _OF_IK:
                self.add_value(bone.path_from_id(name), getattr(bone, name))

    def add_mesh(self, mesh: Any, modifier_types: frozenset[str]) -> None:
        super().add_mesh(mesh, modifier_types)
        self.add_numbers(mesh.loops, "vertex_index", 1, np.int32)
        self.add_numbers(mesh.polygons, "loop_start", 1, np.int32)
        if not modifier_types:
            return
        self.add_numbers(mesh.edges, "vertices", 2, np.int32)
        self.add([(each.group, each.weight) for vertex in mesh.vertices for each in vertex.groups])
        for attribute in sorted(mesh.attributes, key=lambda attribute: attribute.name):
            is_read = (
                attribute.name.startswith(("crease_", "bevel_weight_"))
                or modifier_types & _READ_ANY_ATTRIBUTE
            )
            if is_read and not attribute.name.startswith(".") and attribute.data_type in _ATTRIBUTES:
                self.add(attribute.name)
                self.add_numbers(attribute.data, *_ATTRIBUTES[attribute.data_type])

    def add_block(self, block: Any) -> None:
        if isinstance(block, bpy.types.Collection):
            self.referred.update(block.all_objects)
            self.add(block.instance_offset[:], sorted(obj.name_full for obj in block.all_objects))
        elif block.id_type == "TEXT":
            self.add(block.as_string())
        elif block.id_type == "IMAGE":
            pixels = np.empty(len(block.pixels), dtype=np.float32)
            block.pixels.foreach_get(pixels)
            self.add(zlib.crc32(pixels.data))
        else:
            self.add_fields(block, but=bpy.types.ID.bl_rna.properties.keys())
            if isinstance(block, bpy.types.Lattice):
                self.add_numbers(block.points, "co_deform", 3)

    def add_settings(self, group: Any, prefix: str) -> None:
        if not prefix.endswith(("motor.", "rotor.", "attitude.", "thruster.", "planet.")) or group.enabled:
            super().add_settings(group, prefix)

    def add_value(self, path: str, value: Any) -> None:
        if path.startswith("pose.") and path.endswith("].scale"):
            # An exporter leaves round-off on that of a bone which is turned.
            value = tuple([round(part, 5) for part in value])
        if path.rpartition(".")[2] in PATHS and isinstance(value, (tuple, Sized)):
            # Exporters put transforms back by way of a matrix, which can leave a negative zero.
            value = tuple([part + 0.0 for part in value]) if type(value) is tuple else np.array(value) + 0.0
        elif isinstance(value, _READ_BLOCKS):
            self._blocks[value] = None
        super().add_value(path, value)

    def add_fields(self, struct: Any, prefix: str = "", but: Collection[str] = ()) -> None:
        super().add_fields(struct, prefix, {*but, "show_viewport", "id"})
        for name, field in struct.bl_rna.properties.items():
            if name in but or name in _LABELS:
                continue
            if field.type in ("POINTER", "COLLECTION") and field.fixed_type.identifier in _NESTED:
                value = getattr(struct, name)
                for index, part in enumerate(value if field.type == "COLLECTION" else filter(None, [value])):
                    self.add_fields(part, f"{prefix}{name}[{index}].")
            elif not field.is_readonly and (field.type in ("STRING", "POINTER") or name == "show_render"):
                value = getattr(struct, name)
                self.add_value(
                    prefix + name, value if isinstance(value, (str, bool, *_READ_BLOCKS)) else None
                )

    def _add_world(self, scene: Any) -> None:
        self._add_animation(scene)
        self.add(units := Units.of(scene), units.stretch)
        self.add(scene.render.use_simplify and scene.render.simplify_subdivision_render)
        for name in ("use_gravity", "gravity"):
            self.add_value(name, getattr(scene, name))
        weights = scene.rigidbody_world and scene.rigidbody_world.effector_weights
        for name in (
            ("gravity", "all", *(weight for _, weight in effectors.KINDS.values())) if weights else ()
        ):
            if getattr(weights, name) != 1:
                self.add_value(f"{effectors.WEIGHTS}.{name}", getattr(weights, name))

    def _add_mode(self, obj: Any, start: Channels) -> None:
        self.add(obj.parent_type, obj.parent_bone, start.parent_inverse.tolist() if obj.parent else None)
        self.add_value(MODE, start.rotation_mode)

    def _add_animation(self, block: Any) -> None:
        if (animation := block.animation_data) is None:
            return
        self._add_keyed(block, bake_record.unbaked_curves(block))
        for curve in self._add_keyed(
            block,
            [(path.replace(bake_record.PARKED, ""), curve) for path, curve in _with_paths(animation.drivers)],
        ):
            self._add_driver(curve.driver)
        for strip in fcurves.strips_of(block):
            if self._add_keyed(block, _with_paths(fcurves.curves_in(strip.action, fcurves.slot_of(strip)))):
                # Its influence and time are evaluated, unless they are set.
                self.add_fields(
                    strip, but=("influence", "strip_time", "action_slot_handle", "last_slot_identifier")
                )
                self.add(strip.use_animated_influence and not strip.fcurves and strip.influence)
                self._add_keyed(None, _with_paths(strip.fcurves))
        if fcurves.strips_of(block):
            self.add([track.is_solo for track in animation.nla_tracks])
        if playing := [
            name for name in _OF_PLAYING if getattr(animation, name) not in (1, "REPLACE", "HOLD")
        ]:
            self.add([(name, getattr(animation, name)) for name in playing])

    def _add_keyed(self, block: Any, found: list[tuple[str, Any]]) -> list[Any]:
        """Hash those of a data-block's curves that can bear on a bake, and return them."""
        if isinstance(block, bpy.types.Scene):
            found = [
                (path, curve) for path, curve in found if "gravity" in path or path.startswith(_OF_SCENE)
            ]
        found = sorted(
            ((path, curve) for path, curve in found if not _LOOKS.fullmatch(path)),
            key=lambda each: (each[0], each[1].array_index),
        )
        self._add_curves(found)
        for path, _ in found:
            if path.endswith(("].mute", "].enabled")):
                # A constraint has both names for its one switch.
                self._animated |= {(f"{path.rpartition('.')[0]}.{name}", 0) for name in ("mute", "enabled")}
        for _, curve in found:
            self.add_numbers(curve.keyframe_points, "easing", 1, np.int32)
            self.add_numbers(curve.sampled_points, "co", 2)
            for name in ("back", "amplitude", "period"):
                self.add_numbers(curve.keyframe_points, name, 1)
        return [curve for _, curve in found]

    def _add_driver(self, driver: Any) -> None:
        self.add_fields(driver)
        for variable in driver.variables:
            self.add(variable.name)
            for target in variable.targets:
                if isinstance(target.id, bpy.types.Object):
                    self.add_value("target", target.id)
                if target.id and variable.type == "SINGLE_PROP":
                    self._add_property(target.id, target.data_path)

    def _add_property(self, block: Any, path: str) -> None:
        """Hash what a driver reads: by its keys if it has any, or else by its value."""
        whole = re.sub(r"(\[\d+\])+$|\.[wxyz]$", "", path)
        if _EVALUATED.fullmatch(whole.rpartition(".")[2]):
            return
        animation = getattr(block, "animation_data", None)
        curves = (
            (*fcurves.curves_of(block), *fcurves.curves_in_strips(block), *animation.drivers)
            if animation
            else ()
        )
        if keyed := [(whole, curve) for curve in curves if curve.data_path == whole]:
            self._add_curves([(f"{block.name_full}.{name}", curve) for name, curve in keyed])
            return
        try:
            value = block.path_resolve(path)
        except ValueError:
            value = None
        self.add(value if isinstance(value, int | float) else None)


def _with_paths(curves: Any) -> list[tuple[str, Any]]:
    return [(curve.data_path, curve) for curve in curves if not curve.mute]
