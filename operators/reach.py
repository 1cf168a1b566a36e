"""Posing a robot by dragging an Empty."""

CLASSES: tuple[type, ...] = ()
