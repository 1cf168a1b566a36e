"""A force law that is given as Python source."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..errors import ModelError
from .forces import Law


@dataclass(frozen=True)
class LawText:
    """For `add_force_law`: the function `law` that some source defines. Unlike a lambda, it can be pickled.

    The source is run when the law is first called, with all the rights of any script.

    Attributes:
        name: stands for it in tracebacks and messages.
    """

    source: str
    name: str = "<law>"

    def __reduce__(self) -> tuple[Any, ...]:
        return LawText, (self.source, self.name)

    @cached_property
    def _law(self) -> Law:
        names: dict[str, Any] = {"__name__": "force_law"}
        exec(compile(self.source, self.name, "exec"), names)
        if not callable(law := names.get("law")):
            raise ModelError(f"{self.name!r} defines no function named law. Add one.")
        return law

    def __call__(self, *state: Any) -> Any:
        return self._law(*state)
