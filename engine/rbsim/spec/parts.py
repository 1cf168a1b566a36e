"""What all the things that act on bodies have in common."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ..errors import ModelError


@dataclass(frozen=True, kw_only=True)
class Part:
    """The `add_` method of the Spec that makes a part explains its fields."""

    body: str

    def __post_init__(self) -> None:
        try:
            self._check()
        except ModelError as error:
            raise self.error(str(error)) from None

    def _check(self) -> None:
        raise NotImplementedError

    @property
    def bodies(self) -> tuple[str, ...]:
        """All that it touches, which must therefore be integrated together."""
        return (self.body,)

    @property
    def is_external(self) -> bool:
        """Whether it can change the total momentum of those bodies."""
        return True

    @property
    def title(self) -> str:
        return f"{self._kind} on {self.body!r}"

    @property
    def _kind(self) -> str:
        return re.sub("(?<!^)(?=[A-Z])", " ", type(self).__name__).capitalize()

    def error(self, message: str) -> ModelError:
        return ModelError(f"{self.title}: {message}", self.body)


@dataclass(frozen=True, kw_only=True)
class Pair(Part):
    """A part between two bodies, or between a body and the world."""

    other: str | None = None

    def _check(self) -> None:
        if self.other == self.body:
            raise ModelError("it joins a body to itself. Choose another.")

    @property
    def bodies(self) -> tuple[str, ...]:
        return (self.body,) if self.other is None else (self.body, self.other)

    @property
    def is_external(self) -> bool:
        return self.other is None

    @property
    def title(self) -> str:
        return f"{self._kind} between {self.body!r} and {'the world' if self.other is None else repr(self.other)}"
