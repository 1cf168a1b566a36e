"""Results that are worked out once."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Kind = TypeVar("Kind")


class Caching:
    _made: dict[Hashable, Any] | None = None

    def once(self, key: Hashable, make: Callable[[], Kind]) -> Kind:
        """The result of `make`, cached under `key`.

        So what depends on the model alone is worked out at its compile, and not again in each run.
        """
        if self._made is None:
            self._made = {}
        if key not in self._made:
            self._made[key] = make()
        found: Kind = self._made[key]
        return found
