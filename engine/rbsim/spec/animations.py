"""A joint that follows a track, and the times at which physics has it instead."""

from __future__ import annotations

import enum
import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..errors import ModelError
from . import checks
from .parts import Part, Traits
from .tracks import Track, check_width

# In seconds: two times that are one.
INSTANT = 1e-9


class Lead(enum.IntEnum):
    """What moves an animated joint."""

    TRACK, MIX, PHYSICS = range(3)


class Stretch(NamedTuple):
    lead: Lead
    start: float
    end: float


@dataclass(frozen=True, kw_only=True)
class Animation(Part):
    """One entry of `Spec.animations`."""

    traits = Traits(steady=True, branchless=False, external=False, constrains=True)

    track: Track
    until: float = math.inf
    physics: Track | None = None

    def _check(self) -> None:
        checks.apply(self, until=checks.bound, physics=checks.optional(_shares))
        if not isinstance(self.track, Track):
            raise ModelError(f"track must be an rbsim.Track, not {self.track!r:.60}.")
        if self.track.interpolation == "hold":
            raise ModelError("a body cannot jump from key to key. Use an interpolation other than 'hold'.")
        if self.track.jumps.size:
            raise ModelError(f"a body cannot jump, as at {self.track.jumps[0]:g} s. Give it time to move.")
        if self.physics and self.until < math.inf:
            raise ModelError("give until or physics, not both.")

    @cached_property
    def stretches(self) -> list[Stretch]:
        """All of time, cut wherever the lead changes or physics starts afresh."""
        if self.physics is None:
            return [Stretch(Lead.TRACK, -math.inf, self.until), Stretch(Lead.PHYSICS, self.until, math.inf)]
        times, shares = np.r_[-math.inf, self.physics.times, math.inf], self.physics.rows[:, 0]
        early = np.r_[shares[0], shares]
        late = early if self.physics.interpolation == "hold" else np.r_[shares, shares[-1]]
        found: list[Stretch] = []
        for start, end, first, last in zip(times.tolist(), times[1:].tolist(), early, late, strict=False):
            lead = Lead.TRACK if first == last == 0 else Lead.PHYSICS if first == last == 1 else Lead.MIX
            if found and found[-1].lead == lead and (first or lead == Lead.TRACK):
                found[-1] = found[-1]._replace(end=end)
            elif end > start:
                found.append(Stretch(lead, start, end))
        return found

    def stretch_at(self, time: float) -> Stretch:
        """The one that goes on from that time."""
        return next(stretch for stretch in self.stretches if time + INSTANT < stretch.end)

    def stretch_before(self, time: float) -> Stretch:
        return self.stretch_at(time - 2 * INSTANT)


def _shares(what: str, given: Track) -> Track:
    if not isinstance(given, Track):
        raise ModelError(f"{what} must be an rbsim.Track of numbers from 0 to 1, not {given!r:.60}.")
    shares = check_width(what, given, 1).rows[:, 0]
    if shares.min() < 0 or shares.max() > 1:
        raise ModelError(f"{what} must stay from 0 to 1.")
    for time in given.jumps:
        if shares[given.times.searchsorted(time) - (given.interpolation == "hold")]:
            raise ModelError(
                f"{what} may jump only up from 0, not as at {time:g} s. Give the body time to move."
            )
    # A spline would overshoot.
    return Track(given.times, shares, "monotone") if given.interpolation == "smooth" else given
