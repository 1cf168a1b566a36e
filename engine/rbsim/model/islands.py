"""Islands: sets of bodies that act on one another, and so are integrated together."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ..errors import ModelError
from ..spec.animations import Animation
from ..spec.checks import Array, Vector
from ..spec.description import Description
from ..spec.forces import ScaledGravity
from ..spec.joints import Free
from ..spec.machines import Actuator
from ..spec.parts import Field, Part
from ..spec.sensors import Accelerometers
from ..spec.space import PlanetGravity
from .breaking.holds import Hold
from .caches import Caching
from .mass import MassProperties
from .tree import Node, Tree

Kind = TypeVar("Kind")


@dataclass(eq=False)
class Island(Caching):
    """The bodies of one island and the parts that act on them, in the model's order."""

    nodes: list[Node] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    is_loose: bool = False  # it is a lone body with no parts, which nothing carries and which carries nothing
    carriers: list[Node] = field(default_factory=list)
    is_exposed: bool = False  # to damping, fields or the wind on its shapes
    has_bare_hull: bool = False  # the last of those
    is_glued: bool = False
    guarded: list[Hold] = field(default_factory=list)

    @property
    def name(self) -> str:
        """The name of its first body."""
        return self.nodes[0].name

    @property
    def laws(self) -> list[Part]:
        """Its parts, less those that only look on."""
        return [part for part in self.parts if not isinstance(part, Accelerometers)]

    def of(self, kind: type[Kind]) -> list[Kind]:
        return [part for part in self.parts if isinstance(part, kind)]

    @cached_property
    def roots(self) -> list[Node]:
        return [node for node in self.carriers if node.support is None]

    @cached_property
    def is_lone_body(self) -> bool:
        """Whether it is one free, solid body, which only forces act on."""
        if (
            len(self.carriers) != 1
            or not isinstance(self.carriers[0].joint, Free)
            or any(part.traits.constrains or part.traits.changes_mass for part in self.parts)
        ):
            return False
        mass, _, inertia = self.carriers[0].welded_mass()
        return bool(_are_solid(np.array(mass), inertia))

    @property
    def can_ride(self) -> bool:
        """Whether glue can put it on another link: a lone body in the world, with no states, controls or sensors."""
        return (
            (self.is_loose or (self.is_lone_body and self.carriers[0].parent is None))
            and not self.guarded
            and not any(
                isinstance(part, Actuator | Accelerometers) or part.traits.stiff for part in self.parts
            )
        )

    @cached_property
    def waits(self) -> bool:
        """Whether it starts asleep or appears later."""
        return bool(self.carriers) and any(node.body.asleep or node.body.appears_at for node in self.nodes)

    @cached_property
    def is_undisturbed(self) -> bool:
        """Whether nothing from outside acts on it but gravity and the joints of its roots."""
        names, roots = {node.name for node in self.nodes}, {root.name for root in self.roots}
        return not (self.is_exposed or self.is_glued) and not any(
            part.traits.external
            or not names.issuperset(part.bodies)
            or (isinstance(part, Animation) and part.body in roots)
            for part in self.parts
        )

    @cached_property
    def _gravity_scales(self) -> list[float]:
        return list({node.body.gravity_scale for node in self.nodes if node.mass.mass} or {1.0})

    def free_fall(self, gravity: Vector) -> Vector:
        """The acceleration with which it falls if all its bodies have one gravity scale, and else plain gravity."""
        scale, *others = self._gravity_scales
        return gravity if others or scale == 1 else scale * np.array(gravity)

    @cached_property
    def floats(self) -> bool:
        """Whether it is in free fall, and so keeps its momentum and angular momentum but for gravity."""
        return (
            bool(self.roots)
            and self.is_undisturbed
            and len(self._gravity_scales) == 1
            and all(isinstance(root.joint, Free) for root in self.roots)
        )


def find_islands(
    spec: Description, tree: Tree, bonds: Iterable[Hold] = (), guarded: Iterable[Hold] = ()
) -> list[Island]:
    """One island for each set of moving bodies that joints and parts connect, and one for all that is fixed."""
    leaders: dict[Node | None, Node | None] = {None: None}

    def leader(carrier: Node | None) -> Node | None:
        while leaders[carrier] is not carrier:
            leaders[carrier] = leaders[leaders[carrier]]
            carrier = leaders[carrier]
        return carrier

    for node in tree.carriers:
        leaders[node] = leaders[node.support] or node
    parts = [part for part in spec.parts if not isinstance(part, Field)]
    moved = [[carrier for name in part.bodies if (carrier := tree.nodes[name].carrier)] for part in parts]
    for carriers in moved:
        for carrier in carriers[1:]:
            leaders[leader(carrier)] = leader(carriers[0])

    islands: dict[Node | None, Island] = {}
    for node in tree.nodes.values():
        first = leader(node.carrier)
        island = islands.get(first) or islands.setdefault(first, Island())
        island.nodes.append(node)
        if node.joint.nv:
            island.carriers.append(node)
    for part, carriers in zip(parts, moved, strict=True):
        islands[leader(carriers[0] if carriers else None)].parts.append(part)
    for whole in _fields(spec, tree):
        by_island: dict[Island, list[str]] = defaultdict(list)
        for name in whole.bodies:
            by_island[islands[leader(tree.nodes[name].carrier)]].append(name)
        for island, names in by_island.items():
            island.parts.append(whole.on(names))
    for name in {name for bond in bonds for name in bond.key[1:3] if name and tree.nodes[name].carrier}:
        islands[leader(tree.nodes[name].carrier)].is_glued = True
    for hold in guarded:
        if ends := [carrier for name in hold.key[1:3] if name and (carrier := tree.nodes[name].carrier)]:
            islands[leader(ends[0])].guarded.append(hold)
    for island in islands.values():
        if island.carriers:
            _mark_exposed(island, spec)
    _mark_loose(islands.values())
    return list(islands.values())


def _mark_exposed(island: Island, spec: Description) -> None:
    island.has_bare_hull = spec.wind.blows and not any(part.traits.feels_wind for part in island.parts)
    island.is_exposed = bool(spec.fields) or island.has_bare_hull
    is_alone = len(island.nodes) == 1 and all(isinstance(part, Animation) for part in island.parts)
    for node in island.nodes:
        island.is_exposed |= node.body.damping + node.body.angular_damping > 0
        if node.body.appears_at and not (island.is_lone_body or is_alone):
            raise ModelError(
                f"Body {node.name!r} appears later, so it can have no joints or loops.", node.name
            )


def _are_solid(masses: Array, inertias: Array) -> NDArray[np.bool_]:
    moments = np.linalg.eigvalsh(inertias)
    return (masses > 0) & (moments[..., 0] > 1e-4 * moments[..., 2])


def _mark_loose(islands: Iterable[Island]) -> None:
    alone: dict[MassProperties, list[Island]] = defaultdict(list)
    for island in islands:
        node = island.nodes[0]
        if (
            len(island.nodes) == 1
            and not island.parts
            and node.parent is None
            and isinstance(node.joint, Free)
        ):
            alone[node.mass].append(island)
    inertias = np.array([own.inertia for own in alone]).reshape(-1, 3, 3)
    are_solid = _are_solid(np.array([own.mass for own in alone]), inertias)
    for alike in itertools.compress(alone.values(), are_solid.tolist()):
        for island in alike:
            island.is_loose = True


def _fields(spec: Description, tree: Tree) -> list[Field]:
    """The Spec's own fields, and those of its bodies' gravity scales, its planets and its sensors."""
    scaled = [name for name, body in spec.bodies.items() if body.gravity_scale != 1 and any(spec.gravity)]
    pulled = (
        [name for name, node in tree.nodes.items() if node.carrier and node.mass.mass] if spec.planets else []
    )
    felt = list(dict.fromkeys(own.body for own in spec.sensors if "accelerometer" in own.quantities))
    implied = (ScaledGravity, scaled), (PlanetGravity, pulled), (Accelerometers, felt)
    return [*spec.parts_of(Field), *(kind(body=names[0]).on(names) for kind, names in implied if names)]
