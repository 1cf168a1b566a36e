"""Changing a Spec, and joining two."""

from __future__ import annotations

from .scene import Scene


class Editing(Scene):
    pass
