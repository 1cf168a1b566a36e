"""What all the things that act on bodies have in common, and what each must say about itself."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

from ..errors import ModelError


class Traits(NamedTuple):
    """What the engine knows of a part without knowing its class. The first three have no safe default.

    Attributes:
        steady: after its last break in time, it pushes a body that stands still in the same way for ever, given
            still air and unchanged controls. An island sleeps only if all its parts are steady.
        branchless: its kernels take one path whatever the state, so runs can share the lanes of a pack.
        external: it can change the total momentum of its bodies.
        stiff: it closes a fast feedback loop, which needs short steps in contact.
        constrains: it takes freedoms away or prescribes them, so the dynamics must factorise the mass matrix.
        feels_wind: its force depends on the wind, whose gusts never end.
        changes_mass: it moves the centre of mass of its bodies during a run.
        drives_joint: all its effect is a motor's effort, so a log of efforts has it included.
    """

    steady: bool
    branchless: bool
    external: bool
    stiff: bool = False
    constrains: bool = False
    feels_wind: bool = False
    changes_mass: bool = False
    drives_joint: bool = False


@dataclass(frozen=True, kw_only=True)
class Part(ABC):
    """Something that acts on bodies. The `add_` method of the Spec that makes a part explains its fields."""

    # The kinds of parameter that `sensitivity` and `identify` find in it, each with its field.
    parameters: ClassVar[Mapping[str, str]] = {}
    # Whether such a parameter goes by the part's own name, and not by that of one of its bodies.
    is_named: ClassVar[bool] = False

    body: str

    def __post_init__(self) -> None:
        try:
            self._check()
        except ModelError as error:
            raise self.error(str(error)) from None

    @abstractmethod
    def _check(self) -> None:
        """Replace the fields by their checked forms, or raise a ModelError."""

    @property
    @abstractmethod
    def traits(self) -> Traits: ...

    @classmethod
    def kinds(cls) -> Iterator[type[Part]]:
        """All the classes that derive from this one."""
        for kind in cls.__subclasses__():
            yield kind
            yield from kind.kinds()

    @property
    def bodies(self) -> tuple[str, ...]:
        """The names of all the bodies that it acts on. Unless it is a Field, they become one island."""
        return (self.body,)

    @property
    def air_resistance(self) -> tuple[float, float]:
        """Its force against level flight for each m/s and each (m/s)^2, which a flight controller allows for."""
        return 0.0, 0.0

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
    def title(self) -> str:
        return f"{self._kind} between {self.body!r} and {'the world' if self.other is None else repr(self.other)}"


@dataclass(frozen=True, kw_only=True)
class Field(Part):
    """A part that acts on many bodies, each alone. They stay in their own islands, and each island gets a copy."""

    others: tuple[str, ...] = ()

    @property
    def bodies(self) -> tuple[str, ...]:
        return self.body, *self.others

    def on(self, bodies: Sequence[str]) -> Self:
        """A copy that acts on just these."""
        return replace(self, body=bodies[0], others=tuple(bodies[1:]))
