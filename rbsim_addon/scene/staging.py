"""Making Blender evaluate, for a while, what a run reads: all of it, unbaked, as it renders at the first frame."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy

from ..blender import fcurves, modifiers
from ..blender.owners import owners_in, owners_of
from . import backup, edits, effectors, file_format, hierarchy, presence, skeleton
from .timeline import followed_by


@contextmanager
def staged(context: bpy.types.Context) -> Iterator[set[bpy.types.Object]]:
    """Give the objects that are in the scene. Afterwards all is shown as it was."""
    scene, view_layer = context.scene, context.view_layer
    file_format.check(scene)
    view_layer.update()
    present = presence.objects_in(scene)
    edits.settle(present, scene.frame_current_final)
    needed = _needed(scene, present)
    with ExitStack() as undo:
        # Entered first, so that the frame comes back last, and with it what the bake shows.
        undo.enter_context(back_to_this_frame(scene))
        _reveal(undo, scene, view_layer, needed)
        # What Blender evaluates must not depend on the last bake.
        followed = {
            link for obj in needed for target in followed_by(obj) for link in hierarchy.lineage(target)
        }
        evaluated = followed.union(filter(_is_evaluated, needed))
        baked = [obj for obj in evaluated if obj.rbsim.backup.has_curves and fcurves.action_of(obj)]
        undo.enter_context(backup.lifted(baked))
        scene.frame_set(scene.frame_start)
        yield present


@contextmanager
def revealed(context: bpy.types.Context) -> Iterator[None]:
    """Have Blender evaluate every body as it plays, bake included. Afterwards the frame is as it was."""
    scene = context.scene
    with ExitStack() as undo:
        undo.enter_context(back_to_this_frame(scene))
        _reveal(undo, scene, context.view_layer, _needed(scene, presence.objects_in(scene)))
        yield


@contextmanager
def back_to_this_frame(scene: bpy.types.Scene) -> Iterator[None]:
    frame, subframe = scene.frame_current, scene.frame_subframe
    try:
        yield
    finally:
        scene.frame_set(frame, subframe=subframe)


@contextmanager
def without_skins(scene: bpy.types.Scene) -> Iterator[None]:
    """Spare Blender the meshes that armatures deform, where nothing needs them, while it steps through frames."""
    owners = owners_of(scene)
    needed = {getattr(each, "target", None) for owner in owners for each in owner.constraints}
    needed |= {obj.parent for obj in scene.objects if obj.parent_type.startswith("VERTEX")}
    needed = needed.union(*(modifiers.operands(obj) for obj in scene.objects if obj.modifiers))
    with ExitStack() as undo:
        for obj in scene.objects:
            if obj.find_armature() and obj not in needed and not hierarchy.body_of(obj):
                for modifier in obj.modifiers:
                    _change(undo, modifier, "show_viewport", False)
        yield


def _is_evaluated(obj: bpy.types.Object) -> bool:
    """Whether Blender has a say in where it or its bones stand."""
    if not obj.rbsim.backup.has_curves:
        return False
    is_steered = obj.constraints or (obj.animation_data and obj.animation_data.drivers)
    return bool(obj.pose or is_steered or fcurves.strips_of(obj))


def _needed(scene: bpy.types.Scene, present: set[bpy.types.Object]) -> set[bpy.types.Object]:
    """All that is in a body, what that hangs from or points at, and what its instances show."""
    instances = presence.instances_with_bodies(scene, present)
    candidates = present.union(*(instance.objects for instance in instances))
    waiting = list(filter(skeleton.is_simulated, candidates))
    waiting += skeleton.shaping_skins(present)
    waiting += effectors.acting(scene, present)
    waiting += [obj for instance in instances for obj in instance.chain]
    found: set[bpy.types.Object] = set()
    in_scene = set(scene.objects)
    for obj in waiting:
        if obj is not None and obj not in found:
            found.add(obj)
            waiting.append(obj.parent)
            pointed = (other for owner in owners_in(obj) for other in _pointed_at(owner.rbsim))
            waiting += filter(in_scene.__contains__, pointed)
    return found


def _pointed_at(settings: Any) -> Iterator[bpy.types.Object]:
    fields = settings.bl_rna.properties
    for name in set(settings.keys()) - {"backup", "output"}:
        if name in fields and fields[name].type in ("POINTER", "COLLECTION"):
            value = getattr(settings, name)
            for each in value if fields[name].type == "COLLECTION" else [value]:
                if isinstance(each, bpy.types.PropertyGroup):
                    yield from _pointed_at(each)
                elif isinstance(each, bpy.types.Object):
                    yield each


def _reveal(
    undo: ExitStack, scene: bpy.types.Scene, view_layer: bpy.types.ViewLayer, needed: set[bpy.types.Object]
) -> None:
    """Blender evaluates only what the viewport could show, and lists the instances only of what it does show."""
    unseen = [obj for obj in needed if not obj.visible_get(view_layer=view_layer)]
    shown = {collection for obj in needed for collection in _instanced_by(obj)}
    members = {obj for collection in shown for obj in collection.objects}
    shaping = list(needed | members)
    known = set(shaping)
    for obj in shaping:
        _as_rendered(undo, obj)
        shaping += (operands := modifiers.operands(obj) - known)
        known |= operands
    if scene.render.use_simplify:
        _change(undo, scene.render, "simplify_subdivision", scene.render.simplify_subdivision_render)
    for collection in shown:
        _change(undo, collection, "hide_viewport", False)
    for obj in unseen:
        # The scene's own collection cannot be hidden, and the rest of a hidden one need not be evaluated.
        if scene.collection not in obj.users_collection:
            scene.collection.objects.link(obj)
            undo.callback(scene.collection.objects.unlink, obj)
    if unseen:
        view_layer.update()
    for obj in unseen:
        if obj.hide_get(view_layer=view_layer):
            obj.hide_set(False, view_layer=view_layer)
            undo.callback(obj.hide_set, True, view_layer=view_layer)


def _instanced_by(obj: bpy.types.Object) -> Iterable[bpy.types.Collection]:
    found = list(filter(None, [presence.shown_collection(obj)]))
    for collection in found:
        inner = (*collection.children, *map(presence.shown_collection, collection.objects))
        found += [each for each in inner if each is not None and each not in found]
    return found


def _as_rendered(undo: ExitStack, obj: Any) -> None:
    if animation := obj.animation_data:
        for curve in (*fcurves.curves_of(obj), *fcurves.curves_in_strips(obj), *animation.drivers):
            if curve.data_path.endswith(("hide_viewport", ".show_viewport")):
                _change(undo, curve, "mute", True)
    _change(undo, obj, "hide_viewport", False)
    left_out = modifiers.left_out(obj) if obj.modifiers else ()
    for system in obj.particle_systems if hierarchy.is_emitter(obj) else ():
        _change(undo, system.settings, "display_method", "RENDER")
        _change(undo, system.settings, "display_percentage", 100)
        if system.settings.type == "EMITTER":
            # A field pushes a particle far harder than a body, and would fling it before it is first seen.
            _change(undo, system.settings.effector_weights, "all", 0.0)
    for modifier in obj.modifiers:
        _change(undo, modifier, "show_viewport", modifier.show_render and modifier not in left_out)
        if modifier.type in ("SUBSURF", "MULTIRES"):
            _change(undo, modifier, "levels", modifier.levels or modifier.render_levels)
    for tree in modifiers.node_trees(obj):
        _deny_viewport(undo, tree)


def _deny_viewport(undo: ExitStack, tree: Any) -> None:
    """Feed False to whatever asks an Is Viewport node."""
    asking = [
        (link.from_socket, link.to_socket)
        for link in tree.links
        if link.from_node.bl_idname == "GeometryNodeIsViewport" and not (link.is_muted or link.from_node.mute)
    ]
    if not asking:
        return
    false = tree.nodes.new("FunctionNodeInputBool")
    undo.callback(tree.nodes.remove, false)
    for source, target in asking:
        tree.links.new(false.outputs[0], target)
        undo.callback(tree.links.new, source, target)


def _change(undo: ExitStack, struct: Any, name: str, value: object) -> None:
    if (before := getattr(struct, name)) != value:
        setattr(struct, name, value)
        undo.callback(setattr, struct, name, before)
