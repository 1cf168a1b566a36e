"""What live mode and a growing bake displace is noted on each owner, so undo steps and autosaves can be put right."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..blender.owners import owners_in
from ..blender.transform_channels import PATHS
from ..scene import posing

# The notes of a body, of an object that a controller follows, and of the scene.
BODY, TARGET, FRAME = "_rbsim_live_body", "_rbsim_live_target", "_rbsim_live_frame"


def note(owner: Any, key: str) -> None:
    """Note the transform of an object or a pose bone under `key`, unless it is noted already or linked."""
    if owner.get(key) is not None or owner.id_data.library:
        return
    noted = {path: getattr(owner, path)[:] for path in PATHS if hasattr(owner, path)}
    if isinstance(owner, bpy.types.Object):
        noted["inverse"] = np.ravel(np.array(owner.matrix_parent_inverse)).tolist()
        if posing.follows_target(owner):
            noted["start"] = owner.rbsim.start
    if owner.constraints:
        noted["muted"] = [int(constraint.mute) for constraint in owner.constraints]
    owner[key] = noted | {"mode": owner.rotation_mode}


def put_back(objects: Iterable[bpy.types.Object], key: str) -> None:
    for obj in objects:
        for owner in () if obj.library else owners_in(obj):
            if owner.get(key) is not None:
                _put_back(owner, owner[key].to_dict())
                del owner[key]


def _put_back(owner: Any, noted: dict[str, Any]) -> None:
    # Setting the mode converts the rotation, so it goes first.
    owner.rotation_mode = noted["mode"]
    for path in noted.keys() & PATHS:
        setattr(owner, path, noted[path])
    if "inverse" in noted:
        owner.matrix_parent_inverse = Matrix(np.reshape(noted["inverse"], (4, 4)).tolist())
    for constraint, is_muted in zip(owner.constraints, noted.get("muted", ()), strict=False):
        constraint.mute = bool(is_muted)
    if "start" in noted:
        owner.rbsim.start = noted["start"]


def put_all_back(*_: object) -> None:
    for key in (BODY, TARGET):
        put_back(bpy.data.objects, key)
    for scene in bpy.data.scenes:
        if scene.get(FRAME) is not None and not scene.library:
            scene.frame_set(scene[FRAME])
            del scene[FRAME]
