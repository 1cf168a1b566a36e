"""Tendons and equalities."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from ...geometry.frames import Frame
from ...model.model import Spec
from ...spec.checks import ORIGIN
from ...spec.joints import Fixed, Spherical
from ...spec.machines import Distance
from ...spec.transmissions import MOST_HELD_LINKS, held_links
from .joints import linear_part
from .references import Names, Reference, references
from .tree import WIDTHS, Freedom, Link, Mount, Tree

# In metres: between the three points that pull a weld into line.
_WELD_ARM = 0.1

Ratios = dict[Freedom, float]


class Cord(NamedTuple):
    """One of MuJoCo's tendons. Only a fixed one has ratios."""

    source: Reference
    ratios: Ratios


def by_body(ratios: Ratios) -> dict[str, float]:
    return {joint.body: ratio for joint, ratio in ratios.items()}


def _one_freedom(source: Reference, key: str) -> Freedom:
    joint: Freedom = source.find(key)
    if WIDTHS[joint.kind][0] > 1:
        raise source.item.error(f"has the {joint.kind} joint {joint.name!r}. Give a hinge or a slide.")
    return joint


def read_tendons(tree: Tree) -> list[Cord]:
    cords = []
    for source in references(tree, "tendon", "tendon"):
        ratios: Ratios = defaultdict(float)
        for inner in source.inside() if source.item.tag == "fixed" else ():
            ratios[_one_freedom(inner, "joint")] += inner.item.number("coef", 1.0)
        cords.append(Cord(source, {joint: ratio for joint, ratio in ratios.items() if ratio}))
        tree.register("tendon", source.name, cords[-1], source.item)
    return cords


class Ties:
    def __init__(self, tree: Tree, spec: Spec) -> None:
        self._tree, self._spec, self._names = tree, spec, Names(tree.named["tendon"])

    def add_tendon(self, cord: Cord) -> None:
        tree, item, label = self._tree, cord.source.item, cord.source.label
        gains = {key: linear_part(tree, item, key, label) for key in ("stiffness", "damping")}
        limits = item.range() if tree.document.is_on("limit", "constraint") else None
        lengths = item.all_numbers("springlength")
        rest = None if not len(lengths) or (lengths == -1).all() else (lengths[0], lengths[-1])
        for key in ("frictionloss", "armature"):
            if item.number(key):
                tree.losses.add(f"The {key} of tendons is left out", label)
        if not (limits or any(gains.values())):
            return
        if item.tag != "fixed":
            self._add_straight(cord.source, gains, rest, limits)
        elif cord.ratios:
            name, joints = cord.source.name or self._names.fresh("tendon"), by_body(cord.ratios)
            relaxed = sum(
                ratio * joint.item.number("springref") * joint.unit for joint, ratio in cord.ratios.items()
            )
            options: dict[str, Any] = {"name": name, "rest": rest or relaxed, **gains}
            if not (limits and self._hold(cord.source, joints, limits=limits, **options)) and any(
                gains.values()
            ):
                self._spec.add_tendon(joints, **options)

    def _hold(self, source: Reference, joints: dict[str, float], **options: Any) -> bool:
        """Add a tendon with limits, unless it has too many joints for that."""
        if held_links(joints, self._spec.bodies) > MOST_HELD_LINKS:
            problem = f"Limits and equalities of tendons whose joints join over {MOST_HELD_LINKS} links are left out"
            self._tree.losses.add(problem, source.label)
            return False
        self._spec.add_tendon(joints, **options)
        return True

    def _add_straight(
        self,
        source: Reference,
        gains: dict[str, float],
        rest: tuple[float, float] | None,
        limits: tuple[float, float] | None,
    ) -> None:
        """A spatial tendon between two sites, as a spring and a rope."""
        path = source.inside()
        if [inner.item.tag for inner in path] != ["site", "site"]:
            self._tree.losses.add(
                "Spatial tendons that are not straight between two sites are left out", source.label
            )
            return
        ends: list[Mount] = [inner.find("site") for inner in path]
        if (rest and rest[0] != rest[1] and gains["stiffness"]) or (limits and limits[0] > 0):
            self._tree.losses.add(
                "Spatial tendons keep only the longer of two limits or spring lengths", source.label
            )
        near, far = sorted(ends, key=lambda end: end.link.weld is None)
        if near.link.weld is far.link.weld:
            return
        body, other, point, other_point = (
            near.link.name,
            self._name(far.link),
            near.frame.position,
            far.frame.position,
        )
        if any(gains.values()):
            length = (
                rest[1] if rest else math.dist(near.link.pose.point(point), far.link.pose.point(other_point))
            )
            self._spec.add_spring(body, other, point=point, other_point=other_point, length=length, **gains)
        if limits and limits[1] < math.inf:
            self._spec.add_loop(
                body, other, joint=Distance(point, limits[1], slack=True), other_anchor=other_point
            )

    def _name(self, link: Link) -> str | None:
        return link.name if link.parent else None

    def add_equality(self, source: Reference) -> None:
        if not source.item.flag("active", True):
            self._tree.losses.add("Equalities that are not active are left out", source.label)
        elif source.item.tag in ("connect", "weld"):
            self._add_loop(source)
        elif source.item.tag in ("joint", "tendon"):
            self._add_gear(source)

    def _add_gear(self, source: Reference) -> None:
        tag = source.item.tag
        offset, slope, *higher = source.item.numbers("polycoef", (0, 1, 0, 0, 0), 1).tolist()
        keys = [key for key in (f"{tag}1", f"{tag}2") if source.item.has(key) or key.endswith("1")]
        sides = [
            {_one_freedom(source, key): 1.0} if tag == "joint" else source.find(key).ratios for key in keys
        ]
        if not all(sides):
            self._tree.losses.add("Equalities of spatial tendons are left out", source.label)
            return
        if any(higher) and len(sides) > 1:
            self._tree.losses.add("Only the linear part of the polycoef is kept in", source.label)
        ratios: Ratios = defaultdict(float)
        for side, factor in zip(sides, (1.0, -slope), strict=False):
            for joint, ratio in side.items():
                ratios[joint] += factor * ratio
        length = offset + sum(ratio * joint.zero for joint, ratio in ratios.items())
        joints = {body: ratio for body, ratio in by_body(ratios).items() if ratio}
        start = sum(ratio * vars(self._spec.bodies[body].joint)["start"] for body, ratio in joints.items())
        if len(joints) == 2 and abs(start - length) < 1e-12:
            (body, own), (other, theirs) = joints.items()
            self._spec.add_coupling(body, other, ratio=-theirs / own)
        elif joints:
            self._hold(
                source, joints, name=self._names.fresh(source.name or "equality"), limits=(length, length)
            )

    def _ends(self, source: Reference) -> list[Mount]:
        """The two frames that are to meet."""
        item = source.item
        if item.has("site1") or item.has("site2"):
            return [source.find("site1"), source.find("site2")]
        first, second = source.find("body1"), source.find("body2") if item.has("body2") else self._tree.world
        anchor, between = (
            Frame.of(position=item.numbers("anchor", ORIGIN)),
            first.pose.inverse().then(second.pose),
        )
        if item.tag == "connect":
            return [Mount(first, anchor), Mount(second, between.inverse().then(anchor))]
        given = item.numbers("relpose", (0, 1, 0, 0, 0, 0, 0))
        size = np.linalg.norm(given[3:])
        return [
            Mount(first, Frame.of(given[3:] / size, given[:3]) if size else between.then(anchor)),
            Mount(second, anchor),
        ]

    def _add_loop(self, source: Reference) -> None:
        near, far = sorted(self._ends(source), key=lambda end: end.link.weld is None)
        if near.link.weld is far.link.weld:
            return
        body, other, points = near.link.name, self._name(far.link), [ORIGIN]
        here, there = self._start_pose(body).then(near.frame), self._start_pose(other).then(far.frame)
        off = here.inverse().then(there)
        is_met = np.abs(off.position).max() < 1e-12
        if source.item.tag == "weld" and source.item.number("torquescale", 1.0):
            if is_met and np.abs(off.quaternion[1:]).max() < 1e-12:
                self._spec.add_loop(body, other, joint=Fixed())
                return
            # A Fixed loop would keep the turn that the two start with.
            points, is_met = [ORIGIN, (_WELD_ARM, 0, 0), (0, _WELD_ARM, 0)], False
        for point in points:
            far_anchor = None if is_met else far.frame.point(point)
            self._spec.add_loop(
                body, other, joint=Spherical(near.frame.point(point)), other_anchor=far_anchor
            )

    def _start_pose(self, name: str | None) -> Frame:
        pose = Frame.of()
        while name is not None:
            self._tree.budget.spend("references")
            body = self._spec.bodies[name]
            pose, name = Frame.of(body.orientation, body.position).then(pose), body.parent
        return pose
