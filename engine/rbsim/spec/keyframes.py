"""Named states."""

from __future__ import annotations

from .scene import Scene


class KeyframeParts(Scene):
    pass
