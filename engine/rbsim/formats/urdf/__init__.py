"""URDF files, in and out."""

from .load import load_urdf
from .save import save_urdf

__all__ = ["load_urdf", "save_urdf"]
