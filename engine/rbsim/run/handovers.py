"""Joints that pass between their tracks and physics.

A stretch in which both have a share is run twice: first with the joint left to physics, and then with it driven along
the mix of that motion and its track. So other bodies feel the motion that is shown.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..model.model import Model
from ..model.tree import animated_state
from ..rotations import quaternions
from ..spec.animations import INSTANT, Animation, Lead
from ..spec.checks import Array
from ..spec.tracks import Track, with_steady_quaternions
from .state import State

# Of a mix: in a second, and at least.
_SAMPLES, _LEAST_SAMPLES = 120, 16
# In seconds: how soon a run that starts within a mix has the share that is asked for.
_CATCHING_UP = 0.25


def _shared(model: Model) -> list[Animation]:
    return [animation for animation in model.description.animations if animation.physics]


def next_handover(model: Model, time: float) -> float:
    return min((animation.stretch_at(time).end for animation in _shared(model)), default=math.inf)


def animations_at(model: Model, time: float, mixes: Mapping[str, Track]) -> dict[str, Animation]:
    """What stands for each such animation from a time on. A mix that is not yet known is left to physics."""
    found = {}
    for own in _shared(model):
        stretch = own.stretch_at(time)
        if mix := _known_mix(own, time, mixes):
            found[own.body] = Animation(body=own.body, track=mix, until=mix.times[-1])
        else:
            until = stretch.end if stretch.lead == Lead.TRACK else min(max(stretch.start, 0.0), time)
            found[own.body] = replace(own, until=until, physics=None)
    return found


def unknown_mixes(model: Model, time: float, mixes: Mapping[str, Track]) -> list[Animation]:
    mixing = (own for own in _shared(model) if own.stretch_at(time).lead == Lead.MIX)
    return [own for own in mixing if not _known_mix(own, time, mixes)]


def _known_mix(animation: Animation, time: float, mixes: Mapping[str, Track]) -> Track | None:
    mix, stretch = mixes.get(animation.body), animation.stretch_at(time)
    return mix if mix and stretch.lead == Lead.MIX and mix.times[0] > stretch.start - 2 * INSTANT else None


def handed_over(model: Model, state: State) -> State:
    """The state, with the joints that leave or join their tracks just then put on them."""
    q, v = state.q.copy(), state.v.copy()
    for animation in _shared(model):
        before, after = animation.stretch_before(state.time).lead, animation.stretch_at(state.time).lead
        if before != after and Lead.TRACK in (before, after):
            node = model.tree.nodes[animation.body]
            q[node.q], v[node.v] = animated_state(animation, node, state.time)
    return replace(state, q=q, v=v)


def times_of_mixes(animations: list[Animation], start: float, last: float) -> Array:
    """When to sample them, from a start to their ends or to the last time of the run."""
    times = [start]
    for end in sorted({min(own.stretch_at(start).end, last) for own in animations}):
        count = max(math.ceil((end - times[-1]) * _SAMPLES), _LEAST_SAMPLES)
        times += np.linspace(times[-1], end, count + 1)[1:].tolist() if end > times[-1] + 1e-6 else []
    return np.array(times)


def mix_of(animation: Animation, times: Array, free: Array, turns: bool) -> Track:
    """Mix its track with the rows that physics gives it. With `turns`, they end in a quaternion."""
    assert animation.physics
    stretch = animation.stretch_at(float(times[0]))
    count = int(times.searchsorted(stretch.end + INSTANT))
    times, free = times[:count], free[:count]
    keyed, shares = animation.track.at(times), animation.physics.at(np.minimum(times, stretch.end - INSTANT))
    if times[0] > max(stretch.start, 0) + INSTANT:
        # The start is a mix already.
        since = np.minimum((times[:, None] - times[0]) / min(_CATCHING_UP, stretch.end - times[0]), 1)
        shares = 1 - (1 - shares) * since**2 * (3 - 2 * since)
    rows = keyed + shares * (free - keyed)
    if turns:
        first, last = (with_steady_quaternions("", Track(times, own[:, -4:])).rows for own in (keyed, free))
        rows[:, -4:] = _between(first, last, shares)
    return with_steady_quaternions("", Track(times, rows)) if turns else Track(times, rows)


def _between(first: Array, last: Array, shares: Array) -> Array:
    """Turns that are so far from one series of quaternions to another. They do not change sides on the way."""
    apart = quaternions.multiply(quaternions.conjugate(first), last)
    apart *= -1 if (shares * (1 - shares) * apart[:, :1]).sum() < 0 else 1
    sines = np.linalg.norm(apart[:, 1:], axis=1, keepdims=True)
    turn = 2 * np.arctan2(sines, apart[:, :1]) * apart[:, 1:] / np.maximum(sines, 1e-300)
    return quaternions.multiply(first, quaternions.from_rotation_vector(shares * turn))
