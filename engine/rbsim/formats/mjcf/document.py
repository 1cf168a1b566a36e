"""One model file with its includes: its settings and its classes of defaults."""

from __future__ import annotations

import functools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from ...errors import ModelError, ModelWarning, WarningCode
from ..xml_text import Located
from .files import DEEPEST, Budget, children, named_file, read_model, where
from .items import Angles, Item, merged
from .shortcuts import ACTUATORS, as_general

_MOST_NAMED = 6

Defaults = dict[str, Mapping[str, str]]


class Losses:
    """Gathers what cannot carry over, so that each kind gets one warning."""

    def __init__(self) -> None:
        self._names: dict[tuple[str, WarningCode], dict[str, None]] = defaultdict(dict)

    def add(self, problem: str, name: str = "", code: WarningCode = WarningCode.NOT_IMPORTED) -> None:
        self._names[problem, code][name] = None

    def warnings(self) -> Iterator[ModelWarning]:
        for (problem, code), owners in self._names.items():
            names = [f"{name:.200}" for name in owners if name]
            more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
            listed = f": {', '.join(names[:_MOST_NAMED])}{more}" if names else ""
            yield ModelWarning(f"{problem}{listed}.", code=code)


class Document:
    def __init__(self, path: Path, budget: Budget, above: tuple[Path, ...] = ()) -> None:
        self.root, self.folder, self._budget = read_model(path, budget, above), path.parent, budget
        self._chain, self._models = (*above, path.resolve()), dict[Located, Document]()
        self.compiler, self.option = (
            self._joined(self.sections("compiler")),
            self._joined(self.sections("option")),
        )
        self._flags = self._joined(self.listed("option", "flag"))
        if self.compiler.word("coordinate", ("local", "global")) == "global":
            raise self.compiler.error(
                "has global coordinates. Open it in MuJoCo 2.3.3 or older, and save it."
            )
        sequence = self.compiler.text("eulerseq", "xyz").strip()
        if len(sequence) != 3 or not set(sequence.lower()) <= set("xyz"):
            raise self.compiler.error(
                f"has the eulerseq {sequence!r:.20}. Give three of x, y, z, X, Y and Z."
            )
        is_degrees = self.compiler.word("angle", ("degree", "radian")) == "degree"
        self.angles = Angles(math.pi / 180 if is_degrees else 1.0, sequence)
        self._classes: dict[str, Defaults] = {"main": {}}
        for section in self.sections("default"):
            self._read_class(section, self._classes["main"], 0)
            self._classes.setdefault(section.get("class") or "main", self._classes["main"])

    def sections(self, tag: str) -> list[Located]:
        return children(self.root, tag)

    def listed(self, section: str, *tags: str) -> list[Located]:
        return [element for each in self.sections(section) for element in children(each, *tags)]

    def _joined(self, elements: list[Located]) -> Item:
        given = functools.reduce(merged, (element.attrib for element in elements), dict[str, str]())
        return Item(elements[-1] if elements else self.root, given)

    def is_on(self, *flags: str) -> bool:
        return all(self._flags.word(flag, ("enable", "disable")) == "enable" for flag in flags)

    def _read_class(self, section: Located, defaults: Defaults, depth: int) -> None:
        if depth > DEEPEST:
            raise ModelError(f"{where(section)} is past the limit of {DEEPEST} classes within classes.")
        for element in children(section):
            if element.tag in ACTUATORS:
                defaults["actuator"] = as_general(defaults.get("actuator", {}), element)
            elif element.tag != "default":
                defaults[element.tag] = merged(defaults.get(element.tag, {}), self._own(element))
        for inner in children(section, "default"):
            if (name := inner.get("class") or "main") in self._classes:
                raise ModelError(
                    f"{where(inner)} needs a class name of its own, not {name!r:.80}. Give it one."
                )
            self._classes[name] = dict(defaults)
            self._read_class(inner, self._classes[name], depth + 1)

    def _own(self, element: Located) -> Mapping[str, str]:
        layers = [layer for layer in children(element, "layer") if layer.get("role") in ("rgb", "rgba")]
        return element.attrib | {"texture": layers[0].get("texture", "")} if layers else element.attrib

    def item(self, element: Located, family: str = "", inherited_class: str = "main") -> Item:
        """An element with the defaults of its class. `family` is the tag under which those stand, if not its own."""
        if (name := element.get("class") or inherited_class) not in self._classes:
            raise ModelError(
                f"{where(element)} has the class {name!r:.80}, which no <default> defines. Add it."
            )
        inherited = self._classes[name].get(family or element.tag, {})
        given = (
            as_general(inherited, element) if family == "actuator" else merged(inherited, self._own(element))
        )
        return Item(element, given, self.angles)

    @functools.cached_property
    def assets(self) -> dict[tuple[str, str], Located]:
        """By tag and name. One without a name goes by that of its file."""
        found = {}
        for element in self.listed("asset"):
            stem = Path(element.get("file", "").replace("\\", "/")).stem
            found[element.tag, element.get("name") or stem] = element
        return found

    def asset(self, user: Item, tag: str) -> Item:
        if (element := self.assets.get((tag, user.text(tag)))) is None:
            raise user.error(
                f"has the {tag} {user.text(tag)!r:.80}, which is no asset. Add it, or correct the name."
            )
        return self.item(element)

    def attached(self, attach: Item) -> Document:
        """The model that an <attach> takes from."""
        models = self.listed("asset", "model")
        for element in sorted(models, key=lambda element: element.get("name") != attach.text("model")):
            if element.get("name") not in (None, attach.text("model")):
                continue
            if element not in self._models:
                path = named_file(element, self.folder, self._chain)
                self._models[element] = Document(path, self._budget, self._chain)
            if attach.text("model") == (element.get("name") or self._models[element].root.get("model")):
                return self._models[element]
        raise attach.error(f"has the model {attach.text('model')!r:.80}, which is no asset. Add it.")
