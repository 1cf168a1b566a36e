"""Attach the settings and their handlers to Blender, and take them off again."""

from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, PointerProperty

from . import compiling, features
from .baking import freshness, upgrade
from .blender import overrides
from .features.feature import EntryList, Feature
from .inverse import handles
from .inverse.job import background
from .live import preview, session, stash
from .overlays import drawing, lines
from .properties import searches
from .properties.backup import RBSIM_PG_backup, RBSIM_PG_size, RBSIM_PG_spare
from .properties.body import RBSIM_PG_body
from .properties.bone import RBSIM_PG_bone
from .properties.handle import RBSIM_PG_handle
from .properties.motor import (
    RBSIM_PG_output,
)
from .properties.overlay import RBSIM_PG_overlay
from .properties.scene import RBSIM_PG_result, RBSIM_PG_scene, RBSIM_PG_warning
from .properties.sensors import RBSIM_PG_reading
from .scene import file_format, posing
from .status import check_scene, move_watch, readout
from .status.session import RBSIM_PG_session

_CLASSES = (
    *(group.kind for feature in features.ALL for group in (*feature.settings, *feature.scene_settings)),
    *searches.CLASSES,
    RBSIM_PG_reading,
    RBSIM_PG_output,
    RBSIM_PG_backup,
    RBSIM_PG_spare,
    RBSIM_PG_size,
    RBSIM_PG_body,
    RBSIM_PG_bone,
    RBSIM_PG_warning,
    RBSIM_PG_result,
    RBSIM_PG_overlay,
    RBSIM_PG_scene,
    RBSIM_PG_session,
    RBSIM_PG_handle,
)
_OBJECT: Any = bpy.types.Object
_OWNERS: tuple[tuple[Any, type[bpy.types.PropertyGroup]], ...] = (
    (bpy.types.Object, RBSIM_PG_body),
    (bpy.types.PoseBone, RBSIM_PG_bone),
    (bpy.types.Scene, RBSIM_PG_scene),
    (bpy.types.WindowManager, RBSIM_PG_session),
)
_HANDLERS: tuple[tuple[Any, Any], ...] = (
    (bpy.app.handlers.load_post, upgrade.upgrade_file),
    (bpy.app.handlers.save_pre, upgrade.upgrade_file),
    (bpy.app.handlers.save_pre, move_watch.keep_all_moves),
    (bpy.app.handlers.depsgraph_update_pre, move_watch.before_update),
    (bpy.app.handlers.depsgraph_update_post, move_watch.after_update),
    (bpy.app.handlers.frame_change_pre, move_watch.keep_moves),
    (bpy.app.handlers.frame_change_post, move_watch.note_frame),
    *(
        (getattr(bpy.app.handlers, f"{event}_post"), move_watch.note_all)
        for event in ("undo", "redo", "load")
    ),
    (bpy.app.handlers.save_pre, overrides.prepare_for_saving),
    (bpy.app.handlers.save_pre, file_format.stamp_scenes_with_bodies),
    (bpy.app.handlers.depsgraph_update_post, readout.mark_stale),
    (bpy.app.handlers.frame_change_post, posing.show_targets),
    (bpy.app.handlers.frame_change_post, handles.after_frame),
    (bpy.app.handlers.depsgraph_update_post, handles.after_update),
    (bpy.app.handlers.undo_post, readout.mark_stale),
    (bpy.app.handlers.redo_post, readout.mark_stale),
    (bpy.app.handlers.depsgraph_update_post, freshness.mark_changed),
    (bpy.app.handlers.undo_post, freshness.mark_changed),
    (bpy.app.handlers.redo_post, freshness.mark_changed),
    (bpy.app.handlers.load_post, freshness.mark_changed),
    (bpy.app.handlers.load_post, check_scene.forget),
    (bpy.app.handlers.load_post, readout.mark_stale),
    (bpy.app.handlers.depsgraph_update_post, lines.mark_stale),
    *(
        (getattr(bpy.app.handlers, f"{event}_{when}"), handler)
        for event in ("undo", "redo", "load")
        for when, handler in (
            ("pre", session.stop),
            ("pre", preview.drop_stopped),
            ("post", stash.put_all_back),
            ("post", lines.forget),
        )
    ),
)


def _add_settings_of(feature: Feature) -> None:
    for holder, groups in (
        (RBSIM_PG_body, feature.settings),
        (RBSIM_PG_bone, feature.settings if feature.on_bones else ()),
        (RBSIM_PG_scene, feature.scene_settings),
    ):
        for group in groups:
            declare = CollectionProperty if isinstance(group, EntryList) else PointerProperty
            holder.__annotations__[group.name] = declare(name=group.label, type=group.kind)
    searches.RBSIM_PG_fit.__annotations__.update(
        {each.name: each.flag for each in feature.fitted if each.flag}
    )


def _is_outdated(settings: Any) -> bool:
    return freshness.is_outdated(settings.id_data)


def register() -> None:
    for feature in features.ALL:
        _add_settings_of(feature)
    RBSIM_PG_scene.__annotations__["is_outdated"] = BoolProperty(
        name="Out of Date",
        description="Whether anything that the bake depends on has changed since",
        options=set(),
        get=_is_outdated,
    )
    for kind in _CLASSES:
        overrides.allow(kind)
        bpy.utils.register_class(kind)
    for owner, settings in _OWNERS:
        owner.rbsim = PointerProperty(name="rbsim", type=settings, override=overrides.OVERRIDABLE)
    _OBJECT.rbsim_handle = PointerProperty(name="rbsim Handle", type=RBSIM_PG_handle)
    for handlers, handler in _HANDLERS:
        handlers.append(bpy.app.handlers.persistent(handler))
    drawing.register()
    compiling.use_own_cache_folder()
    if not bpy.app.background:
        compiling.start_if_needed()


def unregister() -> None:
    session.stop()
    preview.drop_stopped()
    drawing.unregister()
    compiling.stop()
    background.stop()
    readout.stop()
    freshness.stop()
    RBSIM_PG_session.progress = None
    for handlers, handler in _HANDLERS:
        handlers.remove(handler)
    for owner, _ in _OWNERS:
        del owner.rbsim
    del _OBJECT.rbsim_handle
    for kind in reversed(_CLASSES):
        bpy.utils.unregister_class(kind)
