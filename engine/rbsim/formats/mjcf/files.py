"""Reading a model's XML files within limits, with its includes put in their places."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import cast

from ...errors import ModelError
from ..meshes.paths import first_file, is_remote
from ..xml_text import MOST_BYTES, MOST_ELEMENTS, Located, parsed, read_bytes

DEEPEST = 50
# For one model, with all that it includes, attaches and replicates.
LIMITS = {
    "bytes of XML": MOST_BYTES,
    "XML elements": MOST_ELEMENTS,
    "elements in bodies": 200_000,
    "files": 1_000,
    "bodies": 10_000,
    "joints": 10_000,
    "geoms": 50_000,
    "copies": 10_000,
    "tendons, equalities, actuators and sensors": 10_000,
    "references": 1_000_000,
    "triangles": 20_000_000,
    "pixels": 50_000_000,
    "excluded pairs": 200_000,
    "numbers in keyframes": 2_000_000,
}


class Budget:
    def __init__(self) -> None:
        self._spent: Counter[str] = Counter()

    def spend(self, what: str, count: int = 1) -> None:
        self._spent[what] += count
        if self._spent[what] > LIMITS[what]:
            raise ModelError(f"it is past the limit of {LIMITS[what]:,} {what}. Use a smaller model.")


def children(element: Located, *tags: str) -> list[Located]:
    return [cast(Located, child) for child in element if not tags or child.tag in tags]


def where(element: Located) -> str:
    name = f" {element.get('name')!r:.80}" if element.get("name") else ""
    return f"<{element.tag:.40}>{name} on line {element.line} of {element.file.name}"


def find_file(name: str, folders: Iterable[Path], inside: str = "") -> Path | None:
    """A file that a model names, in the folder `inside` one of these or right in one. Never one on another machine."""
    if is_remote(name) or is_remote(inside):
        return None
    name, inside, folders = name.replace("\\", "/"), inside.replace("\\", "/"), list(folders)
    places = [folder / middle / name for middle in (inside, "") for folder in folders]
    found = first_file(list(dict.fromkeys(Path(os.path.normpath(place)) for place in places)))
    return found or first_file(places)


def named_file(element: Located, folder: Path, above: tuple[Path, ...]) -> Path:
    """The XML file that an element brings in. `above` are those through which it was reached."""
    name = element.get("file", "").strip()
    if is_remote(name):
        raise ModelError(f"{where(element)} names {name!r:.200}, which is never fetched. Download it.")
    if (path := find_file(name, (folder, element.file.parent))) is None:
        raise ModelError(f"{where(element)} names {name!r:.200}, which was not found. Check its path.")
    if path.resolve() in above:
        raise ModelError(f"{where(element)} brings in {path.name!r} within itself. Remove it.")
    if len(above) > DEEPEST:
        raise ModelError(f"{where(element)} is past the limit of {DEEPEST} files within files. Join some.")
    return path


def read_model(path: Path, budget: Budget, above: tuple[Path, ...] = ()) -> Located:
    root = _read(path, budget)
    if root.tag != "mujoco":
        fix = "Load it as URDF." if root.tag == "robot" else "Give the model's main file."
        raise ModelError(f"it starts with <{root.tag:.40}>, not with <mujoco>. {fix}")
    chains = {path: (*above, path.resolve())}

    def expanded(element: Located) -> Iterator[Located]:
        for child in children(element):
            if child.tag != "include":
                yield child
                continue
            file = named_file(child, path.parent, chains[child.file])
            chains[file] = (*chains[child.file], file.resolve())
            try:
                included = _read(file, budget)
            except ModelError as error:
                raise ModelError(f"with {file.name!r}, {error}") from None
            yield from expanded(included)

    waiting = [root]
    while waiting:
        element = waiting.pop()
        element[:] = inner = list(expanded(element))
        waiting += inner
    return root


def _read(path: Path, budget: Budget) -> Located:
    budget.spend("files")
    budget.spend("bytes of XML", len(data := read_bytes(path, MOST_BYTES)))
    root = parsed(data, path)
    budget.spend("XML elements", sum(1 for _ in root.iter()))
    return root
