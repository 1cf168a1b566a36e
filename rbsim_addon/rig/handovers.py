"""From the keys of Physics to the times at which a body passes between its animation and the simulation."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

import rbsim

from ..blender import fcurves
from ..blender.owners import Owner, path_in
from ..blender.sampling import NODES
from ..blender.units import Array, Units, typed
from ..scene import physics_shares
from ..scene.timeline import Timeline

# In seconds: how far inside a piece its ends are read.
_INSIDE = 1e-10


class Span(NamedTuple):
    """Times at which an animation shows, and those within them at which it is taken as it is."""

    start: float
    first: float
    last: float
    end: float


def shares_of(owner: Owner, timeline: Timeline, units: Units) -> rbsim.Track | None:
    """The simulation's share in its motion over time, or None if it has all of it throughout.

    Physics is read at whole frames and eased between them. A rise from 0 to 1 within a frame is a release at once.
    """
    if not physics_shares.is_shared(owner):
        return None
    setters, settings = physics_shares.setters(owner), owner.rbsim
    handover = max(typed(settings.handover_frame), units.first_frame) if settings.use_animation else -np.inf
    if not setters:
        frames = np.array([units.first_frame - 1, handover, handover, handover + 1])
        return rbsim.Track(units.time_at(frames), [0, 0, 1, 1])
    frames = units.first_frame + np.arange(2 * units.intervals + 3) / 2
    each = [
        timeline.values(fcurves.animated_by(own), path_in(own, physics_shares.PATH), frames)
        for own in setters
    ]
    shares = np.prod(np.clip(each, 0, 1), axis=0).round(4) * (frames >= handover)
    if (shares == 1).all():
        return None
    keys = [(frames[0] - 1, shares[0]), (frames[0], shares[0])]
    for frame, (before, between, after) in zip(
        frames[2::2], zip(shares[:-2:2], shares[1::2], shares[2::2], strict=True), strict=True
    ):
        if before == between == 0 < after:
            keys.append((frame, 0.0))
        elif (before, after) == (0, 1):
            keys.append((frame - 1, 1.0))
        keys.append((frame, after))
    at, values = np.transpose([*keys, (frames[-1] + 1, shares[-1])])
    return rbsim.Track(units.time_at(at), values, "monotone")


def releases(shares: rbsim.Track) -> Array:
    """The times at which physics starts from the animation."""
    values = shares.rows[:, 0]
    return np.asarray(shares.times[:-1][(values[:-1] == 0) & (values[1:] > 0)])


def only_release(shares: rbsim.Track) -> float | None:
    """The time of its one release, if nothing else happens."""
    values = shares.rows[:, 0]
    is_step = np.count_nonzero(np.diff(values)) == len(shares.jumps) == 1 and values[-1] == 1
    return float(shares.jumps[0]) if is_step else None


def spans_of(shares: rbsim.Track, jumps: Array) -> Iterator[Span]:
    """Where an animation that has these jumps shows.

    A prop's constraints switch while it is thrown or caught. So a fade goes by the animation only up to a jump, and one
    of a single frame not at all.
    """
    times, values = shares.times, shares.rows[:, 0]
    shows = (values[1:] < 1) | ((values[:-1] < 1) & (np.diff(times) > 0))
    for is_shown, group in itertools.groupby(range(len(shows)), shows.__getitem__):
        pieces = list(group)
        if is_shown:
            low, high = pieces[0], pieces[-1] + 1
            first, last = start, end = times[low], times[high]
            if len(zeros := np.flatnonzero(values[low : high + 1] == 0) + low):
                caught, let_go = times[zeros[[0, -1]]]
                first = caught if zeros[0] - low < 2 else jumps[jumps <= caught + _INSIDE].max(initial=start)
                last = let_go if high - zeros[-1] < 2 else jumps[jumps >= let_go - _INSIDE].min(initial=end)
            yield Span(start, first, last, end)


def within(track: rbsim.Track, spans: list[Span]) -> rbsim.Track:
    """A Track of cubic pieces as it is within these spans, carried straight on to their ends and joined up between."""
    if len(track.times) == 1:
        return track
    corners = np.r_[track.times[1:][np.diff(track.times) == 0], track.times[-1]]
    times: list[Array] = []
    rows: list[Array] = []
    for start, first, last, end in spans:
        inner = corners[(corners > first + 1e-6) & (corners < last - 1e-6)]
        edges = np.r_[first, inner, last] if last > first else np.zeros(0)
        own = edges[:-1, None] + np.diff(edges)[:, None] * NODES
        own[:, -1] = edges[1:]
        nodes = track.at((own + _INSIDE * (1 - 2 * NODES)).ravel()).reshape(-1, 4, track.rows.shape[1])
        is_joined = ~np.isin(inner, track.jumps)
        nodes[:-1, -1][is_joined] = nodes[1:, 0][is_joined]
        arrival = first + _INSIDE, max(last - _INSIDE, first + _INSIDE)
        (early, late), (early_rate, late_rate) = track.at(arrival), track.at(arrival, 1)
        early, late = (nodes[0, 0], nodes[-1, -1]) if len(nodes) else (early, early)
        before, after = np.linspace(start, first, 4), np.linspace(last, end, 4)
        lead_in = early + np.outer(before - first, early_rate)
        if rows and times[-1][-1] == start:
            lead_in[0] = rows[-1][-1]
        elif rows:
            times.append(np.linspace(times[-1][-1], start, 4))
            rows.append(np.linspace(rows[-1][-1], lead_in[0], 4))
        times += [before, *own, after]
        rows += [lead_in, *nodes, late + np.outer(after - last, late_rate)]
    lasts = [piece[-1] > piece[0] for piece in times]
    return rbsim.Track(np.ravel(np.array(times)[lasts]), np.concatenate(np.array(rows)[lasts]))
