"""Importing MJCF."""

CLASSES: tuple[type, ...] = ()
