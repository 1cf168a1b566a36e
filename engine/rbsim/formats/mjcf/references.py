"""The elements that refer to bodies, joints and so on by name, once for each copy of what they refer to."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ..xml_text import Located
from .files import children
from .items import Item
from .tree import Scope, Tree

_TAGS = {"jointinparent": "joint", "xbody": "body", "refsite": "site", "cranksite": "site"}
_REFERRED = ("body", "joint", "geom", "site", "tendon", "camera")


class Names:
    """Gives out names that differ from those taken."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._counts = dict.fromkeys(taken, 1)

    def fresh(self, wanted: str) -> str:
        name = wanted
        while name in self._counts:
            self._counts[wanted] += 1
            name = f"{wanted} {self._counts[wanted]}"
        self._counts[name] = 1
        return name


class Reference(NamedTuple):
    item: Item
    scope: Scope
    tree: Tree

    @property
    def name(self) -> str:
        return self.scope.name(self.item.text("name"))

    @property
    def label(self) -> str:
        """For a warning."""
        return repr(self.name) if self.name else f"<{self.item.tag}> on line {self.item.element.line}"

    def find(self, key: str, tag: str = "") -> Any:
        """What that attribute names: in its own copy, or else around that."""
        tag, name = tag or _tag_of(self.item.element, key), self.item.text(key)
        if (found := _looked_up(self.tree, self.scope, tag, name)) is None:
            raise self.item.error(f"has {key}={name!r:.80}, and there is no such {tag}. Correct the name.")
        return found

    def inside(self) -> list[Reference]:
        return [self._replace(item=Item(inner, inner.attrib)) for inner in children(self.item.element)]


def _tag_of(element: Located, key: str) -> str:
    stem = element.get("objtype", "") if key == "objname" else key.rstrip("12")
    return _TAGS.get(stem, stem)


def _looked_up(tree: Tree, scope: Scope | None, tag: str, name: str) -> Any:
    if (tag, name) == ("body", "world"):
        return tree.world
    while scope and (found := tree.named[tag].get(scope.name(name))) is None:
        scope = scope.outer
    return found if scope else None


def references(tree: Tree, section: str, family: str = "") -> Iterator[Reference]:
    """The elements of such sections, in MuJoCo's order: the model's own, and then those of each copy."""
    found: list[tuple[Located, Scope, bool]] = []
    listed = {document: document.listed(section) for document in {scope.document for scope in tree.scopes}}
    tree.budget.spend(
        "references",
        sum(sum(map(len, listed[each.document]), len(listed[each.document])) for each in tree.scopes),
    )
    for scope in tree.scopes:
        for element in listed[scope.document]:
            keys = [
                (_tag_of(inner, key), name)
                for inner in (element, *children(element))
                for key, name in inner.items()
            ]
            wanted = [(tag, name) for tag, name in keys if tag in _REFERRED]
            is_whole = all(_looked_up(tree, scope, tag, name) is not None for tag, name in wanted)
            is_own = any(scope.name(name) in tree.named[tag] for tag, name in wanted)
            if scope is tree.scopes[0] or (is_whole and is_own):
                found.append((element, scope, is_whole))
    copied = {element for element, scope, _ in found if scope is not tree.scopes[0]}
    for element, scope, is_whole in found:
        if is_whole or element not in copied:
            tree.budget.spend(
                "excluded pairs" if section == "contact" else "tendons, equalities, actuators and sensors"
            )
            yield Reference(scope.document.item(element, family), scope, tree)
