"""Walking a model's bodies, through its frames, replicas and attached models, as they stand at qpos0."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ...geometry.frames import Frame
from ...geometry.mesh_mass import Solid
from ...spec.checks import ORIGIN, Z_AXIS, Array
from ..xml_text import Located
from .assets import Assets
from .document import Document, Losses
from .files import Budget, children
from .geoms import Geom
from .items import LONGEST_ATTRIBUTE, Item

# Each kind of joint, with its numbers in qpos and in qvel.
WIDTHS = {"hinge": (1, 1), "slide": (1, 1), "ball": (4, 3), "free": (7, 6)}
_COUNTED = {"body": "bodies", "geom": "geoms", "joint": "joints", "freejoint": "joints"}


@dataclass(eq=False)
class Scope:
    """A copy of part of a document, whose names get this prefix and suffix."""

    document: Document
    prefix: str = ""
    suffix: str = ""
    outer: Scope | None = None  # of a replica

    def name(self, own: str) -> str:
        return own and self.prefix + own + self.suffix


@dataclass(eq=False)
class Link:
    """One of MuJoCo's bodies."""

    name: str
    item: Item
    document: Document
    parent: Link | None
    local: Frame
    pose: Frame  # in the world
    joints: list[Freedom] = field(default_factory=list)
    geoms: list[Geom] = field(default_factory=list)
    inertial: tuple[Item, Frame] | None = None  # with the frame that it stands in
    mass: Solid = field(default_factory=lambda: Solid.joined([]))
    weld: Link | None = None  # the nearest with a joint, itself included


@dataclass(eq=False)
class Freedom:
    """One of MuJoCo's joints. `body` is the name of the body that has it in the Spec."""

    name: str
    kind: str
    item: Item
    link: Link
    axis: Array
    anchor: Array
    body: str = ""
    stiffness: float = 0.0
    damping: float = 0.0
    armature: float = 0.0

    @property
    def unit(self) -> float:
        return 1.0 if self.kind == "slide" else self.item.angles.unit

    @property
    def zero(self) -> float:
        """Its coordinate in the pose that the file draws."""
        return self.item.number("ref") * self.unit


class Mount(NamedTuple):
    """A frame on a body."""

    link: Link
    frame: Frame


class _Place(NamedTuple):
    """What an element gets from those around it."""

    link: Link
    frame: Frame
    default_class: str
    scope: Scope


class Tree:
    """`named` has the bodies, joints, geoms and sites by their tag and name. Later stages add theirs."""

    def __init__(self, document: Document, budget: Budget, losses: Losses) -> None:
        self.document, self.budget, self.losses = document, budget, losses
        self._assets, self.scopes = Assets(document.folder, budget, losses), [Scope(document)]
        self.world = Link("world", Item(document.root, {}), document, None, Frame.of(), Frame.of())
        self.links, self.named = [self.world], defaultdict[str, dict[str, Any]](dict)
        self.named["body"]["world"] = self.world
        self._pay_for(document.listed("worldbody"))
        top = _Place(self.world, Frame.of(), "main", self.scopes[0])
        waiting = [iter([(element, top) for element in document.listed("worldbody")])]
        while waiting:
            if (found := next(waiting[-1], None)) is None:
                waiting.pop()
            else:
                waiting.append(self._visit(*found))
        self.joints = [joint for link in self.links for joint in link.joints]
        for link in self.links[1:]:
            link.weld = link if link.joints else link.parent and link.parent.weld

    def _pay_for(self, elements: list[Located]) -> None:
        """Count all that they stand for first, so that a vast model is refused before any of it is built."""
        waiting = [(element, 1) for element in elements]
        for element, copies in waiting:
            self.budget.spend("elements in bodies", copies)
            if element.tag in _COUNTED:
                self.budget.spend(_COUNTED[element.tag], copies)
            elif element.tag == "replicate":
                self.budget.spend(
                    "copies", copies := copies * max(Item(element, element.attrib).whole("count"), 0)
                )
            waiting += [(inner, copies) for inner in children(element)]

    def register(self, tag: str, name: str, thing: object, item: Item) -> None:
        if name and self.named[tag].setdefault(name, thing) is not thing:
            raise item.error(f"has the name of another {tag}, {name!r:.80}. Give each its own.")

    def _visit(self, element: Located, place: _Place) -> Iterator[tuple[Located, _Place]]:
        """Take an element in, and yield those inside it."""
        link, outer, default_class, scope = place
        item = scope.document.item(element, "", default_class)
        name, tag = scope.name(item.text("name")), element.tag
        if len(name) > LONGEST_ATTRIBUTE:
            raise item.error(f"has a name of over {LONGEST_ATTRIBUTE:,} characters. Shorten it.")
        place = place._replace(default_class=item.text("childclass", default_class))
        if tag == "body":
            local = outer.then(item.frame())
            self.links.append(link := Link(name, item, scope.document, link, local, link.pose.then(local)))
            self.register(tag, name, link, item)
            yield from _inside(element, place._replace(link=link, frame=Frame.of()))
        elif tag == "frame":
            yield from _inside(element, place._replace(frame=outer.then(item.frame())))
        elif tag == "replicate":
            yield from self._replicas(item, place)
        elif tag == "attach":
            yield from self._attached(item, place)
        elif tag in ("joint", "freejoint"):
            self._add_joint(item, name, place)
        elif tag == "geom":
            link.geoms.append(geom := Geom(item, name, outer, scope.document, self._assets))
            self.register(tag, name, geom, item)
            self.register("geom frame", name, Mount(link, geom.frame), item)
        elif tag in ("site", "camera") and name:
            frame = item.span()[0] if item.has("fromto") else item.frame()
            self.register(tag, name, Mount(link, outer.then(frame)), item)
        elif tag == "inertial":
            link.inertial = item, outer

    def _add_joint(self, item: Item, name: str, place: _Place) -> None:
        link, kind = place.link, "free" if item.tag == "freejoint" else item.word("type", WIDTHS)
        if link.parent is None:
            raise item.error("is in the world itself. Put it in a <body>.")
        kinds = [kind, *(joint.kind for joint in link.joints[:1])]
        if "free" in kinds and (len(kinds) > 1 or link.parent.parent):
            raise item.error(
                "makes a free joint one of several, or puts it below another body. Leave it alone on top."
            )
        axis = place.frame.rotation @ (
            item.direction("axis", Z_AXIS) if WIDTHS[kind][0] == 1 else np.array(Z_AXIS)
        )
        anchor = np.zeros(3) if kind == "free" else place.frame.point(item.numbers("pos", ORIGIN))
        link.joints.append(joint := Freedom(name, kind, item, link, axis, anchor))
        self.register("joint", name, joint, item)

    def _replicas(self, item: Item, place: _Place) -> Iterator[tuple[Located, _Place]]:
        if (count := item.whole("count")) < 1:
            raise item.error("needs a count of one or more.")
        offset, angles, position = item.numbers("offset", ORIGIN), item.numbers("euler", ORIGIN), np.zeros(3)
        for index in range(count):
            frame = Frame.of(item.angles.euler(index * angles).quaternion, position)
            position, outer = frame.point(offset), place.scope
            suffix = f"{item.text('sep')}{index:0{len(str(count))}}{outer.suffix}"
            self.scopes.append(scope := Scope(outer.document, outer.prefix, suffix, outer))
            yield from _inside(item.element, place._replace(frame=place.frame.then(frame), scope=scope))

    def _attached(self, item: Item, place: _Place) -> Iterator[tuple[Located, _Place]]:
        self.budget.spend("copies")
        document = place.scope.document.attached(item)
        self.scopes.append(
            scope := Scope(document, place.scope.prefix + item.text("prefix"), place.scope.suffix)
        )
        tag = next(filter(item.has, ("body", "frame")), None)
        waiting = [(element, "main") for element in document.listed("worldbody")]
        for element, default_class in waiting:
            self.budget.spend("references")
            if tag is None or (element.tag, element.get("name")) == (tag, item.text(tag)):
                self._pay_for([element])
                yield element, place._replace(default_class=default_class, scope=scope)
                if tag:
                    return
            else:
                inherited = element.get("childclass") or default_class
                waiting += [(inner, inherited) for inner in children(element, "body", "frame")]
        if tag:
            raise item.error(
                f"has the {tag} {item.text(tag)!r:.80}, which its model lacks. Correct the name."
            )


def _inside(element: Located, place: _Place) -> Iterator[tuple[Located, _Place]]:
    return ((inner, place) for inner in children(element))
