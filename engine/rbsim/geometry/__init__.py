"""Frames, and the mass, hulls and creases of meshes."""
