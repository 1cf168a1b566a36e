"""What collides, and with how much friction.

MuJoCo decides both for each pair of geoms, and we for each pair of bodies. So geoms of one body that differ in these go
onto bodies of their own, which are fixed to it.
"""

from __future__ import annotations

import functools
import itertools
import operator
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...spec.bodies import COLLISION_GROUPS
from ...spec.shapes import Mesh, Shape
from .geoms import Geom
from .items import Item
from .references import Names, references
from .tree import Link, Tree

_ALL_BITS = 2**COLLISION_GROUPS - 1


class Surface(NamedTuple):
    contype: int
    conaffinity: int
    friction: tuple[float, ...]  # against sliding, spinning and rolling
    priority: int
    partners: frozenset[Geom]  # in a <pair>


class Patch(NamedTuple):
    """The shapes of one body of the Spec."""

    name: str
    link: Link
    surface: Surface | None  # None if nothing of it collides
    geoms: list[Geom]
    shapes: list[Shape]


def _friction(item: Item, dimensions: int) -> tuple[float, ...]:
    """What counts of a geom's or a pair's friction, in a contact of so many dimensions."""
    if item.tag == "pair":
        given = item.numbers("friction", (1, 1, 0.005, 0.0001, 0.0001), 1)[[0, 2, 3]]
    else:
        given = item.numbers("friction", (1, 0.005, 0.0001), 1)
    return tuple((given.clip(0) * (dimensions >= np.array([3, 4, 6]))).tolist())


def _between(first: Item, second: Item) -> tuple[float, ...]:
    """The friction of two geoms: that of the one with priority, or else the larger."""
    top = max(first.whole("priority"), second.whole("priority"))
    deciding = [item for item in (first, second) if item.whole("priority") == top]
    dimensions = max(item.whole("condim", 3) for item in deciding)
    return tuple(map(max, zip(*(_friction(item, dimensions) for item in deciding), strict=True)))


class Surfaces:
    def __init__(self, tree: Tree, names: Names, with_files: bool) -> None:
        self._tree, self._names, self._with_files = tree, names, with_files
        self._pairs: dict[Geom, dict[Geom, Item]] = defaultdict(dict)
        self._excluded: list[tuple[Link, Link]] = []
        for each in references(tree, "contact"):
            if each.item.tag == "pair":
                first, second = each.find("geom1"), each.find("geom2")
                self._pairs[first][second] = self._pairs[second][first] = each.item
            elif each.item.tag == "exclude":
                self._excluded.append((each.find("body1"), each.find("body2")))
        self._is_on = tree.document.is_on("contact", "constraint")
        fixed = (geom for link in tree.links if link.weld is None for geom in link.geoms)
        grounds = (geom for geom in fixed if geom.kind in ("plane", "hfield") and self._collides(geom))
        self._ground = next(grounds, None)
        priorities = sorted({geom.item.whole("priority") for link in tree.links for geom in link.geoms})
        self._ranks = {priority: rank for rank, priority in enumerate(priorities, start=1)}
        # A skin is not read, and would leave nothing to see.
        self._shows_solids = tree.document.root.find("*/skin") is not None
        self.patches = {link: list(self._patches(link)) for link in tree.links}
        used = (own.contype | own.conaffinity for patch in self._solid() if (own := patch.surface))
        taken = functools.reduce(operator.or_, used, 0)
        self._pair_bit = next((1 << bit for bit in range(1, COLLISION_GROUPS) if not taken >> bit & 1), 1)

    def _solid(self) -> list[Patch]:
        return [patch for own in self.patches.values() for patch in own if patch.surface]

    def _collides(self, geom: Geom) -> bool:
        return self._is_on and bool(
            geom.item.whole("contype", 1) or geom.item.whole("conaffinity", 1) or geom in self._pairs
        )

    def _surface(self, geom: Geom) -> Surface | None:
        if not self._collides(geom):
            return None
        item, partners = geom.item, self._pairs.get(geom, {})
        rank, dimensions = self._ranks[item.whole("priority")], item.whole("condim", 3)
        friction = _friction(item, max(dimensions, 3) if self._ground else dimensions)
        if self._ground and geom is not self._ground:
            # Dimensions and a <pair> belong to two geoms. Those with the ground matter most.
            ground, pair = self._ground.item, partners.get(self._ground)
            sliding, *turning = _friction(pair, pair.whole("condim", 3)) if pair else _between(item, ground)
            _, by_rule = max(
                (rank, friction[0]), (self._ranks[ground.whole("priority")], _friction(ground, 3)[0])
            )
            if sliding != by_rule:
                friction, rank = (sliding,), len(self._ranks) + 1
            friction = (friction[0], *turning)
        elif self._ground:
            friction = (friction[0], 0.0, 0.0)
        for other, pair in partners.items():
            if self._ground not in (geom, other) and _friction(pair, pair.whole("condim", 3)) != _between(
                item, other.item
            ):
                self._tree.losses.add(
                    "A <pair> off the ground has the friction of its geoms, and not its own", repr(geom.name)
                )
        bits = (item.whole(key, 1) & _ALL_BITS for key in ("contype", "conaffinity"))
        return Surface(next(bits), next(bits), friction, rank, frozenset(partners))

    def _patches(self, link: Link) -> Iterator[Patch]:
        """The first has the link's name. Each named geom of the world gets a body of its own name."""
        groups: dict[tuple[Surface | None, str], list[tuple[Geom, Shape]]] = defaultdict(list)
        for geom in link.geoms:
            surface = self._surface(geom)
            if shape := geom.shape(surface is not None, self._with_files, self._shows_solids):
                self._tree.budget.spend(
                    "triangles", len(np.asarray(shape.triangles)) if isinstance(shape, Mesh) else 0
                )
                groups[surface, "" if link.parent else geom.name].append((geom, shape))
        first = next((surface for surface, name in groups if surface and not name), None)
        own = [*groups.pop((first, ""), ()), *groups.pop((None, ""), ())]
        for key, members in [(None, own), *groups.items()]:
            geoms, shapes = [geom for geom, _ in members], [shape for _, shape in members]
            if key is None:
                yield Patch(link.name, link, first, geoms, shapes)
            else:
                name = key[1] or f"{link.name}:{geoms[0].name or geoms[0].kind}"
                yield Patch(self._names.fresh(name), link, key[0], geoms, shapes)

    def _groups(self, surface: Surface) -> int:
        return surface.contype | surface.conaffinity | self._pair_bit * bool(surface.partners)

    def fields(self, patch: Patch) -> dict[str, Any]:
        """Of its body."""
        if patch.surface is None:
            return {"shapes": patch.shapes}
        groups = [bit for bit in range(COLLISION_GROUPS) if self._groups(patch.surface) >> bit & 1]
        names = "friction", "spinning_friction", "rolling_friction"
        return {
            "shapes": patch.shapes,
            "collision_groups": groups,
            "friction_priority": patch.surface.priority,
            **dict(zip(names, patch.surface.friction, strict=True)),
        }

    def exclusions(self) -> Iterator[tuple[str, str]]:
        """The pairs that share a group, and yet pass through each other in MuJoCo, unless a joint sees to that."""
        patches, links = self._solid(), {link: index for index, link in enumerate(self._tree.links)}
        rows, places, apart = [], dict[Geom, int](), defaultdict[Link, list[int]](list)
        for index, (_, link, surface, geoms, _) in enumerate(patches):
            assert surface is not None
            above = link.weld and link.weld.parent and link.weld.parent.weld
            welds = [links[weld] if weld else 0 for weld in (link.weld, above)]
            is_chain = link.weld is not None and len(link.weld.joints) > 1
            rows.append(
                [surface.contype, surface.conaffinity, self._groups(surface), links[link], *welds, is_chain]
            )
            places |= dict.fromkeys(geoms, index)
        for first, second in itertools.chain.from_iterable(map(itertools.permutations, self._excluded)):
            apart[first].append(links[second])
        contypes, affinities, groups, owners, welds_of, parents, chains = (
            np.array(rows, dtype=np.int64).reshape(-1, 7).T
        )
        for index, patch in enumerate(patches):
            # Parents come first, so only an earlier one can be its parent.
            is_parent = (welds_of[:index] == parents[index]) & (parents[index] > 0)
            is_child = (parents[:index] == welds_of[index]) & (welds_of[index] > 0)
            is_joined = is_parent & (not chains[index]) | is_child & (chains[:index] == 0)
            meets = (contypes[:index] & affinities[index] | affinities[:index] & contypes[index]) > 0
            meets &= ~np.isin(owners[:index], apart[patch.link])
            if self._tree.document.is_on("filterparent"):
                meets &= ~(is_parent | is_child)
            partners = patch.surface.partners if patch.surface else ()
            meets[[places[geom] for geom in partners if places.get(geom, index) < index]] = True
            if (meets & is_joined).any():
                self._tree.losses.add(
                    "A body never collides with the one that its joint holds it to", repr(patch.name)
                )
            may_meet = (
                (groups[:index] & groups[index] > 0) & (welds_of[:index] != welds_of[index]) & ~is_joined
            )
            others = np.flatnonzero(may_meet & ~meets)
            self._tree.budget.spend("excluded pairs", len(others))
            yield from ((patch.name, patches[other].name) for other in others)
