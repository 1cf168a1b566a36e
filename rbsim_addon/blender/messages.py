"""The engine's warnings and errors, in the words that a Blender user needs."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import rbsim

from .owners import Owner, name_of, title_of
from .shared_wheels import with_remedy
from .units import Units

FAILURES = (rbsim.ModelError, rbsim.SimulationError, rbsim.compiler.NumbaError)


def warn(owner: Owner, message: str) -> None:
    """Warn of an object or a bone. The message follows its name."""
    warnings.warn(rbsim.ModelWarning(f"{title_of(owner)} {message}", name_of(owner)), stacklevel=2)


def warn_of_scene(message: str) -> None:
    warnings.warn(rbsim.ModelWarning(message), stacklevel=2)


def refusal(owner: Owner, message: str) -> rbsim.ModelError:
    """An error about an object or a bone. The message follows its name."""
    return rbsim.ModelError(f"{title_of(owner)} {message}", name_of(owner))


def explain(trouble: Exception, units: Units) -> str:
    if isinstance(trouble, rbsim.compiler.NumbaError):
        return with_remedy(trouble)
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
