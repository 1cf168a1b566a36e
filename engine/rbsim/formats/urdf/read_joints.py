"""A <joint> as an engine joint, and the start that limits and mimic joints allow."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from ...errors import ModelError
from ...geometry.frames import Frame, turn_about
from ...spec.joints import Fixed, Free, Joint, Planar, Prismatic, Revolute, Spherical, limits_of
from .values import EXTRA, UNLIMITED, Notes, child, label, number, read_origin, text, vector

_KINDS: dict[str, type[Joint]] = {
    "revolute": Revolute,
    "continuous": Revolute,
    "prismatic": Prismatic,
    "fixed": Fixed,
    "floating": Free,
    "planar": Planar,
    # Not in the standard, but PyBullet and MuJoCo read it.
    "spherical": Spherical,
}


class Mimic(NamedTuple):
    leader: str
    ratio: float
    offset: float


@dataclass(eq=False)
class Mount:
    """How one link hangs from another. `origin` is its pose when the joint reads zero."""

    name: str
    parent: str
    link: str
    origin: Frame
    joint: Joint
    wanted_start: float
    mimic: Mimic | None
    notes: Notes

    @property
    def start_pose(self) -> Frame:
        return self.origin.then(joint_motion(self.joint, getattr(self.joint, "start", 0.0)))


def joint_motion(joint: Joint, value: float) -> Frame:
    """What a one-freedom joint does to a frame at its anchor, in going from zero to `value`."""
    if not value:
        return Frame.of()
    axis = np.array(vars(joint)["axis"])
    if isinstance(joint, Prismatic):
        return Frame.of(position=axis * value)
    return Frame.of(turn_about(axis, value), axis * value * getattr(joint, "pitch", 0.0))


def read_mount(
    element: Element, name: str, notes: Notes, mimic: bool, repair: bool, version: tuple[int, int]
) -> Mount:
    kind = text(element, "type").lower()
    if kind not in _KINDS:
        raise ModelError(f"its type {kind!r:.40} is unknown. Choose from {', '.join(_KINDS)}.")
    parent, link = (text(child(element, tag), "link") for tag in ("parent", "child"))
    notes = notes._replace(body=link)
    fields: dict[str, Any] = {"name": name}
    if _KINDS[kind] in (Revolute, Prismatic, Planar):
        fields["axis"] = vector(child(element, "axis"), "xyz", (1.0, 0.0, 0.0))
    follows = None
    if _KINDS[kind].nq == 1:
        limit = child(element, "limit")
        if kind != "continuous":
            fields["limits"] = _limits(limit, notes, repair)
            if version >= (1, 2) and bool(label(limit, "lower")) != bool(label(limit, "upper")):
                raise ModelError("from URDF 1.2 on, a <limit> needs both lower and upper. Add the other.")
            if version < (1, 2) and not label(limit, "effort"):
                notes.add("gives no effort, so a motor on it has no limit. Add one to its <limit>.")
        for key, field in (("effort", "max_effort"), ("velocity", "max_speed")):
            # Exporters write zero for a rating that nobody typed.
            if (
                label(limit, key).lower() != "inf"
                and 0 < (rating := _not_negative(limit, key, notes)) < UNLIMITED
            ):
                fields[field] = rating
        for key in ("damping", "friction"):
            fields[key] = _not_negative(child(element, "dynamics"), key, notes)
        if mimic and (tag := element.find("mimic")) is not None:
            follows = Mimic(text(tag, "joint"), number(tag, "multiplier", 1.0), number(tag, "offset"))
    elif kind == "spherical":
        fields["damping"] = _not_negative(child(element, "dynamics"), "damping", notes)
    if _KINDS[kind].nq > 1 and (lost := _for_one_freedom(element, fields)):
        notes.add(
            f"has {' and '.join(lost)}, which a {kind} joint cannot have. Build it of hinges and sliders."
        )
    start = number(child(element, EXTRA), "start")
    return Mount(name, parent, link, read_origin(element), _KINDS[kind](**fields), start, follows, notes)


def _for_one_freedom(element: Element, taken: Collection[str]) -> list[str]:
    """What a joint's tags ask for that only a hinge or a slider has."""
    dynamics, limit = child(element, "dynamics"), child(element, "limit")
    asked = {key: bool(number(dynamics, key)) for key in ("damping", "friction")}
    asked["limits"] = any(0 < abs(number(limit, key)) < UNLIMITED for key in ("lower", "upper"))
    asked["a mimic"] = element.find("mimic") is not None
    return [key for key, is_asked in asked.items() if is_asked and key not in taken]


def _not_negative(element: Element, key: str, notes: Notes) -> float:
    if (given := number(element, key)) < 0:
        notes.add(f"has a negative {key}, {given:g}, which is left out. Make it positive.")
    return max(given, 0.0)


def _limits(limit: Element, notes: Notes, repair: bool) -> tuple[float, float] | None:
    lower, upper = number(limit, "lower"), number(limit, "upper")
    if lower == upper == 0:
        notes.add(
            "has no limits, or both at zero, so it moves freely. Give its <limit> a lower and an upper."
        )
        return None
    if lower > upper:
        flaw = f"has reversed limits, {lower:g} to {upper:g}"
        if not repair:
            notes.add(f"{flaw}, so it moves freely. Swap them, or load with repairs.")
            return None
        notes.repaired(f"{flaw}. They were swapped.")
        lower, upper = upper, lower
    ends = (-math.inf if lower <= -UNLIMITED else lower, math.inf if upper >= UNLIMITED else upper)
    return ends if any(map(math.isfinite, ends)) else None


def choose_starts(mounts: Sequence[Mount]) -> None:
    """Start each joint as near to zero as its limits, and those of all that mimic it, allow."""
    movers = {mount.name: mount for mount in mounts if mount.joint.nq == 1}
    followers: dict[str, list[Mount]] = {name: [] for name in movers}
    fixed = {mount.name for mount in mounts if isinstance(mount.joint, Fixed)}
    for mount in movers.values():
        if mount.mimic and mount.mimic.leader in fixed:
            mount.joint, mount.mimic = replace(mount.joint, limits=(mount.mimic.offset,) * 2), None  # type: ignore[call-arg]
        if mount.mimic and mount.mimic.leader not in movers:
            absent = mount.mimic.leader
            mount.notes.add(f"mimics {absent!r}, which is no hinge or slider here, so it moves on its own.")
            mount.mimic = None
        if mount.mimic:
            followers[mount.mimic.leader].append(mount)
    for head in [mount for mount in movers.values() if not mount.mimic]:
        family = [(head, 1.0, 0.0)]
        for leader, ratio, offset in family:
            del movers[leader.name]
            for mount in followers[leader.name]:
                assert mount.mimic
                own = mount.mimic
                family.append((mount, own.ratio * ratio, own.ratio * offset + own.offset))
        _start_family(family)
    for mount in movers.values():
        message = f"Joint {mount.name!r} follows a cycle of mimic joints. Remove one <mimic> of the cycle."
        raise ModelError(message, mount.link)


def _start_family(family: list[tuple[Mount, float, float]]) -> None:
    """Choose the start of a joint and its mimics.

    Each member reads `ratio` times the first one's value, plus `offset`.
    """
    head = family[0][0]
    lower, upper = limits_of(head.joint)
    for mount, ratio, offset in family[1:]:
        ends = limits_of(mount.joint)
        if ratio:
            low, high = sorted((end - offset) / ratio for end in ends)
        else:
            low, high = (lower, upper) if ends[0] <= offset <= ends[1] else (math.inf, -math.inf)
        if max(low, lower) < min(high, upper) or low <= lower == upper <= high:
            lower, upper = max(low, lower), min(high, upper)
        else:
            mount.notes.add(
                f"has limits that would lock {head.name!r}, which it mimics, so they are left out."
            )
            mount.joint = replace(mount.joint, limits=None)  # type: ignore[call-arg]
    start = min(max(head.wanted_start, lower), upper)
    for mount, ratio, offset in family:
        low, high = limits_of(mount.joint)
        try:
            mount.joint = replace(mount.joint, start=min(max(ratio * start + offset, low), high))  # type: ignore[call-arg]
        except ModelError as error:
            raise ModelError(f"Joint {mount.name!r}: {error}", mount.link) from None
