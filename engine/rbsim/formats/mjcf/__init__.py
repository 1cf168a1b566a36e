"""MuJoCo's model files."""

from .load import is_mjcf, load_mjcf

__all__ = ["is_mjcf", "load_mjcf"]
