"""Changing a Spec, and joining two."""
