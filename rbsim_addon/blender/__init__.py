"""Blender's own data and quirks: units, curves, channels and messages."""
