"""Vectors, rotations and spatial quantities."""
