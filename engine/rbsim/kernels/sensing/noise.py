"""Noise with no memory: a hash of a key and the time. So it is the same however a run is sampled, saved or restored."""

from __future__ import annotations

import math

from ..language import kernel

WORD = 0xFFFFFFFF
# In seconds: times that round to the same multiple of this have the same noise.
INSTANT = 1e-9


@kernel
def stirred(word: int) -> int:
    """Mix 32 bits. The factors are below 2^31, so no product overflows."""
    word = ((word ^ (word >> 16)) * 0x21F0AAAD) & WORD
    word = ((word ^ (word >> 15)) * 0x735A2D97) & WORD
    return word ^ (word >> 15)


@kernel
def uniform_at(key: int, instant: int) -> float:
    word = stirred(stirred(stirred(key & WORD) ^ (instant & WORD)) ^ (instant >> 32))
    return (stirred(word ^ (key >> 32)) + 0.5) / (WORD + 1)


@kernel
def normal_at(key: int, time: float) -> float:
    """A standard normal number, by Box and Muller's rule."""
    instant = int(time / INSTANT + 0.5)
    return math.sqrt(-2 * math.log(uniform_at(key, instant))) * math.cos(
        math.tau * uniform_at(key ^ 1, instant)
    )
