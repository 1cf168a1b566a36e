"""Names that an exported file can hold."""

from __future__ import annotations

import re

from ...errors import ModelError
from .values import is_unexpanded

_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def writable(name: str) -> str:
    if _NOT_XML.search(name) or is_unexpanded(name) or not name.strip():
        problem = "it is blank, has a control character, or would read as xacro"
        raise ModelError(f"The name {name!r} cannot be written to URDF: {problem}. Rename it.", name)
    return name.strip()


class Names:
    """Hands out each name once."""

    def __init__(self, *taken: str) -> None:
        self._taken = set(taken)

    def take(self, wanted: str) -> str:
        name, count = writable(wanted), 1
        while name in self._taken:
            count += 1
            name = f"{wanted.strip()}_{count}"
        self._taken.add(name)
        return name
