"""A run at one moment."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..errors import SimulationError
from ..geometry.frames import Frame, cross
from ..model.contact.contact_state import ContactState
from ..model.memory_images import MemoryImage
from ..model.model import Model
from ..model.settings import Settings
from ..model.tree import animated_state
from ..spec import checks
from ..spec.animations import Lead
from ..spec.checks import Array
from ..spec.glue import Break
from ..spec.joints import Free

# What a Spec holds that bears on every island.
_SURROUNDINGS = ("gravity", "wind", "exclusions", "fields", "glues")
OF_ANOTHER_RUN = "This state is of a run with another model or other settings. Give the same."


def at_rest(pose: Frame) -> Array:
    """A body's row, as a Trajectory has it."""
    return np.r_[pose.position, pose.quaternion, np.zeros(6)]


def free_coordinates(row: Array, base: Array | None = None) -> tuple[Array, Array]:
    """The q and v of a free joint, from the rows of its body and of that one's parent."""
    pose, velocity, spin = Frame(row[3:7], row[:3]), row[7:10], row[10:]
    if base is None:
        return row[:7], np.r_[velocity, spin @ pose.rotation]
    parent = Frame(base[3:7], base[:3])
    turn, place = parent.inverse().then(pose)
    velocity = (velocity - base[7:10] - cross(base[10:], row[:3] - base[:3])) @ parent.rotation
    return np.r_[place, turn], np.r_[velocity, (spin - base[10:]) @ pose.rotation]


class ControlState(NamedTuple):
    """The state of a control function: the number of its next call, and its last answer."""

    next_call: int
    held: Array


class Checkpoint(NamedTuple):
    """All else that a run needs to go on to the last bit, in the middle of whatever steps it is taking."""

    settings: Settings  # without the control function, which may not pickle
    image: MemoryImage
    room: dict[str, int]  # of the contact tables
    samples: tuple[int, int, list[Array]]
    probed: tuple[Array, Array]  # the q and v that the control function is about to see
    recorded: int
    ahead: int
    behind: list[int]  # the chunks that have not arrived
    wants_controls: bool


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
    checkpoint: object = None
    breaks: tuple[Break, ...] = ()
    # The row of each body whose joint has broken, as `Trajectory` has it, since q and v no longer tell.
    loose: Mapping[str, Array] = field(default_factory=dict)

    @classmethod
    def at(
        cls,
        model: Model,
        time: float,
        *,
        bodies: Mapping[str, ArrayLike] | None = None,
        joints: Mapping[str, tuple[ArrayLike, ArrayLike]] | None = None,
        breaks: Iterable[Break] = (),
        levels: Mapping[str, Array] | None = None,
    ) -> State:
        """A state for a `Simulation` to start from. What is not given is as the Spec starts.

        Args:
            bodies: for those that are free or have broken loose: position, quaternion, velocity and angular velocity in
                the world, as 13 numbers. The parent of such a body must be given too.
            joints: for the others, their own parts of q and of v.
            breaks: those that have happened.
            levels: as `Simulation.levels` gave them.
        """
        time, q, v = checks.non_negative("time", time), model.start_q.copy(), model.start_v.copy()
        for animation in model.description.animations:
            if animation.stretch_at(time).lead == Lead.TRACK:
                node = model.tree.node(animation.body)
                q[node.q], v[node.v] = animated_state(animation, node, time)
        for name, (own_q, own_v) in (joints or {}).items():
            node = model.tree.node(name, "State")
            q[node.q] = checks.vector(f"The q of {name!r}", own_q, node.joint.nq)
            v[node.v] = checks.vector(f"The v of {name!r}", own_v, node.joint.nv)
        rows = {
            name: np.array(checks.vector(f"The state of {name!r}", row, 13))
            for name, row in (bodies or {}).items()
        }
        for name, row in rows.items():
            if isinstance((node := model.tree.node(name, "State")).joint, Free):
                base = rows.get(node.parent.name, at_rest(node.parent.start_pose)) if node.parent else None
                q[node.q], v[node.v] = free_coordinates(row, base)
        events = tuple(breaks)
        broken = {own.body for own in events if own.kind == "joint"}
        loose = {
            name: row
            for name, row in rows.items()
            if name in broken or model.tree.nodes[name].body.break_at <= time
        }
        return cls(
            time, model.tree.checked_q(q), v, model, dict(levels or {}), None, None, None, events, loose
        )

    def __repr__(self) -> str:
        return f"<State of {self.model.description.name!r} at {self.time:.6g} s>"

    def check_fits(self, model: Model, settings: Settings, saved: Settings) -> None:
        """Refuse it, unless it is of the same scene and was saved with the same settings."""
        names = (own.name for own in fields(Settings) if own.name != "controller")
        if not (
            all(np.array_equal(getattr(settings, name), getattr(saved, name)) for name in names)
            and bool(self.control) == bool(settings.controller)
            and self.is_of(model)
        ):
            raise SimulationError(OF_ANOTHER_RUN)

    def is_of(self, model: Model) -> bool:
        return model is self.model or self._agrees_with(model, *_SURROUNDINGS, "bodies", "parts", "sensors")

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
