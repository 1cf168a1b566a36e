"""What acts on several joints at once."""

from __future__ import annotations

from .scene import Scene


class TransmissionParts(Scene):
    pass
