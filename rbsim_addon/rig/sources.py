"""What stands for a body in Blender. All that reads, bakes or shows bodies goes through this."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal, NamedTuple

import rbsim

from ..blender.owners import name_of
from ..blender.units import Array, Units
from ..scene.timeline import Timeline
from ..scene.unbaked_poses import Pose
from . import handovers
from .animated_parents import Holder, refuse_jumps

RotationMode = Literal["QUATERNION", "XYZ", "YZX", "ZXY"]


class FixedChannels(NamedTuple):
    """What a bake sets once, for its keys to work in. `scale` and `parent_inverse` are None where they can stay."""

    rotation_mode: RotationMode
    delta_euler: Array
    scale: Array | None
    parent_inverse: Array | None


class BodySource(ABC):
    """An adapter for one kind of Blender data. `translate` has one for objects and one for bones.

    Attributes:
        owner: what holds its settings, as `rbsim`, and gets its keys.
        name: its name in the Spec.
        start: its pose at the first frame, without the bake.
        shares: the simulation's share in its motion over time, unless that is all or none of it.
    """

    # Whether it has delta channels, which can hold the fixed part of a hinge's turn.
    has_deltas: ClassVar[bool]

    # Whether its animation must be one that its joint allows.
    keeps_to_joint = True

    def __init__(self, owner: Any, start: Pose, timeline: Timeline, units: Units) -> None:
        self.owner, self.name, self.start, self._units = owner, name_of(owner), start, units
        self.shares = None if timeline.is_frozen else handovers.shares_of(owner, timeline, units)

    @abstractmethod
    def holder(self) -> Holder:
        """Find the body that it is jointed to, adding a stand-in if what it hangs from is only animated."""

    def starts_with_holder(self) -> bool:
        """Whether its start motion, if it is free, counts from an animated holder that is no body."""
        return True

    @abstractmethod
    def joint(self) -> rbsim.Joint:
        """Read its joint from its settings."""

    @abstractmethod
    def matter(self, joint: rbsim.Joint) -> dict[str, Any]:
        """Read the keywords of `Spec.add_body` that give its shapes, mass and surface."""

    @abstractmethod
    def keyed_motion(self, span: tuple[float, float]) -> rbsim.Track:
        """Sample the poses on its holder that the user's animation gives it, between two frames."""

    def without_jumps(self, track: rbsim.Track) -> rbsim.Track:
        """Make a part of its keyed motion fit to follow, or refuse it."""
        refuse_jumps(self.owner, track, self._units)
        return track

    def moves_by_keys(self, span: tuple[float, float]) -> bool:
        return len(self.keyed_motion(span).times) > 1

    @abstractmethod
    def check_keyable(self) -> None:
        """Refuse if baked keys would not show its simulated motion."""

    @abstractmethod
    def set_aside(self, fixed: FixedChannels) -> None:
        """Back up its unbaked channels and curves, and make it ready for baked keys."""

    @abstractmethod
    def show(self, move: Array, carried: Array) -> None:
        """Pose it without keys, given the world matrices that take it and its holder from their starts."""
