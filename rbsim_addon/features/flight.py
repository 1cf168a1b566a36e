"""What flies a craft: a mixer, or a controller and the objects that it follows."""

from __future__ import annotations

import itertools
from typing import Any

import bpy
import numpy as np

import rbsim

from ..blender import messages, track_keys
from ..blender.units import typed
from ..properties.flight import RBSIM_PG_flight, RBSIM_PG_waypoint
from ..rig import curve_paths, targets
from ..rig.headings import Compass
from ..rig.rig import BuiltRig, ReadRig
from ..scene import extents
from .feature import EntryList, Feature, Group, Order

_PLACE, _HEIGHT, _TURN = slice(0, 3), 2, slice(3, 7)
Orders = dict[str, Any]


def read(rig: ReadRig) -> None:
    for name, obj in rig.having("flight"):
        stored = obj.rbsim.flight
        if stored.mode == "MIXER":
            thrust, torque = (
                rig.timeline.number(obj, "flight.thrust"),
                rig.timeline.vector(obj, "flight.torque"),
            )
            rig.spec.add_mixer(name, thrust=thrust, torque=torque)
        elif stored.mode != "ROTORS":
            rig.spec.add_flight_controller(
                name,
                max_tilt=typed(stored.max_tilt),
                response_time=typed(stored.response_time) if stored.use_response_time else None,
                coordinated=stored.coordinated or None,
                **({} if stored.mode == "HOLD" else _READERS[stored.mode](rig, obj)),
            )


def _target_motion(rig: ReadRig, craft: bpy.types.Object) -> rbsim.Track:
    target = targets.checked(rig, craft, craft.rbsim.flight.target, "a flight controller that follows")
    return rig.timeline.motion(target)


def _read_attitude(rig: ReadRig, craft: bpy.types.Object) -> Orders:
    motion = _target_motion(rig, craft)
    return {"attitude": targets.columns(motion, _TURN), "height": targets.columns(motion, _HEIGHT)}


def _read_follow(rig: ReadRig, craft: bpy.types.Object) -> Orders:
    motion, compass, choice = _target_motion(rig, craft), Compass(rig, craft), craft.rbsim.flight.heading
    orders = {"target": targets.columns(motion, _PLACE)}
    if choice == "TARGET":
        headings = rbsim.Track(motion.times, compass.turned_like(motion.rows[:, _TURN]))
        orders["heading"] = targets.columns(headings, 0)
    if curve_paths.rides_on_curve(craft.rbsim.flight.target):
        orders |= {key: curve_paths.smoothed(it) for key, it in orders.items() if isinstance(it, rbsim.Track)}
    if choice == "FORWARD":
        path = orders["target"]
        if not isinstance(path, rbsim.Track):
            path = rbsim.Track([0, 1], [rig.poses[craft].world[:3, 3] * rig.units.metres, path], "linear")
        orders["heading"] = compass.facing_along(path)
    return orders


def _read_curve(rig: ReadRig, craft: bpy.types.Object) -> Orders:
    stored, units = craft.rbsim.flight, rig.units
    curve = targets.checked(rig, craft, stored.curve, "a flight along")
    if curve.type != "CURVE":
        raise messages.refusal(craft, f"flies along {curve.name!r}, which is no curve. Choose a curve.")
    first = typed(stored.departure) if stored.use_departure else units.first_frame
    last = typed(stored.arrival) if stored.use_arrival else units.last_frame
    if last < first + 1:
        raise messages.refusal(
            craft, f"leaves at frame {first:g} and arrives at frame {last:g}. Make it arrive later."
        )
    path = curve_paths.timed_path(rig, curve, float(units.time_at(first)), float(units.time_at(last)))
    heading = None if stored.heading == "START" else Compass(rig, craft).facing_along(path)
    return {"target": path, "heading": heading}


def _read_waypoints(rig: ReadRig, craft: bpy.types.Object) -> Orders:
    entries = sorted(craft.rbsim.waypoints, key=lambda entry: entry.frame)
    frames = [typed(entry.frame) for entry in entries]
    _check_frames(rig, craft, frames)
    times = rig.units.time_at(np.array(frames))
    marks = [targets.checked(rig, craft, entry.target, "as a waypoint") for entry in entries]
    motions = {mark: rig.timeline.motion(mark) for mark in marks}
    rows = np.concatenate([motions[mark].at(time) for mark, time in zip(marks, times, strict=True)])
    places, compass, headings = rows[:, _PLACE], Compass(rig, craft), None
    if craft.rbsim.flight.heading == "TARGET":
        headings = compass.turned_like(rows[:, _TURN])
    elif craft.rbsim.flight.heading == "FORWARD":
        start = rig.poses[craft].world[:3, 3] * rig.units.metres
        headings = compass.facing(
            times, np.vstack([places[1:], places[-1]]) - np.vstack([start, places[:-1]])
        )
    return {"waypoints": np.column_stack([times, places, *([] if headings is None else [headings])])}


def _check_frames(rig: ReadRig, craft: bpy.types.Object, frames: list[float]) -> None:
    if not frames:
        raise messages.refusal(craft, "has no waypoints. Add some, or choose another flight mode.")
    if frames[0] < rig.units.first_frame:
        raise messages.refusal(
            craft, f"has a waypoint at frame {frames[0]:g}, before the scene starts. Give it a later frame."
        )
    for earlier, later in itertools.pairwise(frames):
        if later - earlier < 0.01:
            raise messages.refusal(craft, f"has two waypoints at frame {later:g}. Give each its own frame.")


_READERS = {
    "ATTITUDE": _read_attitude,
    "FOLLOW": _read_follow,
    "CURVE": _read_curve,
    "WAYPOINTS": _read_waypoints,
}


def write(rig: BuiltRig) -> None:
    for mixer in rig.spec.mixers:
        stored = rig.objects[mixer.body].rbsim.flight
        stored.mode = "MIXER"
        track_keys.set_number(stored, "thrust", mixer.target or 0.0, rig.units)
        track_keys.set_number(stored, "torque", mixer.torque, rig.units)
    for controller in rig.spec.flight_controllers:
        stored = rig.objects[controller.body].rbsim.flight
        stored.mode, stored.max_tilt = "HOLD", controller.max_tilt
        stored.coordinated = bool(controller.coordinated)
        if controller.response_time is not None:
            stored.response_time = controller.response_time
        if controller.waypoints is not None:
            _write_waypoints(rig, controller.body, np.array(controller.waypoints))
        elif controller.holds_attitude or controller.target is not None or controller.heading is not None:
            _write_target(rig, controller)


def _add_mark(rig: BuiltRig, body: str, label: str) -> bpy.types.Object:
    craft, size = rig.objects[body], extents.size(rig.spec.bodies[body]) / rig.units.metres
    return targets.add_empty(f"{craft.name} {label}", craft, rig.collection, size)


def _write_waypoints(rig: BuiltRig, body: str, rows: Any) -> None:
    settings = rig.objects[body].rbsim
    settings.flight.mode, settings.flight.heading = "WAYPOINTS", "TARGET" if rows.shape[1] > 4 else "START"
    for count, (time, x, y, z, *heading) in enumerate(rows, start=1):
        entry, mark = settings.waypoints.add(), _add_mark(rig, body, f"Waypoint {count}")
        entry.target, entry.frame = mark, rig.units.frame_at(time)
        mark.location = (np.divide((x, y, z), rig.units.metres) + rig.origin).tolist()
        if heading:
            mark.rotation_euler = (0, 0, heading[0])


def _write_target(rig: BuiltRig, controller: rbsim.FlightController) -> None:
    stored = rig.objects[controller.body].rbsim.flight
    mark = stored.target = _add_mark(rig, controller.body, "Target")
    stored.mode = "ATTITUDE" if controller.holds_attitude else "FOLLOW"

    def put(path: str, given: Any, weights: Any, offset: Any) -> None:
        """Set a vector, or key it, to `given` times `weights` plus `offset`."""
        if isinstance(given, rbsim.Track):
            track = rbsim.Track(given.times, given.rows * weights + offset, given.interpolation)
            track_keys.key_track(mark, path, track, rig.units)
        elif given is not None:
            setattr(mark, path, (np.multiply(given, weights) + offset).tolist())

    up, per_metre = np.array([0, 0, 1]), 1 / rig.units.metres
    put("location", controller.target, per_metre, rig.origin)
    put("location", controller.height, up * per_metre, (mark.location.x, mark.location.y, rig.origin[2]))
    put("rotation_euler", controller.heading, up, 0)
    if controller.attitude is not None:
        targets.turn(mark, controller.attitude, rig.units)
    elif controller.target is not None and controller.heading is None:
        stored.heading = "START"


FEATURE = Feature(
    order=Order.CONTROLLERS,
    read=read,
    write=write,
    settings=(
        Group("flight", "Flight", RBSIM_PG_flight),
        EntryList(
            "waypoints",
            "Waypoints",
            RBSIM_PG_waypoint,
            word="Waypoint",
            tip="Add an Empty for the craft to pass, a little ahead of the last one",
            add=targets.add_waypoint,
        ),
    ),
    on_bones=False,
)
