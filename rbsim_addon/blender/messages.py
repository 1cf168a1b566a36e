"""The engine's warnings and errors, in the words that a Blender user needs."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import bpy

import rbsim

from .units import Units

FAILURES = (rbsim.ModelError, rbsim.SimulationError)


def warn(obj: bpy.types.Object | bpy.types.PoseBone, message: str) -> None:
    warnings.warn(rbsim.ModelWarning(f"{obj.name!r} {message}", obj.name), stacklevel=2)


def refusal(obj: bpy.types.Object | bpy.types.PoseBone, message: str) -> rbsim.ModelError:
    return rbsim.ModelError(f"{obj.name!r} {message}", obj.name)


def explain(trouble: Exception, units: Units) -> str:
    time = getattr(trouble, "time", None)
    return str(trouble) if time is None else f"Frame {units.frame_at(time):.0f}: {trouble}"


@contextmanager
def collecting(notes: list[str], units: Units) -> Iterator[None]:
    """Add each ModelWarning raised inside to `notes`, once. Other warnings go their usual way."""
    caught: list[warnings.WarningMessage] = []
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", rbsim.ModelWarning)
            yield
    finally:
        for warning in caught:
            if not isinstance(warning.message, rbsim.ModelWarning):
                warnings.showwarning(warning.message, warning.category, warning.filename, warning.lineno)
            elif (note := explain(warning.message, units)) not in notes:
                notes.append(note)
