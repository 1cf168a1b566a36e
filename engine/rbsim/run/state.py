"""A run at one moment."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from ..model.contact.contact_state import ContactState
from ..model.memory_images import MemoryImage
from ..model.model import Model
from ..model.settings import Settings
from ..spec.checks import Array

# What a Spec holds that bears on every island.
_SURROUNDINGS = ("gravity", "wind", "exclusions")


class ControlState(NamedTuple):
    """The state of a control function: the number of its next call, and its last answer."""

    next_call: int
    held: Array


class Checkpoint(NamedTuple):
    """All else that a run needs to go on to the last bit, in the middle of whatever steps it is taking."""

    settings: Settings  # without the control function, which may not pickle
    image: MemoryImage
    room: dict[str, int]  # of the contact tables
    samples: tuple[int, list[Array]]
    probed: tuple[Array, Array]  # the q and v that the control function is about to see
    recorded: int
    ahead: int
    behind: list[int]  # the chunks that have not arrived
    wants_controls: bool

    def was_made_with(self, settings: Settings) -> bool:
        names = (field.name for field in fields(Settings) if field.name != "controller")
        return all(np.array_equal(getattr(settings, name), getattr(self.settings, name)) for name in names)


@dataclass(frozen=True, eq=False, repr=False)
class State:
    """What `Simulation.save` gives. It can be pickled, and restored any number of times, by the same release.

    Attributes:
        time, q, v: those of the last sample that was done.
        model: what was running.
    """

    time: float
    q: Array
    v: Array
    model: Model
    # With these, a model with other numbers can go on from the last sample.
    levels: dict[str, Array]  # by island: rotor speeds, and what controllers have learnt
    contact: ContactState | None
    control: ControlState | None
    # With this too, the same model goes on as if it had never stopped.
    checkpoint: Checkpoint | None

    def __repr__(self) -> str:
        return f"<State of {self.model.description.name!r} at {self.time:.6g} s>"

    def is_of(self, model: Model) -> bool:
        """Whether that model describes the same scene as the one that was running."""
        return self._agrees_with(model, *_SURROUNDINGS, "bodies", "parts")

    def islands_unchanged_in(self, model: Model) -> set[str]:
        """The names of the islands that are the same in that model, if all that is fixed around them is too."""
        if not self._agrees_with(model, *_SURROUNDINGS):
            return set()
        old, new = (
            {island.name: ([node.body for node in island.nodes], island.parts) for island in each.islands}
            for each in (self.model, model)
        )
        same = {name for name, contents in new.items() if old.get(name) == contents}
        return same if all(island.carriers or island.name in same for island in model.islands) else set()

    def _agrees_with(self, model: Model, *names: str) -> bool:
        return all(
            getattr(self.model.description, name) == getattr(model.description, name) for name in names
        )
