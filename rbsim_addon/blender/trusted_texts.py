"""Which texts may be run. One that came with a file is somebody else's code until the user says otherwise."""

from __future__ import annotations

import itertools
import sys

import bpy

_trusted: set[int] = set()


def trust(text: bpy.types.Text) -> None:
    _trusted.add(text.session_uid)


def is_trusted(text: bpy.types.Text) -> bool:
    # Blender does not tell a script whether its preference applies to the open file, so only its option counts.
    own_options = itertools.takewhile("--".__ne__, sys.argv)
    return text.session_uid in _trusted or not {"-y", "--enable-autoexec"}.isdisjoint(own_options)
