"""Islands: sets of bodies that act on one another, and so are integrated together."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from ..spec.joints import Free
from ..spec.machines import Animation, Loop
from ..spec.parts import Part
from ..spec.spec import Spec
from .tree import Node, Tree

Kind = TypeVar("Kind")


@dataclass(eq=False)
class Island:
    """The bodies of one island and the parts that act on them, in the model's order."""

    nodes: list[Node] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    _made: dict[Hashable, Any] = field(default_factory=dict)

    def once(self, key: Hashable, make: Callable[[], Kind]) -> Kind:
        """What depends on the model alone is worked out at its compile, and not again in each run."""
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]

    def of(self, kind: type[Kind]) -> list[Kind]:
        return [part for part in self.parts if isinstance(part, kind)]

    @cached_property
    def carriers(self) -> list[Node]:
        return [node for node in self.nodes if node.joint.nv]

    @cached_property
    def roots(self) -> list[Node]:
        return [node for node in self.carriers if node.support is None]

    @cached_property
    def is_lone_body(self) -> bool:
        """One free, solid body, which only forces act on."""
        if (
            len(self.carriers) != 1
            or not isinstance(self.carriers[0].joint, Free)
            or any(isinstance(part, Loop | Animation) for part in self.parts)
        ):
            return False
        mass, _, inertia = self.carriers[0].welded_mass()
        least, _, most = np.linalg.eigvalsh(inertia)
        return bool(mass > 0 and least > 1e-4 * most)

    @cached_property
    def is_undisturbed(self) -> bool:
        """Nothing from outside acts on it but gravity and the joints of its roots."""
        names, roots = {node.name for node in self.nodes}, {root.name for root in self.roots}
        return not any(
            part.is_external
            or not names.issuperset(part.bodies)
            or (isinstance(part, Animation) and part.body in roots)
            for part in self.parts
        )

    @cached_property
    def floats(self) -> bool:
        return (
            bool(self.roots)
            and self.is_undisturbed
            and all(isinstance(root.joint, Free) for root in self.roots)
        )


def find_islands(spec: Spec, tree: Tree) -> list[Island]:
    """One island for each set of moving bodies that joints and parts connect, and one for all that is fixed."""
    leaders: dict[Node | None, Node | None] = {None: None}

    def leader(carrier: Node | None) -> Node | None:
        while leaders[carrier] is not carrier:
            leaders[carrier] = leaders[leaders[carrier]]
            carrier = leaders[carrier]
        return carrier

    for node in tree.carriers:
        leaders[node] = leaders[node.support] or node
    moved = [
        [carrier for name in part.bodies if (carrier := tree.nodes[name].carrier)] for part in spec._parts
    ]
    for carriers in moved:
        for carrier in carriers[1:]:
            leaders[leader(carrier)] = leader(carriers[0])

    islands: dict[Node | None, Island] = {}
    for node in tree.nodes.values():
        islands.setdefault(leader(node.carrier), Island()).nodes.append(node)
    for part, carriers in zip(spec._parts, moved, strict=True):
        islands[leader(carriers[0] if carriers else None)].parts.append(part)
    return list(islands.values())
