"""Identification: the numbers that explain a recorded motion."""
