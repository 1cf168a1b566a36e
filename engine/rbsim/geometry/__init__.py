"""Frames, and the mass, hulls and convex parts of meshes."""
