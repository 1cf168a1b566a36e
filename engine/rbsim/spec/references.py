"""Which bodies and parts the entries of a Spec name, and what they need of them."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeVar, cast

import numpy as np

from ..errors import ModelError
from .animations import Animation
from .bodies import Body
from .deformations import Deformation
from .flight import FlightController, Mixer
from .glue import Glue
from .goals import Goal
from .instances import Instances
from .joints import Free, OneFreedomJoint, Revolute
from .keyframes import NamedState
from .machines import AttitudeController, Coupling, Feedback, Motor
from .parts import Field, Part
from .sensors import Sensor
from .shapes import Mesh
from .space import Thruster
from .transmissions import Transmission

Entry = TypeVar("Entry")
Rename = Callable[[str], str]

# The fields that hold one name or several, in any kind of entry.
_OF_BODIES = ("body", "bodies", "parent", "other", "others", "source", "wheels", "gyros", "tank_body", "to")
_OF_OTHERS = ("name", "thrusters", "feed")


def renamed(entry: Entry, body: Rename, other: Rename = str) -> Entry:
    """A copy with new names for the bodies, and for all else that has one: joints, rotors, sensors and so on."""
    own: Any = entry
    renames = dict.fromkeys(_OF_BODIES, body) | dict.fromkeys(_OF_OTHERS, other)
    if isinstance(entry, Body):
        renames["name"] = body
    changes: dict[str, Any] = {
        field: rename(names) if isinstance(names, str) else tuple(map(rename, names))
        for field, rename in renames.items()
        if (names := vars(own).get(field))
    }
    if getattr(joint := getattr(own, "joint", None), "name", None):
        changes["joint"] = renamed(joint, body, other)
    changed = replace(own, **changes)
    if isinstance(entry, Part) and changed.bodies != tuple(map(body, entry.bodies)):
        raise entry.error("its bodies cannot be renamed. Remove it first, and add it again afterwards.")
    return cast(Entry, changed)


def without(entry: Entry, gone: Collection[str]) -> Entry | None:
    """What is left of an entry once these bodies are gone, if anything."""
    own: Any = entry
    names = (
        (entry.body,) if isinstance(entry, Goal) else (*getattr(own, "bodies", ()), *getattr(own, "to", ()))
    )
    if not any(name in gone for name in names):
        return entry
    if not isinstance(entry, Field | Glue | Instances):
        return None
    left = tuple(name for name in entry.bodies if name not in gone)
    if isinstance(entry, Glue):
        to = tuple(name for name in entry.to if name not in gone)
        own = replace(entry, bodies=left, to=to) if len(left) + len(to) > 1 else None
    elif left:
        own = entry.on(left) if isinstance(entry, Field) else replace(entry, bodies=left)
    return own if left else None


def trimmed(state: NamedState, bodies: Collection[str], controls: Collection[str]) -> NamedState:
    """A keyframe of just these bodies and controls."""
    changes: dict[str, Any] = {}
    for names, kept, lists in (("others", bodies, ("q", "v")), ("control_names", controls, ("controls",))):
        stays = [name in kept for name in getattr(state, names)]
        changes |= {
            field: tuple(itertools.compress(getattr(state, field), stays)) for field in (names, *lists)
        }
    return replace(state, **changes)


def depends_on(entry: object, part: Part) -> bool:
    """Whether an entry cannot work without a part."""
    if isinstance(part, Motor):
        return part.body in _motors_of(entry)
    if isinstance(part, Thruster):
        return part.name in (getattr(entry, "feed", None), *getattr(entry, "thrusters", ()))
    return False


def _motors_of(entry: object) -> dict[str, str | None]:
    """The bodies whose motors it works, each with the mode that it needs."""
    if isinstance(entry, AttitudeController):
        return {**dict.fromkeys(entry.wheels, "effort"), **dict.fromkeys(entry.gyros, "speed")}
    return {entry.body: None} if isinstance(entry, Feedback) else {}


def unmet_needs(
    entry: object, body: Body, bodies: Mapping[str, Body], motors: Mapping[str, Motor]
) -> Iterator[str]:
    """What an entry needs of a body and does not find, as its `add_` method would have said."""
    joint, name = body.joint, body.name
    is_own = getattr(entry, "body", None) == name
    if name in _single_freedoms_of(entry) and not isinstance(joint, OneFreedomJoint):
        yield "a Revolute, Prismatic or Helical joint"
    if (mode := _motors_of(entry).get(name)) and not (
        isinstance(joint, Revolute) and motors[name].mode == mode
    ):
        yield f"a Revolute joint with a motor in {mode} mode"
    if isinstance(entry, Transmission) and name in entry.bodies:
        try:
            entry.check_joints(bodies)
        except ModelError:
            yield "a joint like the one that it had"
    if not is_own:
        return
    if isinstance(entry, FlightController | Mixer) and not isinstance(joint, Free):
        yield "a Free joint"
    if isinstance(entry, Animation) and entry.track.rows.shape[1] != joint.nq:
        yield f"a joint of {entry.track.rows.shape[1]} coordinate(s)"
    if isinstance(entry, Goal):
        for given, size in ((entry.q, joint.nq), (entry.v, joint.nv)):
            if given is not None and np.size(given) != size:
                yield "the kind of joint that it was made for"
    if isinstance(entry, Deformation):
        mesh = body.shapes[entry.shape] if entry.shape < len(body.shapes) else None
        if (
            not isinstance(mesh, Mesh)
            or mesh.decorative
            or np.shape(mesh.vertices) != entry.vertices.shape[1:]
        ):
            yield f"a solid Mesh of {entry.vertices.shape[1]} vertices as shape {entry.shape}"


def _single_freedoms_of(entry: object) -> tuple[str, ...]:
    if isinstance(entry, Sensor):
        return entry.bodies if entry.kind.startswith("joint_") else ()
    return entry.bodies if isinstance(entry, Motor | Coupling | Feedback) else ()


def title_of(entry: object) -> str:
    if isinstance(entry, Part):
        return entry.title
    if isinstance(entry, Goal):
        return f"Goal of {entry.body!r}"
    return f"{type(entry).__name__} {getattr(entry, 'name', '')!r}"
