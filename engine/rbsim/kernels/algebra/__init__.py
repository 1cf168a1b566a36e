"""Vectors, rotations, spatial quantities and small bounded problems."""
