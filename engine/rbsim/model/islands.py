"""Groups of bodies that act on one another, and so are integrated together."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..spec.forces import Force
from ..spec.joints import Free
from ..spec.spec import Spec
from .tree import Node, Tree


@dataclass(eq=False)
class Group:
    """The bodies of one island, in the model's order, and the parts of the Spec that act on them."""

    nodes: list[Node] = field(default_factory=list)
    forces: list[Force] = field(default_factory=list)

    @property
    def carriers(self) -> list[Node]:
        return [node for node in self.nodes if node.joint.nv]

    @property
    def roots(self) -> list[Node]:
        return [node for node in self.carriers if node.support is None]

    @property
    def is_undisturbed(self) -> bool:
        """Nothing from outside acts on it but gravity and the joints of its roots."""
        return not self.forces

    @property
    def floats(self) -> bool:
        roots = self.roots
        return bool(roots) and self.is_undisturbed and all(isinstance(root.joint, Free) for root in roots)


def find_groups(spec: Spec, tree: Tree) -> list[Group]:
    """One group for each tree of moving bodies, and one for all that is fixed to the world."""
    roots: dict[Node | None, Node | None] = {None: None}
    for node in tree.carriers:
        roots[node] = roots[node.support] or node

    groups: dict[Node | None, Group] = {}
    for node in tree.nodes.values():
        groups.setdefault(roots[node.carrier], Group()).nodes.append(node)
    for force in spec.forces:
        groups[roots[tree.nodes[force.body].carrier]].forces.append(force)
    return list(groups.values())
