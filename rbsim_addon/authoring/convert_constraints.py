"""Blender's constraints become joints where they form a tree, and loops where they close one."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

from ..blender import curve_copies, fcurves
from ..blender.units import Array, Units
from ..properties.motor import target_name
from ..scene import hierarchy

# The names of the objects, by what they lost.
Losses = dict[str, list[str]]

_OWN = "rigid_body_constraint."
_KEYS_LOST = "Of a constraint's keys, only a motor's speed and the first switching off are kept"
_FREEDOMS = [(kind, axis) for kind in ("lin", "ang") for axis in "xyz"]
_LOOSE = {
    "FIXED": [],
    "POINT": _FREEDOMS[3:],
    "HINGE": [("ang", "z")],
    "SLIDER": [("lin", "x")],
    "PISTON": [("lin", "x"), ("ang", "x")],
}


class _Link(NamedTuple):
    """One of Blender's constraints, with the joint that it becomes.

    `freedom` is that of a hinge or a slider, in the words of Blender's properties.
    """

    empty: Any
    joint: str
    freedom: tuple[str, str] | None

    @property
    def theirs(self) -> Any:
        return self.empty.rigid_body_constraint

    @property
    def ends(self) -> tuple[Any, Any]:
        return self.theirs.object1, self.theirs.object2


def convert_constraints(scene: Any, bodies: set[bpy.types.Object], units: Units, losses: Losses) -> None:
    group = scene.rigidbody_world.constraints
    empties = [
        obj
        for obj in sorted(group.all_objects if group else (), key=hierarchy.rank)
        if obj.rigid_body_constraint
    ]
    links, motors = [], []
    for empty in empties:
        theirs = empty.rigid_body_constraint
        is_on, _ = _time_on(empty, scene.frame_start)
        if not is_on or len({theirs.object1, theirs.object2} & bodies) < 2:
            losses["A constraint that is disabled or lacks a body is left out"].append(empty.name)
        elif theirs.type == "MOTOR":
            motors.append(empty)
        elif link := _link_of(empty):
            links.append(link)
        else:
            losses["No joint has the freedoms of this constraint, so it is left out"].append(empty.name)
    # Shards that are welded until they break stay each on its own.
    in_tree = list(
        _spanning([link for link in links if not (link.joint == "FIXED" and link.theirs.use_breaking)])
    )
    for link, parent, child in in_tree:
        _make_joint(link, parent, child, units, losses)
    jointed = {link: child.rbsim for link, _, child in in_tree}
    for link in links:
        _make_breakable(link, jointed[link] if link in jointed else _make_loop(link, losses), scene, losses)
    for empty in motors:
        _make_motor(empty, units, losses)
    for link in links:
        if not link.theirs.disable_collisions:
            losses["Jointed bodies do not collide with each other"].append(link.empty.name)


def _curves_of(empty: Any) -> dict[str, Any]:
    """Those of its constraint, by setting."""
    found = filter(fcurves.changes, fcurves.curves_of(empty))
    return {curve.data_path.removeprefix(_OWN): curve for curve in found if curve.data_path.startswith(_OWN)}


def _time_on(empty: Any, first_frame: float) -> tuple[bool, list[float]]:
    """Whether a constraint is enabled on the first frame, and the later ones on which that changes."""
    if (curve := _curves_of(empty).get("enabled")) is None:
        return empty.rigid_body_constraint.enabled, []
    frames = [first_frame, *(key.co[0] for key in curve.keyframe_points if key.co[0] > first_frame)]
    states = [bool(curve.evaluate(frame)) for frame in frames]
    return states[0], [
        frame for frame, before, now in zip(frames[1:], states, states[1:], strict=False) if before != now
    ]


def _make_breakable(link: _Link, ours: Any, scene: Any, losses: Losses) -> None:
    if link.theirs.use_breaking:
        # Blender's threshold is an impulse, or a moment of one, in one of its substeps.
        step = 1 / (Units.of(scene).fps * scene.rigidbody_world.substeps_per_frame)
        ours.break_force = ours.break_torque = link.theirs.breaking_threshold / step
    if changes := _time_on(link.empty, scene.frame_start)[1]:
        # It is already off in the step that leads to that frame.
        ours.break_frame = changes[0] - 1
    if len(changes) > 1 or _curves_of(link.empty).keys() - {"enabled"}:
        losses[_KEYS_LOST].append(link.empty.name)


def _limits(theirs: Any, freedom: tuple[str, str]) -> tuple[float, float] | None:
    name = "limit_{}_{}".format(*freedom)
    lower, upper = getattr(theirs, f"{name}_lower"), getattr(theirs, f"{name}_upper")
    # Blender wraps its angles, so it never reaches limits that are a whole turn apart.
    is_reached = lower <= upper and (freedom[0] == "lin" or upper - lower < math.tau - 1e-4)
    return (lower, upper) if getattr(theirs, f"use_{name}") and is_reached else None


def _link_of(empty: Any) -> _Link | None:
    theirs = empty.rigid_body_constraint
    loose = _LOOSE.get(theirs.type, _FREEDOMS)
    if theirs.type != "POINT":
        loose = [freedom for freedom in loose if _limits(theirs, freedom) != (0, 0)]
    if len(loose) == 1:
        return _Link(empty, "PRISMATIC" if loose[0][0] == "lin" else "REVOLUTE", loose[0])
    if loose in ([], _FREEDOMS[3:]):
        return _Link(empty, "SPHERICAL" if loose else "FIXED", None)
    return None


def _spanning(links: list[_Link]) -> Iterator[tuple[_Link, Any, Any]]:
    """Links with their parent and child, outwards from the fixed bodies and then from the heaviest."""
    touching = defaultdict(list)
    for link in links:
        for end in link.ends:
            touching[end].append(link)

    def is_rooted(obj: Any) -> bool:
        return bool(obj.rbsim.joint == "FIXED" or obj.rbsim.use_animation or hierarchy.body_of(obj.parent))

    reached = set(filter(is_rooted, touching))
    for root in sorted(touching, key=lambda obj: (not is_rooted(obj), -obj.rbsim.mass, obj.name)):
        waiting = [root] if is_rooted(root) or root not in reached else []
        reached.add(root)
        for parent in waiting:
            for link in touching[parent]:
                child = link.ends[link.ends[0] == parent]
                if child not in reached and child not in hierarchy.lineage(parent):
                    reached.add(child)
                    waiting.append(child)
                    yield link, parent, child


def _in_axes_of(obj: Any, empty: Any, axis: str) -> tuple[Array, Array]:
    """One of the empty's axes, and its origin, from the object's origin along its own axes."""
    own, other = np.array(obj.matrix_world), np.array(empty.matrix_world)
    axes = own[:3, :3] / np.linalg.norm(own[:3, :3], axis=0) * np.sign(obj.scale[:])
    direction = other[:3, "xyz".index(axis)]
    found = direction @ axes / np.linalg.norm(direction), (other[:3, 3] - own[:3, 3]) @ axes
    return found[0].round(6), found[1].round(6)


def _place(settings: Any, obj: Any, link: _Link) -> None:
    settings.joint = link.joint
    settings.axis, settings.anchor = _in_axes_of(obj, link.empty, link.freedom[1] if link.freedom else "z")


def _make_joint(link: _Link, parent: Any, child: Any, units: Units, losses: Losses) -> None:
    theirs, ours = link.theirs, child.rbsim
    _place(ours, child, link)
    mount = child.matrix_world @ child.matrix_basis.inverted_safe() if child.parent else Matrix()
    child.parent, child.parent_type = parent, "OBJECT"
    child.matrix_parent_inverse = parent.matrix_world.inverted_safe() @ mount
    if link.freedom is None:
        if link.joint == "SPHERICAL" and _has_extras(link):
            losses["The limits and springs of a ball joint are left out; set a Cone"].append(link.empty.name)
        return
    slides = link.joint == "PRISMATIC"
    if limits := _limits(theirs, link.freedom):
        # Blender measures the second body from the first, and its angles clockwise but for a piston's.
        sign = (1 if slides or theirs.type == "PISTON" else -1) * (1 if child == theirs.object2 else -1)
        lower, upper = sorted(sign * end * (units.metres if slides else 1) for end in limits)
        if not lower <= 0 <= upper:
            losses["Limits are widened to hold the start pose"].append(link.empty.name)
        ours.lower_limit, ours.upper_limit = min(lower, 0), max(upper, 0)
    spring = link.freedom[1] if slides else f"ang_{link.freedom[1]}"
    if theirs.type == "GENERIC_SPRING" and getattr(theirs, f"use_spring_{spring}"):
        ours.joint_stiffness = getattr(theirs, f"spring_stiffness_{spring}")
        ours.joint_damping = getattr(theirs, f"spring_damping_{spring}")


def _has_extras(link: _Link) -> bool:
    theirs = link.theirs
    loose = (
        [link.freedom]
        if link.freedom
        else _FREEDOMS[3:] * (link.joint == "SPHERICAL" and theirs.type != "POINT")
    )
    springs = [f"use_spring_{axis if kind == 'lin' else f'ang_{axis}'}" for kind, axis in loose]
    has_spring = theirs.type == "GENERIC_SPRING" and any(getattr(theirs, name) for name in springs)
    return has_spring or any(_limits(theirs, freedom) for freedom in loose)


def _make_loop(link: _Link, losses: Losses) -> Any:
    other, body = sorted(link.ends, key=hierarchy.moves)
    loop = body.rbsim.loops.add()
    _place(loop, body, link)
    loop.other = other
    if _has_extras(link):
        losses["A constraint that closes a loop loses its limits and springs"].append(link.empty.name)
    return loop


def _make_motor(empty: Any, units: Units, losses: Losses) -> None:
    """Convert a motor constraint to a speed motor on a joint.

    It drives along or about its X axis, which must be that of a joint between its two bodies.
    """
    theirs = empty.rigid_body_constraint
    is_second = theirs.object2.parent == theirs.object1
    child, parent = (theirs.object2, theirs.object1) if is_second else (theirs.object1, theirs.object2)
    ours = child.rbsim
    kind = {"REVOLUTE": "ang", "PRISMATIC": "lin"}.get(ours.joint)
    alignment = float(_in_axes_of(child, empty, "x")[0] @ np.array(ours.axis))
    if (
        child.parent != parent
        or not kind
        or not getattr(theirs, f"use_motor_{kind}")
        or abs(alignment) < 0.999
    ):
        losses["A motor that drives no hinge or slider is left out"].append(empty.name)
        return
    sign = math.copysign(1, alignment) * (-1 if is_second else 1) * (units.metres if kind == "lin" else 1)
    ours.motor.enabled, ours.motor.mode = True, "SPEED"
    setattr(ours.motor, target_name(child), sign * getattr(theirs, f"motor_{kind}_target_velocity"))
    curves = _curves_of(empty)
    if speeds := curves.pop(f"motor_{kind}_target_velocity", None):
        fcurves.ensure_action(child)
        copy = curve_copies.copy_curve(speeds, child, f"rbsim.motor.{target_name(child)}")
        for key in copy.keyframe_points:
            key.co.y, key.handle_left.y, key.handle_right.y = [
                sign * at.y for at in (key.co, key.handle_left, key.handle_right)
            ]
    if curves or (speeds and speeds.modifiers):
        losses[_KEYS_LOST].append(empty.name)
    # Blender's Max Impulse acts as a force or a torque, whatever the substeps.
    ours.motor.max_effort = getattr(theirs, f"motor_{kind}_max_impulse")
