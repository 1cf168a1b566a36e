"""From a Spec to objects: an Empty for each body, with a child mesh for each of its shapes."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import bpy
import numpy as np

import rbsim
from rbsim.rotations import Rotation

from .. import features
from ..blender import messages
from ..blender.selecting import select_only
from ..blender.units import Units
from ..rig import build_emitters, build_objects
from ..rig.rig import BuiltRig
from ..scene import body_settings, extents, file_format, growth, homes

FACTORY_RANGE = (1, 250)
# In seconds: a Spec that is longer than the first plays in about the second.
LONGEST, TIME_LAPSE = 300, 20


def add_spec(
    context: bpy.types.Context, spec: rbsim.Spec, origin: Sequence[float] = (0, 0, 0), frame_size: float = 0.5
) -> BuiltRig:
    """Build a Spec's objects in a new collection, with its origin at `origin`, and select them.

    `frame_size` is how large each body's Empty is drawn, as a share of the body.
    """
    scene = context.scene
    file_format.check(scene)
    file_format.stamp(scene)
    _fit_pace(scene, spec)
    orders = itertools.count(max((obj.rbsim.order for obj in scene.objects), default=0) + 1)
    collection = bpy.data.collections.new(spec.name)
    scene.collection.children.link(collection)
    rig = BuiltRig(scene, Units.of(scene), spec, {}, collection, np.array(origin, dtype=float), orders)

    # Bodies come first, so that no shape takes a body's name.
    emitted = {name for group in spec.instances for name in group.bodies}
    bodies = {name: body for name, body in spec.bodies.items() if name not in emitted}
    for name, body in bodies.items():
        parent, size = rig.objects[body.parent] if body.parent else None, frame_size * extents.size(body)
        obj = build_objects.add_frame(rig, name, parent, body.position, Rotation(body.orientation), size)
        rig.objects[name] = obj
    known: growth.Known = {}
    for name, body in bodies.items():
        obj = rig.objects[name]
        growth.note(obj, build_objects.add_shapes(rig, obj, body.shapes), known)
        obj.rbsim.enabled = True
        homes.note(obj, body)
        body_settings.write_joint(obj, body.joint, rig.units)
        body_settings.write_matter(obj, body, rig.units)
        if body.appears_at:
            messages.warn(obj, "is there from the start: only instances can appear later in Blender.")
    for group in spec.instances:
        build_emitters.add_emitter(rig, group)
    for feature in features.ALL:
        feature.write(rig)
    _fit_frame_range(rig)
    select_only(context, collection.objects[:])
    return rig


def _fit_pace(scene: bpy.types.Scene, spec: rbsim.Spec) -> None:
    """Speed up a scene that is still as Blender made it, for a Spec that would take far too long to watch."""
    is_fresh = (scene.frame_start, scene.frame_end) == FACTORY_RANGE and scene.rbsim.slow_motion == 1
    if is_fresh and (spec.duration or 0) > LONGEST and not any(obj.rbsim.enabled for obj in scene.objects):
        scene.rbsim.slow_motion = float(f"{TIME_LAPSE / (spec.duration or 1):.2g}")


def _fit_frame_range(rig: BuiltRig) -> None:
    """Fit the frame range to the Spec's duration, if the user has left the range as Blender made it."""
    scene = rig.scene
    if (scene.frame_start, scene.frame_end) == FACTORY_RANGE and rig.spec.duration:
        last = math.ceil(rig.units.frame_at(rig.spec.duration))
        is_alone = sum(obj.rbsim.enabled for obj in scene.objects) == len(rig.objects)
        # Past its goals nothing steers a mechanism, so there is nothing to watch.
        scene.frame_end = last if rig.spec.goals and is_alone else max(scene.frame_end, last)
