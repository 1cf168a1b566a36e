"""Goals and throws, between bodies and a Spec. Only Solve reads them, so a broken goal never stops a bake."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

import rbsim

from ..blender import fcurves, messages
from ..blender.owners import Owner, is_bone, world_length
from ..blender.units import Units, typed
from ..properties.searches import RBSIM_PG_goal
from ..rig import references, targets
from ..rig.rig import BuiltRig, ReadRig
from ..scene import extents, hierarchy
from ..scene.unbaked_poses import Poses
from .feature import EntryList, Feature, Order

_STILL = (0.0, 0.0, 0.0)


def read(rig: ReadRig) -> None:
    for name, obj in rig.having("goals"):
        if obj.rbsim.use_throw and hierarchy.moves(obj):
            rig.spec.add_throw(name)
        for stored in obj.rbsim.goals:
            frame, units = typed(stored.frame), rig.units
            if not units.first_frame < frame <= units.last_frame:
                raise messages.refusal(
                    obj,
                    f"has a goal at frame {frame:g}. Put it after frame {units.first_frame:g} and no later than "
                    f"{units.last_frame:g}, or lengthen the frame range.",
                )
            time = float(units.time_at(frame))
            rig.spec.add_goal(
                name,
                time=time,
                point=rig.point(obj, stored.point) if stored.use_point else _STILL,
                weight=typed(stored.weight) if stored.use_weight else None,
                **_aims(rig, obj, stored, time),
            )


def _aims(rig: ReadRig, obj: Owner, stored: Any, time: float) -> dict[str, Any]:
    aims: dict[str, Any] = {}
    if stored.use_position or stored.use_orientation:
        pose = rig.timeline.motion(targets.checked(rig, obj, stored.target, "a goal marked by")).at(time)[0]
        if stored.use_position:
            aims["position"] = np.where(stored.axes[:], pose[:3], np.nan).tolist()
        if stored.use_orientation:
            aims["orientation"] = pose[3:]
    if stored.use_joint_value:
        references.need_one_freedom(obj, "a goal for its joint value")
        aims["q"] = typed(stored.joint_value) * rig.joint_growth(obj)
    if not (aims or stored.use_rest):
        raise messages.refusal(
            obj, "has a goal that asks for nothing. Tick Position or another box, or remove it."
        )
    return aims | (_at_rest(aims) if stored.use_rest else {})


def _at_rest(aims: dict[str, Any]) -> dict[str, Any]:
    """The speeds that go with these aims, at zero."""
    if not aims:
        return {"velocity": _STILL, "angular_velocity": _STILL}
    return {
        rate: tuple(0.0 if np.isfinite(entry) else None for entry in np.array(aims[aim], float).ravel()[:3])
        for aim, rate in (("position", "velocity"), ("orientation", "angular_velocity"), ("q", "v"))
        if aim in aims
    }


def write(rig: BuiltRig) -> None:
    for name in rig.spec.throws:
        rig.objects[name].rbsim.use_throw = True
    if rig.spec.goals:
        bpy.context.view_layer.update()
    for goal in rig.spec.goals:
        end = rig.spec.duration or rig.units.duration
        for time in np.atleast_1d(end if goal.time is None else goal.time).tolist():
            _write_goal(rig, goal, time)


def _write_goal(rig: BuiltRig, goal: rbsim.Goal, time: float) -> None:
    obj, body, fields = rig.objects[goal.body], rig.spec.bodies[goal.body], vars(goal)
    aims = {aim: fields[aim] for aim in ("position", "orientation", "q") if fields[aim] is not None}
    rates = {rate: fields[rate] for rate in ("velocity", "angular_velocity", "v") if fields[rate] is not None}
    if (rates and rates != _at_rest(aims)) or ("q" in aims and body.joint.nq != 1):
        messages.warn(
            obj, "has a goal that the panels cannot show, such as a speed other than rest. It is left out."
        )
        return
    stored = obj.rbsim.goals.add()
    stored.frame, stored.use_rest = rig.units.frame_at(time), bool(rates)
    stored.use_position, stored.use_orientation = "position" in aims, "orientation" in aims
    if "q" in aims:
        (stored.joint_value,) = aims["q"]
    if goal.weight is not None:
        stored.weight = goal.weight
    if any(goal.point):
        stored.point = np.divide(goal.point, rig.units.metres)
    if stored.use_position or stored.use_orientation:
        size = extents.size(body) / rig.units.metres
        mark = stored.target = targets.add_empty(f"{obj.name} Goal", obj, rig.collection, size)
        for axis, entry in enumerate(aims.get("position", ())):
            stored.axes[axis] = entry is not None
            if entry is not None:
                mark.location[axis] = entry / rig.units.metres + rig.origin[axis]
        if stored.use_orientation:
            targets.turn(mark, goal.orientation, rig.units)


def add_goal(context: bpy.types.Context, body: Owner) -> None:
    """Add a goal, marked by a wire ghost of the body.

    It is at the current frame, or two seconds after the last goal or the start if the frame is not past that.
    """
    now, units, goals = context.scene.frame_current_final, Units.of(context.scene), body.rbsim.goals
    taken = max((goal.frame for goal in goals), default=units.first_frame)
    later = min(taken + round(2 * units.fps), units.last_frame)
    obj = fcurves.animated_by(body)
    size = world_length(body) / 2 if is_bone(body) else obj.empty_display_size
    ghost = targets.add_empty(f"{body.name} Goal", body, context.collection, size)
    poses = Poses(context.evaluated_depsgraph_get())
    for part in (obj, *obj.children_recursive):
        if part.type == "MESH" and hierarchy.body_at(part) == body:
            wire = bpy.data.objects.new(f"{part.name} Ghost", part.data)
            context.collection.objects.link(wire)
            wire.parent, wire.display_type, wire.hide_render, wire.hide_select = ghost, "WIRE", True, True
            wire.matrix_parent_inverse = Matrix(
                (np.linalg.inv(poses.of(body).rigid) @ poses[part].world).tolist()
            )
    goal = goals.add()
    goal.target, goal.use_rest = ghost, not body.rbsim.use_throw
    goal.frame = now if now > taken else later


FEATURE = Feature(
    order=Order.LAST,
    read=None,
    write=write,
    settings=(
        EntryList(
            "goals",
            "Goals",
            RBSIM_PG_goal,
            word="Goal",
            tip="Add a ghost of this body. Move it to where the body should be, and press Solve",
            add=add_goal,
        ),
    ),
)
