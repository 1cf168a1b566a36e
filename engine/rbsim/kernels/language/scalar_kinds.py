"""What a `Scalar` can stand for in a run, and the words that each takes."""

from __future__ import annotations

import functools
from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class ScalarKind:
    """What a Scalar is in one run: a number followed by that many derivatives, or several numbers side by side."""

    name: str
    tangents: int
    width: int = 1
    is_single: bool = False  # its precision

    @functools.cached_property
    def words(self) -> int:
        return (self.width + self.tangents) // (2 if self.is_single else 1)


FLOAT = ScalarKind("float", 0)
DUAL = ScalarKind("dual", 4)
PACK = ScalarKind("pack", 0, 4)
# The words in a line of the cache, and the numbers of an `Abreast` record that fill one.
LINE, LANES = 8, 16
WIDE = ScalarKind("wide", 0, LANES, is_single=True)
